// SPDX-License-Identifier: GPL-2.0-or-later
/* The life of a profile: which sessions and epochs go into it. */
#include "libquery/profile.h"

#include "libquery/intern.h"
#include "libquery/resolver.h"

static const struct profile_image no_image = { .name = "-" };
const struct profile_symbol profile_cut_off = { .image = &no_image, .name = "[truncated]" };
const struct profile_symbol profile_no_stack = { .image = &no_image, .name = "[no stack]" };

static int add_session(struct profile *profile, const char *name, struct error *error)
{
	const struct profile_query *query = profile->query;
	const char *archive = spec_archive(&query->spec);
	struct session *session;
	int ret;

	if (!spec_selects_session(&query->spec, name))
		return 0;
	if (vec_push(&profile->sessions, (struct session){ 0 }))
		return error_errno(error, ENOMEM, "cannot open the session");
	session = &profile->sessions.items[profile->sessions.count - 1];
	ret = archive ? session_open_archive(session, archive, query->session_dir, name, error)
		      : session_open(session, query->session_dir, name, error);
	session->search = &query->search;
	return ret;
}

static int add_sessions(struct profile *profile, struct error *error)
{
	const struct spec *spec = &profile->query->spec;
	int ret = spec->values[SPEC_SESSION].count ? 0 : add_session(profile, "current", error);

	vec_for_each(value, &spec->values[SPEC_SESSION])
		ret = ret ?: add_session(profile, value->text, error);
	if (!ret && !profile->sessions.count)
		return error_set(error, ENOENT, "session-exclude: leaves no session to read");
	return ret;
}

int profile_open(struct profile **profile, const struct profile_query *query, struct error *error)
{
	CLEANUP(profile_freep) struct profile *opened = calloc(1, sizeof(*opened));
	int ret;

	if (opened)
		opened->resolver = malloc(sizeof(*opened->resolver));
	if (!opened || !opened->resolver)
		return error_errno(error, ENOMEM, "cannot open the session");
	opened->query = query;
	opened->frames_are_places = query->places == PLACES_ALL;
	*opened->resolver = (struct resolver){
		.profile = opened,
		.search = query->search,
		.images_only = query->detail == PROFILE_IMAGES,
	};
	ret = add_sessions(opened, error);
	if (ret)
		return ret;
	opened->path = opened->sessions.items->path;
	*profile = TAKE_PTR(opened);
	return 0;
}

static int add_and_tap(struct profile *profile, const struct session *session, size_t index,
		       struct db_epoch *epoch)
{
	struct profile_tap *tap = profile->query->tap;
	int ret = profile_add_epoch(profile, session, epoch);

	if (tap && !ret)
		tap->take(tap, session, index, epoch);
	if (tap)
		vec_free(&tap->selected);
	return ret;
}

static int load_epoch(struct profile *profile, const struct session *session, size_t index)
{
	CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;
	struct error damage;
	const char *message;

	if (!session_load(session, index, &epoch, &damage))
		return add_and_tap(profile, session, index, epoch);
	message = intern_string(&profile->interned.strings, damage.text);
	return message ? vec_push(&profile->damage, message) : -ENOMEM;
}

static void report_progress(const struct profile_query *query, size_t done, size_t total)
{
	if (query->progress)
		query->progress(done, total);
}

static int load_range(struct profile *profile, bool (*chooses)(struct span, struct span))
{
	const struct profile_query *query = profile->query;
	struct span range = { query->since_ns, query->until_ns ?: UINT64_MAX }, span;

	vec_for_each(session, &profile->sessions) {
		for (size_t i = 0; i < session_epochs(session); i++) {
			report_progress(query, i, session_epochs(session));
			/* One whose header is damaged may lie in the range, and must be reported.
			 */
			if (chooses && !session_span(session, i, &span.first_ns, &span.last_ns)) {
				span_widen(&profile->recorded, span);
				if (!chooses(range, span))
					continue;
			}
			if (load_epoch(profile, session, i))
				return -ENOMEM;
		}
		report_progress(query, session_epochs(session), session_epochs(session));
	}
	span_widen(&profile->recorded, profile->covered);
	return 0;
}

static int load_epochs(struct profile *profile)
{
	int ret;

	if (!profile->query->since_ns && !profile->query->until_ns)
		return load_range(profile, NULL);
	ret = load_range(profile, span_holds_middle);
	if (ret || profile->covered.first_ns)
		return ret;
	profile_empty(profile);
	return load_range(profile, span_touches);
}

int profile_load(struct profile **profile, const struct profile_query *query, struct error *error)
{
	CLEANUP(profile_freep) struct profile *loaded = NULL;
	int ret = profile_open(&loaded, query, error);

	if (ret)
		return ret;
	if (load_epochs(loaded))
		return error_errno(error, ENOMEM, "cannot load %s", loaded->path);
	*profile = TAKE_PTR(loaded);
	return 0;
}

void profile_empty(struct profile *profile)
{
	vec_free(&profile->stacks);
	vec_for_each(first, &profile->first_stacks)
		free(first->stack);
	vec_free(&profile->first_stacks);
	vec_free(&profile->arcs);
	vec_free(&profile->branches);
	map_clear(&profile->interned.kinds, free);
	map_clear(&profile->interned.stacks, free);
	trie_clear(&profile->frames);
	if (profile->resolver)
		resolver_forget_frames(profile->resolver);
	vec_free(&profile->epochs);
	vec_free(&profile->tallies);
	vec_free(&profile->damage);
	vec_free(&profile->accounts.losses);
	vec_free(&profile->accounts.unseen);
	profile->accounts = (struct profile_accounts){ 0 };
	profile->covered = (struct span){ 0 };
	vec_for_each(event, &profile->events)
		(*event)->selected = (*event)->stored = (*event)->unplaced = 0;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	profile_empty(profile);
	if (profile->resolver)
		resolver_clear(profile->resolver);
	free(profile->resolver);
	vec_for_each(session, &profile->sessions)
		session_close(session);
	vec_free(&profile->sessions);
	vec_free(&profile->events);
	vec_free(&profile->images);
	map_clear(&profile->interned.strings, NULL);
	map_clear(&profile->interned.events, free);
	map_clear(&profile->interned.images, free);
	map_clear(&profile->interned.symbols, free);
	map_clear(&profile->interned.places, free);
	free(profile);
}

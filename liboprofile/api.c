// SPDX-License-Identifier: GPL-2.0-or-later
/* The public functions of a session. */
#include "daemon/messages.h"
#include "liboprofile/result.h"
#include "liboprofile/self.h"
#include "libquery/live/follow.h"
#include "libsym/isolate.h"

#define KNOWN_FLAGS \
	(OPROFILE_FLAT | OPROFILE_LINES | OPROFILE_INLINED | OPROFILE_MANGLED | OPROFILE_WAIT)

struct oprofile_session {
	char *dir; /* absolute, since the process may change its own */
	bool is_current, may_be_missing;
	struct profile_query query;
	struct follow *follow;
	struct self *self; /* NULL unless this process records it */
};

static __thread struct error last_error;

DEFINE_CLEANUP(struct oprofile_session *, oprofile_close)

/* The process is another's. With no fork, libbfd names no stubs and risky names stay mangled. */
__attribute__((constructor)) static void forbid_side_effects(void)
{
	log_forbid_stderr();
	isolate_forbid_fork();
}

const char *oprofile_version(void)
{
	return OPROFILE_VERSION;
}

const char *oprofile_error(void)
{
	return last_error.text;
}

/* The library's parts describe failures that they go on to overcome, so they get another buffer. */
static int report(int ret, const struct error *error)
{
	if (ret)
		last_error = *error;
	return ret;
}

static int out_of_memory(void)
{
	return error_set(&last_error, ENOMEM, "out of memory");
}

/* Both kinds begin with their size. A later version's will do, if its new members are zero. */
static int take_options(void *ours, size_t our_size, const void *theirs)
{
	size_t size = theirs ? *(const size_t *)theirs : our_size;

	if (size < our_size || size > 4096)
		return error_set(&last_error, EINVAL,
				 "the options' size is %zu; set it to their sizeof", size);
	for (size_t i = our_size; i < size; i++)
		if (((const char *)theirs)[i])
			return error_set(
				&last_error, E2BIG,
				"the options have members that liboprofile " OPROFILE_VERSION
				" does not know");
	if (theirs)
		memcpy(ours, theirs, our_size);
	return 0;
}

static int set_dir(struct oprofile_session *session, const char *dir)
{
	AUTO_FREE char *here = NULL;

	if (!*dir)
		return error_set(&last_error, EINVAL,
				 "session_dir is empty; give a folder or NULL");
	here = *dir == '/' ? strdup("") : getcwd(NULL, 0);
	if (!here)
		return error_errno(&last_error, errno, "cannot find %s", dir);
	if (asprintf(&session->dir, "%s%s%s", here, *here ? "/" : "", dir) < 0)
		session->dir = NULL;
	session->query.session_dir = session->dir;
	return session->dir ? 0 : out_of_memory();
}

static int create(struct oprofile_session **result, unsigned long flags)
{
	struct oprofile_session *session;

	if (flags & ~(unsigned long)KNOWN_FLAGS)
		return error_set(&last_error, EINVAL, "unknown flags %#lx",
				 flags & ~(unsigned long)KNOWN_FLAGS);
	session = calloc(1, sizeof(*session));
	if (!session)
		return out_of_memory();
	*result = session;
	session->is_current = true;
	session->may_be_missing = flags & OPROFILE_WAIT;
	session->query = (struct profile_query){
		.detail = flags & OPROFILE_FLAT ? PROFILE_SYMBOLS : PROFILE_STACKS,
		.places = flags & OPROFILE_LINES ? PLACES_ALL : PLACES_NONE,
		.lines = flags & OPROFILE_LINES,
		.inlined = flags & OPROFILE_INLINED,
		.search.demangle = !(flags & OPROFILE_MANGLED),
	};
	session->follow = follow_create(&session->query);
	return session->follow ? 0 : out_of_memory();
}

static int find(struct oprofile_session *session, const char *name)
{
	CLEANUP(profile_freep) struct profile *profile = NULL;
	struct error error;
	int ret;

	if (!*name || *name == '.' || strchr(name, '/'))
		return error_set(
			&last_error, EINVAL,
			"'%s' is not the name of a session; give its folder as session_dir", name);
	session->is_current = !strcmp(name, "current");
	ret = spec_add_value(&session->query.spec, SPEC_SESSION, name, &error)
		      ?: profile_open(&profile, &session->query, &error);
	return ret == -ENOENT && session->may_be_missing ? 0 : report(ret, &error);
}

int oprofile_open(struct oprofile_session **session, const struct oprofile_open_options *options)
{
	CLEANUP(oprofile_closep) struct oprofile_session *opened = NULL;
	struct oprofile_open_options given = { 0 };
	int ret = take_options(&given, sizeof(given), options);

	ret = ret ?: create(&opened, given.flags);
	ret = ret ?: set_dir(opened, given.session_dir ?: session_default_dir());
	ret = ret ?: find(opened, given.name ?: "current");
	if (!ret)
		*session = TAKE_PTR(opened);
	return ret;
}

int oprofile_start(struct oprofile_session **session, const struct oprofile_start_options *options)
{
	CLEANUP(oprofile_closep) struct oprofile_session *started = NULL;
	struct oprofile_start_options given = { 0 };
	int ret = take_options(&given, sizeof(given), options);
	struct error error;

	if (!ret && (given.flags & OPROFILE_WAIT))
		return error_set(&last_error, EINVAL, "OPROFILE_WAIT is only for oprofile_open()");
	ret = ret ?: create(&started, given.flags);
	if (!ret && given.session_dir)
		ret = set_dir(started, given.session_dir);
	if (ret)
		return ret;
	ret = self_start(&started->self, started->dir, given.events ?: "TIMER",
			 !(given.flags & OPROFILE_FLAT), &error);
	if (ret)
		return report(ret, &error);
	ret = started->dir ? 0 : set_dir(started, self_dir(started->self));
	if (!ret)
		*session = TAKE_PTR(started);
	return ret;
}

void oprofile_close(struct oprofile_session *session)
{
	if (!session)
		return;
	follow_free(session->follow);
	self_free(session->self);
	spec_clear(&session->query.spec);
	free(session->dir);
	free(session);
}

int oprofile_is_recording(const struct oprofile_session *session)
{
	return session->is_current && is_being_recorded(session->dir);
}

static int ask(struct oprofile_session *session, enum self_request request)
{
	struct error error;

	if (!session->self)
		return error_set(
			&last_error, EINVAL,
			"only a session from oprofile_start() can be controlled; use opcontrol");
	return report(self_ask(session->self, request, &error), &error);
}

int oprofile_pause(struct oprofile_session *session)
{
	return ask(session, SELF_PAUSE);
}

int oprofile_resume(struct oprofile_session *session)
{
	return ask(session, SELF_RESUME);
}

int oprofile_flush(struct oprofile_session *session)
{
	return ask(session, SELF_FLUSH);
}

int oprofile_stop(struct oprofile_session *session)
{
	return ask(session, SELF_STOP);
}

static void select_everything(struct spec *spec)
{
	struct spec kept = { 0 };

	kept.values[SPEC_SESSION] =
		TAKE_AND_SET(spec->values[SPEC_SESSION], kept.values[SPEC_SESSION]);
	spec_clear(spec);
	*spec = kept;
}

int oprofile_select(struct oprofile_session *session, const char *word)
{
	CLEANUP(spec_clear) struct spec trial = { 0 };
	struct error error;
	int ret;

	if (!word) {
		select_everything(&session->query.spec);
		return 0;
	}
	/* On its own first, so that a bad word changes nothing. */
	ret = spec_add(&trial, word, &error);
	if (!ret && (trial.values[SPEC_ARCHIVE].count || trial.values[SPEC_SESSION].count ||
		     trial.values[SPEC_NOT_SESSION].count))
		ret = error_set(&error, EINVAL,
				"'%s' chooses a session, which is for oprofile_open() to do", word);
	return report(ret ?: spec_add(&session->query.spec, word, &error), &error);
}

int oprofile_select_time(struct oprofile_session *session, uint64_t since_ns, uint64_t until_ns)
{
	if (until_ns && since_ns >= until_ns)
		return error_set(&last_error, EINVAL, "since_ns is not before until_ns");
	session->query.since_ns = since_ns;
	session->query.until_ns = until_ns;
	return 0;
}

static int hand_out(const struct profile *read, struct oprofile_profile **profile)
{
	struct oprofile_profile *result = result_of(read);

	if (!result)
		return out_of_memory();
	*profile = result;
	return 0;
}

int oprofile_read(struct oprofile_session *session, struct oprofile_profile **profile)
{
	CLEANUP(profile_freep) struct profile *read = NULL;
	struct error error;
	int ret = profile_load(&read, &session->query, &error);

	if (ret == -ENOENT && session->may_be_missing)
		return hand_out(&(struct profile){ 0 }, profile);
	return ret ? report(ret, &error) : hand_out(read, profile);
}

int oprofile_read_new(struct oprofile_session *session, struct oprofile_profile **profile)
{
	const struct profile *read;
	struct error error;
	int ret = follow_next(session->follow, &read, &error);

	return ret ? report(ret, &error) : hand_out(read, profile);
}

int oprofile_skip(struct oprofile_session *session)
{
	struct error error;

	return report(follow_skip(session->follow, &error), &error);
}

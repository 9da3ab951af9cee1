// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Works out what a file's keys mean, where the file does not say.
 *
 * Before release 1.4, operf counted keys from the start of the mapping, and since then from the
 * start of the file. Releases 1.0 to 1.4 write the same header. So each image is asked which
 * reading fits its code; one that fits both follows the others, since one operf wrote them all.
 */
#include "libquery/legacy/internal.h"
#include "libsym/legacy/symbols.h"
#include "libutil/clock.h"
#include "libutil/file.h"
#include "libutil/sort.h"

/* Without operf's log, one stray key is more likely damage. */
#define LEAST_KEYS_WITHOUT_LOG 3

static int by_key(const void *left, const void *right)
{
	const struct legacy_key *a = left, *b = right;

	return COMPARE(a->key, b->key) ?: COMPARE(a->mtime, b->mtime);
}

void legacy_keys_finish(legacy_keys *keys)
{
	size_t kept = 0;

	vec_sort(keys, by_key);
	vec_for_each(key, keys) {
		if (kept && !by_key(key, &keys->items[kept - 1]))
			keys->items[kept - 1].count += key->count;
		else
			keys->items[kept++] = *key;
	}
	keys->count = kept;
}

static u64 count_at(const legacy_keys *keys, u64 key, u64 mtime)
{
	const struct legacy_key wanted = { .key = key, .mtime = mtime }, *found = NULL;

	if (keys->count)
		found = bsearch(&wanted, keys->items, keys->count, sizeof(wanted), by_key);
	return found ? found->count : 0;
}

bool legacy_is_return_address(const struct legacy *legacy, const struct legacy_known *known,
			      u64 key, u64 count)
{
	/* Our exports have no log, and their arcs lead into the call already. */
	if (!legacy->by_operf && !legacy->by_daemon)
		return false;
	return count <= count_at(&known->callers, key, known->mtime) &&
	       count > count_at(&known->sampled, key, known->mtime);
}

static struct original_fit fit_of(const struct sym_search *search, const struct sym_wanted *wanted,
				  const struct legacy_known *known, size_t *nr_keys)
{
	const legacy_keys *from = known->sampled.count ? &known->sampled : &known->callers;
	AUTO_FREE u64 *keys = calloc(from->count + 1, sizeof(*keys));

	*nr_keys = 0;
	vec_for_each(key, from)
		if (keys && (!known->rebuilt || key->mtime == wanted->mtime_ns / NSEC_PER_SEC))
			keys[(*nr_keys)++] = key->key;
	return original_fit(search, wanted, keys, *nr_keys);
}

static enum original_base base_of_others(struct legacy *legacy, const struct sym_search *search)
{
	enum original_base base = BASE_UNKNOWN;

	map_for_each(entry, &legacy->known) {
		const struct legacy_known *known = entry->value;
		struct sym_wanted wanted = { .name = entry->key,
					     .build_id = "",
					     .mtime_ns = known->mtime * NSEC_PER_SEC };
		struct original_fit fit;
		size_t nr_keys;

		if (!known->is_user_file)
			continue;
		fit = fit_of(search, &wanted, known, &nr_keys);
		if (!fit.base)
			continue;
		/* Two releases appended to the session. */
		if (base && base != fit.base)
			return BASE_UNKNOWN;
		base = fit.base;
	}
	return base;
}

static enum original_base base_of_session(struct legacy *legacy, const struct sym_search *search,
					  u32 version)
{
	/* Only releases up to 0.9.9 wrote such a file, and only those had a daemon beside operf. */
	if (version < LEGACY_VERSION && !legacy->by_daemon)
		return BASE_MAPPING;
	if (!legacy->base && !TAKE_AND_SET(legacy->others_asked, true))
		legacy->base = base_of_others(legacy, search);
	return legacy->base;
}

int legacy_file_shift(struct legacy *legacy, const struct sym_search *search,
		      const struct sym_wanted *wanted, u32 version, u64 *shift)
{
	const size_t length = strlen(wanted->name);
	struct original_fit fit;
	size_t nr_keys;

	*shift = 0;
	if (legacy->by_daemon && !legacy->by_operf)
		return 0;
	fit = fit_of(search, wanted, map_get(&legacy->known, wanted->name, length), &nr_keys);
	if (!fit.matters)
		return 0;
	if (!legacy->by_operf && (!fit.base || nr_keys < LEAST_KEYS_WITHOUT_LOG))
		fit.base = legacy->base ?: BASE_FILE;
	fit.base = fit.base ?: base_of_session(legacy, search, version);
	if (fit.base == BASE_FILE)
		return 0;
	if (fit.base == BASE_MAPPING && fit.mapping_offset) {
		*shift = fit.mapping_offset;
		return 0;
	}
	return map_put(
		&legacy->images.unplaced, wanted->name, length,
		fit.base
			? "operf did not record which of its mappings each sample fell in"
			: "its samples fit both operf 1.4 and earlier releases, which counted offsets differently; write the release, such as 1.3, into the session's samples/" LEGACY_RELEASE);
}

enum original_base legacy_stated_base(int store)
{
	AUTO_CLOSE int fd = open_regular(store, "../" LEGACY_RELEASE);
	AUTO_FREE char *text = NULL;
	char *rest;
	size_t size;
	long major, minor;

	if (fd < 0 || read_fd(fd, 256, &text, &size))
		return BASE_UNKNOWN;
	major = strtol(text + strcspn(text, "0123456789"), &rest, 10);
	if (*rest != '.')
		return BASE_UNKNOWN;
	minor = strtol(rest + 1, NULL, 10);
	return major < 1 || (major == 1 && minor < 4) ? BASE_MAPPING : BASE_FILE;
}

const char *legacy_release(struct legacy *legacy, const struct sym_search *search)
{
	static const char *const releases[] = { [BASE_FILE] = "1.4\n", [BASE_MAPPING] = "1.3\n" };

	return legacy->by_operf ? releases[base_of_session(legacy, search, LEGACY_VERSION)] : NULL;
}

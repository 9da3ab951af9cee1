// SPDX-License-Identifier: GPL-2.0-or-later
/* Which stores stand for a followed session, and how long its symbols are kept. */
#include "libquery/live/follow.h"

#include <fcntl.h>
#include <libgen.h>

#include "libquery/live/store.h"
#include "libutil/clock.h"

#define PROFILE_LIFE_NS (600 * NSEC_PER_SEC)

/* operf puts the last recording back if it cannot start, and that must not count as new. */
#define RETIREMENT_NS (10 * NSEC_PER_SEC)

struct follow {
	const struct profile_query *query;
	struct profile *profile, *retired;
	struct profile nothing;
	struct map jit_sizes;
	u64 renewed_ns;
	bool unclaimed; /* the profile holds what a call that failed had read */

	VEC(struct followed_store) stores;
	u64 caught_up_ns; /* CLOCK_REALTIME: nothing later was read, and all stores by then known */
	bool recording;
};

struct follow *follow_create(const struct profile_query *query)
{
	struct follow *follow = calloc(1, sizeof(*follow));

	if (follow)
		follow->query = follow->nothing.query = query;
	return follow;
}

void follow_free(struct follow *follow)
{
	if (!follow)
		return;
	vec_for_each(store, &follow->stores)
		followed_store_close(store);
	vec_free(&follow->stores);
	map_clear(&follow->jit_sizes, free);
	profile_free(follow->retired);
	profile_free(follow->profile);
	free(follow);
}

/* A recorder has a read lock on its session folder. */
bool is_being_recorded(const char *dir)
{
	AUTO_CLOSE int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct flock lock = { .l_type = F_WRLCK };

	return fd >= 0 && !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

/* Only DIR/samples/current is recorded into, and replaced. */
static bool is_current(const struct follow *follow)
{
	return !strcmp(basename(strdupa(follow->profile->path)), "current");
}

/* Without a session, keeps what there is. */
static int renew_profile(struct follow *follow, u64 now, struct error *error)
{
	CLEANUP(profile_freep) struct profile *profile = NULL;
	int ret = profile_open(&profile, follow->query, error);

	if (ret)
		return ret == -ENOENT ? 0 : ret;
	if (profile->sessions.count > 1)
		return error_set(error, EINVAL, "only one session can be followed at a time");
	follow->retired = follow->profile;
	follow->profile = TAKE_PTR(profile);
	follow->renewed_ns = now;
	map_clear(&follow->jit_sizes, free);
	return 0;
}

static struct followed_store *find_store(const struct follow *follow, const struct stat *status)
{
	vec_for_each(store, &follow->stores)
		if (is_same_file(&store->status, status))
			return store;
	return NULL;
}

/* What the session's name leads to, compared with the last call. */
enum fate {
	SAME_STORE,
	OTHER_STORE,
	NO_STORE,
};

static enum fate fate_of(const struct follow *follow)
{
	const struct followed_store *store;
	struct stat status;

	if (!follow->profile || stat(follow->profile->path, &status))
		return NO_STORE;
	store = find_store(follow, &status);
	return store && !store->retired_ns ? SAME_STORE : OTHER_STORE;
}

/* A recording that began and was put away since the last call lies beside the current one. */
static int add_missed_stores(struct follow *follow, u64 now)
{
	AUTO_CLOSEDIR DIR *samples = opendir(dirname(strdupa(follow->profile->path)));
	const struct dirent *entry;
	int ret = 0;

	while (!ret && samples && (entry = readdir(samples))) {
		CLEANUP(followed_store_close) struct followed_store store = { .dirfd = -1 };

		if (entry->d_name[0] == '.' ||
		    followed_store_open(&store, dirfd(samples), entry->d_name) ||
		    find_store(follow, &store.status) ||
		    followed_store_end(&store) <= follow->caught_up_ns)
			continue;
		store.retired_ns = now;
		ret = vec_push(&follow->stores, store);
		if (!ret)
			store.dirfd = -1;
	}
	return ret;
}

static int switch_store(struct follow *follow, u64 now)
{
	CLEANUP(followed_store_close) struct followed_store opened = { .dirfd = -1 };
	int ret = followed_store_open(&opened, AT_FDCWD, follow->profile->path);

	if (ret)
		return ret == -ENOENT ? 0 : ret;
	if (!find_store(follow, &opened.status)) {
		if (vec_push(&follow->stores, opened))
			return -ENOMEM;
		opened.dirfd = -1;
	}
	vec_for_each(store, &follow->stores)
		store->retired_ns = is_same_file(&store->status, &opened.status) ? 0 : store->retired_ns ?: now;
	return follow->caught_up_ns && is_current(follow) ? add_missed_stores(follow, now) : 0;
}

static int read_stores(struct follow *follow, const struct follow_pass *pass)
{
	size_t kept = 0;

	vec_for_each(store, &follow->stores) {
		int ret = followed_store_read(store, pass);

		if (ret)
			return ret;
	}
	vec_for_each(store, &follow->stores) {
		follow->caught_up_ns = MAX(follow->caught_up_ns, store->latest_ns);
		if (store->retired_ns && pass->now_ns > store->retired_ns + RETIREMENT_NS &&
		    !followed_store_holds_back(store))
			followed_store_close(store);
		else
			follow->stores.items[kept++] = *store;
	}
	follow->stores.count = kept;
	return 0;
}

/* Empties the profile, or replaces it. A new store may come with a new image cache. */
static int prepare_profile(struct follow *follow, u64 now, struct error *error)
{
	profile_free(TAKE_PTR(follow->retired));
	if (follow->unclaimed)
		return 0;
	if (follow->profile)
		profile_empty(follow->profile);
	if (follow->profile && now < follow->renewed_ns + PROFILE_LIFE_NS &&
	    fate_of(follow) != OTHER_STORE)
		return 0;
	return renew_profile(follow, now, error);
}

static int read_session(struct follow *follow, u64 now, bool skipping)
{
	char *dir = dirname(dirname(strdupa(follow->profile->path)));
	struct follow_pass pass = { follow->profile, &follow->jit_sizes, now,
				    .skipping = skipping };
	int ret;

	pass.recording = follow->recording = is_current(follow) && is_being_recorded(dir);
	ret = fate_of(follow) == OTHER_STORE ? switch_store(follow, now) : 0;
	return ret ?: read_stores(follow, &pass);
}

static int catch_up(struct follow *follow, bool skipping, struct error *error)
{
	u64 now = clock_ns(CLOCK_MONOTONIC), began_ns = clock_ns(CLOCK_REALTIME);
	int ret = prepare_profile(follow, now, error);

	if (ret)
		return ret;
	ret = follow->profile ? read_session(follow, now, skipping) : 0;
	follow->unclaimed = ret;
	if (ret)
		return error_errno(error, ret, "cannot read %s", follow->profile->path);
	/* Otherwise there may be a store that was put away unseen, for the next switch to find. */
	if (!follow->caught_up_ns || skipping || fate_of(follow) == SAME_STORE)
		follow->caught_up_ns = MAX(follow->caught_up_ns, began_ns);
	return 0;
}

int follow_next(struct follow *follow, const struct profile **profile, struct error *error)
{
	int ret = catch_up(follow, false, error);

	if (!ret)
		*profile = follow->profile ?: &follow->nothing;
	return ret;
}

int follow_skip(struct follow *follow, struct error *error)
{
	return catch_up(follow, true, error);
}

struct profile *follow_take_retired(struct follow *follow)
{
	return TAKE_PTR(follow->retired);
}

const char *follow_path(const struct follow *follow)
{
	return follow->profile ? follow->profile->path : NULL;
}

bool follow_saw_recorder(const struct follow *follow)
{
	return follow->recording;
}

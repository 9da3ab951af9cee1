// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Rotates, saves and removes the stores in samples/. Whatever else is in a store's folder stays
 * under its path, so a folder is renamed whole only if it holds nothing but samples.
 */
#include <string.h>

#include "daemon/messages.h"
#include "daemon/session/legacy.h"
#include "daemon/session/safe_path.h"
#include "libdb/move.h"
#include "libdb/origin.h"

#define PREVIOUS "previous"
#define DISPLACED ".displaced"

static bool exists(const struct session *session, const char *name)
{
	return !faccessat(session->samples_fd, name, F_OK, AT_SYMLINK_NOFOLLOW);
}

static bool holds_only_samples(DIR *store)
{
	for (const char *name; (name = next_name(store));)
		if (db_file_origin(dirfd(store), name) == DB_OTHERS &&
		    !legacy_fills(dirfd(store), name))
			return false;
	return true;
}

static bool holds_roots_epochs(DIR *store)
{
	rewinddir(store);
	for (const char *name; (name = next_name(store));)
		if (db_file_origin(dirfd(store), name) == DB_ROOTS)
			return true;
	return false;
}

/* With -1 for @to, removes them. Returns how many files went, or an error. */
static int move_samples(struct session *session, int from, int to)
{
	int epochs = db_move_epochs(from, to, &session->last_sequence);
	int others = epochs < 0 ? 0 : legacy_move_files(from, to);

	return others < 0 ? others : epochs + others;
}

/* A missing @from is no error. */
static int move_store(struct session *session, const char *from, const char *to)
{
	int samples = session->samples_fd;
	AUTO_CLOSEDIR DIR *store = opendir_at(samples, from);
	int ret = store ? 0 : -errno;
	AUTO_CLOSE int target = -1;

	if (session_is_roots(samples, from))
		return exists(session, to) ? session_set_aside(samples, from, PREVIOUS)
					   : rename_to_free(samples, from, samples, to);
	if (!store)
		return ret == -ENOENT ? 0 : ret;
	if (!exists(session, to) && holds_only_samples(store))
		return rename_to_free(samples, from, samples, to);
	target = session_open_folder(samples, to);
	ret = target < 0 ? target : move_samples(session, dirfd(store), target);
	if (ret < 0)
		return ret;
	unlinkat(samples, from, AT_REMOVEDIR);
	return 0;
}

/* What root recorded, and we cannot read, is kept under a name that says so. */
static int remove_samples(struct session *session, const char *name)
{
	AUTO_CLOSEDIR DIR *store = opendir_at(session->samples_fd, name);
	int ret = store ? 0 : -errno;
	struct session_name aside;

	if (session_is_roots(session->samples_fd, name))
		return session_set_aside(session->samples_fd, name, PREVIOUS);
	if (!store)
		return ret == -ENOENT ? 0 : ret;
	ret = move_samples(session, dirfd(store), -1);
	if (ret < 0 || !holds_roots_epochs(store))
		return ret;
	aside = session_name_aside(session->samples_fd, PREVIOUS);
	return move_store(session, name, aside.text);
}

static int remove_store(struct session *session, const char *name)
{
	int ret = remove_samples(session, name);

	if (ret >= 0)
		unlinkat(session->samples_fd, name, AT_REMOVEDIR);
	return MIN(ret, 0);
}

int session_open_current(const struct session *session, struct error *error)
{
	int fd = session_open_folder(session->samples_fd, SESSION_CURRENT);

	return fd < 0 ? session_cannot_use(session, "samples/" SESSION_CURRENT, fd, error) : fd;
}

int session_remove_current(struct session *session, struct error *error)
{
	int ret = remove_store(session, SESSION_CURRENT);

	return ret ? session_cannot_use(session, "samples/" SESSION_CURRENT, ret, error) : 0;
}

int session_check_name(const struct session *session, const char *name, struct error *error)
{
	if (!*name || *name == '.' || strchr(name, '/') || !strcmp(name, SESSION_CURRENT))
		return error_set(
			error, EINVAL,
			"'%s' cannot name a session: use a word with no slash and no leading dot, other than " SESSION_CURRENT,
			name);
	if (exists(session, name))
		return error_set(error, EEXIST, "%s/samples/%s already exists; choose another name",
				 session->path, name);
	return 0;
}

int session_rename_current(struct session *session, const char *name, struct error *error)
{
	int ret = move_store(session, SESSION_CURRENT, name);

	if (!ret)
		return 0;
	move_store(session, name, SESSION_CURRENT);
	return error_errno(error, ret, "cannot move %s/samples/" SESSION_CURRENT " to %s",
			   session->path, name);
}

/* Finds a free name for the old samples/previous. A crash may have left one of those behind. */
static struct session_name make_way(struct session *session)
{
	for (unsigned int i = 0;; i++) {
		struct session_name name = session_name(DISPLACED, i, "");

		if (remove_samples(session, name.text) > 0)
			unlinkat(session->samples_fd, name.text, AT_REMOVEDIR);
		if (!exists(session, name.text))
			return name;
	}
}

int session_rotate(struct session *session, bool append, struct rotation *rotation,
		   struct error *error)
{
	bool found = exists(session, SESSION_CURRENT);
	struct stat status;
	int ret;

	*rotation = (struct rotation){ .moved = found && !append,
				       .vacant = !found || !append,
				       .displaced = make_way(session) };
	if (!rotation->moved)
		return 0;
	if (!fstatat(session->samples_fd, SESSION_CURRENT, &status, AT_SYMLINK_NOFOLLOW) &&
	    !S_ISDIR(status.st_mode))
		return session_cannot_use(session, "samples/" SESSION_CURRENT, ENOTDIR, error);
	ret = move_store(session, PREVIOUS, rotation->displaced.text);
	if (ret)
		session_cannot_use(session, "samples/" PREVIOUS, ret, error);
	else
		ret = session_rename_current(session, PREVIOUS, error);
	if (ret)
		move_store(session, rotation->displaced.text, PREVIOUS);
	return ret;
}

static int undo_rotation(struct session *session, const struct rotation *rotation)
{
	int ret = rotation->vacant ? remove_store(session, SESSION_CURRENT) : 0;

	if (ret || !rotation->moved)
		return ret;
	ret = move_store(session, PREVIOUS, SESSION_CURRENT);
	return ret ?: move_store(session, rotation->displaced.text, PREVIOUS);
}

void session_end_rotation(struct session *session, const struct rotation *rotation, bool started)
{
	int ret = started ? remove_store(session, rotation->displaced.text)
			  : undo_rotation(session, rotation);

	if (ret)
		log_line("cannot %s the older recordings in %s/samples: %s",
			 started ? "remove" : "put back", session->path, strerror(-ret));
}

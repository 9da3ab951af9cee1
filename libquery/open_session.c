// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a recorded session, or says why there is none. */
#include "libquery/open_session.h"

#include <fcntl.h>

#define LOCAL_DIR "./oprofile_data"

const char *session_default_dir(void)
{
	return access(LOCAL_DIR, F_OK) ? SESSION_DAEMON_DIR : LOCAL_DIR;
}

static int is_store(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && entry->d_name[0] != '.';
}

static int explain_missing(const char *dir, const char *path, struct error *error)
{
	AUTO_FREE struct dirent **entries = NULL;
	char text[PATH_MAX];
	size_t length = 0;
	int count;

	snprintf(text, sizeof(text), "%s/samples", dir);
	count = scandir(text, &entries, is_store, alphasort);
	if (count <= 0)
		return error_set(
			error, ENOENT,
			"no session at %s; record one with 'operf COMMAND' or 'opcontrol --start', or give the right --session-dir",
			path);
	for (int i = 0; i < count; i++) {
		if (length < sizeof(text))
			length += snprintf(text + length, sizeof(text) - length, " session:%s",
					   entries[i]->d_name);
		free(entries[i]);
	}
	return error_set(error, ENOENT, "no session at %s; choose one of%s", path, text);
}

/* A store that was named by its path may lie in another session directory, which has its images. */
static int open_images(struct session *session, const char *dir, struct error *error)
{
	AUTO_CLOSE int store = open(session->path, O_PATH | O_CLOEXEC);
	AUTO_FREE char *around = NULL;
	AUTO_CLOSE int owner = -1;

	if (asprintf(&around, "%s/../..", session->path) < 0)
		return error_errno(error, ENOMEM, "cannot open the session");
	if (!faccessat(store, "../../images", F_OK, 0) ||
	    !faccessat(store, "../../" LEGACY_ACCEPTED, F_OK, 0))
		dir = around;
	owner = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return image_cache_open(&session->cache, owner < 0 ? store : owner, false, error)
		       ?: legacy_open(&session->legacy, session->path, dir, error);
}

int session_open(struct session *session, const char *dir, const char *name, struct error *error)
{
	int ret;

	*session = (struct session){ 0 };
	dir = dir ?: session_default_dir();
	name = name ?: "current";
	if (name[0] == '/' || name[0] == '.')
		session->path = strdup(name);
	else if (asprintf(&session->path, "%s/samples/%s", dir, name) < 0)
		session->path = NULL;
	if (!session->path)
		return error_errno(error, ENOMEM, "cannot open the session");

	ret = db_reader_open(&session->reader, session->path, error);
	if (ret == -ENOENT)
		return explain_missing(dir, session->path, error);
	if (ret == -EACCES)
		return error_set(
			error, ret,
			"may not read %s; run this as the user who recorded it, or as root",
			session->path);
	return ret ?: open_images(session, dir, error);
}

int session_open_archive(struct session *session, const char *archive, const char *dir,
			 const char *name, struct error *error)
{
	AUTO_FREE char *inside = NULL;
	int ret;

	if (asprintf(&inside, "%s/%s", archive, dir ?: &SESSION_DAEMON_DIR[1]) < 0)
		return error_errno(error, ENOMEM, "cannot open the archive");
	ret = session_open(session, inside, name, error);
	session->root = strdup(archive);
	return ret ?: session->root ? 0 : error_errno(error, ENOMEM, "cannot open the archive");
}

size_t session_epochs(const struct session *session)
{
	return legacy_epochs(session->legacy) + db_reader_epochs(session->reader);
}

int session_span(const struct session *session, size_t index, u64 *first_ns, u64 *last_ns)
{
	size_t old = legacy_epochs(session->legacy);

	*first_ns = *last_ns = 0;
	return index < old ? 0 : db_reader_span(session->reader, index - old, first_ns, last_ns);
}

int session_load(const struct session *session, size_t index, struct db_epoch **epoch,
		 struct error *error)
{
	size_t old = legacy_epochs(session->legacy);
	struct sym_search search;

	if (index >= old)
		return db_reader_load(session->reader, index - old, epoch, error);
	search = session->search ? *session->search : (struct sym_search){ 0 };
	search.root = search.root ?: session->root;
	search.original = legacy_images(session->legacy);
	return legacy_load(session->legacy, index, &search, epoch, error);
}

struct sym_search session_search(const struct session *session, const struct sym_search *search,
				 const struct db_epoch *epoch)
{
	struct sym_search completed = *search;

	completed.cache = session->cache;
	completed.root = search->root ?: session->root;
	if (session->legacy && !strcmp(db_epoch_property(epoch, "source") ?: "", LEGACY_SOURCE))
		completed.original = legacy_images(session->legacy);
	return completed;
}

void session_close(struct session *session)
{
	legacy_close(session->legacy);
	free(session->root);
	image_cache_close(session->cache);
	db_reader_close(session->reader);
	free(session->path);
}

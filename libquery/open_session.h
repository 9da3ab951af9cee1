/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where recorded sessions are. */
#pragma once

#include "libdb/reader.h"
#include "libquery/legacy/legacy.h"

struct session {
	char *path; /* of the store */
	char *root; /* what an archive puts before the path of each image; else NULL */
	struct db_reader *reader;
	struct image_cache *cache;
	struct legacy *legacy; /* the original's files, which are the first epochs; often NULL */
	const struct sym_search *search; /* the user's, which reading those may need; or NULL */
};

#define SESSION_DAEMON_DIR "/var/lib/oprofile" /* also within an archive */

/* ./oprofile_data if it exists, which is where operf records; else the daemon's folder. */
const char *session_default_dir(void);

/*
 * Opens @dir/samples/@name. A NULL @dir is the default one and a NULL @name is "current"; a @name
 * that starts with '/' or '.' is the path of a store. Close @session also after a failure.
 */
int session_open(struct session *session, const char *dir, const char *name, struct error *error);

/* The same in what oparchive wrote. A NULL @dir is wherever that has its session. */
int session_open_archive(struct session *session, const char *archive, const char *dir,
			 const char *name, struct error *error);
void session_close(struct session *session);

/* As db_reader_epochs(), db_reader_span() and db_reader_load(). A span of 0 is not known. */
size_t session_epochs(const struct session *session);
int session_span(const struct session *session, size_t index, u64 *first_ns, u64 *last_ns);
int session_load(const struct session *session, size_t index, struct db_epoch **epoch,
		 struct error *error);

/* @search, completed so that it finds the images of @epoch. */
struct sym_search session_search(const struct session *session, const struct sym_search *search,
				 const struct db_epoch *epoch);

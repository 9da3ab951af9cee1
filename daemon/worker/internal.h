/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The parts of the image worker.
 *
 *   recorder ── broker ─┬─ job ── parser
 *                       └─ job
 *
 * The broker touches no file. A job has the recorder's privileges; it opens, hashes and copies one
 * file, and interprets none of its bytes. A parser does, and has no privileges.
 *
 * In a process that profiles itself, one thread is all three: the files are its own code.
 */
#pragma once

#include <limits.h>
#include <pthread.h>
#include <sys/stat.h>

#include "daemon/worker/client.h"
#include "libsym/cache/cache.h"
#include "libsym/debug/debug_link.h"

/* What every process of the worker inherits. */
struct worker_setup {
	int session_fd; /* O_PATH */
	struct worker_limits limits;
};

/* Sent up to the path's NUL, with the descriptor if there is one. Its ticket is the worker's own.
 */
struct worker_request {
	struct worker_job job;
	char path[PATH_MAX];
};

/* An open regular file. */
struct found_file {
	int fd;
	struct stat status;
};

/* broker.c */
__attribute__((noreturn)) void broker_run(int socket, struct worker_setup setup);

/* in_process.c: the caller keeps @socket, and ends the thread by shutting that down. */
int runner_start(pthread_t *thread, int socket, const struct worker_setup *setup);

/*
 * client.c: waits for the next job, whose descriptor is the caller's to close. -EAGAIN if it was a
 * change of session, which is then done.
 */
int worker_receive(int socket, struct worker_request *request, const struct worker_setup *setup);

/* job.c: closes the job's descriptor. Of the results that it sends, the last counts. */
void job_run(const struct worker_setup *setup, struct worker_job *job, int reply_fd);

/* find_file.c: returns a readable descriptor; -ENOENT if the mapped file is nowhere. */
int find_mapped_file(const struct worker_job *job);
bool is_mapped_version(const struct worker_job *job, const struct found_file *file);
/* An O_PATH descriptor for the root folder of the job's task, or -1. */
int open_task_root(const struct worker_job *job);

/* copy_mode.c */
enum cache_access access_for(const struct found_file *file);
bool on_same_mount(int fd, const char *folder);

/* stat_key.c: false if the file could change, or be another, without its key changing. */
bool stat_key_of(const struct found_file *file, struct digest *key);

/*
 * find_debug.c: returns a descriptor; -ENOENT if there is none, with no error text. Only a job
 * for a table gets one that the distribution installed, which is not worth saving.
 */
int find_debug_file(const struct worker_job *job, const struct found_file *image,
		    struct error *error);

/* unwind_compile.c: compiles the image's unwind table. A file that is not ELF gets an empty blob.
 */
int compile_table(const struct worker_job *job, const struct found_file *image, struct blob *table,
		  struct error *error);

/* save_names.c: both fail with -ENOEXEC for a file that has no names. */
int save_names_of_copy(struct image_cache *cache, const struct digest *digest, int fd,
		       enum cache_access access);
/* Returns how many bytes it added to the cache. */
int save_names_of_file(struct image_cache *cache, const struct digest *digest,
		       const struct found_file *file, enum cache_access access, bool trusted);

/* sandbox.c */
void close_all_but(const int *keep, size_t count);
void unmap_shared_memory(void);
/* Call it again after changing credentials, which cancels it. */
void die_with(pid_t parent);
/* Gives up root, every capability and the means to regain them, and limits resources. */
int confine(u64 extra_memory);

/* One reading of a file's bytes. Set what comes before @answer, and zero the rest. */
struct parser {
	int (*parse)(struct parser *parser, struct error *problem);
	int fd, debug_fd; /* the second may be -1 */
	u64 memory;	  /* that it may use beyond the files' own sizes */
	size_t max_answer;
	bool trusted; /* it runs in this process */

	/* From @parse, even if that fails. The file may have taken it over, so trust neither. */
	struct blob answer;
	u32 flags;
};

/*
 * Runs it in a new, confined child, so that one file cannot speak for another. If @parse fails,
 * with -ENOEXEC or else -EBADMSG; -ECHILD if the child died. Other errors are of starting it.
 */
int parser_run(struct parser *parser, struct error *error);
void parser_clear(struct parser *parser);
#define AUTO_PARSER CLEANUP(parser_clear)

#define NOBODY 65534

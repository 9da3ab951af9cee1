// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libdebuginfod takes its servers from the environment, and cannot be interrupted while it looks
 * up a host's name. So it runs in a child. It brings some thirty libraries with it, and is loaded
 * only when it is needed.
 */
#include "libsym/debug/debuginfod_query.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "libutil/clock.h"
#include "libutil/file.h"

#define MAX_LOG_SIZE (1 << 20)

#define IMPORT(function) ((typeof(&(function)))dlsym(library, #function))

static void *library;

/* Of the one request that a process makes at a time. */
static int parent_fd;
static long reported_bytes;
static u64 progress_ns, patience_ns;

int query_prepare(void)
{
	library = library ?: dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
	if (!library)
		return -ELIBACC;
	if (!IMPORT(debuginfod_begin) || !IMPORT(debuginfod_find_debuginfo) ||
	    !IMPORT(debuginfod_set_progressfn) || !IMPORT(debuginfod_get_url) ||
	    !IMPORT(debuginfod_set_verbose_fd) || !IMPORT(debuginfod_end))
		return -ELIBBAD;
	return 0;
}

static void tell_parent(bool finished, int result, const char *text)
{
	struct query_news news = { .finished = finished, .result = result };

	snprintf(news.text, sizeof(news.text), "%s", text ?: "");
	if (write(parent_fd, &news, sizeof(news)) < 0)
		_exit(0);
}

/* Until a server answers, @bytes counts the library's polls, and there is no URL. */
static int on_progress(debuginfod_client *client, long bytes, long total UNUSED)
{
	const char *url = IMPORT(debuginfod_get_url)(client);

	if (url && (!reported_bytes || bytes - reported_bytes >= QUERY_STEP)) {
		reported_bytes = MAX(bytes, 1);
		tell_parent(false, 0, url);
	}
	return 0;
}

/*
 * The library takes a server that hangs up, or a proxy that gave up on one, for one that lacks the
 * file. Only curl's words in its log tell them apart.
 */
static int cause_of_miss(int log)
{
	AUTO_FREE char *text = NULL;

	if (lseek(log, 0, SEEK_SET) || read_fd(log, MAX_LOG_SIZE, &text, NULL))
		return -ENOENT;
	if (strstr(text, "Empty reply from server") || strstr(text, "returned error: 502"))
		return -ECONNRESET;
	if (strstr(text, "returned error: 504"))
		return -ETIMEDOUT;
	return -ENOENT;
}

static int find(debuginfod_client *client, const char *build_id, char **path)
{
	AUTO_CLOSE int log = getenv("DEBUGINFOD_VERBOSE") ? -1 : memfd_create("log", MFD_CLOEXEC);
	int fd;

	if (log >= 0)
		IMPORT(debuginfod_set_verbose_fd)(client, log);
	/* A length of 0 says that the id is text. */
	fd = IMPORT(debuginfod_find_debuginfo)(client, (const u8 *)build_id, 0, path);
	if (log < 0)
		return fd;
	IMPORT(debuginfod_set_verbose_fd)(client, -1);
	return fd == -ENOENT ? cause_of_miss(log) : fd;
}

__attribute__((noreturn)) static void run_child(const struct query_request *request)
{
	debuginfod_client *client;
	char *path = NULL;
	int fd = -ENOMEM;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setenv(DEBUGINFOD_URLS_ENV_VAR, request->urls, 1);
	setenv(DEBUGINFOD_TIMEOUT_ENV_VAR, "0", 1);
	setenv("DEBUGINFOD_RETRY_LIMIT", "0", 1);
	if (request->cache)
		setenv(DEBUGINFOD_CACHE_PATH_ENV_VAR, request->cache, 1);
	client = IMPORT(debuginfod_begin)();
	if (client) {
		IMPORT(debuginfod_set_progressfn)(client, on_progress);
		fd = find(client, request->build_id, &path);
	}
	tell_parent(true, MIN(fd, 0), path);
	_exit(0);
}

static int on_progress_here(debuginfod_client *client, long bytes, long total UNUSED)
{
	u64 now = clock_ns(CLOCK_MONOTONIC);

	if (IMPORT(debuginfod_get_url)(client) && bytes - reported_bytes >= QUERY_STEP) {
		reported_bytes = bytes;
		progress_ns = now;
	}
	return now - progress_ns > patience_ns;
}

int query_here(const char *build_id, u64 timeout_ns)
{
	debuginfod_client *client = IMPORT(debuginfod_begin)();
	int fd;

	if (!client)
		return -ENOMEM;
	reported_bytes = 0;
	progress_ns = clock_ns(CLOCK_MONOTONIC);
	patience_ns = timeout_ns;
	IMPORT(debuginfod_set_progressfn)(client, on_progress_here);
	fd = find(client, build_id, NULL);
	IMPORT(debuginfod_end)(client);
	if (fd == -ECONNRESET || fd == -ETIMEDOUT)
		return -ETIME;
	if (fd < 0 && clock_ns(CLOCK_MONOTONIC) - progress_ns > timeout_ns)
		return -ETIME;
	return fd;
}

static void fail(struct query *query, int error)
{
	query->news = (struct query_news){ .finished = true, .result = -error };
	query_end(query);
}

void query_start(struct query *query, const struct query_request *request)
{
	int ends[2];

	*query = (struct query){ .fd = -1 };
	if (pipe2(ends, O_CLOEXEC)) {
		fail(query, errno);
		return;
	}
	query->fd = ends[0];
	query->child = fork();
	if (!query->child) {
		close(ends[0]);
		parent_fd = ends[1];
		run_child(request);
	}
	if (query->child < 0)
		fail(query, errno);
	close(ends[1]);
}

void query_read_news(struct query *query)
{
	if (TEMP_FAILURE_RETRY(read(query->fd, &query->news, sizeof(query->news))) !=
	    sizeof(query->news))
		fail(query, EPIPE);
	else if (query->news.finished)
		query_end(query);
}

void query_end(struct query *query)
{
	pid_t child = TAKE_AND_SET(query->child, 0);

	/* Where SIGCHLD is ignored, the id of a child that has ended may be another's by now. */
	if (child > 0 && !waitpid(child, NULL, WNOHANG)) {
		kill(child, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	}
	closep(&query->fd);
}

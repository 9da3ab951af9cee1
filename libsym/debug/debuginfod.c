// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Asks the servers that still answer, all at once. The answer does not tell which of them failed,
 * so while a request is slow each server is also probed alone, against the same deadline.
 */
#include "libsym/debug/debuginfod.h"

#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>

#include "libsym/blob.h"
#include "libsym/debug/debuginfod_query.h"
#include "libsym/isolate.h"
#include "libutil/clock.h"
#include "libutil/error.h"
#include "libutil/map.h"
#include "libutil/units.h"

#define MAX_SERVERS 32
#define DEFAULT_TIMEOUT_NS (10 * NSEC_PER_SEC)
#define LONGEST_TIMEOUT_NS (86400 * NSEC_PER_SEC)
#define PROBE_AFTER_NS (500 * NSEC_PER_MSEC)

/* With no server at all, the library would not look in its cache. This one fails at once. */
#define NO_SERVER "http://["

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map given_up; /* by URL */
static void (*reporter)(const char *message);

struct round {
	const char *build_id;
	char *list; /* holds @servers */
	const char *servers[MAX_SERVERS];
	size_t nr_servers, nr_queries;
	struct query queries[1 + MAX_SERVERS]; /* the request, then a probe for each server */
	char scratch[PATH_MAX];		       /* holds the probes' caches; or "" */
	u64 timeout_ns, deadline;
};

void debuginfod_report_to(void (*report)(const char *message))
{
	reporter = report;
}

/* As for libdebuginfod, 0 is no limit. */
static u64 read_timeout(void)
{
	u64 ns = DEFAULT_TIMEOUT_NS;

	duration_parse(secure_getenv("DEBUGINFOD_TIMEOUT") ?: "", NSEC_PER_SEC, &ns, NULL);
	return ns ? MIN(ns, LONGEST_TIMEOUT_NS) : LONGEST_TIMEOUT_NS;
}

static void give_up(const char *server, const char *why)
{
	const char *host = strstr(server, "://"), *at = strrchr(server, '@');
	struct error message;

	if (map_get(&given_up, server, strlen(server)))
		return;
	map_put(&given_up, server, strlen(server), &given_up);
	/* A password stays out of the message. */
	host = host ? host + strlen("://") : server;
	error_describe(&message, 0, "the debuginfod server %.*s%s %s; going on without it",
		       (int)(host - server), server, at ? at + 1 : host, why);
	if (reporter)
		reporter(message.text);
}

static void start_request(struct round *round)
{
	AUTO_FREE char *urls = NULL;
	size_t size;
	FILE *out = open_memstream(&urls, &size);

	for (size_t i = 0; out && i < round->nr_servers; i++)
		fprintf(out, "%s ", round->servers[i]);
	if (out)
		fclose(out);
	query_start(
		&round->queries[round->nr_queries++],
		&(struct query_request){ urls && *urls ? urls : NO_SERVER, round->build_id, NULL });
}

/* The library remembers a miss for all servers, so each probe has a cache of its own. */
static void start_probes(struct round *round)
{
	char cache[sizeof(round->scratch) + 32];

	if (round->nr_servers < 2 || round->nr_queries > 1)
		return;
	snprintf(round->scratch, sizeof(round->scratch), "%s/oprofile-probe.XXXXXX",
		 secure_getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(round->scratch)) {
		round->scratch[0] = '\0';
		return;
	}
	for (size_t i = 0; i < round->nr_servers; i++) {
		snprintf(cache, sizeof(cache), "%s/%zu", round->scratch, i);
		query_start(&round->queries[round->nr_queries++],
			    &(struct query_request){ round->servers[i], round->build_id, cache });
	}
}

static void take_news(struct round *round, struct query *query)
{
	query_read_news(query);
	if (query->news.finished)
		return;
	if (query == round->queries) {
		round->deadline = clock_ns(CLOCK_MONOTONIC) + round->timeout_ns;
		return;
	}
	/* That the download has begun is all that a probe is for. */
	query->news.finished = true;
	query_end(query);
}

/* False once @until has passed, or nothing is running. */
static bool await_news(struct round *round, u64 until)
{
	struct pollfd fds[ARRAY_SIZE(round->queries)];
	u64 now = clock_ns(CLOCK_MONOTONIC);
	bool running = false;
	int ready;

	for (size_t i = 0; i < round->nr_queries; i++) {
		fds[i] = (struct pollfd){ .fd = round->queries[i].fd, .events = POLLIN };
		running |= fds[i].fd >= 0;
	}
	if (!running)
		return false;
	ready = poll(fds, round->nr_queries,
		     now < until ? (int)((until - now) / NSEC_PER_MSEC) + 1 : 0);
	for (size_t i = 0; ready > 0 && i < round->nr_queries; i++)
		if (fds[i].revents)
			take_news(round, &round->queries[i]);
	return ready > 0 || (ready < 0 && errno == EINTR);
}

static bool is_answered(const struct query *query)
{
	return query->news.finished && (!query->news.result || query->news.result == -ENOENT);
}

static void blame(const struct round *round, const char *server, const struct query *query)
{
	char why[256];

	if (query->news.finished)
		snprintf(why, sizeof(why), "failed: %s", strerror(-query->news.result));
	else
		snprintf(why, sizeof(why), "did not answer in %g s (see DEBUGINFOD_TIMEOUT)",
			 (double)round->timeout_ns / NSEC_PER_SEC);
	give_up(server, why);
}

/* After a request that was not answered. */
static void blame_servers(const struct round *round)
{
	const struct query *request = round->queries;
	size_t before = given_up.count;

	for (size_t i = 0; i < round->nr_servers; i++) {
		const char *server = round->servers[i];

		if (!strncmp(request->news.text, server, strlen(server)))
			blame(round, server, request);
		else if (round->nr_queries > 1 && !is_answered(&round->queries[1 + i]))
			blame(round, server, &round->queries[1 + i]);
	}
	if (given_up.count == before)
		for (size_t i = 0; i < round->nr_servers; i++)
			blame(round, round->servers[i], request);
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
			struct FTW *where UNUSED)
{
	remove(path);
	return 0;
}

static void end_round(struct round *round)
{
	for (size_t i = 0; i < round->nr_queries; i++)
		query_end(&round->queries[i]);
	if (round->scratch[0])
		nftw(round->scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
	free(round->list);
	free(round);
}
DEFINE_CLEANUP(struct round *, end_round)

static bool list_servers(struct round *round, const char *urls)
{
	char *rest = round->list = strdup(urls);

	for (char *url; round->nr_servers < MAX_SERVERS && (url = strsep(&rest, " \t\n"));)
		if (*url && !map_get(&given_up, url, strlen(url)))
			round->servers[round->nr_servers++] = url;
	return round->list;
}

static void await_answer(struct round *round)
{
	const struct query *request = round->queries;
	u64 start = clock_ns(CLOCK_MONOTONIC);

	round->deadline = start + round->timeout_ns;
	await_news(round, start + MIN(PROBE_AFTER_NS, round->timeout_ns / 4));
	if (!is_answered(request) && !request->news.text[0])
		start_probes(round);
	while (!is_answered(request) && await_news(round, round->deadline))
		if (request->news.finished && !is_answered(request))
			start_probes(round);
}

/* -EAGAIN if it gave up a server, which may have kept another from answering. */
static int ask(const char *urls, const char *build_id)
{
	CLEANUP(end_roundp) struct round *round = calloc(1, sizeof(*round));
	size_t before = given_up.count;
	const struct query *request;

	if (!round || !list_servers(round, urls))
		return -ENOMEM;
	round->build_id = build_id;
	round->timeout_ns = read_timeout();
	request = round->queries;
	start_request(round);
	await_answer(round);
	if (is_answered(request))
		return request->news.result ?: open_regular(AT_FDCWD, request->news.text);
	blame_servers(round);
	return given_up.count > before ? -EAGAIN : -ENOENT;
}

/* Without children, nothing tells which server is silent. Any others still get a moment. */
static int ask_without_children(const char *urls, const char *build_id)
{
	static bool has_waited;
	int fd;

	if (has_waited && !strpbrk(urls, " \t\n"))
		return -ENOENT;
	fd = query_here(build_id,
			has_waited ? MIN(PROBE_AFTER_NS, read_timeout()) : read_timeout());
	has_waited |= fd == -ETIME;
	return fd < 0 ? -ENOENT : fd;
}

int debuginfod_open_debug_file(const char *build_id)
{
	const char *urls = secure_getenv("DEBUGINFOD_URLS");
	int fd;

	if (!urls || !urls[0] || !build_id[0])
		return -ENOENT;
	pthread_mutex_lock(&lock);
	fd = query_prepare() ?: -EAGAIN;
	while (fd == -EAGAIN)
		fd = isolate_may_fork() ? ask(urls, build_id)
					: ask_without_children(urls, build_id);
	pthread_mutex_unlock(&lock);
	return fd;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* The JIT helper, and when each of its followers looks at its files. */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "daemon/jit/internal.h"
#include "daemon/passing.h"
#include "daemon/worker/internal.h"
#include "libutil/file.h"

#define STACK_SIZE (512 << 10)
#define TELL_EVERY_BYTES (64 << 10)

/* How long the logs may lag behind on the disk. */
#define SYNC_MS 1000

/*
 * A follower is asked to look after each round in which its process was sampled. A dump is also
 * polled for a while after that, so that a reuse is known before the samples that follow it.
 */
#define POLL_MS 20
#define NR_POLLS 20

/* Reading a process's mappings is dear, so the pause between surveys doubles, up to this. */
#define MAX_REQUESTS_A_SURVEY 64

static const struct {
	enum jit_format format;
	const char *prefix, *suffix; /* around the pid */
} places[] = {
	{ JIT_PERF_MAP, "/tmp/perf-", ".map" },
	{ JIT_AGENT_DUMP, "/tmp/.oprofile/jitdump/", ".dump" },
	{ JIT_AGENT_DUMP, "/var/lib/oprofile/jitdump/", ".dump" },
};

struct helper {
	atomic_uint references; /* one for each thread */
	int socket, session_fd;
	struct image_cache *cache;
	struct jit_leftovers leftovers;
};

struct follower {
	struct helper *helper;
	int socket; /* for requests */
	struct jit_subject subject;
	struct jit_work work;
	struct jit_file *files[NR_JIT_FORMATS];
	char dump_path[PATH_MAX];
	u64 nr_requests;
	u64 sync_ns;	       /* when the logs are due to be synced; 0 if they are */
	size_t nr_changes_cut; /* those of the code that a generation has ended for */
	u64 cut_ns;
};

static void helper_unref(struct helper *helper)
{
	if (atomic_fetch_sub(&helper->references, 1) > 1)
		return;
	image_cache_close(helper->cache);
	map_clear(&helper->leftovers.files, free);
	closep(&helper->session_fd);
	shutdown(helper->socket, SHUT_RDWR);
	closep(&helper->socket);
	free(helper);
}

/* Closing would not do: a forked child of the process may have a copy. */
static void hang_up(int *socket)
{
	if (*socket >= 0)
		shutdown(*socket, SHUT_WR);
	closep(socket);
}

static void search(struct follower *follower, bool survey)
{
	struct jit_file *dump = follower->files[JIT_PERF_DUMP];
	struct jit_target *target = &follower->work.target;
	char *dump_path = follower->dump_path;
	bool taken[NR_JIT_FORMATS] = { 0 };
	int mapped = survey ? jit_target_survey(target, dump_path) : -ENOENT;

	if (mapped == -ENOENT && dump_path[0] && !jit_file_is_live(dump))
		mapped = jit_target_find(target, dump_path);
	jit_file_offer(dump, mapped, dump_path);

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		enum jit_format format = places[i].format;
		char path[64];
		int found;

		snprintf(path, sizeof(path), "%s%u%s", places[i].prefix,
			 follower->subject.process.inner_tgid, places[i].suffix);
		found = taken[format] ? -ENOENT : jit_target_find(target, path);
		/* The original's folders may be closed to us, with nothing in them. */
		if (found == -EACCES || found == -ENOTDIR)
			continue;
		taken[format] |= found >= 0;
		jit_file_offer(follower->files[format], found, path);
	}
}

/* Samples from now on are told from those before the change; once a second is enough for that. */
static void look_at_code(struct follower *follower)
{
	struct jit_work *work = &follower->work;
	u64 now;

	jit_code_look(&work->code);
	for (size_t i = 0; i < NR_JIT_FORMATS; i++)
		jit_file_save_changes(follower->files[i]);
	now = clock_ns(CLOCK_MONOTONIC);
	if (follower->nr_changes_cut == work->code.changes.count ||
	    now < follower->cut_ns + JIT_GENERATION_NS || work->reply.nr_cuts == JIT_MAX_CUTS)
		return;
	follower->nr_changes_cut = work->code.changes.count;
	work->reply.cuts[work->reply.nr_cuts++] = follower->cut_ns = now;
}

static void read_files(struct follower *follower, bool last)
{
	size_t saved;

	for (size_t i = 0; i < NR_JIT_FORMATS; i++)
		jit_file_read(follower->files[i], last);
	look_at_code(follower);
	saved = TAKE_AND_SET(follower->work.saved_bytes, 0);
	follower->work.reply.saved_bytes += saved;
	if (saved && !follower->sync_ns)
		follower->sync_ns = clock_ns(CLOCK_MONOTONIC) + SYNC_MS * NSEC_PER_MSEC;
}

static void sync_files(struct follower *follower)
{
	for (size_t i = 0; i < NR_JIT_FORMATS; i++)
		jit_file_sync(follower->files[i]);
	follower->sync_ns = 0;
}

static bool is_survey_due(u64 nr_requests)
{
	return powerof2(nr_requests) || nr_requests % MAX_REQUESTS_A_SURVEY == 0;
}

/* Takes all waiting requests as one. False if the program is over. */
static bool take_requests(struct follower *follower, u64 *flush)
{
	struct jit_request request;
	ssize_t size;

	while ((size = recv(follower->socket, &request, sizeof(request), MSG_DONTWAIT)) > 0) {
		if (request.dump_path[0])
			memcpy(follower->dump_path, request.dump_path, sizeof(request.dump_path));
		for (u32 i = 0; i < request.nr_granules; i++)
			jit_code_watch(&follower->work.code, request.granules[i]);
		*flush = request.flush;
		if (request.last)
			return false;
	}
	return size < 0;
}

static bool has_dump(const struct follower *follower)
{
	return jit_file_is_live(follower->files[JIT_PERF_DUMP]) ||
	       jit_file_is_live(follower->files[JIT_AGENT_DUMP]);
}

static int patience_ms(const struct follower *follower, int polls)
{
	if (polls)
		return POLL_MS;
	return follower->sync_ns || follower->work.code.nr_granules ? SYNC_MS : -1;
}

static void follow(struct follower *follower)
{
	struct jit_work *work = &follower->work;
	struct pollfd fds[] = { { follower->socket, POLLIN, 0 },
				{ work->target.pidfd, POLLIN, 0 } };
	u64 flush = 0;
	int polls = 0;

	while (poll(fds, ARRAY_SIZE(fds), patience_ms(follower, polls)) >= 0) {
		bool asked = fds[0].revents, found = work->reply.found, flushed = false;

		if (!take_requests(follower, &flush) || fds[1].revents || fds[1].fd < 0)
			break;
		if (asked) {
			flushed = flush != work->reply.flush || !follower->nr_requests;
			search(follower, is_survey_due(++follower->nr_requests) || flushed);
		}
		read_files(follower, false);
		polls = asked && has_dump(follower) ? NR_POLLS : MAX(polls - 1, 0);
		/* A dump vouches for the names too. */
		if (flushed && TAKE_AND_SET(work->reply.flush, flush) != flush)
			sync_files(follower);
		if (flushed || work->reply.nr_cuts || work->reply.found != found ||
		    work->reply.saved_bytes >= TELL_EVERY_BYTES)
			jit_send_reply(work);
		if (follower->sync_ns && clock_ns(CLOCK_MONOTONIC) >= follower->sync_ns)
			sync_files(follower);
	}
	search(follower, false);
	read_files(follower, true);
	sync_files(follower);
}

static void *run_follower(void *argument)
{
	struct follower *follower = argument;
	struct jit_work *work = &follower->work;
	bool ready = true;

	jit_target_open(&work->target, &follower->subject);
	jit_code_open(&work->code, &work->target);
	for (size_t i = 0; i < NR_JIT_FORMATS; i++) {
		follower->files[i] = jit_file_create(work, i);
		ready = ready && follower->files[i];
	}
	if (ready)
		follow(follower);
	for (size_t i = 0; i < NR_JIT_FORMATS; i++)
		jit_file_destroy(follower->files[i]);
	jit_code_close(&work->code);
	jit_target_close(&work->target);
	close(follower->socket);
	work->reply.done = true;
	jit_send_reply(work);
	free(work->used);
	helper_unref(follower->helper);
	free(follower);
	return NULL;
}

/* Returns the socket for its requests. */
static int start_follower(struct helper *helper, const struct jit_request *request,
			  const pthread_attr_t *attributes)
{
	struct follower *follower = calloc(1, sizeof(*follower));
	int pair[2] = { -1, -1 }, ret = -ENOMEM;
	pthread_t thread;

	if (follower)
		ret = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) ? -errno : 0;
	if (follower && !ret) {
		follower->helper = helper;
		follower->socket = pair[1];
		follower->subject = request->subject;
		follower->work.cache = helper->cache;
		follower->work.leftovers = &helper->leftovers;
		follower->work.socket = helper->socket;
		follower->work.reply.slot = request->slot;
		/* Before it runs, or it could find its process gone and miss the jitdump's path. */
		send(pair[0], request, sizeof(*request), MSG_DONTWAIT);
		atomic_fetch_add(&helper->references, 1);
		ret = -pthread_create(&thread, attributes, run_follower, follower);
		if (ret)
			atomic_fetch_sub(&helper->references, 1);
	}
	if (!ret)
		return pair[0];
	closep(&pair[0]);
	closep(&pair[1]);
	free(follower);
	return ret;
}

static void refuse(const struct helper *helper, const struct jit_request *request, int code)
{
	struct jit_reply reply = { .slot = request->slot, .done = true };

	snprintf(reply.problem, sizeof(reply.problem),
		 "cannot look for the JIT files of process %u: %s", request->subject.process.tgid,
		 strerror(-code));
	send(helper->socket, &reply, sizeof(reply), MSG_NOSIGNAL);
}

/* Returns its size, or 0 at the end. */
static ssize_t next_request(struct helper *helper, struct jit_request *request)
{
	for (;;) {
		AUTO_CLOSE int fd = -1;
		ssize_t size = receive_with_fd(helper->socket, request, sizeof(*request), &fd);

		if (size <= 0 || request->slot != JIT_NEW_SESSION)
			return size;
		if (fd >= 0 && dup3(fd, helper->session_fd, O_CLOEXEC) >= 0)
			image_cache_reopen(helper->cache, helper->session_fd, NULL);
	}
}

static void *dispatch(void *argument)
{
	struct helper *helper = argument;
	int followers[JIT_MAX_FOLLOWERS];
	struct jit_request request;
	pthread_attr_t attributes;
	ssize_t size;

	jit_leftovers_scan(&helper->leftovers);
	memset(followers, -1, sizeof(followers));
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	while ((size = next_request(helper, &request)) > 0) {
		int *follower = &followers[request.slot];

		if (!request.first) {
			/* It is full only if the follower is stuck, and then nobody waits for it.
			 */
			send(*follower, &request, size, MSG_DONTWAIT | MSG_NOSIGNAL);
			continue;
		}
		closep(follower);
		*follower = start_follower(helper, &request, &attributes);
		if (*follower < 0)
			refuse(helper, &request, *follower);
	}
	for (size_t i = 0; i < JIT_MAX_FOLLOWERS; i++)
		hang_up(&followers[i]);
	pthread_attr_destroy(&attributes);
	helper_unref(helper);
	return NULL;
}

/* With new descriptors: above the standard ones, and not sharing the recorder's locks. */
static struct helper *helper_create(int socket, int session_dirfd)
{
	struct helper *helper = calloc(1, sizeof(*helper));

	if (!helper)
		return NULL;
	atomic_init(&helper->references, 1);
	pthread_mutex_init(&helper->leftovers.lock, NULL);
	helper->socket = fcntl(socket, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	helper->session_fd = openat(session_dirfd, ".", O_PATH | O_CLOEXEC);
	return helper;
}

int jit_helper_start_thread(int socket, int session_dirfd)
{
	struct helper *helper = helper_create(socket, session_dirfd);
	pthread_t thread;
	int ret;

	if (!helper)
		return -ENOMEM;
	ret = helper->socket < 0 ? -EMFILE
				 : image_cache_open(&helper->cache, session_dirfd, true, NULL);
	if (!ret)
		ret = -pthread_create(&thread, NULL, dispatch, helper);
	if (ret)
		helper_unref(helper);
	else
		pthread_detach(thread);
	return ret;
}

void jit_helper_run(int socket, int session_dirfd)
{
	struct helper *helper = helper_create(socket, session_dirfd);
	struct rlimit files;
	int null;

	if (!helper)
		_exit(1);
	close_all_but((const int[]){ helper->socket, helper->session_fd }, 2);
	null = open("/dev/null", O_RDWR | O_CLOEXEC);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fd != helper->session_fd)
			dup2(null, fd);
	prctl(PR_SET_NAME, "oprofile-jit");
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	if (!chdir("/") && !image_cache_open(&helper->cache, helper->session_fd, true, NULL))
		dispatch(helper);
	_exit(0);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* embedder CASE: a process that profiles itself, and fails unless the library behaves. */
/* build: -l:../lib/liboprofile.so -Wl,-rpath,'$ORIGIN/../lib' */
#include <err.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "libutil/clock.h"
#include "oprofile/oprofile.h"
#include "selftest/programs/burn.h"
#include "selftest/programs/spend.h"

#define EXPECT(condition)      \
	((condition) ? (void)0 \
		     : errx(1, "line %d: %s (%s)", __LINE__, #condition, oprofile_error()))

static struct oprofile_session *session;

static void start(const char *dir)
{
	struct oprofile_start_options options = { sizeof(options), OPROFILE_LINES, dir,
						  "TIMER:200000" };

	EXPECT(!oprofile_start(&session, &options));
}

static FUNCTION void wanted(void)
{
	BURN(MILLION);
}

static FUNCTION void unwanted(void)
{
	BURN(MILLION);
}

typedef int reader(struct oprofile_session *session, struct oprofile_profile **profile);

/* The samples in the function of that name, or with NULL all. */
static u64 count(reader *read, const char *name)
{
	const struct oprofile_stack *stack;
	struct oprofile_profile *profile;
	u64 sum = 0;

	EXPECT(!read(session, &profile));
	for (size_t i = 0; (stack = oprofile_get_stack(profile, i)); i++) {
		EXPECT(stack->pid == (u32)getpid() && strncmp(stack->comm, "oprofile", 8) != 0);
		if (!name || !strcmp(stack->frame->function->name, name))
			sum += stack->count;
	}
	oprofile_profile_free(profile);
	return sum;
}

static size_t matches(const char *pattern)
{
	glob_t found = { 0 };
	size_t number = glob(pattern, 0, NULL, &found) ? 0 : found.gl_pathc;

	globfree(&found);
	return number;
}

struct shared_state {
	struct rlimit files;
	void (*handlers[NSIG])(int);
	sigset_t mask;
	char **environment, name[16];
	size_t descriptors;
};

static void note_state(struct shared_state *state)
{
	memset(state, 0, sizeof(*state));
	getrlimit(RLIMIT_NOFILE, &state->files);
	/* Between these lie the two that the C library takes for its threads. */
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action = { 0 };

		if (number <= SIGSYS || number >= SIGRTMIN)
			sigaction(number, NULL, &action);
		state->handlers[number] = action.sa_handler;
	}
	pthread_sigmask(SIG_BLOCK, NULL, &state->mask);
	prctl(PR_GET_NAME, state->name);
	state->environment = environ;
	state->descriptors = matches("/proc/self/fd/*");
}

static void refuse_fork(void)
{
	errx(1, "the library forked");
}

static void leaves_no_trace(void)
{
	struct shared_state before, after;
	struct rlimit files;
	sigset_t user;

	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max - 1, files.rlim_max });
	pthread_atfork(refuse_fork, NULL, NULL);
	note_state(&before);
	EXPECT(oprofile_start(&session, &(struct oprofile_start_options){
						sizeof(struct oprofile_start_options),
						.events = "NO_SUCH_EVENT" }) == -ENOENT);
	for (int round = 0; round < 2; round++) {
		start(NULL);
		spend(wanted, 30);
		EXPECT(!oprofile_flush(session) && count(oprofile_read_new, "wanted") > 20);

		/* It would kill the process if one of the library's threads took it. */
		sigemptyset(&user);
		sigaddset(&user, SIGUSR1);
		pthread_sigmask(SIG_BLOCK, &user, NULL);
		kill(getpid(), SIGUSR1);
		EXPECT(sigwaitinfo(&user, NULL) == SIGUSR1);
		pthread_sigmask(SIG_UNBLOCK, &user, NULL);
		oprofile_close(session);
	}
	while (matches("/proc/self/task/*") > 1)
		usleep(1000);
	note_state(&after);
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): both were zeroed */
	EXPECT(!memcmp(&before, &after, sizeof(before)));
}

/* The reads that have found new samples. */
static _Atomic int parts;

static void *work(void *argument)
{
	spend(wanted, 400);
	/* On a busy machine, all of those may have waited for the program to be identified. */
	while (parts < 2)
		spend(wanted, 10);
	return argument;
}

static void increments_add_up(void)
{
	u64 sum = 0;
	pthread_t worker;

	start(NULL);
	EXPECT(!pthread_create(&worker, NULL, work, NULL));
	/* Long enough for an epoch to be sealed. */
	for (int i = 0; i < 30 || pthread_tryjoin_np(worker, NULL); i++) {
		u64 new = count(oprofile_read_new, "wanted");

		sum += new;
		parts += new > 0;
		usleep(50000);
	}
	EXPECT(oprofile_is_recording(session) && !oprofile_stop(session));
	EXPECT(!oprofile_is_recording(session) && oprofile_flush(session) == -EINVAL);
	sum += count(oprofile_read_new, "wanted");
	EXPECT(sum > 500 && sum == count(oprofile_read, "wanted"));
	EXPECT(!count(oprofile_read_new, NULL));
	oprofile_close(session);
}

/* Time that a virtual machine's timer missed is one stack, whereas a function has many. */
static const struct oprofile_stack *commonest_sampled(const struct oprofile_profile *profile)
{
	const struct oprofile_stack *stack = oprofile_get_stack(profile, 0);

	for (size_t i = 1; stack && stack->frame->function->code == OPROFILE_CODE_NOT_SAMPLED; i++)
		stack = oprofile_get_stack(profile, i);
	EXPECT(stack);
	return stack;
}

static void stacks_have_lines(void)
{
	const struct oprofile_hot_spot *spot;
	const struct oprofile_frame *frame;
	struct oprofile_profile *profile;
	const struct oprofile_stack *stack;
	u64 in_callers = 0, not_sampled = 0;

	start(NULL);
	spend(wanted, 100);
	EXPECT(!oprofile_stop(session) && !oprofile_read(session, &profile));
	oprofile_close(session);
	stack = commonest_sampled(profile);
	frame = stack->frame;
	EXPECT(!strcmp(frame->function->name, "wanted") && frame->function->named);
	EXPECT(frame->file && strstr(frame->file, "embedder.c") && frame->line > 30);
	EXPECT(frame->caller && !stack->truncated);
	for (size_t i = 0; (spot = oprofile_get_hot_spot(profile, i)); i++)
		in_callers += strcmp(spot->function->name, "main") ? 0 : spot->total;
	spot = oprofile_get_hot_spot(profile, 0);
	EXPECT(spot->function == frame->function && in_callers >= spot->self);
	EXPECT(spot->event == oprofile_get_event(profile, 0) && !oprofile_get_event(profile, 1));
	for (size_t i = 0; (stack = oprofile_get_stack(profile, i)); i++)
		if (stack->frame->function->code == OPROFILE_CODE_NOT_SAMPLED)
			not_sampled += stack->count;
	EXPECT(spot->event->period == 200000 &&
	       spot->event->count == oprofile_get_totals(profile)->stored + not_sampled);
	oprofile_profile_free(profile);
}

static void pauses_and_selects(void)
{
	u64 now = clock_ns(CLOCK_REALTIME), all;

	start("kept");
	EXPECT(!chdir("/") && !oprofile_pause(session));
	spend(unwanted, 20);
	EXPECT(!oprofile_resume(session));
	spend(wanted, 20);
	EXPECT(!oprofile_stop(session) && !count(oprofile_read, "unwanted"));
	all = count(oprofile_read, "wanted");
	EXPECT(all > 20 && !oprofile_select(session, "comm:other") && !count(oprofile_read, NULL));
	EXPECT(!oprofile_select(session, NULL) && oprofile_select(session, "tgid:1,x") == -EINVAL);
	EXPECT(oprofile_select(session, "session:previous") == -EINVAL);
	EXPECT(!oprofile_select_time(session, now, 0) && count(oprofile_read, "wanted") == all);
	EXPECT(!oprofile_select_time(session, 0, now - NSEC_PER_SEC) &&
	       !count(oprofile_read, NULL));
	EXPECT(oprofile_select_time(session, now, now) == -EINVAL);
	oprofile_close(session);
}

static void outlives_its_folder(void)
{
	start(NULL);
	spend(wanted, 20);
	/* NOLINTNEXTLINE(cert-env33-c) */
	EXPECT(!oprofile_flush(session) &&
	       !system("until rm -rf \"${TMPDIR:?}\"/oprofile-self.*; do :; done 2>&-"));
	spend(unwanted, 20);
	EXPECT(!oprofile_flush(session) && count(oprofile_read, "unwanted") > 20);
	oprofile_close(session);
}

static void in_child(bool closes)
{
	spend(unwanted, 20);
	EXPECT(oprofile_stop(session) == -ECHILD);
	if (closes) {
		oprofile_close(session);
		start(NULL);
		spend(unwanted, 20);
		EXPECT(!oprofile_flush(session) && count(oprofile_read, "unwanted") > 20);
	}
	exit(0);
}

static void survives_forks(void)
{
	int status, gate[2];

	start(NULL);
	for (int closes = 0; closes < 2; closes++) {
		if (!fork())
			in_child(closes);
		EXPECT(wait(&status) > 0 && !status);
	}
	/* This one has copies of all our descriptors while we stop. */
	EXPECT(!pipe(gate));
	if (!fork())
		_exit(close(gate[1]) || read(gate[0], &status, 1));
	spend(wanted, 20);
	EXPECT(!oprofile_stop(session) && !oprofile_is_recording(session));
	EXPECT(count(oprofile_read, "wanted") > 20 && !count(oprofile_read, "unwanted"));
	oprofile_close(session);
}

static void *read_for_ever(void *argument)
{
	struct oprofile_profile *profile;

	for (;;) {
		oprofile_flush(session);
		if (!oprofile_read_new(session, &profile))
			oprofile_profile_free(profile);
	}
	return argument;
}

static void exits(void)
{
	pthread_t reading;

	start(NULL);
	EXPECT(!pthread_create(&reading, NULL, read_for_ever, NULL));
	spend(wanted, 30);
}

static void *read_alone(void *argument)
{
	struct oprofile_open_options options = { sizeof(options), OPROFILE_LINES | OPROFILE_INLINED,
						 .session_dir = "shared" };
	struct oprofile_profile *profile;
	struct oprofile_session *own;

	EXPECT(!oprofile_open(&own, &options) && !oprofile_read(own, &profile));
	EXPECT(!strcmp(oprofile_get_hot_spot(profile, 0)->function->name, "wanted"));
	oprofile_profile_free(profile);
	oprofile_close(own);
	return argument;
}

static void reads_in_parallel(void)
{
	pthread_t other;

	start("shared");
	spend(wanted, 50);
	EXPECT(!oprofile_flush(session) && !pthread_create(&other, NULL, read_alone, NULL));
	read_alone(NULL);
	EXPECT(!pthread_join(other, NULL));
	oprofile_close(session);
}

static void is_killed(void)
{
	start(NULL);
	raise(SIGKILL);
}

/* x86: push bp; mov $0x40000, ecx; 1: dec ecx; jnz 1b; pop bp; ret */
static void names_generated_code_late(void)
{
	static const u8 loop[] = { 0x55, 0xb9, 0, 0, 4, 0, 0xff, 0xc9, 0x75, 0xfc, 0x5d, 0xc3 };
	void *code = mmap(NULL, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	FILE *map;
	u64 sum;

	memcpy(code, loop, sizeof(loop));
	start(NULL);
	spend((void (*)(void))code, 30);
	EXPECT(!oprofile_flush(session));
	sum = count(oprofile_read_new, "late");
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "we");
	EXPECT(map && fprintf(map, "%p %zx late\n", code, sizeof(loop)) > 0 && !fclose(map));
	EXPECT(!oprofile_stop(session) && !unlink(path));
	sum += count(oprofile_read_new, "late");
	EXPECT(sum > 20 && sum == count(oprofile_read, "late"));
	oprofile_close(session);
}

static void refuses_misuse(void)
{
	struct {
		struct oprofile_open_options known;
		size_t later;
	} options = { { sizeof(options), OPROFILE_WAIT, "nowhere", NULL }, 1 };
	struct oprofile_start_options waiting = { sizeof(waiting), .flags = OPROFILE_WAIT };
	struct oprofile_session *other = NULL;

	EXPECT(oprofile_open(&other, &options.known) == -E2BIG && !other);
	options.later = 0;
	EXPECT(!oprofile_open(&session, &options.known) && oprofile_pause(session) == -EINVAL);
	EXPECT(!count(oprofile_read, NULL) && !count(oprofile_read_new, NULL));
	oprofile_close(session);
	options.known.flags = 0;
	EXPECT(oprofile_open(&other, &options.known) == -ENOENT &&
	       strstr(oprofile_error(), "nowhere"));
	options.known.flags = 1 << 20;
	EXPECT(oprofile_open(&other, &options.known) == -EINVAL);
	EXPECT(oprofile_open(&other, &(struct oprofile_open_options){ 0 }) == -EINVAL);
	EXPECT(oprofile_start(&other, &waiting) == -EINVAL);
	start(NULL);
	EXPECT(oprofile_start(&other, NULL) == -EBUSY && !other);
	oprofile_close(session);
}

/* Each limit stops oprofile_start() a step later. */
static void runs_out_of_descriptors(void)
{
	size_t before = matches("/proc/self/fd/*");
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &files);
	for (size_t limit = before + 2; limit < before + 40; limit++) {
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit, files.rlim_max });
		EXPECT(oprofile_start(&session, NULL) == -EMFILE);
		setrlimit(RLIMIT_NOFILE, &files);
		while (matches("/proc/self/task/*") > 1)
			usleep(1000);
		EXPECT(matches("/proc/self/fd/*") == before);
	}
	EXPECT(strstr(oprofile_error(), "descriptors") || strstr(oprofile_error(), "open files"));
	EXPECT(!strstr(oprofile_error(), "-Hn"));
}

#define CASE(name)          \
	{                   \
#name, name \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		CASE(leaves_no_trace),
		CASE(increments_add_up),
		CASE(stacks_have_lines),
		CASE(pauses_and_selects),
		CASE(outlives_its_folder),
		CASE(survives_forks),
		CASE(exits),
		CASE(is_killed),
		CASE(names_generated_code_late),
		CASE(refuses_misuse),
		CASE(reads_in_parallel),
		CASE(runs_out_of_descriptors),
	};

	alarm(120);
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return 0;
		}
	}
	errx(2, "no such case");
}

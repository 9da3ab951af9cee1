// SPDX-License-Identifier: GPL-2.0-or-later
/* A store stays whole beside a live writer, and when the writer, the power or the space goes. */
#include "selftest/unit/libdb/store.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#include "libdb/open_epoch.h"

#define NR_SAMPLES 20000
#define EPOCH_SAMPLES 1000 /* enough to make the log grow */
#define SECTOR 512

/* Of the first N samples. */
static struct model prefixes[NR_SAMPLES + 2];

/* How many samples the forked writer has added. */
static atomic_uint *progress;

static int prepare(void **state UNUSED)
{
	for (u64 number = 0; number <= NR_SAMPLES; number++) {
		prefixes[number + 1] = prefixes[number];
		model_add(&prefixes[number + 1], number);
	}
	progress = mmap(NULL, sizeof(*progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	signal(SIGXFSZ, SIG_IGN);
	return progress == MAP_FAILED;
}

static void die_after(long delay_ns)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	timer_t timer;

	if (timer_create(CLOCK_MONOTONIC, &event, &timer) ||
	    timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = delay_ns }, NULL))
		_exit(1);
}

/* A writer that, with a @delay_ns, is killed so long after it has added @doomed_at samples. */
static pid_t fork_writer(const struct store *store, u32 doomed_at, long delay_ns)
{
	struct db_writer *writer;
	struct workload ids;
	pid_t child;

	*progress = 0;
	child = fork();
	assert_true(child >= 0);
	if (child)
		return child;
	if (db_writer_open(&writer, store->dirfd, store->path, NULL))
		_exit(1);
	for (u32 number = 0; number < NR_SAMPLES; *progress = ++number) {
		if (delay_ns && number == doomed_at)
			die_after(delay_ns);
		if (number % EPOCH_SAMPLES == 0 &&
		    ((number && db_writer_seal(writer, NULL)) || workload_begin(writer, &ids)))
			_exit(1);
		if ((number % 700 == 699 && db_writer_sync(writer, NULL)) ||
		    workload_add(writer, &ids, number))
			_exit(1);
	}
	if (delay_ns)
		pause();
	_exit(db_writer_close(writer, NULL) ? 1 : 0);
}

static void kill_writer(const struct store *store, u32 doomed_at, long delay_ns)
{
	int status;

	assert_true(waitpid(fork_writer(store, doomed_at, delay_ns), &status, 0) > 0);
	assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static void assert_all_sealed(const struct store *store)
{
	AUTO_CLOSEDIR DIR *dir = opendir(store->path);
	AUTO_READER *reader = NULL;
	size_t files = 0;

	assert_ok(db_reader_open(&reader, store->path, NULL));
	for (size_t i = 0; i < db_reader_epochs(reader); i++) {
		AUTO_EPOCH *epoch = store_load(store, i);

		assert_true(epoch->sealed);
	}
	for (struct dirent *entry; (entry = readdir(dir));)
		files += entry->d_name[0] != '.';
	assert_int_equal(files, db_reader_epochs(reader));
}

static void a_reader_sees_each_sample_of_a_live_writer_once(void **state)
{
	struct store *store = *state;
	pid_t child = fork_writer(store, 0, 0);
	int status;

	do {
		u32 before = *progress;
		u64 weight = model_of_store(store).weight;

		assert_in_range(weight, prefixes[before].weight, prefixes[*progress + 1].weight);
	} while (!waitpid(child, &status, WNOHANG));
	assert_int_equal(status, 0);
	assert_models_equal(model_of_store(store), prefixes[NR_SAMPLES]);
}

static void a_killed_writer_loses_nothing(void **state)
{
	struct store *store = *state;
	u64 seed = 7;

	for (int point = 0; point < 200; point++) {
		/* Every other countdown starts with a seal. They last from 1 ns to 8 ms. */
		u32 doomed_at = point % 2 ? EPOCH_SAMPLES : random_below(&seed, EPOCH_SAMPLES);
		long scale = 1L << (14 + random_below(&seed, 10));
		struct model found;

		kill_writer(store, doomed_at, 1 + random_below(&seed, scale));
		found = model_of_store(store);
		/* The sample that it was adding is there in whole or not at all. */
		assert_models_equal(
			found, prefixes[*progress + (found.weight != prefixes[*progress].weight)]);
		store_open(store);
		store_close(store);
		assert_models_equal(model_of_store(store), found);
		assert_all_sealed(store);
		store_empty(store);
	}
}

static void a_power_cut_keeps_all_that_was_synced(void **state)
{
	struct store *store = *state;
	struct contents old, new;
	u64 seed = 3, least = UINT64_MAX, most = 0;

	workload_run(store_open(store), 0, 300);
	assert_ok(db_writer_sync(store->writer, NULL));
	old = store_read(store, 1);
	workload_run(store->writer, 300, 1200);
	new = store_read(store, 1);
	store_close(store);
	assert_true(new.size > old.size);

	for (int cut = 0; cut < 100; cut++) {
		AUTO_FREE char *disk = calloc(1, new.size);
		u64 odds = 1 + random_below(&seed, 1 << cut % 10);
		struct model found;

		/* Each sector is as it was at the sync, or as it was at the end. */
		memcpy(disk, old.data, old.size);
		for (size_t at = 0; at < new.size; at += SECTOR)
			if (random_below(&seed, odds))
				memcpy(disk + at, new.data + at, SECTOR);
		store_write(store, 1, disk, cut % 3 ? new.size : old.size);
		found = model_of_store(store);
		if (odds == 1)
			assert_models_equal(found, prefixes[300]);
		least = MIN(least, found.weight);
		most = MAX(most, found.weight);
		store_open(store);
		store_close(store);
		assert_models_equal(model_of_store(store), found);
	}
	assert_int_equal(least, prefixes[300].weight);
	assert_int_equal(most, prefixes[1200].weight);
	free(old.data);
	free(new.data);
}

static void a_second_writer_is_refused(void **state)
{
	struct store *store = *state;
	struct db_writer *second = NULL;
	struct error error;

	workload_run(store_open(store), 0, 10);
	assert_int_equal(db_writer_open(&second, store->dirfd, "here", &error), -EBUSY);
	assert_non_null(strstr(error.text, "another recorder is writing to here"));
	workload_run(store->writer, 10, 20);
	assert_models_equal(model_of_store(store), prefixes[20]);
}

static void a_listing_outlives_sealing_and_renaming(void **state)
{
	struct store *store = *state;
	AUTO_READER *reader = NULL;
	char saved[PATH_MAX];

	workload_run(store_open(store), 0, 100);
	assert_ok(db_writer_seal(store->writer, NULL));
	workload_run(store->writer, 100, 200);
	assert_ok(db_reader_open(&reader, store->path, NULL));

	snprintf(saved, sizeof(saved), "%s/saved", store->root);
	assert_ok(rename(store->path, saved));
	store_close(store);
	store_empty(store);
	workload_run(store_open(store), 500, 600);
	assert_models_equal(model_of_reader(reader), prefixes[200]);

	assert_ok(remove_tree(AT_FDCWD, saved));
	assert_int_equal(model_of_reader(reader).weight, 0);
}

static void a_removed_epoch_is_written_again_with_the_same_ids(void **state)
{
	struct store *store = *state;
	struct db_writer *writer = store_open(store);
	struct workload ids;

	assert_ok(workload_begin(writer, &ids));
	for (u64 number = 0; number < 3000; number++) {
		if (number == 2000) {
			store_empty(store);
			assert_false(db_writer_has_file(writer));
			/* So that it needs another sequence. */
			store_write(store, 1, "mine", 4);
			assert_ok(db_writer_restore(writer, store->dirfd, NULL));
			assert_ok(unlinkat(store->dirfd, "0000000001.epoch", 0));
		}
		assert_ok(workload_add(writer, &ids, number));
	}
	assert_models_equal(model_of_store(store), prefixes[3000]);
}

/* The handler's part, as on a full disk that copies on write. */
static void a_bus_error_loses_no_sample(void **state)
{
	struct store *store = *state;
	struct db_writer *writer = store_open(store);

	workload_run(writer, 0, 1000);
	assert_false(db_writer_detach(writer, store));
	assert_true(db_writer_detach(writer, writer->epoch.log.map + 100));
	workload_run(writer, 1000, 3000);
	assert_models_equal(model_of_store(store), prefixes[1000]);
	assert_false(db_writer_has_file(writer) || db_writer_is_ruined(writer));
	assert_int_equal(db_writer_restore(writer, store->dirfd, NULL), 1);
	assert_models_equal(model_of_store(store), prefixes[3000]);
}

/* @set_full takes all free space away, or gives it back. */
static void survives_a_full_disk(struct store *store, void (*set_full)(struct store *, bool))
{
	struct db_writer *writer = store_open(store);
	AUTO_EPOCH *epoch = NULL;
	struct workload ids;
	struct error error;
	u64 stored = 0;
	int ret;

	assert_ok(workload_begin(writer, &ids));
	assert_ok(db_add_tally(writer, "lost.disk_full", 0));
	set_full(store, true);
	while (!(ret = workload_add(writer, &ids, stored)) && stored < NR_SAMPLES)
		stored++;
	assert_int_equal(ret, -ENOSPC);
	assert_ok(db_add_tally(writer, "lost.disk_full", 1));
	assert_int_equal(db_writer_seal(writer, &error), -ENOSPC);
	assert_non_null(strstr(error.text, "0000000001.epoch: No space left"));
	assert_models_equal(model_of_store(store), prefixes[stored]);

	set_full(store, false);
	assert_ok(workload_add(writer, &ids, stored++));
	set_full(store, true);
	assert_int_equal(db_writer_close(TAKE_PTR(store->writer), NULL), -ENOSPC);
	assert_int_equal(db_writer_open(&store->writer, store->dirfd, "", NULL), -ENOSPC);
	assert_models_equal(model_of_store(store), prefixes[stored]);

	set_full(store, false);
	store_open(store);
	store_close(store);
	assert_all_sealed(store);
	assert_models_equal(model_of_store(store), prefixes[stored]);
	epoch = store_load(store, 0);
	assert_int_equal(epoch->tallies.count, 1);
}

static void limit_file_size(struct store *store UNUSED, bool full)
{
	struct rlimit limit;

	assert_ok(getrlimit(RLIMIT_FSIZE, &limit));
	limit.rlim_cur = full ? 4096 : limit.rlim_max;
	assert_ok(setrlimit(RLIMIT_FSIZE, &limit));
}

static void survives_a_limit_on_file_size(void **state)
{
	survives_a_full_disk(*state, limit_file_size);
}

static void fill_with_ballast(struct store *store, bool full)
{
	static const char page[4096];
	AUTO_CLOSE int fd = openat(store->dirfd, ".ballast", O_WRONLY | O_CREAT | O_TRUNC, 0600);

	assert_true(fd >= 0);
	while (full && write(fd, page, sizeof(page)) > 0)
		;
}

static void survives_a_full_file_system(void **state)
{
	struct store *store = *state;

	if (unshare(CLONE_NEWNS) || mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL) ||
	    mount("none", store->path, "tmpfs", 0, "size=512k")) {
		print_message("only root can mount a small file system\n");
		skip();
	}
	close(store->dirfd);
	store->dirfd = open(store->path, O_RDONLY | O_DIRECTORY);
	survives_a_full_disk(store, fill_with_ballast);
	assert_ok(umount2(store->path, MNT_DETACH));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		store_test(a_reader_sees_each_sample_of_a_live_writer_once),
		store_test(a_killed_writer_loses_nothing),
		store_test(a_power_cut_keeps_all_that_was_synced),
		store_test(a_second_writer_is_refused),
		store_test(a_listing_outlives_sealing_and_renaming),
		store_test(a_removed_epoch_is_written_again_with_the_same_ids),
		store_test(a_bus_error_loses_no_sample),
		store_test(survives_a_limit_on_file_size),
		store_test(survives_a_full_file_system),
	};

	return cmocka_run_group_tests(tests, prepare, NULL);
}

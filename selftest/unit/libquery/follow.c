// SPDX-License-Identifier: GPL-2.0-or-later
/* The follower, beside a real writer, with a clock that the tests can move on. */
#include "selftest/unit/unit.h"

#include <semaphore.h>
#include <sys/syscall.h>

#include "libdb/upkeep.h"
#include "libdb/writer.h"
#include "libquery/live/follow.h"
#include "libsym/jit/jit.h"
#include "libutil/clock.h"
#include "libutil/file.h"

#define NR_FUNCTIONS 4
#define FUNCTION_SIZE 0x100
#define NAMELESS NR_FUNCTIONS
#define LOST (NR_FUNCTIONS + 1)
#define NO_IMAGE UINT32_MAX

static u64 monotonic_ns, real_ahead_ns;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *time)
{
	u64 now = monotonic_ns;

	if (clock == CLOCK_REALTIME) {
		syscall(SYS_clock_gettime, clock, time);
		now = timespec_ns(*time) + real_ahead_ns;
	}
	*time = (struct timespec){ now / NSEC_PER_SEC, now % NSEC_PER_SEC };
	return 0;
}

static void pass_ms(u64 milliseconds)
{
	monotonic_ns += milliseconds * NSEC_PER_MSEC;
	real_ahead_ns += milliseconds * NSEC_PER_MSEC;
}

static char dir[64];
static int root, lock = -1;
static struct db_writer *writer;
static struct image_cache *cache;
static struct db_identity identity;
static struct profile_query query;
static struct follow *follow;

/* By function, then those without a name, then the lost. */
static u64 written[LOST + 1], seen[LOST + 1];
static size_t damaged;

static void start_recorder(void)
{
	AUTO_CLOSE int store = -1;

	mkdirat(root, "samples", 0700);
	mkdirat(root, "samples/current", 0700);
	store = openat(root, "samples/current", O_RDONLY);
	lock = openat(root, ".", O_RDONLY);
	assert_int_equal(fcntl(lock, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK }), 0);
	assert_int_equal(db_writer_open(&writer, store, dir, NULL), 0);
}

static void stop_recorder(void)
{
	assert_int_equal(db_writer_close(TAKE_PTR(writer), NULL), 0);
	closep(&lock);
}

static int begin(void **state UNUSED)
{
	struct listed_symbol symbols[NR_FUNCTIONS];
	static const char *const names[] = { "f0", "f1", "f2", "f3" };

	/* In memory, where syncing is free. */
	snprintf(dir, sizeof(dir), "/dev/shm/oprofile-test.XXXXXX");
	assert_non_null(mkdtemp(dir));
	root = open(dir, O_RDONLY);
	monotonic_ns = 1000 * NSEC_PER_SEC;
	real_ahead_ns = damaged = 0;
	memset(written, 0, sizeof(written));
	memset(seen, 0, sizeof(seen));
	for (size_t i = 0; i < NR_FUNCTIONS; i++)
		symbols[i] =
			(struct listed_symbol){ i * FUNCTION_SIZE, FUNCTION_SIZE, names[i], true };
	identity.state = DB_IDENTIFIED;
	query = (struct profile_query){ .session_dir = dir, .detail = PROFILE_STACKS };
	follow = follow_create(&query);
	return image_cache_open(&cache, root, true, NULL)
		       ?: image_cache_put_symbols(cache, symbols, NR_FUNCTIONS, &identity.digest);
}

static int end(void **state UNUSED)
{
	follow_free(follow);
	stop_recorder();
	image_cache_close(cache);
	close(root);
	return remove_tree(AT_FDCWD, dir);
}

static u32 add_image(struct db_image image)
{
	u32 id;

	image.build_id = "";
	assert_int_equal(db_add_image(writer, &image, &id), 0);
	return id;
}

static u32 add_pending(void)
{
	return add_image((struct db_image){ .kind = DB_IMAGE_KERNEL, .name = "kallsyms" });
}

static u32 add_named(void)
{
	u32 image = add_pending();

	db_identify_image(writer, image, &identity);
	return image;
}

static void add_stack(u32 image, u32 function, u32 caller_image, u64 weight)
{
	const struct db_frame frames[] = { { image, (u64)function * FUNCTION_SIZE + weight },
					   { caller_image, 0 } };
	struct db_sample sample = { .frames = frames,
				    .nr_frames = caller_image == NO_IMAGE ? 1 : 2,
				    .end = DB_END_ROOT,
				    .weight = weight };

	assert_int_equal(
		db_intern_event(writer, &(struct db_event){ .name = "TIMER" }, &sample.event), 0);
	assert_int_equal(db_intern_context(writer, &(struct db_context){ "", "task", "", 1, 1, 0 },
					   &sample.context),
			 0);
	assert_int_equal(db_add_sample(writer, &sample), 0);
	db_touch_image(writer, image, monotonic_ns);
	db_note_time(writer, clock_ns(CLOCK_REALTIME));
	written[function] += weight;
}

static void add(u32 image, u32 function, u64 weight)
{
	add_stack(image, function, NO_IMAGE, weight);
}

/* Returns how many samples were new. */
static u64 poll_news(void)
{
	const struct profile *news;
	u64 count = 0;

	assert_int_equal(follow_next(follow, &news, NULL), 0);
	vec_for_each(each, &news->stacks) {
		const struct profile_symbol *symbol = (*each)->symbol;

		seen[symbol->naming == NAMING_SYMBOL ? symbol->name[1] - '0' : NAMELESS] +=
			(*each)->count;
		count += (*each)->count;
	}
	assert_int_equal(news->accounts.stored, count);
	seen[LOST] += news->accounts.lost;
	damaged += news->damage.count;
	return count;
}

static u64 poll_after(u64 milliseconds)
{
	pass_ms(milliseconds);
	return poll_news();
}

static void move_store(const char *from, const char *to)
{
	AUTO_CLOSE int samples = openat(root, "samples", O_RDONLY);

	assert_int_equal(renameat(samples, from, samples, to), 0);
}

static VEC(u32) images;

static void settle_images(void)
{
	vec_for_each(image, &images)
		db_identify_image(writer, *image, &identity);
}

static void add_at_random(u64 *random)
{
	if (!images.count || !random_below(random, 6))
		assert_int_equal(vec_push(&images, add_pending()), 0);
	add_stack(images.items[random_below(random, images.count)],
		  random_below(random, NR_FUNCTIONS),
		  random_below(random, 2) ? NO_IMAGE
					  : images.items[random_below(random, images.count)],
		  1 + random_below(random, 3));
}

static void wait_for_disk(void *disk)
{
	sem_wait(disk);
}

/* The next epoch has samples, and may be read, while the one before is still open. */
static void seal_slowly(u64 *random)
{
	static sem_t disk;

	sem_init(&disk, 0, 0);
	assert_int_equal(
		db_writer_begin_seal(writer, (struct db_prelude){ wait_for_disk, &disk }, NULL), 0);
	for (u64 left = random_below(random, 3); left; left--) {
		add_at_random(random);
		if (random_below(random, 2))
			poll_news();
	}
	sem_post(&disk);
	assert_int_equal(db_writer_end_seal(writer, NULL), 0);
}

static void end_epoch_at_random(u64 *random, int step)
{
	enum {
		SEAL,
		RESTART,
		SAVE,
		RESET
	} how = random_below(random, 2) ? SEAL : random_below(random, 4);
	char name[32];

	/* What a reset removes before it was ever seen is gone, but not the open epoch's rest. */
	if (how == RESET) {
		poll_news();
		add_at_random(random);
	}
	settle_images();
	vec_free(&images);
	if (how == SEAL) {
		seal_slowly(random);
		return;
	}
	stop_recorder();
	snprintf(name, sizeof(name), "saved-%d", step);
	if (how == SAVE)
		move_store("current", name);
	if (how == RESET)
		assert_int_equal(remove_tree(root, "samples/current"), 0);
	if (!random_below(random, 3))
		poll_news();
	start_recorder();
}

/* All but the newest file, which may be the open epoch. */
static void begin_upkeep(struct db_upkeep *upkeep, int store)
{
	sequence_list files = { 0 };

	assert_int_equal(folder_list(store, EPOCH_SUFFIX, &files), 0);
	assert_int_equal(
		db_upkeep_begin(upkeep, store, files.count ? files.items[files.count - 1] : 0), 0);
	vec_free(&files);
}

/* Returns how many epochs were absorbed. */
static size_t merge_all(void)
{
	AUTO_CLOSE int store = openat(root, "samples/current", O_RDONLY);
	CLEANUP(db_upkeep_free) struct db_upkeep upkeep;
	size_t before;

	begin_upkeep(&upkeep, store);
	before = upkeep.entries.count;
	for (size_t i = 0; i + 1 < upkeep.entries.count; i++)
		assert_true(db_merge(&upkeep, i, upkeep.entries.count - i) > 0);
	return before - upkeep.entries.count;
}

static void add_epochs(size_t count)
{
	while (count--) {
		add(add_named(), 0, 1);
		assert_int_equal(db_writer_seal(writer, NULL), 0);
	}
}

static void merging_old_epochs_neither_hides_nor_repeats_a_sample(void **state UNUSED)
{
	size_t absorbed = 0;
	u64 random = 11;

	start_recorder();
	for (int step = 0; step < 100; step++) {
		add_epochs(random_below(&random, 6));
		absorbed += merge_all();
		if (random_below(&random, 2))
			add(add_named(), 1, 1);
		poll_after(10);
		assert_memory_equal(seen, written, sizeof(seen));
	}
	assert_in_range(absorbed, 200, 300);
	assert_int_equal(damaged, 0);
}

static void what_was_dropped_unread_is_told_once(void **state UNUSED)
{
	CLEANUP(db_upkeep_free) struct db_upkeep upkeep = { 0 };
	struct db_dropped dropped = { 0 };
	AUTO_CLOSE int store = -1;

	start_recorder();
	add_epochs(3);
	assert_int_equal(poll_news(), 3);
	add_epochs(4);
	store = openat(root, "samples/current", O_RDONLY);
	begin_upkeep(&upkeep, store);
	assert_int_equal(db_drop(&upkeep, 0, 5, &dropped), 0);
	/* The fourth was open at the last poll, so the follower still has its file. */
	assert_int_equal(poll_after(10), 3);
	add_epochs(1);
	assert_int_equal(poll_after(10), 1);
	assert_int_equal(damaged, 1);
}

static void increments_add_up_to_what_was_written(void **state UNUSED)
{
	u64 random = 7;

	assert_int_equal(poll_news(), 0);
	start_recorder();
	for (int step = 0; step < 4000; step++) {
		u64 choice = random_below(&random, 20);

		pass_ms(10);
		if (choice < 11) {
			add_at_random(&random);
		} else if (choice < 12) {
			written[LOST] += 2;
			assert_int_equal(db_add_tally(writer, DB_LOST_PREFIX "overflow", 2), 0);
			add_at_random(&random);
		} else if (choice < 14) {
			settle_images();
		} else if (choice < 17) {
			poll_news();
		} else {
			end_epoch_at_random(&random, step);
		}
	}
	settle_images();
	vec_free(&images);
	stop_recorder();
	poll_news();
	assert_true(written[0] > 500 && written[LOST] > 100);
	assert_memory_equal(seen, written, sizeof(seen));
	assert_int_equal(poll_after(60000), 0);
	assert_int_equal(damaged, 0);
}

static void a_sample_waits_for_its_images_but_not_for_ever(void **state UNUSED)
{
	u32 named, slow, stuck;

	start_recorder();
	named = add_named();
	slow = add_pending();
	stuck = add_pending();
	add(named, 0, 1);
	add_stack(named, 0, slow, 2);
	add(slow, 1, 4);
	add(stuck, 2, 8);
	assert_int_equal(poll_news(), 1);
	db_identify_image(writer, slow, &identity);
	assert_int_equal(poll_after(100), 2 + 4);
	assert_int_equal(poll_after(4000), 0);
	add(stuck, 2, 8);
	assert_int_equal(poll_after(1000), 8);
	assert_int_equal(seen[NAMELESS], 8);
	/* Its name comes after all, and only the rest is new. */
	db_identify_image(writer, stuck, &identity);
	assert_int_equal(poll_after(100), 8);
	assert_int_equal(seen[2], 8);
}

static void nothing_waits_for_a_recorder_that_died(void **state UNUSED)
{
	start_recorder();
	add(add_pending(), 0, 3);
	assert_int_equal(poll_news(), 0);
	assert_true(follow_saw_recorder(follow));
	closep(&lock);
	assert_int_equal(poll_news(), 3);
	assert_false(follow_saw_recorder(follow));
}

static void list_code(u32 function, const char *name, bool first)
{
	AUTO_CLOSE int fd = image_cache_open_part(cache, &(struct digest){ { 1 } },
						  jit_log_parts[JIT_PERF_DUMP],
						  O_WRONLY | O_CREAT | O_APPEND, CACHE_PRIVATE);
	jit_log log = { 0 };

	if (first)
		jit_log_begin(&log);
	jit_log_add(&log, &(struct jit_event){ JIT_LOAD, (u64)function * FUNCTION_SIZE,
					       FUNCTION_SIZE, .name = name, .timed = true });
	assert_int_equal(write_all(fd, log.items, log.count), 0);
	vec_free(&log);
}

static u32 add_generation(void)
{
	return add_image((struct db_image){
		.kind = DB_IMAGE_ANON, .name = "anon", .identity = { DB_IDENTIFIED, { { 1 } } } });
}

static void generated_code_waits_for_names_that_come_later(void **state UNUSED)
{
	u32 generation;

	start_recorder();
	generation = add_generation();
	list_code(0, "f0", true);
	add(generation, 0, 1);
	add(generation, 1, 2);
	add(generation, 2, 4);
	/* The generation could still turn out to span a reuse. */
	assert_int_equal(poll_news(), 0);
	assert_int_equal(poll_after(1400), 1);
	assert_int_equal(db_writer_seal(writer, NULL), 0);
	assert_int_equal(poll_after(100), 0);
	list_code(1, "f1", false);
	assert_int_equal(poll_after(100), 2);
	assert_int_equal(seen[1], 2);
	assert_int_equal(poll_after(500), 4);
	assert_int_equal(seen[NAMELESS], 4);
}

static void a_rotation_that_is_undone_brings_nothing_new(void **state UNUSED)
{
	start_recorder();
	add(add_named(), 0, 5);
	stop_recorder();
	assert_int_equal(poll_news(), 5);
	move_store("current", "previous");
	start_recorder();
	assert_int_equal(poll_news(), 0);
	stop_recorder();
	assert_int_equal(remove_tree(root, "samples/current"), 0);
	move_store("previous", "current");
	assert_int_equal(poll_after(60000), 0);
	start_recorder();
	add(add_named(), 0, 1);
	assert_int_equal(poll_news(), 1);
}

static void skipping_and_times_leave_history_out(void **state UNUSED)
{
	u32 image;

	start_recorder();
	add(add_named(), 0, 1);
	assert_int_equal(db_writer_seal(writer, NULL), 0);
	image = add_named();
	add(image, 0, 2);
	assert_int_equal(follow_skip(follow, NULL), 0);
	add(image, 0, 2);
	assert_int_equal(poll_news(), 2);

	query.since_ns = clock_ns(CLOCK_REALTIME) + NSEC_PER_SEC;
	add(image, 0, 4);
	assert_int_equal(db_writer_seal(writer, NULL), 0);
	add(add_named(), 0, 8);
	assert_int_equal(db_writer_seal(writer, NULL), 0);
	pass_ms(2000);
	add(add_named(), 0, 16);
	assert_int_equal(poll_news(), 16);
}

static void damage_is_told_once_and_passed_over(void **state UNUSED)
{
	start_recorder();
	add(add_named(), 0, 1);
	assert_int_equal(db_writer_seal(writer, NULL), 0);
	add(add_named(), 0, 2);
	assert_int_equal(
		replace_file(root, "samples/current/0000000001.epoch", "junk", 4, 0600, false), 0);
	assert_int_equal(poll_news(), 2);
	assert_int_equal(poll_after(100), 0);
	assert_int_equal(damaged, 1);
}

static u64 bytes_read(void)
{
	AUTO_FREE char *text = NULL;

	if (read_file(AT_FDCWD, "/proc/self/io", 4096, &text, NULL))
		skip();
	return strtoull(text + strlen("rchar:"), NULL, 10);
}

static void an_idle_poll_reads_only_a_header(void **state UNUSED)
{
	u64 before;

	start_recorder();
	for (int i = 0; i < 1000; i++)
		add(add_named(), 0, 1);
	for (int i = 0; i < 10; i++)
		poll_after(10000);
	poll_after(30000);
	before = bytes_read();
	for (int i = 0; i < 100; i++)
		assert_int_equal(poll_after(100), 0);
	assert_in_range(bytes_read() - before, 100, db_writer_size(writer) / 4);
	/* A loss alone leaves the header as it is. */
	assert_int_equal(db_add_tally(writer, DB_LOST_PREFIX "overflow", 0), 0);
	poll_news();
	assert_int_equal(db_add_tally(writer, DB_LOST_PREFIX "overflow", 3), 0);
	poll_after(100);
	assert_int_equal(seen[LOST], 3);
}

size_t __sanitizer_get_current_allocated_bytes(void);

static void weeks_of_new_names_take_no_more_memory_than_an_hour(void **state UNUSED)
{
	size_t most_at_first = 0;

	start_recorder();
	for (u32 step = 0; step < 300; step++) {
		size_t bytes = __sanitizer_get_current_allocated_bytes();

		add(add_image((struct db_image){ .kind = DB_IMAGE_ANON,
						 .name = "anon",
						 .tgid = step,
						 .identity.state = DB_UNNAMED }),
		    0, 1);
		assert_int_equal(db_writer_seal(writer, NULL), 0);
		assert_int_equal(poll_after(step < 60 ? 60000 : 7200000), 1);
		if (step < 60)
			most_at_first = MAX(most_at_first, bytes);
		assert_in_range(bytes, 1, most_at_first + most_at_first / 8);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(increments_add_up_to_what_was_written),
		TEST(merging_old_epochs_neither_hides_nor_repeats_a_sample),
		TEST(what_was_dropped_unread_is_told_once),
		TEST(a_sample_waits_for_its_images_but_not_for_ever),
		TEST(nothing_waits_for_a_recorder_that_died),
		TEST(generated_code_waits_for_names_that_come_later),
		TEST(a_rotation_that_is_undone_brings_nothing_new),
		TEST(skipping_and_times_leave_history_out),
		TEST(damage_is_told_once_and_passed_over),
		TEST(an_idle_poll_reads_only_a_header),
		TEST(weeks_of_new_names_take_no_more_memory_than_an_hour),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

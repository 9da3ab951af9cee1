// SPDX-License-Identifier: GPL-2.0-or-later
/* Made-up IBS registers and last-branch records, from a perf sample into the store. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "daemon/perf/payload.h"
#include "daemon/recorder.h"
#include "libdb/reader.h"
#include "libutil/file.h"
#include "selftest/unit/unit.h"

#define KERNEL (1ULL << 63)
#define UNMAPPED 0xdead
#define LOAD_MISS(cycles) ((u64)(cycles) << 32 | 0x81)
#define TAKEN (1ULL << 37 | 1ULL << 35)
#define MISPREDICTED (1ULL << 36)
#define BAD_RIP (1ULL << 38)

static struct {
	char folder[32];
	struct settings settings;
	struct recorder recorder;
	struct image *program, *kernel;
	struct task task;
	struct ibs *ibs;
	struct error error;
} the;

static int set_up(void **state UNUSED)
{
	the = (typeof(the)){ .folder = "/tmp/oprofile-XXXXXX", .task.executable = "/p" };
	the.settings = (struct settings){ .session_dir = mkdtemp(the.folder),
					  .epoch_ns = UINT64_MAX / 2,
					  .epoch_bytes = DEFAULT_EPOCH_BYTES,
					  .source = REPLAY_TRAITS };
	the.program = image_create(&(struct db_image){ .kind = DB_IMAGE_FILE, .name = "p" });
	the.kernel = image_create(&(struct db_image){ .kind = DB_IMAGE_KERNEL, .name = "k" });
	return recorder_open(&the.recorder, &the.settings, NULL)
		       ?: recorder_begin(&the.recorder, NULL);
}

static int tear_down(void **state UNUSED)
{
	ibs_destroy(the.ibs);
	image_unref(the.program);
	image_unref(the.kernel);
	return recorder_close(&the.recorder, NULL) ?: remove_tree(AT_FDCWD, the.folder);
}

/* The open epoch lists its counts in the order of their first samples. */
static void assert_stored(const char *expected)
{
	CLEANUP(db_reader_closep) struct db_reader *reader = NULL;
	CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;
	char path[64], text[2048] = "";
	FILE *out = fmemopen(text, sizeof(text), "w");

	snprintf(path, sizeof(path), "%s/samples/current", the.folder);
	assert_int_equal(db_reader_open(&reader, path, NULL), 0);
	assert_int_equal(db_reader_load(reader, 0, &epoch, NULL), 0);
	vec_for_each(count, &epoch->counts) {
		const struct db_event *event = &epoch->events.items[count->event];

		fprintf(out, "%" PRIu64 " %s/%d", count->count, event->name, event->role);
		for (u32 at = count->node; at != DB_NO_PARENT; at = epoch->nodes.items[at].parent)
			fprintf(out, " %s+%" PRIu64,
				epoch->images.items[epoch->nodes.items[at].image].name,
				epoch->nodes.items[at].offset);
		fputc('\n', out);
	}
	vec_for_each(tally, &epoch->tallies)
		fprintf(out, "%" PRIu64 " %s\n", tally->count, tally->name);
	fclose(out);
	assert_string_equal(text, expected);
}

static int locate(struct locator *locator UNUSED, u64 address, struct frame *frame)
{
	*frame = (struct frame){ address & KERNEL ? the.kernel : the.program, address & ~KERNEL };
	return address == UNMAPPED ? -EFAULT : 0;
}

static struct event chosen(const char *name)
{
	const struct ibs_event *named = ibs_event_named(name);
	struct event event = { .count = 65536, .kernel = true, .user = true };

	snprintf(event.name, sizeof(event.name), "%s", name);
	event.unit = strcasestr(name, "fetch") ? EVENT_IBS_FETCH : EVENT_IBS_OP;
	event.number = named ? named->number : EVENT_IBS_ALL;
	return event;
}

static int choose(const struct event *events, size_t count, u32 family)
{
	ibs_destroy(TAKE_PTR(the.ibs));
	return ibs_create(&the.ibs, &the.recorder.pipeline, events, count,
			  &(struct ibs_cpu){ .family = family }, &the.error);
}

/* As the kernel lays it out, in a block of just that size. The second register is the address. */
static bool add_raw(enum event_unit unit, u32 caps, const u64 *registers, size_t count)
{
	size_t size = sizeof(caps) + count * sizeof(u64);
	AUTO_FREE char *raw = malloc(size);
	struct perf_record record = { .sample = { .raw = raw, .raw_size = size } };
	struct frame frame;

	memcpy(raw, &caps, sizeof(caps));
	memcpy(raw + sizeof(caps), registers, count * sizeof(u64));
	locate(NULL, registers[1], &frame);
	return payload_add_ibs(the.ibs, unit,
			       &(struct sample){ &the.task, .frames = &frame, .nr_frames = 1 },
			       &record, &(struct locator){ locate });
}

static void add_op(u64 address, u64 data, u64 data3, u64 target)
{
	assert_true(add_raw(EVENT_IBS_OP, IBS_CAP_BRANCH_TARGET,
			    (u64[]){ 0, address, data, 0, data3, 0, 0, target }, 8));
}

static void a_latency_brings_its_divisor_and_every_sample_is_accounted_for(void **state UNUSED)
{
	struct event latency = chosen("IBS_OP_DC_LOAD_LAT");
	const struct totals *totals = &the.recorder.store.totals;

	latency.kernel = false;
	assert_int_equal(choose(&latency, 1, 0x17), 0);
	add_op(1, 0, LOAD_MISS(100), 0);
	add_op(2, 0, LOAD_MISS(0), 0);
	add_op(1, 0, LOAD_MISS(50), 0);
	add_op(1, TAKEN, 0, 5);
	add_op(KERNEL, 0, LOAD_MISS(1), 0);
	add_op(1, BAD_RIP, LOAD_MISS(1), 0);
	assert_stored("150 IBS_OP_DC_LOAD_LAT/2 p+1\n"
		      "2 IBS_OP_LOAD_MISS/1 p+1\n"
		      "1 IBS_OP_LOAD_MISS/1 p+2\n"
		      "2 filtered\n"
		      "3 derived\n"
		      "1 lost.invalid_pc\n");
	assert_true(totals->stored == 3 && totals->filtered == 2 && totals_lost(totals) == 1);
}

static void a_unit_stands_for_its_events_and_counts_each_once(void **state UNUSED)
{
	const struct event events[] = { chosen("IBS_FETCH_KILLED"), chosen("ibs_fetch") };

	assert_int_equal(choose(events, 2, 0x17), 0);
	assert_true(add_raw(EVENT_IBS_FETCH, 0, (u64[]){ 7ULL << 32, 3, 0 }, 3));
	assert_stored("1 IBS_FETCH_KILLED/1 p+3\n"
		      "1 IBS_FETCH_ALL/1 p+3\n"
		      "7 IBS_FETCH_LATENCY/2 p+3\n"
		      "1 derived\n");
}

static void what_a_cpu_lacks_is_refused_or_left_out(void **state UNUSED)
{
	struct event events[] = { chosen("ibs_op"), chosen("IBS_OP_RESYNC") };

	assert_int_equal(choose(events, 2, 0x17), -EOPNOTSUPP);
	assert_non_null(strstr(the.error.text, "IBS_OP_RESYNC cannot be derived"));
	assert_int_equal(choose(events, 2, 0x15), 0);
	events[1].user = false;
	assert_int_equal(choose(events, 2, 0x15), -EINVAL);
	assert_int_equal(choose(events, 1, 0x17), 0);
	add_op(1, 1ULL << 32, 0, 0);
	assert_stored("1 IBS_OP_ALL/1 p+1\n1 derived\n");
}

static void a_target_counts_only_for_a_taken_branch(void **state UNUSED)
{
	const struct event taken = chosen("IBS_OP_TAKEN_BRANCH");
	const u64 registers[] = { 0, 1, TAKEN, 0, 0, 0, 0, 9 };

	assert_int_equal(choose(&taken, 1, 0x17), 0);
	add_op(1, TAKEN, 0, 5);
	add_op(1, TAKEN | MISPREDICTED, 0, 5);
	add_op(1, TAKEN, 0, UNMAPPED);
	add_op(1, 1ULL << 37, 0, 6);
	/* Without the capability, the eighth register is another. */
	assert_true(add_raw(EVENT_IBS_OP, 0, registers, 8));
	assert_true(add_raw(EVENT_IBS_OP, IBS_CAP_BRANCH_TARGET, registers, 7));
	assert_false(add_raw(EVENT_IBS_OP, 0, registers, 4));
	assert_stored("5 IBS_OP_TAKEN_BRANCH/1 p+1\n"
		      "2 IBS_OP_TAKEN_BRANCH/3 p+5 p+1\n"
		      "1 IBS_OP_MISPREDICTED_BRANCH_TAKEN/3 p+5 p+1\n"
		      "1 filtered\n"
		      "5 derived\n");
}

static void last_branches_need_both_ends_and_are_no_samples(void **state UNUSED)
{
	const struct perf_branch_entry entries[] = {
		{ .from = 1, .to = 2 },		 { .from = 1, .to = 2, .mispred = 1 },
		{ .from = UNMAPPED, .to = 2 },	 { .from = 1, .to = UNMAPPED },
		{ .from = KERNEL | 3, .to = 4 },
	};
	const struct perf_record record = { .sample = { .branches = entries,
							.nr_branches = ARRAY_SIZE(entries) } };
	struct event cycles = { "CYCLES", .user = true };
	struct branches branches;

	branches_init(&branches, &the.recorder.pipeline, &cycles);
	payload_add_branches(&branches, &(struct sample){ .task = &the.task }, &record,
			     &(struct locator){ locate });
	assert_stored("2 BRANCH_TAKEN/3 p+2 p+1\n1 BRANCH_TAKEN_MISPREDICTED/3 p+2 p+1\n");
	assert_int_equal(the.recorder.store.totals.stored, 0);
}

static void the_mode_is_that_of_the_address(void **state UNUSED)
{
	struct perf_record record = { .misc = PERF_RECORD_MISC_KERNEL, .sample.ip = 0x400000 };

	payload_correct_mode(&record);
	assert_int_equal(perf_record_mode(&record), PERF_RECORD_MISC_USER);
	record.sample.ip = 0xffffffff81000000;
	payload_correct_mode(&record);
	assert_int_equal(perf_record_mode(&record), PERF_RECORD_MISC_KERNEL);
}

#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(a_latency_brings_its_divisor_and_every_sample_is_accounted_for),
		STORE_TEST(a_unit_stands_for_its_events_and_counts_each_once),
		STORE_TEST(what_a_cpu_lacks_is_refused_or_left_out),
		STORE_TEST(a_target_counts_only_for_a_taken_branch),
		STORE_TEST(last_branches_need_both_ends_and_are_no_samples),
		cmocka_unit_test(the_mode_is_that_of_the_address),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

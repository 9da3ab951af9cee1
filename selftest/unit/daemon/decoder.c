// SPDX-License-Identifier: GPL-2.0-or-later
/* Streams, ours and the original's, through the decoder and the pipeline into a store. */
#include "selftest/unit/unit.h"

#include <inttypes.h>

#include "daemon/module/cookies.h"
#include "daemon/module/decoder.h"
#include "daemon/recorder.h"
#include "events/ibs.h"
#include "libdb/reader.h"
#include "libutil/file.h"

#define CODE(...) OP_ESCAPE, __VA_ARGS__
#define MULTI(sub_code, ...) \
	CODE(OP_CODE_MULTI, OP_MULTI(sub_code, ARRAY_SIZE(((__u64[]){ __VA_ARGS__ }))), __VA_ARGS__)
#define ANONYMOUS(cookie, retires, kind, start) \
	MULTI(OP_SUB_COOKIE, cookie, retires, kind, start, (start) + 0x1000, 0, 0, 0, 0, 0, 0, 0)

/* One letter eight times, which reads the same in either byte order. */
#define NAME(letter) 0x0101010101010101 * (letter), 0

/* clang-format off */
static const __u64 ours[] = {
	MULTI(OP_SUB_SYMBOL, 0, 16, 1, NAME('f')),
	MULTI(OP_SUB_MODULE_LOAD, 100, 0xc000, 0x1000, NAME('m')),
	CODE(OP_CODE_MODULE_LOADED),
	CODE(OP_CODE_CPU, 1),
	MULTI(OP_SUB_EVENT, 0, OP_EVENT_TIMER, 50000, 3),
	CODE(OP_CODE_CONTEXT, 7, OP_NO_COOKIE),
	CODE(OP_CODE_TGID, 7),
	MULTI(OP_SUB_TASK, NAME('t'), 0, 0, 0, 0, 0),
	ANONYMOUS(5, 0, OP_COOKIE_HEAP, 0x1000),
	ANONYMOUS(6, 0, OP_COOKIE_STACK, 0x8000),
	MULTI(999, OP_ESCAPE, OP_ESCAPE),
	CODE(OP_CODE_KERNEL_EXIT),
	CODE(OP_CODE_COOKIE, 5),
	MULTI(OP_SUB_TIME, 200, 12345),
	MULTI(OP_SUB_BACKTRACE, OP_TRACE(OP_END_ROOT, 0), 0x1020, OP_TRACE_COOKIE | 6, 0x8030),
	0x1010, 0,
	0x1010, 0,
	CODE(OP_CODE_KERNEL_ENTER),
	MULTI(OP_SUB_BACKTRACE, OP_TRACE(OP_END_MMAP_BUSY, 1), 0xd000),
	0xc008, 0,
	CODE(OP_CODE_KERNEL_EXIT),
	ANONYMOUS(8, 5, OP_COOKIE_ANON, 0x1000),
	0x1010, 0,
	0x1010, 9,
	MULTI(OP_SUB_LOST, OP_LOST_OVERFLOW, 40),
	MULTI(OP_SUB_LOST, 77, 2),
	MULTI(OP_SUB_ROUND, 300, 1000300, 1),
};

/* clang-format on */
static const char ours_decoded[] = "1 TIMER:50000 end=1 [heap]+1010 [heap]+1020 [stack]+8030\n"
				   "1 TIMER:50000 end=0 [heap]+1010\n"
				   "1 TIMER:50000 end=6 mmmmmmmm+8 [unknown kernel code]+0\n"
				   "1 TIMER:50000 end=0 [unknown]+0\n"
				   "40 lost.overflow\n"
				   "3 lost.other\n";

struct fixture {
	char folder[32];
	struct settings settings;
	struct recorder recorder;
	struct decoder *decoder;
	struct given_events given;
	struct error error;
};

static int set_up(void **state)
{
	static struct fixture fixture;

	fixture = (struct fixture){ .folder = "/tmp/oprofile-XXXXXX" };
	fixture.settings = (struct settings){ .session_dir = mkdtemp(fixture.folder),
					      .epoch_ns = UINT64_MAX / 2,
					      .epoch_bytes = DEFAULT_EPOCH_BYTES,
					      .source = REPLAY_TRAITS };
	*state = &fixture;
	if (recorder_open(&fixture.recorder, &fixture.settings, &fixture.error) ||
	    recorder_begin(&fixture.recorder, &fixture.error))
		return -1;
	fixture.decoder = decoder_create(&fixture.recorder.services, NULL, &fixture.given);
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	decoder_destroy(fixture->decoder);
	vec_free(&fixture->given.events);
	return recorder_close(&fixture->recorder, NULL) ?: remove_tree(AT_FDCWD, fixture->folder);
}

static int feed(struct fixture *fixture, const __u64 *words, size_t count, size_t *used)
{
	/* A copy of exactly that size, so that reading past it is caught. */
	AUTO_FREE __u64 *copy = memcpy(malloc(count * sizeof(u64) + 1), words, count * sizeof(u64));

	return decoder_feed(fixture->decoder, copy, count, used, &fixture->error);
}

static void print_epoch(FILE *out, const struct db_epoch *epoch)
{
	vec_for_each(count, &epoch->counts) {
		const struct db_event *event = &epoch->events.items[count->event];

		fprintf(out, "%" PRIu64 " %s:%" PRIu64 " end=%d", count->count, event->name,
			event->count, count->end);
		for (u32 at = count->node; at != DB_NO_PARENT; at = epoch->nodes.items[at].parent)
			fprintf(out, " %s+%" PRIx64,
				epoch->images.items[epoch->nodes.items[at].image].name,
				epoch->nodes.items[at].offset);
		fputc('\n', out);
	}
	vec_for_each(tally, &epoch->tallies)
		fprintf(out, "%" PRIu64 " %s\n", tally->count, tally->name);
}

static struct db_epoch *load_epoch(const struct fixture *fixture)
{
	CLEANUP(db_reader_closep) struct db_reader *reader = NULL;
	struct db_epoch *epoch;
	char path[64];

	snprintf(path, sizeof(path), "%s/samples/current", fixture->folder);
	assert_int_equal(db_reader_open(&reader, path, NULL), 0);
	assert_int_equal(db_reader_load(reader, 0, &epoch, NULL), 0);
	return epoch;
}

/* The open epoch lists its counts in the order of their first samples. */
static void assert_stored(const struct fixture *fixture, const char *expected)
{
	CLEANUP(db_epoch_freep) struct db_epoch *epoch = load_epoch(fixture);
	char text[1024] = "";
	FILE *out = fmemopen(text, sizeof(text), "w");

	print_epoch(out, epoch);
	fclose(out);
	assert_string_equal(text, expected);
}

static void records_become_samples_however_the_stream_is_cut(void **state)
{
	struct fixture *fixture = *state;
	size_t at = 0, used;

	for (size_t end = 0; end <= ARRAY_SIZE(ours); end++) {
		assert_int_equal(feed(fixture, ours + at, end - at, &used), 0);
		at += used;
	}
	assert_int_equal(at, ARRAY_SIZE(ours));
	assert_int_equal(decoder_rounds(fixture->decoder).dumped, 1);
	assert_stored(fixture, ours_decoded);
}

#define CALLED_FROM(...) MULTI(OP_SUB_BACKTRACE, OP_TRACE(OP_END_ROOT, 0), __VA_ARGS__)

/* clang-format off */
static const __u64 runs[] = {
	MULTI(OP_SUB_EVENT, 0, OP_EVENT_TIMER, 100, 3),
	MULTI(OP_SUB_EVENT, 1, OP_EVENT_TIMER, 200, 3),
	ANONYMOUS(5, 0, OP_COOKIE_HEAP, 0x1000),
	ANONYMOUS(5 + NR_RECENT_COOKIES, 0, OP_COOKIE_STACK, 0x8000),
	CODE(OP_CODE_KERNEL_EXIT),
	CODE(OP_CODE_COOKIE, 5),
	0x1001, 0, 0x1002, 0, 0x1001, 0, 0x1001, 1, 0x1002, 1,
	CALLED_FROM(0x1020), 0x1001, 0,
	CALLED_FROM(0x1020), 0x1002, 0,
	CALLED_FROM(0x1020), 0x1002, 0,
	CALLED_FROM(0x1020), CODE(OP_CODE_KERNEL_EXIT), 0x1002, 0,
	0x1002, 0,
	CALLED_FROM(0x1030), 0x1002, 0,
	CALLED_FROM(OP_TRACE_COOKIE | (5 + NR_RECENT_COOKIES), 0x8000), 0x1002, 0,
	CODE(OP_CODE_COOKIE, 9),
	0x1001, 0, 0x1002, 0,
	ANONYMOUS(9, 5, OP_COOKIE_ANON, 0x1000),
	0x1001, 0, 0x1001, 0,
	CODE(OP_CODE_COOKIE, 5),
	0x1003, 0,
};
/* clang-format on */

static void a_run_of_like_samples_ends_where_anything_differs(void **state)
{
	struct fixture *fixture = *state;
	size_t used;

	assert_int_equal(feed(fixture, runs, ARRAY_SIZE(runs), &used), 0);
	assert_int_equal(used, ARRAY_SIZE(runs));
	assert_int_equal(fixture->recorder.store.totals.stored, 17);
	assert_stored(fixture, "2 TIMER:100 end=0 [heap]+1001\n"
			       "2 TIMER:100 end=0 [heap]+1002\n"
			       "1 TIMER:200 end=0 [heap]+1001\n"
			       "1 TIMER:200 end=0 [heap]+1002\n"
			       "1 TIMER:100 end=1 [heap]+1001 [heap]+1020\n"
			       "3 TIMER:100 end=1 [heap]+1002 [heap]+1020\n"
			       "1 TIMER:100 end=1 [heap]+1002 [heap]+1030\n"
			       "1 TIMER:100 end=1 [heap]+1002 [stack]+8000\n"
			       "3 TIMER:100 end=0 [unknown]+0\n"
			       "2 TIMER:100 end=0 anon+1001\n");
}

static void give(struct fixture *fixture, const char *events)
{
	assert_int_equal(given_events_add(&fixture->given, events, &fixture->error), 0);
	decoder_destroy(fixture->decoder);
	fixture->decoder = decoder_create(&fixture->recorder.services, NULL, &fixture->given);
}

/* clang-format off */
static const __u64 counted[] = {
	CODE(OP_CODE_CPU, 0),
	MULTI(OP_SUB_EVENT, 1, OP_EVENT_COUNTER, 700, 7, 4, 0x3c, 0, 0, NAME('C')),
	MULTI(OP_SUB_EVENT, 2, OP_EVENT_COUNTER, 800, 3, 4, 0x1c2, 0, 0, 0),
	MULTI(OP_SUB_EVENT, 3, OP_EVENT_COUNTER, 900, 3, 4, 0xc0, 0, 0, 0),
	MULTI(OP_SUB_EVENT, 33, OP_EVENT_IBS_OP, 1600, 3, 11, 0, 0, 0, 0),
	ANONYMOUS(5, 0, OP_COOKIE_HEAP, 0x1000),
	CODE(OP_CODE_KERNEL_EXIT),
	CODE(OP_CODE_COOKIE, 5),
	MULTI(OP_SUB_BRANCHES, 5, 0x1100, 5, 0x1200, OP_BRANCH_MISPREDICTED),
	0x1010, 1,
	0x1020, 2,
	0x1030, 3,
	MULTI(OP_SUB_IBS_OP, 0, 0, 0x1040, 5ULL << 35, 0, 0),
	MULTI(OP_SUB_BRANCHES, 5, 0x1040, 5, 0x1300, 0),
	0x1040, 33,
	0x1050, 33,
	MULTI(OP_SUB_COVERAGE, 1, 500, 200, 3),
};

/* clang-format on */
static void counters_have_their_names_branches_and_registers(void **state)
{
	struct fixture *fixture = *state;
	size_t used;

	give(fixture, "UNUSED:60:1:700:0:1:1,GIVEN:192:3:900:0:1:1,IBS_OP_TAKEN_BRANCH:1600");
	assert_int_equal(feed(fixture, counted, ARRAY_SIZE(counted), &used), 0);
	assert_stored(fixture, "1 CCCCCCCC:700 end=0 [heap]+1010\n"
			       "1 BRANCH_TAKEN:700 end=0 [heap]+1200 [heap]+1100\n"
			       "1 BRANCH_TAKEN_MISPREDICTED:700 end=0 [heap]+1200 [heap]+1100\n"
			       "1 r1c2:800 end=0 [heap]+1020\n"
			       "1 GIVEN:900 end=0 [heap]+1030\n"
			       "1 IBS_OP_TAKEN_BRANCH:1600 end=0 [heap]+1040\n"
			       "1 IBS_OP_TAKEN_BRANCH:1600 end=0 [heap]+1300 [heap]+1040\n"
			       "1 derived\n"
			       "1 lost.other\n"
			       "500 enabled_ns.CCCCCCCC\n"
			       "200 running_ns.CCCCCCCC\n"
			       "3 throttles.CCCCCCCC\n");
}

static void the_originals_backtraces_and_ibs_records_are_read(void **state)
{
	/* clang-format off */
	static const __u64 words[] = {
		CODE(OP_CODE_CPU, 0),
		CODE(OP_CODE_TRACE_BEGIN),
		CODE(OP_CODE_KERNEL_EXIT),
		CODE(OP_CODE_CONTEXT, 7, 0xffff888001000000),
		CODE(OP_CODE_TGID, 7),
		CODE(OP_CODE_COOKIE, OP_NO_COOKIE),
		0x100, 0, 0x201, 0,
		CODE(OP_CODE_COOKIE, 0xffff888001000000),
		0x301, 0,
		CODE(OP_CODE_CPU, 0),
		CODE(OP_CODE_COOKIE, OP_NO_COOKIE),
		CODE(OP_CODE_IBS_FETCH, 0x400, 1, 2, 3, 4, 5, 6),
		CODE(OP_CODE_IBS_OP, 0x500, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12),
		CODE(OP_CODE_TRACE_BEGIN),
		0x600, 0,
	};
	/* clang-format on */
	struct fixture *fixture = *state;
	size_t used;

	give(fixture, "IBS_FETCH_SAMPLES,ibs_op_all:250000");
	assert_int_equal(feed(fixture, words, ARRAY_SIZE(words), &used), 0);
	decoder_finish(fixture->decoder);
	assert_stored(fixture, "1 TIMER:0 end=8 anon+100 anon+200 [unknown]+0\n"
			       "1 IBS_FETCH_ALL:0 end=0 anon+400\n"
			       "1 IBS_OP_ALL:250000 end=0 anon+500\n"
			       "1 TIMER:0 end=8 anon+600\n"
			       "2 derived\n");
}

/* The original's record for one fetch or op, with random registers. Adds it to @sums. */
static size_t make_ibs_record(__u64 *words, bool op, u64 *seed, u64 *sums)
{
	const size_t count = op ? 6 : 3;
	struct ibs_facts facts;
	u64 regs[6];
	bool valid;

	memcpy(words, (__u64[]){ CODE(op ? OP_CODE_IBS_OP : OP_CODE_IBS_FETCH, 0x400) }, 24);
	for (size_t i = 0; i < count; i++) {
		words[3 + 2 * i] = random_below(seed, 1ULL << 32);
		words[4 + 2 * i] = random_below(seed, 1ULL << 32);
		regs[i] = words[3 + 2 * i] | words[4 + 2 * i] << 32;
	}
	valid = op ? ibs_read_op(&facts, &(struct ibs_cpu){ 0 },
				 &(struct ibs_op_registers){ regs[1], regs[2], regs[3] })
		   : ibs_read_fetch(&facts, &(struct ibs_cpu){ 0 }, regs[1], regs[0]);
	for (size_t i = 0; valid && i < NR_IBS_EVENTS; i++)
		if (ibs_event_unit(&ibs_events[i]) == (op ? EVENT_IBS_OP : EVENT_IBS_FETCH))
			sums[i] += ibs_amount(&ibs_events[i], &facts);
	return 3 + 2 * count;
}

static void the_originals_ibs_registers_give_every_derived_event(void **state)
{
	CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;
	u64 expected[NR_IBS_EVENTS] = { 0 }, stored[NR_IBS_EVENTS] = { 0 };
	struct fixture *fixture = *state;
	__u64 words[15];
	u64 seed = 3;
	size_t used;

	for (int i = 0; i < 4000; i++) {
		size_t count = make_ibs_record(words, i % 4, &seed, expected);

		assert_int_equal(feed(fixture, words, count, &used), 0);
		assert_int_equal(used, count);
	}
	epoch = load_epoch(fixture);
	vec_for_each(count, &epoch->counts)
		stored[ibs_event_named(epoch->events.items[count->event].name) - ibs_events] +=
			count->count;
	for (size_t i = 0; i < NR_IBS_EVENTS; i++) {
		assert_int_not_equal(expected[i], 0);
		assert_int_equal(stored[i], expected[i]);
	}
}

static void the_originals_way_to_choose_ibs_events_works(void **state)
{
	/* clang-format off */
	static const __u64 words[] = {
		CODE(OP_CODE_IBS_FETCH, 0x400, 1, 0, 0, 1 << (50 - 32), 0, 0),
		/* A load, with the word for its target that the unit mask asks for. */
		CODE(OP_CODE_IBS_OP, 0x500, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, OP_ESCAPE),
	};
	/* clang-format on */
	struct fixture *fixture = *state;
	size_t used;

	assert_int_equal(given_events_add_ibs(&fixture->given, "ibs:op", NULL), -EINVAL);
	assert_int_equal(given_events_add_ibs(&fixture->given, "ibs:op:IBS_OP_NONE:1:1", NULL),
			 -ENOENT);
	assert_int_equal(given_events_add_ibs(&fixture->given,
					      "ibs:fetch:IBS_FETCH_COMPLETED,IBS_FETCH_KILLED:500:0"
					      "|op:IBS_OP_STORE,IBS_OP_LOAD:600:5",
					      NULL),
			 0);
	give(fixture, "");
	assert_int_equal(feed(fixture, words, ARRAY_SIZE(words), &used), 0);
	assert_int_equal(used, ARRAY_SIZE(words));
	assert_stored(fixture, "1 IBS_FETCH_COMPLETED:500 end=0 anon+400\n"
			       "1 IBS_OP_LOAD:600 end=0 anon+500\n"
			       "2 derived\n");
}

static void damage_is_named_with_its_position(void **state)
{
	static const __u64 words[] = { CODE(OP_CODE_CPU, 0), CODE(9) };
	struct fixture *fixture = *state;
	size_t used;

	assert_int_equal(feed(fixture, words, ARRAY_SIZE(words), &used), -EBADMSG);
	assert_non_null(strstr(fixture->error.text, "at byte 24, a record has an unknown code"));
}

static void no_mutation_crashes_it(void **state)
{
	static const __u64 awkward[] = { 0, 1, 15, 64, OP_ESCAPE, OP_TRACE_COOKIE, OP_MULTI(5, 0) };
	struct fixture *fixture = *state;
	int refused = 0;
	u64 seed = 7;

	for (int round = 0; round < 3000; round++) {
		__u64 words[ARRAY_SIZE(ours) + ARRAY_SIZE(counted)];
		size_t used;

		memcpy(mempcpy(words, counted, sizeof(counted)), ours, sizeof(ours));
		for (u64 n = 1 + random_below(&seed, 3); n; n--) {
			__u64 *word = &words[random_below(&seed, ARRAY_SIZE(words))];

			if (random_below(&seed, 2))
				*word = awkward[random_below(&seed, ARRAY_SIZE(awkward))];
			else
				*word ^= (__u64)1 << random_below(&seed, 64);
		}
		refused += feed(fixture, words, ARRAY_SIZE(words), &used) != 0;
		decoder_destroy(fixture->decoder);
		fixture->decoder =
			decoder_create(&fixture->recorder.services, NULL, &fixture->given);
	}
	assert_in_range(refused, 300, 2700);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(records_become_samples_however_the_stream_is_cut),
		TEST(a_run_of_like_samples_ends_where_anything_differs),
		TEST(counters_have_their_names_branches_and_registers),
		TEST(the_originals_backtraces_and_ibs_records_are_read),
		TEST(the_originals_ibs_registers_give_every_derived_event),
		TEST(the_originals_way_to_choose_ibs_events_works),
		TEST(damage_is_named_with_its_position),
		TEST(no_mutation_crashes_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

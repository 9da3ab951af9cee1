/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A made-up process for the walker, of any machine, in the host's byte order. */
#pragma once

#include "selftest/unit/unit.h"

#include <string.h>

#include "libutil/base.h"
#include "unwind/skim.h"

#define STACK 0x7f000000u
#define STACK_SIZE 4096
#define TEXT 0x400000u /* has a table; its file offsets count from 0 */
#define JIT 0x800000u  /* has none */
#define CODE_SIZE 4096
#define MAX_RULES 16
#define MAX_FRAMES 16

/* Rule @n describes the function at FUNCTION(n). */
#define FUNCTION(n) (TEXT + 16 * (n))

static inline struct op_unwind_place value(u8 base, int offset)
{
	return (struct op_unwind_place){ .base = base, .offset = offset };
}

static inline struct op_unwind_place word_at(u8 base, int offset)
{
	return (struct op_unwind_place){ .base = base, .offset = offset, .load = true };
}

static inline struct op_unwind_place saved(int offset)
{
	return word_at(OP_UNWIND_FRAME, offset);
}

static struct {
	enum op_unwind_machine machine;
	struct op_unwind_abi abi;
	struct unwind_cursor cursor;
	u8 stack[STACK_SIZE], text[CODE_SIZE], jit[CODE_SIZE];
	size_t nr_rules, nr_places, stack_reads;
	size_t window_size; /* 0 for the whole stack */
	size_t skimmed_frames, retraced_walks;
	struct {
		struct op_unwind_table header;
		__u32 pages[2];
		struct op_unwind_row rows[MAX_RULES + 1];
		struct op_unwind_rule rules[MAX_RULES];
		struct op_unwind_place places[2 * OP_UNWIND_NR_REGS];
	} table;
} world;

static inline int read_stack(struct unwind_cursor *cursor, __u64 address)
{
	size_t size = world.window_size ?: STACK_SIZE;
	size_t start = MIN(address - STACK, STACK_SIZE - size);

	world.stack_reads++;
	cursor->window = (struct unwind_window){ STACK + start, world.stack + start, size };
	return address - STACK >= STACK_SIZE;
}

static inline u8 *code_at(u64 address)
{
	if (address - TEXT < CODE_SIZE)
		return world.text + (address - TEXT);
	return address - JIT < CODE_SIZE ? world.jit + (address - JIT) : NULL;
}

static inline int read_code(struct unwind_cursor *cursor UNUSED, __u64 address, void *to,
			    __u32 size)
{
	assert_in_range(size, 1, MIN(128, CODE_SIZE - address % CODE_SIZE));
	if (code_at(address))
		memcpy(to, code_at(address), size);
	return code_at(address) ? 0 : -EFAULT;
}

static inline bool is_code(struct unwind_cursor *cursor UNUSED, __u64 address)
{
	return code_at(address);
}

static inline void create(enum op_unwind_machine machine)
{
	memset(&world, 0, sizeof(world));
	memset(world.stack, 0x55, sizeof(world.stack));
	world.machine = machine;
	world.abi = op_unwind_abi(machine);
	world.cursor = (struct unwind_cursor){ .read_stack = read_stack,
					       .read_code = read_code,
					       .may_be_code = is_code };
	world.cursor.regs[world.abi.sp] = STACK;
	world.table.header = (struct op_unwind_table){
		.magic = OP_UNWIND_MAGIC,
		.version = OP_UNWIND_VERSION,
		.machine = machine,
		.size = sizeof(world.table),
		.nr_pages = 1,
		.nr_rows = ARRAY_SIZE(world.table.rows),
		.nr_rules = ARRAY_SIZE(world.table.rules),
		.nr_places = ARRAY_SIZE(world.table.places),
	};
	world.table.pages[0] = 1;
	world.table.pages[1] = MAX_RULES + 1;
	for (int i = 0; i < MAX_RULES; i++)
		world.table.rows[i + 1] = (struct op_unwind_row){ FUNCTION(i) - TEXT, i };
}

/* Returns an address inside a new function. Its places are to be given next. */
static inline u64 function(struct op_unwind_rule rule)
{
	rule.first_place = world.nr_places;
	world.table.rules[world.nr_rules] = rule;
	return FUNCTION(world.nr_rules++) + 8;
}

#define ROOT_FUNCTION() function((struct op_unwind_rule){ .kind = OP_UNWIND_ROOT })
#define FUNCTION_WITH(...) function((struct op_unwind_rule){ .kind = OP_UNWIND_CALL, __VA_ARGS__ })

/* Moves come before saves. */
static inline void restores(u8 reg, struct op_unwind_place place)
{
	struct op_unwind_rule *rule = &world.table.rules[world.nr_rules - 1];

	place.reg = reg;
	world.table.places[world.nr_places++] = place;
	++*(place.base == OP_UNWIND_FRAME && place.load ? &rule->nr_saves : &rule->nr_moves);
}

static inline void poke(size_t offset, u64 word)
{
	u32 narrow = word;

	memcpy(world.stack + offset, world.abi.word_size == 8 ? (void *)&word : &narrow,
	       world.abi.word_size);
}

/* Skims if it has a @memo, and then returns -1 if the walk must be retraced. */
static inline int walk_with(struct unwind_memo *memo, u64 serial, u64 pc, u64 *frames, size_t room)
{
	const struct unwind_mapping text = { TEXT, TEXT + CODE_SIZE,	-(u64)TEXT,
					     0,	   &world.table.header, serial };
	struct unwind_cursor cursor = world.cursor;
	size_t count = 0;
	int end = 0;

	for (unwind_begin(&cursor, world.machine, pc); !end && count + 1 < room;) {
		bool is_text = cursor.address - TEXT < CODE_SIZE;
		__u64 offset = cursor.address - (is_text ? TEXT : 0), offsets[5];
		size_t most = MIN(ARRAY_SIZE(offsets), room - count - 1);
		size_t skimmed = memo ? unwind_skim(&cursor, memo, &text, offsets, most) : 0;

		world.skimmed_frames += skimmed;
		for (size_t i = 0; i < skimmed; i++)
			frames[count++] = offsets[i] + TEXT;
		if (skimmed)
			continue;
		if (!code_at(cursor.address)) {
			end = OP_END_NO_MAPPING;
			break;
		}
		end = unwind_to_caller(&cursor, is_text ? text.table : NULL, &offset);
		frames[count++] = offset + (is_text ? TEXT : 0);
	}
	frames[count] = 0;
	return unwind_must_retrace(&cursor) ? -1 : end ?: OP_END_DEPTH;
}

/*
 * Walks a copy of the cursor. Returns why it ends; @frames ends with 0. Skimming must give the
 * same, with a memo that has seen other tables, and again once it has seen this one.
 */
static inline int walk(u64 pc, u64 *frames, size_t room)
{
	static u64 again[65 * STACK_SIZE], serial;
	static struct unwind_memo memo;
	size_t reads;
	int end;

	assert_true(unwind_table_check(&world.table, sizeof(world.table)));
	assert_in_range(room, 1, ARRAY_SIZE(again));
	end = walk_with(NULL, 0, pc, frames, room);
	reads = world.stack_reads;
	serial++;
	for (int pass = 0; pass < 2; pass++) {
		int other_end = walk_with(&memo, serial, pc, again, room);

		if (other_end < 0) {
			world.retraced_walks++;
			break;
		}
		assert_int_equal(other_end, end);
		for (size_t i = 0; !i || frames[i - 1]; i++)
			assert_int_equal(again[i], frames[i]);
	}
	world.stack_reads = reads;
	return end;
}

/* The walk from @pc must give these frames, the first being @pc's own. */
#define assert_walk(pc, end, ...)                                                    \
	do {                                                                         \
		u64 wanted_[MAX_FRAMES] = { __VA_ARGS__ }, got_[MAX_FRAMES] = { 0 }; \
		int end_ = walk(pc, got_, MAX_FRAMES);                               \
		for (int i_ = 0; i_ < MAX_FRAMES; i_++)                              \
			assert_int_equal(got_[i_], wanted_[i_]);                     \
		assert_int_equal(end_, end);                                         \
	} while (0)

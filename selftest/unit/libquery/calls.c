// SPDX-License-Identifier: GPL-2.0-or-later
/* Call graphs and call trees, against a model that searches stacks written as strings. */
#include "selftest/unit/unit.h"

#include <string.h>

#include "libquery/view/callgraph.h"
#include "libquery/view/tree_walk.h"

/* A stack is a letter for each frame, outermost first, after "[" if it is truncated. */
#define LETTERS "abcd"
#define MAX_STACKS 40
#define NR_CPUS 2

static const struct profile_image image = { .name = "/prog" };
static const struct profile_event event = { .name = "TIMER" };
static const struct profile_symbol symbols[] = {
	{ .image = &image, .name = "a" },
	{ .image = &image, .name = "b" },
	{ .image = &image, .name = "c" },
	{ .image = &image, .name = "d" },
};

static char texts[MAX_STACKS][TREE_MAX_DEPTH];
static struct profile_stack stacks[MAX_STACKS], *pointers[MAX_STACKS];
static struct profile profile = { .stacks.items = pointers };
static struct table table;
static struct tree tree;
static struct callgraph graph;

static int reset(void **state UNUSED)
{
	callgraph_clear(&graph);
	tree_clear(&tree);
	table_clear(&table);
	trie_clear(&profile.frames);
	profile.stacks.count = 0;
	return 0;
}

static void add(const char *text, u32 cpu, u64 count)
{
	size_t index = profile.stacks.count++;
	struct profile_stack *stack = pointers[index] = &stacks[index];
	bool truncated = *text == '[';

	snprintf(texts[index], sizeof(texts[index]), "%s", text);
	*stack = (struct profile_stack){ .event = &event, .cpu = cpu, .count = count };
	stack->end = truncated ? DB_END_DEPTH : DB_END_ROOT;
	for (text += truncated; *text; text++) {
		stack->symbol = &symbols[*text - 'a'];
		stack->frame = trie_intern(&profile.frames, stack->frame, stack->symbol);
	}
}

static void build(void)
{
	const struct table_options options = { 0 };

	assert_int_equal(table_build_tree(&table, &tree, &profile, &options), 0);
	assert_int_equal(callgraph_build(&graph, &table, &tree, &options), 0);
}

static char letter_of(const struct table_row *function)
{
	return function->symbol->name[0];
}

/* "CALLER=COUNT ... <FUNCTION> CALLEE=COUNT ...", with "." for the function's own samples. */
static void assert_block(char function, const char *expected)
{
	char text[256] = "", *at = text;

	vec_for_each(block, &graph.blocks) {
		if (letter_of(block->function) != function)
			continue;
		vec_for_each(call, &block->callers.calls)
			at += sprintf(at, "%c=%d ", letter_of(call->function), (int)*call->counts);
		at += sprintf(at, "<%c>", function);
		vec_for_each(call, &block->callees.calls)
			at += sprintf(at, " %c=%d", call->self ? '.' : letter_of(call->function),
				      (int)*call->counts);
	}
	assert_string_equal(text, expected);
}

static void direct_recursion_counts_once(void **state UNUSED)
{
	add("abbbbc", 0, 10);
	add("abb", 0, 3);
	add("ab", 0, 1);
	build();
	assert_block('b', "a=14 b=13 <b> b=13 c=10 .=4");
}

static void mutual_recursion_counts_once(void **state UNUSED)
{
	add("abcbcbc", 0, 10);
	add("abcbd", 0, 2);
	add("[cbcb", 0, 1);
	build();
	assert_block('b', "c=13 a=12 <b> c=13 d=2 .=1");
	assert_block('c', "b=13 [=1 <c> b=13 .=10");
}

enum match {
	ANYWHERE,
	AT_START,
	AT_END,
	WHOLE
};

/* The model: the samples of a column whose stacks hold @part. */
static u64 model(const char *part, enum match match, size_t column)
{
	size_t size = strlen(part);
	u64 sum = 0;

	for (size_t i = 0; i < profile.stacks.count; i++) {
		size_t length = strlen(texts[i]);
		const bool found[] = {
			[ANYWHERE] = strstr(texts[i], part),
			[AT_START] = !strncmp(texts[i], part, size),
			[AT_END] = length >= size && !strcmp(texts[i] + length - size, part),
			[WHOLE] = !strcmp(texts[i], part),
		};

		if (found[match] && (table.columns.count == 1 || stacks[i].cpu == column))
			sum += stacks[i].count;
	}
	return sum;
}

static void check_group(const struct call_group *group, char function, bool callers, size_t column)
{
	u64 total = callers ? 0 : model((char[]){ function, 0 }, AT_END, column);

	for (const char *other = "[" LETTERS; *other; other++) {
		char call[] = { callers ? *other : function, callers ? function : *other, 0 };
		u64 shown = 0;

		vec_for_each(item, &group->calls)
			if (!item->self && letter_of(item->function) == *other)
				shown += item->counts[column];
		assert_int_equal(shown, model(call, ANYWHERE, column));
		total += shown;
	}
	assert_int_equal(group->totals[column], total);
}

static void check_graph(void)
{
	assert_int_equal(graph.blocks.count, table.root->parts.count);
	vec_for_each(block, &graph.blocks) {
		for (size_t i = 0; i < table.columns.count; i++) {
			check_group(&block->callers, letter_of(block->function), true, i);
			check_group(&block->callees, letter_of(block->function), false, i);
		}
	}
}

struct reader {
	bool inverted;
	char path[TREE_MAX_DEPTH];
	size_t starts[TREE_MAX_DEPTH + 1]; /* by level: where its letters go in the path */
	u64 previous[TREE_MAX_DEPTH + 1];  /* by level: the total of the sibling before */
	size_t lines;
	u64 frames; /* of all samples */
};

static void check_line(void *context, const struct outline_line *line)
{
	struct reader *reader = context;
	size_t start = reader->starts[line->level], end = start + line->repeats;
	char part[TREE_MAX_DEPTH];

	memset(reader->path + start, letter_of(line->function), line->repeats);
	for (size_t i = 0; i < end; i++)
		part[i] = reader->path[reader->inverted ? end - 1 - i : i];
	part[end] = '\0';
	for (size_t i = 0; i < table.columns.count; i++) {
		u64 total = model(part, reader->inverted ? AT_END : AT_START, i);

		assert_int_equal(line->total[i], total);
		if (reader->inverted)
			assert_int_equal(line->self[i], line->level ? 0 : total);
		else
			assert_int_equal(line->self[i], model(part, WHOLE, i));
		reader->frames += total * line->repeats;
	}
	assert_true(line->total[0] <= reader->previous[line->level]);
	reader->previous[line->level] = line->total[0];
	reader->previous[line->level + 1] = UINT64_MAX;
	reader->starts[line->level + 1] = end;
	reader->lines++;
}

/* Every line is right, and together they hold every frame. Returns how many there are. */
static size_t check_outline(bool inverted)
{
	struct reader reader = { .inverted = inverted, .previous = { UINT64_MAX } };
	struct table_options options = { .inverted = inverted };
	u64 frames = 0;

	assert_int_equal(outline_walk(&table, &tree, &options, check_line, &reader), 0);
	for (size_t i = 0; i < profile.stacks.count; i++)
		frames += strlen(texts[i]) * stacks[i].count;
	assert_int_equal(reader.frames, frames);
	return reader.lines;
}

static void random_stacks_agree_with_the_model(void **state UNUSED)
{
	u64 seed = 4;

	for (int round = 0; round < 200; round++) {
		size_t letters = 1 + random_below(&seed, strlen(LETTERS));

		for (size_t left = 1 + random_below(&seed, MAX_STACKS); left; left--) {
			char text[16] = "[";
			size_t depth = 1 + random_below(&seed, 10);
			bool whole = random_below(&seed, 4);
			u32 cpu = random_below(&seed, NR_CPUS);

			for (size_t i = 1; i <= depth; i++)
				text[i] = LETTERS[random_below(&seed, letters)];
			add(text + whole, cpu, 1 + random_below(&seed, 9));
		}
		build();
		check_graph();
		check_outline(false);
		check_outline(true);
		reset(NULL);
	}
}

static void add_deepest(const char *cycle)
{
	char text[TREE_MAX_DEPTH] = "[";

	for (size_t i = 0; i < DB_MAX_FRAMES; i++)
		text[1 + i] = cycle[i % strlen(cycle)];
	add(text, 0, 5);
	build();
}

static void the_deepest_direct_recursion_is_one_line(void **state UNUSED)
{
	add_deepest("a");
	assert_block('a', "[=5 a=5 <a> a=5 .=5");
	assert_int_equal(check_outline(false), 2);
	assert_int_equal(check_outline(true), 2);
}

static void the_deepest_mutual_recursion_keeps_every_frame(void **state UNUSED)
{
	add_deepest("ab");
	check_graph();
	assert_int_equal(check_outline(false), DB_MAX_FRAMES + 1);
	assert_int_equal(check_outline(true), DB_MAX_FRAMES + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(direct_recursion_counts_once, reset),
		cmocka_unit_test_teardown(mutual_recursion_counts_once, reset),
		cmocka_unit_test_teardown(random_stacks_agree_with_the_model, reset),
		cmocka_unit_test_teardown(the_deepest_direct_recursion_is_one_line, reset),
		cmocka_unit_test_teardown(the_deepest_mutual_recursion_keeps_every_frame, reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

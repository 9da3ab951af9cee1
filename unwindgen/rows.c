// SPDX-License-Identifier: GPL-2.0-or-later
/* Shares equal rules, orders the producers' runs, and lays the table out. */
#include "unwindgen/rows.h"

#include <string.h>

#include "libutil/sort.h"

#define NO_RULE 0 /* the first rule */
#define MAX_RULES (UINT16_MAX + 1)

/* .eh_frame and .debug_frame may both describe all of the largest table. */
#define MAX_STEPS (2 * OP_UNWIND_MAX_SIZE / sizeof(struct op_unwind_row))
#define MAX_RUNS (MAX_STEPS / 2)

/* Nearly every page of code has a gap between two functions, which would keep it all in memory. */
#define MAX_RESIDENT_CODE (2 << 20)

/* A rule with its places: the key under which it is shared. It has no padding. */
struct whole_rule {
	struct op_unwind_rule rule;
	struct op_unwind_place places[OP_UNWIND_NR_REGS];
};

static enum op_unwind_machine machine_of(const struct elf_file *file)
{
	static const u16 numbers[OP_UNWIND_NR_MACHINES] = {
		[OP_UNWIND_X86_64] = EM_X86_64, [OP_UNWIND_I386] = EM_386,
		[OP_UNWIND_ARM64] = EM_AARCH64, [OP_UNWIND_ARM] = EM_ARM,
		[OP_UNWIND_PPC64] = EM_PPC64,	[OP_UNWIND_PPC32] = EM_PPC,
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (numbers[i] == file->header.e_machine)
			return i;
	return OP_UNWIND_OTHER;
}

/* Segments that share bytes or addresses would make the work grow faster than the file. */
static bool is_new_code(const struct unwind_rows *rows, const GElf_Phdr *segment)
{
	const GElf_Phdr *last = rows->nr_segments ? &rows->code[rows->nr_segments - 1] : NULL;

	if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
	    elf_bytes(rows->image, segment->p_offset, segment->p_filesz).failed ||
	    segment->p_offset + segment->p_filesz > UINT32_MAX ||
	    segment->p_vaddr + segment->p_filesz < segment->p_vaddr)
		return false;
	return !last || (segment->p_offset >= last->p_offset + last->p_filesz &&
			 segment->p_vaddr >= last->p_vaddr + last->p_filesz);
}

void unwind_rows_init(struct unwind_rows *rows, const struct elf_file *image,
		      const struct elf_file *debug)
{
	*rows = (struct unwind_rows){ .image = image,
				      .debug = debug,
				      .machine = machine_of(image) };
	rows->abi = op_unwind_abi(rows->machine);
	vec_for_each(segment, &image->segments)
		if (rows->nr_segments < UNWIND_MAX_SEGMENTS && is_new_code(rows, segment))
			rows->code[rows->nr_segments++] = *segment;
	rows->error = vec_push(&rows->rules, (struct op_unwind_rule){ 0 });
}

void unwind_rows_free(struct unwind_rows *rows)
{
	vec_free(&rows->steps);
	vec_free(&rows->settled);
	vec_free(&rows->pending);
	vec_free(&rows->rules);
	vec_free(&rows->places);
	map_clear(&rows->rule_indexes, NULL);
	map_clear(&rows->place_indexes, NULL);
}

static bool is_save(const struct op_unwind_place *place)
{
	return place->base == OP_UNWIND_FRAME && place->load;
}

/* Returns the number of places. */
static size_t make_rule(const struct unwind_rows *rows, const struct unwind_recipe *recipe,
			struct whole_rule *whole)
{
	struct op_unwind_rule *rule = &whole->rule;
	u64 wanted = rows->abi.preserved | OP_UNWIND_BIT(rows->abi.sp);
	size_t count = 0;

	*rule = (struct op_unwind_rule){ .kind = recipe->kind,
					 .switches_stack = recipe->switches_stack };
	if (recipe->kind < OP_UNWIND_CALL)
		return 0;
	rule->frame = recipe->frame;
	rule->addend = recipe->addend;
	rule->return_address = recipe->return_address;
	rule->lost = recipe->lost & rows->abi.preserved;
	wanted = recipe->placed & (recipe->kind == OP_UNWIND_SIGNAL ? UINT64_MAX : wanted);
	for (int saves = 0; saves < 2; saves++) {
		for (u64 left = wanted; left; left &= left - 1) {
			int reg = __builtin_ctzll(left);

			if (is_save(&recipe->places[reg]) != saves)
				continue;
			if (!saves && count == OP_UNWIND_MAX_MOVES) {
				*rule = (struct op_unwind_rule){ .kind = OP_UNWIND_NO_RULE };
				return 0;
			}
			whole->places[count] = recipe->places[reg];
			whole->places[count++].reg = reg;
			++*(saves ? &rule->nr_saves : &rule->nr_moves);
		}
	}
	return count;
}

/* The maps hold an index plus 1, since NULL marks a new entry. */
static int add_rule(struct unwind_rows *rows, struct whole_rule *whole, size_t nr_places)
{
	size_t size = nr_places * sizeof(whole->places[0]);
	struct map_entry *entry = map_intern(&rows->place_indexes, whole->places, size);

	if (!entry || vec_reserve(&rows->places, nr_places + 1))
		return -ENOMEM;
	if (!entry->value) {
		entry->value = (void *)(rows->places.count + 1);
		memcpy(rows->places.items + rows->places.count, whole->places, size);
		rows->places.count += nr_places;
	}
	whole->rule.first_place = (uintptr_t)entry->value - 1;
	return vec_push(&rows->rules, whole->rule);
}

static u32 index_of(struct unwind_rows *rows, const struct unwind_recipe *recipe)
{
	struct whole_rule whole;
	size_t nr_places = make_rule(rows, recipe, &whole);
	size_t size = sizeof(whole.rule) + nr_places * sizeof(whole.places[0]);
	uintptr_t index = (uintptr_t)map_get(&rows->rule_indexes, &whole, size);

	if (index)
		return index - 1;
	if (whole.rule.kind == OP_UNWIND_NO_RULE || rows->rules.count == MAX_RULES)
		return NO_RULE;
	index = rows->rules.count;
	rows->error = map_put(&rows->rule_indexes, &whole, size, (void *)(index + 1))
			      ?: add_rule(rows, &whole, nr_places);
	return index;
}

static int add_run(unwind_runs *runs, struct unwind_run run)
{
	return runs->count < MAX_RUNS ? vec_push(runs, run) : -EFBIG;
}

/* Prolongs the last run, and its last step, where it can. */
static int add_step(struct unwind_rows *rows, u32 start, struct unwind_step step)
{
	unwind_runs *runs = &rows->pending;
	bool follows = runs->count && runs->items[runs->count - 1].end == start;
	int ret = follows ? 0 : add_run(runs, (struct unwind_run){ start, 0, rows->steps.count });

	if (ret)
		return ret;
	runs->items[runs->count - 1].end = step.end;
	if (follows && rows->steps.items[rows->steps.count - 1].rule == step.rule)
		rows->steps.count--;
	return rows->steps.count < MAX_STEPS ? vec_push(&rows->steps, step) : -EFBIG;
}

void unwind_rows_add(struct unwind_rows *rows, u64 start, u64 end,
		     const struct unwind_recipe *recipe)
{
	for (size_t i = 0; i < rows->nr_segments && !rows->error; i++) {
		const GElf_Phdr *code = &rows->code[i];
		u64 from = MAX(start, code->p_vaddr), to = MIN(end, code->p_vaddr + code->p_filesz);
		u64 bias = code->p_offset - code->p_vaddr;

		if (from < to) {
			struct unwind_step step = { to + bias, index_of(rows, recipe) };

			rows->error = rows->error ?: add_step(rows, from + bias, step);
		}
	}
}

void unwind_rows_add_plain(struct unwind_rows *rows, u64 start, u64 end, int32_t size)
{
	const struct op_unwind_abi *abi = &rows->abi;
	struct unwind_recipe recipe = {
		.kind = OP_UNWIND_CALL,
		.frame = unwind_value(abi->sp, size),
		.return_address =
			size ? unwind_saved_at(-abi->word_size) : unwind_value(abi->link, 0),
	};

	unwind_rows_add(rows, start, end, &recipe);
}

struct cursor unwind_rows_code(const struct unwind_rows *rows, u64 address)
{
	for (const GElf_Phdr *code = rows->code; code < rows->code + rows->nr_segments; code++) {
		u64 into = address - code->p_vaddr;

		if (into < code->p_filesz)
			return elf_bytes(rows->image, code->p_offset + into, code->p_filesz - into);
	}
	return (struct cursor){ .failed = true };
}

void unwind_rows_for_each_gap(struct unwind_rows *rows,
			      void (*visit)(struct unwind_rows *rows, u64 address,
					    struct cursor code))
{
	const unwind_runs *settled = &rows->settled;
	size_t next = 0;

	for (const GElf_Phdr *code = rows->code; code < rows->code + rows->nr_segments; code++) {
		u64 at = code->p_offset, end = at + code->p_filesz, kept = at;

		while (at < end && !rows->error) {
			u64 stop =
				next < settled->count ? MIN(settled->items[next].start, end) : end;

			if (at < stop)
				visit(rows, at - code->p_offset + code->p_vaddr,
				      elf_bytes(rows->image, at, stop - at));
			if (stop == end)
				break;
			if (stop > kept + MAX_RESIDENT_CODE)
				blob_shed(&rows->image->content, TAKE_AND_SET(kept, stop), stop);
			at = settled->items[next].end;
			next += at <= end;
		}
	}
}

static u64 start_of_run(const void *run)
{
	return ((const struct unwind_run *)run)->start;
}

/* Runs go out in order of their start, less what is covered already or settled. */
struct merge {
	const struct unwind_rows *rows;
	size_t next; /* among the settled */
	unwind_runs out;
};

/* Puts out what is not covered yet of @run up to @end. */
static int put_part(struct merge *merge, struct unwind_run *run, u32 end)
{
	if (merge->out.count)
		run->start = MAX(run->start, merge->out.items[merge->out.count - 1].end);
	if (run->start >= end)
		return 0;
	while (merge->rows->steps.items[run->first].end <= run->start)
		run->first++;
	return add_run(&merge->out, (struct unwind_run){ run->start, end, run->first });
}

static int merge_run(struct merge *merge, struct unwind_run run)
{
	const unwind_runs *settled = &merge->rows->settled;
	int ret = 0;

	for (; !ret && merge->next < settled->count; merge->next++) {
		const struct unwind_run *old = &settled->items[merge->next];

		if (old->start >= run.end)
			break;
		ret = put_part(merge, &run, old->start) ?: add_run(&merge->out, *old);
	}
	return ret ?: put_part(merge, &run, run.end);
}

void unwind_rows_settle(struct unwind_rows *rows)
{
	unwind_runs *pending = &rows->pending;
	struct merge merge = { .rows = rows };
	int ret;

	if (rows->error || !pending->count)
		return;
	ret = sort_by_key(pending->items, pending->count, sizeof(*pending->items), start_of_run)
		      ?: vec_reserve(&merge.out, rows->settled.count + pending->count);
	vec_for_each(run, pending)
		ret = ret ?: merge_run(&merge, *run);
	rows->error = ret ?: merge_run(&merge, (struct unwind_run){ UINT32_MAX, UINT32_MAX, 0 });
	vec_free(pending);
	vec_free(&rows->settled);
	rows->settled = merge.out;
}

struct layout {
	struct op_unwind_table *table; /* NULL to count only */
	u32 nr_rows, nr_pages, rule;
};

static void put_pages(struct layout *layout, u32 last)
{
	while (layout->nr_pages <= last)
		((u32 *)op_unwind_pages(layout->table))[layout->nr_pages++] = layout->nr_rows;
}

static void put_row(struct layout *layout, u32 at, u32 rule)
{
	if (TAKE_AND_SET(layout->rule, rule) == rule)
		return;
	if (layout->table) {
		at -= layout->table->first_offset;
		put_pages(layout, at / OP_UNWIND_PAGE_SIZE);
		((struct op_unwind_row *)op_unwind_rows(layout->table))[layout->nr_rows] =
			(struct op_unwind_row){ at % OP_UNWIND_PAGE_SIZE, rule };
	}
	layout->nr_rows++;
}

/* Counts the rows, and with @table, which must have room, writes them and their pages. */
static u32 lay_out_rows(const struct unwind_rows *rows, struct op_unwind_table *table)
{
	struct layout layout = { table, .nr_rows = 1, .rule = NO_RULE };

	for (size_t i = 0; i < rows->settled.count; i++) {
		const struct unwind_run *run = &rows->settled.items[i];
		const struct unwind_step *step = &rows->steps.items[run->first];

		for (u32 at = run->start; at < run->end; at = step++->end)
			put_row(&layout, at, step->rule);
		if (i + 1 == rows->settled.count || run[1].start != run->end)
			put_row(&layout, run->end, NO_RULE);
	}
	if (table)
		put_pages(&layout, table->nr_pages);
	return layout.nr_rows;
}

int unwind_rows_finish(struct unwind_rows *rows, struct blob *table)
{
	const unwind_runs *runs = &rows->settled;
	struct op_unwind_table *new;
	struct op_unwind_table header = {
		.magic = OP_UNWIND_MAGIC,
		.version = OP_UNWIND_VERSION,
		.machine = rows->machine,
		.start_code = rows->code[0].p_offset,
		.nr_rows = lay_out_rows(rows, NULL),
		.nr_rules = rows->rules.count,
		.nr_places = rows->places.count,
	};

	if (rows->error)
		return rows->error;
	if (runs->count) {
		u32 span = runs->items[runs->count - 1].end - runs->items[0].start;

		header.first_offset = runs->items[0].start;
		header.nr_pages = span / OP_UNWIND_PAGE_SIZE + 1;
	}
	if (op_unwind_size(&header) > OP_UNWIND_MAX_SIZE)
		return -EFBIG;
	header.size = op_unwind_size(&header);
	new = calloc(1, header.size);
	if (!new)
		return -ENOMEM;
	*new = header;
	lay_out_rows(rows, new);
	memcpy((void *)op_unwind_rules(new), rows->rules.items,
	       rows->rules.count * sizeof(*rows->rules.items));
	if (rows->places.count)
		memcpy((void *)op_unwind_places(new), rows->places.items,
		       rows->places.count * sizeof(*rows->places.items));
	*table = (struct blob){ .data = new, .size = header.size };
	return 0;
}

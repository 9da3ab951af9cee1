// SPDX-License-Identifier: GPL-2.0-or-later
/* Nests the counts of an XML report: by binary or by process and thread, then module and symbol. */
#include "tools/opreport/legacy_xml.h"

#include "libquery/view/callgraph.h"
#include "libutil/command.h"
#include "libutil/sort.h"
#include "tools/common/format.h"
#include "tools/opreport/legacy_xml_parts.h"

/* The samples of one thread, or of all where threads were not recorded. */
struct group {
	struct xml *xml;
	bool calls, by_thread;
	struct table table;
	struct tree tree;
	struct callgraph graph;
	struct map blocks; /* by row */
};

static size_t class_of(const struct group *group, size_t column)
{
	const struct table_column *own = &group->table.columns.items[column];
	struct profile_stack like = { .event = own->event, .cpu = own->id };

	return table_column_of(group->xml->layout->table, &like);
}

static void print_counts(const struct group *group, const u64 *counts)
{
	for (size_t i = 0; i < group->table.columns.count; i++)
		xml_count(group->xml, class_of(group, i), counts[i]);
}

static void open_named(const struct xml *xml, const char *tag, const char *name)
{
	fprintf(xml->out, "<%s", tag);
	/* Readers know a kernel that was not looked into by this path. */
	print_xml_attribute(xml->out, "name", strcmp(name, "no-vmlinux") ? name : "/no-vmlinux");
	fputs(">\n", xml->out);
}

static void print_calls(const struct group *group, const char *tag, const struct table_row *row,
			const struct call_group *calls)
{
	FILE *out = group->xml->out;

	fprintf(out, "<%s>\n", tag);
	vec_for_each(call, &calls->calls) {
		bool elsewhere = call->function->image != row->image;

		if (elsewhere)
			open_named(group->xml, "module", call->function->image->name);
		fprintf(out, "<symbol idref=\"%zu\"%s>\n",
			xml_symbol(group->xml, call->function)->id,
			call->self ? " self=\"true\"" : "");
		print_counts(group, call->counts);
		fputs(elsewhere ? "</symbol>\n</module>\n" : "</symbol>\n", out);
	}
	fprintf(out, "</%s>\n", tag);
}

/* A symbol has one list of details, of which each of its elements names a range. */
static void list_details(const struct group *group, const struct table_row *row,
			 struct xml_symbol *listed)
{
	size_t first = listed->details.count;

	vec_for_each(part, &row->parts) {
		for (size_t i = 0; i < group->table.columns.count; i++) {
			struct xml_detail detail = { (*part)->place, class_of(group, i),
						     (*part)->counts[i] };

			if (detail.count && vec_push(&listed->details, detail))
				die("out of memory");
		}
	}
	if (listed->details.count > first)
		fprintf(group->xml->out, " detaillo=\"%zu\" detailhi=\"%zu\"", first,
			listed->details.count - 1);
}

static const struct call_block *block_of(const struct group *group, const struct table_row *row)
{
	return map_get(&group->blocks, &(uintptr_t){ (uintptr_t)row }, sizeof(uintptr_t));
}

static bool is_shown(const struct group *group, const struct table_row *row)
{
	if (group->calls)
		return block_of(group, row) && !profile_is_mark(row->symbol);
	return table_reaches(&group->table, row->counts, group->table.root->counts,
			     group->xml->layout->shape->threshold);
}

static void print_symbol(const struct group *group, const struct table_row *row)
{
	struct xml_symbol *listed = xml_symbol(group->xml, row);
	const struct call_block *block = block_of(group, row);

	fprintf(group->xml->out, "<symbol idref=\"%zu\"", listed->id);
	list_details(group, row, listed);
	fputs(">\n", group->xml->out);
	if (block) {
		print_calls(group, "callers", row, &block->callers);
		print_calls(group, "callees", row, &block->callees);
	}
	print_counts(group, row->counts);
	fputs("</symbol>\n", group->xml->out);
}

/* NULL for what lies directly in its binary. */
static const struct profile_image *module_of(const struct group *group, const struct table_row *row)
{
	return !group->by_thread && row->image->name == row->application ? NULL : row->image;
}

static int by_element(const struct group *group, const struct table_row *a,
		      const struct table_row *b)
{
	const struct profile_image *first = module_of(group, a), *second = module_of(group, b);

	if (!group->by_thread && a->application != b->application)
		return strcmp(a->application, b->application);
	if (!first || !second)
		return !!first - !!second;
	return strcmp(first->name, second->name) ?: strcmp(first->build, second->build);
}

static int compare_rows(const void *first, const void *second, void *argument)
{
	const struct table_row *a = *(struct table_row *const *)first;
	const struct table_row *b = *(struct table_row *const *)second;
	const struct group *group = argument;
	int sign = group->table.options.reverse ? -1 : 1;

	return by_element(group, a, b)
		       ?: sign * table_order(&group->table, a, a->counts, b, b->counts);
}

/* Its count holds the symbols that the threshold leaves out too. */
static void print_element(const struct group *group, struct table_row **rows, size_t count)
{
	const struct profile_image *module = module_of(group, *rows);
	AUTO_FREE u64 *sums = or_die(calloc(group->table.columns.count, sizeof(u64)));

	for (size_t i = 0; i < count; i++)
		for (size_t column = 0; column < group->table.columns.count; column++)
			sums[column] += rows[i]->counts[column];
	if (module)
		open_named(group->xml, "module", module->name);
	print_counts(group, sums);
	for (size_t i = 0; i < count; i++)
		if (is_shown(group, rows[i]))
			print_symbol(group, rows[i]);
	if (module)
		fputs("</module>\n", group->xml->out);
}

static void print_elements(struct group *group)
{
	struct table_row **rows = group->table.root->parts.items;
	size_t count = group->table.root->parts.count;
	const char *binary = NULL;

	qsort_r(rows, count, sizeof(struct table_row *), compare_rows, group);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !by_element(group, rows[first], rows[end]))
			end++;
		if (profile_is_mark(rows[first]->symbol))
			continue;
		if (!group->by_thread && rows[first]->application != binary) {
			fputs(binary ? "</binary>\n" : "", group->xml->out);
			binary = rows[first]->application;
			open_named(group->xml, "binary", binary);
		}
		print_element(group, rows + first, end - first);
	}
	fputs(binary ? "</binary>\n" : "", group->xml->out);
}

static int build_group(struct group *group, const struct profile *part)
{
	const struct table_options *shape = group->xml->layout->shape;
	struct table_options whole = *shape;

	whole.threshold = 0;
	if (!group->calls)
		return table_build(&group->table, part, &whole);
	if (table_build_tree(&group->table, &group->tree, part, shape) ||
	    callgraph_build(&group->graph, &group->table, &group->tree, shape))
		return -ENOMEM;
	vec_for_each(block, &group->graph.blocks)
		if (map_put(&group->blocks, &(uintptr_t){ (uintptr_t)block->function },
			    sizeof(uintptr_t), block))
			return -ENOMEM;
	return 0;
}

static void print_group(struct group group, const struct profile *part)
{
	if (build_group(&group, part))
		die(TOO_MANY_COLUMNS);
	print_elements(&group);
	map_clear(&group.blocks, NULL);
	callgraph_clear(&group.graph);
	tree_clear(&group.tree);
	table_clear(&group.table);
}

struct thread {
	u32 tgid;
	const char *name; /* of its process */
	u32 tid;
};

struct threads {
	struct group like; /* what each thread's group starts as */
	unsigned int merge;
	const char *common_name; /* of the one process that is left if all are merged */
};

static struct thread thread_of(const struct threads *threads, const struct profile_stack *stack)
{
	return (struct thread){
		.tgid = threads->merge & MERGE_TGID ? DB_MERGED : stack->tgid,
		.name = threads->common_name ?: program_of(stack),
		.tid = threads->merge & (MERGE_TGID | MERGE_TID) ? DB_MERGED : stack->tid,
	};
}

static int by_process(const void *first, const void *second, void *threads)
{
	struct thread a = thread_of(threads, *(struct profile_stack *const *)first);
	struct thread b = thread_of(threads, *(struct profile_stack *const *)second);

	return COMPARE(a.tgid, b.tgid) ?: a.name == b.name ? 0 : strcmp(a.name, b.name);
}

static int by_thread(const void *first, const void *second, void *threads)
{
	return by_process(first, second, threads)
		       ?: COMPARE(thread_of(threads, *(struct profile_stack *const *)first).tid,
				  thread_of(threads, *(struct profile_stack *const *)second).tid);
}

/* Takes from the front of @rest what is equal to @like, and drops what comes before that. */
static profile_stacks take(struct threads *threads, profile_stacks *rest,
			   struct profile_stack **like, __compar_d_fn_t compare)
{
	profile_stacks taken = { 0 };

	for (int order; rest->count && (order = compare(rest->items, like, threads)) <= 0;) {
		if (!order && !taken.count++)
			taken.items = rest->items;
		rest->items++;
		rest->count--;
	}
	return taken;
}

static void print_totals(const struct xml *xml, const profile_stacks *stacks)
{
	const struct table *classes = xml->layout->table;
	AUTO_FREE u64 *sums = or_die(calloc(classes->columns.count, sizeof(u64)));

	vec_for_each(stack, stacks)
		sums[table_column_of(classes, *stack)] += (*stack)->count;
	for (size_t i = 0; i < classes->columns.count; i++)
		xml_count(xml, i, sums[i]);
}

static void open_task(const struct xml *xml, const char *start, u32 id)
{
	if (id == DB_MERGED)
		fprintf(xml->out, "<%s=\"\"", start);
	else
		fprintf(xml->out, "<%s=\"%u\"", start, id);
}

static void print_process(struct threads *threads, profile_stacks stacks, profile_stacks *arcs)
{
	const struct xml *xml = threads->like.xml;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a process has a stack */
	struct thread process = thread_of(threads, *stacks.items);
	struct profile part = *xml->layout->profile;

	open_task(xml, "process pid", process.tgid);
	print_xml_attribute(xml->out, "name", process.name);
	fputs(">\n", xml->out);
	/* As in the original, a process repeats the counts of each thread, for readers to add up.
	 */
	for (profile_stacks rest = stacks; rest.count;) {
		part.stacks = take(threads, &rest, rest.items, by_thread);
		print_totals(xml, &part.stacks);
	}
	while (stacks.count) {
		open_task(xml, "thread tid", thread_of(threads, *stacks.items).tid);
		fputs(">\n", xml->out);
		part.arcs = take(threads, arcs, stacks.items, by_thread);
		part.stacks = take(threads, &stacks, stacks.items, by_thread);
		print_totals(xml, &part.stacks);
		print_group(threads->like, &part);
		fputs("</thread>\n", xml->out);
	}
	fputs("</process>\n", xml->out);
}

static profile_stacks sorted_copy(struct threads *threads, const profile_stacks *stacks)
{
	profile_stacks copy = { or_die(calloc(stacks->count + 1, sizeof(void *))), 0, 0 };

	vec_for_each(stack, stacks)
		copy.items[copy.count++] = *stack;
	qsort_r(copy.items, copy.count, sizeof(void *), by_thread, threads);
	return copy;
}

/* The original's choice, where no process and no application is left to take a name from. */
static const char *last_image(const struct profile *profile)
{
	const char *last = "";

	vec_for_each(stack, &profile->stacks)
		if (strcmp((*stack)->symbol->image->name, last) > 0)
			last = (*stack)->symbol->image->name;
	return last;
}

static void print_processes(struct group like)
{
	const struct layout *layout = like.xml->layout;
	bool nameless = layout->merge & MERGE_TGID && layout->merge & MERGE_LIB;
	struct threads threads = { like, layout->merge,
				   nameless ? last_image(layout->profile) : NULL };
	profile_stacks stacks = sorted_copy(&threads, &layout->profile->stacks);
	profile_stacks arcs = sorted_copy(&threads, &layout->profile->arcs);

	for (profile_stacks rest = stacks, other_arcs = arcs; rest.count;)
		print_process(&threads, take(&threads, &rest, rest.items, by_process), &other_arcs);
	vec_free(&stacks);
	vec_free(&arcs);
}

static void print_xml(const struct layout *layout, bool calls)
{
	struct xml xml;
	struct group group = { .xml = &xml, .calls = calls };

	vec_for_each(stack, &layout->profile->stacks)
		group.by_thread |= (*stack)->tgid != DB_MERGED;
	xml_begin(&xml, layout);
	if (group.by_thread)
		print_processes(group);
	else
		print_group(group, layout->profile);
	xml_end(&xml);
}

void print_xml_symbols(const struct layout *layout)
{
	print_xml(layout, false);
}

void print_xml_callgraph(const struct layout *layout)
{
	print_xml(layout, true);
}

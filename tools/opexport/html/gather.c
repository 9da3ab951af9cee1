// SPDX-License-Identifier: GPL-2.0-or-later
/* Merges a profile and its baseline into a page's tree and counts. */
#include "libquery/view/tree.h"
#include "libutil/sort.h"
#include "tools/opexport/html/page.h"
#include "tools/opexport/progress.h"

/* The timeline has no room for more, and each costs space for every stack that it holds. */
#define MAX_SLICES 300

#define COMM_LENGTH 15 /* what Linux keeps of a program's name */

/* One profile on its way into the page. */
struct gatherer {
	struct page *page;
	const struct profile *profile;
	const u32 *slices;  /* by epoch; NULL for the baseline */
	struct map symbols; /* by address, to keys of the page's functions */
	size_t done;
};

static const void *function_key(struct page *page, const char *name, const char *image, u32 kind,
				const char *build)
{
	struct page_function function = { .kind = kind };
	size_t number;

	function.name = number_of_text(&page->texts, name);
	function.image = number_of_text(&page->texts, image);
	function.build = number_of_text(&page->texts, build);
	number = number_of(&page->functions, &function, sizeof(function));
	return page->functions.keys.items[number];
}

/* Without what differs from run to run: a folder, or the process and range of generated code. */
static char *lasting_name(const struct profile_image *image)
{
	const char *name = profile_short_name(image->name), *process = strstr(name, " (tgid:");
	bool generated = image->space == SPACE_ANON || image->space == SPACE_JIT;

	return or_die(generated && process ? strndup(name, process - name) : strdup(name));
}

static const void *match_key(struct page *page, const struct profile_symbol *symbol)
{
	const struct match *match = matcher_find(&page->matcher, symbol);

	symbol = match->symbols[1] ?: match->symbols[0];
	return function_key(page, match->function, match->image, symbol->image->space, "");
}

static const void *symbol_key(struct page *page, const struct profile_symbol *symbol)
{
	bool by_offset = symbol->naming == NAMING_STRIPPED || symbol->naming == NAMING_UNAVAILABLE;
	AUTO_FREE char *image = lasting_name(symbol->image);

	if (profile_is_mark(symbol))
		return function_key(page, symbol->name, "", KIND_MARK, "");
	if (page->job->baseline)
		return match_key(page, symbol);
	return function_key(page, symbol->naming == NAMING_ANON ? image : symbol->name, image,
			    symbol->image->space, by_offset ? symbol->image->build : "");
}

static bool is_task_of(const char *program, const char *comm)
{
	return !strncmp(profile_short_name(program), comm, COMM_LENGTH);
}

/* The task of a program that was renamed gets the name that it has in the later run. */
static const char *task_name(const struct gatherer *gatherer, const char *comm)
{
	const struct page *page = gatherer->page;
	const char *const *renamed = page->matcher.renamed;

	if (page->renamed_task && gatherer->profile == page->job->baseline &&
	    is_task_of(renamed[0], comm))
		return page->renamed_task;
	return comm;
}

static const void *label_task(void *context, const char *comm)
{
	struct gatherer *gatherer = context;

	return function_key(gatherer->page, task_name(gatherer, comm), "", KIND_TASK, "");
}

static const void *label_function(void *context, const struct profile_stack *stack UNUSED,
				  const struct profile_symbol *symbol)
{
	struct gatherer *gatherer = context;
	uintptr_t key = (uintptr_t)symbol;
	struct map_entry *known = or_die(map_intern(&gatherer->symbols, &key, sizeof(key)));

	if (!known->value)
		known->value = (void *)symbol_key(gatherer->page, symbol);
	return known->value;
}

static u32 line_of(struct gatherer *gatherer, const struct profile_stack *stack)
{
	struct page *page = gatherer->page;
	struct page_line line;
	size_t number;

	if (!stack->place || !stack->place->file)
		return 0;
	line.function = number_of(&page->functions, label_function(gatherer, stack, stack->symbol),
				  sizeof(struct page_function));
	line.file = number_of_text(&page->texts, stack->place->file);
	line.line = stack->place->line;
	number = number_of(&page->lines, &line, sizeof(line));
	if (page->lines.fresh)
		/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
		check_memory(vec_push(&page->places, stack->place));
	return number + 1;
}

/* @node is one of the profile's own tree, until that is merged. */
static void add_count(void *context, const struct profile_stack *stack, u32 node)
{
	struct gatherer *gatherer = context;
	struct page *page = gatherer->page;
	struct page_task task = { number_of_text(&page->texts, task_name(gatherer, stack->comm)),
				  stack->tgid };
	struct page_count count = {
		.node = node,
		.line = line_of(gatherer, stack),
		.series = number_of_pointer(&page->series, stack->event),
		.task = number_of(&page->tasks, &task, sizeof(task)),
		.slice = gatherer->slices ? gatherer->slices[stack->epoch] : 0,
		.count = stack->count,
	};

	check_memory(vec_push(&page->counts, count));
	show_progress("merging stacks", ++gatherer->done, gatherer->profile->stacks.count);
}

static void add_profile(struct page *page, const struct profile *profile, const u32 *slices)
{
	struct gatherer gatherer = { .page = page, .profile = profile, .slices = slices };
	struct tree_view view = {
		.context = &gatherer,
		.nr_columns = 1,
		.task = label_task,
		.function = label_function,
		.placed = add_count,
	};
	size_t first = page->counts.count;
	AUTO_FREE u32 *merged = NULL;
	struct tree tree;

	number_events(&page->series, profile);
	check_memory(tree_build(&tree, profile, &view));
	merged = or_die(calloc(tree.paths.nodes.count, sizeof(*merged)));
	for (u32 node = TRIE_ROOT + 1; node < tree.paths.nodes.count; node++) {
		merged[node] = trie_intern(&page->nodes, merged[trie_parent(&tree.paths, node)],
					   trie_label(&tree.paths, node));
		check_memory(merged[node] == TRIE_ROOT);
	}
	for (size_t i = first; i < page->counts.count; i++)
		page->counts.items[i].node = merged[page->counts.items[i].node];
	tree_clear(&tree);
	map_clear(&gatherer.symbols, NULL);
}

static int by_start(const void *first, const void *second, void *epochs)
{
	const struct profile_epoch *all = epochs;

	return COMPARE(all[*(const u32 *)first].span.first_ns,
		       all[*(const u32 *)second].span.first_ns);
}

/* Returns a new array with the slice of each epoch. */
static u32 *cut_slices(struct page *page, const struct profile *profile)
{
	size_t count = profile->epochs.count, each = howmany(count, MAX_SLICES);
	AUTO_FREE u32 *order = or_die(calloc(count, sizeof(*order)));
	u32 *slices = or_die(calloc(count, sizeof(*slices)));

	for (size_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), by_start, profile->epochs.items);
	if (!profile->epochs.items[order[0]].span.first_ns)
		return slices;
	for (size_t i = 0; i < count; i++) {
		const struct profile_epoch *epoch = &profile->epochs.items[order[i]];
		struct page_slice *slice;

		if (i % each == 0)
			check_memory(vec_push(&page->slices, (struct page_slice){ 0 }));
		slices[order[i]] = i / each;
		slice = &page->slices.items[i / each];
		span_widen(&slice->span, epoch->span);
		/* The clock may have been set back. */
		slice->duration_ns +=
			MAX(epoch->span.last_ns, epoch->span.first_ns) - epoch->span.first_ns;
		slice->lost += epoch->lost;
	}
	return slices;
}

static void match_baseline(struct page *page)
{
	const struct profile *profile = page->job->profile;

	check_memory(matcher_init(&page->matcher, page->job->baseline, profile));
	check_memory(matcher_join_renamed(&page->matcher));
	vec_for_each(stack, &profile->stacks)
		if ((*stack)->executable == page->matcher.renamed[1] &&
		    is_task_of((*stack)->executable, (*stack)->comm))
			page->renamed_task = (*stack)->comm;
}

void page_gather(struct page *page, const struct export_job *job)
{
	AUTO_FREE u32 *slices = NULL;

	*page = (struct page){ .job = job };
	number_of_text(&page->texts, "");
	if (job->baseline)
		match_baseline(page);
	slices = cut_slices(page, job->profile);
	add_profile(page, job->profile, slices);
	page->own_series = page->series.keys.count;
	if (job->baseline)
		add_profile(page, job->baseline, NULL);
}

void page_clear(struct page *page)
{
	struct numbering *all[] = { &page->texts, &page->functions, &page->tasks, &page->lines,
				    &page->series };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		numbering_clear(all[i]);
	matcher_clear(&page->matcher);
	vec_free(&page->places);
	vec_free(&page->slices);
	trie_clear(&page->nodes);
	vec_free(&page->counts);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Draws a flame graph as SVG. It has no script, link or outside font, so it is safe to embed. The
 * root is at the top, where a viewer opens: above it, one deep stack would make screens of nothing.
 */
#include <inttypes.h>

#include "libquery/view/tree.h"
#include "libutil/sort.h"
#include "tools/common/format.h"
#include "tools/opexport/common.h"
#include "tools/opexport/export.h"

/* In pixels. */
#define WIDTH 1200
#define MARGIN 10
#define HEADING 56
#define ROW 17
#define LETTER 6.7    /* the width of one, at 11 pixels in the usual monospace fonts */
#define NARROWEST 0.5 /* less is left out, which bounds the file's size */

static const struct paint {
	const char *meaning;
	u8 dark[3], light[3]; /* a name picks a colour between these */
} plain = { NULL, { 205, 208, 214 }, { 205, 208, 214 } }, paints[] = {
	[SPACE_USER] = { "user", { 246, 150, 92 }, { 252, 208, 116 } },
	[SPACE_KERNEL] = { "kernel", { 122, 172, 240 }, { 160, 210, 246 } },
	[SPACE_ANON] = { "anonymous", { 196, 170, 236 }, { 216, 196, 244 } },
	[SPACE_JIT] = { "JIT", { 116, 204, 146 }, { 176, 226, 140 } },
	[SPACE_UNSEEN] = { "unsampled", { 176, 180, 188 }, { 176, 180, 188 } },
};

struct box {
	u32 node, depth;
	u64 start, count; /* in samples */
	const char *name;
	const struct profile_symbol *symbol; /* NULL for the root and for tasks */
};

struct graph {
	struct tree tree;
	VEC(struct box) boxes; /* row by row */
	double scale;	       /* pixels a sample */
};

static const void *label_task(void *context UNUSED, const char *comm)
{
	return comm;
}

static const void *label_function(void *context UNUSED, const struct profile_stack *stack UNUSED,
				  const struct profile_symbol *symbol)
{
	return symbol;
}

static int widest_first(const void *first, const void *second)
{
	const struct box *a = first, *b = second;

	return COMPARE(b->count, a->count) ?: strcmp(a->name, b->name);
}

static void add_children(struct graph *graph, struct box parent)
{
	size_t first = graph->boxes.count;
	u64 start = parent.start;

	tree_for_each_child(node, &graph->tree, parent.node) {
		const void *label = trie_label(&graph->tree.paths, node);
		struct box box = { .node = node,
				   .depth = parent.depth + 1,
				   .count = *tree_totals(&graph->tree, node),
				   .symbol = parent.depth ? label : NULL };

		box.name = box.symbol ? box.symbol->name : label;
		if (box.count * graph->scale >= NARROWEST)
			check_memory(vec_push(&graph->boxes, box));
	}
	qsort(graph->boxes.items + first, graph->boxes.count - first, sizeof(parent), widest_first);
	for (size_t i = first; i < graph->boxes.count; i++) {
		graph->boxes.items[i].start = start;
		start += graph->boxes.items[i].count;
	}
}

static size_t count_letters(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

/* As XML text of at most @room letters. */
static void print_text(FILE *out, const char *name, size_t room)
{
	AUTO_FREE char *text = printable(name);
	bool cut = count_letters(text) > room;
	char *end = text;

	room -= cut;
	while (*end && ((*end & 0xc0) == 0x80 || room--))
		end++;
	*end = '\0';
	print_xml_text(out, text);
	fputs(cut ? "…" : "", out);
}

static void print_rectangle(FILE *out, double x, u32 y, double width, const struct paint *paint,
			    u8 shade)
{
	fprintf(out, "<rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" fill=\"#", x, y, width,
		ROW - 1);
	for (size_t i = 0; i < ARRAY_SIZE(paint->dark); i++)
		fprintf(out, "%02x",
			paint->dark[i] + (paint->light[i] - paint->dark[i]) * shade / 255);
	fputs("\"/>", out);
}

static void print_box(FILE *out, const struct graph *graph, const struct box *box, u32 y)
{
	double x = MARGIN + box->start * graph->scale, width = box->count * graph->scale;
	bool is_code = box->symbol && !profile_is_mark(box->symbol);

	fputs("<g><title>", out);
	print_text(out, box->name, SIZE_MAX);
	if (is_code && !profile_is_unseen(box->symbol)) {
		fputs(" in ", out);
		print_text(out, profile_short_name(box->symbol->image->name), SIZE_MAX);
	}
	fprintf(out, " (%" PRIu64 " samples, %.2f%%)</title>", box->count,
		100.0 * box->count / graph->boxes.items->count);
	print_rectangle(out, x, y, width > 2 ? width - 0.5 : width,
			is_code ? &paints[box->symbol->image->space] : &plain,
			digest_of(box->name, strlen(box->name)).bytes[0]);
	if (width >= 4 * LETTER) {
		fprintf(out, "<text x=\"%.1f\" y=\"%u\">", x + 3, y + ROW - 5);
		print_text(out, box->name, (width - 5) / LETTER);
		fputs("</text>", out);
	}
	fputs("</g>\n", out);
}

static void print_heading(FILE *out, const struct export_job *job, u64 total)
{
	const struct profile *profile = job->profile;
	u64 truncated = 0, unseen = 0;

	vec_for_each(stack, &profile->stacks) {
		truncated += profile_truncated(*stack) ? (*stack)->count : 0;
		unseen += profile_is_unseen((*stack)->symbol) ? (*stack)->count : 0;
	}
	fprintf(out, "<text x=\"%d\" y=\"24\" font-size=\"16\" font-weight=\"bold\">", MARGIN);
	print_text(out, job->title, 80);
	fprintf(out, "</text>\n<text x=\"%d\" y=\"43\">%" PRIu64 " samples of ", MARGIN,
		total - unseen);
	print_text(out, profile->stacks.items[0]->event->name, 60);
	fprintf(out, ", %" PRIu64 " with truncated stacks; %" PRIu64 " lost</text>\n", truncated,
		profile->accounts.lost);
	for (size_t i = 0; i < ARRAY_SIZE(paints); i++) {
		size_t from_end = ARRAY_SIZE(paints) - i;
		double x = WIDTH - MARGIN - 80.0 * from_end;

		print_rectangle(out, x, 31, 78, &paints[i], 128);
		fprintf(out, "<text x=\"%.1f\" y=\"43\">%s</text>\n", x + 5, paints[i].meaning);
	}
	for (size_t i = 0; i < job->notes.count; i++) {
		fprintf(out, "<text x=\"%d\" y=\"%zu\" fill=\"#a33\">", MARGIN, 43 + (i + 1) * ROW);
		print_text(out, job->notes.items[i], (WIDTH - 2 * MARGIN) / LETTER);
		fputs("</text>\n", out);
	}
}

void write_svg(FILE *out, const struct export_job *job)
{
	struct tree_view view = { .nr_columns = 1, .task = label_task, .function = label_function };
	struct box root = { .node = TRIE_ROOT, .name = "all" };
	struct graph graph = { 0 };
	u32 top = HEADING + job->notes.count * ROW, rows, height;

	check_memory(tree_build(&graph.tree, job->profile, &view));
	root.count = *tree_totals(&graph.tree, TRIE_ROOT);
	graph.scale = (WIDTH - 2.0 * MARGIN) / (root.count ?: 1);
	check_memory(vec_push(&graph.boxes, root));
	for (size_t i = 0; i < graph.boxes.count; i++)
		add_children(&graph, graph.boxes.items[i]);
	rows = graph.boxes.items[graph.boxes.count - 1].depth + 1;
	height = top + rows * ROW + MARGIN;

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\""
		" font-family=\"monospace\" font-size=\"11\" fill=\"#1c2027\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		WIDTH, height, WIDTH, height);
	print_heading(out, job, root.count);
	vec_for_each(box, &graph.boxes)
		print_box(out, &graph, box, top + box->depth * ROW);
	fputs("</svg>\n", out);
	tree_clear(&graph.tree);
	vec_free(&graph.boxes);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes folded stacks, from a call tree whose labels are the texts of the frames. */
#include "tools/opexport/export.h"

#include <string.h>

#include "libquery/view/tree.h"
#include "libutil/sort.h"
#include "libutil/text.h"
#include "tools/common/format.h"
#include "tools/opexport/common.h"

/* Different things can read the same: two builds of a program, or two static functions. */
struct labels {
	struct map texts;   /* each ends in ";"; the entries are the labels */
	struct map symbols; /* by address, to their labels */
};

/*
 * A node's own line, or all the lines below it. They take their turns apart, since "a" sorts
 * before "a.cold", and that before "a;b".
 */
struct step {
	const char *text;
	size_t size;   /* with the ";" for the lines below */
	size_t offset; /* of the text in the line */
	u32 node;
	u64 count; /* 0 for the lines below */
};

struct writer {
	struct tree tree;
	VEC(struct step) steps; /* the next is last */
	VEC(char) line;
};

static const char *const suffixes[] = {
	[SPACE_USER] = "",    [SPACE_KERNEL] = "_[k]", [SPACE_ANON] = "",
	[SPACE_JIT] = "_[j]", [SPACE_UNSEEN] = "",
};

static struct map_entry *label_of(struct labels *labels, const char *name, const char *suffix)
{
	AUTO_FREE char *escaped = or_die(text_escape(*name ? name : "[unnamed]", ";"));
	AUTO_FREE char *text = or_die(malloc(strlen(escaped) + strlen(suffix) + sizeof(";")));
	const char *end = stpcpy(stpcpy(stpcpy(text, escaped), suffix), ";");

	return or_die(map_intern(&labels->texts, text, end - text));
}

static const void *label_task(void *labels, const char *comm)
{
	return label_of(labels, comm, "");
}

static const void *label_function(void *context, const struct profile_stack *stack UNUSED,
				  const struct profile_symbol *symbol)
{
	struct labels *labels = context;
	uintptr_t key = (uintptr_t)symbol;
	struct map_entry *known = or_die(map_intern(&labels->symbols, &key, sizeof(key)));

	if (!known->value)
		known->value = label_of(labels, symbol->name, suffixes[symbol->image->space]);
	return known->value;
}

static int by_falling_text(const void *first, const void *second)
{
	const struct step *a = first, *b = second;

	return memcmp(b->text, a->text, MIN(a->size, b->size)) ?: COMPARE(b->size, a->size);
}

static void add_steps(struct writer *writer, u32 parent)
{
	const struct tree *tree = &writer->tree;
	size_t first = writer->steps.count;

	tree_for_each_child(node, tree, parent) {
		const struct map_entry *label = trie_label(&tree->paths, node);
		struct step step = { label->key, label->key_size, writer->line.count, node, 0 };

		if (tree->links[node].child)
			check_memory(vec_push(&writer->steps, step));
		step.size--;
		step.count = tree_self(tree, node, 0);
		if (step.count)
			check_memory(vec_push(&writer->steps, step));
	}
	if (writer->steps.count > first + 1)
		qsort(&writer->steps.items[first], writer->steps.count - first, sizeof(struct step),
		      by_falling_text);
}

static void take_step(struct writer *writer, FILE *out)
{
	struct step step = writer->steps.items[--writer->steps.count];

	writer->line.count = step.offset;
	check_memory(vec_reserve(&writer->line, step.size));
	memcpy(&writer->line.items[step.offset], step.text, step.size);
	writer->line.count += step.size;
	if (step.count) {
		fwrite_unlocked(writer->line.items, 1, writer->line.count, out);
		putc_unlocked(' ', out);
		print_number(out, step.count, 0);
		putc_unlocked('\n', out);
	} else {
		add_steps(writer, step.node);
	}
}

void write_folded(FILE *out, const struct export_job *job)
{
	struct labels labels = { 0 };
	struct writer writer = { 0 };
	struct tree_view view = {
		.context = &labels,
		.nr_columns = 1,
		.task = label_task,
		.function = label_function,
	};

	check_memory(tree_build(&writer.tree, job->profile, &view));
	add_steps(&writer, TRIE_ROOT);
	while (writer.steps.count)
		take_step(&writer, out);

	tree_clear(&writer.tree);
	vec_free(&writer.steps);
	vec_free(&writer.line);
	map_clear(&labels.symbols, NULL);
	map_clear(&labels.texts, NULL);
}

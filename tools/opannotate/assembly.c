// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists the instructions of each sampled function, hottest function first. */
#include <inttypes.h>

#include "libutil/command.h"
#include "tools/common/format.h"
#include "tools/opannotate/annotate.h"

#define BYTES_IN_LINE 8 /* room for so many; a longer instruction pushes its text along */

static void print_location(struct annotation *annotation, const struct profile_symbol *function,
			   u64 offset, struct sym_line line)
{
	struct sym_inlined chain[SYM_MAX_INLINED];
	size_t count = sym_image_inlined(function->contents, offset, chain);
	const char *text = NULL;
	FILE *out = annotation->out;

	if (annotation->source)
		text = source_file_line(open_source(annotation, line.file, function), line.line);
	print_margin(annotation, NULL);
	print_code(annotation, text ?: "");
	fputs(text ? " /* " : "/* ", out);
	print_cell(out, text ? basename(line.file) : line.file, 0);
	fprintf(out, ":%" PRIu32, line.line);
	if (count) {
		fputs(", inlined ", out);
		print_cell(out, chain[0].name, 0);
	}
	fputs(" */\n", out);
}

/* Where the code of another line begins, and where code of no line does. */
static void follow_lines(struct annotation *annotation, const struct profile_symbol *function,
			 u64 offset, struct sym_line *last)
{
	struct sym_line line = sym_image_line(function->contents, offset);

	if (line.file == last->file && line.line == last->line)
		return;
	*last = line;
	if (line.file) {
		print_location(annotation, function, offset, line);
	} else {
		print_margin(annotation, NULL);
		fputs("/* no line */\n", annotation->out);
	}
}

static void print_instruction(const struct annotation *annotation,
			      const struct instruction *instruction, const u64 *counts)
{
	FILE *out = annotation->out;

	print_margin(annotation, counts);
	fprintf(out, "%8" PRIx64 ":\t", instruction->vma);
	if (annotation->style.raw_bytes) {
		for (size_t i = 0; i < instruction->size; i++)
			fprintf(out, "%02x ", instruction->bytes[i]);
		for (size_t i = instruction->size; i < BYTES_IN_LINE; i++)
			fputs("   ", out);
		fputc('\t', out);
	}
	print_code(annotation, instruction->text);
	fputc('\n', out);
}

/* A sample within an instruction counts for it: the kernel patches its code as it boots. */
static void print_instructions(struct annotation *annotation, const struct table_row *function,
			       struct disassembler *disassembler)
{
	size_t size = annotation->table.columns.count * sizeof(u64), next = 0;
	struct table_row *const *addresses = function->parts.items;
	AUTO_FREE u64 *counts = or_die(malloc(size));
	struct instruction instruction;
	struct sym_line last = { 0 };

	while (disassembler_next(disassembler, &instruction)) {
		size_t first = next;

		memset(counts, 0, size);
		for (; next < function->parts.count &&
		       addresses[next]->place->vma < instruction.vma + instruction.size;
		     next++)
			add_counts(annotation, counts, addresses[next]->counts);
		if (annotation->source || annotation->style.line_numbers)
			follow_lines(annotation, function->symbol, instruction.offset, &last);
		print_instruction(annotation, &instruction, next > first ? counts : NULL);
	}
}

static void print_addresses(const struct annotation *annotation, const struct table_row *function,
			    const char *why)
{
	const struct profile_symbol *symbol = function->symbol;
	bool kernel = symbol->image->space == SPACE_KERNEL && symbol->contents;

	print_margin(annotation, NULL);
	fprintf(annotation->out, "/* %s%s */\n", why,
		kernel ? "; name the folder of its vmlinux or .ko file with --image-path" : "");
	vec_for_each(address, &function->parts) {
		print_margin(annotation, (*address)->counts);
		fprintf(annotation->out, "%8" PRIx64 ":\n", (*address)->place->vma);
	}
}

static void print_image(const struct annotation *annotation, const struct profile_image *image)
{
	print_margin(annotation, NULL);
	print_cell(annotation->out, image->name, 0);
	if (image->rebuilt)
		fprintf(annotation->out, " (build %s)", image->build);
	fputs(":\n", annotation->out);
}

static void print_function(struct annotation *annotation, const struct table_row *function)
{
	const struct profile_symbol *symbol = function->symbol;
	const char *why;
	CLEANUP(disassembler_closep)
	struct disassembler *disassembler = disassembler_open(symbol, &annotation->style, &why);

	print_margin(annotation, NULL);
	fprintf(annotation->out, "%08" PRIx64 " <", symbol->vma);
	print_cell(annotation->out, symbol->name, 0);
	fputs(">:", annotation->out);
	print_total(annotation, function);
	fputc('\n', annotation->out);
	if (profile_is_unseen(symbol))
		return;
	if (disassembler)
		print_instructions(annotation, function, disassembler);
	else
		print_addresses(annotation, function, why);
}

void list_assembly(struct annotation *annotation)
{
	bool by_file = annotation->include_files || annotation->exclude_files;
	const struct profile_image *image = NULL;

	vec_for_each(row, &annotation->table.root->parts) {
		const struct profile_symbol *symbol = (*row)->symbol;

		if (by_file && !file_is_wanted(annotation, first_line_of(symbol).file))
			continue;
		if (!image)
			print_preamble(annotation);
		print_margin(annotation, NULL);
		fputc('\n', annotation->out);
		if (!image || image != symbol->image)
			print_image(annotation, symbol->image);
		image = symbol->image;
		print_function(annotation, *row);
	}
	if (!image)
		die("no sampled function begins in the chosen files; --summary lists those that have samples");
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the function table that the runtime of Go 1.18 and later unwinds by. Stripping keeps it. */
#include <string.h>

#include "unwindgen/rows.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1 /* adds a word to each function */

#define FUNCTION_SIZES_AT 16
#define FUNCTION_FLAGS_AT 37
#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2

#define MODULE_TEXT_WORD 22

struct go_table {
	struct unwind_rows *rows;
	u32 magic, quantum;
	u64 nr_functions, text;
	struct cursor names, values, functions;
	u64 steps_left; /* a hostile table could have every function share one long list */
};

enum role {
	ORDINARY,
	OUTERMOST,
	PREEMPTS,
	SWITCHES
};

static struct cursor from(struct cursor bytes, u64 offset)
{
	bytes.at = 0;
	cursor_bytes(&bytes, offset);
	return cursor_slice(&bytes, cursor_left(&bytes));
}

static u64 uint_at(struct cursor bytes, u64 offset, size_t width)
{
	bytes = from(bytes, offset);
	return cursor_uint(&bytes, width);
}

/* Since Go 1.26, only the runtime's module record has it. That begins with these two pointers. */
static u64 find_text(const struct elf_file *image, u64 table, u64 names)
{
	size_t word = elf_word_size(image);
	struct cursor module = elf_section_bytes(image, elf_section_named(image, ".go.module"));

	if (uint_at(module, 0, word) != table || uint_at(module, word, word) != names)
		return 0;
	return uint_at(module, MODULE_TEXT_WORD * word, word);
}

static bool open_table(struct go_table *table, const struct elf_file *image)
{
	const struct elf_section *section =
		elf_section_named(image, ".gopclntab")
			?: elf_section_named(image, ".data.rel.ro.gopclntab");
	struct cursor bytes = elf_section_bytes(image, section);
	size_t word = elf_word_size(image);
	u64 names = uint_at(bytes, 8 + 3 * word, word);

	table->magic = uint_at(bytes, 0, 4);
	if (table->magic != MAGIC_1_18 && table->magic != MAGIC_1_20)
		return false;
	table->quantum = uint_at(bytes, 6, 1);
	table->nr_functions = uint_at(bytes, 8, word);
	table->text = uint_at(bytes, 8 + 2 * word, word)
			      ?: find_text(image, section->header.sh_addr,
					   section->header.sh_addr + names);
	table->names = from(bytes, names);
	table->values = from(bytes, uint_at(bytes, 8 + 6 * word, word));
	table->functions = from(bytes, uint_at(bytes, 8 + 7 * word, word));
	table->steps_left = image->content.size;
	return table->text && table->nr_functions < table->functions.size / 8;
}

static enum role role_of(const struct go_table *table, struct cursor function)
{
	static const struct {
		const char *name;
		enum role role;
	} exceptions[] = {
		{ "runtime.mcall", OUTERMOST }, /* these two abandon the goroutine's stack */
		{ "runtime.morestack", OUTERMOST },
		{ "runtime.sigtramp", ORDINARY }, /* the kernel's frame lies beyond it */
		{ "runtime.asyncPreempt", PREEMPTS },
	};
	struct cursor name = from(table->names, uint_at(function, 4, 4));
	u8 flags = uint_at(function, FUNCTION_FLAGS_AT + (table->magic == MAGIC_1_20 ? 4 : 0), 1);

	for (size_t i = 0; i < ARRAY_SIZE(exceptions); i++) {
		size_t size = strlen(exceptions[i].name) + 1;

		if (cursor_left(&name) >= size && !memcmp(name.data, exceptions[i].name, size))
			return exceptions[i].role;
	}
	if (flags & FLAG_TOP_FRAME)
		return OUTERMOST;
	return flags & FLAG_WRITES_SP ? SWITCHES : ORDINARY;
}

/* The length of the instruction at @address if it saves the frame pointer in a new frame, or 0. */
static size_t saves_frame_pointer(const struct unwind_rows *rows, u64 address)
{
	u32 word = uint_at(unwind_rows_code(rows, address), 0, 4);

	if (rows->machine == OP_UNWIND_ARM64)
		return word == 0xf81f83fd ? 4 : 0; /* stur x29, [sp, #-8] */
	if (word == 0x246c8948)			   /* mov %rbp, n(%rsp) */
		return 5;
	return word == 0x24ac8948 ? 8 : 0;
}

/* Go preserves no register but the frame pointer, which only x86-64 and arm64 have. */
static void add_rows(struct unwind_rows *rows, u64 start, u64 end, int32_t size, enum role role)
{
	const struct op_unwind_abi *abi = &rows->abi;
	bool has_chain = rows->machine == OP_UNWIND_X86_64 || rows->machine == OP_UNWIND_ARM64;
	int word = abi->word_size;
	struct unwind_recipe recipe = {
		.kind = role == PREEMPTS ? OP_UNWIND_SIGNAL : OP_UNWIND_CALL,
		.frame = unwind_value(abi->sp, abi->link ? size : size + word),
		.return_address = unwind_saved_at(abi->link ? -size : -word),
		.lost = has_chain ? ~(1u << abi->fp) : ~0u,
	};
	u64 saved_from =
		has_chain && size ? MIN(end, start + saves_frame_pointer(rows, start)) : end;

	if (abi->link && !size)
		recipe.return_address = unwind_value(abi->link, 0);
	/* With a link register, preemption adds to the frame what the table does not show. */
	if ((role == SWITCHES && !(has_chain && size)) || (role == PREEMPTS && abi->link))
		recipe.kind = OP_UNWIND_NO_RULE;
	unwind_rows_add(rows, start, saved_from, &recipe);
	unwind_place(&recipe, abi->fp, unwind_saved_at(abi->link ? -size - word : -2 * word));
	if (role == SWITCHES) {
		recipe.kind = OP_UNWIND_CHAIN;
		recipe.switches_stack = true;
	}
	unwind_rows_add(rows, saved_from, end, &recipe);
}

/* The sizes of a frame are pairs of a zigzag-coded change and a length of code. */
static void add_function(struct go_table *table, struct cursor function, u64 at, u64 end)
{
	static const struct unwind_recipe root = { .kind = OP_UNWIND_ROOT };
	u32 sizes_at = uint_at(function, FUNCTION_SIZES_AT, 4);
	struct cursor sizes = from(table->values, sizes_at);
	enum role role = role_of(table, function);
	u32 size = -1;

	if (role == OUTERMOST) {
		unwind_rows_add(table->rows, at, end, &root);
		return;
	}
	for (; sizes_at && at < end && table->steps_left; table->steps_left--) {
		u32 change = cursor_uleb(&sizes);
		u64 length = cursor_uleb(&sizes) * table->quantum;

		size += (change >> 1) ^ -(change & 1);
		if (!change || sizes.failed || size > INT32_MAX / 2 || length > end - at)
			break;
		add_rows(table->rows, at, at + length, size, role);
		at += length;
	}
}

void unwind_from_go(struct unwind_rows *rows)
{
	struct go_table table = { .rows = rows };

	if (!open_table(&table, rows->image))
		return;
	for (u64 i = 0; i < table.nr_functions && !rows->error; i++)
		add_function(&table, from(table.functions, uint_at(table.functions, 8 * i + 4, 4)),
			     table.text + uint_at(table.functions, 8 * i, 4),
			     table.text + uint_at(table.functions, 8 * i + 8, 4));
}

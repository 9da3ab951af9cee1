// SPDX-License-Identifier: GPL-2.0-or-later
/* The compiler of unwind tables, their validator, and walks through a made-up process. */
#include "selftest/fuzz/fuzz.h"
#include "unwind/skim.h"
#include "unwindgen/compile.h"

#define STACK 0x1000
#define JIT 0x2000
#define TEXT 0x4000 /* the start of the image's file */

#define NR_WALKS 32
#define MAX_TABLE_SIZE 65536
#define PAGE 4096

/*
 * The input begins so, and goes on with the image: an ELF file, or a table. Words are extended by
 * their sign, so that a mutation often yields an address in use, or one about to wrap.
 */
struct process {
	u8 machine;
	u8 stride; /* each further walk begins that much later */
	int16_t pc, regs[OP_UNWIND_NR_REGS], stack[48];
	u8 jit[96];
};

struct walk {
	struct unwind_cursor cursor;
	struct cursor stack, jit, text;
	const struct op_unwind_table *table;
	u64 serial;
};

static int read_stack(struct unwind_cursor *cursor, __u64 address)
{
	const struct cursor *stack = &((struct walk *)cursor)->stack;

	if (address - STACK > stack->size - cursor->abi.word_size)
		return -EFAULT;
	cursor->window = (struct unwind_window){ STACK, stack->data, stack->size };
	return 0;
}

static int read_code(struct unwind_cursor *cursor, __u64 address, void *to, __u32 size)
{
	const struct walk *walk = (struct walk *)cursor;
	const struct cursor *code = address < TEXT ? &walk->jit : &walk->text;
	u64 offset = address - (address < TEXT ? JIT : TEXT);

	require(size && size <= 128 && address % PAGE + size <= PAGE);
	if (offset >= code->size)
		return address % 2 ? UNWIND_CODE_HIDDEN : -EFAULT;
	memset(to, 0, size);
	memcpy(to, code->data + offset, MIN(size, code->size - offset));
	return address % 16 == 15 ? UNWIND_CODE_DOUBTFUL : 0;
}

static bool may_be_code(struct unwind_cursor *cursor UNUSED, __u64 address)
{
	return address >= JIT && address <= UINT32_MAX;
}

struct trace {
	size_t count;
	int end;
	__u64 offsets[OP_MAX_DEPTH];
};

/* Skims if it has a @memo. The depth is limited as the driver limits it. */
static void walk_from(struct walk *walk, const struct process *process, u64 pc,
		      struct unwind_memo *memo, struct trace *trace)
{
	const struct unwind_mapping text = { TEXT, UINT32_MAX,	-(u64)TEXT,
					     0,	   walk->table, walk->serial };
	struct unwind_cursor *cursor = &walk->cursor;
	int end = 0;

	*cursor = (struct unwind_cursor){ .read_stack = read_stack,
					  .read_code = read_code,
					  .may_be_code = may_be_code };
	for (size_t i = 0; i < OP_UNWIND_NR_REGS; i++)
		cursor->regs[i] = process->regs[i];
	unwind_begin(cursor, process->machine, pc);
	for (trace->count = 0; !end && trace->count < OP_MAX_DEPTH;) {
		__u64 *offset = &trace->offsets[trace->count];
		size_t room = OP_MAX_DEPTH - trace->count;
		size_t skimmed = memo ? unwind_skim(cursor, memo, &text, offset, room) : 0;

		trace->count += skimmed ?: 1;
		if (skimmed)
			continue;
		*offset = cursor->address - TEXT;
		end = unwind_to_caller(cursor, cursor->address < TEXT ? NULL : walk->table, offset);
		require(!end || end == OP_END_ROOT || end == OP_END_BAD_FRAME ||
			end == OP_END_UNREADABLE || end == OP_END_NO_RULE);
	}
	trace->end = end;
}

/* Returns the number of callers. */
static size_t walk_both_ways(struct walk *walk, const struct process *process, u64 pc)
{
	static struct trace exact, skimmed;
	static struct unwind_memo memo;

	walk_from(walk, process, pc, NULL, &exact);
	walk_from(walk, process, pc, &memo, &skimmed);
	require(unwind_must_retrace(&walk->cursor) ||
		(exact.count == skimmed.count && exact.end == skimmed.end &&
		 !memcmp(exact.offsets, skimmed.offsets, exact.count * sizeof(*exact.offsets))));
	return exact.count - 1;
}

/* A new one, of the machine's words. */
static void *make_stack(const struct process *process, size_t *size)
{
	size_t word = op_unwind_abi(process->machine).word_size;
	int32_t narrow[ARRAY_SIZE(process->stack)];
	int64_t wide[ARRAY_SIZE(process->stack)];

	for (size_t i = 0; i < ARRAY_SIZE(process->stack); i++)
		wide[i] = narrow[i] = process->stack[i];
	*size = word * ARRAY_SIZE(process->stack);
	return exact_copy(word == sizeof(*wide) ? (void *)wide : narrow, *size);
}

static bool compile(struct blob *table, struct cursor image)
{
	struct blob content = { .data = exact_copy(image.data, image.size), .size = image.size };
	AUTO_ELF struct elf_file file = { 0 };
	struct error error;

	if (elf_file_open(&file, &content, &error) ||
	    unwind_table_compile(table, &file, NULL, &error))
		return false;
	require(unwind_table_check(table->data, table->size));
	return ((struct op_unwind_table *)table->data)->nr_rules > 1;
}

/* A table that gives its size as 0 is cut or padded to what its counts call for. */
static bool validate(struct blob *table, struct cursor image)
{
	struct op_unwind_table header = { 0 };
	bool fitted;

	memcpy(&header, image.data, MIN(image.size, sizeof(header)));
	fitted = !header.size && op_unwind_size(&header) <= MAX_TABLE_SIZE;
	table->size = fitted ? op_unwind_size(&header) : image.size;
	table->data = calloc(1, table->size);
	require(table->data);
	memcpy(table->data, image.data, MIN(image.size, table->size));
	if (fitted)
		((struct op_unwind_table *)table->data)->size = table->size;
	if (unwind_table_check(table->data, table->size))
		return true;
	blob_free(table);
	return false;
}

bool fuzz_unwind(const u8 *data, size_t size)
{
	static u64 last_serial;
	AUTO_BLOB struct blob table = { 0 };
	AUTO_FREE void *stack = NULL;
	struct process process;
	struct walk walk;
	size_t callers = 0, stack_size;
	bool valid;

	if (size <= sizeof(process))
		return false;
	memcpy(&process, data, sizeof(process));
	process.machine %= OP_UNWIND_NR_MACHINES;
	stack = make_stack(&process, &stack_size);
	walk.stack = cursor_over(stack, stack_size);
	walk.jit = cursor_over(process.jit, sizeof(process.jit));
	walk.text = cursor_over(data + sizeof(process), size - sizeof(process));
	valid = (*walk.text.data == ELFMAG0 ? compile : validate)(&table, walk.text);
	walk.table = table.data;
	walk.serial = ++last_serial;
	for (u64 i = 0; i < NR_WALKS; i++)
		callers += walk_both_ways(&walk, &process, process.pc + i * process.stride);
	return valid && callers;
}

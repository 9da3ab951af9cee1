// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * At both ends of every row of whole C libraries, a step by our table must give what libdw's rules
 * give. Registers and memory are made up: each word is a hash of its address.
 */
#include "selftest/unit/unit.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <inttypes.h>
#include <string.h>

#include "libsym/dwarf/cfi.h"
#include "unwind/walker.h"
#include "unwindgen/compile.h"

#define STACK 0x100000

struct library {
	struct elf_file file;
	struct blob table;
	Dwarf_CFI *cfi;
	enum op_unwind_machine machine;
	struct op_unwind_abi abi;
	size_t compared, refused;
};

static u64 word_at(u64 address)
{
	return 0x10000000 + (address * 2654435761u & 0xffffff0);
}

static u64 register_value(const struct library *library, u64 number, u64 pc)
{
	if (!library->abi.link && number == 2u * library->abi.word_size)
		return pc;
	if (library->abi.link == OP_UNWIND_PPC_LINK && number == 65)
		number = OP_UNWIND_PPC_LINK;
	return number == library->abi.sp ? STACK : STACK * (2 + number);
}

static int read_stack(struct unwind_cursor *cursor, __u64 address)
{
	static u64 wide;
	static u32 narrow;

	wide = narrow = word_at(address);
	cursor->window = cursor->abi.word_size == 8 ? (struct unwind_window){ address, &wide, 8 }
						    : (struct unwind_window){ address, &narrow, 4 };
	return 0;
}

struct evaluation {
	u64 pc, cfa;
	u64 value, address; /* the address is 0 unless the value was loaded */
};

static u64 combine(u8 atom, u64 a, u64 b)
{
	switch (atom) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_and:
		return a & b;
	case DW_OP_ge:
		return a >= b;
	case DW_OP_shl:
		return a << b;
	default:
		fail_msg("no evaluation for operation %#x", atom);
		return 0;
	}
}

static void evaluate(const struct library *library, const Dwarf_Op *ops, size_t count,
		     bool is_location, struct evaluation *result)
{
	u64 stack[16] = { 0 }, *top = stack;

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (op->atom == DW_OP_call_frame_cfa)
			*++top = result->cfa;
		else if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
			*++top = register_value(library, op->number, result->pc) + op->number2;
		else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
			*++top = register_value(library, op->atom - DW_OP_breg0, result->pc) +
				 op->number;
		else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
			*++top = op->atom - DW_OP_lit0;
		else if (op->atom == DW_OP_plus_uconst)
			*top += op->number;
		else if (op->atom == DW_OP_deref)
			*top = word_at(*top);
		else if (op->atom != DW_OP_stack_value && top-- > stack)
			*top = combine(op->atom, top[0], top[1]);
		is_location &= op->atom != DW_OP_stack_value && op->atom != DW_OP_regx;
	}
	result->address = is_location ? *top : 0;
	result->value = is_location ? word_at(*top) : *top;
}

/* Returns false if there is no rule: libdw's defaults vary, so it then decides nothing. */
static bool caller_register(const struct library *library, Dwarf_Frame *frame, int number,
			    struct evaluation *result)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	assert_int_equal(dwarf_frame_register(frame, number, room, &ops, &count), 0);
	result->value = register_value(library, number, result->pc);
	result->address = 0;
	if (count)
		evaluate(library, ops, count, true, result);
	return count;
}

static void expect(u64 pc, const char *what, u64 ours, u64 theirs)
{
	if (ours != theirs)
		fail_msg("at %#" PRIx64 ", %s is %#" PRIx64 ", not %#" PRIx64, pc, what, ours,
			 theirs);
}

static void compare_registers(const struct library *library, Dwarf_Frame *frame,
			      const struct unwind_cursor *cursor, struct evaluation *theirs)
{
	for (int reg = 0; reg < 32; reg++) {
		bool saved = cursor->in_stack >> reg & 1;

		if (!(library->abi.preserved >> reg & 1) || !(saved || cursor->known >> reg & 1))
			continue;
		caller_register(library, frame, reg, theirs);
		/* We take a register that has been popped from the register. */
		if (!library->abi.link && !saved && theirs->address && theirs->address < STACK)
			continue;
		expect(theirs->pc, "a register",
		       saved ? word_at(cursor->regs[reg]) : cursor->regs[reg], theirs->value);
	}
}

static void compare(struct library *library, Dwarf_Frame *frame, u64 pc)
{
	struct unwind_cursor cursor = { .read_stack = read_stack };
	__u64 offset = elf_bytes_at(&library->file, pc).data - (u8 *)library->file.content.data;
	struct evaluation theirs = { .pc = pc };
	int column, end;
	Dwarf_Op *ops;
	size_t count;
	bool signal;

	for (int reg = 0; reg < OP_UNWIND_NR_REGS; reg++)
		cursor.regs[reg] = register_value(library, reg, pc);
	unwind_begin(&cursor, library->machine, pc);
	end = unwind_to_caller(&cursor, library->table.data, &offset);
	library->refused += end && end != OP_END_ROOT;
	if (end)
		return;
	column = dwarf_frame_info(frame, NULL, NULL, &signal);
	assert_int_equal(dwarf_frame_cfa(frame, &ops, &count), 0);
	evaluate(library, ops, count, false, &theirs);
	theirs.cfa = theirs.value;
	caller_register(library, frame, column, &theirs);
	expect(pc, "the caller", cursor.address + !signal, theirs.value);
	if (!caller_register(library, frame, library->abi.sp, &theirs))
		theirs.value = theirs.cfa;
	expect(pc, "the stack pointer", cursor.regs[library->abi.sp], theirs.value);
	compare_registers(library, frame, &cursor, &theirs);
	library->compared++;
}

static int compare_function(void *context, const struct cfi_frame *function)
{
	struct library *library = context;

	for (Dwarf_Addr pc = function->start, end; pc < function->start + function->size;
	     pc = end) {
		AUTO_FREE Dwarf_Frame *frame = NULL;

		assert_int_equal(dwarf_cfi_addrframe(library->cfi, pc, &frame), 0);
		dwarf_frame_info(frame, NULL, &end, NULL);
		compare(library, frame, pc);
		compare(library, frame, end - 1);
	}
	return 0;
}

static void rules_agree_with_libdw(void **path)
{
	struct library library = { 0 };
	const struct op_unwind_table *table;
	struct blob content;

	if (blob_from_path(&content, *path, BLOB_STABLE)) {
		print_message("# %s is not installed\n", (char *)*path);
		skip();
	}
	assert_int_equal(elf_file_open(&library.file, &content, NULL), 0);
	assert_int_equal(unwind_table_compile(&library.table, &library.file, NULL, NULL), 0);
	assert_true(unwind_table_check(library.table.data, library.table.size));
	table = library.table.data;
	library.machine = table->machine;
	library.abi = op_unwind_abi(table->machine);
	library.cfi = dwarf_getcfi_elf(library.file.elf);
	cfi_for_each(&library.file, compare_function, &library);

	assert_true(library.compared > 2000);
	assert_in_range(library.refused, 0, library.compared / 500);
	if (table->nr_rows > 20000)
		assert_in_range(table->size, 0, (library.abi.link ? 10 : 6) * table->nr_rows);
	dwarf_cfi_end(library.cfi);
	blob_free(&library.table);
	elf_file_close(&library.file);
}

#define LIBRARY(path)                                          \
	{                                                      \
		path, rules_agree_with_libdw, NULL, NULL, path \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LIBRARY("/lib/x86_64-linux-gnu/libc.so.6"),
		LIBRARY("/lib64/ld-linux-x86-64.so.2"),
		LIBRARY("/lib32/libc.so.6"),
		LIBRARY("/usr/aarch64-linux-gnu/lib/libc.so.6"),
		LIBRARY("/usr/powerpc64le-linux-gnu/lib/libc.so.6"),
		LIBRARY("/usr/powerpc-linux-gnu/lib/libc.so.6"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

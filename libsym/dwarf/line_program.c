// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs DWARF line programs, versions 2 to 5. libdw sorts the rows of all sequences into one list,
 * in which those of a discarded function, left at address 0, cannot be told from those of the
 * live code that they overlap. Here a sequence is kept or dropped whole.
 */
#include "libsym/dwarf/line_program.h"

#include <dwarf.h>

struct machine {
	struct line_table *table;
	const range_list *code;
	struct cursor program;
	u8 instruction_size, line_range, opcode_base;
	int8_t line_base;
	const u8 *operand_counts; /* of each standard opcode, from 1 */
	struct line_row row;
	size_t first; /* row of the current sequence */
	bool disordered;
};

static const struct line_row initial_row = { .file = 1, .line = 1 };

static bool read_header(struct machine *machine, struct cursor section)
{
	u64 length = cursor_uint(&section, 4);
	size_t offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
	struct cursor *unit = &machine->program, header;
	u16 version;

	*unit = cursor_slice(&section, offset_size == 8 ? cursor_uint(&section, 8) : length);
	version = cursor_uint(unit, 2);
	if (version >= 5)
		cursor_bytes(unit, 2); /* the sizes of an address and a segment selector */
	header = cursor_slice(unit, cursor_uint(unit, offset_size));
	machine->instruction_size = cursor_uint(&header, 1);
	if (version >= 4 && cursor_uint(&header, 1) > 1)
		return false;	  /* several operations to an instruction: VLIW machines only */
	cursor_bytes(&header, 1); /* default_is_stmt */
	machine->line_base = (int8_t)cursor_uint(&header, 1);
	machine->line_range = cursor_uint(&header, 1);
	machine->opcode_base = cursor_uint(&header, 1);
	machine->operand_counts = cursor_bytes(&header, machine->opcode_base - 1);
	return !header.failed && version >= 2 && version <= 5 && machine->line_range;
}

/* Of several rows for one address, only the last describes an instruction. */
static void add_row(struct machine *machine)
{
	struct line_table *table = machine->table;

	if (table->rows.count > machine->first) {
		u64 last = table->rows.items[table->rows.count - 1].address;

		machine->disordered |= machine->row.address < last;
		table->rows.count -= machine->row.address == last;
	}
	if (vec_push(&table->rows, machine->row))
		machine->program.failed = true;
}

static void end_sequence(struct machine *machine)
{
	struct line_table *table = machine->table;
	struct range range = { .end = machine->row.address, .value = table->ends.count };

	range.start = table->rows.count > machine->first ? table->rows.items[machine->first].address
							 : range.end;
	if (range.start >= range.end || machine->disordered ||
	    !ranges_find(machine->code, range.start))
		table->rows.count = machine->first;
	else if (vec_push(&table->ends, table->rows.count) || vec_push(&table->sequences, range))
		machine->program.failed = true;
	machine->first = table->rows.count;
	machine->row = initial_row;
	machine->disordered = false;
}

static void run_extended(struct machine *machine)
{
	struct cursor operands = cursor_slice(&machine->program, cursor_uleb(&machine->program));
	u8 opcode = cursor_uint(&operands, 1);
	size_t size = cursor_left(&operands);

	if (opcode == DW_LNE_end_sequence)
		end_sequence(machine);
	else if (opcode == DW_LNE_set_address && size && size <= sizeof(u64))
		machine->row.address = cursor_uint(&operands, size);
}

static void advance(struct machine *machine, u64 instructions)
{
	machine->row.address += instructions * machine->instruction_size;
}

static void run_standard(struct machine *machine, u8 opcode)
{
	struct cursor *program = &machine->program;

	switch (opcode) {
	case DW_LNS_copy:
		add_row(machine);
		break;
	case DW_LNS_advance_pc:
		advance(machine, cursor_uleb(program));
		break;
	case DW_LNS_advance_line:
		machine->row.line += (u32)cursor_sleb(program);
		break;
	case DW_LNS_set_file:
		machine->row.file = cursor_uleb(program);
		break;
	case DW_LNS_const_add_pc:
		advance(machine, (UINT8_MAX - machine->opcode_base) / machine->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		machine->row.address += cursor_uint(program, 2);
		break;
	default:
		for (u8 left = machine->operand_counts[opcode - 1]; left; left--)
			cursor_uleb(program);
	}
}

static void run_special(struct machine *machine, u8 step)
{
	advance(machine, step / machine->line_range);
	machine->row.line += machine->line_base + step % machine->line_range;
	add_row(machine);
}

void line_table_read(struct line_table *table, struct cursor program, const range_list *code)
{
	struct machine machine = { .table = table, .code = code, .row = initial_row };

	if (!read_header(&machine, program))
		return;
	while (cursor_left(&machine.program)) {
		u8 opcode = *(const u8 *)cursor_bytes(&machine.program, 1);

		if (!opcode)
			run_extended(&machine);
		else if (opcode < machine.opcode_base)
			run_standard(&machine, opcode);
		else
			run_special(&machine, opcode - machine.opcode_base);
	}
	ranges_finish(&table->sequences);
}

void line_table_free(struct line_table *table)
{
	vec_free(&table->rows);
	vec_free(&table->ends);
	vec_free(&table->sequences);
}

const struct line_row *line_table_find(const struct line_table *table, u64 address)
{
	const struct range *sequence = ranges_find(&table->sequences, address);
	size_t low, high;

	if (!sequence)
		return NULL;
	low = sequence->value ? table->ends.items[sequence->value - 1] : 0;
	high = table->ends.items[sequence->value];
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (table->rows.items[middle].address <= address)
			low = middle;
		else
			high = middle;
	}
	return &table->rows.items[low];
}

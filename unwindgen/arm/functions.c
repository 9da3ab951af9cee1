// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes unwind rows from 32-bit ARM code itself. Functions are found first from the entry point,
 * symbols and calls; what remains is tried piece by piece, and kept only if it proves itself.
 */
#include "libsym/elf/dynamic.h"
#include "unwindgen/arm/flow.h"

#define MAX_CODE_SIZE (128U << 20)
#define ARM_SAMPLE 2 /* words, by which to tell the instruction set */

struct search {
	struct arm_flow flow;
	const struct elf_file *image;
	const GElf_Phdr *exidx; /* may be NULL */
	struct arm_state entry;
	size_t nr_followed; /* of flow.entries */

	/* While going through the gaps: what the code before and after is like. */
	u32 thumb, body;
	u32 next_code; /* the index of a cell */
};

static void follow_entries(struct search *search)
{
	struct arm_flow *flow = &search->flow;

	while (search->nr_followed < flow->entries.count)
		arm_flow_attempt(flow, flow->entries.items[search->nr_followed++], &search->entry,
				 ARM_TAKEN_ON_TRUST);
}

static bool is_function(const GElf_Sym *symbol)
{
	u32 type = GELF_ST_TYPE(symbol->st_info);

	return (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF;
}

static void add_symbols(struct arm_flow *flow, const struct elf_file *file)
{
	const struct elf_section *section =
		elf_section_of_type(file, SHT_SYMTAB) ?: elf_section_of_type(file, SHT_DYNSYM);
	struct elf_symtab table = { 0 };
	GElf_Sym symbol;

	if (section)
		table.symbols = elf_getdata(section->handle, NULL);
	else if (!elf_dynamic_symtab(file, &table))
		return;
	for (int i = 0; !flow->error && gelf_getsym(table.symbols, i, &symbol); i++) {
		struct arm_cell *cell = arm_cell_at(flow, symbol.st_value);

		if (cell && !(cell->marks & ARM_MARK_ENTRY) && is_function(&symbol)) {
			cell->marks |= ARM_MARK_ENTRY;
			flow->error = vec_push(&flow->entries, symbol.st_value);
		}
	}
}

static void mark_range(struct arm_flow *flow, u64 start, u64 end, u32 marks)
{
	end = MIN(end, flow->start + 2 * (u64)flow->nr_cells);
	for (u64 at = MAX(start, flow->start); at < end; at += 2)
		arm_cell_at(flow, at)->marks = marks;
}

/* The segment also holds constants and the loader's tables. PLT stubs have their rules already. */
static void mark_sections(struct arm_flow *flow, const struct elf_file *image)
{
	static const char *const stubs[] = { ".plt", ".iplt" };
	u64 low = UINT64_MAX, high = 0;

	vec_for_each(section, &image->sections) {
		if (section->header.sh_flags & SHF_EXECINSTR) {
			low = MIN(low, section->header.sh_addr);
			high = MAX(high, section->header.sh_addr + section->header.sh_size);
		}
	}
	if (high) {
		mark_range(flow, 0, low, ARM_MARK_DATA);
		mark_range(flow, high, UINT64_MAX, ARM_MARK_DATA);
	}
	for (size_t i = 0; i < ARRAY_SIZE(stubs); i++) {
		const struct elf_section *plt = elf_section_named(image, stubs[i]);

		if (plt)
			mark_range(flow, plt->header.sh_addr,
				   plt->header.sh_addr + plt->header.sh_size,
				   ARM_MARK_DATA | ARM_MARK_ENTRY);
	}
}

/* The size of the no-op or zeros at @address, or 0. */
static u32 padding_at(const struct arm_flow *flow, u32 address)
{
	u32 word = arm_code_word(flow, address), half = word & 0xffff;

	if (!word || word == 0xe320f000 || word == 0xe1a00000 || word == 0x8000f3af)
		return !word && address & 2 ? 2 : 4;
	return half == 0xbf00 || half == 0x46c0 || (!half && address & 2) ? 2 : 0;
}

/* Most ARM instructions are unconditional, and so begin with the same four bits. */
static int unconditional_words(const struct arm_flow *flow, u32 address)
{
	int count = 0;

	while (count < ARM_SAMPLE && arm_code_word(flow, address + 4 * count) >> 28 == ARM_ALWAYS)
		count++;
	return count;
}

static bool try_function(struct search *search, u32 address, u32 wanted)
{
	return arm_flow_attempt(&search->flow, address, &search->entry, wanted);
}

/* Whether the next known code has the frame @body. */
static bool is_enclosed(struct search *search, u32 address, const struct arm_state *body)
{
	const struct arm_flow *flow = &search->flow;
	const struct arm_state *next;

	search->next_code = MAX(search->next_code, (address - flow->start) / 2);
	while (search->next_code < flow->nr_cells && !flow->cells[search->next_code].state)
		search->next_code++;
	if (search->next_code == flow->nr_cells)
		return false;
	next = arm_state_of(flow, flow->cells[search->next_code].state);
	return next->values[ARM_SP] == body->values[ARM_SP] && body->slots[ARM_LR] &&
	       !memcmp(next->slots, body->slots, sizeof(body->slots));
}

/* Exception handlers and the targets of computed jumps belong to the function before them. */
static bool try_body(struct search *search, u32 address)
{
	struct arm_state body;

	if (!search->body)
		return false;
	body = *arm_state_of(&search->flow, search->body);
	arm_state_generalise(&body);
	return !body.root && arm_flow_attempt(&search->flow, address, &body,
					      is_enclosed(search, address, &body)
						      ? ARM_RETURNS | ARM_CALLS | ARM_DISPATCHES
						      : ARM_RETURNS);
}

/*
 * Either instruction set reads well enough as the other. The previous code's is the likely one,
 * but ARM code that is read as Thumb is full of short branches, and would soon join something.
 */
static bool try_start(struct search *search, u32 address)
{
	int likeness = address & 2 ? 0 : unconditional_words(&search->flow, address);
	u32 likely = address | search->thumb;
	/* Some functions never return, but a call shows at least that lr was saved. */
	u32 wanted = ARM_RETURNS | (search->thumb || likeness == ARM_SAMPLE ? ARM_CALLS : 0);

	if (search->thumb && likeness == ARM_SAMPLE && try_function(search, address, ARM_RETURNS))
		return true;
	if (try_function(search, likely, wanted) || try_body(search, likely))
		return true;
	return !search->thumb == !likeness && try_function(search, likely ^ ARM_THUMB, ARM_RETURNS);
}

static bool try_exidx(struct search *search, u32 address)
{
	struct arm_state body;

	/* The way to .ARM.extab leads through the segments, of which there can be thousands. */
	search->flow.steps_left -= search->image->segments.count;
	return search->exidx && search->flow.steps_left > 0 &&
	       arm_state_from_exidx(&body, search->image, search->exidx, address) &&
	       arm_flow_attempt(&search->flow, address | search->thumb, &body, ARM_CALLS);
}

/* Goes on until some code is made out or the gap ends, and returns that address. */
static u32 search_gap(struct search *search, u32 address)
{
	struct arm_flow *flow = &search->flow;
	bool may_start = true;

	while (arm_cell_is_free(arm_cell_at(flow, address))) {
		u32 padding = may_start ? padding_at(flow, address) : 0;
		struct arm_insn insn;

		if (padding) {
			address += padding;
			continue;
		}
		arm_decode_at(flow, address | search->thumb, &insn);
		if ((may_start || arm_pushes_link(&insn)) && try_start(search, address))
			break;
		if (insn.op == ARM_CALL && try_exidx(search, address))
			break;
		may_start = insn.op == ARM_BRANCH ? insn.condition == ARM_ALWAYS
						  : insn.op == ARM_INVALID || insn.op == ARM_TRAP ||
							    insn.writes & ARM_BIT(ARM_PC);
		address += insn.op == ARM_INVALID ? 2 : insn.size;
	}
	return address;
}

static void search_gaps(struct search *search)
{
	struct arm_flow *flow = &search->flow;
	const struct arm_cell *cell;

	for (u32 address = flow->start; (cell = arm_cell_at(flow, address)) && !flow->error;) {
		if (arm_cell_is_free(cell)) {
			address = search_gap(search, address);
			follow_entries(search);
			continue;
		}
		if (cell->state)
			search->thumb = cell->marks & ARM_MARK_THUMB ? ARM_THUMB : 0;
		if (cell->marks & (ARM_MARK_BODY | ARM_MARK_ENTRY))
			search->body = cell->marks & ARM_MARK_BODY ? cell->state : 0;
		address += 2;
	}
}

static u32 state_for_rule(const struct arm_flow *flow, u32 index)
{
	const struct arm_cell *cell = &flow->cells[index];

	if (cell->marks & ARM_MARK_TAIL)
		cell--;
	return cell->marks & ARM_MARK_UNSURE ? 0 : cell->state;
}

static void add_rows(struct unwind_rows *rows, const struct arm_flow *flow)
{
	for (u32 first = 0, end = 0; first < flow->nr_cells; first = end) {
		u32 state = state_for_rule(flow, first);
		struct unwind_recipe recipe;

		while (end < flow->nr_cells && state_for_rule(flow, end) == state)
			end++;
		if (!state)
			continue;
		recipe = arm_state_recipe(arm_state_of(flow, state));
		unwind_rows_add(rows, flow->start + 2 * first, flow->start + 2 * end, &recipe);
	}
}

static void analyse(struct unwind_rows *rows, struct search *search)
{
	struct arm_flow *flow = &search->flow;
	struct arm_state root = arm_root_state();

	mark_sections(flow, rows->image);
	add_symbols(flow, rows->image);
	if (rows->debug)
		add_symbols(flow, rows->debug);
	if (rows->entry)
		arm_flow_attempt(flow, rows->image->header.e_entry, &root, ARM_TAKEN_ON_TRUST);
	follow_entries(search);
	search_gaps(search);
	if (!flow->error)
		add_rows(rows, flow);
}

/* Linkers make one segment of code. Its instructions are little-endian, but for obsolete BE-32. */
void unwind_from_arm_code(struct unwind_rows *rows)
{
	const GElf_Ehdr *header = &rows->image->header;
	u64 start = rows->code[0].p_vaddr;
	struct cursor code = unwind_rows_code(rows, start);
	struct search search = { .image = rows->image,
				 .exidx = elf_segment_of_type(rows->image, PT_ARM_EXIDX),
				 .entry = arm_entry_state(),
				 .thumb = ARM_THUMB };

	if (rows->machine != OP_UNWIND_ARM || rows->error || code.failed || start % 4 ||
	    code.size > MAX_CODE_SIZE || start > UINT32_MAX - 2 * MAX_CODE_SIZE ||
	    (code.big_endian && !(header->e_flags & EF_ARM_BE8)))
		return;
	rows->error = arm_flow_init(&search.flow, start, code);
	if (!rows->error)
		analyse(rows, &search);
	rows->error = rows->error ?: search.flow.error;
	arm_flow_free(&search.flow);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sorted indexes over DWARF: of the compilation units, and within each unit that is asked about,
 * of its lines and its inlined calls. libdw's own searches need .debug_aranges, which clang does
 * not write, and walk the unit again for each address.
 */
#include "libsym/dwarf/index.h"

#include <dwarf.h>

#include "libsym/demangle.h"
#include "libsym/dwarf/checksum.h"
#include "libsym/dwarf/entry.h"
#include "libsym/dwarf/file.h"
#include "libsym/dwarf/line_program.h"

#define NO_CALL UINT32_MAX

struct inlined_call {
	Dwarf_Die die;
	u32 outer;		  /* the call that this one is within, or NO_CALL */
	struct sym_inlined known; /* once it has a name */
};

struct unit {
	Dwarf_Die die;
	bool lines_read, calls_read, functions_read;
	struct line_table lines;
	Dwarf_Files *files;
	const char **paths; /* of @files, made as they are needed */
	size_t nr_files;
	VEC(struct inlined_call) calls;
	range_list call_ranges;
	struct dwarf_functions functions;
};

struct dwarf_index {
	struct dwarf_file file;
	VEC(struct unit) units;
	range_list unit_ranges; /* by the complement of the index: see list_units() */
	struct map paths;
	struct map demangled; /* mangled name -> readable name */
	struct map qualified; /* the address of an entry -> its name within its scopes */
};

/* Adds the ranges of @die that the linker kept, to @list unless that is NULL. False if none. */
static bool add_ranges(struct dwarf_index *index, Dwarf_Die *die, range_list *list, u32 value)
{
	Dwarf_Addr base, start, end;
	bool live = false;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (start >= end || !ranges_find(&index->file.code, start))
			continue;
		live = true;
		if (!list || vec_push(list, (struct range){ start, end, value, 0 }))
			break;
	}
	return live;
}

/* Several units can claim one C++ inline function. The linker kept the first one's code. */
static int list_units(struct dwarf_index *index)
{
	struct unit unit = { 0 };
	Dwarf_CU *at = NULL;
	u8 type;

	while (!dwarf_get_units(index->file.dwarf, at, &at, NULL, &type, &unit.die, NULL)) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		if (vec_reserve(&index->units, 1))
			return -ENOMEM;
		if (add_ranges(index, &unit.die, &index->unit_ranges, ~(u32)index->units.count))
			index->units.items[index->units.count++] = unit;
	}
	ranges_finish(&index->unit_ranges);
	return 0;
}

struct dwarf_index *dwarf_index_open(const struct elf_file *file, const struct elf_file *shared)
{
	struct dwarf_index *index = calloc(1, sizeof(*index));

	if (index && dwarf_file_open(&index->file, file, shared) && !list_units(index))
		return index;
	dwarf_index_close(index);
	return NULL;
}

void dwarf_index_close(struct dwarf_index *index)
{
	if (!index)
		return;
	vec_for_each(unit, &index->units) {
		line_table_free(&unit->lines);
		free(unit->paths);
		vec_free(&unit->calls);
		vec_free(&unit->call_ranges);
		dwarf_functions_free(&unit->functions);
	}
	vec_free(&index->units);
	vec_free(&index->unit_ranges);
	map_clear(&index->paths, NULL);
	map_clear(&index->demangled, free);
	map_clear(&index->qualified, free);
	dwarf_file_close(&index->file);
	free(index);
}

static bool read_number(Dwarf_Die *die, unsigned int name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr(die, name, &attribute), value);
}

static void read_lines(struct dwarf_index *index, struct unit *unit)
{
	struct cursor program = index->file.line_programs;
	Dwarf_Word offset;
	size_t count;

	if (!read_number(&unit->die, DW_AT_stmt_list, &offset) ||
	    dwarf_getsrcfiles(&unit->die, &unit->files, &count))
		return;
	unit->paths = calloc(count + 1, sizeof(*unit->paths));
	unit->nr_files = unit->paths ? count : 0;
	cursor_bytes(&program, offset);
	line_table_read(&unit->lines, program, &index->file.code);
}

static struct unit *find_unit(struct dwarf_index *index, u64 address)
{
	const struct range *range = ranges_find(&index->unit_ranges, address);

	return range ? &index->units.items[~range->value] : NULL;
}

static struct unit *unit_at(struct dwarf_index *index, u64 address)
{
	struct unit *unit = find_unit(index, address);

	if (unit && !TAKE_AND_SET(unit->lines_read, true))
		read_lines(index, unit);
	return unit;
}

/* Line 0 marks code that belongs to no line. */
static struct sym_line line_in(struct dwarf_index *index, struct unit *unit, u64 file, u32 line)
{
	if (file >= unit->nr_files || !line)
		return (struct sym_line){ 0 };
	unit->paths[file] =
		unit->paths[file] ?: entry_path(&index->paths, &unit->die, unit->files, file);
	return (struct sym_line){ unit->paths[file], unit->paths[file] ? line : 0 };
}

struct sym_line dwarf_index_line(struct dwarf_index *index, u64 address)
{
	struct unit *unit = unit_at(index, address + index->file.bias);
	const struct line_row *row =
		unit ? line_table_find(&unit->lines, address + index->file.bias) : NULL;

	return row ? line_in(index, unit, row->file, row->line) : (struct sym_line){ 0 };
}

/* What surrounds the entries being walked. */
struct scope {
	u32 call;
	u32 nesting;
	bool live; /* in a function that was linked: in a discarded one, ranges count from 0 */
};

/* Updates @scope for the children of @die. False if there can be no code among them. */
static bool enter(struct dwarf_index *index, struct unit *unit, Dwarf_Die *die, struct scope *scope)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_subprogram:
		scope->call = NO_CALL;
		scope->live = add_ranges(index, die, NULL, 0);
		return true;
	case DW_TAG_inlined_subroutine:
		if (!scope->live ||
		    vec_push(&unit->calls,
			     (struct inlined_call){ .die = *die, .outer = scope->call }))
			return false;
		scope->call = unit->calls.count - 1;
		add_ranges(index, die, &unit->call_ranges, scope->call);
		return true;
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return true;
	default:
		return false;
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by ENTRY_MAX_NESTING */
static void list_calls(struct dwarf_index *index, struct unit *unit, Dwarf_Die *parent,
		       struct scope around)
{
	Dwarf_Die die;

	if (++around.nesting > ENTRY_MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		struct scope scope = around;

		if (enter(index, unit, &die, &scope))
			list_calls(index, unit, &die, scope);
	} while (!dwarf_siblingof(&die, &die));
}

/* With -gsplit-dwarf the entries are in a .dwo file, which libdw checks by its id. */
static Dwarf_Die entries_of(struct unit *unit)
{
	Dwarf_Die split = { 0 };

	dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	return split.addr ? split : unit->die;
}

static void read_calls(struct dwarf_index *index, struct unit *unit)
{
	Dwarf_Die top = entries_of(unit);

	list_calls(index, unit, &top, (struct scope){ .call = NO_CALL });
	ranges_finish(&unit->call_ranges);
}

static const char *scoped_name(struct dwarf_index *index, Dwarf_Die *die)
{
	Dwarf_Die origin = entry_origin(die);
	struct map_entry *entry = map_intern(&index->qualified, &origin.addr, sizeof(origin.addr));

	if (entry && !entry->value)
		entry->value = entry_qualified_name(die);
	return entry && entry->value ? entry->value : entry_string(die, DW_AT_name);
}

static const char *name_of(struct dwarf_index *index, Dwarf_Die *die, bool demangle)
{
	const char *name = entry_linkage_name(die);
	struct map_entry *entry;

	if (!name)
		return demangle ? scoped_name(index, die) : entry_string(die, DW_AT_name);
	entry = demangle ? map_intern(&index->demangled, name, strlen(name)) : NULL;
	if (!entry)
		return name;
	entry->value = entry->value ?: sym_demangle(name);
	return entry->value ?: name;
}

static void describe(struct dwarf_index *index, struct unit *unit, struct inlined_call *call,
		     bool demangle)
{
	Dwarf_Word file, line;

	call->known.name = name_of(index, &call->die, demangle) ?: "(unnamed)";
	if (!entry_linkage_name(&call->die))
		call->known.declared = entry_declared(&index->paths, &call->die);
	if (read_number(&call->die, DW_AT_call_file, &file) &&
	    read_number(&call->die, DW_AT_call_line, &line))
		call->known.call = line_in(index, unit, file, line);
}

size_t dwarf_index_inlined(struct dwarf_index *index, u64 address, bool demangle,
			   struct sym_inlined chain[SYM_MAX_INLINED])
{
	struct unit *unit = unit_at(index, address + index->file.bias);
	const struct range *range;
	size_t count = 0;

	if (!unit)
		return 0;
	if (!TAKE_AND_SET(unit->calls_read, true))
		read_calls(index, unit);
	range = ranges_find(&unit->call_ranges, address + index->file.bias);
	for (u32 at = range ? range->value : NO_CALL; at != NO_CALL;) {
		struct inlined_call *call = &unit->calls.items[at];

		if (!call->known.name)
			describe(index, unit, call, demangle);
		/* Past the limit, the outermost is still listed: its call is in the symbol. */
		count = MIN(count + 1, SYM_MAX_INLINED);
		chain[count - 1] = call->known;
		at = call->outer;
	}
	return count;
}

static const struct dwarf_functions *functions_of(struct dwarf_index *index, struct unit *unit)
{
	Dwarf_Die top;

	if (!TAKE_AND_SET(unit->functions_read, true)) {
		top = entries_of(unit);
		dwarf_functions_read(&unit->functions, &top, index->file.bias);
	}
	return &unit->functions;
}

const struct dwarf_functions *dwarf_index_functions(struct dwarf_index *index, u64 address)
{
	struct unit *unit = find_unit(index, address + index->file.bias);

	return unit ? functions_of(index, unit) : NULL;
}

static const struct range *range_around(const range_list *list, const struct range *range)
{
	return range->outer ? &list->items[range->outer - 1] : NULL;
}

static void add_name(sym_table *names, const char *name)
{
	vec_for_each(entry, names)
		if (!strcmp(entry->name, name))
			return;
	(void)vec_push(names, (struct sym_entry){ .name = name, .traits = TRAIT_LOCAL });
}

static void add_names_of(struct dwarf_index *index, struct unit *unit, u64 address,
			 sym_table *names)
{
	const struct dwarf_functions *functions = functions_of(index, unit);
	const struct range *range = ranges_find(&functions->code, address);

	for (; range && range->start == address; range = range_around(&functions->code, range)) {
		Dwarf_Die die = functions->all.items[range->value].die;

		add_name(names, entry_linkage_name(&die) ?: scoped_name(index, &die));
	}
}

void dwarf_index_add_names(struct dwarf_index *index, u64 address, sym_table *names)
{
	const struct range *range = ranges_find(&index->unit_ranges, address + index->file.bias);

	for (; range; range = range_around(&index->unit_ranges, range))
		add_names_of(index, &index->units.items[~range->value], address, names);
}

struct landmark_walk {
	struct dwarf_index *index;
	const char *file;
	sym_landmark_fn *visit;
	void *context;
};

static bool visit_declaration(void *context, Dwarf_Die *die)
{
	const struct landmark_walk *walk = context;
	int tag = dwarf_tag(die);
	struct sym_line declared;
	const char *name;

	if (tag != DW_TAG_subprogram && tag != DW_TAG_variable && tag != DW_TAG_formal_parameter &&
	    tag != DW_TAG_inlined_subroutine)
		return true;
	name = entry_string(die, DW_AT_name);
	if (!name || dwarf_hasattr_integrate(die, DW_AT_artificial))
		return true;
	declared = entry_declared(&walk->index->paths, die);
	if (declared.file && !strcmp(declared.file, walk->file))
		walk->visit(walk->context, declared.line, name);
	return true;
}

void dwarf_index_landmarks(struct dwarf_index *index, u64 address, const char *file,
			   sym_landmark_fn *visit, void *context)
{
	struct unit *unit = unit_at(index, address + index->file.bias);
	Dwarf_Die top;

	if (!unit)
		return;
	top = entries_of(unit);
	entry_walk(&top, visit_declaration, &(struct landmark_walk){ index, file, visit, context });
	vec_for_each(row, &unit->lines.rows) {
		struct sym_line line = line_in(index, unit, row->file, row->line);

		if (line.file && !strcmp(line.file, file))
			visit(context, line.line, NULL);
	}
}

const u8 *dwarf_index_checksum(struct dwarf_index *index, u64 address, const char *file)
{
	struct unit *unit = unit_at(index, address + index->file.bias);
	struct cursor program = index->file.line_programs;
	Dwarf_Word offset;

	if (!unit || !read_number(&unit->die, DW_AT_stmt_list, &offset))
		return NULL;
	cursor_bytes(&program, offset);
	for (size_t i = 0; i < unit->nr_files; i++)
		if (!strcmp(line_in(index, unit, i, 1).file ?: "", file))
			return dwarf_file_checksum(program, i);
	return NULL;
}

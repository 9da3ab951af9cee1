// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Lists and compares a unit's functions. An alias has no entry of its own. A function that GCC
 * merged into another keeps its entry, without code, even where it loses its symbol.
 */
#include "libsym/dwarf/functions.h"

#include <dwarf.h>
#include <string.h>

#include "libsym/dwarf/entry.h"
#include "libutil/digest.h"

struct listing {
	struct dwarf_functions *functions;
	u64 bias;
};

static bool add_function(void *context, Dwarf_Die *die)
{
	const struct listing *listing = context;
	struct dwarf_functions *functions = listing->functions;
	struct dwarf_function function = { .die = *die };
	Dwarf_Addr base, start, end;

	if (dwarf_tag(die) != DW_TAG_subprogram)
		return dwarf_tag(die) == DW_TAG_namespace;
	function.name = entry_linkage_name(die) ?: entry_string(die, DW_AT_name);
	if (!function.name || dwarf_hasattr(die, DW_AT_declaration))
		return false;
	function.lost = !dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges) &&
			!dwarf_hasattr(die, DW_AT_inline);
	if (vec_push(&functions->all, function))
		return false;
	/* The linker leaves what it discarded at address 0. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start >= listing->bias &&
		    vec_push(&functions->code,
			     (struct range){ start - listing->bias, end - listing->bias,
					     functions->all.count - 1, 0 }))
			break;
	return false;
}

void dwarf_functions_read(struct dwarf_functions *functions, Dwarf_Die *unit, u64 bias)
{
	const char *producer = entry_string(unit, DW_AT_producer) ?: "";

	functions->by_gnu = !strncmp(producer, "GNU ", 4) && !strstr(producer, "GIMPLE");
	entry_walk(unit, add_function, &(struct listing){ functions, bias });
	ranges_finish(&functions->code);
}

void dwarf_functions_free(struct dwarf_functions *functions)
{
	vec_free(&functions->all);
	vec_free(&functions->code);
}

const struct dwarf_function *dwarf_function_at(const struct dwarf_functions *functions, u64 address)
{
	const struct range *range = functions ? ranges_find(&functions->code, address) : NULL;

	return range ? &functions->all.items[range->value] : NULL;
}

/* Only the size of a type counts: functions of different pointers, say, are merged too. */
static void mix_type(u64 *shape, Dwarf_Die *die)
{
	u64 parts[] = { *shape, dwarf_tag(die), 0 };
	Dwarf_Attribute attribute;
	struct digest digest;
	Dwarf_Die type;

	if (dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type))
		dwarf_aggregate_size(&type, &parts[2]);
	digest = digest_of(parts, sizeof(parts));
	memcpy(shape, &digest, sizeof(*shape));
}

static bool mix_variable(void *shape, Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	if (tag == DW_TAG_formal_parameter || tag == DW_TAG_variable)
		mix_type(shape, die);
	return tag == DW_TAG_lexical_block;
}

/* A clone has lost parameters, so its origin is looked at. */
static u64 shape_of(const struct dwarf_function *function)
{
	Dwarf_Die die = function->die, origin;
	Dwarf_Attribute link;
	u64 shape = 0;

	if (dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &link), &origin))
		die = origin;
	mix_type(&shape, &die);
	entry_walk(&die, mix_variable, &shape);
	return shape;
}

void dwarf_functions_add_twins(sym_table *names, const struct dwarf_functions *functions,
			       const struct dwarf_function *kept)
{
	u64 shape;

	if (!kept || !functions->by_gnu)
		return;
	shape = shape_of(kept);
	vec_for_each(function, &functions->all)
		if (function->lost && strcmp(function->name, kept->name) != 0 &&
		    shape_of(function) == shape &&
		    vec_push(names,
			     (struct sym_entry){ .name = function->name, .traits = TRAIT_LOCAL }))
			return;
}

/* A symbol may have an ending, such as ".cold", that its entry lacks. */
static const struct dwarf_function *function_named(const struct dwarf_functions *functions,
						   const char *symbol)
{
	size_t length = strcspn(symbol, ".@");

	vec_for_each(function, &functions->all) {
		Dwarf_Die die = function->die;
		const char *names[] = { function->name, entry_string(&die, DW_AT_name) ?: "" };

		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			if (!strncmp(names[i], symbol, length) && !names[i][length])
				return function;
	}
	return NULL;
}

static u64 number_of(const struct dwarf_function *function, unsigned int name)
{
	Dwarf_Die die = function->die;
	Dwarf_Attribute attribute;
	Dwarf_Word value = 0;

	dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &value);
	return value;
}

static bool are_declared_together(const struct dwarf_function *a, const struct dwarf_function *b)
{
	return number_of(a, DW_AT_decl_file) == number_of(b, DW_AT_decl_file) &&
	       number_of(a, DW_AT_decl_line) == number_of(b, DW_AT_decl_line);
}

/* The assembler gives an entry to each name of a function. */
static bool is_assembly(const struct dwarf_function *function)
{
	Dwarf_Die die = function->die, unit;

	return dwarf_diecu(&die, &unit, NULL, NULL) &&
	       dwarf_srclang(&unit) == DW_LANG_Mips_Assembler;
}

enum merged_sources dwarf_functions_sources(const struct dwarf_functions *functions,
					    char *const *symbols, size_t count, bool by_linker)
{
	const struct dwarf_function *first = NULL;
	enum merged_sources sources = ONE_FUNCTION;

	if (!functions)
		return SEVERAL_SOURCES;
	for (size_t i = 0; i < count; i++) {
		const struct dwarf_function *function = function_named(functions, symbols[i]);

		/* It may have come from another unit, or have left no entry. */
		if (!function && (by_linker || !functions->by_gnu || is_mangled(symbols[i])))
			return SEVERAL_SOURCES;
		first = first ?: function;
		if (!function || function == first || is_assembly(function))
			continue;
		if (!are_declared_together(first, function))
			return SEVERAL_SOURCES;
		sources = ONE_TEMPLATE;
	}
	return sources;
}

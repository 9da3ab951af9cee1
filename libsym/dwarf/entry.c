// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the names and places of DWARF entries. */
#include "libsym/dwarf/entry.h"

#include <dwarf.h>
#include <string.h>

#define MAX_LINKS 16  /* from an instance to its origin */
#define MAX_SCOPES 32 /* around a name */

const char *entry_string(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

const char *entry_linkage_name(Dwarf_Die *die)
{
	return entry_string(die, DW_AT_linkage_name) ?: entry_string(die, DW_AT_MIPS_linkage_name);
}

Dwarf_Die entry_origin(Dwarf_Die *die)
{
	Dwarf_Die origin = *die, next;
	Dwarf_Attribute link;

	for (int i = 0; i < MAX_LINKS; i++) {
		if (!dwarf_attr(&origin, DW_AT_abstract_origin, &link) &&
		    !dwarf_attr(&origin, DW_AT_specification, &link))
			break;
		if (!dwarf_formref_die(&link, &next))
			break;
		origin = next;
	}
	return origin;
}

/* DWARF has no links upwards, but an entry lies between its parent and the parent's sibling. */
static bool find_parent(Dwarf_Die *die, Dwarf_Die *parent)
{
	Dwarf_Die child, next;

	if (!dwarf_diecu(die, parent, NULL, NULL))
		return false;
	while (!dwarf_child(parent, &child)) {
		while (!dwarf_siblingof(&child, &next) && next.addr <= die->addr)
			child = next;
		if (child.addr == die->addr)
			return true;
		*parent = child;
	}
	return false;
}

static int scope_name(Dwarf_Die *scope, Dwarf_Die *within, const char *inner, char **name)
{
	const char *own = entry_string(scope, DW_AT_name);
	int line = 0;

	if (!own && dwarf_tag(scope) == DW_TAG_namespace)
		own = "(anonymous namespace)";
	if (own)
		return asprintf(name, "%s::%s", own, inner);
	if (dwarf_decl_line(scope, &line))
		dwarf_decl_line(within, &line);
	return asprintf(name, "{%s:%d}::%s",
			strncmp(inner, "operator()", 10) ? "unnamed" : "lambda", line, inner);
}

static bool is_cplusplus(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

char *entry_qualified_name(Dwarf_Die *die)
{
	Dwarf_Die at = entry_origin(die), scope;
	const char *bare = entry_string(die, DW_AT_name);
	char *name = bare && is_cplusplus(&at) ? strdup(bare) : NULL;

	for (int i = 0; name && i < MAX_SCOPES && find_parent(&at, &scope); i++) {
		int tag = dwarf_tag(&scope);
		char *longer;

		if (tag == DW_TAG_compile_unit || tag == DW_TAG_partial_unit)
			break;
		if (tag != DW_TAG_lexical_block && scope_name(&scope, &at, name, &longer) >= 0) {
			free(name);
			name = longer;
		}
		at = entry_origin(&scope);
	}
	return name;
}

/* Drops "." and empty components. ".." stays, since what it follows may be a link. */
static void tidy_path(char *path)
{
	char *to = path + (path[0] == '/');

	for (const char *from = to; *from;) {
		size_t length = strcspn(from, "/"), step = length + (from[length] == '/');

		if (length > 1 || (length && from[0] != '.'))
			to = (char *)memmove(to, from, step) + step;
		from += step;
	}
	*to = '\0';
}

const char *entry_path(struct map *paths, Dwarf_Die *unit, Dwarf_Files *files, size_t file)
{
	const char *name = dwarf_filesrc(files, file, NULL, NULL);
	const char *folder = entry_string(unit, DW_AT_comp_dir) ?: "";
	size_t length = strlen(folder);
	AUTO_FREE char *path = NULL;
	struct map_entry *entry;

	/* Before DWARF 5 files count from 1, and libdw makes up a file 0. */
	if (!name || !strcmp(name, "???"))
		return NULL;
	/* libdw has already joined the names that are directly in the compile directory. */
	if (name[0] == '/' || (!strncmp(name, folder, length) && name[length] == '/'))
		folder = "";
	if (asprintf(&path, "%s%s%s", folder, folder[0] ? "/" : "", name) < 0)
		return path = NULL;
	tidy_path(path);
	entry = map_intern(paths, path, strlen(path));
	return entry ? entry->key : NULL;
}

/* dwarf_decl_file() takes file 0 for none, though in DWARF 5 it is the unit's own. */
struct sym_line entry_declared(struct map *paths, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	const char *path;
	Dwarf_Word file;
	Dwarf_Die unit;
	int line;

	if (dwarf_decl_line(die, &line) || line <= 0 ||
	    dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &file) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return (struct sym_line){ 0 };
	path = entry_path(paths, &unit, files, file);
	return (struct sym_line){ path, path ? line : 0 };
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by ENTRY_MAX_NESTING */
static void walk(Dwarf_Die *parent, bool (*visit)(void *, Dwarf_Die *), void *context, int depth)
{
	Dwarf_Die die;

	if (depth > ENTRY_MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		if (visit(context, &die))
			walk(&die, visit, context, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

void entry_walk(Dwarf_Die *parent, bool (*visit)(void *context, Dwarf_Die *die), void *context)
{
	walk(parent, visit, context, 0);
}

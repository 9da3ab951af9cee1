// SPDX-License-Identifier: GPL-2.0-or-later
/* kallsyms has no sizes, so a function is taken to reach the next symbol. */
#include "libsym/kernel/kallsyms.h"

#include "libsym/symbol_list.h"

/* The smallest page. A module's text ends on a page boundary, but nothing says on which. */
#define TEXT_ALIGNMENT 4096

struct line {
	u64 address;
	char type;
	const char *name, *module;
};

/* "ADDRESS TYPE NAME", then perhaps a tab and "[MODULE]". */
static bool parse_line(char *text, struct line *line)
{
	char *rest;

	line->address = strtoull(text, &rest, 16);
	if (rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return false;
	line->type = rest[1];
	rest += 3;
	line->name = strsep(&rest, "\t\n");
	line->module = rest && *rest++ == '[' ? strsep(&rest, "]") : NULL;
	return true;
}

u64 kallsyms_find_start(FILE *kallsyms)
{
	AUTO_FREE char *text = NULL;
	struct line line;
	size_t size = 0;

	while (getline(&text, &size, kallsyms) > 0)
		if (parse_line(text, &line) && !strcmp(line.name, "_stext"))
			return line.address;
	return 0;
}

int kallsyms_parse_modules(struct kernel_texts *texts, char *modules)
{
	for (char *line; (line = strsep(&modules, "\n"));) {
		const char *address = strstr(line, " 0x");
		struct kernel_text text = { .start = address ? strtoull(address, NULL, 16) : 0 };

		text.module = strsep(&line, " ");
		text.size = line ? strtoull(line, NULL, 10) : 0;
		if (text.start && vec_push(&texts->all, text))
			return -ENOMEM;
	}
	return 0;
}

static struct kernel_text *text_named(struct kernel_texts *texts, struct kernel_text *last,
				      const char *module)
{
	if (!module)
		return texts->all.items;
	if (last && last->module && !strcmp(last->module, module))
		return last;
	vec_for_each(text, &texts->all)
		if (text->module && !strcmp(text->module, module))
			return text;
	return NULL;
}

/* Marks where a section begins or ends: it bounds a function, but names none. */
static bool is_marker(const char *name)
{
	static const char *const endings[] = { "_text_start", "_text_end", "_text_begin" };
	size_t length = strlen(name);

	if (name[0] == '$' || !strcmp(name, "_stext") || !strcmp(name, "_text"))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(endings) && !strncmp(name, "__", 2); i++)
		if (length > strlen(endings[i]) &&
		    !strcmp(name + length - strlen(endings[i]), endings[i]))
			return true;
	return false;
}

static void measure(struct kernel_text *text)
{
	struct listed_symbol *symbols = text->list.symbols.items;
	size_t count = text->list.symbols.count;
	size_t kept = 0;
	u64 end;

	if (!count) {
		text->size = 0;
		return;
	}
	symbol_list_sort(symbols, count);
	if (text->module)
		text->size = ALIGN_UP(symbols[count - 1].offset + 1, TEXT_ALIGNMENT);
	while (count && symbols[count - 1].offset >= text->size)
		count--;

	end = text->size;
	for (size_t i = count; i--;) {
		if (i + 1 < count && symbols[i + 1].offset > symbols[i].offset)
			end = symbols[i + 1].offset;
		symbols[i].size = end - symbols[i].offset;
	}
	for (size_t i = 0; i < count; i++)
		if (!is_marker(symbols[i].name))
			symbols[kept++] = symbols[i];
	text->list.symbols.count = kept;
}

int kallsyms_parse_symbols(struct kernel_texts *texts, char *kallsyms)
{
	struct kernel_text *text = NULL;
	struct line line;

	for (char *row; (row = strsep(&kallsyms, "\n"));) {
		if (!parse_line(row, &line))
			continue;
		text = text_named(texts, text, line.module);
		if (!text || !text->start || line.address < text->start)
			continue;
		if (!text->module && !strcmp(line.name, "_etext"))
			text->size = line.address - text->start;
		/* Beyond a module's size lies its init code, or the module loaded anew. */
		if (!strchr("tTwW", line.type) ||
		    (text->module && line.address - text->start >= text->size))
			continue;
		if (vec_push(&text->list.symbols,
			     (struct listed_symbol){ .offset = line.address - text->start,
						     .name = line.name,
						     .global = line.type == 'T' }))
			return -ENOMEM;
	}
	vec_for_each(each, &texts->all)
		measure(each);
	return 0;
}

void kernel_texts_free(struct kernel_texts *texts)
{
	vec_for_each(text, &texts->all)
		vec_free(&text->list.symbols);
	vec_free(&texts->all);
}

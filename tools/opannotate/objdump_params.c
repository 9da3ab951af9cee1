// SPDX-License-Identifier: GPL-2.0-or-later
/* Understands the options of objdump that scripts pass in --objdump-params. */
#include "libutil/command.h"
#include "tools/common/format.h"
#include "tools/opannotate/disassembler.h"

#define LONG_M "--disassembler-options"

/* These ask for what is done anyway. */
static const char *const needless[] = {
	"-d", "--disassemble", "-C", "--demangle", "-w", "--wide", "-z", "--disassemble-zeroes",
};

static void add_option(struct disassembly_style *style, const char *option)
{
	AUTO_FREE char *before = style->options;

	if (asprintf(&style->options, "%s%s%s", before ?: "", before ? "," : "", option) < 0)
		or_die(NULL);
}

static void add_flag(struct disassembly_style *style, const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(needless); i++)
		if (!strcmp(word, needless[i]))
			return;
	if (!strcmp(word, "--show-raw-insn"))
		style->raw_bytes = true;
	else if (!strcmp(word, "--no-show-raw-insn"))
		style->raw_bytes = false;
	else if (!strcmp(word, "-l") || !strcmp(word, "--line-numbers"))
		style->line_numbers = true;
	else
		die("objdump is not run, and '%s' has no counterpart; --objdump-params takes -M OPTIONS, -l and --show-raw-insn",
		    word);
}

void disassembly_style_add(struct disassembly_style *style, const char *params)
{
	AUTO_FREE char *copy = or_die(strdup(params));
	bool after_m = false;

	for (char *rest = copy, *word; (word = strsep(&rest, ", \t"));) {
		if (word[0] == '-') {
			size_t skip = !strncmp(word, LONG_M, strlen(LONG_M)) ? strlen(LONG_M) : 0;

			skip = word[1] == 'M' ? strlen("-M") : skip;
			after_m = skip;
			word += skip + (skip && word[skip] == '=');
		}
		if (*word && after_m)
			add_option(style, word);
		else if (*word)
			add_flag(style, word);
	}
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens images, and learns from binutils where their functions are. */
#pragma once

#include "selftest/unit/libsym/scratch.h"

#include "libsym/symbolizer.h"

#define AUTO_IMAGE CLEANUP(sym_image_closep)
#define NO_NAME "(none)"

static inline struct sym_image *open_wanted(struct sym_wanted wanted, struct sym_search search)
{
	struct sym_image *image = NULL;
	struct error error;

	search.cache = cache;
	if (sym_image_open(&image, &search, &wanted, &error))
		fail_msg("%s", error.text);
	return image;
}

/* The reason why it cannot be opened, which lasts until the next call. */
static inline const char *refusal(struct sym_wanted wanted, struct sym_search search)
{
	AUTO_IMAGE struct sym_image *image = NULL;
	static struct error error;

	search.cache = cache;
	assert_true(sym_image_open(&image, &search, &wanted, &error) < 0);
	return error.text;
}

static inline struct sym_image *open_as(enum sym_kind kind, const char *name)
{
	struct digest digest = digest_of_file(name);

	return open_wanted(
		(struct sym_wanted){ .kind = kind, .name = absolute(name), .digest = &digest },
		(struct sym_search){ .demangle = true });
}

static inline struct sym_image *open_program(const char *name)
{
	return open_as(SYM_FILE, name);
}

static inline const char *name_at(struct sym_image *image, u64 offset)
{
	const struct sym_symbol *symbol = sym_image_find(image, offset, 0, 0);

	return symbol ? symbol->name : NO_NAME;
}

static inline u64 hex_number(const char *text)
{
	char *end;
	u64 number = strtoull(text, &end, 16);

	assert_ptr_not_equal(end, text);
	return number;
}

static inline u64 offset_of(const char *file, const char *label)
{
	return hex_number(sh("objdump -dF --disassemble='%s' %s | "
			     "sed -n 's/^[0-9a-f]* <%s> (File Offset: \\(.*\\)):$/\\1/p'",
			     label, file, label));
}

static inline u64 address_of(const char *file, const char *symbol)
{
	return hex_number(sh("readelf -sW %s | awk '$NF == \"%s\" { print $2 }'", file, symbol));
}

static inline u64 section_offset(const char *file, const char *section)
{
	return hex_number(sh("readelf -SW %s | sed 's/.*] //' | awk '$1 == \"%s\" { print $4 }'",
			     file, section));
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* The numbers by which sample files name CPU types. Release 1.0 dropped some, and renumbered. */
#include "libquery/legacy/file.h"

#define ABSENT UINT32_MAX

static const struct {
	const char *type;
	u32 old, new; /* up to version 0x12, and in 0x13 */
} types[] = {
	{ "timer", 4, 4 },
	{ "x86-64/hammer", 10, 6 },
	{ "x86-64/family10", 44, 35 },
	{ "x86-64/family11h", 53, 42 },
	{ "x86-64/family12h", 63, 51 },
	{ "x86-64/family14h", 64, 52 },
	{ "x86-64/family15h", 65, 53 },
	{ "x86-64/generic", 81, 69 },
	{ "i386/core_2", 40, 32 },
	{ "i386/core_i7", 56, 44 },
	{ "i386/atom", 57, 45 },
	{ "i386/arch_perfmon", 52, 41 },
	{ "i386/nehalem", 59, 47 },
	{ "i386/westmere", 66, 54 },
	{ "i386/sandybridge", 69, 57 },
	{ "i386/ivybridge", 75, 63 },
	{ "i386/haswell", 79, 67 },
	{ "i386/broadwell", ABSENT, 77 },
	{ "i386/skylake", ABSENT, 80 },
	{ "arm/armv7", 51, 40 },
	{ "arm/armv7-ca9", 60, 48 },
	{ "arm/armv7-ca7", 77, 65 },
	{ "arm/armv7-ca15", 78, 66 },
	{ "arm/armv8-xgene", ABSENT, 76 },
	{ "arm/armv8-ca57", ABSENT, 78 },
	{ "arm/armv8-ca53", ABSENT, 79 },
	{ "arm/armv8-thunderx2", ABSENT, 87 },
	{ "ppc/e500", 36, 28 },
	{ "ppc/e500v2", 37, 29 },
	{ "ppc/e300", 49, 39 },
	{ "ppc64/power7", 54, 43 },
	{ "ppc64/power8", 83, 71 },
	{ "ppc64/power9", ABSENT, 85 },
};

const char *legacy_cpu_type(const struct legacy_header *header)
{
	for (size_t i = 0; i < ARRAY_SIZE(types) && header->cpu_type != ABSENT; i++)
		if (header->cpu_type == (header->version < 0x13 ? types[i].old : types[i].new))
			return types[i].type;
	return NULL;
}

u32 legacy_cpu_number(const char *type)
{
	for (size_t i = 0; type && i < ARRAY_SIZE(types); i++)
		if (!strcmp(types[i].type, type))
			return types[i].new;
	return types[0].new;
}

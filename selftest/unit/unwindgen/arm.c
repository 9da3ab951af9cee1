// SPDX-License-Identifier: GPL-2.0-or-later
/* The rules that are derived from stripped 32-bit ARM code and from .ARM.exidx. */
#include "selftest/unit/libsym/scratch.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "unwind/walker.h"
#include "unwindgen/compile.h"

#define TOOL "arm-linux-gnueabihf-"
#define IDIOMS " -Wl,--no-merge-exidx-entries selftest/unit/unwindgen/arm.s"
#define LR 14
#define IN_PLACE 0
#define ELSEWHERE 1

static char sources[PATH_MAX];
static struct elf_file image;
static struct blob table;

static void compile_table(void)
{
	blob_free(&table);
	assert_int_equal(unwind_table_compile(&table, &image, NULL, NULL), 0);
	assert_true(unwind_table_check(table.data, table.size));
}

/* Leaves "full" with its symbols and debug information, and compiles a table without them. */
static void build(const char *arguments)
{
	struct blob content;

	sh("cd '%s'; " TOOL "gcc-12 -g -D_GNU_SOURCE -I. -Iinclude %s -o %s", sources, arguments,
	   absolute("full"));
	sh(TOOL "strip full -o stripped");
	elf_file_close(&image);
	assert_int_equal(blob_from_path(&content, "stripped", BLOB_MUTABLE), 0);
	assert_int_equal(elf_file_open(&image, &content, NULL), 0);
	compile_table();
}

static const struct op_unwind_rule *rule_at(u32 address)
{
	static const struct op_unwind_rule none;
	size_t offset = elf_bytes_at(&image, address).data - (u8 *)image.content.data;

	return unwind_table_find(table.data, offset) ?: &none;
}

static const struct op_unwind_place *place_of(const struct op_unwind_rule *rule, int reg)
{
	const struct op_unwind_place *places = op_unwind_places(table.data) + rule->first_place;

	for (int i = 0; i < rule->nr_moves + rule->nr_saves; i++)
		if (places[i].reg == reg)
			return &places[i];
	return reg == LR && rule->return_address.base != LR ? &rule->return_address : NULL;
}

/* In the notation of unwind_arm.s. */
static void print_rule(FILE *out, const struct op_unwind_rule *rule)
{
	if (rule->kind != OP_UNWIND_CALL) {
		fputs(rule->kind == OP_UNWIND_ROOT ? "root" : "none", out);
		return;
	}
	fprintf(out, "r%d%+d", rule->frame.base, rule->frame.offset);
	for (int reg = 0; reg <= LR; reg++) {
		const struct op_unwind_place *place = place_of(rule, reg);

		if (rule->lost >> reg & 1)
			fprintf(out, " r%d?", reg);
		else if (place && place->load)
			fprintf(out, " r%d@%d", reg, place->offset);
		else if (place)
			fprintf(out, " r%d=r%d", reg, place->base);
	}
}

static void each_idiom_and_opcode_gives_its_rule(void **state UNUSED)
{
	struct cursor expected;

	build("-nostdlib -static" IDIOMS);
	expected = elf_section_bytes(&image, elf_section_named(&image, ".expected"));
	do {
		u32 address = cursor_uint(&expected, 4);
		const char *wanted = cursor_string(&expected);
		char found[256];
		FILE *out = fmemopen(found, sizeof(found), "w");

		print_rule(out, rule_at(address));
		fclose(out);
		if (strcmp(found, wanted) != 0)
			fail_msg("\"%s\" and not \"%s\" at %s", found, wanted,
				 sh(TOOL "addr2line -e full %x", address));
	} while (cursor_left(&expected));
}

static int our_slot(const struct op_unwind_rule *rule, int reg)
{
	const struct op_unwind_place *place = place_of(rule, reg);

	if (!place)
		return IN_PLACE;
	return place->load ? place->offset : ELSEWHERE;
}

static int their_slot(Dwarf_Frame *frame, int reg)
{
	Dwarf_Op memory[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, reg, memory, &ops, &count) || !count)
		return IN_PLACE;
	return count == 2 && ops[1].atom == DW_OP_plus_uconst ? (int)ops[1].number : ELSEWHERE;
}

/* We count from sp for as long as it is known, so a frame pointer's offset is not comparable. */
static bool agrees(const struct op_unwind_rule *rule, Dwarf_Frame *frame)
{
	Dwarf_Op *cfa;
	size_t count;

	assert_int_equal(dwarf_frame_cfa(frame, &cfa, &count), 0);
	for (int reg = 4; reg <= LR; reg++)
		if ((reg <= 11 || reg == LR) && our_slot(rule, reg) != their_slot(frame, reg))
			return false;
	return cfa->number != rule->frame.base || (int)cfa->number2 == rule->frame.offset;
}

/* gcc describes only the last step of an epilogue that releases a large frame in several. */
#define LIST_INSTRUCTIONS                                                                       \
	TOOL "objdump -d --no-show-raw-insn full | awk '/^ +[0-9a-f]+:/ && $2 !~ /^(\\.|nop)/ " \
	     "{ if (!late) print $1; late = $2 ~ /^add/ && $3 == \"sp,\" && $4 == \"sp,\" && "  \
	     "substr($5, 2) + 0 > 255 }' >addresses"

static void assert_agreement(void)
{
	AUTO_CLOSE int fd = open("full", O_RDONLY);
	Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
	AUTO_FCLOSE FILE *addresses = NULL;
	size_t described = 0, missing = 0;
	char line[32];

	sh("%s", LIST_INSTRUCTIONS);
	addresses = fopen("addresses", "r");
	while (fgets(line, sizeof(line), addresses)) {
		u32 address = strtoul(line, NULL, 16);
		const struct op_unwind_rule *rule = rule_at(address);
		AUTO_FREE Dwarf_Frame *frame = NULL;

		if (dwarf_cfi_addrframe(dwarf_getcfi(dwarf), address, &frame))
			continue;
		described++;
		if (rule->kind != OP_UNWIND_CALL)
			missing++;
		else if (!agrees(rule, frame))
			fail_msg("another rule than gcc's at %s",
				 sh(TOOL "addr2line -afe full %x", address));
	}
	dwarf_end(dwarf);
	assert_true(described > 1000);
	assert_in_range(missing, 0, described / 200);
}

#define LIBRARY " -shared -fPIC -fvisibility=hidden unwindgen/arm/?32.c unwind/*.c libutil/text.c"

static void stripped_code_gets_the_compilers_rules(void **state UNUSED)
{
	static const char *const builds[] = {
		"-mthumb -O2" LIBRARY, "-mthumb -Os" LIBRARY, "-mthumb -O0" LIBRARY,
		"-marm -O2" LIBRARY,   "-marm -O0" LIBRARY,
	};

	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		build(builds[i]);
		assert_agreement();
	}
}

/* The rule at the first call after a symbol. */
static const struct op_unwind_rule *rule_of_call_in(const char *name)
{
	const char *address = sh("awk '$2 == \"<%s>:\" { found = 1 } "
				 "found && $2 ~ /^blx?$/ { print $1; exit }' listing",
				 name);

	return rule_at(strtoul(address, NULL, 16));
}

static void both_roots_of_libc_are_found(void **state UNUSED)
{
	char arguments[3 * PATH_MAX];

	write_text("threads.c", "#include <pthread.h>\n"
				"static void *run(void *none) { return none; }\n"
				"int main(void) { pthread_t t; pthread_create(&t, 0, run, 0); }\n");
	snprintf(arguments, sizeof(arguments), "-O2 -static %s", absolute("threads.c"));
	build(arguments);
	sh(TOOL "objdump -d --no-show-raw-insn full >listing");
	assert_int_equal(rule_of_call_in("_start")->kind, OP_UNWIND_ROOT);
	assert_int_equal(rule_of_call_in("__libc_start_call_main")->kind, OP_UNWIND_CALL);
	assert_int_equal(rule_of_call_in("main")->kind, OP_UNWIND_CALL);
	assert_int_equal(rule_of_call_in("__clone")->kind, OP_UNWIND_ROOT);
	assert_int_equal(rule_of_call_in("start_thread")->kind, OP_UNWIND_CALL);
}

/* The damage adds up, until nothing but noise is left. */
static void damaged_code_gives_a_valid_table(void **state UNUSED)
{
	static const char *const names[] = { ".text", ".ARM.exidx", ".ARM.extab" };
	u64 seed = 1;

	build("-O2 -funwind-tables" IDIOMS LIBRARY);
	for (int round = 0; round < 300; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
			const GElf_Shdr *header = &elf_section_named(&image, names[i])->header;
			u8 *bytes = (u8 *)image.content.data + header->sh_offset;

			for (u64 left = 1 + header->sh_size * round / 20000; left; left--)
				bytes[random_below(&seed, header->sh_size)] =
					random_below(&seed, 256);
		}
		compile_table();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(each_idiom_and_opcode_gives_its_rule),
		SCRATCH_TEST(stripped_code_gets_the_compilers_rules),
		SCRATCH_TEST(both_roots_of_libc_are_found),
		SCRATCH_TEST(damaged_code_gives_a_valid_table),
	};

	return !getcwd(sources, sizeof(sources)) || cmocka_run_group_tests(tests, NULL, NULL);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Lines and code of the kernel and its modules, and what damaged line programs do. */
#include "selftest/unit/libsym/names.h"

#include "libsym/dwarf/line_program.h"
#include "libsym/dwarf/lines.h"

static const char *const here[] = { ".", NULL };

static struct sym_image *open_listed(enum sym_kind kind, const char *name, const char *build_id)
{
	struct listed_symbol symbols[] = { { 0, 0x100, "listed", true } };
	struct digest digest;

	assert_int_equal(image_cache_put_symbols(cache, symbols, ARRAY_SIZE(symbols), &digest), 0);
	return open_wanted(
		(struct sym_wanted){
			.kind = kind, .name = name, .digest = &digest, .build_id = build_id },
		(struct sym_search){ .image_path = here, .demangle = true });
}

static void a_module_is_relocated_and_its_init_code_is_not_mistaken(void **state UNUSED)
{
	AUTO_IMAGE struct sym_image *image = NULL, *other = NULL;
	struct sym_inlined chain[SYM_MAX_INLINED];
	u64 address;

	write_text("driver.cc",
		   "#define IN(name) __attribute__((section(name), aligned(64)))\n"
		   "extern \"C\" int printk(int);\n"
		   "inline int twice(int n) { return printk(n) * 2; }\n"
		   "IN(\".init.text\") int init(int n) { return twice(n) + twice(4); }\n"
		   "IN(\".text\") int work(int n) { return n + 1; }\n"
		   "IN(\".text.cold\") int cold(int n) { return twice(n) + 3; }\n");
	sh("g++ -O2 -g -c driver.cc && ld -r --build-id=0xabcdef01 driver.o -o driver.ko");
	image = open_listed(SYM_MODULE, "driver", "abcdef01");
	assert_string_equal(name_at(image, 0), "listed");
	assert_string_equal(sym_image_line(image, 0).file, absolute("driver.cc"));
	assert_int_equal(sym_image_line(image, 0).line, 5);
	assert_int_equal(sym_image_inlined(image, 0, chain), 0);
	assert_null(sym_image_line(image, 20).file);
	assert_false(sym_image_address(image, 0, &address));

	/* The call follows an instruction that aligns the stack. */
	assert_int_equal(*sym_image_code(image, 68, 5), 0xe8);
	assert_null(sym_image_code(image, 68, 64));
	assert_string_equal(sym_image_relocation(image, 68, 5), "printk");
	assert_null(sym_image_relocation(image, 64, 4));
	assert_int_equal(sym_image_line(image, 68).line, 3);
	assert_int_equal(sym_image_inlined(image, 68, chain), 1);
	assert_string_equal(chain[0].name, "twice(int)");
	assert_int_equal(chain[0].call.line, 6);

	other = open_listed(SYM_MODULE, "driver", "abcdef02");
	assert_null(sym_image_line(other, 0).file);
	assert_null(sym_image_code(other, 0, 1));
}

static void kallsyms_gets_its_lines_from_the_vmlinux_of_that_build(void **state UNUSED)
{
	AUTO_IMAGE struct sym_image *image = NULL, *other = NULL, *unknown = NULL;
	u64 address;

	write_text("kernel.s", "nop\n_stext: nop\nret\n");
	sh("as -g kernel.s -o kernel.o;"
	   "ld -e 0 --build-id=0xabcdef01 -Ttext-segment=0xffffffff81000000 kernel.o -o vmlinux");
	image = open_listed(SYM_KERNEL, "kallsyms", "abcdef01");
	assert_int_equal(sym_image_line(image, 1).line, 3);
	assert_int_equal(*sym_image_code(image, 1, 1), 0xc3);
	assert_true(sym_image_address(image, 0, &address));
	assert_int_equal(address, address_of("vmlinux", "_stext"));
	other = open_listed(SYM_KERNEL, "kallsyms", "abcdef02");
	assert_null(sym_image_line(other, 1).file);
	unknown = open_listed(SYM_KERNEL, "kallsyms", "");
	assert_null(sym_image_line(unknown, 1).file);
}

#define SET_ADDRESS(low) 0, 3, 2, low, 0x10
#define END_SEQUENCE 0, 1, 1
#define STEP(bytes, lines) (13 + (bytes)*14 + (lines) + 5)

/* The second sequence ends, with a row of no length, where the first begins. */
/* clang-format off */
static const u8 program[] = {
	48, 0, 0, 0, 2, 0, 19, 0, 0, 0, 1, 1, -5, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0,
	SET_ADDRESS(8), STEP(0, 6), 2, 4, END_SEQUENCE,
	SET_ADDRESS(0), STEP(0, 1), STEP(4, 1), STEP(4, 1), END_SEQUENCE, 1,
};
/* clang-format on */

static u32 line_at(const u8 *bytes, size_t size, u64 address)
{
	struct range everything = { 1, UINT64_MAX, 0, 0 };
	CLEANUP(line_table_free) struct line_table table = { 0 };
	const struct line_row *row;

	line_table_read(&table, cursor_over(bytes, size), &(range_list){ &everything, 1, 1 });
	row = line_table_find(&table, address);
	if (row)
		assert_true(row->address <= address);
	return row ? row->line : 0;
}

static void a_row_counts_only_within_its_sequence(void **state UNUSED)
{
	static const u32 lines[] = { 2, 2, 2, 2, 3, 3, 3, 3, 7, 7, 7, 7, 0 };

	assert_int_equal(line_at(program, sizeof(program), 0xfff), 0);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		assert_int_equal(line_at(program, sizeof(program), 0x1000 + i), lines[i]);
}

static void a_damaged_line_program_is_survived(void **state UNUSED)
{
	u64 seed = 1;

	for (size_t size = 0; size < sizeof(program); size++)
		assert_int_equal(line_at(program, size, 0x1000), 0);
	for (int round = 0; round < 20000; round++) {
		u8 damaged[sizeof(program)];

		memcpy(damaged, program, sizeof(program));
		for (int i = 0; i < 3; i++)
			damaged[random_below(&seed, sizeof(damaged))] = random_below(&seed, 256);
		line_at(damaged, sizeof(damaged), 0x1000 + random_below(&seed, 16));
	}
}

static void damaged_debug_sections_are_survived(void **state UNUSED)
{
	struct sym_inlined chain[SYM_MAX_INLINED];
	AUTO_BLOB struct blob good = { 0 };
	u64 seed = 1, start, end, code, with_lines = 0;

	write_text("program.c", "volatile int sink;\n"
				"static inline void add(int n) { while (n--) sink += n; }\n"
				"void _start(void) { add(sink); add(sink); }\n");
	sh("gcc -O2 -g -nostdlib -static -Wl,-z,noseparate-code program.c -o program");
	start = section_offset("program", ".debug_info");
	end = section_offset("program", ".symtab");
	code = section_offset("program", ".text");
	assert_int_equal(blob_from_path(&good, "program", BLOB_MUTABLE), 0);
	for (int round = 0; round < 500; round++) {
		u8 *byte = (u8 *)good.data + start + random_below(&seed, end - start), was = *byte;
		AUTO_IMAGE struct sym_image *image = NULL;

		*byte = random_below(&seed, 256);
		assert_int_equal(replace_file(AT_FDCWD, "bad", good.data, good.size, 0644, false),
				 0);
		*byte = was;
		image = open_program("bad");
		with_lines += sym_image_line(image, code).line > 0;
		for (u64 offset = code; offset < code + 64; offset += 4)
			sym_image_inlined(image, offset, chain);
	}
	assert_in_range(with_lines, 250, 499);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(a_module_is_relocated_and_its_init_code_is_not_mistaken),
		SCRATCH_TEST(kallsyms_gets_its_lines_from_the_vmlinux_of_that_build),
		cmocka_unit_test(a_row_counts_only_within_its_sequence),
		cmocka_unit_test(a_damaged_line_program_is_survived),
		SCRATCH_TEST(damaged_debug_sections_are_survived),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

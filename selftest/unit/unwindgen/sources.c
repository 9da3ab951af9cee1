// SPDX-License-Identifier: GPL-2.0-or-later
/* The rules that come from elsewhere than .eh_frame, on each machine, and damaged files. */
#include "selftest/unit/libsym/scratch.h"

#include "unwind/walker.h"
#include "unwindgen/compile.h"

static struct blob table;

static void compile(const char *name)
{
	AUTO_CLOSE int fd = open(name, O_RDONLY);

	blob_free(&table);
	assert_int_equal(unwind_table_compile_fd(&table, fd, -1, NULL), 0);
	assert_true(unwind_table_check(table.data, table.size));
}

/* Links assembly as "image", with its .text at file offset and address TEXT. */
#define TEXT 0x10000

static void assemble(const char *target, const char *options, const char *source)
{
	write_text("source.s", source);
	sh("clang -w --target=%s-linux-gnu -c source.s; ld.lld %s -Ttext=%#x source.o -o image",
	   target, options, TEXT);
	compile("image");
}

static const struct op_unwind_rule *rule_at(u64 address)
{
	static const struct op_unwind_rule none;
	AUTO_ELF struct elf_file file = { 0 };
	struct blob content;

	assert_int_equal(blob_from_path(&content, "image", BLOB_STABLE), 0);
	assert_int_equal(elf_file_open(&file, &content, NULL), 0);
	return unwind_table_find(table.data,
				 elf_bytes_at(&file, address).data - (u8 *)file.content.data)
		       ?: &none;
}

static u64 address_of_section(const char *name)
{
	return strtoull(sh("readelf -SW image | sed -n 's/.*] %s  *PROGBITS *//p'", name), NULL,
			16);
}

/* Where a rule has a register, from the stack pointer. */
static int saved_at(const struct op_unwind_rule *rule, int reg)
{
	const struct op_unwind_place *places = op_unwind_places(table.data) + rule->first_place;

	for (int i = 0; i < rule->nr_moves + rule->nr_saves; i++)
		if (places[i].reg == reg)
			return rule->frame.offset + places[i].offset;
	return -1;
}

/* Changes @count bytes at a time, most of them among those that are not padding. */
static void assert_damage_is_harmless(int count)
{
	AUTO_BLOB struct blob sound = { 0 };
	u64 seed = 1, compiled = 0;

	assert_int_equal(blob_from_path(&sound, "image", BLOB_STABLE), 0);
	for (int round = 0; round < 2000; round++) {
		struct blob content = { .data = malloc(sound.size), .size = sound.size };
		u8 *bytes = memcpy(content.data, sound.data, sound.size);
		AUTO_ELF struct elf_file file = { 0 };
		AUTO_BLOB struct blob result = { 0 };
		struct error error = { "" };

		for (int left = count; left;) {
			size_t at = random_below(&seed, sound.size - 1);

			left -= !!bytes[at];
			if (bytes[at])
				bytes[at + round % 2] = random_below(&seed, 256);
		}
		if (elf_file_open(&file, &content, &error) ||
		    unwind_table_compile(&result, &file, &file, &error)) {
			assert_true(error.text[0]);
			continue;
		}
		assert_true(unwind_table_check(result.data, result.size));
		compiled++;
	}
	assert_true(compiled > 500);
}

#define assert_frame(address, size)                                       \
	do {                                                              \
		assert_int_equal(rule_at(address)->kind, OP_UNWIND_CALL); \
		assert_int_equal(rule_at(address)->frame.offset, size);   \
	} while (0)

static void undescribed_plt_stubs_have_rules(void **state UNUSED)
{
	static const struct {
		const char *target, *call;
		int frames[6][2]; /* offsets in .plt, and the sizes of their frames */
	} cases[] = {
		{ "x86_64",
		  "call f@PLT",
		  { { 0, 16 }, { 6, 24 }, { 16, 8 }, { 22, 8 }, { 27, 16 } } },
		{ "i386", "call f@PLT", { { 0, 8 }, { 6, 12 }, { 16, 4 }, { 22, 4 }, { 27, 8 } } },
		{ "aarch64", "bl f", { { 0, 0 }, { 4, 16 }, { 16, 16 }, { 32, 0 }, { 44, 0 } } },
		{ "armv7", "bl f", { { 0, 0 }, { 4, 4 }, { 12, 4 }, { 32, 0 }, { 40, 0 } } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		u64 plt;

		assemble(cases[i].target, "-shared", cases[i].call);
		plt = address_of_section(".plt");
		for (int j = 0; j < 5; j++)
			assert_frame(plt + cases[i].frames[j][0], cases[i].frames[j][1]);
	}
}

/* The offsets are those of the kernel's signal frames. */
static void undescribed_signal_trampolines_have_rules(void **state UNUSED)
{
	static const struct {
		const char *target, *code;
		int pc, sp;
	} cases[] = {
		{ "x86_64", ".skip 4; mov $15, %rax; syscall", 168, 160 },
		{ "i386", ".skip 4; mov $173, %eax; int $0x80", 216, 188 },
		{ "i386", ".skip 4; pop %eax; mov $119, %eax; int $0x80", 60, 32 },
		{ "aarch64", "nop; mov x8, #139; svc #0", 568, 560 },
		{ "armv7", "nop; mov r7, #119; svc #0", 92, 84 },
		{ "armv7", ".syntax unified; .thumb; nop.w; mov.w r7, #173; svc #0", 220, 212 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct op_unwind_table *header;
		const struct op_unwind_rule *rule;

		assemble(cases[i].target, "-shared", cases[i].code);
		header = table.data;
		rule = rule_at(TEXT + 3);
		assert_int_equal(rule->kind, OP_UNWIND_SIGNAL);
		assert_ptr_equal(rule, rule_at(TEXT + 4));
		assert_int_equal(rule->frame.offset + rule->return_address.offset, cases[i].pc);
		assert_int_equal(saved_at(rule, op_unwind_abi(header->machine).sp), cases[i].sp);
	}
}

/* As its vdso describes it: r1 + 64 holds the address of the registers. */
static void powerpcs_signal_context_is_behind_a_pointer(void **state UNUSED)
{
	const struct op_unwind_rule *rule;

	assemble("powerpc", "-shared",
		 "nop; .cfi_startproc; .cfi_signal_frame; .cfi_return_column 67\n"
		 ".cfi_escape 0x0f, 7, 0x71, 0xc0, 0, 6, 0x23, 4, 6\n"
		 ".cfi_escape 0x10, 67, 7, 0x71, 0xc0, 0, 6, 0x23, 0x80, 1\n"
		 ".cfi_escape 0x10, 65, 7, 0x71, 0xc0, 0, 6, 0x23, 0x90, 1\n"
		 "sc; .cfi_endproc");
	rule = rule_at(TEXT + 4);
	assert_int_equal(rule->kind, OP_UNWIND_SIGNAL);
	assert_ptr_equal(rule, rule_at(TEXT + 3));
	assert_true(rule->frame.base == 1 && rule->frame.offset == 64 && rule->frame.load);
	assert_int_equal(rule->return_address.offset, 128);
	assert_int_equal(saved_at(rule, 1), 64 + 4);
	assert_int_equal(saved_at(rule, OP_UNWIND_PPC_LINK), 64 + 144);
}

static void debug_frame_and_signed_return_addresses_are_read(void **state UNUSED)
{
	assemble("aarch64", "-shared",
		 ".cfi_sections .debug_frame; .cfi_startproc; hint 25; .cfi_negate_ra_state\n"
		 "stp x29, x30, [sp, #-32]!; .cfi_def_cfa_offset 32; .cfi_offset 30, -24\n"
		 "nop; .cfi_endproc");
	assert_frame(TEXT + 4, 0);
	assert_frame(TEXT + 8, 32);
	assert_int_equal(rule_at(TEXT + 8)->return_address.offset, -24);
	assert_damage_is_harmless(4);
}

static void debug_frame_may_be_packed_either_way(void **state UNUSED)
{
	static const char *const formats[] = { "zlib", "zstd" };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		assemble(
			"i386", "-shared",
			".cfi_sections .debug_frame\n"
			".rept 50; .cfi_startproc; nop; .cfi_def_cfa_offset 12; nop; .cfi_endproc; .endr");
		sh("objcopy --compress-debug-sections=%s image; readelf -SW image | grep 'debug_frame.* C '",
		   formats[i]);
		compile("image");
		assert_frame(TEXT + 99, 12);
	}
	assert_damage_is_harmless(4);
}

static void a_gap_keeps_a_chain_only_if_prologues_show_it(void **state UNUSED)
{
	assemble("x86_64", "-shared",
		 ".rept 4; push %rbp; mov %rsp, %rbp; .skip 60; .endr\n"
		 ".cfi_startproc; .skip 64; .cfi_endproc\n"
		 ".rept 4; push %rbp; mov %rsp, %rbp; .skip 8188; .endr");
	assert_int_equal(rule_at(TEXT + 100)->kind, OP_UNWIND_CHAIN);
	assert_frame(TEXT + 256, 8);
	assert_int_equal(rule_at(TEXT + 400)->kind, OP_UNWIND_NO_RULE);
}

static void only_programs_and_loaders_begin_at_their_entry_point(void **state UNUSED)
{
	static const char *const sources[] = {
		".globl _start; _start: .cfi_startproc; .skip 16; .cfi_endproc",
		".globl _start; _start: .skip 16; .cfi_startproc; ret; .cfi_endproc",
	};

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		assemble("x86_64", "", sources[i]);
		assert_int_equal(rule_at(TEXT + 15)->kind, OP_UNWIND_ROOT);
		assemble("x86_64", "-shared -soname ld-linux.so.2", sources[i]);
		assert_int_equal(rule_at(TEXT + 15)->kind, OP_UNWIND_ROOT);
		assemble("x86_64", "-shared -soname linux-gate.so.1", sources[i]);
		assert_int_not_equal(rule_at(TEXT + 15)->kind, OP_UNWIND_ROOT);
	}
}

static void go_functions_have_rules_by_the_runtimes_table(void **state UNUSED)
{
	assemble(
		"x86_64", "-e 0",
		"text: .skip 96; .section .gopclntab, \"a\"\n"
		".macro function flags; .long 0, 0, 0, 0, 1, 0, 0, 0, 0, 0; .byte 0, \\flags, 0, 0\n"
		".endm\n"
		"h: .long 0xfffffff1; .byte 0, 0, 1, 8; .quad 3, 0, text, n - h, 0, 0, v - h, f - h\n"
		"n: .asciz \"main.f\"\n"
		"v: .byte 0, 2, 4, 48, 20, 47, 8, 0\n"
		"f: .long 0, 1f - f, 32, 2f - f, 64, 3f - f, 96\n"
		"1: function 0; 2: function 1; 3: function 2");
	assert_frame(TEXT + 3, 8);
	assert_frame(TEXT + 4, 32);
	assert_int_equal(saved_at(rule_at(TEXT + 4), 6), 16);
	assert_frame(TEXT + 24, 8);
	assert_int_equal(rule_at(TEXT + 40)->kind, OP_UNWIND_ROOT);
	assert_int_equal(rule_at(TEXT + 70)->kind, OP_UNWIND_CHAIN);
	assert_damage_is_harmless(4);
}

static void an_image_without_information_gets_an_empty_table(void **state UNUSED)
{
	static const char *const targets[] = { "x86_64", "riscv64" };

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		const struct op_unwind_table *header;

		assemble(targets[i], "-shared", "nop");
		header = table.data;
		assert_int_equal(header->nr_pages, 0);
		assert_int_equal(
			header->start_code,
			strtoul(sh("readelf -lW image | awk '/LOAD.* E /{print $2}'"), NULL, 16));
	}
}

static void damaged_eh_frame_gets_a_valid_table_or_a_message(void **state UNUSED)
{
	write_program();
	sh("gcc -O2 -s -Wl,-z,noseparate-code,-z,norelro program.c -o image");
	assert_damage_is_harmless(10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(undescribed_plt_stubs_have_rules),
		SCRATCH_TEST(undescribed_signal_trampolines_have_rules),
		SCRATCH_TEST(powerpcs_signal_context_is_behind_a_pointer),
		SCRATCH_TEST(debug_frame_and_signed_return_addresses_are_read),
		SCRATCH_TEST(debug_frame_may_be_packed_either_way),
		SCRATCH_TEST(a_gap_keeps_a_chain_only_if_prologues_show_it),
		SCRATCH_TEST(only_programs_and_loaders_begin_at_their_entry_point),
		SCRATCH_TEST(go_functions_have_rules_by_the_runtimes_table),
		SCRATCH_TEST(an_image_without_information_gets_an_empty_table),
		SCRATCH_TEST(damaged_eh_frame_gets_a_valid_table_or_a_message),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

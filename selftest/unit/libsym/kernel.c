// SPDX-License-Identifier: GPL-2.0-or-later
/* Names for the kernel and its modules. */
#include "libsym/backend.h"
#include "libsym/symbol_list.h"
#include "selftest/unit/libsym/names.h"

#include "libsym/elf/build_id.h"

static const struct sym_search nowhere;

static void a_symbol_list_keeps_bounds_and_the_best_alias(void **state UNUSED)
{
	struct listed_symbol symbols[] = {
		{ 0x40, 0x10, "last", false },	      { 0, 0x10, "_stext", true },
		{ 0, 0, "startup", false },	      { 0x20, 8, "__do_sys_pause", false },
		{ 0x20, 8, "__x64_sys_pause", true }, { 0x20, 8, "__sched_text_start", true },
	};
	AUTO_IMAGE struct sym_image *image = NULL;
	struct digest digest, again;
	struct sym_wanted wanted = { .kind = SYM_KERNEL, .name = "kallsyms", .digest = &digest };

	assert_int_equal(image_cache_put_symbols(cache, symbols, ARRAY_SIZE(symbols), &digest), 0);
	assert_int_equal(image_cache_put_symbols(cache, symbols, ARRAY_SIZE(symbols), &again), 0);
	assert_true(digest_equal(&digest, &again));
	image = open_wanted(wanted, nowhere);
	assert_string_equal(name_at(image, 0xf), "startup");
	assert_string_equal(name_at(image, 0x10), NO_NAME);
	assert_string_equal(name_at(image, 0x27), "__x64_sys_pause");
	assert_string_equal(name_at(image, 0x4f), "last");
	assert_string_equal(name_at(image, 0x50), NO_NAME);
	assert_ptr_equal(sym_image_find(image, 0x40, 0, 0), sym_image_find(image, 0x41, 0, 0));

	sh("rm images/*");
	assert_contains(refusal(wanted, nowhere), "not in the image cache");
	assert_int_equal(image_cache_put_symbols(cache, NULL, 0, &digest), 0);
	sym_image_close(image);
	image = open_wanted(wanted, nowhere);
	assert_string_equal(name_at(image, 0), NO_NAME);
	image_cache_put(cache, "OPSYMBOL\1\0\0\0\2\0\0\0", 16, &digest);
	assert_contains(refusal(wanted, nowhere), "damaged");
}

static void a_vmlinux_counts_from_stext_and_must_be_the_build(void **state UNUSED)
{
	struct sym_wanted wanted = { .kind = SYM_KERNEL,
				     .name = "vmlinux",
				     .build_id = "abcdef01" };
	AUTO_IMAGE struct sym_image *image = NULL, *cached = NULL;
	struct digest digest;

	write_text("kernel.s",
		   ".skip 64; _stext: .skip 16\n"
		   ".type schedule, @function; schedule: .skip 16; .size schedule, 16\n");
	sh("as kernel.s -o kernel.o;"
	   "ld -e 0 --build-id=0xabcdef01 -Ttext-segment=0xffffffff81000000 kernel.o -o vmlinux");
	image = open_wanted(wanted, nowhere);
	assert_string_equal(name_at(image, 16), "schedule");
	assert_int_equal(sym_image_find(image, 20, 0, 0)->offset, 16);
	assert_int_equal(sym_image_find(image, 20, 0, 0)->vma, address_of("vmlinux", "schedule"));
	wanted.build_id = "abcdef02";
	assert_contains(refusal(wanted, nowhere), "another build");

	digest = put_in_cache("vmlinux");
	sh("rm vmlinux");
	wanted.digest = &digest;
	cached = open_wanted(wanted, nowhere);
	assert_string_equal(name_at(cached, 16), "schedule");
}

static void build_module(const char *vermagic)
{
	write_text("module.s",
		   ".macro code section, name, align, size\n"
		   ".section \\section, \"ax\"; .balign \\align\n"
		   ".type \\name, @function; \\name: .skip \\size; .size \\name, \\size\n"
		   ".endm\n"
		   "code .text, work, 16, 20\n"
		   "code .init.text, init, 16, 100\n"
		   "code .exit.text, fini, 16, 10\n"
		   "code .text.unlikely, cold, 8, 4\n"
		   ".section .note.gnu.build-id, \"a\", @note\n"
		   ".long 4, 4, 3; .asciz \"GNU\"; .byte 0xab, 0xcd, 0xef, 1\n"
		   ".section .modinfo, \"a\"\n");
	sh("echo '.asciz \"vermagic=%s\"' | cat module.s - | as -o my-driver.ko", vermagic);
}

static void a_module_is_laid_out_as_the_loader_does(void **state UNUSED)
{
	static const char *const packers[] = { "true", "xz -C crc32", "zstd -q --rm", "gzip" };
	struct sym_wanted wanted = { .kind = SYM_MODULE,
				     .name = "my_driver",
				     .build_id = "abcdef01" };
	const struct sym_search search = { .root = "root" };

	build_module("6.1.0 SMP mod_unload ");
	for (size_t i = 0; i < ARRAY_SIZE(packers); i++) {
		AUTO_IMAGE struct sym_image *image = NULL;

		sh("rm -rf root; dir=root/lib/modules/6.1.0/kernel; mkdir -p $dir; cp *.ko $dir;"
		   "%s $dir/*.ko",
		   packers[i]);
		image = open_wanted(wanted, search);
		assert_string_equal(name_at(image, 19), "work");
		assert_string_equal(name_at(image, 20), NO_NAME);
		assert_string_equal(name_at(image, 32), "fini");
		assert_string_equal(name_at(image, 48), "cold");
	}
	wanted.build_id = "abcdef02";
	assert_contains(refusal(wanted, search), "another build");
	wanted.build_id = "";
	assert_contains(refusal(wanted, search), "build id");
}

static void a_kernel_without_unloading_drops_exit_code(void **state UNUSED)
{
	const char *const folders[] = { ".", NULL };
	AUTO_IMAGE struct sym_image *image = NULL;

	build_module("6.1.0 SMP ");
	image = open_wanted((struct sym_wanted){ .kind = SYM_MODULE,
						 .name = "my_driver",
						 .build_id = "abcdef01" },
			    (struct sym_search){ .image_path = folders });
	assert_string_equal(name_at(image, 24), "cold");
}

static void build_ids_come_from_files_and_from_notes(void **state UNUSED)
{
	static const struct {
		u32 header[3];
		char rest[12];
	} notes[] = { { { 6, 4, 3 }, "Linux\0\0\0abc" },
		      { { 4, 8, 3 }, "GNU\0\1\2\3\4\5\6\7\377" } };
	AUTO_FREE char *of_notes = NULL, *of_file = NULL;
	struct error error;

	assert_int_equal(sym_build_id_of_notes(notes, sizeof(notes) - 1, &of_notes), -ENODATA);
	assert_int_equal(sym_build_id_of_notes(notes, sizeof(notes), &of_notes), 0);
	assert_string_equal(of_notes, "01020304050607ff");

	build_module("");
	sh("as /dev/null -o plain.o");
	assert_int_equal(sym_build_id("plain.o", &of_file, &error), -ENODATA);
	assert_int_equal(sym_build_id("module.s", &of_file, &error), -ENOEXEC);
	assert_contains(error.text, "module.s: it is not an ELF file");
	assert_int_equal(sym_build_id("my-driver.ko", &of_file, &error), 0);
	assert_string_equal(of_file, "abcdef01");
}

static void merged_kernel_functions_show_all_their_names(void **state UNUSED)
{
	struct listed_symbol symbols[] = {
		{ 0x10, 0x10, "zone_show", false },	  { 0x10, 0x10, "node_show", false },
		{ 0x20, 0x10, "__x64_sys_getpid", true }, { 0x20, 0x10, "__do_sys_getpid", false },
		{ 0x30, 0x10, "memcpy", true },		  { 0x30, 0x10, "__pi_memcpy", true },
	};
	const struct sym_wanted wanted = { .kind = SYM_KERNEL, .name = "kallsyms" };
	AUTO_IMAGE struct sym_image *image = NULL;
	struct blob list;

	assert_int_equal(symbol_list_build(&list, symbols, ARRAY_SIZE(symbols)), 0);
	assert_int_equal(list_image_open(&image, &list, &(struct sym_search){ 0 }, &wanted, NULL),
			 0);
	assert_string_equal(name_at(image, 0x18), "node_show | zone_show");
	assert_string_equal(name_at(image, 0x28), "__x64_sys_getpid");
	assert_string_equal(name_at(image, 0x38), "memcpy");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(a_symbol_list_keeps_bounds_and_the_best_alias),
		SCRATCH_TEST(merged_kernel_functions_show_all_their_names),
		SCRATCH_TEST(a_vmlinux_counts_from_stext_and_must_be_the_build),
		SCRATCH_TEST(a_module_is_laid_out_as_the_loader_does),
		SCRATCH_TEST(a_kernel_without_unloading_drops_exit_code),
		SCRATCH_TEST(build_ids_come_from_files_and_from_notes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

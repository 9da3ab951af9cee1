// SPDX-License-Identifier: GPL-2.0-or-later
/* Names from an ELF file's own content. */
#include "selftest/unit/libsym/names.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/auxv.h>

static void every_layout_gives_the_function_and_its_bounds(void **state UNUSED)
{
	static const char *const options[] = {
		"-pie",
		"-no-pie",
		"-fuse-ld=gold",
		"-fuse-ld=lld",
		"-fuse-ld=lld -no-pie",
		"-Wl,-z,noseparate-code",
		"-static",
		"-static-pie",
		"-m32",
		"-m32 -fuse-ld=lld",
	};

	write_program();
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		AUTO_IMAGE struct sym_image *image = NULL;
		const struct sym_symbol *hot;
		u64 offset;

		sh("gcc -O1 -fPIE %s program.c -o program", options[i]);
		image = open_program("program");
		offset = offset_of("program", "hot");
		hot = sym_image_find(image, offset + 1, 0, 0);
		assert_string_equal(name_at(image, offset), "hot");
		assert_int_equal(hot->offset, offset);
		assert_int_equal(hot->vma, address_of("program", "hot"));
		assert_ptr_equal(sym_image_find(image, offset + hot->size - 1, 0, 0), hot);
		assert_ptr_not_equal(sym_image_find(image, offset + hot->size, 0, 0), hot);
		assert_ptr_not_equal(sym_image_find(image, offset - 1, 0, 0), hot);
		assert_null(sym_image_find(image, UINT64_MAX, 0, 0));
	}
}

static void foreign_programs_are_named(void **state UNUSED)
{
	static const char *const targets[] = { "thumbv7-linux-gnueabi", "aarch64-linux-gnu",
					       "aarch64_be-linux-gnu", "powerpc-linux-gnu" };

	write_text("two.c", "int first(int x) { return x * 3; }\n"
			    "int second(int x) { return x + 0x12345678; }\n");
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		AUTO_IMAGE struct sym_image *image = NULL;
		u64 text, second;

		sh("clang --target=%s -O1 -c two.c; ld.lld -shared two.o -o two.so", targets[i]);
		image = open_program("two.so");
		text = section_offset("two.so", ".text");
		second = text + address_of("two.so", "second") - address_of("two.so", "first");
		assert_string_equal(name_at(image, text), "first");
		assert_string_equal(name_at(image, second - 1), "first");
		assert_string_equal(name_at(image, second), "second");
	}
}

static void assembly_is_bounded_by_what_is_known(void **state UNUSED)
{
	static const struct {
		u64 offset;
		const char *name;
	} expected[] = {
		{ 0, "outer" },	 { 8, "inner" },     { 12, "outer" },	 { 16, "outer" },
		{ 24, NO_NAME }, { 32, "sizeless" }, { 47, "sizeless" }, { 48, "framed" },
		{ 56, NO_NAME }, { 64, "last" },     { 71, "last" },	 { 72, NO_NAME },
	};
	AUTO_IMAGE struct sym_image *image = NULL;
	u64 text;

	write_text("code.s", ".macro function name, size\n"
			     ".type \\name, @function; .size \\name, \\size; \\name:\n"
			     ".endm\n"
			     "function outer, 24; .skip 8\n"
			     "function inner, 4; .skip 8\n"
			     "label: .skip 16\n"
			     ".globl sizeless; sizeless: .skip 16\n"
			     "framed: .cfi_startproc; .skip 8; .cfi_endproc; .skip 8\n"
			     "last: .skip 8\n");
	sh("gcc -shared -nostdlib code.s -o code.so; strip code.so -o stripped.so");
	text = section_offset("code.so", ".text");
	image = open_program("code.so");
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_string_equal(name_at(image, text + expected[i].offset), expected[i].name);

	/* Among dynamic symbols alone, nothing says where "sizeless" ends. */
	sym_image_close(image);
	image = open_program("stripped.so");
	assert_string_equal(name_at(image, text + 64), NO_NAME);
}

static void the_public_alias_is_chosen(void **state UNUSED)
{
	write_text("versions", "OLD { }; NEW { };");
	write_text("alias.c", "int __lib_grab(void) { return 1; }\n"
			      "int grab(void) __attribute__((weak, alias(\"__lib_grab\")));\n"
			      "static int g(void) __attribute__((used, alias(\"__lib_grab\")));\n"
			      "__asm__(\".symver __lib_grab, get@OLD\");\n"
			      "int __impl(void) { return 2; }\n"
			      "__asm__(\".symver __impl, drop@@NEW\");\n");
	sh("gcc -g -shared -fPIC -Wl,--version-script=versions alias.c -o full; strip full -o stripped");
	for (int stripped = 0; stripped < 2; stripped++) {
		AUTO_IMAGE struct sym_image *image = open_program(stripped ? "stripped" : "full");

		assert_string_equal(name_at(image, address_of("full", "__lib_grab")), "grab");
		assert_string_equal(name_at(image, address_of("full", "__impl")), "drop");
	}
}

/* The file offset that the first call in @caller leads to. */
static u64 callee_of(const char *file, const char *caller)
{
	return hex_number(sh("objdump -dF --disassemble=%s %s | "
			     "sed -n '/get_pc_thunk/d; s/.*call.*File Offset: \\(.*\\))$/\\1/p'",
			     caller, file));
}

static void plt_stubs_are_named_after_their_targets(void **state UNUSED)
{
	static const char *const options[] = {
		"",
		"-Wl,-z,now",
		"-no-pie",
		"-fuse-ld=gold",
		"-fuse-ld=lld",
		"-m32",
		"-m32 -no-pie",
		"-m32 -fuse-ld=lld",
		"-Wl,-z,ibtplt",
		"-fuse-ld=lld -Wl,-z,force-ibt",
		"-static",
		"-static-pie",
		"-static -fuse-ld=lld",
		"-static -m32",
	};

	write_text("calls.c",
		   "int getpid(void), getppid(void);\n"
		   "static int real(void) { return 1; }\n"
		   "static void *choose(void) { return real; }\n"
		   "int chosen(void) __attribute__((ifunc(\"choose\")));\n"
		   "int plain(void) { return getpid() + 1; }\n"
		   "int through_got(void) { return getppid() + 1; }\n"
		   "int indirect(void) { return chosen() + 1; }\n"
		   "int main(void) { int (*volatile taken)(void) = getppid; return taken(); }\n");
	sh("gcc -O1 -fPIC -c calls.c -o 64.o; gcc -m32 -O1 -fPIC -c calls.c -o 32.o");
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		AUTO_IMAGE struct sym_image *image = NULL;

		sh("gcc %s %d.o -o calls 2>warnings", options[i],
		   strstr(options[i], "-m32") ? 32 : 64);
		image = open_program("calls");
		assert_string_equal(name_at(image, callee_of("calls", "indirect")), "chosen@plt");
		assert_string_equal(name_at(image, offset_of("calls", "choose")), "choose");
		if (strstr(options[i], "-static"))
			continue;
		assert_string_equal(name_at(image, callee_of("calls", "plain") + 7), "getpid@plt");
		assert_string_equal(name_at(image, callee_of("calls", "through_got")),
				    "getppid@plt");
		assert_string_not_equal(name_at(image, section_offset("calls", ".plt")), "_init");
	}
}

static void a_resolver_is_not_taken_for_its_function(void **state UNUSED)
{
	AUTO_IMAGE struct sym_image *image = NULL;

	write_text("ifunc.c", "static void *choose(void) { return 0; }\n"
			      "int chosen(void) __attribute__((ifunc(\"choose\")));\n");
	sh("gcc -shared -s -fPIC ifunc.c -o ifunc.so");
	image = open_program("ifunc.so");
	assert_string_equal(name_at(image, address_of("ifunc.so", "chosen")), "chosen@ifunc");
}

static void stripped_code_is_grouped_by_its_frame(void **state UNUSED)
{
	static const char *const files[] = { "stripped", "headless" };

	write_program();
	/* The second has zeros for e_shoff, and for e_shnum and e_shstrndx. */
	sh("gcc -O1 -rdynamic program.c -o full; strip full -o stripped; cp stripped headless;"
	   "head -c 8 /dev/zero | dd of=headless bs=1 seek=40 conv=notrunc status=none;"
	   "head -c 4 /dev/zero | dd of=headless bs=1 seek=60 conv=notrunc status=none");
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		AUTO_IMAGE struct sym_image *image = open_program(files[i]);
		u64 offset = offset_of("full", "hot");
		char name[64];

		snprintf(name, sizeof(name), "%s+0x%" PRIx64, files[i], address_of("full", "hot"));
		assert_string_equal(name_at(image, offset + 3), name);
		assert_true(sym_image_find(image, offset, 0, 0)->synthetic);
		assert_string_equal(name_at(image, offset_of("full", "main")), "main");
		assert_string_equal(name_at(image, offset_of("full", "frame_dummy")), NO_NAME);
	}
}

static void copied_text_counts_from_the_code_segment(void **state UNUSED)
{
	AUTO_IMAGE struct sym_image *image = NULL;
	u64 start;

	write_program();
	sh("gcc -fuse-ld=lld program.c -o program");
	start = hex_number(sh("readelf -lW program | awk '/LOAD.* R E / { print $3 }'"));
	image = open_as(SYM_TEXT_COPY, "program");
	assert_string_equal(name_at(image, address_of("program", "hot") - start), "hot");
}

static void the_vdso_is_named(void **state UNUSED)
{
	const Elf64_Ehdr *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);
	size_t size = vdso->e_shoff + vdso->e_shnum * vdso->e_shentsize;
	AUTO_IMAGE struct sym_image *image = NULL;
	struct digest digest;

	assert_int_equal(image_cache_put(cache, vdso, size, &digest), 0);
	image = open_wanted((struct sym_wanted){ .name = "[vdso]", .digest = &digest },
			    (struct sym_search){ 0 });
	assert_string_equal(
		name_at(image, hex_number(sh("nm -D images/* | grep ' __vdso_clock_gettime@'"))),
		"clock_gettime");
}

static void names_are_demangled_on_request(void **state UNUSED)
{
	AUTO_IMAGE struct sym_image *image = NULL, *raw = NULL;
	struct digest digest;
	u64 offset;

	write_program();
	sh("gcc -DNAME=_ZN4shop5totalEi program.c -o program");
	digest = put_in_cache("program");
	offset = offset_of("program", "_ZN4shop5totalEi");
	image = open_program("program");
	raw = open_wanted((struct sym_wanted){ .name = "/gone", .digest = &digest },
			  (struct sym_search){ .demangle = false });
	assert_string_equal(name_at(image, offset), "shop::total(int)");
	assert_string_equal(name_at(raw, offset), "_ZN4shop5totalEi");
}

static void damaged_files_get_a_message_or_names(void **state UNUSED)
{
	const struct sym_search search = { .cache = cache, .demangle = true };
	AUTO_BLOB struct blob good = { 0 };
	struct digest digest;
	struct sym_wanted wanted = { .name = "/gone", .digest = &digest };
	u64 seed = 1, text, opened = 0;

	write_program();
	sh("gcc -Wl,-z,noseparate-code,-z,norelro program.c -o program");
	text = section_offset("program", ".init");
	assert_int_equal(blob_from_path(&good, "program", BLOB_MUTABLE), 0);
	for (size_t size = 4; size < good.size; size += 397) {
		image_cache_put(cache, good.data, size, &digest);
		assert_contains(refusal(wanted, search), "truncated");
	}
	image_cache_put(cache, "#!/bin/sh\n", 10, &digest);
	assert_contains(refusal(wanted, search), "not an ELF file");

	for (int round = 0; round < 500; round++) {
		AUTO_FREE u8 *bad = memcpy(malloc(good.size), good.data, good.size);
		AUTO_IMAGE struct sym_image *image = NULL;
		struct error error = { "" };

		for (int i = 0; i < 30; i++)
			bad[random_below(&seed, good.size)] = random_below(&seed, 256);
		image_cache_put(cache, bad, good.size, &digest);
		if (sym_image_open(&image, &search, &wanted, &error))
			assert_contains(error.text, "no symbols for /gone: it");
		opened += !!image;
		for (u64 offset = text; image && offset < text + 512; offset += 8)
			name_at(image, offset);
	}
	assert_true(opened > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(every_layout_gives_the_function_and_its_bounds),
		SCRATCH_TEST(foreign_programs_are_named),
		SCRATCH_TEST(assembly_is_bounded_by_what_is_known),
		SCRATCH_TEST(the_public_alias_is_chosen),
		SCRATCH_TEST(plt_stubs_are_named_after_their_targets),
		SCRATCH_TEST(a_resolver_is_not_taken_for_its_function),
		SCRATCH_TEST(stripped_code_is_grouped_by_its_frame),
		SCRATCH_TEST(copied_text_counts_from_the_code_segment),
		SCRATCH_TEST(the_vdso_is_named),
		SCRATCH_TEST(names_are_demangled_on_request),
		SCRATCH_TEST(damaged_files_get_a_message_or_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

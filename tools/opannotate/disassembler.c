// SPDX-License-Identifier: GPL-2.0-or-later
/* Drives libopcodes over bytes that libsym supplies, so that libbfd never opens the file. */
#include "tools/opannotate/disassembler.h"

#define PACKAGE "oprofile" /* bfd.h insists on one */
#include <dis-asm.h>
#include <elf.h>
#include <inttypes.h>
#include <stdarg.h>

#include "libsym/dwarf/lines.h"
#include "libutil/cursor.h"
#include "tools/common/format.h"

static const struct architecture {
	u16 machine;
	u8 word_size;
	u8 unit; /* the size of the shortest instruction */
	enum bfd_architecture arch;
	unsigned long mach;
} architectures[] = {
	{ EM_X86_64, 8, 1, bfd_arch_i386, bfd_mach_x86_64 },
	{ EM_X86_64, 4, 1, bfd_arch_i386, bfd_mach_x64_32 },
	{ EM_386, 4, 1, bfd_arch_i386, bfd_mach_i386_i386 },
	{ EM_AARCH64, 8, 4, bfd_arch_aarch64, bfd_mach_aarch64 },
	{ EM_ARM, 4, 2, bfd_arch_arm, bfd_mach_arm_unknown },
	{ EM_PPC, 4, 4, bfd_arch_powerpc, bfd_mach_ppc },
	{ EM_PPC64, 8, 4, bfd_arch_powerpc, bfd_mach_ppc64 },
};

struct disassembler {
	struct disassemble_info info;
	disassembler_ftype decode;
	const struct architecture *architecture;
	const struct profile_symbol *function;
	u64 done;		/* bytes of it */
	char *options[2];	/* on ARM, the second is for Thumb */
	const char *relocation; /* what the current instruction refers to, in a module */

	FILE *stream; /* into @text */
	char *text;
	size_t text_size;
};

PRINTF(2, 3) static int put(void *stream, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vfprintf(stream, format, args);
	va_end(args);
	return length;
}

#ifdef UNSTYLED_OPCODES /* before binutils 2.39 */
#define PRINTERS put
#else
#define PRINTERS put, put_styled

PRINTF(3, 4)
static int put_styled(void *stream, enum disassembler_style style UNUSED, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vfprintf(stream, format, args);
	va_end(args);
	return length;
}
#endif

static void put_address(bfd_vma vma, struct disassemble_info *info)
{
	struct disassembler *self = info->application_data;
	const struct profile_symbol *function = self->function;
	u64 offset = function->offset + (vma - function->vma);
	const struct sym_symbol *target = sym_image_find(function->contents, offset, 0, 0);

	/* What the file holds there is a placeholder. */
	if (self->relocation) {
		fprintf(self->stream, "<%s>", TAKE_PTR(self->relocation));
		return;
	}
	fprintf(self->stream, "%" PRIx64, (u64)vma);
	/* In another segment, offsets and addresses are a different distance apart. */
	if (!target || target->vma + (offset - target->offset) != vma)
		return;
	fprintf(self->stream, " <%s", target->name);
	if (offset != target->offset)
		fprintf(self->stream, "+0x%" PRIx64, offset - target->offset);
	fputc('>', self->stream);
}

static const struct architecture *architecture_of(const struct sym_machine *machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++)
		if (architectures[i].machine == machine->type &&
		    architectures[i].word_size == machine->word_size)
			return &architectures[i];
	return NULL;
}

/* ARM's disassembler takes the instruction set from the options, where it has no symbols. */
static void set_options(struct disassembler *self, const char *given)
{
	static const char *const modes[] = { "no-force-thumb", "force-thumb" };

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		if (self->architecture->machine != EM_ARM)
			self->options[i] = given ? or_die(strdup(given)) : NULL;
		else if (asprintf(&self->options[i], "%s%s%s", modes[i], given ? "," : "",
				  given ?: "") < 0)
			or_die(NULL);
	}
	self->info.disassembler_options = self->options[0];
}

static void set_machine(struct disassembler *self, const struct sym_machine *machine)
{
	struct disassemble_info *info = &self->info;
	bool little_code = machine->type == EM_AARCH64 ||
			   (machine->type == EM_ARM && (machine->flags & EF_ARM_BE8));

	info->flavour = bfd_target_elf_flavour;
	info->arch = self->architecture->arch;
	info->mach = self->architecture->mach;
	info->endian = machine->big_endian ? BFD_ENDIAN_BIG : BFD_ENDIAN_LITTLE;
	info->endian_code = little_code ? BFD_ENDIAN_LITTLE : info->endian;
}

struct disassembler *disassembler_open(const struct profile_symbol *function,
				       const struct disassembly_style *style, const char **why)
{
	const struct architecture *architecture;
	disassembler_ftype decode = NULL;
	struct sym_machine machine;
	struct disassembler *self;
	const u8 *code = NULL;

	if (function->contents)
		code = sym_image_code(function->contents, function->offset, function->size);
	*why = "its code is not available";
	if (!code || !sym_image_machine(function->contents, &machine))
		return NULL;
	architecture = architecture_of(&machine);
	if (architecture)
		decode = disassembler(architecture->arch, machine.big_endian, architecture->mach,
				      NULL);
	*why = "this build of opannotate has no disassembler for its architecture";
	if (!decode)
		return NULL;

	self = or_die(malloc(sizeof(*self)));
	*self = (struct disassembler){ .decode = decode,
				       .architecture = architecture,
				       .function = function };
	self->stream = or_die(open_memstream(&self->text, &self->text_size));
	init_disassemble_info(&self->info, self->stream, PRINTERS);
	self->info.application_data = self;
	self->info.print_address_func = put_address;
	self->info.buffer = (bfd_byte *)code;
	self->info.buffer_vma = function->vma;
	self->info.buffer_length = function->size;
	set_machine(self, &machine);
	set_options(self, style->options);
	disassemble_init_for_target(&self->info);
	return self;
}

void disassembler_close(struct disassembler *self)
{
	if (!self)
		return;
	disassemble_free_target(&self->info);
	fclose(self->stream);
	free(self->text);
	free(self->options[0]);
	free(self->options[1]);
	free(self);
}

static size_t put_data(struct disassembler *self, const struct instruction *at, size_t size)
{
	static const char *const directives[] = { [1] = ".byte", [2] = ".short", [4] = ".word" };
	struct cursor bytes = cursor_over(at->bytes, self->function->size - self->done);

	while (size > bytes.size || at->vma % size)
		size /= 2;
	bytes.big_endian = self->info.endian == BFD_ENDIAN_BIG;
	rewind(self->stream);
	fprintf(self->stream, "%s\t0x%0*" PRIx64, directives[size], (int)size * 2,
		cursor_uint(&bytes, size));
	return size;
}

static int decode_once(struct disassembler *self, u64 vma, enum sym_encoding encoding)
{
	rewind(self->stream);
	if (self->architecture->machine == EM_ARM)
		self->info.disassembler_options = self->options[encoding == SYM_THUMB];
	return self->decode(vma, &self->info);
}

static size_t put_instruction(struct disassembler *self, const struct instruction *at)
{
	struct sym_image *image = self->function->contents;
	enum sym_encoding encoding = sym_image_encoding(image, at->offset);
	int size;

	if (encoding == SYM_DATA)
		return put_data(self, at, 4);
	size = decode_once(self, at->vma, encoding);
	if (size <= 0 || (u64)size > self->function->size - self->done)
		return put_data(self, at, self->architecture->unit);
	/* Only now is it known how far the instruction reaches. */
	self->relocation = sym_image_relocation(image, at->offset, size);
	if (self->relocation)
		decode_once(self, at->vma, encoding);
	if (self->relocation)
		fprintf(self->stream, "\t<%s>", TAKE_PTR(self->relocation));
	return size;
}

bool disassembler_next(struct disassembler *self, struct instruction *instruction)
{
	if (self->done == self->function->size)
		return false;
	*instruction = (struct instruction){
		.offset = self->function->offset + self->done,
		.vma = self->function->vma + self->done,
		.bytes = self->info.buffer + self->done,
	};
	instruction->size = put_instruction(self, instruction);
	fputc('\0', self->stream);
	if (fflush(self->stream))
		or_die(NULL);
	instruction->text = self->text;
	self->done += instruction->size;
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* opimport: rewrites one sample file of the original OProfile for this machine. */
#include <inttypes.h>

#include "libquery/legacy/file.h"
#include "libsym/blob.h"
#include "libutil/command.h"
#include "libutil/file.h"
#include "libutil/text.h"
#include "tools/common/format.h"

#define MAX_ABI_SIZE 65536
#define SPACES " \t\r\n"

static char *abi, *output;
static int force, verbose;

static struct poptOption options[] = {
	{ "abi", 'a', POPT_ARG_STRING, &abi, 0,
	  "Check the input against this file of the machine that wrote it", "FILE" },
	{ "output", 'o', POPT_ARG_STRING, &output, 0, "Write here; it may be the input", "FILE" },
	{ "force", 'f', POPT_ARG_NONE, &force, 0, "Convert even if the input and --abi disagree",
	  NULL },
	{ "verbose", 'V', POPT_ARG_NONE, &verbose, 0, "Say what the input holds", NULL },
	POPT_TABLEEND
};

static u64 abi_value(const char *text, const char *name)
{
	AUTO_FREE char *copy = or_die(strdup(text));
	char *rest, *word = strtok_r(copy, SPACES, &rest);
	u64 value;

	while (word && strcasecmp(word, name) != 0)
		word = strtok_r(NULL, SPACES, &rest);
	word = word ? strtok_r(NULL, SPACES, &rest) : NULL;
	if (!word || parse_u64(word, 10, &value))
		die("%s has no line '%s NUMBER'; give the file 'abi' of the session directory, or leave --abi out",
		    abi, name);
	return value;
}

static const char *byte_order(bool big_endian)
{
	return big_endian ? "big-endian" : "little-endian";
}

/* The file tells its own layout, so another one means that the two were mixed up. */
static void check_abi(const char *input, const struct legacy_file *file)
{
	AUTO_CLOSE int fd = open_regular(AT_FDCWD, abi);
	AUTO_FREE char *text = NULL;
	int ret = fd < 0 ? fd : read_fd(fd, MAX_ABI_SIZE, &text, NULL);
	bool big_endian;
	u64 size;

	if (ret)
		die("cannot read %s: %s", abi,
		    ret == -ENOEXEC ? "it is not a regular file" : strerror(-ret));
	big_endian = !abi_value(text, "little_endian");
	size = abi_value(text, "sizeof_struct_opd_header");
	if (big_endian != file->nodes.big_endian || size != file->header_size)
		die("%s is %s with a header of %zu bytes, but %s says %s and %" PRIu64
		    "; add --force to go by the file itself",
		    input, byte_order(file->nodes.big_endian), file->header_size, abi,
		    byte_order(big_endian), size);
}

static void write_output(const struct buffer *bytes)
{
	const char *name = basename(output);
	AUTO_FREE char *above = or_die(strndup(output, name - output));
	AUTO_CLOSE int folder = open(above[0] ? above : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	int ret = folder < 0 ? -errno : 0;
	struct stat status;

	if (!lstat(output, &status) && !S_ISREG(status.st_mode))
		die("cannot write to %s: it is not a regular file", output);
	ret = ret
		      ?: replace_file(folder, name, bytes->bytes.items, bytes->bytes.count, 0644,
				      false);
	if (ret)
		die("cannot write to %s: %s", output, strerror(-ret));
}

static void convert(const char *input, struct legacy_file *file)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	const char *type = legacy_cpu_type(&file->header);
	struct legacy_header header = file->header;
	VEC(struct legacy_node) nodes = { 0 };
	struct legacy_node node;

	if (header.version != LEGACY_VERSION) {
		header.cpu_type = legacy_cpu_number(type);
		if (!type)
			complain(
				"%s: CPU type %u has no known number today, and becomes the timer's",
				input, file->header.cpu_type);
	}
	while (legacy_file_next(file, &node))
		if (vec_push(&nodes, node))
			die("out of memory");
	if (verbose)
		complain("%s: version 0x%x, %s, header of %zu bytes, CPU type %s, %zu nodes", input,
			 header.version, byte_order(file->nodes.big_endian), file->header_size,
			 type ?: "unknown", nodes.count);
	if (legacy_file_encode(&bytes, &header, nodes.items, nodes.count))
		die("out of memory");
	vec_free(&nodes);
	write_output(&bytes);
}

static const char help_text[] =
	"[-a ABI] -o OUTPUT SAMPLE_FILE\n"
	"Convert a sample file of the original OProfile to this machine's layout.\n\n"
	"Examples:\n"
	"  opimport -o native foreign         Convert a file\n"
	"  opimport -a abi -o native foreign  First check it against its machine's layout\n";

int main(int argc, const char **argv)
{
	const char **inputs = parse_options(argc, argv, options, help_text, 0);
	AUTO_FREE char *data = NULL;
	struct legacy_file file;
	struct error error;

	if (!inputs[0] || inputs[1] || !output)
		die("name one sample file, and --output; reports read any machine's files without this");
	if (legacy_file_read(&file, &data, AT_FDCWD, inputs[0], &error))
		die("%s: %s", inputs[0], error.text);
	if (abi && !force)
		check_abi(inputs[0], &file);
	convert(inputs[0], &file);
	return EXIT_SUCCESS;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Judges whether a file may be shown as a binary's source, and whether it is that source. */
#include "libquery/source/check.h"

#include <ctype.h>
#include <limits.h>
#include <sys/stat.h>

#include "libsym/dwarf/lines.h"

#define ANOTHER_TEXT "it is not the text that the binary was built from"
#define NOBODY ((uid_t)-1)

/* Macros and generators explain a few doubts about a file that there is no other cause to suspect.
 */
#define LEAST_DOUBTS 3

static const char source_endings[] =
	" ads adb asm c c++ cc cl cp cpp cppm cr cu cuh cxx d dasc def di f f03 f08 f77 f90 f95 for fpp"
	" ftn go gperf h h++ hh hpp hs hxx i ii inc inl ipp ispc ixx jl kt l lex lhs ll m ml mli mll mly"
	" mm mod nim odin pas pp pxd pxi pyx re rl rs s swift sx tcc tpp txx v vala y ypp yy zig ";

static bool looks_like_source(const char *path)
{
	const char *dot = strrchr(basename(path), '.');
	char ending[16];

	/* C++ has headers without an ending. */
	if (!dot)
		return strstr(path, "/include/");
	return snprintf(ending, sizeof(ending), " %s ", dot + 1) < (int)sizeof(ending) &&
	       strcasestr(source_endings, ending);
}

/* Cuts off the last component. False at the root. */
static bool go_up(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash || !strcmp(path, "/"))
		return false;
	slash[slash == path] = '\0';
	return true;
}

/* Who could have made the binary: its owner, or if it is gone, that of the folder. */
static struct stat maker_of(const char *image_path)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s", image_path);
	do {
		if (lstat(path, &status))
			continue;
		if (S_ISDIR(status.st_mode) && status.st_mode & S_IWOTH)
			break;
		return status;
	} while (go_up(path));
	return (struct stat){ .st_uid = NOBODY, .st_gid = NOBODY };
}

/* @other_bit is S_IROTH or S_IXOTH. */
static bool permits(const char *path, const struct stat *maker, mode_t other_bit)
{
	struct stat status;

	return !stat(path, &status) &&
	       (status.st_uid == maker->st_uid || status.st_mode & other_bit ||
		(status.st_gid == maker->st_gid && status.st_mode & other_bit << 3));
}

static bool maker_could_read(const char *real_path, const char *image_path)
{
	struct stat maker = maker_of(image_path);
	char path[PATH_MAX];
	bool permitted;

	if (!maker.st_uid || maker.st_uid == geteuid())
		return true;
	snprintf(path, sizeof(path), "%s", real_path);
	permitted = permits(path, &maker, S_IROTH);
	while (permitted && go_up(path))
		permitted = permits(path, &maker, S_IXOTH);
	return permitted;
}

const char *source_check_leak(const char *real_path, const char *image_path)
{
	if (!looks_like_source(real_path))
		return "it is not named like source code";
	if (!maker_could_read(real_path, image_path))
		return "the binary's owner may not read it";
	return NULL;
}

struct comparison {
	const struct source_file *file;
	size_t names, found; /* declarations, and those whose name is on their line */
	size_t doubts;
};

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* Fortran and Ada ignore letter case. */
static bool has_word(const char *text, const char *word, size_t length)
{
	for (const char *at = text; *at; at++)
		if (!strncasecmp(at, word, length) && !is_word_character(at[length]) &&
		    (at == text || !is_word_character(at[-1])))
			return true;
	return false;
}

static bool could_be_code(const char *text)
{
	text += strspn(text, " \t");
	if (!strncmp(text, "/*", 2))
		text = strstr(text, "*/") ? strstr(text, "*/") + 2 : "";
	return text[strspn(text, " \t")] && strncmp(text, "//", 2) != 0;
}

static void compare(void *context, u32 line, const char *name)
{
	struct comparison *comparison = context;
	const char *text = source_file_line(comparison->file, line) ?: "";
	size_t length = 0;

	if (!name) {
		comparison->doubts += !could_be_code(text);
		return;
	}
	/* Go puts the package first; C++ puts a template's arguments last. */
	if (!strchr(name, '<') && strchr(name, '.'))
		name = strrchr(name, '.') + 1;
	while (is_word_character(name[length]))
		length++;
	if (!length)
		return;
	comparison->names++;
	if (has_word(text, name, length))
		comparison->found++;
	else /* unless a macro on that line declared it */
		comparison->doubts += !strchr(text, '(');
}

const char *source_check_text(const struct source_file *file, const char *name,
			      const struct profile_symbol *symbol, bool is_newer)
{
	struct comparison result = { .file = file };
	const u8 *checksum;

	if (!symbol->contents)
		return NULL;
	checksum = sym_image_source_checksum(symbol->contents, symbol->offset, name);
	if (checksum)
		return memcmp(checksum, file->md5, SYM_CHECKSUM_SIZE) ? ANOTHER_TEXT : NULL;
	sym_image_landmarks(symbol->contents, symbol->offset, name, compare, &result);
	if (file->guessed && (result.doubts || 2 * result.found < result.names))
		return "it was not found, and the file of that name nearby has other text";
	if (is_newer && (result.doubts || (result.names && !result.found)))
		return "it is newer than the binary, and its lines have moved";
	if (result.doubts >= LEAST_DOUBTS && result.doubts > result.found)
		return ANOTHER_TEXT;
	return NULL;
}

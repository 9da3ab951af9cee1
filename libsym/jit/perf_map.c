// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a perf map: lines of "START SIZE NAME", with hexadecimal numbers. */
#include <ctype.h>
#include <inttypes.h>

#include "libsym/jit/read.h"
#include "libutil/text.h"

#define MAX_LINE (JIT_MAX_NAME + 256)
#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool take_number(char **text, u64 *value)
{
	const char *word = strsep(text, BLANKS);

	if (!*text)
		return false;
	*text += strspn(*text, BLANKS);
	return !parse_u64(word, 16, value);
}

static bool take_line(struct jit_reader *reader, const char *text, size_t length)
{
	struct jit_event event = { .kind = JIT_LOAD };
	char line[MAX_LINE + 1], *rest = line;

	if (length > MAX_LINE || memchr(text, '\0', length))
		return false;
	while (length && isblank((u8)text[length - 1]))
		length--;
	*(char *)mempcpy(line, text, length) = '\0';
	if (!reader->offset && !strncmp(rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		rest += strlen(BYTE_ORDER_MARK);
	rest += strspn(rest, BLANKS);
	if (!*rest)
		return true;
	if (!take_number(&rest, &event.start) || !take_number(&rest, &event.size))
		return false;
	event.name = rest;
	return jit_emit(reader, &event);
}

void jit_map_line(struct jit_reader *reader, const char *text, size_t length)
{
	if (!take_line(reader, text, length))
		jit_complain(
			reader,
			"line %" PRIu64
			" is not 'START SIZE NAME', with hexadecimal numbers and a name of at most %d bytes",
			reader->line + 1, JIT_MAX_NAME);
}

size_t jit_map_step(struct jit_reader *reader, struct cursor input)
{
	const char *text = (const char *)input.data;
	size_t length = 0;
	bool ended;

	while (length < input.size && text[length] != '\n' && text[length] != '\r')
		length++;
	ended = length < input.size;
	if (!ended && !reader->skip && length <= MAX_LINE)
		return 0;
	if (!reader->skip)
		jit_map_line(reader, text, length);
	reader->skip = !ended;
	reader->line += ended && text[length] == '\n';
	return length + ended;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the page: the markup of page/, with its style, its script and the data filled in. No name
 * is ever part of the markup. The data is deflated and in base64, and the script shows it as text.
 */
#include <resolv.h>
#include <zlib.h>

#include "tools/opexport/html/page.h"
#include "tools/opexport/progress.h"

/* A multiple of 3, so that the pieces of base64 join. */
#define PIECE_SIZE 3072
#define DEFLATE_STEP (1 << 18)

/* The assembler reads the files, from the top of the source tree. */
#define FILE_TEXT(name) ".incbin \"tools/opexport/html/script/" name "\"\n"
#define EMBED(symbol, files)                                              \
	extern const char symbol[] __attribute__((visibility("hidden"))); \
	asm(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection")

EMBED(page_markup, FILE_TEXT("page.html"));
EMBED(page_style, FILE_TEXT("page.css"));
/* clang-format off */
EMBED(page_script,
      FILE_TEXT("dom.js")
      FILE_TEXT("data.js")
      FILE_TEXT("selection.js")
      FILE_TEXT("units.js")
      FILE_TEXT("frames.js")
      FILE_TEXT("palette.js")
      FILE_TEXT("tip.js")
      FILE_TEXT("flame.js")
      FILE_TEXT("timeline.js")
      FILE_TEXT("table.js")
      FILE_TEXT("columns.js")
      FILE_TEXT("source.js")
      FILE_TEXT("panels.js")
      FILE_TEXT("header.js")
      FILE_TEXT("main.js"));
/* clang-format on */

static void deflate_all(const struct buffer *plain, struct buffer *deflated)
{
	size_t size = plain->bytes.count, done = 0;
	z_stream stream = { 0 };

	check_memory(deflateInit(&stream, Z_DEFAULT_COMPRESSION));
	check_memory(vec_reserve(&deflated->bytes, deflateBound(&stream, size)));
	stream.next_out = deflated->bytes.items;
	while (done < size) {
		stream.next_in = plain->bytes.items + done;
		stream.avail_in = MIN(size - done, DEFLATE_STEP);
		stream.avail_out = MIN(deflated->bytes.capacity - stream.total_out, UINT_MAX);
		done += stream.avail_in;
		deflate(&stream, done < size ? Z_NO_FLUSH : Z_FINISH);
		show_progress("compressing", done, size);
	}
	deflated->bytes.count = stream.total_out;
	deflateEnd(&stream);
}

static void print_base64(FILE *out, const struct buffer *data)
{
	char text[PIECE_SIZE / 3 * 4 + 1];

	for (size_t done = 0; done < data->bytes.count; done += PIECE_SIZE) {
		b64_ntop(data->bytes.items + done, MIN(data->bytes.count - done, PIECE_SIZE), text,
			 sizeof(text));
		fprintf(out, "%s\n", text);
	}
}

static bool skip(const char **text, const char *word)
{
	bool found = !strncmp(*text, word, strlen(word));

	*text += found ? strlen(word) : 0;
	return found;
}

static void print_page(FILE *out, const struct buffer *data)
{
	/* The policy lets only what carries this run. It depends on every name, so none can hold
	 * it. */
	struct digest digest = digest_of(data->bytes.items, data->bytes.count);
	char nonce[DIGEST_HEX_SIZE];

	to_hex(nonce, &digest, sizeof(digest));
	for (const char *at = page_markup; *at;) {
		if (skip(&at, "@NONCE@"))
			fputs(nonce, out);
		else if (skip(&at, "@STYLE@"))
			fputs(page_style, out);
		else if (skip(&at, "@SCRIPT@"))
			fputs(page_script, out);
		else if (skip(&at, "@DATA@"))
			print_base64(out, data);
		else
			fputc(*at++, out);
	}
}

void write_html(FILE *out, const struct export_job *job)
{
	CLEANUP(buffer_free) struct buffer packed = { 0 };
	CLEANUP(buffer_free) struct buffer deflated = { 0 };
	CLEANUP(page_clear) struct page page;

	page_gather(&page, job);
	page_pack(&page, &packed);
	deflate_all(&packed, &deflated);
	print_page(out, &deflated);
}

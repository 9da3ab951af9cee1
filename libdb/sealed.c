// SPDX-License-Identifier: GPL-2.0-or-later
/* Encodes and decodes a sealed epoch: its tables, column by column, under zstd. */
#include "libdb/sealed.h"

#include <zstd.h>

#include "libdb/folder.h"
#include "libdb/trie.h"
#include "libutil/cursor.h"
#include "libutil/file.h"

/* Entropy coding does nearly all: short matches in columns of numbers are chance, and cost more. */
#define COMPRESSION_LEVEL 1
#define LEAST_MATCH 7

/* A column, or half of one, of this size pays for a block, and so for entropy tables, of its own.
 */
#define OWN_BLOCK_SIZE 256

/* More than fit in an open epoch. With DB_MAX_EPOCH_SIZE, it bounds a reader's memory. */
#define MAX_ROWS (1U << 24)

#define PEEK_SIZE 16384

struct encoder {
	struct buffer tables;
	struct buffer tails; /* of the numbers in the current column */
	VEC(size_t) part_ends;
};

static void encoder_free(struct encoder *encoder)
{
	buffer_free(&encoder->tables);
	buffer_free(&encoder->tails);
	vec_free(&encoder->part_ends);
}

static bool is_sealed_table(u64 tag)
{
	return tag >= TAG_PROPERTY && tag < NR_TAGS && tag != TAG_NODE;
}

/* Leaves room for the length of what follows, which end_length() fills in. */
static size_t begin_length(struct buffer *out)
{
	buffer_uint(out, 0, sizeof(le32));
	return out->bytes.count;
}

static void end_length(struct buffer *out, size_t start)
{
	le32 length = htole32(out->bytes.count - start);

	if (!out->failed)
		memcpy(out->bytes.items + start - sizeof(length), &length, sizeof(length));
}

/* A LEB128's first byte and its others have little in common, and so compress better apart. */
static void split_number(struct encoder *encoder, u64 code)
{
	buffer_uint(&encoder->tables, code < 0x80 ? code : code | 0x80, 1);
	if (code >= 0x80)
		buffer_uleb(&encoder->tails, code >> 7);
}

static int encode_column(struct encoder *encoder, const struct table *table,
			 const struct rows *rows, const struct field *field)
{
	struct buffer *out = &encoder->tables, *tails = &encoder->tails;
	size_t start = begin_length(out);
	u64 previous = 0;

	for (size_t i = 0; i < rows->count; i++) {
		const void *row = table_row(table, rows, i);

		if (field->type == FIELD_STRING) {
			buffer_string(out, *field_string(field, row));
		} else if (field->type == FIELD_IDENTITY) {
			buffer_uleb(out, field_identity(field, row)->state);
			buffer_put(out, &field_identity(field, row)->digest, sizeof(struct digest));
		} else {
			u64 value = field_number(field, row);

			split_number(encoder, field->delta ? zigzag(value - previous) : value);
			previous = value;
		}
	}
	if (tails->bytes.count) {
		if (vec_push(&encoder->part_ends, out->bytes.count))
			return -ENOMEM;
		buffer_put(out, tails->bytes.items, TAKE_AND_SET(tails->bytes.count, 0));
	}
	end_length(out, start);
	return tails->failed ? -ENOMEM : vec_push(&encoder->part_ends, out->bytes.count);
}

static int encode_section(struct encoder *encoder, struct packed_epoch *packed, enum table_tag tag)
{
	const struct table *table = &db_tables[tag];
	const struct rows *rows = table_rows(table, packed);
	struct buffer *out = &encoder->tables;
	size_t start;

	buffer_uint(out, tag, sizeof(le32));
	start = begin_length(out);
	buffer_uint(out, rows->count, sizeof(le32));
	for (const struct field *field = table->fields; field < table->fields_end; field++)
		if (encode_column(encoder, table, rows, field))
			return -ENOMEM;
	end_length(out, start);
	return out->failed ? -ENOMEM : 0;
}

static int encode_tables(struct encoder *encoder, const struct db_epoch *epoch)
{
	struct packed_epoch packed = { .epoch = *epoch };
	int ret = trie_pack(&packed);

	for (enum table_tag tag = 0; tag < NR_TAGS && !ret; tag++)
		if (is_sealed_table(tag))
			ret = encode_section(encoder, &packed, tag);
	vec_free(&packed.frames);
	vec_free(&packed.steps);
	return !ret && encoder->tables.bytes.count > DB_MAX_EPOCH_SIZE ? -EFBIG : ret;
}

/* With valid parameters, zstd fails only for lack of memory. */
static int compress_block(ZSTD_CCtx *zstd, struct buffer *file, ZSTD_inBuffer *in,
			  ZSTD_EndDirective how)
{
	size_t pending;

	do {
		ZSTD_outBuffer out;

		if (vec_reserve(&file->bytes, ZSTD_CStreamOutSize()))
			return -ENOMEM;
		out = (ZSTD_outBuffer){ file->bytes.items, file->bytes.capacity,
					file->bytes.count };
		pending = ZSTD_compressStream2(zstd, &out, in, how);
		if (ZSTD_isError(pending))
			return -ENOMEM;
		file->bytes.count = out.pos;
	} while (pending);
	return 0;
}

static int compress_tables(struct buffer *file, const struct encoder *encoder)
{
	ZSTD_inBuffer in = { .src = encoder->tables.bytes.items };
	size_t size = encoder->tables.bytes.count;
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	int ret = 0;

	if (!zstd)
		return -ENOMEM;
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_minMatch, LEAST_MATCH);
	ZSTD_CCtx_setPledgedSrcSize(zstd, size);
	for (size_t i = 0; i < encoder->part_ends.count && !ret; i++) {
		in.size = encoder->part_ends.items[i];
		if (in.size == size || in.size - in.pos >= OWN_BLOCK_SIZE)
			ret = compress_block(zstd, file, &in,
					     in.size == size ? ZSTD_e_end : ZSTD_e_flush);
	}
	ZSTD_freeCCtx(zstd);
	return ret;
}

int sealed_encode(struct buffer *file, const struct db_epoch *epoch)
{
	CLEANUP(encoder_free) struct encoder encoder = { 0 };
	struct epoch_header header = {
		.magic = EPOCH_MAGIC,
		.version = htole32(EPOCH_VERSION),
		.form = htole32(FORM_SEALED),
		.sequence = htole64(epoch->sequence),
		.first_ns = htole64(epoch->first_ns),
		.last_ns = htole64(epoch->last_ns),
		.absorbed = htole32(epoch->absorbed),
	};
	int ret;

	buffer_put(file, &header, sizeof(header));
	if (file->failed)
		return -ENOMEM;
	ret = encode_tables(&encoder, epoch) ?: compress_tables(file, &encoder);
	if (ret)
		return ret;
	header.tables_size = htole32(encoder.tables.bytes.count);
	header.body_check = htole64(XXH3_64bits(file->bytes.items + sizeof(header),
						file->bytes.count - sizeof(header)));
	header.check = htole64(header_check(&header));
	memcpy(file->bytes.items, &header, sizeof(header));
	return 0;
}

static int as_full_disk(int code)
{
	return code == -EDQUOT || code == -EFBIG ? -ENOSPC : code;
}

int sealed_draft(struct file_draft *draft, int dirfd, const struct db_epoch *epoch)
{
	CLEANUP(buffer_free) struct buffer file = { 0 };
	struct epoch_name name = epoch_name(epoch->sequence, EPOCH_SUFFIX);
	int ret = sealed_encode(&file, epoch);

	if (!ret)
		ret = draft_file(draft, dirfd, name.text, file.bytes.items, file.bytes.count,
				 EPOCH_MODE);
	return as_full_disk(ret);
}

int sealed_write(int dirfd, const struct db_epoch *epoch)
{
	struct epoch_name name = epoch_name(epoch->sequence, EPOCH_SUFFIX);
	struct file_draft draft = { .fd = -1 };
	int ret = sealed_draft(&draft, dirfd, epoch);

	if (!ret)
		ret = as_full_disk(commit_file(&draft, dirfd, name.text, true));
	closep(&draft.fd);
	return ret;
}

static struct cursor next_slice(struct cursor *cursor)
{
	return cursor_slice(cursor, cursor_uint(cursor, sizeof(le32)));
}

static void decode_identity(struct cursor *column, struct db_identity *identity)
{
	u64 state = cursor_uleb(column);
	const struct digest *digest = cursor_bytes(column, sizeof(*digest));

	if (digest)
		*identity = (struct db_identity){ MIN(state, UINT32_MAX), *digest };
}

/*
 * A report reads millions of numbers, most of one byte, so those are taken without a call. This is
 * inlined for each @type, so that the loop does not ask for it.
 */
static inline __attribute__((always_inline)) bool
decode_numbers(struct cursor *column, const struct table *table, const struct rows *rows,
	       const struct field *field, enum field_type type)
{
	const struct field number = { .type = type };
	const size_t row_size = table->row_size;
	const bool delta = field->delta;
	const u8 *heads = cursor_bytes(column, rows->count);
	char *place = (char *)rows->items + field->offset;
	u64 value = 0;

	if (column->failed)
		return false;
	/* The rows are zeroed, as a third of the columns of a flat epoch are. */
	if (rows->count && !*heads && !memcmp(heads, heads + 1, rows->count - 1))
		return !cursor_left(column);
	for (size_t left = rows->count; left; left--, place += row_size) {
		u64 code = *heads++;

		if (__builtin_expect(code >= 0x80, false))
			code = (code & 0x7f) | cursor_uleb(column) << 7;
		value = delta ? value + unzigzag(code) : code;
		field_set_number(&number, place, value);
		if (field_number(&number, place) != value)
			return false;
	}
	return !column->failed && !cursor_left(column);
}

static bool decode_column(struct cursor column, const struct table *table, struct rows *rows,
			  const struct field *field)
{
	if (field->type == FIELD_BOOL)
		return decode_numbers(&column, table, rows, field, FIELD_BOOL);
	if (field->type == FIELD_U32)
		return decode_numbers(&column, table, rows, field, FIELD_U32);
	if (field->type == FIELD_U64)
		return decode_numbers(&column, table, rows, field, FIELD_U64);
	for (size_t i = 0; i < rows->count && !column.failed; i++) {
		void *row = table_row(table, rows, i);

		if (field->type == FIELD_STRING)
			*field_string(field, row) = cursor_string(&column);
		else
			decode_identity(&column, field_identity(field, row));
	}
	return !column.failed && !cursor_left(&column);
}

/* Columns after those that this version knows are from a later one. */
static int decode_section(struct cursor section, const struct table *table, struct rows *rows)
{
	size_t count = cursor_uint(&section, sizeof(le32));

	if (rows->items || count > MAX_ROWS ||
	    count * (table->fields_end - table->fields) > cursor_left(&section))
		return -EBADMSG;
	rows->items = calloc(count + 1, table->row_size);
	if (!rows->items)
		return -ENOMEM;
	rows->count = rows->capacity = count;
	for (const struct field *field = table->fields; field < table->fields_end; field++)
		if ((!field->late || cursor_left(&section)) &&
		    !decode_column(next_slice(&section), table, rows, field))
			return -EBADMSG;
	return 0;
}

static int decode_tables(struct packed_epoch *packed, struct cursor tables, struct error *error)
{
	int ret;

	while (cursor_left(&tables)) {
		u32 tag = cursor_uint(&tables, sizeof(le32));
		struct cursor section = next_slice(&tables);

		ret = section.failed ? -EBADMSG : 0;
		if (!ret && is_sealed_table(tag))
			ret = decode_section(section, &db_tables[tag],
					     table_rows(&db_tables[tag], packed));
		if (ret)
			return error_set(error, ret, "section %u is malformed", tag);
	}
	ret = trie_unpack(packed);
	return ret ? error_set(error, ret, "its stacks are malformed") : 0;
}

int sealed_decode(struct db_epoch *epoch, const struct epoch_header *header, const void *body,
		  size_t size, struct error *error)
{
	u32 tables_size = le32toh(header->tables_size);
	struct packed_epoch packed;
	int ret;

	if (XXH3_64bits(body, size) != le64toh(header->body_check))
		return error_set(error, EBADMSG, "its content does not match its checksum");
	if (tables_size > DB_MAX_EPOCH_SIZE)
		return error_set(error, EBADMSG, "it unpacks to more than the limit of %u MiB",
				 DB_MAX_EPOCH_SIZE >> 20);
	epoch->storage = malloc(tables_size + 1);
	if (!epoch->storage)
		return -ENOMEM;
	if (ZSTD_decompress(epoch->storage, tables_size, body, size) != tables_size)
		return error_set(error, EBADMSG, "it does not unpack to its stated size");
	packed = (struct packed_epoch){ .epoch = *epoch };
	ret = decode_tables(&packed, cursor_over(epoch->storage, tables_size), error);
	*epoch = packed.epoch;
	vec_free(&packed.frames);
	vec_free(&packed.steps);
	return ret;
}

/* Decompresses from the file until @out has @size bytes. */
static int unpack_up_to(ZSTD_DCtx *zstd, int fd, ZSTD_inBuffer *in, struct buffer *out, u64 size)
{
	if (size > DB_MAX_EPOCH_SIZE)
		return -EBADMSG;
	if (vec_reserve(&out->bytes, size - out->bytes.count))
		return -ENOMEM;
	while (out->bytes.count < size) {
		ZSTD_outBuffer room = { out->bytes.items, size, out->bytes.count };
		ssize_t got;

		if (ZSTD_isError(ZSTD_decompressStream(zstd, &room, in)))
			return -EBADMSG;
		out->bytes.count = room.pos;
		if (room.pos == size || in->pos < in->size)
			continue;
		got = TEMP_FAILURE_RETRY(read(fd, (void *)in->src, PEEK_SIZE));
		if (got <= 0)
			return got ? -errno : -EBADMSG;
		*in = (ZSTD_inBuffer){ in->src, got, 0 };
	}
	return 0;
}

DEFINE_CLEANUP(ZSTD_DCtx *, ZSTD_freeDCtx)

int sealed_read_images(struct db_epoch *epoch, int fd)
{
	CLEANUP(ZSTD_freeDCtxp) ZSTD_DCtx *zstd = ZSTD_createDCtx();
	CLEANUP(buffer_free) struct buffer tables = { 0 };
	u8 packed[PEEK_SIZE];
	ZSTD_inBuffer in = { packed, 0, 0 };
	size_t start = 0, properties = 0, properties_end = 0;
	u32 tag = 0;
	int ret = zstd ? 0 : -ENOMEM;

	lseek(fd, sizeof(struct epoch_header), SEEK_SET);
	while (!ret && tag != TAG_IMAGE) {
		size_t at = tables.bytes.count;
		struct cursor head;

		start = at + 2 * sizeof(le32);
		ret = unpack_up_to(zstd, fd, &in, &tables, start);
		if (ret)
			break;
		head = cursor_over(tables.bytes.items + at, start - at);
		tag = cursor_uint(&head, sizeof(le32));
		ret = unpack_up_to(zstd, fd, &in, &tables,
				   start + cursor_uint(&head, sizeof(le32)));
		if (tag == TAG_PROPERTY) {
			properties = start;
			properties_end = tables.bytes.count;
		}
	}
	if (ret)
		return ret;
	epoch->storage = TAKE_PTR(tables.bytes.items);
	if (properties)
		ret = decode_section(
			cursor_over((u8 *)epoch->storage + properties, properties_end - properties),
			&db_tables[TAG_PROPERTY], table_rows(&db_tables[TAG_PROPERTY], epoch));
	if (ret)
		return ret;
	return decode_section(cursor_over((u8 *)epoch->storage + start, tables.bytes.count - start),
			      &db_tables[TAG_IMAGE], table_rows(&db_tables[TAG_IMAGE], epoch));
}

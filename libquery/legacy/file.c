// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses and makes the bytes of a sample file. Its size tells which machine's layout it has. */
#include "libquery/legacy/file.h"

#include "libsym/blob.h"
#include "libutil/file.h"

#define MAGIC "DAE\n"
#define OLDEST_VERSION 0x11
#define LEAST_CAPACITY 128

/* The file as this machine's compiler lays it out, which is what the original expects. */
struct host_header {
	char magic[4];
	u32 version, cpu_type, ctr_event, ctr_um, ctr_count, is_kernel;
	double cpu_speed;
	u64 mtime;
	u32 cg_to_is_kernel;
	u64 anon_start, cg_to_anon_start;
};

struct descriptor {
	u32 size, current_size;
	u32 padding[6];
};

struct node {
	u64 key;
	u32 value, next;
};

#define BYTES_PER_NODE (sizeof(struct node) + sizeof(u32)) /* with its bucket */
#define LONGEST_HEADER 88
#define MAX_FILE_SIZE \
	(LONGEST_HEADER + sizeof(struct descriptor) + LEGACY_MAX_NODES * BYTES_PER_NODE)

_Static_assert(sizeof(struct descriptor) == 32 && sizeof(struct node) == 16, "stored format");

/* cg_to_is_kernel follows mtime, which follows cpu_speed; the two anonymous starts are adjacent. */
static const struct layout {
	u32 version;
	u8 size, speed_at, mtime_size, anon_at;
} layouts[] = {
	{ 0x13, 72, 32, 8, 56 }, { 0x13, 64, 28, 8, 48 }, { 0x12, 88, 32, 8, 64 },
	{ 0x12, 80, 28, 8, 60 }, { 0x11, 88, 32, 8, 64 }, { 0x11, 76, 28, 4, 56 },
};

static u64 field(struct cursor bytes, size_t at, size_t width)
{
	cursor_bytes(&bytes, at);
	return cursor_uint(&bytes, width);
}

/* The header sizes of one version differ modulo BYTES_PER_NODE, so at most one fits. */
static const struct layout *find_layout(struct cursor bytes, u32 version)
{
	for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts);
	     layout++) {
		u64 capacity = field(bytes, layout->size, 4);

		if (layout->version == version && capacity && powerof2(capacity) &&
		    bytes.size ==
			    layout->size + sizeof(struct descriptor) + capacity * BYTES_PER_NODE)
			return layout;
	}
	return NULL;
}

/*
 * In version 0x11, a 32-bit machine that aligns to 8 bytes has a header as long as a 64-bit one's.
 * But there the flag after mtime shares its 8 bytes, which then make no plausible time.
 */
static size_t mtime_size(struct cursor bytes, const struct layout *layout)
{
	u64 wide = field(bytes, layout->speed_at + 8, 8);

	return layout->version == 0x11 && (wide > UINT32_MAX || wide == 1) ? 4 : layout->mtime_size;
}

static struct legacy_header parse_header(struct cursor bytes, const struct layout *layout)
{
	size_t mtime_at = layout->speed_at + 8, width = mtime_size(bytes, layout);
	u64 speed = field(bytes, layout->speed_at, 8);
	struct legacy_header header = {
		.version = layout->version,
		.cpu_type = field(bytes, 8, 4),
		.event = field(bytes, 12, 4),
		.unit_mask = field(bytes, 16, 4),
		.count = field(bytes, 20, 4),
		.kernel = field(bytes, 24, 4),
		.mtime = field(bytes, mtime_at, width),
		.callee_kernel = field(bytes, mtime_at + width, 4),
		.anon_start = field(bytes, layout->anon_at, 8),
		.callee_anon_start = field(bytes, layout->anon_at + 8, 8),
	};

	memcpy(&header.mhz, &speed, sizeof(speed));
	return header;
}

int legacy_file_parse(struct legacy_file *file, const void *data, size_t size, struct error *error)
{
	struct cursor bytes = cursor_over(data, size);
	const struct layout *layout;
	u32 version, used;

	if (size < 8 || memcmp(data, MAGIC, 4) != 0)
		return error_set(error, EBADMSG, size ? "it is not a sample file" : "it is empty");
	bytes.big_endian = field(bytes, 4, 4) > UINT16_MAX;
	version = field(bytes, 4, 4);
	if (version < OLDEST_VERSION || version > LEGACY_VERSION)
		return error_set(error, ENOTSUP,
				 "it has version 0x%x, and only 0x%x to 0x%x are read", version,
				 OLDEST_VERSION, LEGACY_VERSION);
	layout = find_layout(bytes, version);
	if (!layout)
		return error_set(
			error, EBADMSG,
			"it is truncated or damaged: its size, %zu, is not that of its table",
			size);
	used = field(bytes, layout->size + 4, 4);
	if (!used || used > field(bytes, layout->size, 4))
		return error_set(error, EBADMSG, "it is damaged: its table cannot have %u nodes",
				 used);

	file->header = parse_header(bytes, layout);
	file->header_size = layout->size;
	/* Node 0 stands for the end of a chain. */
	cursor_bytes(&bytes, layout->size + sizeof(struct descriptor) + sizeof(struct node));
	file->nodes = cursor_slice(&bytes, (u64)(used - 1) * sizeof(struct node));
	return 0;
}

bool legacy_file_next(struct legacy_file *file, struct legacy_node *node)
{
	while (cursor_left(&file->nodes)) {
		node->key = cursor_uint(&file->nodes, 8);
		node->count = cursor_uint(&file->nodes, 4);
		cursor_bytes(&file->nodes, 4);
		if (node->count)
			return true;
	}
	return false;
}

int legacy_file_read(struct legacy_file *file, char **data, int dirfd, const char *path,
		     struct error *error)
{
	AUTO_CLOSE int fd = open_regular(dirfd, path);
	struct stat status;
	size_t size;
	int ret;

	if (fd == -ENOEXEC)
		return error_set(error, fd, "it is not a regular file");
	if (fd >= 0 && !fstat(fd, &status) && (u64)status.st_size > MAX_FILE_SIZE)
		return error_set(error, EFBIG,
				 "it is larger than a table of %u nodes, which is the limit",
				 LEGACY_MAX_NODES);
	ret = fd < 0 ? fd : read_fd(fd, MAX_FILE_SIZE, data, &size);
	if (ret)
		return error_errno(error, ret, "it cannot be read");
	return legacy_file_parse(file, *data, size, error);
}

static void put_header(struct buffer *out, const struct legacy_header *header)
{
	struct host_header stored;

	memset(&stored, 0, sizeof(stored));
	memcpy(stored.magic, MAGIC, sizeof(stored.magic));
	stored.version = LEGACY_VERSION;
	stored.cpu_type = header->cpu_type;
	stored.ctr_event = header->event;
	stored.ctr_um = header->unit_mask;
	stored.ctr_count = header->count;
	stored.is_kernel = header->kernel;
	stored.cpu_speed = header->mhz;
	stored.mtime = header->mtime;
	stored.cg_to_is_kernel = header->callee_kernel;
	stored.anon_start = header->anon_start;
	stored.cg_to_anon_start = header->callee_anon_start;
	buffer_put(out, &stored, sizeof(stored));
}

static u32 bucket_of(u64 key, u32 capacity)
{
	u32 folded = key >> 32 ^ key;

	return (folded ^ folded >> 8) & (capacity - 1);
}

int legacy_file_encode(struct buffer *out, const struct legacy_header *header,
		       const struct legacy_node *nodes, size_t count)
{
	struct descriptor table = { .size = LEAST_CAPACITY, .current_size = 1 };
	AUTO_FREE struct node *stored = NULL;
	AUTO_FREE u32 *buckets = NULL;
	u64 needed = 1;

	for (size_t i = 0; i < count && needed <= LEGACY_MAX_NODES; i++)
		needed += nodes[i].count / UINT32_MAX + (nodes[i].count % UINT32_MAX != 0);
	if (needed > LEGACY_MAX_NODES)
		return -EFBIG;
	while (table.size < needed)
		table.size *= 2;
	stored = calloc(table.size, sizeof(*stored));
	buckets = calloc(table.size, sizeof(*buckets));
	if (!stored || !buckets)
		return -ENOMEM;

	for (size_t i = 0; i < count; i++) {
		u32 *first = &buckets[bucket_of(nodes[i].key, table.size)];

		for (u64 left = nodes[i].count; left; left -= stored[*first].value) {
			stored[table.current_size] =
				(struct node){ nodes[i].key, MIN(left, UINT32_MAX), *first };
			*first = table.current_size++;
		}
	}
	put_header(out, header);
	buffer_put(out, &table, sizeof(table));
	buffer_put(out, stored, table.size * sizeof(*stored));
	buffer_put(out, buckets, table.size * sizeof(*buckets));
	return out->failed ? -ENOMEM : 0;
}

#define SIZE(name, type)                     \
	{                                    \
		"sizeof_" name, sizeof(type) \
	}
#define OFFSET(name, type, member)                                          \
	{                                                                   \
		"offsetof_" name "_" #member, offsetof(struct type, member) \
	}
#define IN_HEADER(member) OFFSET("header", host_header, member)

void legacy_write_abi(FILE *out)
{
	static const struct {
		const char *name;
		size_t value;
	} lines[] = {
		SIZE("double", double),
		SIZE("u64", u64),
		SIZE("u8", u8),
		SIZE("u32", u32),
		SIZE("int", int),
		SIZE("unsigned_int", unsigned int),
		SIZE("odb_key_t", u64),
		SIZE("odb_index_t", u32),
		SIZE("odb_value_t", u32),
		SIZE("odb_node_nr_t", u32),
		SIZE("odb_descr_t", struct descriptor),
		SIZE("odb_node_t", struct node),
		SIZE("struct_opd_header", struct host_header),
		OFFSET("node", node, key),
		OFFSET("node", node, value),
		OFFSET("node", node, next),
		OFFSET("descr", descriptor, size),
		OFFSET("descr", descriptor, current_size),
		IN_HEADER(magic),
		IN_HEADER(version),
		IN_HEADER(cpu_type),
		IN_HEADER(ctr_event),
		IN_HEADER(ctr_um),
		IN_HEADER(ctr_count),
		IN_HEADER(is_kernel),
		IN_HEADER(cpu_speed),
		IN_HEADER(mtime),
		IN_HEADER(cg_to_is_kernel),
		IN_HEADER(anon_start),
		IN_HEADER(cg_to_anon_start),
		{ "little_endian", BYTE_ORDER == LITTLE_ENDIAN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		fprintf(out, "%s %zu\n", lines[i].name, lines[i].value);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells the image cache's files from a user's, by their content. */
#include <endian.h>
#include <fnmatch.h>
#include <time.h>

#include "libsym/cache/layout.h"
#include "libsym/jit/jit.h"
#include "libutil/file.h"
#include "uapi/unwind.h"

#define USEC_PER_SEC 1000000
#define NSEC_PER_USEC 1000

/* Some nine years. The last byte of a text is above it. */
#define LONGEST_UPTIME_NS (UINT64_C(1) << 58)

/* The beginning of a file that has a part's name. */
struct suspect {
	int dirfd;
	const struct cache_entry *entry;
	u64 size;
	size_t head_size;
	u8 head[CACHE_MAX_SEALED];
};

static bool has_file(int dirfd, const void *digest, const char *part)
{
	struct cache_entry entry = { .part = part };
	struct cache_name name;

	memcpy(&entry.digest, digest, sizeof(entry.digest));
	name = cache_name_of(&entry, 0);
	return !faccessat(dirfd, name.text, F_OK, AT_SYMLINK_NOFOLLOW);
}

static bool begins_with_known_digest(const struct suspect *file)
{
	return has_file(file->dirfd, file->head, NULL) ||
	       has_file(file->dirfd, file->head, CACHE_NAMES_PART);
}

static bool is_debug_link(const struct suspect *file)
{
	return file->size == sizeof(struct digest) && begins_with_known_digest(file);
}

static bool is_text_memo(const struct suspect *file)
{
	return file->size == sizeof(struct digest) + sizeof(u64) && begins_with_known_digest(file);
}

static bool is_exec_time(const struct suspect *file)
{
	u64 time_ns;

	memcpy(&time_ns, file->head, sizeof(time_ns));
	return file->size == sizeof(time_ns) && time_ns && le64toh(time_ns) < LONGEST_UPTIME_NS;
}

static bool is_jit_log(const struct suspect *file)
{
	struct cursor log = cursor_over(file->head, file->head_size);

	return jit_log_open(&log);
}

static bool is_unwind_table(const struct suspect *file)
{
	static const char no_rules[] = "none";
	struct op_unwind_table table;

	if (file->size == sizeof(no_rules))
		return !memcmp(file->head, no_rules, sizeof(no_rules));
	memcpy(&table, file->head, sizeof(table));
	return table.magic == OP_UNWIND_MAGIC && table.size == file->size;
}

static bool is_skeleton(const struct suspect *file)
{
	size_t length = strlen(CACHE_NAMES_MAGIC);

	return !memcmp(file->head, CACHE_NAMES_MAGIC, length) &&
	       !memcmp(file->head + length, &file->entry->digest, sizeof(struct digest));
}

/* Earlier releases wrote no seals, so a sealed kind may have a test too. */
static const struct kind {
	const char *pattern;
	bool sealed;
	bool (*test)(const struct suspect *file);
} kinds[] = {
	{ CACHE_KEY_PART, true, NULL },		  { CACHE_DEBUG_PART, true, is_debug_link },
	{ "text", true, is_text_memo },		  { CACHE_EXEC_PART, true, is_exec_time },
	{ "jit-dump", false, is_jit_log },	  { "jit-agent", false, is_jit_log },
	{ "jit-map", false, is_jit_log },	  { "unwind-[0-9]", false, is_unwind_table },
	{ CACHE_NAMES_PART, false, is_skeleton },
};

static const struct kind *kind_of(const char *part)
{
	for (size_t i = 0; part && i < ARRAY_SIZE(kinds); i++)
		if (!fnmatch(kinds[i].pattern, part, 0))
			return &kinds[i];
	return NULL;
}

bool cache_is_sealed(const char *part)
{
	const struct kind *kind = kind_of(part);

	return kind && kind->sealed;
}

struct digest cache_seal_of(const struct cache_entry *entry, const void *data, size_t size)
{
	const struct digest all[] = { entry->digest, digest_of(entry->part, strlen(entry->part)),
				      digest_of(data, size) };

	return digest_of(all, sizeof(all));
}

static bool has_seal(const struct suspect *file)
{
	struct digest seal;
	size_t size;

	if (file->size < sizeof(seal) || file->size != file->head_size)
		return false;
	size = file->size - sizeof(seal);
	seal = cache_seal_of(file->entry, file->head, size);
	return !memcmp(file->head + size, &seal, sizeof(seal));
}

static bool made_part(int dirfd, int fd, const struct cache_entry *entry, u64 size)
{
	const struct kind *kind = kind_of(entry->part);
	struct suspect file = { .dirfd = dirfd, .entry = entry, .size = size };
	ssize_t got = kind ? pread(fd, file.head, sizeof(file.head), 0) : 0;

	if (got <= 0)
		return false;
	file.head_size = got;
	return (kind->sealed && has_seal(&file)) || (kind->test && kind->test(&file));
}

bool cache_made(int dirfd, int fd, const struct cache_entry *entry)
{
	struct digest digest;
	struct stat status;

	if (fstat(fd, &status))
		return false;
	if (entry->part)
		return made_part(dirfd, fd, entry, status.st_size);
	return !digest_of_fd(fd, status.st_size, &digest) && digest_equal(&digest, &entry->digest);
}

/* Never 0, which is what a file system without fractions gives. */
static long fraction_of(const struct digest *digest)
{
	u32 number = digest->bytes[0] << 16 | digest->bytes[1] << 8 | digest->bytes[2];

	return (long)(1 + number % (USEC_PER_SEC - 1)) * NSEC_PER_USEC;
}

static void stamp_at(int fd, const struct digest *digest, time_t second)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
					  { second, fraction_of(digest) } };

	futimens(fd, times);
}

void cache_stamp(int fd, const struct digest *digest)
{
	stamp_at(fd, digest, time(NULL) - 1);
}

bool cache_has_stamp(const struct stat *status, const struct digest *digest)
{
	return status->st_mtim.tv_nsec == fraction_of(digest);
}

bool cache_recognises(int dirfd, int fd, const struct cache_entry *entry)
{
	struct stat status;

	if (fstat(fd, &status))
		return false;
	if (!entry->part && cache_has_stamp(&status, &entry->digest))
		return true;
	if (!cache_made(dirfd, fd, entry))
		return false;
	if (!entry->part)
		stamp_at(fd, &entry->digest, status.st_mtime);
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* From an entry of the image cache to the name of its file, and back. */
#include "libsym/cache/layout.h"
#include "libutil/file.h"

struct cache_name cache_name_of(const struct cache_entry *entry, unsigned int variant)
{
	char hex[DIGEST_HEX_SIZE], suffix[16] = "";
	struct cache_name name;

	if (variant)
		snprintf(suffix, sizeof(suffix), "~%u", variant);
	to_hex(hex, &entry->digest, sizeof(entry->digest));
	snprintf(name.text, sizeof(name.text), "%s%s%s%s", hex, entry->part ? "." : "",
		 entry->part ?: "", suffix);
	return name;
}

bool cache_parse_digest(const char *text, struct digest *digest)
{
	if (strspn(text, "0123456789abcdef") != DIGEST_HEX_SIZE - 1)
		return false;
	for (size_t i = 0; i < sizeof(digest->bytes); i++)
		digest->bytes[i] = strtoul((char[]){ text[2 * i], text[2 * i + 1], 0 }, NULL, 16);
	return true;
}

bool cache_parse_name(struct cache_name *name, struct cache_entry *entry)
{
	char *rest = name->text + DIGEST_HEX_SIZE - 1, *variant;

	if (!cache_parse_digest(name->text, &entry->digest))
		return false;
	variant = strchr(rest, '~');
	if (variant) {
		if (variant[1] < '1' || variant[1] >= '0' + CACHE_VARIANTS || variant[2])
			return false;
		*variant = '\0';
	}
	entry->part = *rest ? rest + 1 : NULL;
	return !*rest || *rest == '.';
}

int cache_open_file(int dirfd, const char *name, int flags)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	/* Opening a FIFO or a device has effects. */
	if (fstatat(dirfd, name, &status, AT_SYMLINK_NOFOLLOW))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EBADMSG;
	fd = openat(dirfd, name, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status))
		return -errno;
	return S_ISREG(status.st_mode) ? TAKE_FD(fd) : -EBADMSG;
}

/* Reads no image, since the drain loop comes here. */
static bool looks_right(int dirfd, int fd, const struct cache_entry *entry)
{
	struct stat status;

	if (entry->part)
		return cache_made(dirfd, fd, entry);
	return !fstat(fd, &status) && cache_has_stamp(&status, &entry->digest);
}

/* From the last variant, which was made because those before it would not do. */
int cache_open_entry(int dirfd, const struct cache_entry *entry, int flags)
{
	AUTO_CLOSE int doubtful = -1;
	int ret = -ENOENT;

	for (unsigned int variant = CACHE_VARIANTS; variant--;) {
		struct cache_name name = cache_name_of(entry, variant);
		AUTO_CLOSE int fd = cache_open_file(dirfd, name.text, flags);

		if (fd >= 0 && looks_right(dirfd, fd, entry))
			return TAKE_FD(fd);
		if (fd >= 0 && doubtful < 0)
			doubtful = TAKE_FD(fd);
		else if (fd < 0 && fd != -ENOENT)
			ret = fd;
	}
	return doubtful >= 0 ? TAKE_FD(doubtful) : ret;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows the GNU conventions for separate debug files. */
#include "libsym/debug/debug_link.h"

#include <elfutils/libdwelf.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <zlib.h>

void debug_link_read(const struct elf_file *file, struct debug_link *link)
{
	const char *name;

	memset(link, 0, sizeof(*link));
	elf_build_id(file, link->build_id);
	name = dwelf_elf_gnu_debuglink(file->elf, &link->crc);
	if (name && strlen(name) < sizeof(link->name))
		memcpy(link->name, name, strlen(name));
}

static bool has_name(const struct debug_link *link)
{
	size_t length = strnlen(link->name, sizeof(link->name));

	return length && length < sizeof(link->name) && !strchr(link->name, '/');
}

static bool has_build_id(const struct debug_link *link)
{
	size_t length = strnlen(link->build_id, sizeof(link->build_id));

	return length > 2 && length < sizeof(link->build_id) &&
	       strspn(link->build_id, "0123456789abcdef") == length;
}

PRINTF(3, 4) static int add(debug_candidates *list, bool by_name, const char *format, ...)
{
	struct debug_candidate candidate = { .by_name = by_name };
	va_list args;
	int length;

	if (vec_reserve(list, 1))
		return -ENOMEM;
	va_start(args, format);
	length = vasprintf(&candidate.path, format, args);
	va_end(args);
	if (length < 0)
		return -ENOMEM;
	list->items[list->count++] = candidate;
	return 0;
}

int debug_candidates_add_folder(debug_candidates *list, const struct debug_link *link,
				const char *folder)
{
	return has_name(link) ? add(list, true, "%s/%s", folder, link->name) : 0;
}

int debug_candidates_add(debug_candidates *list, const struct debug_link *link, const char *root,
			 const char *image_path)
{
	static const struct {
		const char *before, *after;
	} places[] = { { "", "" }, { "", "/.debug" }, { SYSTEM_DEBUG_DIR, "" } };
	const char *slash = strrchr(image_path, '/');

	for (size_t i = 0; slash && has_name(link) && i < ARRAY_SIZE(places); i++)
		if (add(list, true, "%s%s%.*s%s/%s", root, places[i].before,
			(int)(slash - image_path), image_path, places[i].after, link->name))
			return -ENOMEM;
	if (!has_build_id(link))
		return 0;
	return add(list, false, "%s" SYSTEM_DEBUG_DIR "/.build-id/%.2s/%s.debug", root,
		   link->build_id, link->build_id + 2);
}

void debug_candidates_free(debug_candidates *list)
{
	vec_for_each(candidate, list)
		free(candidate->path);
	vec_free(list);
}

static int add_to_crc(void *context, const void *data, size_t size)
{
	u32 *crc = context;

	*crc = crc32_z(*crc, data, size);
	return 0;
}

bool debug_link_crc_matches(const struct debug_link *link, int fd)
{
	struct stat status;
	u32 crc = 0;

	return !fstat(fd, &status) && !stream_fd(fd, status.st_size, add_to_crc, &crc) &&
	       crc == link->crc;
}

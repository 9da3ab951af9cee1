// SPDX-License-Identifier: GPL-2.0-or-later
/* Unwind tables in the image cache. */
#include "daemon/worker/unwind_cache.h"

#include <fcntl.h>
#include <string.h>

#include "unwind/walker.h"
#include "unwindgen/compile.h"

/* Stands for an empty table, since a power cut can leave an empty file of any. */
static const char no_rules[] = "none";

int table_save(struct image_cache *cache, const struct digest *digest, const struct blob *table,
	       enum cache_access access)
{
	if (!table->size)
		return image_cache_put_part(cache, digest, TABLE_PART, no_rules, sizeof(no_rules),
					    access);
	return image_cache_put_part(cache, digest, TABLE_PART, table->data, table->size, access);
}

int table_load(const struct image_cache *cache, const struct digest *digest, struct blob *table)
{
	AUTO_CLOSE int fd =
		image_cache_open_part(cache, digest, TABLE_PART, O_RDONLY, CACHE_PRIVATE);
	AUTO_BLOB struct blob content = { 0 };
	int ret = fd < 0 ? fd : blob_from_fd(&content, fd, BLOB_MUTABLE);

	if (ret)
		return ret;
	if (content.size == sizeof(no_rules) && !memcmp(content.data, no_rules, content.size)) {
		*table = (struct blob){ 0 };
		return 0;
	}
	if (!unwind_table_check(content.data, content.size))
		return -EBADMSG;
	*table = blob_take(&content);
	return 0;
}

/* One that is damaged, as after a power cut, is made anew. */
bool table_is_cached(const struct image_cache *cache, const struct digest *digest)
{
	AUTO_BLOB struct blob table = { 0 };

	return !table_load(cache, digest, &table);
}

int table_of_vdso(const struct image_cache *cache, const struct image *vdso, struct blob *table)
{
	AUTO_ELF struct elf_file file = { 0 };
	struct blob content;

	if (!vdso || vdso->db.identity.state != DB_IDENTIFIED)
		return -ENOENT;
	return image_cache_get(cache, &vdso->db.identity.digest, &content)
		       ?: elf_file_open(&file, &content, NULL)
		       ?: unwind_table_compile(table, &file, NULL, NULL);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* A hash table that interrupts read under RCU. A table that no walk has used lately goes first. */
#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/siphash.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "kernel/sample/unwind_tables.h"
#include "kernel/session.h"
#include "kernel/stats.h"
#include "kernel/stream/cpu_buffer.h"
#include "unwind/walker.h"

#define HASH_BITS_OF_TABLES 12

/* Charging at least this much also bounds the number of tables, and so the hash chains. */
#define LEAST_CHARGE 2048

static DEFINE_MUTEX(lock);
static DEFINE_HASHTABLE(tables, HASH_BITS_OF_TABLES);
static LIST_HEAD(by_age);
static LIST_HEAD(dropped); /* but a walk may still be reading them */
static size_t held_bytes;
static u64 last_serial;
static siphash_key_t secret;

void op_tables_init(void)
{
	get_random_bytes(&secret, sizeof(secret));
}

u64 op_tables_hash(u64 kind, const struct op_file_version *file)
{
	return kind + siphash(file, sizeof(*file), &secret);
}

static struct op_table *find(u64 hash, u64 kind, const struct op_file_version *file)
{
	struct op_table *table;

	hash_for_each_possible_rcu(tables, table, link, hash, lockdep_is_held(&lock))
		if (table->key.kind == kind &&
		    op_words_equal(&table->key.file, file, sizeof(*file)))
			return table;
	return NULL;
}

const struct op_table *op_tables_find(u64 hash, u64 kind, const struct op_file_version *file)
{
	struct op_table *table = find(hash, kind, file);

	/* Written only when it changes, since every CPU reads this line. */
	if (table && !READ_ONCE(table->used))
		WRITE_ONCE(table->used, true);
	return table;
}

static void drop(struct op_table *table)
{
	hash_del_rcu(&table->link);
	list_move(&table->age, &dropped);
	held_bytes -= table->bytes;
	op_count_anywhere(OP_STAT_TABLE_BYTES, -(u64)table->bytes);
}

static void free_dropped(void)
{
	struct op_table *table, *next;

	list_for_each_entry_safe(table, next, &dropped, age) {
		kvfree(table);
		cond_resched();
	}
	INIT_LIST_HEAD(&dropped);
}

static void make_room(size_t bytes)
{
	/* Each table gets one more chance, but walks must not keep this loop going. */
	size_t chances = held_bytes;

	while (held_bytes + bytes > op_session.settings.unwind_memory) {
		struct op_table *oldest = list_first_entry(&by_age, struct op_table, age);

		if (chances >= oldest->bytes && READ_ONCE(oldest->used)) {
			chances -= oldest->bytes;
			WRITE_ONCE(oldest->used, false);
			list_move_tail(&oldest->age, &by_age);
		} else {
			drop(oldest);
			op_count_anywhere(OP_STAT_TABLE_EVICTED, 1);
		}
	}
}

static void *blob_of(struct op_table *table)
{
	return (char *)table + offsetof(struct op_table, rules);
}

/* Takes @table over. */
static void insert(struct op_table *table)
{
	u64 hash = op_tables_hash(table->key.kind, &table->key.file);
	struct op_table *old = find(hash, table->key.kind, &table->key.file);

	/* Each CPU asks for itself, so the same table can come many times. */
	if (old && old->use == table->use && old->size == table->size &&
	    !memcmp(blob_of(old), blob_of(table), table->size)) {
		kvfree(table);
		return;
	}
	if (old)
		drop(old);
	make_room(table->bytes);
	table->serial = ++last_serial;
	held_bytes += table->bytes;
	op_count_anywhere(OP_STAT_TABLE_BYTES, table->bytes);
	list_add_tail(&table->age, &by_age);
	hash_add_rcu(tables, &table->link, hash);

	/* Now, or the limit would bound nothing: kvfree_rcu() can hold memory for seconds. */
	if (!list_empty(&dropped))
		synchronize_rcu();
	free_dropped();
}

int op_tables_upload(const struct op_table_upload __user *request)
{
	struct op_table_upload upload;
	struct op_table *table;
	size_t bytes;
	int ret = 0;

	if (copy_from_user(&upload, request, sizeof(upload)))
		return -EFAULT;
	if (upload.use > OP_TABLE_NONE || (upload.use != OP_TABLE_RULES && upload.size))
		return -EINVAL;
	if (upload.size > OP_UNWIND_MAX_SIZE)
		return -EFBIG;
	bytes = sizeof(*table) + upload.size;
	bytes = bytes <= LEAST_CHARGE ? LEAST_CHARGE : PAGE_ALIGN(bytes);
	if (bytes > op_session.settings.unwind_memory)
		return -EFBIG;
	/* Beyond a page, kmalloc() would round up to a power of two. */
	table = bytes <= PAGE_SIZE ? kmalloc(bytes, GFP_KERNEL) : vmalloc(bytes);
	if (!table)
		return -ENOMEM;
	*table = (struct op_table){
		.key = upload.key, .use = upload.use, .size = upload.size, .bytes = bytes
	};

	/* Our own copy is checked, which the uploader can no longer change. */
	if (copy_from_user(blob_of(table), u64_to_user_ptr(upload.data), upload.size))
		ret = -EFAULT;
	else if (table->use == OP_TABLE_RULES && !unwind_table_check(&table->rules, upload.size))
		ret = -EINVAL;
	if (ret) {
		kvfree(table);
		return ret;
	}
	mutex_lock(&lock);
	insert(table);
	mutex_unlock(&lock);
	return 0;
}

void op_tables_clear(void)
{
	struct op_table *table, *next;

	list_for_each_entry_safe(table, next, &by_age, age)
		drop(table);
	free_dropped();
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* A per-CPU, set-associative cache of the cookies that the reader has been told about. */
#include <linux/file.h>
#include <linux/hash.h>
#include <linux/kdev_t.h>
#include <linux/mm.h>

#include "kernel/arch.h"
#include "kernel/compat.h"
#include "kernel/sample/cookie.h"
#include "kernel/session.h"

/* Bounds the work of reloading tables that keep evicting each other. */
#define ASK_INTERVAL_NS NSEC_PER_SEC

/* The least recently used way that neither this sample nor its context needs, or NULL. */
static struct op_cookie_slot *victim_in(const struct op_channel *channel,
					struct op_cookie_slot *set)
{
	struct op_cookie_slot *victim = NULL;

	for (struct op_cookie_slot *slot = set; slot < set + OP_COOKIE_WAYS; slot++) {
		if (slot->cookie == OP_NO_COOKIE)
			return slot;
		if (slot->used == channel->samples || slot->cookie == channel->program)
			continue;
		if (!victim || slot->used < victim->used)
			victim = slot;
	}
	return victim;
}

static bool send(struct op_channel *channel, u16 type, const struct op_cookie *definition,
		 struct file *file)
{
	struct op_cookie_record *record =
		op_channel_reserve(channel, type, OP_WORDS(sizeof(*record)));

	if (!record)
		return false;
	record->definition = *definition;
	/* Only a count: path_get() may take a lock that the interrupted code holds. */
	record->file = file ? get_file(file) : NULL;
	op_channel_commit(channel, &record->header);

	/* A reference keeps a file system from being unmounted, and a request truncates stacks. */
	if (file || type == OP_RECORD_TABLE_WANTED)
		op_session_wake();
	return true;
}

static __always_inline struct op_cookie_slot *set_of(struct op_channel *channel,
						     const struct op_cookie_key *key)
{
	u64 mixed = key->kind * 16 + key->start + key->file.device + (key->file.inode << 8);

	return channel->cookies[hash_64(mixed, OP_COOKIE_SET_BITS)];
}

static struct op_cookie_slot *define(struct op_channel *channel, const struct op_cookie_key *key,
				     struct file *file)
{
	struct op_cookie_slot *slot = victim_in(channel, set_of(channel, key));
	const struct op_cookie definition = {
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no slot is at address 0 */
		.cookie = ++channel->cookies_made * nr_cpu_ids + channel->cpu,
		.retires = slot ? slot->cookie : OP_NO_COOKIE,
		.kind = key->kind,
		.start = key->start,
		.end = key->end,
		.file = key->file,
	};

	if (!slot || !send(channel, OP_RECORD_COOKIE, &definition, file))
		return NULL;
	*slot = (struct op_cookie_slot){ .cookie = definition.cookie, .key = *key };
	return slot;
}

static __always_inline struct op_cookie_slot *find(struct op_channel *channel,
						   const struct op_cookie_key *key)
{
	struct op_cookie_slot *set = set_of(channel, key);

	for (struct op_cookie_slot *slot = set; slot < set + OP_COOKIE_WAYS; slot++)
		if (likely(op_words_equal(&slot->key, key, sizeof(*key))))
			return slot;
	return NULL;
}

static __always_inline int use(struct op_channel *channel, struct op_cookie_slot *slot,
			       struct op_place *place)
{
	if (!slot)
		return -ENOSPC;
	slot->used = channel->samples;
	place->slot = slot;
	place->cookie = slot->cookie;
	return 0;
}

static int look_up(struct op_channel *channel, const struct op_cookie_key *key, struct file *file,
		   struct op_place *place)
{
	return use(channel, find(channel, key) ?: define(channel, key, file), place);
}

static u64 time_ns(struct timespec64 time)
{
	return (u64)time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static __always_inline struct op_file_version version_of(const struct inode *inode)
{
	return (struct op_file_version){
		.device = new_encode_dev(inode->i_sb->s_dev),
		.inode = inode->i_ino,
		.generation = inode->i_generation,
		/* On 32-bit, i_size_read() would spin on a write that we interrupted. */
		.size = data_race(inode->i_size),
		.mtime_ns = time_ns(inode_get_mtime(inode)),
		.ctime_ns = time_ns(inode_get_ctime(inode)),
	};
}

struct op_file_version op_file_version(const struct inode *inode)
{
	return version_of(inode);
}

static __always_inline struct op_cookie_key key_of(enum op_cookie_kind kind, struct file *file)
{
	return (struct op_cookie_key){
		.kind = kind,
		.dentry = (unsigned long)file->f_path.dentry,
		/* On overlayfs this is the inode that is mapped, whatever was copied up since. */
		.file = version_of(file_inode(file)),
	};
}

static noinline int look_up_file(struct op_channel *channel, enum op_cookie_kind kind,
				 struct file *file, struct op_place *place)
{
	const struct op_cookie_key key = key_of(kind, file);

	return look_up(channel, &key, file, place);
}

/* The same for a mapped file. Its key never leaves the registers, unless it is a new one. */
static __always_inline int look_up_image(struct op_channel *channel, struct op_place *place)
{
	const struct op_cookie_key key = key_of(OP_COOKIE_FILE, place->file);
	struct op_cookie_slot *slot = find(channel, &key);

	return likely(slot) ? use(channel, slot, place)
			    : look_up_file(channel, OP_COOKIE_FILE, place->file, place);
}

/* Shared and huge anonymous memory, and a JIT compiler's memfd, have files with no image in them.
 */
static bool maps_an_image(const struct vm_area_struct *vma)
{
	const struct inode *inode = vma->vm_file ? file_inode(vma->vm_file) : NULL;

	return inode && S_ISREG(inode->i_mode) &&
	       (inode->i_nlink || !(vma->vm_flags & (VM_MAYSHARE | VM_HUGETLB)));
}

static enum op_cookie_kind kind_without_file(struct vm_area_struct *vma)
{
	const struct mm_struct *mm = vma->vm_mm;

	if (!vma->vm_file && vma->vm_ops && vma->vm_ops->name &&
	    !strcmp(vma->vm_ops->name(vma) ?: "", "[vdso]"))
		return op_arch_vdso_kind();
	if (vma->vm_start >= (mm->start_code & PAGE_MASK) &&
	    vma->vm_end <= PAGE_ALIGN(mm->end_code))
		return OP_COOKIE_TEXT_COPY;
	if (vma_is_initial_stack(vma))
		return OP_COOKIE_STACK;
	return vma_is_initial_heap(vma) ? OP_COOKIE_HEAP : OP_COOKIE_ANON;
}

static int look_up_program(struct op_channel *channel, enum op_cookie_kind kind,
			   struct mm_struct *mm, struct op_place *place)
{
	struct file *file = op_get_exe_file(mm);
	int ret;

	if (!file)
		return -EFAULT;
	ret = look_up_file(channel, kind, file, place);
	fput(file); /* defers the work of a last reference, so an interrupt may call it */
	return ret;
}

static noinline int look_up_other(struct op_channel *channel, struct vm_area_struct *vma,
				  unsigned long address, struct op_place *place)
{
	struct op_cookie_key key = { .kind = kind_without_file(vma) };

	*place = (struct op_place){ .start = vma->vm_start, .end = vma->vm_end };
	switch (key.kind) {
	case OP_COOKIE_TEXT_COPY:
		place->start = max(vma->vm_start, current->mm->start_code);
		place->bias = -(u64)current->mm->start_code;
		if (address < place->start)
			return -EFAULT;
		return look_up_program(channel, key.kind, current->mm, place);
	case OP_COOKIE_VDSO:
	case OP_COOKIE_VDSO32:
		place->bias = -(u64)vma->vm_start;
		break;
	default:
		key.start = vma->vm_start;
		key.end = vma->vm_end;
		place->anonymous = true;
	}
	return look_up(channel, &key, NULL, place);
}

int op_cookie_for_address(struct op_channel *channel, unsigned long address, struct op_place *place)
{
	struct vm_area_struct *vma = vma_lookup(current->mm, address);

	if (!vma || !(vma->vm_flags & VM_EXEC))
		return -EFAULT;
	if (unlikely(!maps_an_image(vma)))
		return look_up_other(channel, vma, address, place);
	place->start = vma->vm_start;
	place->end = vma->vm_end;
	place->bias = ((u64)vma->vm_pgoff << PAGE_SHIFT) - vma->vm_start;
	place->anonymous = false;
	place->file = vma->vm_file;
	return look_up_image(channel, place);
}

int op_cookie_for_program(struct op_channel *channel, struct mm_struct *mm, u64 *cookie)
{
	struct op_place place = { .cookie = OP_NO_COOKIE };
	int ret = look_up_program(channel, OP_COOKIE_PROGRAM, mm, &place);

	*cookie = place.cookie;
	return ret == -EFAULT ? 0 : ret;
}

const struct op_table *op_cookie_table(struct op_channel *channel, const struct op_place *place)
{
	struct op_cookie_slot *slot = place->slot;
	bool is_copy = slot->key.kind == OP_COOKIE_TEXT_COPY;
	u64 kind = is_copy ? OP_COOKIE_FILE : slot->key.kind;
	const struct op_table *table;
	struct file *program;

	if (unlikely(!slot->table_hash))
		slot->table_hash = op_tables_hash(kind, &slot->key.file);
	table = op_tables_find(slot->table_hash, kind, &slot->key.file);
	if (likely(table) || channel->time_ns < slot->ask_ns)
		return table;
	program = is_copy ? op_get_exe_file(current->mm) : NULL;
	if (send(channel, OP_RECORD_TABLE_WANTED, &(struct op_cookie){ .cookie = slot->cookie },
		 place->file ?: program))
		slot->ask_ns = channel->time_ns + ASK_INTERVAL_NS;
	if (program)
		fput(program);
	return NULL;
}

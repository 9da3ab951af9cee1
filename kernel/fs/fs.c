// SPDX-License-Identifier: GPL-2.0-or-later
/* oprofilefs: one fixed tree, shared by all its mounts, for those who may monitor the system. */
#include <linux/capability.h>
#include <linux/fs_context.h>
#include <linux/uaccess.h>

#include "kernel/compat.h"
#include "kernel/fs/files.h"
#include "kernel/trigger/counters.h"
#include "uapi/oprofile.h"

#define MAX_NUMBER_TEXT 49

/* The capability decides, not the owner, so the modes only say what a file can do. */
static int permission(struct mnt_idmap *idmap, struct inode *inode, int mask)
{
	if (!perfmon_capable())
		return -EPERM;
	return mask & ~(inode->i_mode >> 6) & (MAY_READ | MAY_WRITE | MAY_EXEC) ? -EACCES : 0;
}

static const struct inode_operations file_inode_ops = { .permission = permission };
static const struct inode_operations folder_inode_ops = { .permission = permission,
							  .lookup = simple_lookup };

static struct inode *make_inode(struct super_block *sb, umode_t mode)
{
	struct inode *inode = new_inode(sb);

	if (!inode)
		return NULL;
	inode->i_ino = get_next_ino();
	inode->i_mode = mode;
	simple_inode_init_ts(inode);
	if (S_ISDIR(mode)) {
		inode->i_op = &folder_inode_ops;
		inode->i_fop = &simple_dir_operations;
		inc_nlink(inode);
	} else {
		inode->i_op = &file_inode_ops;
	}
	return inode;
}

static struct dentry *add_entry(struct dentry *parent, const char *name, umode_t mode)
{
	struct dentry *dentry;
	struct inode *inode;

	if (IS_ERR(parent))
		return parent;
	dentry = d_alloc_name(parent, name);
	inode = dentry ? make_inode(parent->d_sb, mode) : NULL;
	if (!inode) {
		dput(dentry);
		return ERR_PTR(-ENOMEM);
	}
	/* From here on, the file system's own reference keeps it. */
	d_make_persistent(dentry, inode);
	dput(dentry);
	return dentry;
}

struct dentry *op_fs_mkdir(struct dentry *parent, const char *name)
{
	struct dentry *dentry = add_entry(parent, name, S_IFDIR | 0755);

	if (!IS_ERR(dentry))
		inc_nlink(d_inode(parent));
	return dentry;
}

struct dentry *op_fs_create(struct dentry *parent, const char *name, umode_t mode,
			    const struct file_operations *fops, const void *data)
{
	struct dentry *dentry = add_entry(parent, name, S_IFREG | mode);

	if (!IS_ERR(dentry)) {
		d_inode(dentry)->i_fop = fops;
		d_inode(dentry)->i_private = (void *)data;
	}
	return dentry;
}

ssize_t op_fs_read_number(u64 value, char __user *to, size_t size, loff_t *position)
{
	char text[sizeof("18446744073709551615\n")];

	return simple_read_from_buffer(to, size, position, text,
				       scnprintf(text, sizeof(text), "%llu\n", value));
}

int op_fs_parse_text(const char __user *from, size_t size, const loff_t *position, char *text,
		     size_t room)
{
	if (*position || size >= room)
		return -EINVAL;
	if (copy_from_user(text, from, size))
		return -EFAULT;
	text[size] = '\0';
	return strlen(text) == size ? 0 : -EINVAL;
}

int op_fs_parse_number(const char __user *from, size_t size, const loff_t *position, u64 least,
		       u64 most, u64 *value)
{
	char text[MAX_NUMBER_TEXT + 1];
	int ret = op_fs_parse_text(from, size, position, text, sizeof(text))
			  ?: kstrtoull(strim(text), 0, value);

	return !ret && (*value < least || *value > most) ? -ERANGE : ret;
}

static int fill_super(struct super_block *sb, struct fs_context *context)
{
	static const struct super_operations super_ops = { .statfs = simple_statfs };
	struct dentry *stats;

	sb->s_blocksize = PAGE_SIZE;
	sb->s_blocksize_bits = PAGE_SHIFT;
	sb->s_magic = OPROFILEFS_MAGIC;
	sb->s_op = &super_ops;
	sb->s_time_gran = 1;
	sb->s_root = d_make_root(make_inode(sb, S_IFDIR | 0755));
	if (!sb->s_root)
		return -ENOMEM;
	stats = op_fs_mkdir(sb->s_root, "stats");
	return op_controls_create(sb->s_root) ?: op_stats_files_create(stats) ?: op_counter_files_create(sb->s_root, stats);
}

static int get_tree(struct fs_context *context)
{
	return get_tree_single(context, fill_super);
}

static int init_fs_context(struct fs_context *context)
{
	static const struct fs_context_operations context_ops = { .get_tree = get_tree };

	context->ops = &context_ops;
	return 0;
}

struct file_system_type op_fs_type = {
	.owner = THIS_MODULE,
	.name = "oprofilefs",
	.init_fs_context = init_fs_context,
	.kill_sb = kill_anon_super,
};

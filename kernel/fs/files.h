/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files of oprofilefs. */
#pragma once

#include <linux/fs.h>

extern struct file_system_type op_fs_type;
extern const struct file_operations op_buffer_fops;

/* Both return a dentry that the file system keeps, or an ERR_PTR(), which @parent may be too. */
struct dentry *op_fs_mkdir(struct dentry *parent, const char *name);
struct dentry *op_fs_create(struct dentry *parent, const char *name, umode_t mode,
			    const struct file_operations *fops, const void *data);

/* Each fills a new mount. The first also resets the settings. */
int op_controls_create(struct dentry *root);
int op_stats_files_create(struct dentry *stats);

ssize_t op_fs_read_number(u64 value, char __user *to, size_t size, loff_t *position);

/* These take one whole write. Text must leave room for its NUL. */
int op_fs_parse_text(const char __user *from, size_t size, const loff_t *position, char *text,
		     size_t room);
int op_fs_parse_number(const char __user *from, size_t size, const loff_t *position, u64 least,
		       u64 most, u64 *value);

#define OP_FOPS(...)                                                        \
	{                                                                   \
		.owner = THIS_MODULE, .llseek = default_llseek, __VA_ARGS__ \
	}

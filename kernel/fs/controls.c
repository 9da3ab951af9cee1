// SPDX-License-Identifier: GPL-2.0-or-later
/* The control files. */
#include <linux/module.h>
#include <linux/sizes.h>

#include "kernel/fs/files.h"
#include "kernel/session.h"
#include "uapi/oprofile.h"

#define MAX_BUFFER_WORDS (16 << 20)

/* A prime rate, 997 Hz, drifts through the tick and through work that runs at round intervals. */
#define DEFAULT_PERIOD_NS 1003009

struct setting {
	bool of_timer;
	const char *name;
	unsigned long *value;
	unsigned long least, most, initial;
	enum op_state fixed_from;
};

#define VALUE(member) (&op_session.settings.member)

static const struct setting settings[] = {
	{ false, "buffer_size", VALUE(buffer_size), OP_MIN_READ_WORDS, MAX_BUFFER_WORDS, 131072,
	  OP_OPEN },
	{ false, "buffer_watershed", VALUE(buffer_watershed), 0, MAX_BUFFER_WORDS - 1, 32768,
	  OP_OPEN },
	{ false, "cpu_buffer_size", VALUE(cpu_buffer_size), 64, 4 << 20, 8192, OP_OPEN },
	{ false, "backtrace_depth", VALUE(backtrace_depth), 0, OP_MAX_DEPTH, 0, OP_SAMPLING },
	{ false, "unwind_memory", VALUE(unwind_memory), SZ_64K, SZ_1G, SZ_64M, OP_OPEN },
	{ true, "enabled", VALUE(timer_enabled), 0, 1, 0, OP_SAMPLING },
	{ true, "period_ns", VALUE(timer_period_ns), 10 * NSEC_PER_USEC, NSEC_PER_SEC,
	  DEFAULT_PERIOD_NS, OP_SAMPLING },
	{ true, "kernel", VALUE(timer_kernel), 0, 1, 1, OP_SAMPLING },
	{ true, "user", VALUE(timer_user), 0, 1, 1, OP_SAMPLING },
};

static ssize_t read_setting(struct file *file, char __user *to, size_t size, loff_t *position)
{
	const struct setting *setting = file_inode(file)->i_private;

	return op_fs_read_number(READ_ONCE(*setting->value), to, size, position);
}

static ssize_t write_setting(struct file *file, const char __user *from, size_t size,
			     loff_t *position)
{
	const struct setting *setting = file_inode(file)->i_private;
	u64 value;
	int ret;

	if (!size)
		return 0;
	ret = op_fs_parse_number(from, size, position, setting->least, setting->most, &value);
	if (ret)
		return ret;

	mutex_lock(&op_session.lock);
	if (op_session.state < setting->fixed_from)
		WRITE_ONCE(*setting->value, value);
	else
		ret = -EBUSY;
	mutex_unlock(&op_session.lock);
	return ret ?: (ssize_t)size;
}

static ssize_t read_enable(struct file *file, char __user *to, size_t size, loff_t *position)
{
	return op_fs_read_number(READ_ONCE(op_session.state) == OP_SAMPLING, to, size, position);
}

static ssize_t write_enable(struct file *file, const char __user *from, size_t size,
			    loff_t *position)
{
	u64 value;

	if (!size)
		return 0;
	return op_fs_parse_number(from, size, position, 0, U64_MAX, &value) ?: op_session_enable(value) ?: (ssize_t)size;
}

static ssize_t write_dump(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	op_session_dump();
	return size;
}

static ssize_t read_constant(struct file *file, char __user *to, size_t size, loff_t *position)
{
	const char *text = file_inode(file)->i_private;

	return simple_read_from_buffer(to, size, position, text, strlen(text));
}

static const struct file_operations setting_fops =
	OP_FOPS(.read = read_setting, .write = write_setting);
static const struct file_operations enable_fops =
	OP_FOPS(.read = read_enable, .write = write_enable);
static const struct file_operations dump_fops = OP_FOPS(.write = write_dump);
static const struct file_operations constant_fops = OP_FOPS(.read = read_constant);

static const struct {
	const char *name;
	umode_t mode;
	const struct file_operations *fops;
	const char *text;
} files[] = {
	{ "buffer", 0444, &op_buffer_fops, NULL },
	{ "enable", 0644, &enable_fops, NULL },
	{ "dump", 0200, &dump_fops, NULL },
	{ "cpu_type", 0444, &constant_fops,
	  "timer" }, /* the original's readers trip on a newline */
	{ "pointer_size", 0444, &constant_fops, "8\n" },
};

/* No file is open while a superblock is being made, so the settings need no lock. */
int op_controls_create(struct dentry *root)
{
	struct dentry *timer = op_fs_mkdir(root, "timer");
	struct dentry *made = timer;

	for (size_t i = 0; i < ARRAY_SIZE(files) && !IS_ERR(made); i++)
		made = op_fs_create(root, files[i].name, files[i].mode, files[i].fops,
				    files[i].text);
	for (size_t i = 0; i < ARRAY_SIZE(settings) && !IS_ERR(made); i++) {
		*settings[i].value = settings[i].initial;
		made = op_fs_create(settings[i].of_timer ? timer : root, settings[i].name, 0644,
				    &setting_fops, &settings[i]);
	}
	return PTR_ERR_OR_ZERO(made);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* The files under stats/. */
#include <linux/cpumask.h>
#include <linux/module.h>

#include "kernel/fs/files.h"
#include "kernel/session.h"
#include "kernel/stats.h"

static const struct {
	const char *name;
	bool per_cpu;
} files[OP_NR_STATS] = {
	[OP_STAT_RECEIVED] = { "sample_received", true },
	[OP_LOST_OVERFLOW] = { "sample_lost_overflow", true },
	[OP_LOST_THROTTLED] = { "sample_lost_throttled", true },
	[OP_LOST_MMAP_BUSY] = { "sample_lost_mmap_busy", true },
	[OP_LOST_INVALID_PC] = { "sample_invalid_eip", true },
	[OP_LOST_SKID] = { "sample_lost_skid", true },
	[OP_STAT_DEFERRED] = { "sample_deferred", true },
	[OP_STAT_TIMER_OVERRUN] = { "timer_overrun", true },
	[OP_STAT_OTHER_MODE] = { "other_mode", true },
	[OP_STAT_TRACE_ABORTED] = { "backtrace_aborted", true },
	[OP_LOST_NO_MM] = { "sample_lost_no_mm", false },
	[OP_LOST_NO_MAPPING] = { "sample_lost_no_mapping", false },
	[OP_STAT_TRUNCATED(OP_END_DEPTH)] = { "bt_lost_depth", false },
	[OP_STAT_TRUNCATED(OP_END_BAD_FRAME)] = { "bt_lost_bad_frame", false },
	[OP_STAT_TRUNCATED(OP_END_UNREADABLE)] = { "bt_lost_unreadable", false },
	[OP_STAT_TRUNCATED(OP_END_NO_MAPPING)] = { "bt_lost_no_mapping", false },
	[OP_STAT_TRUNCATED(OP_END_MMAP_BUSY)] = { "bt_lost_mmap_busy", false },
	[OP_STAT_TRUNCATED(OP_END_NO_USER)] = { "bt_lost_no_user", false },
	[OP_STAT_TRUNCATED(OP_END_NO_TABLE)] = { "bt_lost_no_table", false },
	[OP_STAT_TRUNCATED(OP_END_NO_RULE)] = { "bt_lost_no_rule", false },
	[OP_STAT_BRANCHES_LOST] = { "branches_lost", false },
	[OP_STAT_TABLE_EVICTED] = { "unwind_evicted", false },
	[OP_STAT_TABLE_BYTES] = { "unwind_bytes", false },
	[OP_STAT_NEVER] = { "event_lost_overflow", false },
};

/* A file's private data is this number. */
static void *file_id(unsigned long cpu, unsigned long stat)
{
	return (void *)(cpu * OP_NR_STATS + stat);
}

static ssize_t read_stat(struct file *file, char __user *to, size_t size, loff_t *position)
{
	unsigned long id = (unsigned long)file_inode(file)->i_private;
	unsigned int stat = id % OP_NR_STATS;
	unsigned int cpu;
	u64 value = 0;

	mutex_lock(&op_session.lock);
	if (files[stat].per_cpu)
		value = op_stats_read(id / OP_NR_STATS, stat);
	else
		for_each_possible_cpu(cpu)
			value += op_stats_read(cpu, stat);
	mutex_unlock(&op_session.lock);
	return op_fs_read_number(value, to, size, position);
}

static const struct file_operations stat_fops = {
	.owner = THIS_MODULE,
	.read = read_stat,
	.llseek = default_llseek,
};

static int create_in(struct dentry *folder, bool per_cpu, unsigned int cpu)
{
	struct dentry *made = folder;

	for (unsigned int stat = 0; stat < OP_NR_STATS && !IS_ERR(made); stat++)
		if (files[stat].per_cpu == per_cpu)
			made = op_fs_create(folder, files[stat].name, 0444, &stat_fops,
					    file_id(cpu, stat));
	return PTR_ERR_OR_ZERO(made);
}

int op_stats_files_create(struct dentry *stats)
{
	int ret = create_in(stats, false, 0);
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		char name[sizeof("cpu4294967295")];

		snprintf(name, sizeof(name), "cpu%u", cpu);
		ret = ret ?: create_in(op_fs_mkdir(stats, name), true, cpu);
	}
	return ret;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* The folders of the counters and of IBS, and theirs under stats/. */
#include <linux/ctype.h>
#include <linux/module.h>

#include "kernel/fs/files.h"
#include "kernel/trigger/counters.h"
#include "kernel/trigger/multiplex.h"
#include "kernel/trigger/pmu.h"

/* Which folders have a file. */
#define COUNTER 1
#define FETCH 2
#define OP 4
#define IBS (FETCH | OP)

#define AT(member) offsetof(struct op_counter_settings, member)

static const struct field {
	const char *name;
	unsigned int folders;
	size_t offset;
	u64 least, most, initial;
	bool encodes; /* so that a write makes the name untrue */
} fields[] = {
	{ "enabled", COUNTER, AT(enabled), 0, 1, 0, false },
	{ "count", COUNTER, AT(count), 0, S64_MAX, 0, false },
	{ "kernel", COUNTER, AT(kernel), 0, 1, 0, false },
	{ "user", COUNTER, AT(user), 0, 1, 0, false },
	{ "event", COUNTER, AT(event), 0, U64_MAX, 0, true },
	{ "unit_mask", COUNTER, AT(unit_mask), 0, 0xff, 0, true },
	{ "extra", COUNTER | IBS, AT(extra), 0, U64_MAX, 0, true },
	{ "type", COUNTER, AT(type), 0, INT_MAX, PERF_TYPE_RAW, true },
	{ "config1", COUNTER, AT(config1), 0, U64_MAX, 0, true },
	{ "config2", COUNTER, AT(config2), 0, U64_MAX, 0, true },
	{ "precise", COUNTER, AT(precise), 0, 3, 0, false },
	{ "branches", COUNTER, AT(branches), 0, 1, 0, false },
	{ "enable", IBS, AT(enabled), 0, 1, 0, false },
	{ "max_count", IBS, AT(count), OP_IBS_LEAST_PERIOD, S64_MAX, 250000, false },
	{ "kernel", IBS, AT(kernel), 0, 1, 1, false },
	{ "user", IBS, AT(user), 0, 1, 1, false },
	{ "rand_enable", FETCH, AT(ibs_option), 0, 1, 0, false },
	{ "branch_target", OP, AT(branches), 0, 1, 0, false },
	{ "dispatched_ops", OP, AT(ibs_option), 0, 1, 0, false },
};

/* Each has room for OP_NAME_SIZE bytes. */
static const struct {
	const char *name;
	unsigned int folders;
	size_t offset;
} texts[] = {
	{ "name", COUNTER | IBS, AT(name) },
	{ "pmu", COUNTER, AT(pmu) },
};

static const struct {
	const char *name;
	size_t offset;
} totals[] = {
	{ "time_enabled_ns", offsetof(struct op_coverage, enabled_ns) },
	{ "time_running_ns", offsetof(struct op_coverage, running_ns) },
	{ "throttled", offsetof(struct op_coverage, throttles) },
};

/* A file's private data gives its sampler, and its row in one of the tables. */
static void *file_id(unsigned long sampler, unsigned long row)
{
	return (void *)(row * OP_NR_PMU_SAMPLERS + sampler);
}

static unsigned int sampler_of(const struct file *file)
{
	return (unsigned long)file_inode(file)->i_private % OP_NR_PMU_SAMPLERS;
}

static unsigned int row_of(const struct file *file)
{
	return (unsigned long)file_inode(file)->i_private / OP_NR_PMU_SAMPLERS;
}

static u64 *value_of(unsigned int sampler, const struct field *field)
{
	return (void *)&op_counter_settings[sampler] + field->offset;
}

static ssize_t read_field(struct file *file, char __user *to, size_t size, loff_t *position)
{
	u64 value;

	mutex_lock(&op_session.lock);
	value = *value_of(sampler_of(file), &fields[row_of(file)]);
	mutex_unlock(&op_session.lock);
	return op_fs_read_number(value, to, size, position);
}

static ssize_t write_field(struct file *file, const char __user *from, size_t size,
			   loff_t *position)
{
	const struct field *field = &fields[row_of(file)];
	u64 value;
	int ret;

	if (!size)
		return 0;
	ret = op_fs_parse_number(from, size, position, field->least, field->most, &value);
	if (ret)
		return ret;

	mutex_lock(&op_session.lock);
	if (op_session.state == OP_SAMPLING) {
		ret = -EBUSY;
	} else {
		*value_of(sampler_of(file), field) = value;
		if (field->encodes)
			op_counter_settings[sampler_of(file)].name[0] = '\0';
	}
	mutex_unlock(&op_session.lock);
	return ret ?: (ssize_t)size;
}

static char *text_of(const struct file *file)
{
	return (char *)&op_counter_settings[sampler_of(file)] + texts[row_of(file)].offset;
}

static ssize_t read_text(struct file *file, char __user *to, size_t size, loff_t *position)
{
	char text[OP_NAME_SIZE + 1];
	int length;

	mutex_lock(&op_session.lock);
	length = scnprintf(text, sizeof(text), "%s\n", text_of(file));
	mutex_unlock(&op_session.lock);
	return simple_read_from_buffer(to, size, position, text, length);
}

static ssize_t write_text(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	char text[OP_NAME_SIZE];
	const char *name;
	int ret = size ? op_fs_parse_text(from, size, position, text, sizeof(text)) : 0;

	if (ret || !size)
		return ret;
	name = strim(text);
	for (const char *at = name; *at; at++)
		if (!isascii(*at) || !isprint(*at))
			return -EINVAL;

	mutex_lock(&op_session.lock);
	if (op_session.state == OP_SAMPLING)
		ret = -EBUSY;
	else
		strscpy_pad(text_of(file), name, OP_NAME_SIZE);
	mutex_unlock(&op_session.lock);
	return ret ?: (ssize_t)size;
}

static ssize_t read_total(struct file *file, char __user *to, size_t size, loff_t *position)
{
	struct op_coverage coverage = op_coverage_total(sampler_of(file));

	return op_fs_read_number(*(u64 *)((void *)&coverage + totals[row_of(file)].offset), to,
				 size, position);
}

static ssize_t read_error(struct file *file, char __user *to, size_t size, loff_t *position)
{
	return op_pmu_read_refusal(to, size, position);
}

static const struct file_operations field_fops = OP_FOPS(.read = read_field, .write = write_field);
static const struct file_operations text_fops = OP_FOPS(.read = read_text, .write = write_text);
static const struct file_operations total_fops = OP_FOPS(.read = read_total);
static const struct file_operations error_fops = OP_FOPS(.read = read_error);

static int create_folders(struct dentry *root, struct dentry *stats, unsigned int sampler)
{
	unsigned int kind = sampler < OP_NR_COUNTERS ? COUNTER : sampler == OP_IBS_OP ? OP : FETCH;
	struct op_folder_name name = op_pmu_folder(sampler);
	struct dentry *folder = op_fs_mkdir(root, name.text);
	struct dentry *made = folder;

	for (size_t i = 0; i < ARRAY_SIZE(texts) && !IS_ERR(made); i++)
		if (texts[i].folders & kind)
			made = op_fs_create(folder, texts[i].name, 0644, &text_fops,
					    file_id(sampler, i));
	for (size_t i = 0; i < ARRAY_SIZE(fields) && !IS_ERR(made); i++) {
		if (!(fields[i].folders & kind))
			continue;
		*value_of(sampler, &fields[i]) = fields[i].initial;
		made = op_fs_create(folder, fields[i].name, 0644, &field_fops, file_id(sampler, i));
	}
	folder = op_fs_mkdir(stats, name.text);
	for (size_t i = 0; i < ARRAY_SIZE(totals) && !IS_ERR(made); i++)
		made = op_fs_create(folder, totals[i].name, 0444, &total_fops, file_id(sampler, i));
	return PTR_ERR_OR_ZERO(made);
}

/* No file is open while a superblock is being made, so the settings need no lock. */
int op_counter_files_create(struct dentry *root, struct dentry *stats)
{
	int ret = PTR_ERR_OR_ZERO(op_fs_create(root, "error", 0444, &error_fops, NULL));

	memset(op_counter_settings, 0, sizeof(op_counter_settings));
	op_pmu_forget_refusal();
	for (unsigned int sampler = 0; sampler < OP_NR_PMU_SAMPLERS && !ret; sampler++)
		if (sampler < OP_NR_COUNTERS || op_pmu_ibs_type(sampler) >= 0)
			ret = create_folders(root, stats, sampler);
	return ret;
}

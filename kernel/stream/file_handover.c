// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives the reader O_PATH descriptors. Making one calls no file system, so it cannot block. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "kernel/compat.h"
#include "kernel/stream/file_handover.h"

struct release {
	struct work_struct work;
	struct file *file;
};

static void release_now(struct work_struct *work)
{
	struct release *release = container_of(work, struct release, work);

	/* Not fput(), which here would go to a queue that the whole system shares. */
	__fput_sync(release->file);
	kfree(release);
}

void op_handover_drop(struct op_handover *handover, struct file *file)
{
	struct release *release = kmalloc(sizeof(*release), GFP_KERNEL);

	if (!release) {
		fput(file);
		return;
	}
	release->file = file;
	INIT_WORK(&release->work, release_now);
	queue_work(handover->queue, &release->work);
}

int op_handover_init(struct op_handover *handover)
{
	handover->queue = alloc_workqueue("oprofile", WQ_UNBOUND, 0);
	return handover->queue ? 0 : -ENOMEM;
}

void op_handover_destroy(struct op_handover *handover)
{
	if (!handover->queue)
		return;
	op_handover_release(handover);
	destroy_workqueue(handover->queue);
}

void op_handover_add(struct op_handover *handover, u64 cookie, struct file *file)
{
	handover->held[handover->count].cookie = cookie;
	handover->held[handover->count++].file = file;
}

static int open_path(const struct path *path)
{
	struct file *file;
	int fd;

	/* Reopening checks the file's own permissions, but it passes by folders and namespaces. */
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;
	file = dentry_open(path, O_PATH, current_cred());
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}
	fd_install(fd, file);
	return fd;
}

/*
 * On an overlay, the path that the user knows may lead to a copy that was made since, or to one of
 * the metadata alone. From Linux 6.7 on, the file's own path is that of the layer that is mapped.
 */
static const struct path *mapped_path(struct file *file)
{
	const struct path *known = file_user_path(file);

	return op_real_inode(known->dentry) == file_inode(file) ? known : &file->f_path;
}

int op_handover_take(struct op_handover *handover, u64 cookie)
{
	for (unsigned int i = 0; i < handover->count; i++) {
		struct file *file = handover->held[i].file;
		int fd;

		if (!file || handover->held[i].cookie != cookie)
			continue;
		fd = open_path(mapped_path(file));
		handover->held[i].file = NULL;
		op_handover_drop(handover, file);
		return fd;
	}
	return -ENOENT;
}

void op_handover_release(struct op_handover *handover)
{
	for (unsigned int i = 0; i < handover->count; i++)
		if (handover->held[i].file)
			op_handover_drop(handover, handover->held[i].file);
	handover->count = 0;
}

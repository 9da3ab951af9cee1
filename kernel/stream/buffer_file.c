// SPDX-License-Identifier: GPL-2.0-or-later
/* The buffer file. Its one opener owns the session. */
#include <linux/file.h>
#include <linux/module.h>
#include <linux/poll.h>

#include <linux/security.h>
#include <linux/slab.h>

#include "kernel/compat.h"
#include "kernel/fs/files.h"
#include "kernel/sample/cookie.h"
#include "kernel/sample/module_symbols.h"
#include "kernel/session.h"
#include "kernel/stream/stream.h"
#include "uapi/oprofile.h"

struct reader {
	struct mutex lock; /* between threads that share the descriptor */
	struct op_handover handover;
	struct op_stream *stream;
	u64 *words;
	size_t undelivered; /* words that a bad address kept from the last read */
};

static void free_reader(struct reader *reader)
{
	op_handover_destroy(&reader->handover);
	op_stream_destroy(reader->stream);
	kvfree(reader->words);
	kfree(reader);
}

static int create_reader(struct file *file)
{
	struct reader *reader = kzalloc(sizeof(*reader), GFP_KERNEL);
	int ret;

	if (!reader)
		return -ENOMEM;
	mutex_init(&reader->lock);
	reader->stream = op_stream_create(&reader->handover);
	reader->words = kvmalloc_array(op_session.settings.buffer_size, sizeof(u64),
				       GFP_KERNEL | __GFP_NOWARN);
	ret = reader->stream && reader->words ? op_handover_init(&reader->handover) : -ENOMEM;
	if (!ret)
		ret = op_modules_watch();
	if (ret)
		free_reader(reader);
	else
		file->private_data = reader;
	return ret;
}

static int open_buffer(struct inode *inode, struct file *file)
{
	/* The stream has kernel addresses, as perf's does. */
	int ret = security_locked_down(LOCKDOWN_PERF) ?: op_session_open();

	if (ret)
		return ret;
	ret = create_reader(file);
	if (ret) {
		op_session_close();
		return ret;
	}
	return stream_open(inode, file);
}

static int release_buffer(struct inode *inode, struct file *file)
{
	/* First: once the session is closed, the next reader may start watching. */
	op_modules_unwatch();
	op_session_close();
	free_reader(file->private_data);
	return 0;
}

static bool is_ready(const struct reader *reader)
{
	return atomic_read(&op_session.woken) || op_stream_in_round(reader->stream) ||
	       READ_ONCE(reader->undelivered);
}

/* -EAGAIN if there is nothing, or if @patient and nothing has woken the reader. */
static ssize_t read_locked(struct reader *reader, char __user *to, size_t room, bool patient)
{
	size_t words = reader->undelivered;

	if (words > room)
		return -EINVAL;
	if (!words) {
		op_handover_release(&reader->handover);
		if (patient && !is_ready(reader))
			return -EAGAIN;
		words = op_stream_fill(reader->stream, reader->words, room);
	}
	if (copy_to_user(to, reader->words, words * sizeof(u64))) {
		WRITE_ONCE(reader->undelivered, words);
		return -EFAULT;
	}
	WRITE_ONCE(reader->undelivered, 0);
	return words ? (ssize_t)(words * sizeof(u64)) : -EAGAIN;
}

static ssize_t read_buffer(struct file *file, char __user *to, size_t size, loff_t *position)
{
	size_t room = min_t(size_t, size / sizeof(u64), op_session.settings.buffer_size);
	bool patient = !(file->f_flags & O_NONBLOCK);
	struct reader *reader = file->private_data;
	ssize_t ret;

	if (room < OP_MIN_READ_WORDS)
		return -EINVAL;
	for (;;) {
		if (mutex_lock_interruptible(&reader->lock))
			return -ERESTARTSYS;
		ret = read_locked(reader, to, room, patient);
		mutex_unlock(&reader->lock);
		if (ret != -EAGAIN || !patient)
			return ret;

		if (wait_event_interruptible(op_session.reader, is_ready(reader)))
			return -ERESTARTSYS;
	}
}

static __poll_t poll_buffer(struct file *file, poll_table *table)
{
	poll_wait(file, &op_session.reader, table);
	return is_ready(file->private_data) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int take_file(struct reader *reader, const u64 __user *argument)
{
	u64 cookie;
	int ret;

	if (copy_from_user(&cookie, argument, sizeof(cookie)))
		return -EFAULT;
	if (mutex_lock_interruptible(&reader->lock))
		return -ERESTARTSYS;
	ret = op_handover_take(&reader->handover, cookie);
	mutex_unlock(&reader->lock);
	return ret;
}

static int tell_version(struct op_file_query __user *argument)
{
	struct op_file_query query;
	struct file *file;

	if (copy_from_user(&query, argument, sizeof(query)))
		return -EFAULT;
	file = query.fd <= INT_MAX ? fget_raw(query.fd) : NULL;
	if (!file)
		return -EBADF;
	query.file = op_file_version(op_real_inode(file->f_path.dentry));
	fput(file);
	return copy_to_user(argument, &query, sizeof(query)) ? -EFAULT : 0;
}

static long control_buffer(struct file *file, unsigned int request, unsigned long argument)
{
	switch (request) {
	case OP_IOC_TAKE_FILE:
		return take_file(file->private_data, (void __user *)argument);
	case OP_IOC_FILE_VERSION:
		return tell_version((void __user *)argument);
	case OP_IOC_UPLOAD_TABLE:
		return op_tables_upload((void __user *)argument);
	default:
		return -ENOTTY;
	}
}

const struct file_operations op_buffer_fops = {
	.owner = THIS_MODULE,
	.open = open_buffer,
	.release = release_buffer,
	.read = read_buffer,
	.poll = poll_buffer,
	.unlocked_ioctl = control_buffer,
	.compat_ioctl = compat_ptr_ioctl,
};

// SPDX-License-Identifier: GPL-2.0-or-later
/* Sends and receives a message with a descriptor. */
#include "daemon/passing.h"

#include <string.h>
#include <sys/socket.h>

/* Room for one descriptor. */
union control {
	size_t alignment;
	char bytes[64];
};

int send_with_fd(int socket, struct iovec *parts, size_t count, int fd)
{
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = count };
	union control control = { .bytes = { 0 } };

	if (fd >= 0) {
		struct cmsghdr *header = (struct cmsghdr *)&control;

		header->cmsg_len = CMSG_LEN(sizeof(fd));
		header->cmsg_level = SOL_SOCKET;
		header->cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(header), &fd, sizeof(fd));
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(sizeof(fd));
	}
	return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

ssize_t receive_with_fd(int socket, void *data, size_t size, int *fd)
{
	struct iovec body = { data, size };
	union control control;
	struct msghdr message = { .msg_iov = &body,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };
	ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
	struct cmsghdr *header = got > 0 ? CMSG_FIRSTHDR(&message) : NULL;

	*fd = -1;
	if (header && header->cmsg_len == CMSG_LEN(sizeof(*fd)))
		memcpy(fd, CMSG_DATA(header), sizeof(*fd));
	return got;
}

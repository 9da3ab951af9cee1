// SPDX-License-Identifier: GPL-2.0-or-later
/* The control socket. One packet each way: the request as typed, then a status and a text. */
#include "daemon/session/control.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "daemon/session/safe_path.h"

#define SOCKET_NAME "opd_socket"
#define SOCKET_MODE 0600
#define SAVE_PREFIX "save:"

/* A client sends its request as it connects. */
#define REQUEST_TIMEOUT_S 2

int request_parse(struct request *request, const char *text, struct error *error)
{
	static const char *const words[] = {
		[REQUEST_START] = "start",	 [REQUEST_STOP] = "stop",
		[REQUEST_DUMP] = "dump",	 [REQUEST_RESET] = "reset",
		[REQUEST_SHUTDOWN] = "shutdown", [REQUEST_STATUS] = "status",
	};

	if (!strncmp(text, SAVE_PREFIX, strlen(SAVE_PREFIX))) {
		request->kind = REQUEST_SAVE;
		if (snprintf(request->name, sizeof(request->name), "%s",
			     text + strlen(SAVE_PREFIX)) > NAME_MAX)
			return error_set(error, ENAMETOOLONG,
					 "a session's name has at most %d bytes", NAME_MAX);
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (words[i] && !strcmp(text, words[i])) {
			request->kind = i;
			return 0;
		}
	}
	return error_set(
		error, EINVAL,
		"--control takes start, stop, dump, reset, save:NAME, shutdown or status, not '%s'",
		text);
}

/* Through the descriptor, since the folder's path may be longer than an address can be. */
static struct sockaddr_un address_of(int fd, const char *rest)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d%.32s", fd, rest);
	return address;
}

/* Whoever owns the folder must not be able to pass a request on to another socket by a link. */
static int connect_to(int dirfd, const char *name)
{
	AUTO_CLOSE int file = openat(dirfd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct sockaddr_un address = address_of(file, "");
	AUTO_CLOSE int fd = -1;
	struct stat status;

	if (file < 0 || fstat(file, &status))
		return -errno;
	if (!S_ISSOCK(status.st_mode))
		return -ENOTSOCK;
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)))
		return -errno;
	return TAKE_FD(fd);
}

/* A socket of our mode that nobody listens on. We have the lock, so root's is no daemon's either.
 */
static bool is_stale(int dirfd, const char *name)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	if (fstatat(dirfd, name, &status, AT_SYMLINK_NOFOLLOW) ||
	    status.st_mode != (S_IFSOCK | SOCKET_MODE))
		return false;
	fd = connect_to(dirfd, name);
	return fd == -ECONNREFUSED || (fd == -EACCES && !status.st_uid);
}

static int bind_to_free_name(int fd, int dirfd, struct session_name *name)
{
	for (unsigned int i = 0; i < SESSION_MAX_NAMES; i++) {
		struct sockaddr_un address;

		*name = session_name(SOCKET_NAME, i, "");
		address = address_of(dirfd, session_name("/" SOCKET_NAME, i, "").text);
		if (is_stale(dirfd, name->text))
			unlinkat(dirfd, name->text, 0);
		if (!bind(fd, (struct sockaddr *)&address, sizeof(address)))
			return 0;
		if (errno != EADDRINUSE)
			return -errno;
	}
	return -EEXIST;
}

static int listen_in(struct listener *listener, int dirfd)
{
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	int ret;

	/* The file gets the socket's mode, and only those who may write to it can connect. */
	if (fd < 0 || fchmod(fd, SOCKET_MODE))
		return -errno;
	ret = bind_to_free_name(fd, dirfd, &listener->name);
	if (ret)
		return ret;
	closep(&listener->file_fd);
	listener->file_fd = openat(dirfd, listener->name.text, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (listener->file_fd < 0 || listen(fd, SOMAXCONN))
		return -errno;
	if (listener->fd >= 0)
		return dup3(fd, listener->fd, O_CLOEXEC) < 0 ? -errno : 0;
	listener->fd = TAKE_FD(fd);
	return 0;
}

int control_listen(struct listener *listener, const struct session *session, struct error *error)
{
	int ret = listen_in(listener, session->dirfd);

	if (ret)
		return error_set(
			error, ret,
			"cannot make a socket in %s (%s); name a --session-dir on a file system that has them",
			session->path, strerror(-ret));
	return 0;
}

bool control_is_intact(const struct listener *listener, const struct session *session)
{
	return is_named(listener->file_fd, session->dirfd, listener->name.text);
}

void control_unlisten(struct listener *listener, const struct session *session)
{
	if (control_is_intact(listener, session))
		unlinkat(session->dirfd, listener->name.text, 0);
	closep(&listener->file_fd);
	closep(&listener->fd);
}

int control_accept(int listener, struct request *request)
{
	AUTO_CLOSE int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	const struct timeval timeout = { .tv_sec = REQUEST_TIMEOUT_S };
	char text[2 * NAME_MAX] = "";
	struct error error;

	if (client < 0 || setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) ||
	    TEMP_FAILURE_RETRY(recv(client, text, sizeof(text) - 1, 0)) <= 0)
		return -1;
	if (!request_parse(request, text, &error))
		return TAKE_FD(client);
	control_reply(client, true, error.text);
	return -1;
}

void control_reply(int client, bool failed, const char *text)
{
	char packet[1 + sizeof(struct error)];

	snprintf(packet, sizeof(packet), "%c%s", failed ? '1' : '0', text);
	send(client, packet, strlen(packet), MSG_NOSIGNAL | MSG_DONTWAIT);
}

static bool is_no_daemon(int code)
{
	return code == -ENOENT || code == -ENOTDIR || code == -ENOTSOCK || code == -ECONNREFUSED ||
	       code == -EPROTOTYPE;
}

static int connect_to_daemon(const char *session_dir)
{
	AUTO_CLOSE int dirfd = open(session_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int fd = -ENOENT;

	if (dirfd < 0)
		return -errno;
	for (unsigned int i = 0; i < SESSION_MAX_NAMES && is_no_daemon(fd); i++)
		fd = connect_to(dirfd, session_name(SOCKET_NAME, i, "").text);
	return fd;
}

int control_request(const char *session_dir, const char *text, struct error *reply)
{
	AUTO_CLOSE int fd = connect_to_daemon(session_dir);
	char packet[1 + sizeof(struct error)] = "";
	char nothing;

	if (is_no_daemon(fd))
		return -ESRCH;
	if (fd < 0)
		return error_errno(reply, fd, "cannot reach the daemon of %s", session_dir);
	if (send(fd, text, strlen(text), MSG_NOSIGNAL) < 0 ||
	    TEMP_FAILURE_RETRY(recv(fd, packet, sizeof(packet) - 1, 0)) <= 0)
		return error_set(
			reply, EPIPE,
			"the daemon ended before it answered; see %s/samples/oprofiled.log, or the service's journal",
			session_dir);
	TEMP_FAILURE_RETRY(recv(fd, &nothing, 1, 0));
	error_describe(reply, 0, "%s", packet + 1);
	return packet[0] == '0' ? 0 : -EIO;
}

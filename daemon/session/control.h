/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Requests to a running daemon, over a socket in its session folder. A reply comes when it is done.
 */
#pragma once

#include <limits.h>

#include "daemon/session/session.h"

enum request_kind {
	REQUEST_START,
	REQUEST_STOP,
	REQUEST_DUMP,
	REQUEST_RESET,
	REQUEST_SAVE,
	REQUEST_SHUTDOWN,
	REQUEST_STATUS,
};

struct request {
	enum request_kind kind;
	char name[NAME_MAX + 1]; /* for REQUEST_SAVE */
};

int request_parse(struct request *request, const char *text, struct error *error);

struct listener {
	int fd;			  /* -1 at first; it keeps its number if it listens again */
	int file_fd;		  /* likewise; the socket's file */
	struct session_name name; /* "opd_socket", unless that is somebody else's */
};

#define LISTENER_CLOSED                 \
	{                               \
		.fd = -1, .file_fd = -1 \
	}

int control_listen(struct listener *listener, const struct session *session, struct error *error);
void control_unlisten(struct listener *listener, const struct session *session);

/* Whether clients can still find it in the session folder. */
bool control_is_intact(const struct listener *listener, const struct session *session);

/* Returns a client's socket, with its request; or -1, having answered a bad one. */
int control_accept(int listener, struct request *request);

/* @text is the reason for a failure, or what to print. The client goes on when the socket closes.
 */
void control_reply(int client, bool failed, const char *text);

/* The client: sets @reply, and fails if the daemon did. -ESRCH if there is no daemon. */
int control_request(const char *session_dir, const char *text, struct error *reply);

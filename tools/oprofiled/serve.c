// SPDX-License-Identifier: GPL-2.0-or-later
/* Serves the daemon's control requests and signals. */
#include "tools/oprofiled/serve.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "daemon/messages.h"
#include "tools/oprofiled/systemd.h"

int serve_block_signals(void)
{
	/* Scripts for the original send SIGUSR1, SIGUSR2 and SIGALRM, which must not kill it. */
	static const int handled[] = { SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaddset(&set, handled[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static int put_away(struct session *session, const struct request *request, struct error *error)
{
	if (request->kind == REQUEST_SAVE)
		return session_rename_current(session, request->name, error);
	return session_remove_current(session, error);
}

int serve_alone(const char *session_dir, const struct request *request, struct error *error)
{
	CLEANUP(session_release) struct session session = SESSION_CLOSED;
	int ret;

	if (access(session_dir, F_OK) && errno == ENOENT)
		return 0;
	ret = session_acquire(&session, session_dir, error);
	if (!ret && request->kind == REQUEST_SAVE)
		ret = session_check_name(&session, request->name, error);
	return ret ?: put_away(&session, request, error);
}

/* Resets or saves for a @request; without one, follows a samples/current that someone moved. */
static int replace_store(struct recorder *recorder, const struct request *request,
			 struct error *error)
{
	bool keeps = !request || request->kind == REQUEST_SAVE;
	struct error first;
	int ret = 0;

	/* Neither failure should keep a user from making room. */
	if (keeps ? recorder_dump_all(recorder, &first) : recorder_dump(recorder, &first))
		log_line("%s", first.text);
	if (pipeline_close_store(&recorder->pipeline, &first))
		log_line("%s", first.text);
	if (request)
		ret = put_away(&recorder->session, request, error);
	return pipeline_open_store(&recorder->pipeline, error) ?: ret;
}

static int switch_sampling(struct recorder *recorder, bool on, struct error *error)
{
	int ret = recorder->source->ops->enable(recorder->source, on, error);

	if (!ret)
		service_switched(recorder);
	return ret;
}

/* Sets @reply to the text for the client, on success too. */
static int perform(struct recorder *recorder, const struct request *request, struct error *reply)
{
	struct source *source = recorder->source;

	reply->text[0] = '\0';
	switch (request->kind) {
	case REQUEST_START:
		return recorder_prepare(recorder, reply) ?: switch_sampling(recorder, true, reply);
	case REQUEST_STOP:
		return switch_sampling(recorder, false, reply) ?: recorder_dump(recorder, reply);
	case REQUEST_SHUTDOWN:
		service_stopping();
		/* Closing the source stops it anyway, so a missing mount is no obstacle. */
		source->ops->enable(source, false, NULL);
		return recorder_dump(recorder, reply);
	case REQUEST_DUMP:
		return recorder_dump(recorder, reply);
	case REQUEST_SAVE:
		return session_check_name(&recorder->session, request->name, reply)
			       ?: replace_store(recorder, request, reply);
	case REQUEST_RESET:
		return replace_store(recorder, request, reply);
	case REQUEST_STATUS:
		error_describe(reply, 0, "%s %d",
			       source->ops->is_enabled(source) ? "running" : "paused", getpid());
		break;
	}
	return 0;
}

/* Returns whether to shut down. */
static bool on_signal(struct recorder *recorder, int signals)
{
	struct signalfd_siginfo signal;
	struct error error;

	if (read(signals, &signal, sizeof(signal)) != sizeof(signal))
		return false;
	if (signal.ssi_signo == SIGHUP &&
	    ((log_is_in_file() && session_open_log(&recorder->session, DAEMON_LOG, &error)) ||
	     replace_store(recorder, NULL, &error)))
		log_line("%s", error.text);
	return signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGINT;
}

/* Returns the client that asked for a shutdown, or -1. */
static int on_client(struct recorder *recorder, int listener)
{
	struct request request;
	AUTO_CLOSE int client = control_accept(listener, &request);
	struct error reply;
	int ret;

	if (client < 0 || request.kind == REQUEST_SHUTDOWN)
		return TAKE_FD(client);
	ret = perform(recorder, &request, &reply);
	control_reply(client, ret, reply.text);
	return -1;
}

static void log_totals(const struct totals *totals)
{
	log_info("stopping: %" PRIu64 " samples stored, %" PRIu64 " filtered, %" PRIu64 " lost",
		 totals->stored, totals->filtered, totals_lost(totals));
}

int serve(struct recorder *recorder, struct listener *listener, int signals)
{
	struct pollfd watched[] = { { listener->fd, POLLIN, 0 }, { signals, POLLIN, 0 } };
	struct error error, sealing;
	int client = -1;
	int ret;

	recorder->listener = listener;
	log_info("oprofile %s started, with the %s source", OPROFILE_VERSION,
		 recorder->source->name);
	do {
		ret = recorder_run(recorder, watched, ARRAY_SIZE(watched), &error);
		if (ret || (watched[1].revents && on_signal(recorder, signals)))
			break;
		if (watched[0].revents)
			client = on_client(recorder, listener->fd);
	} while (client < 0);

	ret = ret ?: perform(recorder, &(struct request){ .kind = REQUEST_SHUTDOWN }, &error);
	if (ret)
		log_line("%s", error.text);
	control_unlisten(TAKE_PTR(recorder->listener), &recorder->session);
	/* An epoch that cannot be sealed has lost nothing. */
	if (recorder_close(recorder, &sealing))
		log_line("%s", sealing.text);
	log_totals(&recorder->totals);
	/* Left open: the client waits for the exit that closes it. */
	if (client >= 0)
		control_reply(client, ret, ret ? error.text : "");
	return ret;
}

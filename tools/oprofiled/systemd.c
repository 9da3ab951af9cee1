// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports to systemd: readiness, the watchdog, the status text and the journal. */
#include "tools/oprofiled/systemd.h"

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <inttypes.h>
#include <systemd/sd-daemon.h>
#include <systemd/sd-journal.h>

#include "daemon/messages.h"
#include "libutil/clock.h"

/* Fixed, since systemd does not tell WatchdogSec to a process that a reload starts. */
#define REPORT_INTERVAL_NS (2 * NSEC_PER_SEC)

static enum {
	NO_SERVICE,
	STARTING,
	READY,
	STOPPING
} phase;
static u64 report_due_ns;

static void to_journal(bool trouble, const char *text)
{
	sd_journal_print(trouble ? LOG_WARNING : LOG_INFO, "%s", text);
}

static void send_status(struct recorder *recorder)
{
	const struct totals *totals = &recorder->store.totals;
	struct source *source = recorder->source;

	sd_notifyf(0, "STATUS=%s, with the %s source: %" PRIu64 " samples stored, %" PRIu64 " lost",
		   source->ops->is_enabled(source) ? "Recording" : "Paused", source->name,
		   totals->stored, totals_lost(totals));
}

static void heartbeat(struct recorder *recorder)
{
	u64 now = clock_ns(CLOCK_MONOTONIC);

	if (now < report_due_ns)
		return;
	report_due_ns = now + REPORT_INTERVAL_NS;
	sd_notify(0, "WATCHDOG=1");
	if (phase == READY)
		send_status(recorder);
}

void service_begin(struct recorder *recorder)
{
	phase = STARTING;
	recorder->heartbeat = heartbeat;
	log_through(to_journal);
}

void service_switched(struct recorder *recorder)
{
	if (phase == NO_SERVICE)
		return;
	send_status(recorder);
	if (phase == STARTING)
		sd_notifyf(0, "MAINPID=%d\nREADY=1", getpid());
	phase = READY;
}

/* Not STOPPING=1, which would stop the service: this daemon may only be making way for the next. */
void service_stopping(void)
{
	if (phase == NO_SERVICE)
		return;
	phase = STOPPING;
	sd_notify(0, "STATUS=Stopping");
}

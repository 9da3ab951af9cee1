// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Under an event that counts time, what a run's samples and losses do not explain becomes rows
 * under its name. Under any other, only totals are known: the kernel's time, and the share of the
 * events that no sample stands for.
 */
#include "daemon/coverage/unseen.h"

#include <math.h>

#include "daemon/perf/clocks.h"

/* Reading the clocks takes no more than a small part of the time, however many processes there are.
 */
#define INTERVAL_NS (200 * NSEC_PER_MSEC)
#define PAUSE_FACTOR 100

static struct probe *choose_measure(struct probes *probes)
{
	for (size_t i = 0; i < probes->count; i++)
		if (probe_counts_time(&probes->items[i]))
			return &probes->items[i];
	return probes->items;
}

static struct image *make_image(const char *name)
{
	return image_create(&(struct db_image){
		.kind = DB_IMAGE_UNSEEN, .name = name, .identity.state = DB_UNNAMED });
}

int unseen_open(struct unseen *unseen, struct samplers *samplers, const struct tasks *tasks,
		struct error *error)
{
	unseen->pipeline = samplers->pipeline;
	unseen->probes = &samplers->probes;
	unseen->runs = (struct runs){ .request = &samplers->request, .tasks = tasks };
	if (!samplers->request.nr_pids)
		return 0;
	unseen->active = true;
	pipeline_set_property(unseen->pipeline, DB_UNSEEN_PROPERTY,
			      samplers->request.kernel_denied ? "kernel,brief,hidden,other"
							      : "brief,hidden,other");
	unseen->measure = choose_measure(unseen->probes);
	unseen->period_ns = probe_counts_time(unseen->measure) ? unseen->measure->event.count : 0;
	unseen->cpus = samplers->buffers->cpus.count;
	unseen->settled_ns = perf_now();
	unseen->due_ns = unseen->settled_ns + INTERVAL_NS;
	/* Any program ends within some period. That alone is not worth a row. */
	unseen->carried_ns[UNSEEN_BRIEF] = -(s64)unseen->period_ns;
	unseen->images[0] = make_image(DB_KERNEL_NOT_SAMPLED);
	unseen->images[1] = make_image(DB_NOT_SAMPLED);
	if (!unseen->images[0] || !unseen->images[1])
		return error_set(error, ENOMEM, "out of memory");
	return runs_open(&unseen->runs, samplers->buffers, error);
}

void unseen_close(struct unseen *unseen)
{
	runs_close(&unseen->runs);
	for (size_t i = 0; i < ARRAY_SIZE(unseen->images); i++)
		image_unref(unseen->images[i]);
}

/* Each event of time does, if it has the measure's modes. */
static bool has_rows(const struct unseen *unseen, const struct probe *probe)
{
	const struct event *measure = &unseen->measure->event;

	return probe_counts_time(probe) && probe->event.kernel == measure->kernel &&
	       probe->event.user == measure->user;
}

void unseen_note_sample(struct unseen *unseen, struct probe *probe, u32 pid)
{
	struct run *run;

	probe->counts.samples++;
	if (!unseen->active || !has_rows(unseen, probe) || !pid)
		return;
	run = runs_get(&unseen->runs, pid);
	if (!run)
		return;
	run->samples[probe - unseen->probes->items]++;
	if (probe == unseen->measure)
		run->explained_ns += unseen->period_ns;
}

void unseen_follow(struct unseen *unseen, const struct perf_record *record)
{
	const struct thread *thread;

	if (unseen->active) {
		runs_follow(&unseen->runs, record);
	} else if (record->type == PERF_RECORD_READ) {
		thread = tasks_find_thread(unseen->runs.tasks, record->tid);
		unseen->clocks_miss |= thread && thread_is_hidden(thread);
	}
}

void unseen_enable(struct unseen *unseen, bool enable)
{
	if (unseen->active)
		runs_enable(&unseen->runs, enable);
}

void unseen_read_clocks(struct unseen *unseen)
{
	u64 began = perf_now(), now;

	runs_read(&unseen->runs);
	now = perf_now();
	unseen->due_ns = now + MAX(INTERVAL_NS, PAUSE_FACTOR * (now - began));
}

static void tally(struct unseen *unseen, enum unseen_cause cause, u64 ns)
{
	unseen->coverage.unseen_ns[cause] += ns;
	pipeline_tally_unseen(unseen->pipeline, cause, ns, unseen->settled_ns);
}

static void add_rows(struct unseen *unseen, struct task *task, enum unseen_cause cause, u64 ns)
{
	const struct frame frame = { unseen->images[cause != UNSEEN_KERNEL], 0 };
	struct sample row = { .task = task,
			      .cpu = DB_MERGED,
			      .frames = &frame,
			      .nr_frames = 1,
			      .end = unseen->runs.request->depth ? DB_END_ROOT : DB_END_FLAT };

	for (size_t i = 0; i < unseen->probes->count; i++) {
		struct probe *probe = &unseen->probes->items[i];
		s64 *owed = &unseen->owed_ns[i][cause];

		if (!has_rows(unseen, probe))
			continue;
		*owed += (s64)ns;
		row.counter = &probe->counter;
		row.weight = (u64)MAX(*owed, 0) / probe->event.count;
		*owed -= (s64)(row.weight * probe->event.count);
		if (row.weight)
			pipeline_add_unseen(unseen->pipeline, &row);
	}
}

/* Parts of a period add up, and go to whoever completes it, as a sample would. */
static void store(struct unseen *unseen, struct task *task, enum unseen_cause cause, u64 ns)
{
	s64 *carried = &unseen->carried_ns[cause];

	*carried += (s64)ns;
	if (*carried <= 0)
		return;
	ns = *carried - (unseen->period_ns ? *carried % unseen->period_ns : 0);
	*carried -= (s64)ns;
	add_rows(unseen, task, cause, ns);
	tally(unseen, cause, ns);
}

/* The run's time in a mode that the measure leaves out, as far as the ticks tell. */
static u64 excluded_time(const struct unseen *unseen, const struct run *run)
{
	const struct event *event = &unseen->measure->event;
	u64 ticked =
		event->user ? excess(run->ticked_ns, run->ticked_user_ns) : run->ticked_user_ns;

	if ((event->kernel && event->user) || !run->ticked_ns)
		return 0;
	return (u64)((double)run->ran_ns * (double)ticked / (double)run->ticked_ns);
}

/* The most that it can be: the ticks are samples too, and this is four standard deviations more. */
static u64 most_excluded_time(const struct unseen *unseen, const struct run *run)
{
	const struct event *event = &unseen->measure->event;
	double ran = (double)run->ran_ns;

	if (event->kernel && event->user)
		return 0;
	if (!run->ticked_ns)
		return run->ran_ns;
	return excluded_time(unseen, run) + excess(run->ran_ns, run->ticked_ns) +
	       (u64)(2 * sqrt(ran * (double)perf_tick_ns()));
}

/* A mode that the user chose to leave out is not missing. */
static void store_excluded(struct unseen *unseen, struct run *run, u64 ns)
{
	run->excluded_ns += ns;
	if (unseen->runs.request->kernel_denied)
		store(unseen, &run->task, UNSEEN_KERNEL, ns);
}

/* With a shorter period than the measure, an event misses less of brief tasks. */
static void compare_events(struct unseen *unseen, struct run *run)
{
	u64 measured_ns = run->samples[unseen->measure - unseen->probes->items] * unseen->period_ns;

	for (size_t i = 0; i < unseen->probes->count; i++) {
		u64 sampled_ns =
			TAKE_AND_SET(run->samples[i], 0) * unseen->probes->items[i].event.count;

		unseen->owed_ns[i][UNSEEN_BRIEF] += (s64)measured_ns - (s64)sampled_ns;
	}
}

/* A thread leaves at most one unfinished period on each CPU. One that lives may yet finish it. */
static void explain(struct unseen *unseen, struct run *run, u64 ns, bool final)
{
	u64 per_thread = unseen->cpus * unseen->period_ns;
	u64 due = excess(excluded_time(unseen, run), run->excluded_ns);
	u64 unfinished = MIN(excess(ns, due), excess(run->threads * per_thread, run->brief_ns));
	u64 brief = final ? unfinished
			  : MIN(unfinished, excess(run->exits * per_thread, run->brief_ns));
	u64 excluded =
		MIN(ns - unfinished, excess(most_excluded_time(unseen, run), run->excluded_ns));

	run->explained_ns += ns - (unfinished - brief);
	run->brief_ns += brief;
	if (brief)
		compare_events(unseen, run);
	store(unseen, &run->task, UNSEEN_BRIEF, brief);
	store_excluded(unseen, run, excluded);
	store(unseen, &run->task, UNSEEN_OTHER, ns - unfinished - excluded);
}

static void explain_hidden(struct unseen *unseen, struct run *run, u64 ns)
{
	if (!*unseen->coverage.hidden)
		snprintf(unseen->coverage.hidden, COMM_SIZE, "%s", run->task.comm);
	unseen->last_hidden = run->task;
	unseen->last_hidden.executable = unseen->last_hidden.comm;
	run->explained_ns += ns;
	store(unseen, &run->task, UNSEEN_HIDDEN, ns);
}

static u64 unexplained(const struct run *run)
{
	return excess(run->ran_ns, run->explained_ns);
}

/* @lost is the share of what is unexplained that samples were taken of, and lost. */
static void settle_run(struct unseen *unseen, struct run *run, double lost, bool final)
{
	u64 lost_ns = MIN((u64)(lost * (double)unexplained(run)), unseen->lost_ns);

	if (run->hidden) {
		explain_hidden(unseen, run, unexplained(run));
	} else if (unseen->period_ns) {
		unseen->lost_ns -= lost_ns;
		run->explained_ns += lost_ns;
		explain(unseen, run, unexplained(run), final);
	} else {
		store_excluded(unseen, run, excess(excluded_time(unseen, run), run->excluded_ns));
	}
}

/* Related tasks trade their unfinished periods, so one can end with more samples than time. */
static void settle_ended_run(struct unseen *unseen, struct run *run, double lost)
{
	u64 traded = excess(run->explained_ns, run->ran_ns);

	unseen->carried_ns[UNSEEN_BRIEF] -= (s64)MIN(traded, unseen->cpus * unseen->period_ns);
	settle_run(unseen, run, lost, true);
}

/* The kernel does not say whose samples it lost. */
static double share_lost(struct unseen *unseen)
{
	u64 lost = unseen->measure->counts.lost_and_passed, total = 0;
	const struct run *run;

	unseen->lost_ns += (lost - TAKE_AND_SET(unseen->lost, lost)) * unseen->period_ns;
	SLIST_FOREACH(run, &unseen->runs.ended, link)
		total += run->hidden ? 0 : unexplained(run);
	map_for_each(entry, &unseen->runs.living)
		total += ((struct run *)entry->value)->hidden ? 0 : unexplained(entry->value);
	return MIN((double)unseen->lost_ns / (double)MAX(total, 1), 1);
}

/* Under an event that is not time. A period that is unfinished on each CPU is no loss. */
static void tally_unsampled_events(struct unseen *unseen)
{
	const struct probe *probe = unseen->measure;
	const u64 *known = unseen->coverage.unseen_ns;
	u64 periods = probe->counts.events / probe->event.count;
	u64 missing = excess(periods,
			     probe->counts.samples + probe->counts.lost_and_passed + unseen->cpus);
	u64 counted_ns = excess(unseen->runs.ran_ns, known[UNSEEN_KERNEL] + known[UNSEEN_HIDDEN]);

	if (missing && !probe_is_ibs(probe))
		tally(unseen, UNSEEN_BRIEF,
		      excess((u64)((double)counted_ns * (double)missing / (double)periods),
			     known[UNSEEN_BRIEF]));
}

void unseen_settle(struct unseen *unseen, bool everything)
{
	struct run *run;
	double lost;

	runs_complete(&unseen->runs, unseen->cpus * unseen->period_ns);
	lost = share_lost(unseen);
	SLIST_FOREACH(run, &unseen->runs.ended, link)
		settle_ended_run(unseen, run, lost);
	runs_forget_ended(&unseen->runs);
	map_for_each(entry, &unseen->runs.living)
		settle_run(unseen, entry->value, lost, everything);
	if (!unseen->period_ns)
		tally_unsampled_events(unseen);
	unseen->coverage.ran_ns = unseen->runs.ran_ns;
	unseen->settled_ns = perf_now();
}

void unseen_note_usage(struct unseen *unseen, const struct perf_usage *usage)
{
	const u64 *known = unseen->coverage.unseen_ns;

	if (unseen->active && *unseen->coverage.hidden)
		store(unseen, &unseen->last_hidden, UNSEEN_HIDDEN,
		      excess(usage->ran_ns, unseen->runs.ran_ns));
	else if (unseen->active && !unseen->period_ns && unseen->runs.request->kernel_denied)
		tally(unseen, UNSEEN_KERNEL, excess(usage->kernel_ns, known[UNSEEN_KERNEL]));
	unseen->coverage.ran_ns = MAX(unseen->coverage.ran_ns, usage->ran_ns);
}

bool unseen_stop(struct unseen *unseen)
{
	unseen->active = false;
	unseen->base_ns = unseen->runs.clocks_ns;
	unseen->clocks_miss = TAKE_AND_SET(*unseen->coverage.hidden, '\0');
	for (size_t i = 0; i < unseen->probes->count; i++) {
		const struct probe_counts *counts = &unseen->probes->items[i].counts;

		unseen->base_samples[i] = counts->samples + counts->lost_and_passed;
	}
	return unseen->clocks_miss;
}

/* What a whole CPU loses can be of any task. Ours have lost no more than their time allows. */
static u64 most_lost(const struct unseen *unseen, size_t index)
{
	const struct probe *probe = &unseen->probes->items[index];
	u64 known = probe->counts.samples + probe->counts.lost_and_passed;

	if (unseen->active || !unseen->runs.request->nr_pids || !probe_counts_time(probe) ||
	    unseen->clocks_miss)
		return UINT64_MAX;
	return excess(excess(task_clocks_read(&unseen->runs.clocks), unseen->base_ns) /
			      probe->event.count,
		      known - unseen->base_samples[index]);
}

void unseen_pass_losses(struct unseen *unseen)
{
	for (size_t i = 0; i < unseen->probes->count; i++) {
		struct probe_counts *counts = &unseen->probes->items[i].counts;

		for (enum loss cause = 0; cause < NR_LOSSES; cause++) {
			u64 lost = TAKE_AND_SET(counts->lost[cause], 0);

			if (!lost)
				continue;
			lost = MIN(lost, most_lost(unseen, i));
			counts->lost_and_passed += lost;
			pipeline_lose(unseen->pipeline, cause, lost);
		}
	}
}

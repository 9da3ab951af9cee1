// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps what the follower hands out, for as long as a window can reach. */
#include "tools/optop/history.h"

#include "libutil/clock.h"
#include "libutil/command.h"
#include "tools/common/format.h"

void history_open(struct history *history, const struct profile_query *query, u64 keep_ns)
{
	*history = (struct history){ .follow = or_die(follow_create(query)), .keep_ns = keep_ns };
	history_restart(history);
	if (history->notice.text[0])
		die("%s", history->notice.text);
}

static void drop_oldest(struct history *history, size_t count)
{
	struct slice *slices = history->slices.items;

	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		vec_free(&slices[i].stacks);
		vec_free(&slices[i].frames.nodes);
		profile_free(slices[i].retired);
	}
	history->slices.count -= count;
	memmove(slices, slices + count, history->slices.count * sizeof(*slices));
}

void history_close(struct history *history)
{
	drop_oldest(history, history->slices.count);
	vec_free(&history->slices);
	follow_free(history->follow);
}

void history_restart(struct history *history)
{
	drop_oldest(history, history->slices.count);
	history->read_ns = clock_ns(CLOCK_MONOTONIC);
	if (!follow_skip(history->follow, &history->notice))
		history->notice.text[0] = '\0';
	history->saw_recorder |= follow_saw_recorder(history->follow);
}

/* The last slice that points into it keeps it. A second one for that slice had no samples. */
static void keep_retired(struct history *history)
{
	struct profile *retired = follow_take_retired(history->follow);
	struct slice *last = history->slices.items + history->slices.count;

	if (history->slices.count && !last[-1].retired)
		last[-1].retired = retired;
	else
		profile_free(retired);
}

static void add_slice(struct history *history, const struct profile *news, u64 began_ns)
{
	struct slice slice = { began_ns, history->read_ns, news->accounts.taken,
			       .lost = news->accounts.lost, .unseen_ns = news->accounts.unseen_ns };
	size_t nr_frames = news->frames.nodes.count, old = 0;

	if (vec_reserve(&slice.stacks, news->stacks.count + 1) ||
	    vec_reserve(&slice.frames.nodes, nr_frames + 1))
		die("out of memory");
	vec_for_each(stack, &news->stacks)
		slice.stacks.items[slice.stacks.count++] = **stack;
	vec_for_each(node, &news->frames.nodes)
		slice.frames.nodes.items[slice.frames.nodes.count++] = *node;
	if (vec_push(&history->slices, slice))
		die("out of memory");
	while (history->slices.items[old].ended_ns + history->keep_ns < history->read_ns)
		old++;
	drop_oldest(history, old);
}

int history_read(struct history *history)
{
	u64 now = clock_ns(CLOCK_MONOTONIC), began_ns;
	const struct profile *news;
	int ret = follow_next(history->follow, &news, &history->notice);

	keep_retired(history);
	if (ret)
		return ret;
	began_ns = TAKE_AND_SET(history->read_ns, now);
	error_describe(&history->notice, 0, "%s", news->damage.count ? *news->damage.items : "");
	if (follow_saw_recorder(history->follow) || news->accounts.taken ||
	    news->accounts.unseen_ns) {
		history->saw_recorder = true;
		add_slice(history, news, began_ns);
	}
	return 0;
}

struct window history_window(const struct history *history, u64 length_ns)
{
	const struct slice *oldest = history->slices.items;
	struct window window = { 0 };

	if (!history->slices.count)
		return window;
	window.first = window.end = oldest + history->slices.count;
	do {
		window.first--;
		window.length_ns += window.first->ended_ns - window.first->began_ns;
	} while (window.first > oldest &&
		 window.end[-1].ended_ns -
				 (window.first[-1].began_ns + window.first[-1].ended_ns) / 2 <
			 length_ns);
	return window;
}

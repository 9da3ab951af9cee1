// SPDX-License-Identifier: GPL-2.0-or-later
/* Selects and groups the samples of a window, and says what they are. */
#include "tools/optop/view.h"

#include <inttypes.h>
#include <stdarg.h>

#include "libquery/coverage.h"
#include "libquery/intern.h"
#include "libutil/clock.h"
#include "libutil/command.h"
#include "libutil/sort.h"
#include "libutil/text.h"
#include "tools/common/format.h"

#define LEAST_UNSEEN_NS (10 * NSEC_PER_MSEC) /* that the heading tells of */

const char *const view_names[NR_VIEWS] = { "function", "image",	  "process",
					   "event",    "callers", "lines" };

static const char *const where_titles[NR_VIEWS] = {
	[VIEW_FUNCTIONS] = "image",
	[VIEW_PROCESSES] = "command",
	[VIEW_EVENTS] = "period",
	[VIEW_CALLERS] = "image",
};

/* What tells the groups of one kind apart. */
struct identity {
	const char *name, *detail;
	u64 number;
};

struct group {
	const struct profile_stack *example;
	u64 count;
};

char *sheet_text(const char *format, ...)
{
	AUTO_FREE char *raw = NULL;
	va_list args;

	va_start(args, format);
	if (vasprintf(&raw, format, args) < 0)
		die("out of memory");
	va_end(args);
	return or_die(text_escape(raw, ""));
}

struct row *sheet_add(struct sheet *sheet, u64 count, char *where, char *name)
{
	if (vec_push(&sheet->rows, (struct row){ .count = count, .where = where, .name = name }))
		die("out of memory");
	return &sheet->rows.items[sheet->rows.count - 1];
}

static struct identity identity_of(enum view_kind kind, const struct profile_stack *stack)
{
	const struct profile_symbol *symbol = stack->symbol;

	switch (kind) {
	case VIEW_IMAGES:
		return (struct identity){ symbol->image->name, "", 0 };
	case VIEW_PROCESSES:
		return (struct identity){ stack->comm, stack->executable, stack->tgid };
	case VIEW_EVENTS:
		return (struct identity){ stack->event->name, "", stack->event->unit_mask };
	default:
		/* Generated code moves; elsewhere, two static functions may have one name. */
		return (struct identity){ symbol->name, symbol->image->name,
					  symbol->image->space == SPACE_JIT ? 0 : symbol->vma };
	}
}

static struct digest key_of(enum view_kind kind, const struct profile_stack *stack)
{
	struct identity identity = identity_of(kind, stack);
	const struct {
		struct digest name, detail;
		u64 number;
	} parts = { digest_of(identity.name, strlen(identity.name)),
		    digest_of(identity.detail, strlen(identity.detail)), identity.number };

	return digest_of(&parts, sizeof(parts));
}

static struct subject subject_of(enum view_kind kind, const struct profile_stack *stack)
{
	const char *name = identity_of(kind, stack).name;
	struct subject subject = { .chosen = true, .key = key_of(kind, stack) };

	snprintf(subject.title, sizeof(subject.title), "%s",
		 kind == VIEW_IMAGES ? profile_short_name(name) : name);
	return subject;
}

static bool is_of(const struct subject *subject, enum view_kind kind,
		  const struct profile_stack *stack)
{
	struct digest key;

	if (!subject->chosen)
		return true;
	key = key_of(kind, stack);
	return digest_equal(&key, &subject->key);
}

static bool is_wanted(const struct view *view, const struct profile_stack *stack)
{
	for (enum view_kind kind = 0; kind < VIEW_EVENTS; kind++)
		if (!is_of(&view->only[kind], kind, stack))
			return false;
	return strcasestr(stack->symbol->name, view->filter) ||
	       strcasestr(profile_short_name(stack->symbol->image->name), view->filter) ||
	       strcasestr(stack->comm, view->filter);
}

/* The one that the user chose; else the first by name, which is steady. */
static struct subject choose_event(const struct window *window, const struct view *view)
{
	const struct subject *wanted = &view->only[VIEW_EVENTS];
	const struct profile_stack *first = NULL;

	if (wanted->chosen)
		return *wanted;
	window_for_each(slice, stack, window)
		if (!first || (COMPARE(stack->event->role, first->event->role)
				       ?: strcmp(stack->event->name, first->event->name)
				       ?: COMPARE(stack->event->unit_mask, first->event->unit_mask)) < 0)
			first = stack;
	return first ? subject_of(VIEW_EVENTS, first) : *wanted;
}

static void add_group(struct sheet *sheet, enum view_kind kind, const struct group *group)
{
	const struct profile_stack *stack = group->example;
	struct identity identity = identity_of(kind, stack);
	char *where = NULL, *name;

	if (kind == VIEW_FUNCTIONS)
		where = sheet_text("%s", profile_short_name(identity.detail));
	else if (kind == VIEW_EVENTS)
		where = sheet_text("%" PRIu64, stack->event->count);
	else if (kind == VIEW_PROCESSES)
		where = stack->tgid == DB_MERGED ? sheet_text("%s", stack->comm)
						 : sheet_text("%s/%u", stack->comm, stack->tgid);
	if (kind == VIEW_PROCESSES)
		name = sheet_text("%s", *stack->executable ? stack->executable : "[kernel thread]");
	else if (kind == VIEW_EVENTS && identity.number)
		name = sheet_text("%s:%#" PRIx64, identity.name, identity.number);
	else
		name = sheet_text("%s", identity.name);
	sheet_add(sheet, group->count, where, name)->subject = subject_of(kind, stack);
}

static int by_count(const void *first, const void *second)
{
	const struct row *a = first, *b = second;

	return COMPARE(b->count, a->count) ?: strcmp(a->name, b->name)
		       ?: memcmp(&a->subject.key, &b->subject.key, sizeof(a->subject.key));
}

static void add_groups(struct sheet *sheet, enum view_kind kind, const hit_list *hits)
{
	struct map groups = { 0 };

	vec_for_each(hit, hits) {
		struct digest key = key_of(kind, hit->stack);
		struct group *group =
			or_die(intern_object(&groups, &key, sizeof(key), sizeof(*group)));

		group->example = hit->stack;
		group->count = db_sum(group->count, hit->stack->count);
	}
	map_for_each(entry, &groups)
		add_group(sheet, kind, entry->value);
	map_clear(&groups, free);
	vec_sort(&sheet->rows, by_count);
}

static char *describe_recorder(const struct history *history, const struct view *view,
			       const struct profile_query *query)
{
	const char *state =
		history->saw_recorder ? "the recorder has stopped" : "waiting for a recorder";

	if (follow_saw_recorder(history->follow))
		state = "recording";
	return sheet_text("optop: %s%s (%s)", view->paused ? "PAUSED; " : "", state,
			 follow_path(history->follow) ?: query->session_dir ?: session_default_dir());
}

/* Of the event that is shown. */
struct totals {
	const struct profile_event *event; /* NULL if the window has nothing of it */
	u64 samples;
};

static char *describe_samples(const struct window *window, const struct view *view,
			      const char *event, struct totals totals)
{
	const char *modes = totals.event ? coverage_modes(totals.event) : NULL;
	double seconds = (double)window->length_ns / NSEC_PER_SEC;
	AUTO_FREE char *text = NULL;
	u64 count = totals.samples, taken = 0, lost = 0, unseen_ns = 0;
	size_t size;
	FILE *out = or_die(open_memstream(&text, &size));

	for (const struct slice *slice = window->first; slice != window->end; slice++) {
		taken += slice->taken;
		lost += slice->lost;
		unseen_ns += slice->unseen_ns;
	}
	fprintf(out, "%" PRIu64 " %s%ssamples in %.1f s, %.0f/s; %" PRIu64 " lost", count, event,
		*event ? " " : "", seconds, count ? count / seconds : 0, lost);
	if (lost)
		fprintf(out, " (%.1f%%)", 100.0 * lost / taken);
	if (modes)
		fprintf(out, "; %s", modes);
	if (unseen_ns >= LEAST_UNSEEN_NS)
		fprintf(out, "; %.2f s not sampled", (double)unseen_ns / NSEC_PER_SEC);
	fprintf(out, "; window %g s", (double)view->window_ns / NSEC_PER_SEC);
	for (enum view_kind kind = VIEW_IMAGES; kind < VIEW_EVENTS; kind++)
		if (view->only[kind].chosen)
			fprintf(out, "; %s %s", view_names[kind], view->only[kind].title);
	if (view->filter[0])
		fprintf(out, "; filter '%s'", view->filter);
	fclose(out);
	return sheet_text("%s", (char *)or_die(text));
}

static const char *notice_for(const struct history *history, const hit_list *hits)
{
	if (history->notice.text[0])
		return history->notice.text;
	if (!history->saw_recorder)
		return "start one with 'operf COMMAND' or 'opcontrol --start', or give --session-dir";
	vec_for_each(hit, hits)
		if (hit->stack->symbol->image->problem)
			return hit->stack->symbol->image->problem;
	return NULL;
}

static void add_rows(struct sheet *sheet, const struct view *view, const hit_list *hits,
		     const struct profile_query *query)
{
	sheet->where_title = where_titles[view->kind];
	if (view->kind < NR_GROUPINGS) {
		sheet->name_title = sheet_text(
			"%s", view->kind == VIEW_PROCESSES ? "executable" : view_names[view->kind]);
		sheet->total = view->kind == VIEW_EVENTS ? 0 : sheet->total;
		add_groups(sheet, view->kind, hits);
		return;
	}
	sheet->name_title =
		sheet_text("%s of %s", view_names[view->kind], view->only[VIEW_FUNCTIONS].title);
	sheet->total = 0;
	vec_for_each(hit, hits)
		sheet->total = db_sum(sheet->total, hit->stack->count);
	if (!hits->count)
		sheet_add(sheet, 0, NULL, sheet_text("(it has no samples in this window)"));
	else if (view->kind == VIEW_CALLERS)
		sheet_add_callers(sheet, hits);
	else
		sheet_add_lines(sheet, hits, query);
}

void sheet_build(struct sheet *sheet, const struct history *history, const struct view *view,
		 const struct profile_query *query)
{
	struct window window = history_window(history, view->window_ns);
	struct subject event = choose_event(&window, view);
	struct totals totals = { 0 };
	hit_list hits = { 0 };
	const char *notice;

	*sheet = (struct sheet){ 0 };
	window_for_each(slice, stack, &window)
	{
		bool counts = is_of(&event, VIEW_EVENTS, stack);

		if (counts) {
			totals.event = stack->event;
			totals.samples += profile_is_unseen(stack->symbol) ? 0 : stack->count;
			sheet->total = db_sum(sheet->total, stack->count);
		}
		if ((counts || view->kind == VIEW_EVENTS) && is_wanted(view, stack) &&
		    vec_push(&hits, (struct hit){ slice, stack }))
			die("out of memory");
	}
	notice = notice_for(history, &hits);
	sheet->header[0] = describe_recorder(history, view, query);
	sheet->header[1] = describe_samples(&window, view, event.title, totals);
	sheet->header[2] = notice ? sheet_text("%s", notice) : NULL;
	add_rows(sheet, view, &hits, query);
	vec_free(&hits);
}

void sheet_clear(struct sheet *sheet)
{
	for (size_t i = 0; i < ARRAY_SIZE(sheet->header); i++)
		free(sheet->header[i]);
	free(sheet->name_title);
	vec_for_each(row, &sheet->rows) {
		free(row->where);
		free(row->name);
	}
	vec_free(&sheet->rows);
	*sheet = (struct sheet){ 0 };
}

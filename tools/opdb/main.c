// SPDX-License-Identifier: GPL-2.0-or-later
/* opdb: verifies a store, prints it as text, or joins several. See doc/man/opdb.1.scd. */
#include <inttypes.h>

#include "libdb/reader.h"
#include "libquery/open_session.h"
#include "libutil/command.h"
#include "libutil/map.h"
#include "libutil/text.h"
#include "tools/opdb/merge.h"

static const char *const kind_names[] = {
	[DB_IMAGE_UNKNOWN] = "unknown",	    [DB_IMAGE_FILE] = "file",
	[DB_IMAGE_KERNEL] = "kernel",	    [DB_IMAGE_MODULE] = "module",
	[DB_IMAGE_VDSO] = "vdso",	    [DB_IMAGE_ANON] = "anon",
	[DB_IMAGE_TEXT_COPY] = "text_copy", [DB_IMAGE_UNSEEN] = "unseen",
};

static const char *const state_names[] = {
	[DB_PENDING] = "pending", [DB_IDENTIFIED] = "identified", [DB_UNREADABLE] = "unreadable",
	[DB_GONE] = "gone",	  [DB_CHANGED] = "changed",	  [DB_TIMED_OUT] = "timed_out",
	[DB_UNNAMED] = "unnamed",
};

static const char *const role_names[] = {
	[DB_SAMPLES] = "samples",   [DB_DERIVED] = "derived", [DB_SUMMED] = "summed",
	[DB_BRANCHES] = "branches", [DB_ARCS] = "arcs",
};

static const char *const end_names[] = {
	[DB_END_FLAT] = "flat",
	[DB_END_ROOT] = "root",
	[DB_END_DEPTH] = "depth",
	[DB_END_BAD_FRAME] = "bad_frame",
	[DB_END_UNREADABLE] = "unreadable",
	[DB_END_NO_MAPPING] = "no_mapping",
	[DB_END_MMAP_BUSY] = "mmap_busy",
	[DB_END_NO_USER] = "no_user",
	[DB_END_UNKNOWN] = "unknown",
	[DB_END_NO_TABLE] = "no_table",
	[DB_END_NO_RULE] = "no_rule",
};

struct totals {
	size_t sealed, open, failed;
	u64 stored, filtered, lost, dropped;
	u64 unseen_ns;
	struct map causes; /* from a tally's name to its u64 sum */
};

static void *allocated(void *pointer)
{
	if (!pointer)
		die("out of memory");
	return pointer;
}

/* Prints @before, and then @text as one word. */
static void print_text(const char *before, const char *text)
{
	AUTO_FREE char *escaped = allocated(text_escape(text, " \\"));

	printf("%s%s", before, escaped);
}

/* Both DB_MERGED and DB_NO_PARENT are "-". */
static void print_id(const char *before, u32 id)
{
	if (id == UINT32_MAX)
		printf("%s-", before);
	else
		printf("%s%u", before, id);
}

static void print_image(size_t id, const struct db_image *image)
{
	char digest[DIGEST_HEX_SIZE];

	printf("image %zu kind=%s", id, kind_names[image->kind]);
	print_text(" name=", image->name);
	print_text(" build_id=", image->build_id);
	printf(" state=%s digest=%s", state_names[image->identity.state],
	       to_hex(digest, &image->identity.digest, sizeof(struct digest)));
	printf(" inode=%" PRIu64 " size=%" PRIu64 " mtime_ns=%" PRIu64 " ctime_ns=%" PRIu64,
	       image->inode, image->size, image->mtime_ns, image->ctime_ns);
	printf(" tgid=%u start=0x%" PRIx64 " end=0x%" PRIx64, image->tgid, image->start,
	       image->end);
	printf(" first_ns=%" PRIu64 " last_ns=%" PRIu64 "\n", image->first_ns, image->last_ns);
}

static void print_event(size_t id, const struct db_event *event)
{
	printf("event %zu", id);
	print_text(" name=", event->name);
	printf(" count=%" PRIu64 " unit_mask=0x%x kernel=%d user=%d role=%s\n", event->count,
	       event->unit_mask, event->kernel, event->user, role_names[event->role]);
}

static void print_context(size_t id, const struct db_context *context)
{
	printf("context %zu", id);
	print_text(" executable=", context->executable);
	print_text(" comm=", context->comm);
	print_text(" cgroup=", context->cgroup);
	print_id(" tgid=", context->tgid);
	print_id(" tid=", context->tid);
	print_id(" cpu=", context->cpu);
	putchar('\n');
}

static void print_node(size_t id, const struct db_node *node)
{
	printf("node %zu", id);
	print_id(" parent=", node->parent);
	printf(" image=%u offset=0x%" PRIx64 "\n", node->image, node->offset);
}

static void print_epoch(struct db_epoch *epoch)
{
	printf("epoch %" PRIu64 " form=%s first_ns=%" PRIu64 " last_ns=%" PRIu64, epoch->sequence,
	       epoch->sealed ? "sealed" : "open", epoch->first_ns, epoch->last_ns);
	if (epoch->absorbed)
		printf(" through=%" PRIu64, epoch->sequence + epoch->absorbed);
	putchar('\n');
	vec_for_each(property, &epoch->properties) {
		print_text("property key=", property->key);
		print_text(" value=", property->value);
		putchar('\n');
	}
	for (size_t i = 0; i < epoch->images.count; i++)
		print_image(i, &epoch->images.items[i]);
	for (size_t i = 0; i < epoch->events.count; i++)
		print_event(i, &epoch->events.items[i]);
	for (size_t i = 0; i < epoch->contexts.count; i++)
		print_context(i, &epoch->contexts.items[i]);
	for (size_t i = 0; i < epoch->nodes.count; i++)
		print_node(i, &epoch->nodes.items[i]);
	vec_for_each(count, &epoch->counts)
		printf("count %" PRIu64 " context=%u event=%u node=%u end=%s\n", count->count,
		       count->context, count->event, count->node, end_names[count->end]);
	vec_for_each(tally, &epoch->tallies) {
		printf("tally %" PRIu64, tally->count);
		print_text(" name=", tally->name);
		putchar('\n');
	}
}

static void add_loss(struct totals *totals, const struct db_tally *tally)
{
	struct map_entry *entry =
		allocated(map_intern(&totals->causes, tally->name, strlen(tally->name)));
	u64 *sum = entry->value ?: allocated(calloc(1, sizeof(*sum)));

	entry->value = sum;
	*sum = db_sum(*sum, tally->count);
	totals->lost = db_sum(totals->lost, tally->count);
}

static void add_epoch(struct totals *totals, struct db_epoch *epoch)
{
	totals->sealed += epoch->sealed;
	totals->open += !epoch->sealed;
	vec_for_each(count, &epoch->counts)
		if (db_counts_samples(epoch, count))
			totals->stored = db_sum(totals->stored, count->count);
	vec_for_each(tally, &epoch->tallies) {
		if (!strcmp(tally->name, DB_FILTERED))
			totals->filtered = db_sum(totals->filtered, tally->count);
		else if (!strcmp(tally->name, DB_DROPPED))
			totals->dropped = db_sum(totals->dropped, tally->count);
		else if (!strcmp(tally->name, DB_DERIVED_FROM))
			totals->stored = db_sum(totals->stored, tally->count);
		else if (!strncmp(tally->name, DB_LOST_PREFIX, strlen(DB_LOST_PREFIX)))
			add_loss(totals, tally);
		else if (!strncmp(tally->name, DB_UNSEEN_PREFIX, strlen(DB_UNSEEN_PREFIX)))
			totals->unseen_ns = db_sum(totals->unseen_ns, tally->count);
	}
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void print_totals(const struct totals *totals)
{
	AUTO_FREE const char **names = allocated(calloc(totals->causes.count + 1, sizeof(*names)));
	size_t count = 0;

	printf("stored %" PRIu64 "\nfiltered %" PRIu64 "\nlost %" PRIu64 "\n", totals->stored,
	       totals->filtered, totals->lost);
	map_for_each(entry, &totals->causes)
		names[count++] = entry->key;
	qsort(names, count, sizeof(*names), compare_names);
	for (size_t i = 0; i < count; i++) {
		const u64 *sum = map_get(&totals->causes, names[i], strlen(names[i]));

		print_text("", names[i]);
		printf(" %" PRIu64 "\n", *sum);
	}
	if (totals->dropped)
		printf("dropped %" PRIu64 "\n", totals->dropped);
	if (totals->unseen_ns)
		printf("unseen_ns %" PRIu64 "\n", totals->unseen_ns);
}

static void read_store(const char *path, bool dump, struct totals *totals)
{
	CLEANUP(db_reader_closep) struct db_reader *reader = NULL;
	struct error error;
	int ret = db_reader_open(&reader, path, &error);

	if (ret == -ENOENT || ret == -ENOTDIR)
		die("%s; name a store, or give --session-dir", error.text);
	if (ret)
		die("%s", error.text);
	for (size_t i = 0; i < db_reader_epochs(reader); i++) {
		CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;

		if (db_reader_load(reader, i, &epoch, &error)) {
			complain("%s", error.text);
			totals->failed++;
			continue;
		}
		if (epoch->absent)
			continue;
		if (dump)
			print_epoch(epoch);
		add_epoch(totals, epoch);
	}
}

static char *store_path(const char *store, const char *session_dir)
{
	char *path;

	if (store && session_dir)
		die("give either a store or --session-dir, not both");
	if (store && is_session_dir(store))
		die("%s is a session directory, not a store; use --session-dir=%s", store, store);
	if (store)
		return allocated(strdup(store));
	if (asprintf(&path, "%s/samples/current", session_dir ?: session_default_dir()) < 0)
		die("out of memory");
	return path;
}

static int inspect(const char *store, const char *session_dir, bool dump)
{
	AUTO_FREE char *path = store_path(store, session_dir);
	struct totals totals = { 0 };

	read_store(path, dump, &totals);
	if (!dump)
		printf("%s: %zu sealed, %zu open, %zu unreadable\n",
		       totals.failed ? "not clean" : "clean", totals.sealed, totals.open,
		       totals.failed);
	print_totals(&totals);
	map_clear(&totals.causes, free);
	finish_output(stdout, "standard output");
	return totals.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const char help_text[] =
	"check|dump [--session-dir=DIR | STORE] | merge -o DIR SESSION...\n"
	"Look after a sample store.\n\n"
	"Examples:\n"
	"  opdb check                    Verify every epoch of the current session\n"
	"  opdb dump --session-dir=data  Print what a session holds, as text\n"
	"  opdb merge -o all web1 web2   Join the session directories of two hosts\n";

int main(int argc, const char **argv)
{
	static char *session_dir, *output;
	static struct poptOption options[] = {
		{ "session-dir", 0, POPT_ARG_STRING, &session_dir, 0,
		  "Read the current store of this session directory", "DIR" },
		{ "output-directory", 'o', POPT_ARG_STRING, &output, 0,
		  "The session directory that 'merge' makes", "DIR" },
		POPT_TABLEEND
	};
	const char **arguments = parse_options(argc, argv, options, help_text, 0);
	const char *action = arguments[0] ?: "";
	bool dump = !strcmp(action, "dump");

	if (!strcmp(action, "merge")) {
		if (!output || session_dir || !arguments[1])
			die("merge takes --output-directory=DIR, and then the session directories or stores to join");
		return merge_sessions(output, arguments + 1) ? EXIT_SUCCESS : EXIT_FAILURE;
	}
	if (!dump && strcmp(action, "check") != 0)
		die("expected 'check', 'dump' or 'merge'; see 'opdb --help'");
	if (output || (arguments[1] && arguments[2]))
		die("%s takes at most one store, and no --output-directory", action);
	return inspect(arguments[1], session_dir, dump);
}

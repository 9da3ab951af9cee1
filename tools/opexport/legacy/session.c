// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a session in the original OProfile's format: counts per address, and per arc. */
#include "tools/opexport/legacy/session.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "events/event.h"
#include "libquery/intern.h"
#include "libquery/legacy/file.h"
#include "tools/common/format.h"
#include "tools/common/options.h"
#include "tools/common/output_dir.h"

#define STORE "samples/current"

static const char *const omissions[NR_OMISSIONS] = {
	[OMIT_STACKS] = "stacks became arcs between two frames",
	[OMIT_JIT_NAMES] = "generated code has no names, only its ranges",
	[OMIT_VDSO_NAMES] = "the vdso has no names",
	[OMIT_KERNEL_NAMES] =
		"the original takes kernel names from the kernel that is running, and a module's from its --image-path",
	[OMIT_VERSIONS] = "an image that is not the one at its path now is called PATH#VERSION",
	[OMIT_NAMES] = "names that cannot be part of a path were changed",
	[OMIT_LARGE_COUNT] = "an event's count was cut to 2147483647",
	[OMIT_FAR_ARCS] = "arcs more than 4 GiB into an image were left out",
	[OMIT_BRANCHES] = "branch records were left out",
	[OMIT_UNSEEN] =
		"time that was not sampled became samples in an anonymous range of that name",
	[OMIT_EVENT_TYPE] =
		"the original has no list with these events, so its heading will speak of the timer",
};

struct old_file {
	const struct old_image *image, *callee;
	const char *event; /* as it was recorded */
	u32 count, unit_mask;
	VEC(struct legacy_node) nodes;
};

struct export
{
	struct profile_tap tap; /* first */
	const struct profile_query *query;
	struct old_images images;
	struct map strings;
	struct map files; /* path -> struct old_file */
	struct map nodes; /* file and key -> 1 + index */
};

/* While one epoch is added. */
struct adding {
	struct export *export;
	const struct db_epoch *epoch;
	struct sym_search search;
	const struct old_image **images; /* filled in as they are needed */
	struct map files;		 /* context, event and images -> struct old_file */
	bool separate_lib, separate_kernel;
};

static const struct old_image *image_at(struct adding *adding, u32 index)
{
	if (!adding->images[index])
		adding->images[index] = old_image_of(&adding->export->images, &adding->search,
						     &adding->epoch->images.items[index]);
	return adding->images[index];
}

/* As the recording's --separate has it, so that both sessions give the same summary. */
static bool is_charged(const struct adding *adding, const struct old_image *image,
		       const char *executable)
{
	if (image->named.place == LEGACY_ANON)
		return true;
	return executable[0] && (image->kernel ? adding->separate_kernel : adding->separate_lib);
}

static struct old_file *find_file(struct adding *adding, const struct db_count *count,
				  const struct old_image *image, const struct old_image *callee)
{
	const struct db_context *context = &adding->epoch->contexts.items[count->context];
	const struct db_event *event = &adding->epoch->events.items[count->event];
	struct export *export = adding->export;
	AUTO_FREE char *executable = or_die(legacy_safe_image(LEGACY_FILE, context->executable));
	AUTO_FREE char *event_name = or_die(legacy_safe_event(event->name));
	struct legacy_name name = {
		.application = image->named,
		.image = image->named,
		.callee = callee ? callee->named : (struct legacy_image){ 0 },
		.event = event_name,
		.count = MIN(event->count, INT32_MAX),
		.unit_mask = event->unit_mask,
		.tgid = context->tgid,
		.tid = context->tid,
		.cpu = context->cpu,
	};
	AUTO_FREE char *path = NULL;
	struct old_file *file;

	if (is_charged(adding, image, context->executable))
		name.application =
			(struct legacy_image){ .place = LEGACY_FILE, .name = executable };
	export->images.omitted[OMIT_NAMES] |= strcmp(event_name, event->name) != 0;
	export->images.omitted[OMIT_LARGE_COUNT] |= event->count != name.count;
	path = or_die(legacy_name_format(&name));
	file = or_die(intern_object(&export->files, path, strlen(path), sizeof(*file)));
	*file = (struct old_file){ image,
				   callee,
				   or_die((char *)intern_string(&export->strings, event->name)),
				   name.count,
				   name.unit_mask,
				   file->nodes };
	return file;
}

static void add_key(struct adding *adding, const struct db_count *count,
		    const struct old_image *image, const struct old_image *callee, u64 key)
{
	const u64 which[] = { count->context, count->event, KEY_PTR(image), KEY_PTR(callee) };
	struct map_entry *entry = or_die(map_intern(&adding->files, which, sizeof(which)));
	struct old_file *file = entry->value ?: find_file(adding, count, image, callee);
	const u64 where[] = { KEY_PTR(file), key };
	struct legacy_node *node;

	entry->value = file;
	entry = or_die(map_intern(&adding->export->nodes, where, sizeof(where)));
	if (!entry->value && vec_push(&file->nodes, (struct legacy_node){ key, 0 }))
		die("out of memory");
	entry->value = entry->value ?: (void *)(uintptr_t)file->nodes.count;
	node = &file->nodes.items[(uintptr_t)entry->value - 1];
	node->count = db_sum(node->count, count->count);
}

/*
 * The caller's side is a return address. The callee's stays within its own call, where the original
 * has the next return address: after a call that does not return, that lies in another function.
 */
static void add_arc(struct adding *adding, const struct db_count *count, const struct db_node *node)
{
	const struct db_node *parent = &adding->epoch->nodes.items[node->parent];
	const struct old_image *caller = image_at(adding, parent->image);
	const struct old_image *callee = image_at(adding, node->image);
	u64 from = parent->offset + 1 - caller->origin, to = node->offset - callee->origin;

	/* Without a vmlinux, the original too kept only the low half of an address. */
	if ((from > UINT32_MAX && !caller->kernel) || (to > UINT32_MAX && !callee->kernel))
		adding->export->images.omitted[OMIT_FAR_ARCS] = true;
	else
		add_key(adding, count, caller, callee, from << 32 | (u32)to);
}

static void add_count(struct adding *adding, const struct db_count *count)
{
	const struct db_node *nodes = adding->epoch->nodes.items, *node = &nodes[count->node];
	enum db_role role = adding->epoch->events.items[count->event].role;
	bool *omitted = adding->export->images.omitted;
	const struct old_image *image;

	if (role == DB_BRANCHES) {
		omitted[OMIT_BRANCHES] = true;
		return;
	}
	if (role != DB_ARCS) {
		image = image_at(adding, node->image);
		add_key(adding, count, image, NULL, node->offset - image->origin);
		omitted[OMIT_STACKS] |= node->parent != DB_NO_PARENT;
	}
	for (; node->parent != DB_NO_PARENT; node = &nodes[node->parent])
		add_arc(adding, count, node);
}

static void add_epoch(struct profile_tap *tap, const struct session *session, size_t index UNUSED,
		      struct db_epoch *epoch)
{
	struct export *export = (struct export *)tap;
	const char *separate = db_epoch_property(epoch, "separate") ?: "";
	struct adding adding = {
		.export = export,
		.epoch = epoch,
		.search = session_search(session, &export->query->search, epoch),
		.images = or_die(calloc(epoch->images.count + 1, sizeof(struct old_image *))),
		.separate_lib = strstr(separate, "lib") || strstr(separate, "kernel"),
		.separate_kernel = strstr(separate, "kernel"),
	};

	vec_for_each(count, &tap->selected)
		add_count(&adding, count);
	map_clear(&adding.files, NULL);
	free(adding.images);
}

/* The number by which the list of the CPU type that was set has an event. */
static bool find_number(const char *name, u32 *number)
{
	struct event event;

	if (event_parse(name, &event, NULL) || strcasecmp(event.name, name) != 0)
		return false;
	/* The kernel's generic events are in no list of the original's. */
	if (event.unit == EVENT_TIMER ||
	    (event.unit == EVENT_COUNTER && event.encodings[0].type < PERF_TYPE_RAW))
		return false;
	*number = event.number;
	return true;
}

/* The timer's type goes with any event; with another, the heading comes from that type's list. */
static u32 choose_cpu_type(struct export *export, const struct profile *profile,
			   struct map *numbers)
{
	const u32 timer = legacy_cpu_number(NULL), own = legacy_cpu_number(profile->cpu_type);
	bool listed = own != timer && !event_set_cpu_type(profile->cpu_type, NULL);
	bool counted = false;

	map_for_each(entry, &export->strings) {
		u32 *number = or_die(
			intern_object(numbers, entry->key, entry->key_size, sizeof(*number)));

		counted |= strcmp(entry->key, "TIMER") != 0;
		listed = listed && *event_describe(profile->cpu_type, entry->key, 0).event &&
			 find_number(entry->key, number);
	}
	export->images.omitted[OMIT_EVENT_TYPE] = counted && !listed;
	return listed ? own : timer;
}

static void write_file(const char *path, const struct old_file *file, struct legacy_header header)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	int ret;

	header.count = file->count;
	header.unit_mask = file->unit_mask;
	header.kernel = file->image->kernel;
	header.mtime = file->image->mtime;
	header.anon_start = file->image->named.start;
	if (file->callee) {
		header.callee_kernel = file->callee->kernel;
		header.callee_anon_start = file->callee->named.start;
	}
	ret = legacy_file_encode(&bytes, &header, file->nodes.items, file->nodes.count);
	if (ret == -EFBIG)
		die("%s would need over %u nodes; choose less with --since, --until or event:",
		    path, LEGACY_MAX_NODES);
	if (ret)
		die("out of memory");
	if (!folder_put(bytes.bytes.items, bytes.bytes.count, 0, STORE "/%s", path))
		die("cannot write %s: an image has that name too", path);
}

static void write_files(struct export *export, const struct profile *profile)
{
	struct map numbers = { 0 };
	struct legacy_header header = {
		.cpu_type = choose_cpu_type(export, profile, &numbers),
		.mhz = strtod(profile->cpu_mhz ?: "0", NULL),
	};

	map_for_each(entry, &export->files) {
		const struct old_file *file = entry->value;

		header.event = *(u32 *)or_die(map_get(&numbers, file->event, strlen(file->event)));
		write_file(entry->key, file, header);
	}
	map_clear(&numbers, free);
}

static void write_counter(const char *name, u64 count)
{
	char text[32];

	if (count)
		folder_put(text, snprintf(text, sizeof(text), "%" PRIu64, count), 0,
			   STORE "/stats/%s", name);
}

/* In operf's form, which has no counter for most of our causes. */
static void write_losses(const struct profile_accounts *accounts)
{
	u64 unmapped = 0;

	if (!accounts->lost)
		return;
	vec_for_each(loss, &accounts->losses)
		if (!strcmp(loss->name, "no_mapping"))
			unmapped = loss->count;
	write_counter("total_samples", accounts->taken);
	write_counter("lost_no_mapping", unmapped);
	write_counter("lost_records_by_kernel", accounts->lost - unmapped);
}

static void write_abi(void)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = or_die(open_memstream(&text, &size));

	legacy_write_abi(out);
	if (fclose(out))
		die("out of memory");
	folder_put(text, size, 0, "abi");
}

static void free_file(void *value)
{
	struct old_file *file = value;

	vec_free(&file->nodes);
	free(file);
}

int write_oprofile(const char *path, struct profile_query *query)
{
	struct export export = { .tap.take = add_epoch, .query = query };
	CLEANUP(profile_freep) struct profile *profile = NULL;

	folder_begin(path);
	query->tap = &export.tap;
	profile = load_query(query);
	query->tap = NULL;
	require_samples(profile);
	write_files(&export, profile);
	write_losses(&profile->accounts);
	write_abi();
	folder_keep();

	complain(
		"wrote %zu sample files. The format has no times, command names or cgroups; oparchive keeps everything",
		export.files.count);
	for (size_t i = 0; i < NR_OMISSIONS; i++)
		if (export.images.omitted[i])
			complain("  %s", omissions[i]);
	map_clear(&export.nodes, NULL);
	map_clear(&export.files, free_file);
	map_clear(&export.strings, NULL);
	old_images_clear(&export.images);
	return profile->damage.count ? EXIT_FAILURE : EXIT_SUCCESS;
}

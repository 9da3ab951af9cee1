// SPDX-License-Identifier: GPL-2.0-or-later
/* What a mapping's name means, and what fork and exec do to an address space. */
#include "daemon/process/address_space.h"

#include <fnmatch.h>

#include "daemon/perf/clocks.h"

/* The first row that matches decides. Records and /proc spell anonymous memory differently. */
static const struct {
	const char *pattern;
	enum mapping_kind kind;
	bool only_shared;
} names[] = {
	{ "\\[vdso]", MAPPING_VDSO, false },
	{ "\\[heap]", MAPPING_HEAP, false },
	{ "\\[stack]", MAPPING_STACK, false },
	{ "//anon", MAPPING_ANON, false },
	{ "/dev/zero", MAPPING_ANON, false },
	{ "/dev/zero (deleted)", MAPPING_ANON, false },
	{ "/anon_hugepage (deleted)", MAPPING_ANON, false },
	{ "/SYSV* (deleted)", MAPPING_ANON, true },
	{ "/memfd:* (deleted)", MAPPING_ANON, true },
	{ "/dev/shm/* (deleted)", MAPPING_ANON, true },
	{ "/*", MAPPING_FILE, false },
};

static enum mapping_kind kind_of(const struct announced_mapping *announced)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if ((announced->shared || !names[i].only_shared) &&
		    !fnmatch(names[i].pattern, announced->name, 0))
			return names[i].kind;
	return MAPPING_ANON;
}

struct mapping space_describe(const struct announced_mapping *announced, u64 time_ns)
{
	struct mapping mapping = { announced->start, announced->end, .time_ns = time_ns,
				   .kind = kind_of(announced) };

	if (mapping.kind == MAPPING_FILE)
		mapping.bias = announced->offset - announced->start;
	else if (mapping.kind == MAPPING_VDSO)
		mapping.bias = -announced->start;
	return mapping;
}

void space_forget(struct space *space)
{
	maps_clear(&space->maps);
	maps_clear(&space->old_maps);
	space->text_start = space->text_end = 0;
	space->code_bytes = space->pages = space->checked_ns = 0;
	space->loading = space->has_copies = false;
}

void space_free(struct space *space)
{
	space_forget(space);
	mapped_file_unref(TAKE_PTR(space->program));
}

void space_fork(struct space *child, struct space *parent)
{
	maps_clear(&parent->old_maps);
	*child = *parent;
	maps_share(child->maps);
	mapped_file_ref(child->program);
}

void space_exec(struct space *space)
{
	struct maps *old_maps = TAKE_PTR(space->maps);

	space_forget(space);
	space->old_maps = old_maps;
	space->loading = true;
}

static void set_program(struct space *space, struct mapped_file *file, u64 start, u64 end)
{
	mapped_file_unref(TAKE_AND_SET(space->program, mapped_file_ref(file)));
	space->text_start = start;
	space->text_end = end;
	space->loading = false;
}

static bool is_text_copy(const struct space *space, const struct mapping *mapping)
{
	return mapping->kind == MAPPING_ANON && mapping->start >= space->text_start &&
	       mapping->end <= space->text_end;
}

static void insert(struct space *space, const struct mapping *mapping)
{
	if (mapping->kind == MAPPING_FILE && !mapping->file)
		space_forget(space);
	else
		maps_insert(&space->maps, mapping);
}

void space_assume_copy(struct space *space, u64 start, u64 end)
{
	for (const struct mapping *known;
	     start < end && (known = maps_next(space->maps, start)) && known->start < end;) {
		struct mapping copy = *known;

		copy.start = MAX(copy.start, start);
		copy.end = start = MIN(copy.end, end);
		copy.gone_ns = 0;
		copy.copy = copy.file ? COPY_ASSUMED : COPY_NONE;
		insert(space, &copy);
	}
	space->has_copies = true;
}

void space_replace(struct space *space, const struct announced_mapping *announced, u32 tid,
		   u64 time_ns)
{
	CLEANUP(mapped_file_unrefp) struct mapped_file *file = NULL;
	struct mapping mapping = space_describe(announced, time_ns);

	if (mapping.kind == MAPPING_FILE)
		mapping.file = file = mapped_file_create(announced, tid, time_ns);
	/* exec maps the program before its interpreter. */
	if (file && space->loading) {
		file->is_program = true;
		set_program(space, file, mapping.start, mapping.end);
	}
	insert(space, &mapping);
}

void space_map(struct space *space, const struct announced_mapping *announced, u32 tid, u64 time_ns)
{
	const struct mapping mapping = space_describe(announced, time_ns);

	space->code_bytes += mapping.end - mapping.start;
	space->pages = 0;
	/* A check that ran ahead of the stream has not covered this one. */
	if (time_ns < space->checked_ns)
		space->checked_ns = 0;
	if (is_text_copy(space, &mapping))
		space_assume_copy(space, mapping.start, mapping.end);
	else
		space_replace(space, announced, tid, time_ns);
}

bool space_is_overgrown(struct space *space)
{
	space->uncounted = (space->uncounted + 1) % SPACE_MAX_MAPPINGS;
	return !space->uncounted && maps_count(space->maps) > SPACE_MAX_MAPPINGS;
}

static bool is_same_file(const struct mapped_file *file, const struct announced_mapping *announced)
{
	return file->device == announced->device && file->inode == announced->inode;
}

bool space_read_program(struct space *space, const struct proc_maps *maps,
			const struct proc_status *status, u32 tid)
{
	CLEANUP(mapped_file_unrefp) struct mapped_file *file = NULL;
	bool other = space->program && !is_same_file(space->program, &maps->program);
	u64 page = sysconf(_SC_PAGESIZE);

	if (!maps->program.name)
		return false;
	file = mapped_file_create(&maps->program, tid, perf_now());
	set_program(space, file, status->start_code / page * page,
		    ALIGN_UP(status->end_code, page));
	return other;
}

/* The copy was made before we looked, so nothing tells its offset in the file. */
static void read_text_copy(struct space *space, struct mapping mapping,
			   const struct announced_mapping *program, u64 start_code, u32 tid)
{
	CLEANUP(mapped_file_unrefp)
	struct mapped_file *file = mapped_file_create(program, tid, mapping.time_ns);

	if (file)
		file->kind = DB_IMAGE_TEXT_COPY;
	mapping.kind = MAPPING_FILE;
	mapping.copy = COPY_ACCEPTED;
	mapping.file = file;
	mapping.start = MAX(mapping.start, start_code);
	mapping.bias = -start_code;
	insert(space, &mapping);
}

static bool is_known_at(const struct space *space, u64 address, const struct mapping *mapping,
			const struct announced_mapping *announced)
{
	const struct mapping *known = maps_find(space->maps, address);

	if (!known || known->gone_ns)
		return false;
	if (is_text_copy(space, mapping) || (known->copy && mapping->kind == MAPPING_ANON))
		return true;
	return known->kind == mapping->kind && known->bias == mapping->bias &&
	       (!known->file || is_same_file(known->file, announced));
}

void space_read(struct space *space, const struct proc_maps *maps, const struct proc_status *status,
		u32 tid)
{
	u64 now = perf_now();

	vec_for_each(announced, &maps->executable) {
		struct mapping mapping = space_describe(announced, now);

		/* What is known already goes on holding for the samples that are still to be read.
		 */
		if (is_known_at(space, mapping.start, &mapping, announced) &&
		    is_known_at(space, mapping.end - 1, &mapping, announced))
			continue;
		if (is_text_copy(space, &mapping) && maps->program.name)
			read_text_copy(space, mapping, &maps->program, status->start_code, tid);
		else
			space_map(space, announced, tid, now);
	}
}

bool space_is_entered(struct space *space, const struct perf_record *sample, u64 address)
{
	if (perf_record_mode(sample) != PERF_RECORD_MISC_USER &&
	    (space->loading || maps_find(space->old_maps, address)))
		return false;
	maps_clear(&space->old_maps);
	return true;
}

const struct mapping *space_find(const struct space *space, u64 address, u64 time_ns)
{
	const struct mapping *mapping = maps_find(space->maps, address);

	if (!mapping || time_ns < mapping->time_ns)
		return NULL;
	return mapping->gone_ns && time_ns > mapping->gone_ns ? NULL : mapping;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks a user stack: gives the walker a process's mappings, tables and generated code. */
#include "daemon/stack/walk.h"

#define SKIM_FRAMES 64
#define FETCH_BYTES 4096
#define REACH_DECAY 16

/* A mapping, and how to walk its code. */
struct place {
	const struct mapping *mapping;
	struct image *image;
	struct unwind_mapping code; /* has no table if that is generated */
	int table_error;
};

static struct image *image_of(const struct walk *walk, const struct mapping *mapping)
{
	static const char *const names[] = {
		[MAPPING_ANON] = "anon", [MAPPING_HEAP] = "[heap]", [MAPPING_STACK] = "[stack]"
	};
	const struct task *task = walk->sample->task;
	/* Only a 32-bit process has its vdso that low. */
	bool narrow = mapping->start <= UINT32_MAX;

	if (mapping->kind == MAPPING_FILE)
		return files_find_image(walk->files, mapping->file, task, walk->sample->time_ns);
	if (mapping->kind == MAPPING_VDSO && (narrow || sizeof(long) == 8))
		return host_vdso(walk->host, narrow && sizeof(long) == 8);
	if (walk->process)
		tasks_introduce(walk->process);
	return images_anonymous(walk->files->images, task, names[mapping->kind] ?: "anon",
				mapping->start, mapping->end, walk->sample->time_ns);
}

static int locate(const struct walk *walk, u64 address, struct place *place)
{
	*place = (struct place){ .mapping =
					 space_find(walk->space, address, walk->sample->time_ns) };
	if (!place->mapping)
		return -EFAULT;
	place->image = image_of(walk, place->mapping);
	return place->image ? 0 : -ENOMEM;
}

static bool holds(const struct place *place, u64 address)
{
	return place->mapping && address >= place->mapping->start && address < place->mapping->end;
}

/* As locate(), with the table. */
static int enter(const struct walk *walk, u64 address, struct place *place)
{
	int ret = locate(walk, address, place);

	if (ret || place->image->db.kind == DB_IMAGE_ANON)
		return ret;
	place->code = (struct unwind_mapping){ .start = place->mapping->start,
					       .end = place->mapping->end,
					       .bias = place->mapping->bias };
	place->table_error = tables_find(walk->tables, place->image, place->mapping->file,
					 walk->sample->task, &place->code);
	if (place->code.table && place->image->db.kind == DB_IMAGE_TEXT_COPY)
		place->code.shift = place->code.table->start_code;
	return 0;
}

static struct frame *add_frame(struct walk *walk, const struct place *place, u64 address)
{
	struct frame *frame = &walk->frames[walk->sample->nr_frames++];
	bool anonymous = place->image->db.kind == DB_IMAGE_ANON;

	*frame = (struct frame){ place->image, address + (anonymous ? 0 : place->mapping->bias) };
	return frame;
}

int walk_add_frame(struct walk *walk, u64 address)
{
	struct place place;
	int ret = locate(walk, address, &place);

	if (!ret)
		add_frame(walk, &place, address);
	return ret;
}

static u64 offset_in_file(const struct place *place, u64 address)
{
	return address + place->mapping->bias + place->code.shift;
}

/* The window is all that there is. */
static int read_stack(struct unwind_cursor *cursor UNUSED, __u64 address UNUSED)
{
	return -EFAULT;
}

static void await_table(struct walk *walk, const struct place *place)
{
	if (place->table_error == -EINPROGRESS) {
		walk->awaited = place->image;
		walk->waits = true;
	}
}

/* A file's code comes from its saved copy, and any other from snapshots. */
static int read_code(struct unwind_cursor *cursor, __u64 address, void *to, u32 size)
{
	struct walk *walk = (struct walk *)cursor;
	struct place place;
	int ret = enter(walk, address, &place);

	if (ret)
		return ret;
	await_table(walk, &place);
	if (place.table_error)
		return UNWIND_CODE_HIDDEN;
	if (place.code.table)
		ret = tables_read_code(walk->tables, place.image, offset_in_file(&place, address),
				       to, size);
	else
		ret = snapshots_read(walk->snapshots, walk->sample, place.mapping, address, to,
				     size);
	walk->waits |= ret == -EAGAIN && walk->may_defer;
	if (ret == -ESTALE)
		return UNWIND_CODE_DOUBTFUL;
	return ret ? UNWIND_CODE_HIDDEN : 0;
}

static bool may_be_code(struct unwind_cursor *cursor, __u64 address)
{
	const struct walk *walk = (struct walk *)cursor;

	return space_find(walk->space, address, walk->sample->time_ns);
}

/* The walker may ask for code that is yet to be read, and then has to try again. */
static int move_to_caller(struct walk *walk, const struct op_unwind_table *table, __u64 *offset)
{
	const struct unwind_cursor before = walk->cursor;
	int end = unwind_to_caller(&walk->cursor, table, offset);

	if (walk->waits)
		walk->cursor = before;
	return end;
}

/* Returns whether it added any frame. */
static bool skim(struct walk *walk, const struct place *place)
{
	struct frame *frames = walk->frames + walk->sample->nr_frames;
	__u64 offsets[SKIM_FRAMES];
	size_t count = unwind_skim(&walk->cursor, &walk->tables->memo, &place->code, offsets,
				   MIN(SKIM_FRAMES, walk->depth + 1 - walk->sample->nr_frames));

	for (size_t i = 0; i < count; i++)
		frames[i] = (struct frame){ place->image, offsets[i] };
	walk->sample->nr_frames += count;
	return count;
}

/* Adds at least the cursor's frame, and moves on. Returns 0, or why the stack ends. */
static enum db_stack_end step(struct walk *walk, struct place *place, bool skimming)
{
	static const enum db_stack_end ends[] = {
		[OP_END_ROOT] = DB_END_ROOT,
		[OP_END_BAD_FRAME] = DB_END_BAD_FRAME,
		[OP_END_UNREADABLE] = DB_END_UNREADABLE,
		[OP_END_NO_RULE] = DB_END_NO_RULE,
	};
	u64 address = walk->cursor.address, before;
	struct frame *frame;
	__u64 offset;
	int end;

	if (walk->sample->nr_frames > walk->depth)
		return DB_END_DEPTH;
	if (!holds(place, address) && enter(walk, address, place))
		return DB_END_NO_MAPPING;
	if (skimming && skim(walk, place))
		return 0;
	frame = add_frame(walk, place, address);
	await_table(walk, place);
	if (place->table_error)
		return walk->waits ? DB_END_NO_TABLE : DB_END_NO_RULE;
	offset = before = offset_in_file(place, address);
	end = move_to_caller(walk, place->code.table, &offset);
	frame->offset += offset - before;
	if (walk->waits)
		return DB_END_NO_TABLE;
	return end ? ends[end] ?: DB_END_UNKNOWN : 0;
}

static enum db_stack_end add_frames(struct walk *walk, bool skimming)
{
	struct place place = { 0 };
	enum db_stack_end end;

	walk->awaited = NULL;
	walk->waits = false;
	do
		end = step(walk, &place, skimming);
	while (!end);
	return end;
}

/*
 * Each return address leads to the next, so a walk would meet its cache misses one by one.
 * Unless it is inline, GCC drops this function as having no effect.
 */
static inline __attribute__((always_inline)) void fetch_stack(const struct unwind_window *window,
							      size_t reach)
{
	for (size_t at = 0; at < MIN(window->size, reach); at += CACHE_LINE)
		__builtin_prefetch((const char *)window->bytes + at);
}

enum db_stack_end walk_user(struct walk *walk)
{
	const u32 nr_frames = walk->sample->nr_frames;
	size_t *reach = &walk->tables->reach;
	struct unwind_cursor first;
	enum db_stack_end end;

	walk->cursor.read_stack = read_stack;
	walk->cursor.read_code = read_code;
	walk->cursor.may_be_code = may_be_code;
	walk->cursor.proofs = &walk->snapshots->proofs;
	first = walk->cursor;
	fetch_stack(&first.window, *reach);
	end = add_frames(walk, true);
	*reach = MAX(*reach - *reach / REACH_DECAY,
		     MIN(walk->cursor.regs[first.abi.sp] - first.regs[first.abi.sp], FETCH_BYTES));
	/* A walk that goes on later could not retrace, so it needs all its registers now. */
	if (!unwind_must_retrace(&walk->cursor) && !(walk->waits && walk->cursor.skimmed))
		return end;
	walk->cursor = first;
	walk->sample->nr_frames = nr_frames;
	return add_frames(walk, false);
}

static void ask_for(const struct walk *walk, u64 address, struct place *last)
{
	struct place place;

	if (address && !holds(last, address) && !enter(walk, address, &place))
		*last = place;
}

void walk_ask_ahead(struct walk *walk)
{
	const struct unwind_cursor *cursor = &walk->cursor;
	const u32 *narrow = cursor->window.bytes;
	const u64 *wide = cursor->window.bytes;
	size_t word_size = cursor->abi.word_size;
	struct place last = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cursor->regs); i++)
		ask_for(walk, cursor->regs[i] & cursor->code_mask, &last);
	for (size_t i = 0; i < cursor->window.size / word_size; i++)
		ask_for(walk, (word_size == 8 ? wide[i] : narrow[i]) & cursor->code_mask, &last);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* MULTI records: the driver's, and those that only a capture has. */
#include "daemon/module/decoder_state.h"

/* PATH_MAX, on the kernel that wrote the stream. */
#define MAX_TEXT_BYTES 4096

struct record {
	const void *head;
	const void *tail; /* what follows the fixed part; text ends in a NUL */
	size_t tail_size;
};

static const char *on_time(struct decoder *decoder, const struct record *record)
{
	decoder->time_ns = *(const __u64 *)record->head;
	return NULL;
}

static const char *on_event(struct decoder *decoder, const struct record *record)
{
	struct description description = { .event = *(const struct op_event *)record->head };
	size_t fixed = sizeof(description.encoding);

	if (description.event.counter >= MAX_COUNTERS)
		return "an event has an impossible counter number";
	if (description.event.kind != OP_EVENT_TIMER && record->tail_size >= fixed) {
		const char *label = (const char *)record->tail + fixed;

		memcpy(&description.encoding, record->tail, fixed);
		memcpy(description.label, label,
		       strnlen(label, MIN(record->tail_size - fixed, OP_NAME_SIZE - 1)));
	}
	decoder_describe(decoder, &description);
	return NULL;
}

static const char *on_coverage(struct decoder *decoder, const struct record *record)
{
	const struct op_coverage *coverage = record->head;
	const struct counter_usage usage = { coverage->enabled_ns, coverage->running_ns,
					     coverage->throttles };
	const char *name;

	if (coverage->counter >= MAX_COUNTERS)
		return "an event has an impossible counter number";
	name = decoder->samplers[coverage->counter].counter.db.name;
	if (name)
		pipeline_note_counter(decoder->pipeline, name, &usage);
	return NULL;
}

static const char *take_registers(struct decoder *decoder, const struct record *record,
				  enum event_unit unit, size_t count)
{
	const struct op_ibs *ibs = record->head;

	if (record->tail_size < count * sizeof(u64))
		return "an IBS record is too short";
	decoder->ibs.unit = unit;
	decoder->ibs.cpu = (struct ibs_cpu){ ibs->family, ibs->model, ibs->capabilities };
	memcpy(decoder->ibs.registers, record->tail, count * sizeof(u64));
	return NULL;
}

static const char *on_ibs_fetch(struct decoder *decoder, const struct record *record)
{
	return take_registers(decoder, record, EVENT_IBS_FETCH, IBS_ADDRESS + 1);
}

static const char *on_ibs_op(struct decoder *decoder, const struct record *record)
{
	return take_registers(decoder, record, EVENT_IBS_OP, NR_IBS_REGISTERS);
}

static struct frame locate_end(struct decoder *decoder, const struct op_branch_end *end)
{
	if (end->cookie == OP_NO_COOKIE)
		return kernel_map_find(decoder->kernel, end->pc, decoder->time_ns);
	return cookies_frame(&decoder->cookies, cookies_find(&decoder->cookies, end->cookie),
			     end->pc, &decoder->task, decoder->time_ns);
}

static const char *on_branches(struct decoder *decoder, const struct record *record)
{
	size_t count = record->tail_size / sizeof(struct op_branch);
	const struct op_branch *branches = record->tail;

	if (count > OP_MAX_BRANCHES)
		return "a sample has an impossible number of branches";
	for (size_t i = 0; i < count; i++) {
		const struct branch branch = { locate_end(decoder, &branches[i].from),
					       locate_end(decoder, &branches[i].to),
					       branches[i].flags & OP_BRANCH_MISPREDICTED };

		if (branch.from.image && branch.to.image)
			decoder->branches[decoder->nr_branches++] = branch;
	}
	return NULL;
}

static const char *on_task(struct decoder *decoder, const struct record *record)
{
	const struct op_task *details = record->head;
	struct task *task = &decoder->task;

	memcpy(task->comm, details->comm, sizeof(task->comm) - 1);
	task->cgroup = details->cgroup;
	task->uid = details->uid;
	task->process.inner_tgid = details->inner_tgid;
	task->process.start_ns = details->start_ns;
	task->process.exec_count = details->exec_count;
	task->exec_ns = record->tail_size ? ((const struct op_timed_task *)details)->exec_ns : 0;
	task_changed(task);
	return NULL;
}

static const char *on_cookie(struct decoder *decoder, const struct record *record)
{
	decoder->cookie = NULL;
	cookies_define(&decoder->cookies, record->head, record->tail);
	return NULL;
}

static const char *on_table_wanted(struct decoder *decoder, const struct record *record)
{
	cookies_want_table(&decoder->cookies, *(const __u64 *)record->head);
	return NULL;
}

static enum db_stack_end stack_end(u32 end)
{
	static const enum db_stack_end ends[] = {
		[0] = DB_END_UNKNOWN,
		[OP_END_ROOT] = DB_END_ROOT,
		[OP_END_DEPTH] = DB_END_DEPTH,
		[OP_END_BAD_FRAME] = DB_END_BAD_FRAME,
		[OP_END_UNREADABLE] = DB_END_UNREADABLE,
		[OP_END_NO_MAPPING] = DB_END_NO_MAPPING,
		[OP_END_MMAP_BUSY] = DB_END_MMAP_BUSY,
		[OP_END_NO_USER] = DB_END_NO_USER,
		[OP_END_NO_TABLE] = DB_END_NO_TABLE,
		[OP_END_NO_RULE] = DB_END_NO_RULE,
	};

	return end < ARRAY_SIZE(ends) ? ends[end] : DB_END_UNKNOWN;
}

static const char *on_backtrace(struct decoder *decoder, const struct record *record)
{
	u64 first = *(const __u64 *)record->head;
	size_t count = record->tail_size / sizeof(u64);
	const __u64 *word = record->tail, *end = word + count;
	struct frame *frame = decoder->frames + 1;

	if (OP_TRACE_KERNEL_FRAMES(first) > count || count >= DB_MAX_FRAMES)
		return "a backtrace has an impossible length";
	for (size_t i = 0; i < OP_TRACE_KERNEL_FRAMES(first); i++)
		*frame++ = kernel_map_find(decoder->kernel, *word++, decoder->time_ns);
	while (word < end) {
		u64 value = *word & OP_TRACE_COOKIE ? *word++ & ~OP_TRACE_COOKIE
						    : decoder->cookie_value;
		const struct cookie *cookie = cookies_find(&decoder->cookies, value);
		struct image *image;
		u64 mask;

		if (word == end || *word & OP_TRACE_COOKIE)
			continue;
		image = cookies_frame(&decoder->cookies, cookie, 0, &decoder->task,
				      decoder->time_ns)
				.image;
		mask = cookies_offset_mask(&decoder->cookies, cookie);
		decoder->short_of_memory |= !image;
		do
			*frame++ = (struct frame){ image, *word++ & mask };
		while (word < end && !(*word & OP_TRACE_COOKIE));
	}
	decoder->callers = frame - (decoder->frames + 1);
	decoder->end = stack_end(OP_TRACE_END(first));
	return NULL;
}

static const char *on_lost(struct decoder *decoder, const struct record *record)
{
	static const enum loss causes[] = {
		[OP_LOST_OVERFLOW] = LOSS_OVERFLOW,
		[OP_LOST_THROTTLED] = LOSS_THROTTLED,
		[OP_LOST_MMAP_BUSY] = LOSS_MMAP_BUSY,
		[OP_LOST_NO_MM] = LOSS_NO_MM,
		[OP_LOST_NO_MAPPING] = LOSS_NO_MAPPING,
		[OP_LOST_INVALID_PC] = LOSS_INVALID_PC,
		[OP_LOST_SKID] = LOSS_SKID,
	};
	const struct op_lost *lost = record->head;

	pipeline_lose(decoder->pipeline,
		      lost->cause < ARRAY_SIZE(causes) ? causes[lost->cause] : LOSS_OTHER,
		      lost->count);
	return NULL;
}

/* Without memory, a function just has no name. */
static const char *on_symbol(struct decoder *decoder, const struct record *record)
{
	const struct op_symbol *symbol = record->head;
	char *name = strdup(record->tail);

	if (name &&
	    vec_push(&decoder->module.symbols,
		     (struct listed_symbol){ symbol->offset, symbol->size, name, symbol->global }))
		free(name);
	return NULL;
}

void decoder_drop_symbols(struct decoder *decoder)
{
	vec_for_each(symbol, &decoder->module.symbols)
		free((char *)symbol->name);
	vec_free(&decoder->module.symbols);
}

static const char *on_module_load(struct decoder *decoder, const struct record *record)
{
	const struct db_image image = { .kind = DB_IMAGE_MODULE, .name = record->tail };
	const struct op_module *module = record->head;

	host_add_kernel_text(decoder->host, &image, module->start, module->size, module->time_ns,
			     &decoder->module);
	decoder_drop_symbols(decoder);
	return NULL;
}

static const char *on_module_unload(struct decoder *decoder, const struct record *record)
{
	const struct op_module *module = record->head;

	kernel_map_unload(decoder->kernel, module->start, module->size, module->time_ns);
	return NULL;
}

static const char *on_round(struct decoder *decoder, const struct record *record)
{
	const struct op_round *round = record->head;

	pipeline_end_round(decoder->pipeline, round->time_ns, round->real_time_ns);
	decoder->rounds.all++;
	decoder->rounds.dumped += round->dumped != 0;
	return NULL;
}

static const char *on_header(struct decoder *decoder UNUSED, const struct record *record)
{
	return *(const __u64 *)record->head > CAPTURE_VERSION
		       ? "the capture is of a later version; upgrade oprofile"
		       : NULL;
}

static const char *on_property(struct decoder *decoder, const struct record *record)
{
	const char *equals = strchr(record->tail, '=');
	char key[32];

	if (!equals || equals - (const char *)record->tail >= (ptrdiff_t)sizeof(key) ||
	    record->tail_size > 512)
		return "a property is malformed";
	*(char *)mempcpy(key, record->tail, equals - (const char *)record->tail) = '\0';
	pipeline_set_property(decoder->pipeline, key, equals + 1);
	return NULL;
}

static const char *on_kernel_text(struct decoder *decoder, const struct record *record)
{
	const struct capture_text *text = record->head;
	const struct db_image image = {
		.kind = text->kind == DB_IMAGE_KERNEL ? DB_IMAGE_KERNEL : DB_IMAGE_MODULE,
		.name = record->tail,
		.build_id = text->build_id,
	};

	if (!memchr(text->build_id, '\0', sizeof(text->build_id)))
		return "a build id has no end";
	host_add_kernel_text(decoder->host, &image, text->start, text->size, 0, &decoder->module);
	decoder_drop_symbols(decoder);
	return NULL;
}

static const char *on_vdso(struct decoder *decoder, const struct record *record)
{
	host_set_vdso(decoder->host, *(const __u64 *)record->head, record->tail, record->tail_size);
	return NULL;
}

static const char *on_cgroup(struct decoder *decoder, const struct record *record)
{
	host_set_cgroup(decoder->host, *(const __u64 *)record->head, record->tail);
	return NULL;
}

struct kind {
	const char *(*handle)(struct decoder *decoder, const struct record *record);
	size_t head_size;
	bool has_text;
};

static const struct kind driver_kinds[] = {
	[OP_SUB_TIME] = { on_time, sizeof(u64), false },
	[OP_SUB_EVENT] = { on_event, sizeof(struct op_event), false },
	[OP_SUB_TASK] = { on_task, sizeof(struct op_task), false },
	[OP_SUB_COOKIE] = { on_cookie, sizeof(struct op_cookie), true },
	[OP_SUB_BACKTRACE] = { on_backtrace, sizeof(u64), false },
	[OP_SUB_LOST] = { on_lost, sizeof(struct op_lost), false },
	[OP_SUB_SYMBOL] = { on_symbol, sizeof(struct op_symbol), true },
	[OP_SUB_MODULE_LOAD] = { on_module_load, sizeof(struct op_module), true },
	[OP_SUB_MODULE_UNLOAD] = { on_module_unload, sizeof(struct op_module), false },
	[OP_SUB_ROUND] = { on_round, sizeof(struct op_round), false },
	[OP_SUB_TABLE_WANTED] = { on_table_wanted, sizeof(u64), false },
	[OP_SUB_IBS_FETCH] = { on_ibs_fetch, sizeof(struct op_ibs), false },
	[OP_SUB_IBS_OP] = { on_ibs_op, sizeof(struct op_ibs), false },
	[OP_SUB_BRANCHES] = { on_branches, 0, false },
	[OP_SUB_COVERAGE] = { on_coverage, sizeof(struct op_coverage), false },
};

static const struct kind capture_kinds[] = {
	[CAPTURE_HEADER - OP_SUB_USER] = { on_header, sizeof(u64), false },
	[CAPTURE_PROPERTY - OP_SUB_USER] = { on_property, 0, true },
	[CAPTURE_KERNEL_TEXT - OP_SUB_USER] = { on_kernel_text, sizeof(struct capture_text), true },
	[CAPTURE_VDSO - OP_SUB_USER] = { on_vdso, sizeof(u64), false },
	[CAPTURE_CGROUP - OP_SUB_USER] = { on_cgroup, sizeof(u64), true },
};

const char *decoder_multi(struct decoder *decoder, u32 sub_code, const __u64 *payload, size_t words)
{
	size_t size = words * sizeof(u64);
	const struct kind *kind = NULL;
	struct record record;

	if (sub_code < ARRAY_SIZE(driver_kinds))
		kind = &driver_kinds[sub_code];
	else if (sub_code - OP_SUB_USER < ARRAY_SIZE(capture_kinds))
		kind = &capture_kinds[sub_code - OP_SUB_USER];
	if (!kind || !kind->handle)
		return NULL;
	/* Their frames point to images that these could free. */
	if (decoder->callers)
		return "a backtrace is not followed by its sample";
	if (decoder->nr_branches && sub_code != OP_SUB_BACKTRACE)
		return "branches are not followed by their sample";
	if (size < kind->head_size)
		return "a record is too short";
	record = (struct record){ payload, (const char *)payload + kind->head_size,
				  size - kind->head_size };
	if (kind->has_text && !memchr(record.tail, '\0', MIN(record.tail_size, MAX_TEXT_BYTES)))
		return "a name has no end";
	return kind->handle(decoder, &record);
}

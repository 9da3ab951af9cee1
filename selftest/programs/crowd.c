// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * crowd STORE CPUS SAMPLES: prints the capture of a machine whose CPUs each take 1,000 samples a
 * second, with the stacks of a real recording, framed as the driver frames them.
 *
 * The stacks are shuffled, so that none is like the one before. When they run out, they come again
 * with other offsets, as if from another program. A CPU changes its task every 10 samples. No file
 * has the size that is given for it, so the replay reads no binaries.
 */
/* build: $CROWD_LIBS */
#include "daemon/module/capture.h"
#include "libdb/reader.h"
#include "libutil/clock.h"
#include "libutil/command.h"

#define PERIOD_NS NSEC_PER_MSEC
#define ROUND_SAMPLES 100
#define TASK_SAMPLES 10
#define KERNEL_START UINT64_C(0xffffffff81000000)
#define KERNEL_SIZE (64 << 20)

struct stack {
	const struct db_epoch *epoch;
	const u32 *files; /* for each of the epoch's images, its index in names; 0 for the kernel */
	u32 node;
};

static VEC(struct stack) stacks;
static VEC(const char *) names;

static void must(bool done)
{
	if (!done)
		die("out of memory");
}

static u32 file_of(const struct db_image *image)
{
	if (image->kind == DB_IMAGE_KERNEL || image->kind == DB_IMAGE_MODULE)
		return 0;
	for (u32 i = 1; i < names.count; i++)
		if (!strcmp(names.items[i], image->name))
			return i;
	must(!vec_push(&names, image->name));
	return names.count - 1;
}

static void take_stacks(const struct db_epoch *epoch)
{
	u32 *files = calloc(epoch->images.count + 1, sizeof(*files));

	must(files);
	for (size_t i = 0; i < epoch->images.count; i++)
		files[i] = file_of(&epoch->images.items[i]);
	vec_for_each(count, &epoch->counts)
		for (u64 i = 0; i < count->count; i++)
			must(!vec_push(&stacks, ((struct stack){ epoch, files, count->node })));
}

static void read_store(const char *path)
{
	struct db_reader *reader;
	struct db_epoch *epoch;
	struct error error;

	must(!vec_push(&names, ""));
	if (db_reader_open(&reader, path, &error))
		die("%s", error.text);
	for (size_t i = 0; i < db_reader_epochs(reader); i++) {
		if (db_reader_load(reader, i, &epoch, &error))
			die("%s", error.text);
		take_stacks(epoch);
	}
	if (!stacks.count)
		die("%s has no samples", path);
	for (size_t i = stacks.count; i > 1; i--) {
		struct stack *other = &stacks.items[random() % i];

		*other = TAKE_AND_SET(stacks.items[i - 1], *other);
	}
}

#define PUT(...) fwrite((u64[]){ __VA_ARGS__ }, sizeof((u64[]){ __VA_ARGS__ }), 1, stdout)

static void put_multi(u32 sub_code, const void *head, size_t size, const char *text)
{
	size_t length = text ? strlen(text) : 0, room = text ? ALIGN_UP(length + 1, 8) : 0;

	PUT(OP_ESCAPE, OP_CODE_MULTI, OP_MULTI(sub_code, (size + room) / 8));
	fwrite(head, size, 1, stdout);
	for (size_t i = 0; i < room; i++)
		putchar(i < length ? text[i] : 0);
}

/* Each CPU has cookies of its own. */
static u64 cookie_of(u32 cpu, u32 file)
{
	return (u64)cpu * names.count + file;
}

static void put_preamble(u32 cpus)
{
	const struct capture_text text = { DB_IMAGE_KERNEL, KERNEL_START, KERNEL_SIZE, "" };

	put_multi(CAPTURE_HEADER, &(u64){ CAPTURE_VERSION }, sizeof(u64), NULL);
	put_multi(CAPTURE_KERNEL_TEXT, &text, sizeof(text), "kallsyms");
	for (u32 cpu = 0; cpu < cpus; cpu++) {
		for (u32 file = 1; file < names.count; file++) {
			const struct op_cookie cookie = { .cookie = cookie_of(cpu, file),
							  .kind = OP_COOKIE_FILE,
							  .file.size = file };

			put_multi(OP_SUB_COOKIE, &cookie, sizeof(cookie), names.items[file]);
		}
	}
}

static void put_task(u32 cpu, u64 time_ns)
{
	u32 tid = 1000 + cpu * 4 + random() % 4;
	const struct op_task task = { "worker", .start_ns = 1, .inner_tgid = tid };

	PUT(OP_ESCAPE, OP_CODE_CONTEXT, tid, cookie_of(cpu, 1), OP_ESCAPE, OP_CODE_TGID, tid);
	put_multi(OP_SUB_TASK, &task, sizeof(task), NULL);
	put_multi(OP_SUB_TIME, &time_ns, sizeof(time_ns), NULL);
}

static void put_sample(u32 cpu, size_t serial)
{
	const struct stack *stack = &stacks.items[serial % stacks.count];
	u64 shift = serial / stacks.count;
	const struct db_node *nodes = stack->epoch->nodes.items, *leaf = &nodes[stack->node];
	u32 leaf_file = stack->files[leaf->image], file = leaf_file, kernel_frames = 0, count = 1;
	u64 words[2 * DB_MAX_FRAMES];

	for (u32 at = leaf->parent; at != DB_NO_PARENT; at = nodes[at].parent) {
		if (TAKE_AND_SET(file, stack->files[nodes[at].image]) != file)
			words[count++] = OP_TRACE_COOKIE | cookie_of(cpu, file);
		words[count++] = nodes[at].offset + (file ? shift : KERNEL_START);
		kernel_frames += !file;
	}
	words[0] = OP_TRACE(OP_END_ROOT, kernel_frames);
	PUT(OP_ESCAPE, leaf_file ? OP_CODE_KERNEL_EXIT : OP_CODE_KERNEL_ENTER);
	if (leaf_file)
		PUT(OP_ESCAPE, OP_CODE_COOKIE, cookie_of(cpu, leaf_file));
	put_multi(OP_SUB_BACKTRACE, words, count * sizeof(u64), NULL);
	PUT(leaf->offset + (leaf_file ? shift : KERNEL_START), 0);
}

static void put_round(u32 cpus, u64 began_ns)
{
	const struct op_event event = { 0, OP_EVENT_TIMER, PERIOD_NS,
					OP_MODE_KERNEL | OP_MODE_USER };
	u64 ended_ns = began_ns + ROUND_SAMPLES * PERIOD_NS;
	const struct op_round round = { ended_ns, ended_ns + 1700000000 * NSEC_PER_SEC, 0 };
	static size_t next;

	for (u32 cpu = 0; cpu < cpus; cpu++) {
		PUT(OP_ESCAPE, OP_CODE_CPU, cpu);
		put_multi(OP_SUB_EVENT, &event, sizeof(event), NULL);
		for (u32 i = 0; i < ROUND_SAMPLES; i++) {
			if (i % TASK_SAMPLES == 0)
				put_task(cpu, began_ns + i * PERIOD_NS);
			put_sample(cpu, next++);
		}
	}
	put_multi(OP_SUB_ROUND, &round, sizeof(round), NULL);
}

int main(int argc, char **argv)
{
	u64 cpus, rounds;

	if (argc != 4)
		die("usage: crowd STORE CPUS SAMPLES");
	cpus = option_number("CPUS", argv[2], 1, 8192);
	rounds = howmany(option_number("SAMPLES", argv[3], 1, UINT32_MAX), cpus * ROUND_SAMPLES);
	read_store(argv[1]);
	put_preamble(cpus);
	for (u64 i = 0; i < rounds; i++)
		put_round(cpus, NSEC_PER_SEC + i * ROUND_SAMPLES * PERIOD_NS);
	finish_output(stdout, "the capture");
	return 0;
}

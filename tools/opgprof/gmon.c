// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes gmon.out. A bin has 16 bits, but gprof adds up histograms of the same range, so a large
 * count is spread over several. Only the pages that have samples get any.
 */
#include "tools/opgprof/gmon.h"

#include <string.h>
#include <sys/gmon_out.h>

#include "libutil/sort.h"

#define PAGE 4096
/* gprof keeps a bin in an int, and this also bounds the repeats of a histogram. */
#define MAX_COUNT (1 << 28)

static const char unit[15] = "samples";

struct writer {
	FILE *out;
	const struct sym_machine *machine;
	u64 scale;
};

static void put(const struct writer *writer, u64 value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		fputc(value >> 8 * (writer->machine->big_endian ? size - 1 - i : i) & 0xff,
		      writer->out);
}

static int by_address(const void *first, const void *second)
{
	const struct gmon_count *a = first, *b = second;

	return COMPARE(a->address, b->address) ?: COMPARE(a->callee, b->callee);
}

/* Returns the largest count. */
static u64 merge(gmon_counts *list)
{
	size_t kept = 0;
	u64 most = 0;

	vec_sort(list, by_address);
	vec_for_each(item, list) {
		if (kept && !by_address(&list->items[kept - 1], item))
			list->items[kept - 1].count += item->count;
		else
			list->items[kept++] = *item;
		most = MAX(most, list->items[kept - 1].count);
	}
	list->count = kept;
	return most;
}

static u64 scaled(const struct writer *writer, u64 count)
{
	return count / writer->scale + (count % writer->scale * 2 >= writer->scale);
}

/* Writes what the bins hold beyond @written each. Returns whether there is more. */
static bool put_histogram(const struct writer *writer, const struct gmon_count *bin,
			  const struct gmon_count *last, u64 written)
{
	u64 low = bin->address, bins = (last->address - low) / GMON_BIN_SIZE + 1;
	bool more = false;

	put(writer, GMON_TAG_TIME_HIST, 1);
	put(writer, low, writer->machine->word_size);
	put(writer, low + bins * GMON_BIN_SIZE, writer->machine->word_size);
	put(writer, bins, 4);
	put(writer, 1, 4); /* counts to a unit */
	fwrite(unit, sizeof(unit), 1, writer->out);
	fputc('1', writer->out); /* the unit's abbreviation */
	for (u64 address = low; bin <= last; address += GMON_BIN_SIZE) {
		u64 left = bin->address == address ? scaled(writer, bin++->count) : 0;

		left -= MIN(left, written);
		put(writer, MIN(left, UINT16_MAX), 2);
		more |= left > UINT16_MAX;
	}
	return more;
}

static void put_histograms(const struct writer *writer, const gmon_counts *bins)
{
	for (size_t first = 0, last = 0; first < bins->count; first = ++last) {
		u64 page = bins->items[first].address / PAGE, written = 0;

		while (last + 1 < bins->count && bins->items[last + 1].address / PAGE == page)
			last++;
		while (put_histogram(writer, &bins->items[first], &bins->items[last], written))
			written += UINT16_MAX;
	}
}

u64 gmon_write(struct gmon *gmon, FILE *out)
{
	struct writer writer = { out, &gmon->machine, 1 };
	u64 largest_bin, largest_arc;

	vec_for_each(sample, &gmon->samples)
		sample->address -= sample->address % GMON_BIN_SIZE;
	largest_bin = merge(&gmon->samples);
	largest_arc = merge(&gmon->arcs);
	writer.scale += MAX(largest_bin, largest_arc) / MAX_COUNT;

	fputs(GMON_MAGIC, out);
	put(&writer, GMON_VERSION, 4);
	for (int spare = 0; spare < 3; spare++)
		put(&writer, 0, 4);
	put_histograms(&writer, &gmon->samples);
	vec_for_each(arc, &gmon->arcs) {
		put(&writer, GMON_TAG_CG_ARC, 1);
		put(&writer, arc->address, gmon->machine.word_size);
		put(&writer, arc->callee, gmon->machine.word_size);
		put(&writer, MAX(scaled(&writer, arc->count), 1), 4);
	}
	return writer.scale;
}

/* A program that was built with -pg counts seconds. */
bool gmon_is_ours(int fd)
{
	char head[sizeof(struct gmon_hdr) + 1 + 2 * sizeof(u64) + 2 * sizeof(u32) + sizeof(unit)] =
		"";

	return pread(fd, head, sizeof(head), 0) > (ssize_t)(sizeof(head) - 2 * sizeof(u32)) &&
	       !memcmp(head, GMON_MAGIC, strlen(GMON_MAGIC)) &&
	       memmem(head, sizeof(head), unit, sizeof(unit));
}

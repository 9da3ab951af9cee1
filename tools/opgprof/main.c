// SPDX-License-Identifier: GPL-2.0-or-later
/* opgprof: the samples and calls of one image, as a file for gprof. */
#include <inttypes.h>

#include "libquery/intern.h"
#include "libquery/selection.h"
#include "libutil/file.h"
#include "tools/common/format.h"
#include "tools/common/options.h"
#include "tools/opgprof/gmon.h"

static char *output_filename, *threshold;

static struct poptOption options[] = {
	{ "output-filename", 'o', POPT_ARG_STRING, &output_filename, 0,
	  "Write to this file (default: gmon.out)", "FILE" },
	{ "threshold", 't', POPT_ARG_STRING, &threshold, 0,
	  "Leave out the samples of functions below this share of the image's", "PERCENT" },
	QUERY_OPTIONS,
	POPT_TABLEEND
};

struct conversion {
	const struct profile *profile;
	const struct profile_image *image;
	double threshold;
	struct gmon gmon;
	struct map totals; /* symbol -> its samples */
	u64 total, left_out;
};

static void conversion_clear(struct conversion *conversion)
{
	vec_free(&conversion->gmon.samples);
	vec_free(&conversion->gmon.arcs);
	map_clear(&conversion->totals, free);
}

/* The one image with samples, or the one program among its libraries. */
static const struct profile_image *choose_image(const struct profile *profile)
{
	const struct profile_stack *first = profile->stacks.items[0];
	const struct profile_image *program = NULL, *sampled = NULL;
	bool several = false;

	vec_for_each(item, &profile->stacks) {
		const struct profile_image *image = (*item)->symbol->image;

		if ((*item)->event != first->event)
			die("gmon.out holds one event; choose one of %s",
			    describe_events(profile, true));
		if (image->space == SPACE_UNSEEN)
			continue;
		sampled = sampled ?: image;
		several |= image != sampled;
		if (image->name != (*item)->executable)
			continue;
		if (program && program != image && program->name == image->name)
			die("%s was rebuilt during the session; choose one build with --since or --until",
			    image->name);
		if (program && program != image)
			die("gmon.out holds one image; name one, such as %s or %s", program->name,
			    image->name);
		program = image;
	}
	if (!sampled)
		die("none of the selected CPU time was sampled, so gprof has nothing to show");
	if (several && !program)
		die("gmon.out holds one image; name one, such as lib-image:%s", sampled->name);
	return program ?: sampled;
}

/* gprof would give stubs and nameless code to the function before, and merged ones to any one. */
static bool address_of(const struct conversion *conversion, const struct profile_symbol *symbol,
		       u64 vma, u64 *address)
{
	u64 offset = symbol->offset + (vma - symbol->vma);
	const char *suffix = strrchr(symbol->name, '@');

	return symbol->image == conversion->image && symbol->contents &&
	       !(suffix && !strcmp(suffix, "@plt")) && !profile_symbol_merged(symbol) &&
	       sym_image_address(symbol->contents, offset, address);
}

static void add(gmon_counts *list, u64 address, u64 callee, u64 count)
{
	if (vec_push(list, (struct gmon_count){ address, callee, count }))
		die("out of memory");
}

static u64 *total_of(struct conversion *conversion, const struct profile_symbol *symbol)
{
	return or_die(intern_object(&conversion->totals, &symbol, sizeof(void *), sizeof(u64)));
}

/* Returns whether it is kept. */
static bool add_sample(struct conversion *conversion, const struct profile_stack *stack)
{
	const struct profile_symbol *symbol = stack->symbol;
	u64 vma = stack->place->vma, address;

	if (symbol->image != conversion->image ||
	    100.0 * *total_of(conversion, symbol) / conversion->total < conversion->threshold)
		return false;
	if (!address_of(conversion, symbol, vma, &address)) {
		conversion->left_out += stack->count;
		return false;
	}
	/* gprof gives a bin that two functions share to the later one. */
	if (vma + 1 == symbol->vma + symbol->size && symbol->size > 1)
		address -= address % GMON_BIN_SIZE == 0;
	sym_image_machine(symbol->contents, &conversion->gmon.machine);
	add(&conversion->gmon.samples, address, 0, stack->count);
	return true;
}

static void add_arc(struct conversion *conversion, const struct profile_place *from,
		    const struct profile_symbol *callee, u64 count)
{
	u64 call, entry;

	if (count && address_of(conversion, from->symbol, from->vma, &call) &&
	    address_of(conversion, callee, callee->vma, &entry))
		add(&conversion->gmon.arcs, call, entry, count);
}

/*
 * gprof hands a function's samples up to its callers in proportion to the arcs, so only the stacks
 * of samples in the histogram count for them.
 */
static void add_stacks(struct conversion *conversion)
{
	const struct profile *profile = conversion->profile;
	AUTO_FREE u64 *through = or_die(calloc(profile->frames.nodes.count, sizeof(u64)));

	vec_for_each(stack, &profile->stacks) {
		if ((*stack)->symbol->image != conversion->image)
			continue;
		*total_of(conversion, (*stack)->symbol) += (*stack)->count;
		conversion->total += (*stack)->count;
	}
	vec_for_each(stack, &profile->stacks)
		if (add_sample(conversion, *stack))
			through[(*stack)->frame] += (*stack)->count;
	for (u32 frame = profile->frames.nodes.count - 1; frame != TRIE_ROOT; frame--) {
		u32 caller = trie_parent(&profile->frames, frame);

		through[caller] += through[frame];
		if (caller != TRIE_ROOT)
			add_arc(conversion, profile_frame_place(profile, caller),
				profile_frame_symbol(profile, frame), through[frame]);
	}
}

static int convert(struct conversion *conversion, const char *path)
{
	const struct profile *profile = conversion->profile;
	const char *name = conversion->image->name;
	FILE *out;
	u64 scale;

	add_stacks(conversion);
	vec_for_each(arc, &profile->arcs)
		if ((*arc)->event == profile->stacks.items[0]->event)
			add_arc(conversion, (*arc)->from, (*arc)->symbol, (*arc)->count);
	if (!conversion->gmon.samples.count && !conversion->left_out)
		die("no function reaches the threshold of %g%%", conversion->threshold);
	if (!conversion->gmon.samples.count)
		die("no sample of %s is in a function of a linked ELF file, which gprof needs; merged functions do not count",
		    name);
	if (conversion->left_out)
		complain(
			"left out %" PRIu64 " of the %" PRIu64
			" samples of %s: they are in stubs or nameless code, or in merged functions",
			conversion->left_out, conversion->total, name);
	out = open_output(path);
	scale = gmon_write(&conversion->gmon, out);
	if (scale > 1)
		complain("the counts are too large for gprof, so each one in %s stands for %" PRIu64
			 " samples",
			 path, scale);
	return close_output(out, path, profile);
}

/* Nobody has named it, so it may be replaced only if it is an earlier one of ours. */
static const char *default_output(void)
{
	static const char name[] = "gmon.out";
	struct stat status;
	AUTO_CLOSE int fd = open_plain(AT_FDCWD, name, O_RDONLY, &status);

	if (fd != -ENOENT && (fd < 0 || !gmon_is_ours(fd)))
		die("%s exists, and opgprof did not write it; name the output with -o, which may also be that file",
		    name);
	return name;
}

static const char help_text[] = QUERY_ARGUMENTS "\n"
						"Write one program's samples for gprof.\n\n"
						"Examples:\n"
						"  opgprof ./program         Write gmon.out\n"
						"  gprof ./program gmon.out  Read it\n";

int main(int argc, const char **argv)
{
	const char **words = parse_options(argc, argv, options, help_text, 0);
	CLEANUP(query_clear)
	struct profile_query query = {
		.detail = PROFILE_STACKS,
		.places = PLACES_ALL,
		.arcs = true,
		.merge = MERGE_CPU | MERGE_TID | MERGE_TGID,
	};
	CLEANUP(profile_freep) struct profile *profile = NULL;
	CLEANUP(conversion_clear)
	struct conversion conversion = {
		.threshold = threshold ? option_percent("--threshold", threshold) : 0,
	};

	profile = load_profile(&query, words);
	require_samples(profile);
	conversion.profile = profile;
	conversion.image = choose_image(profile);
	return convert(&conversion, output_filename ?: default_output());
}

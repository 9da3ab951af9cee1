// SPDX-License-Identifier: GPL-2.0-or-later
/* The warnings about lost samples and what was not covered. */
#include "tools/common/losses.h"

#include <inttypes.h>

#include "libutil/command.h"
#include "tools/common/format.h"

static const struct {
	const char *cause, *advice;
} remedies[] = {
	{ "overflow",
	  "a buffer was full; sample less often, or raise 'opcontrol --cpu-buffer-size' (for operf, 'ulimit -l')" },
	{ "throttled",
	  "sampling took too much of a CPU; sample less often, or with a smaller --callgraph" },
	{ "mmap_busy", "the process was changing its mappings; expect its share to read low" },
	{ "no_mapping", "the address was in no known mapping; start profiling before the program" },
	{ "no_mm", "the process was exiting or starting; expect short processes to read low" },
	{ "skid", "a counter's interrupt came after a change of mode; sample both modes" },
	{ "invalid_pc", "the interrupt gave no usable address; only these samples are affected" },
	{ "no_memory", "the recorder ran out of memory; lower its --epoch-size" },
	{ "disk_full", "the disk was full; free some space, or record to another --session-dir" },
};

static const char *remedy_for(const char *cause)
{
	for (size_t i = 0; i < ARRAY_SIZE(remedies); i++)
		if (!strcmp(remedies[i].cause, cause))
			return remedies[i].advice;
	return "see the recorder's log in the samples folder";
}

void warn_of_losses(const struct profile_accounts *accounts)
{
	if (accounts->lost <= accounts->taken / TOLERATED_LOSS)
		return;
	complain("%" PRIu64 " of %" PRIu64 " samples (%.2f%%) were lost:", accounts->lost,
		 accounts->taken, 100.0 * accounts->lost / accounts->taken);
	vec_for_each(loss, &accounts->losses)
		complain("  %" PRIu64 " %s: %s", loss->count, loss->name, remedy_for(loss->name));
}

note_list notes_of_scope(const struct profile *profile)
{
	note_list notes = { 0 };

	if (coverage_note_scope(&notes, profile))
		die("out of memory");
	return notes;
}

note_list notes_of_coverage(const struct profile *profile)
{
	note_list notes = notes_of_scope(profile);

	if (coverage_note_gaps(&notes, profile))
		die("out of memory");
	return notes;
}

void warn_of_counters(const struct profile *profile)
{
	CLEANUP(notes_free) note_list notes = { 0 };

	if (coverage_note_gaps(&notes, profile))
		die("out of memory");
	vec_for_each(note, &notes)
		complain("%s", *note);
}

void warn_of_scope(const struct profile *profile)
{
	CLEANUP(notes_free) note_list notes = notes_of_scope(profile);

	vec_for_each(note, &notes)
		complain("%s: %s", profile->path, *note);
}

void print_scope(FILE *out, const char *prefix, const struct profile *profile)
{
	CLEANUP(notes_free) note_list notes = notes_of_scope(profile);

	vec_for_each(note, &notes) {
		fputs(prefix, out);
		print_cell(out, *note, 0);
		fputc('\n', out);
	}
}

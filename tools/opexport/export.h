/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What opexport hands to the writer of a format, and the writers. Each dies if it fails. */
#pragma once

#include "libquery/coverage.h"

struct export_job {
	const struct profile *profile;	/* it has samples */
	const struct profile *baseline; /* of --diff, or NULL */
	note_list notes;		/* what the profile does not cover */
	const char *title;		/* printable */
	bool source;			/* the text of source lines may be included */
	const char *const *source_dirs; /* NULL-terminated */
};

/* "comm;outermost;...;innermost COUNT" for each distinct stack, in byte order. */
void write_folded(FILE *out, const struct export_job *job);

/* One page that needs nothing else; see page/. It needs epochs, and the innermost lines. */
void write_html(FILE *out, const struct export_job *job);

/* A flame graph without a script. */
void write_svg(FILE *out, const struct export_job *job);

/* Both need every frame's place. */
void write_pprof(FILE *out, const struct export_job *job);
void write_callgrind(FILE *out, const struct export_job *job);

void write_speedscope(FILE *out, const struct export_job *job);

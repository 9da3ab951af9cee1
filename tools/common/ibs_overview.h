/* SPDX-License-Identifier: GPL-2.0-or-later */
/* IBS's many derived events as a few columns for each function, and latencies as means. */
#pragma once

#include "tools/common/flat_text.h"

/*
 * Whether a plain table of this profile would be too wide, or hold sums without their means: no
 * event was named and it has such events, or only latencies and units were named.
 */
bool needs_overview(const struct profile *profile);

/* Adds to @spec, where it names latencies, the events that their means need. */
void select_divisors(struct spec *spec);

/* For other reports: of each unit of IBS, @spec gets only the event with the most samples. */
void select_leads(struct spec *spec, const struct profile *profile);

/* Whether @event stands for samples, so that such events can be added up and count none twice. */
bool counts_samples(const struct profile *profile, const struct profile_event *event);

/* Both need a table by symbol whose columns are events. The text includes its heading. */
void print_overview(const struct layout *layout);
void write_overview(const struct layout *layout, struct rows *rows);

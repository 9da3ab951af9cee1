// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes a session through the query engine, which trusts what the readers have checked. */
#include "libquery/profile.h"
#include "selftest/fuzz/fuzz.h"

/* In place of sym_image_open(), so that no file is read because an input names it. */
int open_no_image(struct sym_image **image, const struct sym_search *search,
		  const struct sym_wanted *wanted,
		  struct error *error) __asm__("__wrap_sym_image_open");

int open_no_image(struct sym_image **image UNUSED, const struct sym_search *search UNUSED,
		  const struct sym_wanted *wanted UNUSED, struct error *error)
{
	return error_set(error, ENOENT, "no image is read");
}

bool report_on(const char *folder)
{
	const struct profile_query query = {
		.session_dir = folder,
		.detail = PROFILE_STACKS,
		.places = PLACES_ALL,
		.arcs = true,
		.branches = true,
		.search.root = folder,
	};
	CLEANUP(profile_freep) struct profile *profile = NULL;
	struct error error;

	return !profile_load(&profile, &query, &error) && profile->stacks.count &&
	       !profile->damage.count;
}

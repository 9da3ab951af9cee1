// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks the values of --max-size and --max-age. */
#include "daemon/retention/limits.h"

#include <string.h>

#include "libutil/clock.h"
#include "libutil/units.h"

static bool means_no_limit(const char *text)
{
	char word[sizeof("none")], more;

	return !text || (sscanf(text, "%4s %c", word, &more) == 1 &&
			 (!strcasecmp(word, "none") || !strcmp(word, "0")));
}

static int parse_size(const char *text, u64 *bytes, struct error *error)
{
	struct error why;
	int ret = size_parse(text, bytes, &why);

	if (ret == -ENOTUNIQ)
		return error_set(error, EINVAL, "--max-size '%s' is ambiguous: %s", text, why.text);
	if (ret || *bytes < RETENTION_LEAST_BYTES || *bytes > INT64_MAX)
		return error_set(
			error, EINVAL,
			"--max-size takes a size of at least %dM, such as 500M or 2G, or none; not '%s'",
			RETENTION_LEAST_BYTES >> 20, text);
	return 0;
}

static int parse_age(const char *text, u64 *ns, struct error *error)
{
	struct error why;
	int ret = duration_parse(text, 0, ns, &why);
	bool ambiguous = ret == -ENOTUNIQ;

	if (!ret && *ns >= NSEC_PER_SEC && *ns <= INT64_MAX)
		return 0;
	return error_set(error, EINVAL,
			 "--max-age takes a number and one of the units " DURATION_UNITS
			 ", such as 30d, from 1s to 292y, or none; not '%s'%s%s",
			 text, ambiguous ? ", which is ambiguous: " : "",
			 ambiguous ? why.text : "");
}

int retention_parse_limits(struct retention_limits *limits, const char *size, const char *age,
			   struct error *error)
{
	struct retention_limits parsed = { 0 };

	if (!means_no_limit(size) && parse_size(size, &parsed.bytes, error))
		return -EINVAL;
	if (!means_no_limit(age) && parse_age(age, &parsed.age_ns, error))
		return -EINVAL;
	*limits = parsed;
	return 0;
}

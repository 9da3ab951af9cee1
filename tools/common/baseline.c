// SPDX-License-Identifier: GPL-2.0-or-later
/* Points a query at the session that another is compared with. */
#include "tools/common/baseline.h"

#include <fcntl.h>

#include "tools/common/format.h"

#define ARCHIVE "archive:"
#define SESSION "session:"

static bool holds(const char *folder, const char *path)
{
	AUTO_CLOSE int dir = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return !faccessat(dir, path, F_OK, 0);
}

static const char *after(const char *prefix, const char *text)
{
	return strncasecmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static int choose(struct profile_query *query, const char *session, struct error *error)
{
	const char *archive = after(ARCHIVE, session), *name = after(SESSION, session);
	struct spec *spec = &query->spec;
	AUTO_FREE char *path = NULL;

	if (name)
		return spec_add_value(spec, SPEC_SESSION, name, error);
	if (archive || holds(session, &SESSION_DAEMON_DIR[1])) {
		spec_drop(spec, SPEC_ARCHIVE);
		query->session_dir = NULL;
		return spec_add_value(spec, SPEC_ARCHIVE, archive ?: session, error);
	}
	if (holds(session, "samples/current")) {
		spec_drop(spec, SPEC_ARCHIVE);
		query->session_dir = session;
		return 0;
	}
	if (strchr(session, '/') && !strchr("./", *session) && asprintf(&path, "./%s", session) < 0)
		path = or_die(NULL);
	return spec_add_value(spec, SPEC_SESSION, path ?: session, error);
}

struct profile *load_baseline(struct profile_query *query, const char *session, const char **words)
{
	struct profile *profile;
	struct error error;

	complete_query(query, words);
	query->since_ns = query->until_ns = 0;
	spec_drop(&query->spec, SPEC_SESSION);
	spec_drop(&query->spec, SPEC_NOT_SESSION);
	if (choose(query, session, &error))
		die("--diff: %s", error.text);
	profile = load_quietly(query);
	warn_of_problems(profile);
	return profile;
}

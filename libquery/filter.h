/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile specification: the words on a command line that choose a session and its samples. */
#pragma once

#include "libdb/model.h"
#include "libutil/error.h"
#include "libutil/vec.h"

enum spec_tag {
	SPEC_ARCHIVE,
	SPEC_SESSION,
	SPEC_NOT_SESSION,
	SPEC_APPLICATION,
	SPEC_LIBRARY,
	SPEC_NOT_IMAGE,
	SPEC_EVENT,
	SPEC_COUNT,
	SPEC_UNIT_MASK,
	SPEC_TGID,
	SPEC_TID,
	SPEC_CPU,
	SPEC_COMM,
	SPEC_CGROUP,
	SPEC_ANY_IMAGE, /* a word without a tag */
	/* These two are options, and have no word. */
	SPEC_SYMBOL,
	SPEC_NOT_SYMBOL,
	NR_SPEC_TAGS
};

struct spec_value {
	char *text;
	char *path; /* of an image: the absolute path that @text leads to now, or NULL */
	u64 number;
};

/* Every tag that is given must match by one of its values. A zeroed one selects everything. */
struct spec {
	VEC(struct spec_value) values[NR_SPEC_TAGS];
};

/* Adds "TAG:VALUE[,VALUE...]", or the name of an image. */
int spec_add(struct spec *spec, const char *word, struct error *error);

/* Adds "VALUE[,VALUE...]", in which "\," is a comma. */
int spec_add_list(struct spec *spec, enum spec_tag tag, const char *list, struct error *error);

/* Adds @text as it is. */
int spec_add_value(struct spec *spec, enum spec_tag tag, const char *text, struct error *error);
void spec_drop(struct spec *spec, enum spec_tag tag);
void spec_clear(struct spec *spec);

/* NULL if none was named. */
const char *spec_archive(const struct spec *spec);

bool spec_selects_session(const struct spec *spec, const char *name);
bool spec_selects_event(const struct spec *spec, const struct db_event *event);
bool spec_selects_context(const struct spec *spec, const struct db_context *context);
bool spec_selects_symbol(const struct spec *spec, const char *name);

/* A sample has an application and an image, which may be the same. Each is judged once. */
struct spec_verdict {
	bool allowed;
	bool named; /* by a word without a tag, of which one of the two must match */
};

struct spec_verdict spec_judge_application(const struct spec *spec, const char *name);
struct spec_verdict spec_judge_library(const struct spec *spec, const char *name);

static inline bool spec_selects_pair(struct spec_verdict application, struct spec_verdict library)
{
	return application.allowed && library.allowed && (application.named || library.named);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses and applies a profile specification. */
#include "libquery/filter.h"

#include <fnmatch.h>

#include "events/ibs.h"
#include "libutil/text.h"

enum value_kind {
	TEXT,
	IMAGE,
	NUMBER,
	ID, /* a number, or "all" for samples that were recorded without one */
};

static const struct {
	const char *prefix;
	enum value_kind kind;
} tags[NR_SPEC_TAGS] = {
	[SPEC_ARCHIVE] = { "archive:", TEXT },
	[SPEC_SESSION] = { "session:", TEXT },
	[SPEC_NOT_SESSION] = { "session-exclude:", TEXT },
	[SPEC_APPLICATION] = { "image:", IMAGE },
	[SPEC_LIBRARY] = { "lib-image:", IMAGE },
	[SPEC_NOT_IMAGE] = { "image-exclude:", IMAGE },
	[SPEC_EVENT] = { "event:", TEXT },
	[SPEC_COUNT] = { "count:", NUMBER },
	[SPEC_UNIT_MASK] = { "unit-mask:", NUMBER },
	[SPEC_TGID] = { "tgid:", ID },
	[SPEC_TID] = { "tid:", ID },
	[SPEC_CPU] = { "cpu:", ID },
	[SPEC_COMM] = { "comm:", TEXT },
	[SPEC_CGROUP] = { "cgroup:", TEXT },
	[SPEC_ANY_IMAGE] = { "", IMAGE },
	[SPEC_SYMBOL] = { "--include-symbols", TEXT },
	[SPEC_NOT_SYMBOL] = { "--exclude-symbols", TEXT },
};

static int parse_number(enum spec_tag tag, const char *text, u64 *number, struct error *error)
{
	if (tags[tag].kind == ID && !strcasecmp(text, "all"))
		*number = DB_MERGED;
	else if (tags[tag].kind >= NUMBER && parse_u64(text, tags[tag].kind == ID ? 10 : 0, number))
		return error_set(error, EINVAL, "%s takes a number, not '%s'", tags[tag].prefix,
				 text);
	return 0;
}

int spec_add_value(struct spec *spec, enum spec_tag tag, const char *text, struct error *error)
{
	struct spec_value value = { 0 };

	if (!*text)
		return error_set(error, EINVAL, "'%s' is missing a value", tags[tag].prefix);
	if (tag == SPEC_ARCHIVE && spec->values[tag].count)
		return error_set(error, EINVAL, "'%s' is a second archive; give only one", text);
	if (parse_number(tag, text, &value.number, error))
		return -EINVAL;
	/* A session that is named twice must not count twice. */
	vec_for_each(earlier, &spec->values[tag])
		if (!strcmp(earlier->text, text))
			return 0;
	if (!vec_reserve(&spec->values[tag], 1))
		value.text = strdup(text);
	if (!value.text)
		return error_errno(error, ENOMEM, "cannot read the profile specification");
	value.path = tags[tag].kind == IMAGE ? realpath(text, NULL) : NULL;
	spec->values[tag].items[spec->values[tag].count++] = value;
	return 0;
}

int spec_add_list(struct spec *spec, enum spec_tag tag, const char *list, struct error *error)
{
	AUTO_FREE char *value = malloc(strlen(list) + 1);
	int ret = value ? 0 : error_errno(error, ENOMEM, "cannot read the profile specification");

	for (bool more = true; more && !ret; more = *list++) {
		size_t length = 0;

		for (; *list && *list != ','; list++) {
			list += list[0] == '\\' && list[1] == ',';
			value[length++] = *list;
		}
		value[length] = '\0';
		ret = spec_add_value(spec, tag, value, error);
	}
	return ret;
}

static int refuse_tag(const char *word, struct error *error)
{
	char known[256] = "";

	for (size_t tag = 0, length = 0; tag < SPEC_ANY_IMAGE; tag++)
		length += snprintf(known + length, sizeof(known) - length, " %s", tags[tag].prefix);
	return error_set(error, EINVAL, "unknown tag in '%s'; the tags are%s", word, known);
}

int spec_add(struct spec *spec, const char *word, struct error *error)
{
	enum spec_tag tag = 0;

	while (strncasecmp(word, tags[tag].prefix, strlen(tags[tag].prefix)))
		tag++;
	if (tag == SPEC_ANY_IMAGE && word[strspn(word, "abcdefghijklmnopqrstuvwxyz-")] == ':')
		return refuse_tag(word, error);
	word += strlen(tags[tag].prefix);
	if (tag == SPEC_ANY_IMAGE || tag == SPEC_ARCHIVE)
		return spec_add_value(spec, tag, word, error);
	return spec_add_list(spec, tag, word, error);
}

void spec_drop(struct spec *spec, enum spec_tag tag)
{
	vec_for_each(value, &spec->values[tag]) {
		free(value->text);
		free(value->path);
	}
	vec_free(&spec->values[tag]);
}

void spec_clear(struct spec *spec)
{
	for (enum spec_tag tag = 0; tag < NR_SPEC_TAGS; tag++)
		spec_drop(spec, tag);
}

const char *spec_archive(const struct spec *spec)
{
	return spec->values[SPEC_ARCHIVE].count ? spec->values[SPEC_ARCHIVE].items->text : NULL;
}

/* Literally too, since "[vdso]" is a name as well as a glob. */
static bool is_like(const struct spec_value *value, const char *name)
{
	return !strcmp(value->text, name) || !fnmatch(value->text, name, 0);
}

static bool is_event(const struct spec_value *value, const char *name)
{
	return !strcasecmp(value->text, name) || ibs_word_selects(value->text, name);
}

static bool is_image(const struct spec_value *value, const char *name)
{
	struct spec_value pattern = *value;

	/* "./prog" must go on matching after the file is deleted. */
	if (!value->path && !strncmp(pattern.text, "./", 2))
		pattern.text += 2;
	return is_like(&pattern, name) || is_like(&pattern, basename(name)) ||
	       (value->path && !strcmp(value->path, name));
}

/* A path takes in the groups below it, and anything else may match any run of components. */
static bool is_cgroup(const struct spec_value *value, const char *path)
{
	const int flags = FNM_LEADING_DIR | FNM_NOESCAPE; /* systemd's names hold backslashes */

	if (!strcmp(value->text, "/") || !fnmatch(value->text, path, flags))
		return true;
	for (const char *slash = path; (slash = strchr(slash, '/'));)
		if (!fnmatch(value->text, ++slash, flags))
			return true;
	return false;
}

typedef bool matcher(const struct spec_value *value, const char *name);

static bool names(const struct spec *spec, enum spec_tag tag, matcher *matches, const char *name)
{
	vec_for_each(value, &spec->values[tag])
		if (matches(value, name))
			return true;
	return false;
}

static bool allows(const struct spec *spec, enum spec_tag tag, matcher *matches, const char *name)
{
	return !spec->values[tag].count || names(spec, tag, matches, name);
}

static bool allows_number(const struct spec *spec, enum spec_tag tag, u64 number)
{
	vec_for_each(value, &spec->values[tag])
		if (value->number == number)
			return true;
	return !spec->values[tag].count;
}

bool spec_selects_session(const struct spec *spec, const char *name)
{
	return !names(spec, SPEC_NOT_SESSION, is_like, name);
}

bool spec_selects_event(const struct spec *spec, const struct db_event *event)
{
	return allows(spec, SPEC_EVENT, is_event, event->name) &&
	       allows_number(spec, SPEC_COUNT, event->count) &&
	       allows_number(spec, SPEC_UNIT_MASK, event->unit_mask);
}

bool spec_selects_context(const struct spec *spec, const struct db_context *context)
{
	return allows_number(spec, SPEC_TGID, context->tgid) &&
	       allows_number(spec, SPEC_TID, context->tid) &&
	       allows_number(spec, SPEC_CPU, context->cpu) &&
	       allows(spec, SPEC_COMM, is_like, context->comm) &&
	       allows(spec, SPEC_CGROUP, is_cgroup, context->cgroup);
}

bool spec_selects_symbol(const struct spec *spec, const char *name)
{
	return allows(spec, SPEC_SYMBOL, is_like, name) &&
	       !names(spec, SPEC_NOT_SYMBOL, is_like, name);
}

static struct spec_verdict judge(const struct spec *spec, enum spec_tag tag, const char *name)
{
	return (struct spec_verdict){
		.allowed = allows(spec, tag, is_image, name) &&
			   !names(spec, SPEC_NOT_IMAGE, is_image, name),
		.named = allows(spec, SPEC_ANY_IMAGE, is_image, name),
	};
}

struct spec_verdict spec_judge_application(const struct spec *spec, const char *name)
{
	return judge(spec, SPEC_APPLICATION, name);
}

struct spec_verdict spec_judge_library(const struct spec *spec, const char *name)
{
	return judge(spec, SPEC_LIBRARY, name);
}

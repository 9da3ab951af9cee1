// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads and writes the paths of sample files, in which nothing is escaped. */
#include "libquery/legacy/name.h"

#include <inttypes.h>
#include <limits.h>

#include "libutil/text.h"

#define DEPENDENT "/{dep}/"
#define CALLEE "/{cg}/"
#define ANON "{anon:"
#define MERGED "all"

/* With three images, a whole path stays within PATH_MAX. */
#define MAX_IMAGE_NAME 1000
#define MAX_LABEL 200

/* Ends @text at @mark, and returns what follows that; NULL if it is not there. */
static char *cut_at(char *text, const char *mark)
{
	char *found = strstr(text, mark);

	if (!found)
		return NULL;
	*found = '\0';
	return found + strlen(mark);
}

static char *after(char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static bool take_number(char **rest, int base, u64 *value)
{
	return *rest && !parse_u64(strsep(rest, "."), base, value);
}

static bool take_u32(char **rest, u32 *value)
{
	u64 wide = 0;
	bool taken = take_number(rest, 10, &wide);

	*value = wide;
	return taken && wide <= UINT32_MAX;
}

static bool take_id(char **rest, u32 *id)
{
	const char *end = *rest ? after(*rest, MERGED) : NULL;

	if (!end || (*end && *end != '.'))
		return take_u32(rest, id);
	strsep(rest, ".");
	*id = DB_MERGED;
	return true;
}

static bool parse_anon(struct legacy_image *image, char *text)
{
	char *range = text ? cut_at(text, "}/") : NULL;

	*image = (struct legacy_image){ .place = LEGACY_ANON, .name = text };
	return take_u32(&range, &image->tgid) && take_number(&range, 16, &image->start) &&
	       take_number(&range, 16, &image->end) && !range;
}

static bool parse_image(struct legacy_image *image, char *text)
{
	if (after(text, LEGACY_ROOT "/")) {
		*image = (struct legacy_image){ .place = LEGACY_FILE,
						.name = after(text, LEGACY_ROOT) };
		return true;
	}
	*image = (struct legacy_image){ .place = LEGACY_KERNEL,
					.name = after(text, LEGACY_KERN "/") };
	if (image->name)
		return !strchr(image->name, '/');
	return parse_anon(image, after(text, ANON));
}

static bool parse_leaf(struct legacy_name *name, char *rest)
{
	name->event = strsep(&rest, ".");
	return name->event[0] && take_u32(&rest, &name->count) &&
	       take_u32(&rest, &name->unit_mask) && take_id(&rest, &name->tgid) &&
	       take_id(&rest, &name->tid) && take_id(&rest, &name->cpu) && !rest;
}

int legacy_name_parse(struct legacy_name *name, char *path, struct error *error)
{
	char *slash = strrchr(path, '/'), *image, *callee;

	*name = (struct legacy_name){ 0 };
	if (!slash || !parse_leaf(name, slash + 1))
		return error_set(error, EINVAL,
				 "its name is not EVENT.COUNT.UNITMASK.TGID.TID.CPU");
	*slash = '\0';
	image = cut_at(path, DEPENDENT);
	callee = image ? cut_at(image, CALLEE) : NULL;
	if (!image || !parse_image(&name->application, path) || !parse_image(&name->image, image) ||
	    (callee && !parse_image(&name->callee, callee)))
		return error_set(error, EINVAL, "its folder is not APPLICATION/{dep}/IMAGE");
	return 0;
}

static void print_image(FILE *out, const char *before, const struct legacy_image *image)
{
	fputs(before, out);
	if (image->place == LEGACY_ANON)
		fprintf(out, ANON "%s}/%u.0x%" PRIx64 ".0x%" PRIx64, image->name, image->tgid,
			image->start, image->end);
	else
		fprintf(out, "%s%s", image->place == LEGACY_FILE ? LEGACY_ROOT : LEGACY_KERN "/",
			image->name);
}

static void print_id(FILE *out, u32 id)
{
	if (id == DB_MERGED)
		fputs("." MERGED, out);
	else
		fprintf(out, ".%u", id);
}

char *legacy_name_format(const struct legacy_name *name)
{
	AUTO_FREE char *path = NULL;
	size_t size;
	FILE *out = open_memstream(&path, &size);

	if (!out)
		return NULL;
	print_image(out, "", &name->application);
	print_image(out, DEPENDENT, &name->image);
	if (name->callee.name)
		print_image(out, CALLEE, &name->callee);
	fprintf(out, "/%s.%u.%u", name->event, name->count, name->unit_mask);
	print_id(out, name->tgid);
	print_id(out, name->tid);
	print_id(out, name->cpu);
	return fclose(out) ? NULL : TAKE_PTR(path);
}

/* Writes at most @most bytes of one component, and a NUL, and returns where that is. */
static char *put_component(char *end, const char *text, size_t length, size_t most,
			   const char *forbidden)
{
	bool dots = length <= 2 && strspn(text, ".") >= length;

	if (!length)
		return stpcpy(end, "_");
	for (size_t i = 0; i < MIN(length, most); i++)
		*end++ = dots || strchr(forbidden, text[i]) ? '_' : text[i];
	*end = '\0';
	return end;
}

static bool is_marker(const char *text, size_t length)
{
	static const char *const markers[] = { "{dep}", "{cg}", LEGACY_ROOT, LEGACY_KERN, "{anon" };

	for (size_t i = 0; i < ARRAY_SIZE(markers); i++)
		if (memmem(text, length, markers[i], strlen(markers[i])))
			return true;
	return false;
}

/* A folder must not have the name of a sample file that may lie beside it. */
static const char *forbidden_in(const char *text, size_t length)
{
	char copy[NAME_MAX + 1];
	struct legacy_name name;

	snprintf(copy, sizeof(copy), "%.*s", (int)length, text);
	if (parse_leaf(&name, copy))
		return "{}.";
	return is_marker(text, length) ? "{}" : "";
}

static char *safe_label(const char *name, const char *forbidden)
{
	char label[MAX_LABEL + 1];

	put_component(label, name, strlen(name), MAX_LABEL, forbidden);
	return strdup(label);
}

char *legacy_safe_image(enum legacy_place place, const char *name)
{
	char path[MAX_IMAGE_NAME + 2] = "/_", *end = path;

	if (place != LEGACY_FILE)
		return safe_label(name, "/{}");
	/* It is the end of a long path that tells most. */
	name += strlen(name) - MIN(strlen(name), MAX_IMAGE_NAME);
	for (size_t length; *(name += strspn(name, "/")); name += length) {
		length = strcspn(name, "/");
		*end++ = '/';
		end = put_component(end, name, length, NAME_MAX, forbidden_in(name, length));
	}
	return strdup(path);
}

char *legacy_safe_event(const char *name)
{
	return safe_label(name, "/{}.");
}

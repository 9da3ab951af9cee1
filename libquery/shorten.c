// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Copies a name in one pass. It drops the standard library's inline namespaces and ABI tags, and
 * as a standard template closes, the arguments that are its defaults.
 */
#include "libquery/shorten.h"

#include <ctype.h>
#include <string.h>

#include "libutil/base.h"

static const char *const noise[] = { "__cxx11::", "__1::", "__ndk1::", "[abi:cxx11]" };

static const char *const templates[] = {
	"basic_string",	  "basic_string_view",	"basic_ostream", "basic_istream",
	"basic_iostream", "basic_streambuf",	"basic_ios",	 "vector",
	"deque",	  "forward_list",	"list",		 "map",
	"multimap",	  "multiset",		"set",		 "unique_ptr",
	"unordered_map",  "unordered_multimap", "unordered_set", "unordered_multiset",
};

static const char *const defaults[] = {
	", std::allocator<", ", std::char_traits<", ", std::less<",
	", std::hash<",	     ", std::equal_to<",    ", std::default_delete<",
};

/* Of these, "std::basic_NAME<char>" is also "std::NAME". */
static const char *const aliases[] = { "string",   "string_view", "ostream", "istream",
				       "iostream", "streambuf",	  "ios" };

struct copy {
	char *text;
	size_t length;
	size_t *marks; /* where the brackets that are still open stand, and the commas within them
			*/
	size_t nr_marks;
};

static bool begins(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static size_t prefix_length(const char *text, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (begins(text, prefixes[i]))
			return strlen(prefixes[i]);
	return 0;
}

/* Whether the whole qualified name that ends at @end is @scope and then @name. */
static bool named(const struct copy *copy, size_t end, const char *scope, const char *name)
{
	size_t length = strlen(scope) + strlen(name);
	const char *start;

	if (end < length)
		return false;
	start = copy->text + end - length;
	return begins(start, scope) && begins(start + strlen(scope), name) &&
	       (end == length || (!isalnum((u8)start[-1]) && !strchr("_:", start[-1])));
}

static bool is_standard(const struct copy *copy, size_t open)
{
	for (size_t i = 0; i < ARRAY_SIZE(templates); i++)
		if (named(copy, open, "std::", templates[i]))
			return true;
	return false;
}

static void cut(struct copy *copy, size_t length)
{
	copy->length = length;
	copy->text[length] = '\0';
}

/* The transparent std::less<void> is a choice, and a map's second argument is never a default. */
static void drop_defaults(struct copy *copy, size_t first_mark)
{
	size_t open = copy->marks[first_mark];
	size_t required = first_mark + 1 + begins(copy->text + open - 3, "map");

	for (size_t mark = copy->nr_marks; mark-- > required;) {
		const char *argument = copy->text + copy->marks[mark];
		size_t length = prefix_length(argument, defaults, ARRAY_SIZE(defaults));

		if (!length || begins(argument + length, "void>"))
			return;
		cut(copy, copy->marks[mark]);
	}
}

static bool use_alias(struct copy *copy, size_t open)
{
	if (strcmp(copy->text + open, "<char") != 0)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
		if (named(copy, open, "std::basic_", aliases[i])) {
			char *name = copy->text + open - strlen(aliases[i]) - strlen("basic_");

			copy->length = stpcpy(name, aliases[i]) - copy->text;
			return true;
		}
	}
	return false;
}

/* Returns whether @bracket is still to be copied. */
static bool close_bracket(struct copy *copy, char bracket)
{
	size_t mark = copy->nr_marks;
	bool kept = true;

	while (mark && copy->text[copy->marks[mark - 1]] == ',')
		mark--;
	if (mark && bracket == '>' && copy->text[copy->marks[mark - 1]] == '<') {
		if (copy->text[copy->length - 1] == ' ')
			cut(copy, copy->length - 1);
		if (is_standard(copy, copy->marks[mark - 1])) {
			drop_defaults(copy, mark - 1);
			kept = !use_alias(copy, copy->marks[mark - 1]);
		}
	}
	copy->nr_marks = mark ? mark - 1 : 0;
	return kept;
}

/* The length of what is copied without a look at its brackets, such as "operator<<". */
static size_t operator_length(const char *text)
{
	const size_t word = strlen("operator");

	return begins(text, "operator") ? word + strspn(text + word, "<>=-,") : 0;
}

static size_t noise_length(const struct copy *copy, const char *text)
{
	if (*text != '[' && !(*text == '_' && named(copy, copy->length, "std::", "")))
		return 0;
	return prefix_length(text, noise, ARRAY_SIZE(noise));
}

char *shorten_name(const char *name)
{
	AUTO_FREE size_t *marks = calloc(strlen(name) + 1, sizeof(*marks));
	struct copy copy = { .text = calloc(strlen(name) + 1, 1), .marks = marks };

	if (!marks)
		free(TAKE_PTR(copy.text));
	for (size_t step; copy.text && *name; name += step) {
		step = noise_length(&copy, name);
		if (step)
			continue;
		step = operator_length(name) ?: 1;
		if (strchr("<(,", *name))
			marks[copy.nr_marks++] = copy.length;
		if (strchr(">)", *name) && !close_bracket(&copy, *name))
			continue;
		memcpy(copy.text + copy.length, name, step);
		cut(&copy, copy.length + step);
	}
	return copy.text;
}

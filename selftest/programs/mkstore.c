// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * mkstore SESSION_DIR [NAME]: writes a store from the description on standard input.
 *
 * A line is one of the commands in the table at the end, with words as a shell would split them,
 * in which %HH stands for a byte and %00 for an empty word. Images, event and context are
 * described anew after "seal".
 */
/* build: $MKSTORE_LIBS */
#include <ctype.h>

#include "libdb/writer.h"
#include "libsym/cache/cache.h"
#include "libutil/clock.h"
#include "libutil/command.h"
#include "libutil/file.h"
#include "libutil/map.h"
#include "libutil/vec.h"

static struct db_writer *writer;
static struct image_cache *cache;
static struct error error = { "out of memory or space" };
static struct map images; /* label -> id in this epoch */
static u32 event, context;
static char cgroup[256];
static bool kernel = true, user = true;

static void must(int ret)
{
	if (ret)
		die("%s (%s)", error.text, strerror(-ret));
}

static u64 number(const char *text)
{
	return option_number("a field", text, 0, UINT64_MAX);
}

static void add_image(const char *label, const struct db_image *image)
{
	struct db_image complete = *image;
	u32 id;

	complete.build_id = "";
	must(db_add_image(writer, &complete, &id));
	must(map_put(&images, label, strlen(label), (void *)(uintptr_t)(id + 1)));
}

static void do_property(char **words)
{
	must(db_set_property(writer, words[0], words[1]));
}

static void do_tally(char **words)
{
	must(db_add_tally(writer, words[0], number(words[1])));
}

static void do_event(char **words)
{
	static const char *const roles[] = { "samples", "derived", "summed", "branches", "arcs" };
	struct db_event described = {
		words[0], number(words[1]), words[2] ? number(words[2]) : 0, kernel,
		user,	  DB_SAMPLES
	};

	while (words[2] && words[3] && strcmp(words[3], roles[described.role]) != 0)
		if (++described.role == ARRAY_SIZE(roles))
			die("no event has the role '%s'", words[3]);
	must(db_intern_event(writer, &described, &event));
}

static void do_modes(char **words)
{
	kernel = strstr(words[0], "kernel");
	user = strstr(words[0], "user");
}

static void do_time(char **words)
{
	db_note_time(writer, number(words[0]) * NSEC_PER_SEC);
}

static void do_cgroup(char **words)
{
	snprintf(cgroup, sizeof(cgroup), "%s", words[0]);
}

static void do_context(char **words)
{
	struct db_context described = {
		words[0], words[1], cgroup, DB_MERGED, DB_MERGED, DB_MERGED
	};
	u32 *ids[] = { &described.tgid, &described.tid, &described.cpu };

	for (size_t i = 0; i < ARRAY_SIZE(ids) && words[2 + i]; i++)
		*ids[i] = number(words[2 + i]);
	must(db_intern_context(writer, &described, &context));
}

static void add_file(char **words, enum db_image_kind kind)
{
	struct db_image image = { .kind = kind, .name = words[1], .identity.state = DB_IDENTIFIED };
	AUTO_FREE char *data = NULL;
	size_t size;

	must(read_file(AT_FDCWD, words[2], SIZE_MAX / 2, &data, &size));
	must(image_cache_put(cache, data, size, &image.identity.digest));
	add_image(words[0], &image);
}

static void do_file(char **words)
{
	add_file(words, DB_IMAGE_FILE);
}

static void do_text_copy(char **words)
{
	add_file(words, DB_IMAGE_TEXT_COPY);
}

static void do_gone(char **words)
{
	add_image(words[0], &(struct db_image){ .kind = DB_IMAGE_FILE,
						.name = words[1],
						.identity.state = DB_GONE });
}

/* Function N starts at offset N * 0x100. With none, it is a kernel that was not looked into. */
static void do_kernel(char **words)
{
	struct db_image image = { .kind = DB_IMAGE_KERNEL, .name = words[1] };
	VEC(struct listed_symbol) symbols = { 0 };

	for (u64 i = 0; words[2 + i]; i++)
		must(vec_push(&symbols,
			      (struct listed_symbol){ i * 0x100, 0x100, words[2 + i], true }));
	image.identity.state = symbols.count ? DB_IDENTIFIED : DB_UNNAMED;
	if (symbols.count)
		must(image_cache_put_symbols(cache, symbols.items, symbols.count,
					     &image.identity.digest));
	vec_free(&symbols);
	add_image(words[0], &image);
}

static void do_unnamed_module(char **words)
{
	add_image(words[0], &(struct db_image){ .kind = DB_IMAGE_MODULE,
						.name = words[1],
						.identity.state = DB_UNNAMED });
}

static void do_unseen(char **words)
{
	add_image(words[0], &(struct db_image){ .kind = DB_IMAGE_UNSEEN,
						.name = words[1],
						.identity.state = DB_UNNAMED });
}

static void do_anon(char **words)
{
	add_image(words[0], &(struct db_image){ .kind = DB_IMAGE_ANON,
						.name = words[1],
						.identity.state = DB_UNNAMED,
						.tgid = number(words[2]),
						.start = number(words[3]),
						.end = number(words[4]) });
}

static void do_sample(char **words)
{
	static const char *const ends[] = { "flat", "root", "depth", "bad_frame" };
	static struct db_frame frames[DB_MAX_FRAMES];
	struct db_sample sample = { context, event, .weight = number(words[0]) };

	while (strcmp(words[1], ends[sample.end]))
		if (++sample.end == ARRAY_SIZE(ends))
			die("no stack ends with '%s'", words[1]);
	for (char **word = words + 2; *word; word++) {
		const char *label = strsep(word, "+");
		uintptr_t id = (uintptr_t)map_get(&images, label, strlen(label));

		if (!id || !*word || sample.nr_frames == DB_MAX_FRAMES)
			die("bad frame in '%s'", label);
		frames[DB_MAX_FRAMES - ++sample.nr_frames] =
			(struct db_frame){ id - 1, number(*word) };
	}
	sample.frames = frames + DB_MAX_FRAMES - sample.nr_frames;
	must(db_add_sample(writer, &sample));
}

static void do_seal(char **words UNUSED)
{
	must(db_writer_seal(writer, &error));
	map_clear(&images, NULL);
}

static void do_abandon(char **words UNUSED)
{
	_exit(EXIT_SUCCESS);
}

static const struct {
	const char *name;
	int least_words;
	void (*run)(char **words);
} commands[] = {
	{ "property", 2, do_property }, /* KEY VALUE */
	{ "tally", 2, do_tally },	/* NAME COUNT */
	{ "event", 2, do_event },	/* NAME COUNT [UNIT_MASK [ROLE]] */
	{ "modes", 1, do_modes },	/* user,kernel or one of them: of the events that follow */
	{ "time", 1, do_time },		/* SECONDS since 1970, which the epoch then covers */
	{ "cgroup", 1, do_cgroup },	/* PATH, of the contexts that follow */
	{ "context", 2, do_context },	/* EXECUTABLE COMM [TGID TID [CPU]] */
	{ "file", 3, do_file },		/* LABEL RECORDED_PATH FILE_WITH_ITS_CONTENT */
	{ "text-copy", 3, do_text_copy },   /* likewise */
	{ "gone", 2, do_gone },		    /* LABEL RECORDED_PATH */
	{ "kernel", 2, do_kernel },	    /* LABEL NAME [FUNCTION...] */
	{ "module", 2, do_unnamed_module }, /* LABEL NAME */
	{ "unseen", 2, do_unseen },	    /* LABEL NAME */
	{ "anon", 5, do_anon },		    /* LABEL NAME TGID START END */
	{ "sample", 3, do_sample },	    /* COUNT END LABEL+OFFSET..., outermost first */
	{ "seal", 0, do_seal },
	{ "abandon", 0, do_abandon }, /* leaves the epoch open, as a running recorder does */
};

static void decode(char *word)
{
	for (; (word = strchr(word, '%')); word++) {
		if (!isxdigit((u8)word[1]) || !isxdigit((u8)word[2]))
			continue;
		*word = strtoul((char[]){ word[1], word[2], 0 }, NULL, 16);
		memmove(word + 1, word + 3, strlen(word + 3) + 1);
	}
}

static void run_line(const char *line)
{
	AUTO_FREE char **words = NULL;
	int count;

	if (poptParseArgvString(line, &count, (const char ***)&words))
		die("cannot split: %s", line);
	for (int i = 0; i < count; i++)
		decode(words[i]);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(commands[i].name, words[0]) && count > commands[i].least_words) {
			commands[i].run(words + 1);
			return;
		}
	}
	die("not understood: %s", line);
}

int main(int argc, char **argv)
{
	AUTO_FREE char *line = NULL;
	char path[PATH_MAX];
	size_t size = 0;

	if (argc < 2)
		die("usage: mkstore SESSION_DIR [NAME] <DESCRIPTION");
	snprintf(path, sizeof(path), "%s/samples/%s", argv[1], argv[2] ?: "current");
	must(make_dirs(path, 0750));
	must(image_cache_open(&cache, open(argv[1], O_RDONLY | O_DIRECTORY), true, &error));
	must(db_writer_open(&writer, open(path, O_RDONLY | O_DIRECTORY), path, &error));
	while (getline(&line, &size, stdin) > 0)
		if (*line != '\n')
			run_line(line);
	must(db_writer_close(writer, &error));
	return 0;
}

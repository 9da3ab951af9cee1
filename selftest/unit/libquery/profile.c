// SPDX-License-Identifier: GPL-2.0-or-later
/* The query engine, on real stores, with a symbolizer that counts what it is asked. */
#include "libsym/backend.h"
#include "selftest/unit/unit.h"

#include "libdb/writer.h"
#include "libquery/view/flat.h"
#include "libutil/file.h"

/* The four functions below take the place of libsym's. Function N is at N * 0x100, in every image.
 */
static const struct sym_symbol functions[] = {
	{ "zero", 0x000, 0x100, 0x1000, false, NULL },
	{ "one", 0x100, 0x100, 0x1100, false, NULL },
	{ "two", 0x200, 0x100, 0x1200, false, NULL },
	{ "opened-as+0x300", 0x300, 0x100, 0x1300, true, NULL },
};

#define TEXT_START 0x100

/* The rest of libsym sees an image that has no code. */
static const struct sym_backend backends[SYM_JIT + 1];

static enum sym_kind kind_of(const struct sym_image *image)
{
	return image->backend - backends;
}

static unsigned int opens, finds;

int sym_image_open(struct sym_image **image, const struct sym_search *search UNUSED,
		   const struct sym_wanted *wanted, struct error *error)
{
	opens++;
	if (!wanted->digest || strstr(wanted->name, "missing"))
		return error_set(error, ENOENT, "not there");
	*image = calloc(1, sizeof(**image));
	(*image)->backend = &backends[wanted->kind];
	return 0;
}

void sym_image_close(struct sym_image *image)
{
	free(image);
}

/* Generated code is replaced by the next function each nanosecond. */
const struct sym_symbol *sym_image_find(struct sym_image *image, u64 offset, u64 first_ns,
					u64 last_ns UNUSED)
{
	u64 index = (offset + (kind_of(image) == SYM_TEXT_COPY ? TEXT_START : 0)) / 0x100;

	finds++;
	index += kind_of(image) == SYM_JIT ? first_ns - 1 : 0;
	return index < ARRAY_SIZE(functions) ? &functions[index] : NULL;
}

bool sym_image_is_sole(struct sym_image *image, const struct sym_symbol *symbol UNUSED)
{
	return kind_of(image) == SYM_FILE;
}

static char dir[64];
static struct db_writer *writer;
static struct profile *profile;
static int store;

static int begin(void **state UNUSED)
{
	char path[128];

	snprintf(dir, sizeof(dir), "/tmp/oprofile-test.XXXXXX");
	assert_non_null(mkdtemp(dir));
	snprintf(path, sizeof(path), "%s/samples/current", dir);
	assert_int_equal(make_dirs(path, 0700), 0);
	store = open(path, O_RDONLY | O_DIRECTORY);
	opens = finds = 0;
	return db_writer_open(&writer, store, path, NULL);
}

static int end(void **state UNUSED)
{
	profile_free(TAKE_PTR(profile));
	db_writer_close(writer, NULL);
	close(store);
	return remove_tree(AT_FDCWD, dir);
}

/* A @content of 0 is an image that was never identified. */
static struct db_image image(enum db_image_kind kind, const char *name, u8 content)
{
	return (struct db_image){
		.kind = kind,
		.name = name,
		.build_id = "",
		.identity = { content ? DB_IDENTIFIED : DB_GONE, { { content } } },
	};
}

static u32 add(struct db_image described)
{
	u32 id;

	assert_int_equal(db_add_image(writer, &described, &id), 0);
	return id;
}

static void add_stack(const struct db_frame *frames, u32 depth, u32 cpu, u64 weight)
{
	struct db_sample sample = { .frames = frames, .nr_frames = depth, .weight = weight };
	struct db_context context = { "/bin/app", "app", "", DB_MERGED, DB_MERGED, cpu };
	struct db_event event = { .name = "TIMER", .count = 1000 };

	assert_int_equal(db_intern_event(writer, &event, &sample.event), 0);
	assert_int_equal(db_intern_context(writer, &context, &sample.context), 0);
	assert_int_equal(db_add_sample(writer, &sample), 0);
}

static void sample(u32 id, u64 offset, u64 weight)
{
	add_stack(&(struct db_frame){ id, offset }, 1, DB_MERGED, weight);
}

static void seal(void)
{
	assert_int_equal(db_writer_seal(writer, NULL), 0);
}

static void load(enum profile_detail detail)
{
	static struct profile_query query;

	profile_free(TAKE_PTR(profile));
	query = (struct profile_query){ .session_dir = dir, .detail = detail };
	assert_int_equal(profile_load(&profile, &query, NULL), 0);
}

/* @expected is "IMAGE:SYMBOL=COUNT " for each row by symbol. */
static void assert_rows(const char *expected)
{
	CLEANUP(table_clear) struct table table = { 0 };
	char text[1024] = "", *at = text;

	load(PROFILE_SYMBOLS);
	assert_int_equal(table_build(&table, profile, &(struct table_options){ .by_symbol = true }),
			 0);
	vec_for_each(row, &table.root->parts)
		at += sprintf(at, "%s:%s=%llu ", (*row)->image->name, (*row)->symbol->name,
			      (unsigned long long)(*row)->counts[0]);
	assert_string_equal(text, expected);
}

static void epochs_share_images_and_addresses(void **state UNUSED)
{
	for (int epoch = 0; epoch < 5; epoch++) {
		u32 id = add(image(DB_IMAGE_FILE, "/a", 1));

		for (u64 offset = 0x100; offset < 0x200; offset++)
			sample(id, offset, UINT32_MAX);
		seal();
	}
	assert_rows("/a:one=5497558137600 ");
	assert_int_equal(profile->stacks.count, 1);
	assert_int_equal(opens, 1);
	assert_int_equal(finds, 1);
}

static void two_builds_at_one_path_stay_apart(void **state UNUSED)
{
	sample(add(image(DB_IMAGE_FILE, "/a", 1)), 0, 2);
	seal();
	sample(add(image(DB_IMAGE_FILE, "/a", 2)), 0, 1);
	assert_rows("/a:zero=2 /a:zero=1 ");
	assert_true(profile->images.items[0]->rebuilt);
	assert_string_equal(profile->images.items[1]->build, "02000000");
}

static void one_content_is_opened_once_and_keeps_each_name(void **state UNUSED)
{
	sample(add(image(DB_IMAGE_FILE, "/x/a+b", 1)), 0x310, 2);
	sample(add(image(DB_IMAGE_FILE, "/x/c", 1)), 0x320, 1);
	assert_rows("/x/a+b:a+b+0x300=2 /x/c:c+0x300=1 ");
	assert_int_equal(opens, 1);
}

static void content_missing_at_one_path_is_sought_at_another(void **state UNUSED)
{
	sample(add(image(DB_IMAGE_FILE, "/missing", 1)), 0x10, 2);
	seal();
	sample(add(image(DB_IMAGE_FILE, "/a", 1)), 0x10, 1);
	assert_rows("/missing:missing+0x10=2 /a:zero=1 ");
}

static void a_text_copy_is_its_file(void **state UNUSED)
{
	sample(add(image(DB_IMAGE_FILE, "/a", 1)), 0x200, 1);
	sample(add(image(DB_IMAGE_TEXT_COPY, "/a", 1)), 0x200 - TEXT_START, 2);
	assert_rows("/a:two=3 ");
	assert_int_equal(profile->images.count, 1);
}

static void unnamed_code_is_kept_and_says_why(void **state UNUSED)
{
	u32 present = add(image(DB_IMAGE_FILE, "/a", 1));
	u32 gone = add(image(DB_IMAGE_FILE, "/b", 0));

	sample(present, 0x400, 2);
	sample(present, 0x900, 2);
	sample(gone, 0x100, 3);
	sample(gone, 0x101, 2);
	sample(add(image(DB_IMAGE_UNKNOWN, "[unknown]", 0)), 0, 1);
	assert_rows("/a:a (no symbol)=4 /b:b+0x100=3 /b:b+0x101=2 [unknown]:[unknown]=1 ");
	assert_null(profile->images.items[0]->problem);
	assert_string_equal(profile->images.items[1]->problem,
			    "not there (it was gone before the recorder could read it)");
	assert_int_equal(opens, 2);
}

static u32 add_anon(const char *name, u64 range_end, u64 time_ns)
{
	struct db_image anon = image(DB_IMAGE_ANON, name, 9);

	anon.tgid = 42;
	anon.end = range_end;
	anon.first_ns = anon.last_ns = time_ns;
	return add(anon);
}

static void generated_code_is_named_by_its_time_across_ranges(void **state UNUSED)
{
	sample(add_anon("anon", 0x1000, 1), 0x100, 4);
	sample(add_anon("anon", 0x2000, 1), 0x100, 4);
	seal();
	sample(add_anon("anon", 0x1000, 2), 0x100, 2);
	sample(add_anon("[heap]", 0x1000, 2), 0x800, 1);
	assert_rows("jit (tgid:42):one=8 jit (tgid:42):two=2 "
		    "[heap] (tgid:42 range:0x0-0x1000):[heap] (tgid:42 range:0x0-0x1000)=1 ");
	assert_int_equal(opens, 1);
}

static void a_process_without_a_map_is_tried_once_in_silence(void **state UNUSED)
{
	for (u64 second = 1; second < 10; second++)
		sample(add_anon("missing", 0x1000 * second, second), 0, 1);
	load(PROFILE_SYMBOLS);
	assert_int_equal(opens, 1);
	vec_for_each(anon, &profile->images)
		assert_null((*anon)->problem);
}

static void only_what_is_shown_is_opened(void **state UNUSED)
{
	struct db_frame frames[] = { { add(image(DB_IMAGE_FILE, "/callee", 1)), 0 },
				     { add(image(DB_IMAGE_FILE, "/caller", 2)), 0 } };

	add_stack(frames, ARRAY_SIZE(frames), DB_MERGED, 1);
	load(PROFILE_IMAGES);
	assert_int_equal(opens, 0);
	load(PROFILE_SYMBOLS);
	assert_int_equal(opens, 1);
}

static void the_deepest_stack_is_whole(void **state UNUSED)
{
	static struct db_frame frames[DB_MAX_FRAMES];
	u32 id = add(image(DB_IMAGE_FILE, "/a", 1));
	u32 frame;

	for (size_t i = 0; i < DB_MAX_FRAMES; i++)
		frames[i] = (struct db_frame){ id, i % 3 * 0x100 };
	add_stack(frames, DB_MAX_FRAMES, DB_MERGED, 1);
	load(PROFILE_STACKS);
	frame = profile->stacks.items[0]->frame;
	for (size_t i = 0; i < DB_MAX_FRAMES; i++, frame = trie_parent(&profile->frames, frame)) {
		const struct profile_symbol *symbol = trie_label(&profile->frames, frame);

		assert_string_equal(symbol->name, functions[i % 3].name);
	}
	assert_int_equal(frame, TRIE_ROOT);
}

static void random_stacks_add_up_by_symbol_and_cpu(void **state UNUSED)
{
	u64 expected[3][4] = { 0 }, seed = 3;

	for (int epoch = 0; epoch < 4; epoch++) {
		u32 id = add(image(DB_IMAGE_FILE, "/a", 1));

		for (int i = 0; i < 500; i++) {
			u32 cpu = random_below(&seed, 4), weight = 1 + random_below(&seed, 9);
			struct db_frame frames[5];

			for (size_t j = 0; j < ARRAY_SIZE(frames); j++)
				frames[j] = (struct db_frame){ id, random_below(&seed, 6) * 0x80 };
			add_stack(frames, 1 + random_below(&seed, ARRAY_SIZE(frames)), cpu, weight);
			expected[frames[0].offset / 0x100][cpu] += weight;
		}
		seal();
	}
	for (enum profile_detail detail = PROFILE_SYMBOLS; detail <= PROFILE_STACKS; detail++) {
		CLEANUP(table_clear) struct table table = { 0 };

		load(detail);
		assert_int_equal(
			table_build(&table, profile, &(struct table_options){ .by_symbol = true }),
			0);
		assert_int_equal(table.axis, AXIS_CPU);
		assert_int_equal(table.root->parts.count, ARRAY_SIZE(expected));
		vec_for_each(row, &table.root->parts)
			assert_memory_equal((*row)->counts,
					    expected[(*row)->symbol->vma / 0x100 % 16],
					    sizeof(expected[0]));
	}
}

/* Dense, so that most counts follow one in the same function, or at its offset in another image. */
static void neighbours_keep_their_own_function_image_and_caller(void **state UNUSED)
{
	u64 expected[2][3][4] = { 0 }, seed = 5, total = 0;

	for (int epoch = 0; epoch < 4; epoch++) {
		const u32 ids[] = { add(image(DB_IMAGE_FILE, "/a", 1)),
				    add(image(DB_IMAGE_FILE, "/b", 2)) };

		for (int i = 0; i < 40 << epoch; i++) {
			u32 which = random_below(&seed, 2), caller = random_below(&seed, 4);
			/* The first epoch stays within one function. */
			u64 offset = random_below(&seed, epoch ? 0x300 : 0x100) | 0x7c;
			const struct db_frame frames[] = { { ids[which], offset },
							   { ids[0], caller * 0x100 } };

			add_stack(frames, caller < 3 ? 2 : 1, DB_MERGED, 1 + i);
			expected[which][offset / 0x100][caller] += 1 + i;
			total += 1 + i;
		}
		seal();
	}
	load(PROFILE_STACKS);
	assert_int_equal(profile->accounts.stored, total);
	assert_int_equal(profile->events.items[0]->selected, total);
	vec_for_each(item, &profile->stacks) {
		const struct profile_stack *stack = *item;
		u32 parent = trie_parent(&profile->frames, stack->frame);
		u64 caller = parent ? profile_frame_symbol(profile, parent)->offset / 0x100 : 3;

		assert_int_equal(stack->count, expected[stack->symbol->image->name[1] - 'a']
						       [stack->symbol->offset / 0x100][caller]);
		total -= stack->count;
	}
	assert_int_equal(total, 0);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(epochs_share_images_and_addresses),
		TEST(two_builds_at_one_path_stay_apart),
		TEST(one_content_is_opened_once_and_keeps_each_name),
		TEST(content_missing_at_one_path_is_sought_at_another),
		TEST(a_text_copy_is_its_file),
		TEST(unnamed_code_is_kept_and_says_why),
		TEST(generated_code_is_named_by_its_time_across_ranges),
		TEST(a_process_without_a_map_is_tried_once_in_silence),
		TEST(only_what_is_shown_is_opened),
		TEST(the_deepest_stack_is_whole),
		TEST(random_stacks_add_up_by_symbol_and_cpu),
		TEST(neighbours_keep_their_own_function_image_and_caller),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

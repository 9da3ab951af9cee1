// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a capture is written, and where it ends. */
#include "selftest/unit/unit.h"

#include <string.h>
#include <sys/statvfs.h>

#include "daemon/messages.h"
#include "daemon/module/capture.h"
#include "libutil/file.h"

#define HEADER_BYTES 32
#define FREE_BYTES 4096

static char folder[32];
static struct capture *capture;
static struct error error;
static int complaints;

/* Takes the C library's place: every disk is nearly full. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fstatvfs(int fd UNUSED, struct statvfs *disk)
{
	*disk = (struct statvfs){ .f_frsize = FREE_BYTES, .f_blocks = 100, .f_bavail = 1 };
	return 0;
}

static void count_complaint(bool trouble UNUSED, const char *text)
{
	assert_non_null(strstr(text, "its limit is 2 KiB"));
	complaints++;
}

static int set_up(void **state UNUSED)
{
	strcpy(folder, "/tmp/oprofile-XXXXXX");
	log_through(count_complaint);
	complaints = 0;
	return !mkdtemp(folder) || chdir(folder) ||
	       replace_file(AT_FDCWD, "old", "intact", 6, 0644, false);
}

static int tear_down(void **state UNUSED)
{
	return chdir("/") ?: remove_tree(AT_FDCWD, folder);
}

static struct stat status_of(const char *path)
{
	struct stat status;

	assert_int_equal(lstat(path, &status), 0);
	return status;
}

static void only_a_regular_file_is_replaced(void **state UNUSED)
{
	static const char *const names[] = { "link", "dangling", "fifo", "folder", "folder/", "" };

	assert_false(symlink("old", "link") || symlink("absent", "dangling") ||
		     mkfifo("fifo", 0600) || mkdir("folder", 0700));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_int_equal(capture_open(&capture, names[i], &error), -EEXIST);
	assert_int_equal(capture_open(&capture, "absent/capture", &error), -ENOENT);
	assert_int_equal(status_of("old").st_size, 6);
	assert_int_equal(access("absent", F_OK), -1);
}

static void it_shares_neither_content_nor_mode_with_the_old_file(void **state UNUSED)
{
	assert_int_equal(link("old", "second"), 0);
	assert_int_equal(capture_open(&capture, "./second", &error), 0);
	capture_close(capture);
	assert_int_equal(status_of("second").st_size, HEADER_BYTES);
	assert_int_equal(status_of("second").st_mode, S_IFREG | 0600);
	assert_int_equal(status_of("old").st_size, 6);
}

static void it_ends_between_records_within_half_of_the_free_space(void **state UNUSED)
{
	static const u64 words[100];

	assert_int_equal(capture_open(&capture, "new", &error), 0);
	capture_stream(capture, words, 100);
	capture_stream(capture, words, 100);
	assert_int_equal(complaints, 0);
	capture_record(capture, CAPTURE_VDSO, words, 8, words, sizeof(words));
	/* These would fit, but a stream with a gap could give samples to the wrong task. */
	capture_stream(capture, words, 1);
	capture_record(capture, CAPTURE_CGROUP, words, 8, "/", 2);
	capture_close(capture);
	assert_int_equal(complaints, 1);
	assert_int_equal(status_of("new").st_size, HEADER_BYTES + 2 * sizeof(words));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_a_regular_file_is_replaced),
		TEST(it_shares_neither_content_nor_mode_with_the_old_file),
		TEST(it_ends_between_records_within_half_of_the_free_space),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

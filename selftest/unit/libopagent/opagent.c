// SPDX-License-Identifier: GPL-2.0-or-later
/* What libopagent writes, and where it refuses to. */
#include "selftest/unit/unit.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "libutil/base.h"
#include "oprofile/opagent.h"

#define HEADER_SIZE 56
#define LOAD_SIZE 48 /* with a short name and no code */
#define NR_THREADS 4
#define NR_LOADS 500

static u8 dump[HEADER_SIZE + (NR_THREADS * NR_LOADS + 1) * LOAD_SIZE];

static const char *path_of(pid_t pid)
{
	static char path[64];

	snprintf(path, sizeof(path), "/tmp/.oprofile/jitdump/%d.dump", pid);
	return path;
}

/* Reads and removes it, and returns its size. */
static size_t take_dump(pid_t pid)
{
	AUTO_CLOSE int fd = open(path_of(pid), O_RDONLY | O_NOFOLLOW);
	struct stat status;

	assert_false(fstat(fd, &status));
	assert_int_equal(status.st_mode, S_IFREG | 0600);
	assert_false(unlink(path_of(pid)));
	return read(fd, dump, sizeof(dump));
}

static u32 u32_at(size_t offset)
{
	u32 value;

	return *(u32 *)memcpy(&value, dump + offset, sizeof(value));
}

static u64 u64_at(size_t offset)
{
	u64 value;

	return *(u64 *)memcpy(&value, dump + offset, sizeof(value));
}

/* A process has one dump for life, so each test writes from a new one. */
static size_t dump_of(bool (*writer)(void))
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(!writer());
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	return take_dump(child);
}

static bool write_each_kind(void)
{
	static const struct debug_line_info lines[] = { { 0x1000, 7, "a.js" }, { 0x1002, 8, "b" } };
	op_agent_t agent = op_open_agent();

	return !op_write_native_code(agent, "name", 0x1000, "code", 4) &&
	       !op_write_debug_line_info(agent, "code", 0, NULL) &&
	       !op_write_debug_line_info(agent, "code", 2, lines) &&
	       !op_unload_native_code(agent, 0x1000) && !op_close_agent(agent);
}

static void records_have_the_originals_layout(void **state UNUSED)
{
	static const u32 records[][3] = {
		{ 56, 0, 56 }, { 112, 3, 64 }, { 176, 1, 32 }, { 208, 2, 16 }
	};

	assert_int_equal(dump_of(write_each_kind), 224);
	assert_int_equal(u32_at(0), 0x4f74496a);
	assert_int_equal(u32_at(4), 1);
	assert_int_equal(u32_at(8), HEADER_SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(records); i++) {
		assert_int_equal(u32_at(records[i][0]), records[i][1]);
		assert_int_equal(u32_at(records[i][0] + 4), records[i][2]);
		assert_in_range(u64_at(records[i][0] + 8), u64_at(24), u64_at(24) + 600);
	}
	assert_int_equal(u64_at(56 + 16), 0x1000);
	assert_int_equal(u32_at(56 + 32), 4);
	assert_memory_equal(dump + 56 + 40, "name\0code", 9);
	assert_int_equal(u32_at(112 + 24), 2);
	assert_int_equal(u64_at(112 + 32 + 17), 0x1002);
	assert_int_equal(u32_at(112 + 32 + 25), 8);
	assert_int_equal(u64_at(176 + 16), 0x1000);
}

static void a_null_handle_is_invalid(void **state UNUSED)
{
	errno = 0;
	assert_true(op_write_native_code(NULL, "f", 1, NULL, 1) == -1 && errno == EINVAL);
	errno = 0;
	assert_true(op_write_debug_line_info(NULL, NULL, 0, NULL) == -1 && errno == EINVAL);
	errno = 0;
	assert_true(op_unload_native_code(NULL, 1) == -1 && errno == EINVAL);
	errno = 0;
	assert_true(op_close_agent(NULL) == -1 && errno == EINVAL);
}

static void *write_many(void *argument UNUSED)
{
	op_agent_t agent = op_open_agent();

	for (int i = 0; i < NR_LOADS; i++)
		op_write_native_code(agent, "parent", 1, NULL, 1);
	return NULL;
}

/* It would hang if it had inherited the lock from one of the threads. */
static bool child_has_own_dump(op_agent_t agent)
{
	pid_t child = fork();
	struct stat file;
	int status;

	if (!child)
		_exit(op_write_native_code(agent, "child", 1, NULL, 1));
	return waitpid(child, &status, 0) == child && !status && !stat(path_of(child), &file) &&
	       !unlink(path_of(child)) && file.st_size == HEADER_SIZE + LOAD_SIZE;
}

static bool write_from_threads_and_children(void)
{
	op_agent_t agent = op_open_agent();
	pthread_t threads[NR_THREADS];
	bool good = true;

	for (int i = 0; i < NR_THREADS; i++)
		pthread_create(&threads[i], NULL, write_many, NULL);
	for (int i = 0; i < 10; i++)
		good = good && child_has_own_dump(agent);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
	return good;
}

static void threads_share_a_dump_and_children_do_not(void **state UNUSED)
{
	size_t size = dump_of(write_from_threads_and_children);

	assert_int_equal(size, HEADER_SIZE + NR_THREADS * NR_LOADS * LOAD_SIZE);
	for (size_t at = HEADER_SIZE; at < size; at += LOAD_SIZE)
		assert_string_equal((char *)dump + at + 40, "parent");
}

static bool open_over_a_link(void)
{
	char target[] = "/tmp/opagent-target.XXXXXX";
	AUTO_CLOSE int fd = mkstemp(target);
	bool opened;

	unlink(path_of(getpid()));
	opened = !symlink(target, path_of(getpid())) && op_open_agent();
	return !unlink(target) && opened && lseek(fd, 0, SEEK_END) == 0;
}

static void a_link_in_the_dumps_place_is_not_followed(void **state UNUSED)
{
	dump_of(write_each_kind); /* makes the folder */
	assert_int_equal(dump_of(open_over_a_link), HEADER_SIZE);
}

static bool write_past_the_limit(void)
{
	static const char code[4096];
	op_agent_t agent = op_open_agent();

	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1024, 1024 });
	return op_write_native_code(agent, "large", 1, code, sizeof(code)) == -1 &&
	       !op_write_native_code(agent, "small", 1, NULL, 1);
}

static void a_failed_write_leaves_no_piece_behind(void **state UNUSED)
{
	assert_int_equal(dump_of(write_past_the_limit), HEADER_SIZE + LOAD_SIZE);
	assert_string_equal((char *)dump + HEADER_SIZE + 40, "small");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_have_the_originals_layout),
		cmocka_unit_test(a_null_handle_is_invalid),
		cmocka_unit_test(threads_share_a_dump_and_children_do_not),
		cmocka_unit_test(a_link_in_the_dumps_place_is_not_followed),
		cmocka_unit_test(a_failed_write_leaves_no_piece_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

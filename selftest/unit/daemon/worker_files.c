// SPDX-License-Identifier: GPL-2.0-or-later
/* The image worker identifies the version that ran, or says that it cannot. */
#include "selftest/unit/daemon/worker.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include "daemon/worker/internal.h"

static const char *cached_path(struct digest digest)
{
	static char path[64];
	char hex[DIGEST_HEX_SIZE];

	snprintf(path, sizeof(path), "images/%s", to_hex(hex, &digest, sizeof(digest)));
	return path;
}

static struct stat cached_status(struct digest digest)
{
	struct stat status;

	assert_int_equal(stat(cached_path(digest), &status), 0);
	return status;
}

static void a_deleted_file_is_saved_through_its_descriptor(void **state UNUSED)
{
	AUTO_BLOB struct blob copy = { 0 };
	struct worker_result result;
	struct worker_job job;
	struct digest digest;

	sh("cp /bin/true 'a  b (deleted)'");
	digest = digest_of_file("a  b (deleted)");
	job = sampled("a  b (deleted)");
	job.ticket = 77;
	await_tick();
	sh("rm a*");
	result = run(job);
	assert_identified(result, digest);
	assert_int_equal(result.ticket, 77);
	assert_string_equal(result.problem, "");
	assert_int_equal(image_cache_get(cache, &digest, &copy), 0);
}

/* In a thread, the job shares its descriptors with a program that knows nothing of it. */
static void a_job_in_a_thread_closes_its_descriptor_once(void **state UNUSED)
{
	restart_worker((struct worker_limits){ .in_process = true });
	sh("cp /bin/true file");
	assert_identified(run(sampled("file")), digest_of_file("file"));
}

static void a_file_rewritten_in_place_is_changed(void **state UNUSED)
{
	static const char *const rewrites[] = { "cp other file", "cp -p other file",
						"echo >>file" };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(rewrites); i++) {
		struct worker_job job;

		sh("echo old >file; echo new >other; touch -d 2020-01-01 file other");
		job = i % 2 ? sampled("file") : mapped("file");
		await_tick();
		sh("%s", rewrites[i / 2]);
		assert_int_equal(run(job).identity.state, DB_CHANGED);
	}
}

static void another_file_at_the_path_is_not_taken(void **state UNUSED)
{
	static const char *const others[] = { "echo new >file", "mkfifo file", "mkdir file", ":" };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		struct worker_job job;

		sh("rm -rf file; echo old >file");
		job = mapped("file");
		sh("mkdir -p far; mv file far; %s", others[i]);
		assert_int_equal(run(job).identity.state, DB_GONE);
	}
	sh("mkfifo pipe");
	assert_contains(run(sampled("pipe")).problem, "not a regular file");
}

static void a_change_before_the_first_sample_does_not_count(void **state UNUSED)
{
	static const char *const changes[] = { "ln file link", "touch file", "mv file moved",
					       "echo new >file" };

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		struct worker_job job;

		sh("rm -f file link moved; echo old >file");
		job = mapped("file");
		sh("%s; cat file moved >sampled 2>/dev/null || :", changes[i]);
		job.sampled_ns = clock_ns(CLOCK_REALTIME);
		assert_identified(run(job), digest_of_file("sampled"));
	}
}

static void losing_its_name_does_not_hide_a_rewrite(void **state UNUSED)
{
	struct worker_job job;

	sh("echo old >file; echo new >other; touch -d 2020-01-01 file other");
	job = mapped("file");
	job.fd = open("file", O_PATH | O_CLOEXEC);
	job.sampled_ns = job.mapped_ns;
	sh("cp -p other file; rm file");
	assert_int_equal(run(job).identity.state, DB_CHANGED);
}

/* Starts ./running, which writes a byte once it is under way, and describes its mapping. */
static struct worker_job start_running(void)
{
	struct worker_job job;
	int ready[2];
	char byte;

	assert_int_equal(pipe(ready), 0);
	job = mapped("running");
	job.pid = job.tid = fork();
	if (!job.pid) {
		dup2(ready[1], STDOUT_FILENO);
		_exit(execl("running", "running", NULL));
	}
	close(ready[1]);
	assert_int_equal(read(ready[0], &byte, 1), 1);
	close(ready[0]);
	return job;
}

static void a_running_program_is_found_whatever_became_of_its_name(void **state UNUSED)
{
	static const char *const fates[] = { "mv running moved", "rm running", "chmod 700 running",
					     "cp /bin/true next; mv next running" };

	/* Its main thread exits, which empties /proc/PID. */
	write_text("running.c", "#include <pthread.h>\n#include <unistd.h>\n"
				"static void *stay(void *main) {\n"
				"  pthread_join((pthread_t)main, 0);\n"
				"  while (!access(\"/proc/self/exe\", F_OK)) usleep(1000);\n"
				"  alarm(60); write(1, \"\", 1); pause(); return 0; }\n"
				"int main(void) { pthread_t other;\n"
				"  pthread_create(&other, 0, stay, (void *)pthread_self());\n"
				"  pthread_exit(0); }\n");
	sh("gcc -pthread running.c -o original");
	for (size_t i = 0; i < ARRAY_SIZE(fates); i++) {
		struct worker_result result;
		struct worker_job job;

		sh("rm -f running; cp original running");
		job = start_running();
		sh("%s", fates[i]);
		result = run(job);
		kill(job.pid, SIGKILL);
		waitpid(job.pid, NULL, 0);
		assert_identified(result, digest_of_file("original"));
	}
}

static void a_replaced_library_is_found_through_its_mapping(void **state UNUSED)
{
	struct worker_job job;
	struct digest digest;
	void *address;
	int fd;

	need_root();
	sh("echo old >library");
	digest = digest_of_file("library");
	fd = open("library", O_RDONLY);
	address = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	job = mapped("library");
	job.watched = true;
	job.pid = getpid();
	job.start = (uintptr_t)address;
	job.end = job.start + getpagesize();
	sh("echo new >next; mv next library");
	assert_identified(run(job), digest);
	munmap(address, 1);
}

static bool key_of(const char *name, struct digest *key)
{
	AUTO_CLOSE int fd = open(name, O_RDONLY);
	struct found_file file = { .fd = fd };

	assert_int_equal(fstat(fd, &file.status), 0);
	return stat_key_of(&file, key);
}

static void a_known_file_is_not_read_again(void **state UNUSED)
{
	struct digest digest, planted, key;

	sh("echo text >file; cp file twin; echo else >planted");
	await_tick();
	digest = digest_of_file("file");
	assert_identified(run(sampled("file")), digest);
	assert_true(key_of("file", &key) && image_cache_recall(cache, &key, &planted));
	assert_true(digest_equal(&planted, &digest));

	/* Only a worker that goes by the key can come up with this digest. */
	planted = put_in_cache("planted");
	assert_true(key_of("twin", &key) && !image_cache_remember(cache, &key, &planted));
	assert_identified(run(sampled("twin")), planted);
	sh("cp -p twin times; echo anew >twin; touch -r times twin");
	assert_identified(run(sampled("twin")), digest_of_file("twin"));

	/* A copy that was dropped or cut short is made again. */
	sh(": >%s", cached_path(digest));
	assert_identified(run(sampled("file")), digest);
	assert_true(image_cache_has(cache, &digest));
}

static void a_copy_is_no_more_readable_than_its_original(void **state UNUSED)
{
	static const struct {
		const char *name, *modes;
		mode_t expected;
	} cases[] = {
		{ "a/b/public", ":", 0640 },
		{ "a/b/own", "chmod 711 a/b/own", 0600 },
		{ "a/b/not-group", "chmod 705 a/b/not-group", 0600 },
		{ "a/b/hidden", "chmod 700 a", 0600 },
		{ "a/b/hidden", "chmod 711 a", 0640 },
	};
	struct worker_job job = { .path = "/memfd:code", .fd = memfd_create("code", 0) };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		sh("mkdir -p a/b; echo %s >%s; %s", cases[i].name, cases[i].name, cases[i].modes);
		assert_int_equal(
			cached_status(run(sampled(cases[i].name)).identity.digest).st_mode & 0777,
			cases[i].expected);
	}
	assert_int_equal(write_all(job.fd, "secret", 6), 0);
	assert_int_equal(cached_status(run(job).identity.digest).st_mode & 0777, 0600);
}

static void a_large_or_broken_file_keeps_its_identity(void **state UNUSED)
{
	struct worker_result result;

	restart_worker((struct worker_limits){ .file_bytes = 1 << 20 });
	sh("truncate -s 2M large; head -c 2000 /bin/true >broken");
	result = run(sampled("large"));
	assert_identified(result, digest_of_file("large"));
	assert_contains(result.problem, "over 1 MiB");
	assert_false(image_cache_has(cache, &result.identity.digest));
	result = run(sampled("broken"));
	assert_identified(result, digest_of_file("broken"));
	assert_contains(result.problem, "truncated");
}

/* Moves the test, with a new worker, to where mounts are its own. */
static void need_mounts(void)
{
	need_root();
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL)) {
		print_message("this test needs a mount namespace\n");
		skip();
	}
	restart_worker((struct worker_limits){ 0 });
}

static void a_full_disk_costs_only_the_copy(void **state UNUSED)
{
	struct worker_result result;

	need_mounts();
	sh("mkdir source; mount -t tmpfs -o size=64k none images; mount -t tmpfs none source;"
	   "head -c 100000 /dev/urandom >source/file");
	result = run(sampled("source/file"));
	assert_identified(result, digest_of_file("source/file"));
	assert_contains(result.problem, "No space left");
	assert_string_equal(sh("ls images; umount source; umount -l images"), "");
}

static void an_overlay_may_number_a_file_in_its_own_way(void **state UNUSED)
{
	struct worker_job job;

	need_mounts();
	sh("mkdir layers merged; mount -t tmpfs none layers; cd layers; mkdir lower upper work;"
	   "echo text >lower/file;"
	   "mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none ../merged");
	job = mapped("layers/lower/file");
	job.path = absolute("merged/file");
	assert_identified(run(job), digest_of_file("merged/file"));
	sh("umount merged layers");
}

static void build_with_debug_file(void)
{
	write_program();
	sh("gcc -g program.c -o program; objcopy --only-keep-debug program program.debug;"
	   "strip program; objcopy --add-gnu-debuglink=program.debug program");
}

static void the_debug_file_is_saved_with_its_image(void **state UNUSED)
{
	struct digest image, debug, expected;

	build_with_debug_file();
	expected = digest_of_file("program.debug");
	sh("mkdir .debug; mv program.debug .debug; cp program program.debug");
	image = run(sampled("program")).identity.digest;
	assert_int_equal(image_cache_get_debug(cache, &image, &debug), 0);
	assert_true(digest_equal(&debug, &expected));
	assert_true(image_cache_has(cache, &debug));
}

static void a_debug_file_is_opened_with_the_owners_rights(void **state UNUSED)
{
	struct digest image, debug;

	need_root();
	build_with_debug_file();
	sh("chown 1234 program; chmod 640 program.debug");
	image = run(sampled("program")).identity.digest;
	assert_int_equal(image_cache_get_debug(cache, &image, &debug), -ENOENT);
	await_tick();
	sh("chown 1234 program.debug; touch program");
	image = run(sampled("program")).identity.digest;
	assert_int_equal(image_cache_get_debug(cache, &image, &debug), 0);
	assert_int_equal(cached_status(debug).st_mode & 0777, 0600);
}

static void a_containers_debug_file_is_found_by_build_id(void **state UNUSED)
{
	struct worker_result result;
	struct worker_job job;
	struct digest debug;

	need_root();
	write_text("running.c", "#include <unistd.h>\n"
				"int main(void) { if (chroot(\"root\")) return 1;\n"
				"  alarm(60); write(1, \"\", 1); pause(); }\n");
	sh("gcc -Wl,--build-id=0xabcdef01 running.c -o full; strip full -o running;"
	   "mkdir -p root/usr/lib/debug/.build-id/ab; cp full root/inside;"
	   "ln -s /inside root/usr/lib/debug/.build-id/ab/cdef01.debug");
	job = start_running();
	result = run(job);
	kill(job.pid, SIGKILL);
	waitpid(job.pid, NULL, 0);
	assert_int_equal(image_cache_get_debug(cache, &result.identity.digest, &debug), 0);
	assert_true(image_cache_has(cache, &debug));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORKER_TEST(a_deleted_file_is_saved_through_its_descriptor),
		WORKER_TEST(a_job_in_a_thread_closes_its_descriptor_once),
		WORKER_TEST(a_file_rewritten_in_place_is_changed),
		WORKER_TEST(another_file_at_the_path_is_not_taken),
		WORKER_TEST(a_change_before_the_first_sample_does_not_count),
		WORKER_TEST(losing_its_name_does_not_hide_a_rewrite),
		WORKER_TEST(a_running_program_is_found_whatever_became_of_its_name),
		WORKER_TEST(a_replaced_library_is_found_through_its_mapping),
		WORKER_TEST(a_known_file_is_not_read_again),
		WORKER_TEST(a_copy_is_no_more_readable_than_its_original),
		WORKER_TEST(a_large_or_broken_file_keeps_its_identity),
		WORKER_TEST(the_debug_file_is_saved_with_its_image),
		WORKER_TEST(a_debug_file_is_opened_with_the_owners_rights),
		WORKER_TEST(a_containers_debug_file_is_found_by_build_id),
		WORKER_TEST(a_full_disk_costs_only_the_copy),
		WORKER_TEST(an_overlay_may_number_a_file_in_its_own_way),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

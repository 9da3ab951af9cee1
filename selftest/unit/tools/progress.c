// SPDX-License-Identifier: GPL-2.0-or-later
/* Progress is drawn on a terminal, and wiped at the end. */
#include "selftest/unit/unit.h"

#include <poll.h>
#include <pty.h>
#include <string.h>

#include "tools/opexport/progress.h"

static void a_long_job_shows_its_share_and_leaves_nothing(void **state UNUSED)
{
	AUTO_CLOSE int master = -1, slave = -1, saved = dup(STDERR_FILENO);
	char text[256] = "", expected[256];
	int length;

	assert_int_equal(openpty(&master, &slave, NULL, NULL, NULL), 0);
	dup2(slave, STDERR_FILENO);
	show_progress("brief", 0, 2);
	show_progress("brief", 2, 2);
	for (int i = 0; i < 3000 && !poll(&(struct pollfd){ master, POLLIN, 0 }, 1, 0); i++) {
		show_progress("long", 1, 4);
		poll(&(struct pollfd){ master, POLLIN, 0 }, 1, 10);
	}
	show_progress("long", 4, 4);
	fputc('$', stderr);
	dup2(saved, STDERR_FILENO);

	while (!strchr(text, '$'))
		assert_true(read(master, strchr(text, 0), sizeof(text) - 1 - strlen(text)) > 0);
	length = snprintf(expected, sizeof(expected), "%s: long: 25%%",
			  program_invocation_short_name);
	assert_memory_equal(text, expected, length);
	snprintf(expected, sizeof(expected), "\r%*s\r$", length, "");
	assert_string_equal(strchr(text, 0) - strlen(expected), expected);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_long_job_shows_its_share_and_leaves_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

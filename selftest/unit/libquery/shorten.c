// SPDX-License-Identifier: GPL-2.0-or-later
/* What --demangle=smart makes of a name. */
#include "selftest/unit/unit.h"

#include <string.h>

#include "libquery/shorten.h"
#include "libutil/base.h"

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"

static void assert_shortens(const char *name, const char *expected)
{
	AUTO_FREE char *shorter = shorten_name(name);

	assert_string_equal(shorter, expected);
}

static void defaults_and_inline_namespaces_go(void **state UNUSED)
{
	assert_shortens("name[abi:cxx11](" STRING " const&)", "name(std::string const&)");
	assert_shortens("std::map<int, " STRING ", std::less<int>, "
			"std::allocator<std::pair<int const, " STRING " > > >::at(int const&)",
			"std::map<int, std::string>::at(int const&)");
	assert_shortens("std::__1::unique_ptr<T, std::__1::default_delete<T> >::reset(T*)",
			"std::unique_ptr<T>::reset(T*)");
	assert_shortens(
		"std::basic_ostream<char, std::char_traits<char> >& std::operator<< <int>()",
		"std::ostream& std::operator<< <int>()");
	assert_shortens("std::vector<void (*)(int, int), std::allocator<void (*)(int, int)> >",
			"std::vector<void (*)(int, int)>");
	assert_shortens("std::basic_string<wchar_t, std::char_traits<wchar_t> >",
			"std::basic_string<wchar_t>");
}

static void what_a_programmer_chose_stays(void **state UNUSED)
{
	static const char *const names[] = {
		"",
		"main",
		"std::vector<int, pool<int>>",
		"std::set<int, std::less<void>>",
		"std::set<int, std::less<int>, pool<int>>",
		"std::map<int, std::less<int>>",
		"my::std::vector<int, std::allocator<int>>",
		"my::__1::f()",
		"std::sort<int*, std::less<int>>(int*, std::less<int>)",
		"T::operator>(T)",
		"T::operator->()",
		"<alloc::vec::Vec<T> as core::ops::Drop>::drop",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_shortens(names[i], names[i]);
}

static void no_jumble_of_brackets_grows(void **state UNUSED)
{
	static const char *const pieces[] = {
		"<",
		">",
		"(",
		")",
		",",
		" ",
		"char",
		"std::map",
		"std::basic_string",
		"std::",
		"__1::",
		"operator",
		", std::less<",
	};
	u64 seed = 1;

	for (int i = 0; i < 20000; i++) {
		AUTO_FREE char *shorter = NULL;
		char name[512] = "", *end = name;

		for (u64 left = random_below(&seed, 20); left; left--)
			end = stpcpy(end, pieces[random_below(&seed, ARRAY_SIZE(pieces))]);
		shorter = shorten_name(name);
		assert_true(strlen(shorter) <= strlen(name));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(defaults_and_inline_namespaces_go),
		cmocka_unit_test(what_a_programmer_chose_stays),
		cmocka_unit_test(no_jumble_of_brackets_grows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

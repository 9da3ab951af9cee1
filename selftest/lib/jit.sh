# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# For the tests of JIT names, which record into ./oprofile_data.

# Prints "NAME COUNT" for each generated function that was running, and "anon" for those unnamed.
generated() {
	opexport --format=folded | awk '
		{ count = $NF; sub(/ [0-9]+$/, ""); sub(/.*;/, "") }
		sub(/_\[j\]$/, "") || sub(/^anon .*/, "anon") { sum[$0] += count }
		END { for (name in sum) print name, sum[name] }' | LC_ALL=C sort
}

# names_are LIST: these and no others were given to generated code.
names_are() {
	generated
	equal "$(generated | sed '/^anon /d; s/ [0-9]*$//' | paste -sd,)" "$1"
}

# share PATTERN LEAST MOST: the percentage of generated code whose name matches.
share() {
	generated
	between "$(generated | PATTERN=$1 awk '
		{ all += $NF } $0 ~ ENVIRON["PATTERN"] { some += $NF }
		END { if (all) print 100 * some / all }')" "$2" "$3"
}

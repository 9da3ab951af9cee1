# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced after check.sh by tests that record into ./data and judge the result.

# fold [OPEXPORT ARGUMENT]...: saves the session's stacks in ./stacks, for the functions below.
# shellcheck disable=SC2120 # the arguments are optional
fold() {
	opexport --session-dir=data --format=folded "$@" >stacks 2>stacks.err || cat stacks.err
}

# tally PATTERN AMONG PROGRAM: ends with the awk PROGRAM, which has the samples whose stack matches
# each (grep -E) in "part" and "whole". One process, since starting one is slow in a guest.
tally() {
	part=$1 among=$2 awk '
		{ samples = $NF; sub(/ [0-9]+$/, "") }
		$0 ~ ENVIRON["part"] { part += samples }
		$0 ~ ENVIRON["among"] { whole += samples }
		END { share = whole ? 100 * part / whole : -1; '"$3"' }' stacks
}

# count PATTERN: the samples whose stack matches.
count() {
	tally "$1" '' 'print part + 0'
}

# share PATTERN AMONG: the samples matching PATTERN, as a percentage of those matching AMONG.
share() {
	tally "$1" "$2" 'printf "%.2f\n", share'
}

# mostly PATTERN AMONG [PERCENT]: that is at least 90%.
mostly() {
	tally "$1" "$2" "print \"got\", share \"%\"; exit share < ${3:-90} || share > 100" && return
	grep -E -- "$2" stacks | awk '{ print $NF, $0 }' | sort -rn | head -n 5 | cut -c -300
	return 1
}

# never PATTERN
never() {
	! grep -E -- "$1" stacks
}

# total NAME: a line of the store's accounting, such as "stored" or "lost.overflow".
total() {
	opdb check --session-dir=data | awk -v name="$1" '$1 == name { n = $2 } END { print n + 0 }'
}

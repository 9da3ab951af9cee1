# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced by every shell test. A test prints one "ok", "not ok" or "ok ... # SKIP" line a check,
# and runs in an empty folder that is removed afterwards. SRC is the source tree, BUILD its output.

set -u
SRC=${SRC:-$(cd "$(dirname "$0")" && while [ ! -f Kbuild ] && [ "$PWD" != / ]; do cd ..; done && pwd)}
BUILD=${BUILD:-$SRC/build}
PATH=$BUILD/bin:$BUILD/programs:$PATH
scratch=$(mktemp -d)
failures=0
cd "$scratch" || exit 1

finish() {
	status=$?
	cd / && rm -rf "$scratch"
	[ "$failures" -eq 0 ] || status=1
	exit "$status"
}
trap finish EXIT

# check NAME COMMAND...: passes if COMMAND succeeds; shows its output if not.
check() {
	check_name=$1
	shift
	if "$@" >"$scratch/.check" 2>&1; then
		echo "ok - $check_name"
	else
		echo "not ok - $check_name"
		sed 's/^/#   /' "$scratch/.check"
		failures=$((failures + 1))
	fi
}

# skip NAME WHY
skip() {
	echo "ok - $1 # SKIP $2"
}

# note TEXT: a figure worth seeing in the log.
note() {
	echo "# $*"
}

# prints PATTERN COMMAND...: COMMAND succeeds, and a line of its output matches (grep -E).
prints() {
	prints_pattern=$1
	shift
	"$@" >"$scratch/.output" 2>&1
	prints_status=$?
	cat "$scratch/.output"
	[ "$prints_status" -eq 0 ] && grep -Eq -- "$prints_pattern" "$scratch/.output"
}

# refuses PATTERN COMMAND...: COMMAND fails without crashing, and a line of its output matches.
refuses() {
	prints "$@"
	[ "$prints_status" -gt 0 ] && [ "$prints_status" -lt 128 ] &&
		grep -Eq -- "$prints_pattern" "$scratch/.output"
}

# equal ACTUAL EXPECTED
equal() {
	echo "got '$1', expected '$2'"
	[ "$1" = "$2" ]
}

# between VALUE LEAST MOST, for whole or decimal numbers.
between() {
	echo "got '$1', expected $2 to $3"
	awk -v value="$1" -v least="$2" -v most="$3" \
		'BEGIN { exit !(value ~ /^-?[0-9]/ && value + 0 >= least && value + 0 <= most) }'
}

# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced after check.sh by the tests of operf.
# shellcheck source=selftest/lib/profile.sh
. "$SRC/selftest/lib/profile.sh"

if ! operf --session-dir=data true 2>refusal && grep -Eq 'paranoid|forbids|CONFIG_PERF' refusal; then
	skip "${0##*/}" "$(cat refusal)"
	exit
fi

# record [OPTION...] COMMAND...: profiles it into ./data, and folds the result.
record() {
	operf --session-dir=data --frequency=20000 "$@" 2>summary || cat summary
	fold
}

# named PATTERN [COMM]: the task has samples in user space, and nine in ten of them match.
# Rows that end in "sampled]" are time without samples, and do not count.
named() {
	between "$(count "^${2-}.*$1")" 20 1000000 &&
		mostly "^${2-}.*$1" "^${2-}.*([^]]|[^kd]\]|[^e]d\]|[^l]ed\])\$"
}

# eventually COMMAND...: succeeds as soon as COMMAND does, within a minute or so.
eventually() {
	tries=3000
	until "$@" >/dev/null 2>&1; do
		[ $((tries -= 1)) -gt 0 ] || return 1
		sleep 0.02
	done
}

# begin OPTION...: starts operf with no command, as $operf, and returns once it samples.
begin() {
	rm -f summary
	operf --session-dir=data --frequency=20000 "$@" 2>summary &
	operf=$!
	eventually grep -q . summary
}

# attach COMMAND...: starts a kind of "lives", and profiles it from "go" to its end.
attach() {
	rm -f ready go
	"$@" >output &
	subject=$!
	eventually test -e ready && begin --separate-thread --pid="$subject"
	: >go
	wait "$subject" "$operf"
	fold
}

# renamed PROGRAM COPY FUNCTION: a copy in which work() is called FUNCTION.
renamed() {
	objcopy --redefine-sym "work=$3" "$BUILD/programs/$1" "$2"
}

# Lets another user run the commands, from ./bin, and record in this folder.
open_to_nobody() {
	mkdir bin && cp "$BUILD/bin/operf" "$BUILD/programs/lives" bin && chmod 777 . bin
}

nobody() {
	setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

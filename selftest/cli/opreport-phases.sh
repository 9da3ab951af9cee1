#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# --since and --until divide a real program that does one thing and then another.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/operf.sh
. "$SRC/selftest/lib/operf.sh"

epochs() {
	opreport --session-dir=data --timeline --format=csv --no-header
}

has_epochs() {
	sleep 0.2
	[ "$(epochs | wc -l)" -ge "$1" ]
}

# samples FUNCTION [OPTION...]
samples() {
	function=$1
	shift
	opreport --session-dir=data -ln "$@" |
		awk -v name="$function" '$NF == name { n += $1 } END { print n + 0 }'
}

operf --session-dir=data --frequency=4000 phases >switched 2>summary &
eventually has_epochs 2
: >switch
eventually test -s switched
eventually has_epochs $(($(epochs | wc -l) + 2))
: >stop
wait
switched=$(cat switched)

# Only the epoch in which the program switched can hold both functions.
epochs | cut -d, -f4,5 | tr -d '"' | tr , '\n' | date -f - +%s.%N | paste - - |
	awk -v at="$switched" '$1 <= at { since = $1; until = $2 } END { print since, until }' >mixed
read -r since until <mixed
note "$(samples first) samples in first(), $(samples second) in second()"
check "before the switch, the first function has samples" \
	between "$(samples first --until="@$since")" 5 1000000
check "... and the second has none" equal "$(samples second --until="@$since")" 0
check "after it, the second has samples" between "$(samples second --since="@$until")" 1 1000000
check "... and the first has none" equal "$(samples first --since="@$until")" 0
for function in first second; do
	before=$(samples "$function" --until="@$switched")
	after=$(samples "$function" --since="@$switched")
	note "$function(): $before until the switch, $after since"
	check "the moment of the switch divides all samples of $function() in two" \
		equal $((before + after)) "$(samples "$function")"
done
check "the heading gives the span" prints "^Covers $(date -d "@$since" '+%F %H:%M')" \
	opreport --session-dir=data --since="@$since"

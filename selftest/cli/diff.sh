#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# opreport --diff marks what changed, across a rebuild, and nothing else.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"

# run SESSION LEAF MIDDLE OUTER: the samples in each function of ./prog as it is now.
run() {
	record "$1" <<-END
		sample $2 flat p+$(offset_of prog leaf)
		sample $3 flat p+$(offset_of prog middle)
		sample $4 flat p+$(offset_of prog outer)
	END
}

verdicts() {
	opreport --format=csv --no-header "$@" | tr -d '\r' | cut -d, -f2,10 | xargs
}

status_of() {
	opreport "$@" >/dev/null 2>&1
	echo $?
}

run previous 1000 1000 1000
compile prog -falign-functions=256
check "the rebuild moved the functions" test "$(offset_of prog outer)" != "$outer"
run current 500 1010 990
run slower 1000 1500 1000

check "a halved function is marked, and neither of the others" shows opreport --diff=previous -n <<'END'
             3009.0       2507.5   -16.7%   -23.6% to    -9.2%  -                        (total)
better       1003.0        501.5   -50.0%   -58.1% to   -40.6%  prog                     leaf
             1003.0       1013.0    +1.0%   -12.4% to   +16.4%  prog                     middle
             1003.0        993.0    -1.0%   -14.2% to   +14.2%  prog                     outer
END
check "the heading names both sides" prints '^Before: .*/previous, 3000 samples' opreport --diff=previous
check "a lower minimum marks the total too" \
	equal "$(verdicts --diff=previous --min-effect=5)" ",better leaf,better middle, outer,"
check "a higher one marks nothing" \
	equal "$(verdicts --diff=previous --min-effect=45)" ", middle, outer, leaf,"
check "the selection applies to both" equal "$(verdicts --diff=previous -i outer)" ", outer,"
cp -r oprofile_data elsewhere
oparchive -o packed
for earlier in session:current elsewhere elsewhere/samples/current "$PWD/packed" archive:packed; do
	check "the earlier side can be ${earlier#"$PWD"}" \
		equal "$(verdicts --diff="$earlier" session:previous --min-effect=5)" \
		",worse leaf,worse middle, outer,"
done

check "a gain is no regression" equal "$(status_of --diff=previous --fail-on-regression=1)" 0
check "a loss is" equal "$(status_of --diff=previous session:slower --fail-on-regression=20)" 2
check "and is named" refuses 'regression: middle costs at least 3[0-9.]*% more' \
	opreport --diff=previous session:slower --fail-on-regression=20
check "unless it is tolerated" \
	equal "$(status_of --diff=previous session:slower --fail-on-regression=40)" 0
check "even past 100%" equal "$(status_of --diff=previous session:slower --fail-on-regression=200)" 0
check "or below the threshold" \
	equal "$(status_of --diff=previous session:slower --fail-on-regression=20 -t 50)" 0
check "or nobody asked" equal "$(status_of --diff=previous session:slower)" 0

record cycles <<END
event CYCLES 100000
sample 10 flat p+$leaf
END
check "different events are refused" refuses 'record both with one event' opreport --diff=cycles
check "a missing session lists the others" refuses 'session:previous' opreport --diff=older
check "options of other reports are refused" refuses 'does not apply to --diff' \
	opreport --diff=previous --sort=symbol
check "its options need it" refuses 'need --diff' opreport --fail-on-regression=5
check "and a percentage" refuses 'takes a percentage' opreport --diff=previous --min-effect=lots

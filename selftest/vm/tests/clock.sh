#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Samples have the time that the wall clock showed, however that jumps.
# vm: icount
# vm: no-aslr
# vm: kernels=6.12
# shellcheck source=selftest/lib/check.sh
. "$SRC/selftest/lib/check.sh"

for name in first later earlier resumed; do cp "$BUILD/programs/shares" $name; done
start=$(date +%s)

# Each program runs at a time of its own. The pauses let the recorder see the jump.
cat >work <<EOF
date -s @$start; sleep 0.3; ./first 3
date -s @$((start + 28800)); sleep 0.3; ./later 3
date -s @$((start - 28800)); sleep 0.3; ./earlier 3
EOF

# For each program, the hours from the start at which its epochs begin and end.
hours() {
	opdb dump --session-dir="$1" | awk -F '[ =]' -v start="$start" '
		function hour(ns) { return int((ns / 1e9 - start + 88200) / 3600) - 24 }
		$1 == "epoch" { span = hour($6) ":" hour($8) }
		$1 == "context" && $6 ~ /^(first|later|earlier|resumed)$/ { print $6 "@" span }' |
		uniq | xargs
}

times='first@0:0 later@8:8 earlier@-8:-8'
operf -d perf --epoch-seconds=1000 --events=TIMER:1000000:0:0:1 sh work >/dev/null 2>&1
check "operf's epochs end where the clock jumps" equal "$(hours perf)" "$times"

opcontrol --init && oprofiled --session-dir=module --no-vmlinux --capture=capture
oprofiled --session-dir=module --control=start && sh work >/dev/null
oprofiled --session-dir=module --control=stop && date -s @$((start + 7200)) >/dev/null && sleep 0.5
oprofiled --session-dir=module --control=start && ./resumed 3
oprofiled --session-dir=module --control=shutdown
check "so do the module's, also in a pause" equal "$(hours module)" "$times resumed@2:2"
oprofiled --session-dir=replayed --replay=capture
check "and those of a replay" equal "$(hours replayed)" "$times resumed@2:2"

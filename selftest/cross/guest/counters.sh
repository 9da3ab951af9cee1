#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Cycles and instructions by name, on the PMU that QEMU emulates, through both sources.
# vm: icount
# vm: no-poison
# vm: arches=arm64
# shellcheck source=selftest/lib/check.sh
. "$SRC/selftest/lib/check.sh"
# shellcheck source=selftest/lib/profile.sh
. "$SRC/selftest/lib/profile.sh"

# QEMU notices an overflow of the instruction counter only 250 times a second.
cycles=CPU_CYCLES:1000003:0 instructions=INST_RETIRED:5000011:0

# three_to_one_to_one: within 2 points, among the samples in ./stacks.
three_to_one_to_one() {
	awk '{ samples = $NF; sub(/ [0-9]+$/, ""); sub(/.*;/, ""); got[$0] += samples }
		function near(name, percent) {
			printf "%.1f ", percent -= 100 * got[name] / all
			return percent * percent <= 4
		}
		END {
			all = got["three"] + got["one"] + got["another"]
			printf "%d:%d:%d, off by ", got["three"], got["one"], got["another"]
			exit !(all > 100 && near("three", 60) && near("one", 20) && near("another", 20))
		}' stacks
}

# judge SOURCE EVENT: for a run in user mode only.
judge() {
	fold "event:$2"
	note "$1, $2: $(three_to_one_to_one)"
	check "$1: $2 gives 3:1:1" three_to_one_to_one
	check "$1: and nothing in the kernel" never '_\[k\]'
}

# judge_kernel SOURCE: for a run with cycles in kernel mode only, and instructions in both.
judge_kernel() {
	fold event:CPU_CYCLES
	check "$1: cycles in kernel mode leave user mode out" mostly '_\[k\]$' . 100
	check "$1: and have their callers" mostly ';main;read_zeros;.*;vfs_read_' '^ratio;.*;vfs_read_' 90
	fold event:INST_RETIRED
	check "$1: instructions beside them still give 3:1:1" three_to_one_to_one
	check "$1: with their callers" mostly ';main;three$' ';three$' 90
}

check "opcontrol starts both" opcontrol --session-dir=data --source=module -e $cycles:0:1 -e $instructions:0:1 --start
ratio 200 && opcontrol --stop >&2
judge module CPU_CYCLES
judge module INST_RETIRED
opcontrol --reset && opcontrol -e CPU_CYCLES:100003:0:1:0 -e $instructions:1:1 --callgraph=32 --start >&2
ratio 200 && opcontrol --stop >&2
judge_kernel module
check "taken = stored + lost" \
	equal $(($(total stored) + $(total lost))) "$(cat /dev/oprofile/stats/cpu0/sample_received)"

# opcontrol allows no such count.
echo 1 >/dev/oprofile/0/count && echo 1 >/dev/oprofile/0/user && echo 1 >/dev/oprofile/enable
check "an interrupt for every cycle leaves the machine alive" eval 'ratio 1 && opcontrol --stop'
check "and is reported as throttling" between "$(cat /dev/oprofile/stats/0/throttled)" 1 1000000
check "--deinit unloads" opcontrol --deinit

check "operf samples both" operf --session-dir=data -e $cycles:0:1,$instructions:0:1 ratio 200
judge operf CPU_CYCLES
judge operf INST_RETIRED
operf --session-dir=data -g -e CPU_CYCLES:100003:0:1:0,$instructions:1:1 ratio 200 >&2
judge_kernel operf

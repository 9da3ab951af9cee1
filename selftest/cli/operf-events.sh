#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# operf with events other than the timer. The kernel's software events stand in for counters.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/operf.sh
. "$SRC/selftest/lib/operf.sh"

# sample OPTION...
sample() {
	operf --session-dir=data "$@" faults 2>summary || cat summary
}

faults() {
	fold "$@" && echo "$(count ';often$') $(count ';seldom$')"
}

sample --events=page_faults:1,MINOR_FAULTS:10 --events=TIMER
check "every page fault is counted where it happened" equal "$(faults event:PAGE_FAULTS)" "3000 1000"
fold event:MINOR_FAULTS
check "a second event has its own count" between "$(count ';often$')" 290 310
check "a counter that ran all the time, on any CPU, says so" \
	prints ' (100\.000|99\.[0-9]+) running_us.PAGE_FAULTS$' opreport --session-dir=data --stats
check "and no report warns" equal "$(opreport --session-dir=data 2>&1 >/dev/null)" ""

sample --callgraph --events=PAGE_FAULTS:100,MINOR_FAULTS:100
for event in PAGE_FAULTS MINOR_FAULTS; do
	fold event:$event
	check "$event has stacks" between "$(count ';main;often$')" 28 32
done

sample --events=CONTEXT_SWITCHES:1
if grep -q 'user space only' summary; then
	skip "context switches" "they happen in the kernel, which may not be sampled"
else
	# Of the 50, one whose timer ends first takes none.
	check "sleeps are context switches" between "$(total stored)" 40 100000
fi

# tries NAME OPTION...: where there is a PMU the event is recorded, and elsewhere it is refused.
tries() {
	name=$1
	shift
	if operf --session-dir=data "$@" faults 2>summary; then
		prints "name=$name " opdb dump --session-dir=data
	else
		grep "the PMU refuses $name (.*): ." summary
	fi
}

echo 'my_cycles r003c' >names
check "--map-events adds a name" tries my_cycles --map-events=names --events=my_cycles:100000
check "or says why not" refuses 'absent.*No such file' operf --map-events=absent true
check "a raw form keeps its commas" \
	refuses 'TIMER is chosen twice' operf --events=TIMER,cpu/event=0x3c,umask=0/,TIMER true
check "branches need hardware" refuses 'needs a hardware counter.*TIMER' operf -b -e TIMER true

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The reports of IBS, of branches and of hindered counters, from stores with known counts.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"

# derive UNIT_MASK: a line is an event, its role, and its counts in leaf() and in middle().
derive() {
	while read -r name role in_leaf in_middle; do
		echo "event IBS_$name 250000 $1 $role"
		echo "sample $in_leaf flat p+$leaf"
		echo "sample $in_middle flat p+$middle"
	done
}

ops() {
	derive 1 <<-END
		OP_ALL derived 100 300
		OP_LOAD derived 50 20
		OP_LOAD_MISS derived 8 0
		OP_DATA_CACHE_MISS derived 10 5
		OP_DC_LOAD_LAT summed 2004 0
		OP_BRANCH_RETIRED derived 4 90
		OP_MISPREDICTED_BRANCH derived 0 30
		OP_NB_REMOTE_ONLY derived 3 0
		OP_STORE derived 7 7
	END
}

{
	echo "sample 5 flat p+$outer"
	ops
	derive 0 <<-END
		FETCH_ALL derived 30 10
		FETCH_4K_PAGE derived 6 2
		FETCH_LATENCY summed 300 45
	END
	cat <<-END
		tally derived 440
		event IBS_OP_TAKEN_BRANCH 250000 1 branches
		sample 60 flat p+$((middle + 4)) p+$leaf
		sample 20 flat p+$((leaf + 1)) p+$((middle + 5))
		event IBS_OP_MISPREDICTED_BRANCH_TAKEN 250000 1 branches
		sample 9 flat p+$((leaf + 1)) p+$((middle + 5))
		context /opt/prog other 7 7
		event IBS_OP_TAKEN_BRANCH 250000 1 branches
		sample 20 flat p+$((middle + 4)) p+$leaf
		event BRANCH_TAKEN 100000 0 branches
		sample 7 flat p+$outer p+$middle
	END
} | record current
ops | sed '/LOAD_MISS/,+2d' | record old

check "with no event named, each kind of sample has a few columns" shows opreport <<END
CPU: CPU with timer interrupt

IBS op samples, count 250000, unit mask 0x01; event:NAME shows 2 more events
  miss-latency: cycles of IBS_OP_DC_LOAD_LAT for each IBS_OP_LOAD_MISS
ops      %        loads    load-misses  miss-latency  branches  mispredicts  remote   symbol name
300      75.0000  20       0            -             90        30           0        middle
100      25.0000  50       8            250.5         4         0            3        leaf

IBS fetch samples, count 250000, unit mask 0x00
  mean: cycles of IBS_FETCH_LATENCY for each IBS_FETCH_ALL
LATENCY  %        mean     4K_PAGE  ALL      symbol name
300      86.9565  10.0     6        30       leaf
45       13.0435  4.5      2        10       middle

Profiling through timer interrupt, count 1003009
samples  %        symbol name
5        100.000  outer
END
check "the original has no load misses, so its latency is for each miss" \
	prints '^100 +25.0000 +50 +10 +200.4 .* leaf$' opreport session:old
check "a unit can be named, and rows chosen" shows opreport -n -t 50 event:ibs_op <<END
300      75.0000  20       0            -             90        30           0        middle
END
check "or sorted" prints '^100 .*leaf 300 ' sh -c 'opreport -n -s symbol event:ibs_op | xargs'
check "a latency that is named comes with its mean" shows opreport -n event:ibs_op_dc_load_lat <<END
2004         100.000  250.5    8          leaf
END
check "also as a field" prints '"event":"IBS_FETCH_LATENCY".*"symbol":"middle".*"mean":4.5}' \
	opreport --format=json
check "another event has the usual table" shows opreport -n event:IBS_FETCH_4K_PAGE --merge=all <<END
        8 100.000 prog
END
check "under its older name too" prints '^ +40 100.000 prog$' opreport event:IBS_FETCH_SAMPLES
check "other reports show one event of each unit" \
	prints '^[0-9a-f]+ 10 +25.0000 +300 +75.0000 +0 +0 +middle$' opreport --details
check "a sample counts once, however many events it met" \
	prints '445 100.000 stored .* 445 100.000 selected' sh -c 'opreport --stats | xargs'
check "for opdb too" prints '^stored 445$' opdb check

check "branches are listed by their ends" shows opreport --branches <<END
CPU: CPU with timer interrupt
7 taken branches from last-branch records, count 100000
taken    %        mispredicted  from                                    to
7        100.000  0             outer                                   middle

100 taken branches from IBS op samples, count 250000
taken    %        mispredicted  from                                    to
80       80.0000  0             middle+0x4                              leaf
20       20.0000  9             leaf+0x1                                middle+0x5
END
check "-e drops a branch for either end" equal "$(opreport --branches -n -e leaf | xargs)" \
	"7 100.000 0 outer middle"
check "as CSV" prints '^"IBS_OP_TAKEN_BRANCH",250000,1,20,20,9,.*"leaf".*"middle"' \
	opreport --branches --format=csv
check "a session without them says how to get them" \
	refuses 'no branches; record with' opreport --branches session:old

record hindered <<END
sample 100 flat p+$leaf
tally enabled_ns.CYCLES 4000000
tally running_ns.CYCLES 1000000
tally enabled_ns.STEADY 4000000
tally running_ns.STEADY 4000100
tally throttles.CYCLES 3
END
check "every report warns of multiplexing" \
	prints 'CYCLES was multiplexed.* 25.0% of' opexport --format=folded session:hindered
check "and of throttling" prints 'CYCLES was throttled 3 times' opreport session:hindered
check "but of no other counter" equal "$(opreport session:hindered 2>&1 | grep -c STEADY)" 0
check "--stats has the times" prints '^ +1000 25.0000 running_us.CYCLES$' \
	opreport --stats session:hindered

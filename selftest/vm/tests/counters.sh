#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The counters' folders by hand: simulated PMUs that fire from NMI, and software events.
# vm: icount
# vm: no-poison
# vm: no-aslr
# shellcheck source=selftest/vm/counters.sh
. "$SRC/selftest/vm/counters.sh"

# run COMMAND...: one run of the daemon that is already there.
run() {
	control reset && tune enable=1 && "$@" && control stop
}

# refused PATTERN FILE=VALUE...: with these, sampling does not start, and the driver says why.
refused() {
	pattern=$1
	shift
	tune "$@" && ! tune enable=1 && prints "$pattern" cat $fs/error
}

# Twenty short sleeps. One takes no switch if its timer ends first, and two if it is preempted.
switch_tasks() {
	echo 0 >/sys/module/fake_pmu/parameters/switches
	for _ in 1 2 3 4 5; do fire cpu call 4; done
	read -r switches </sys/module/fake_pmu/parameters/switches
}

# without_program COMM: its samples that name no executable.
without_program() {
	opdb dump --session-dir=data | awk -v comm="comm=$1" '$1 == "epoch" { split("", bare) }
		$1 == "context" && $3 == "executable=" && $4 == comm { bare["context=" $2] }
		$1 == "count" && $3 in bare { n += $2 }
		END { print n + 0 }'
}

keep_near fire stacks oprofiled opexport opdb
load
check "without IBS there are no folders for it" test ! -e $fs/ibs_op -a ! -e $fs/ibs_fetch
oprofiled --session-dir=data --capture=capture
check "an event that no PMU has is refused" refused '^counter 0: no PMU' 0/enabled=1 0/count=5000 0/kernel=1 0/user=1
add_pmus
check "so is a bad encoding, by name" refused '^BAD \(counter 0\): the PMU rejects its encoding' 0/extra=0xbad 0/name=BAD
check "too much precision; and a new encoding has no name" refused '^counter 0: .*that precisely' 0/extra=0 0/precise=2
check "and a tracepoint" refused 'cannot take samples' 0/precise=0 0/type=2
check "a precise software event" refused 'no precise sampling' 0/type=1 0/precise=1
check "a clock that is faster than perf would run it" refused 'at least 10000' 0/precise=0
check "a count of 1, which Intel makes a trace of" refused 'at least 2' 0/type=4 0/count=1
check "an event that is meant for another kind of core" refused 'no PMU' 0/count=5000 0/pmu=little
tune 0/pmu=cpu

tune 0/type=4 0/event=0x1b7 0/unit_mask=2 0/extra=0x1040000 0/config1=0x11 0/config2=0x22 enable=1
check "the original's files make an event-select value" equal "$(opened)" "cpu 1010402b7 11 22 5000"
check "which cannot change while sampling" eval '! tune 0/event=1'
tune enable=0 0/event=0xc0 0/unit_mask=0 0/extra=0 0/config1=0 0/config2=0 backtrace_depth=32

# The first run asks for the unwind tables.
run fire cpu user 3 + cpu call 3
run fire cpu user 20 + cpu call 15 + cpu throttled 2 + cpu exec 4
check "a sample in user mode has its callers" counts rc0 '^fire;_start;.*;main;give_order;spin$' 20
check "one in the kernel has both stacks" equal "$(count '^fire;_start;.*;give_order;.*;vfs_write_.*;set_order_.*;raise_nmi')" 17
check "one whose program has changed since is lost, and the timer stays off" \
	equal "$(total lost.no_mm) $(stat_sum sample_received)" "4 41"
check "the kernel's throttling is counted and stored" equal "$(cat $fs/stats/0/throttled) $(noted throttles.rc0)" "2 2"
check "and is time not running" between $(($(noted enabled_ns.rc0) - $(noted running_ns.rc0))) 500000 10000000
if [ $debug = 1 ]; then
	skip "samples of our own work do not breed" "this kernel has no kprobes"
else
	run fire cpu echo 5
	check "samples of our own work do not breed" equal "$(total stored) $(total lost.throttled)" "10 5"
fi
run fire cpu storm 8000
check "a storm is stopped while no task can run, and again if perf restarts it" between "$(stat_sum sample_received)" 64 3000
check "that is one pause" equal "$(cat $fs/stats/0/throttled)" 1
check "all of which is time not running" between $(($(noted enabled_ns.rc0) - $(noted running_ns.rc0))) 25000000 2000000000
tune 0/kernel=0 && run fire cpu user 4 + cpu call 7
check "an interrupt that comes after a change of mode is a loss" equal "$(total stored) $(total lost.skid)" "4 7"
tune 0/kernel=1 0/precise=1 && run fire cpu user 6
check "a precise sample does not get the stack of its interrupt" counts rc0 '^fire;\[truncated\];spin$' 6
check "where there is IBS, it has one of its periods" equal "$(opened)" "cpu c0 0 0 4992"
tune 0/precise=0

tune 1/enabled=1 1/event=0x3c 1/count=5000 1/user=1 1/name=SECOND && run sleep 0.3
enabled=$(noted enabled_ns.SECOND)
check "two events on one counter take turns" between $((100 * $(noted running_ns.SECOND) / enabled)) 35 65
check "stats/ has the same times" equal "$(cat $fs/stats/1/time_enabled_ns)" "$enabled"

tune 0/pmu= 0/type=1 0/event=3 0/count=1 0/name=SWITCHES 1/type=1 1/event=2 1/count=10 1/name=FAULTS
run switch_tasks
fold event:SWITCHES
check "the scheduler counted the switches" between "$switches" 10 100
# A preemptible kernel, as the debug one is, can add a switch just outside that count.
check "a context switch belongs to the task that left" \
	between "$(count '^fire;.*;set_order_.*schedule')" "$switches" $((switches + 5 * debug))
check "and to no other" mostly '^fire;.*;set_order_' ';set_order_' 100
check "it keeps its program, except as each of the five exits" between "$(without_program fire)" 0 $((debug ? 60 : 10))
fold event:FAULTS
check "page faults are sampled in user mode" between "$(count '^fire;.*[^]]$')" 15 100
check "taken = stored + lost" balanced

tune 1/enabled=0 0/event=0 0/count=10000 0/name=CLOCK backtrace_depth=1024
run stacks deep 1
check "a storm of interrupts leaves the CPU to its program" run stacks deep 40
check "the event is paused, and resumed" between "$(cat $fs/stats/0/throttled)" 2 1000
check "which shows as time not running" between $((100 * $(noted running_ns.CLOCK) / $(noted enabled_ns.CLOCK))) 5 95
check "taken = stored + lost" balanced

control shutdown
oprofiled --replay=capture --session-dir=replayed
check "a replay knows the events' names" prints 'SWITCHES' opdb dump --session-dir=replayed
check "the module unloads" unload

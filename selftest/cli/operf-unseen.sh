#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# All CPU time of what operf profiles is in the profile: as samples where it may take them, and
# otherwise as rows or tallies that say so.
# shellcheck disable=SC2016 # for inner shells
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/operf.sh
. "$SRC/selftest/lib/operf.sh"

if [ "$(id -u)" -ne 0 ] || [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -ne 2 ]; then
	skip "${0##*/}" "it takes root, and a kernel.perf_event_paranoid of 2"
	exit
fi

NOT_SAMPLED=';\[not sampled\]$' KERNEL=';\[kernel, not sampled\]'
IN_KERNEL='dd if=/dev/zero of=/dev/null bs=1M count=4000 status=none'

# profile root|nobody ARGUMENT...: at a period of a millisecond.
profile() {
	who=$1
	shift
	rm -rf data
	if [ "$who" = root ]; then set -- bin/operf -d data "$@"; else set -- nobody bin/operf -d data "$@"; fi
	"$@" 2>summary || cat summary
	fold
}

# unseen CAUSE: in milliseconds.
unseen() {
	opdb dump --session-dir=data |
		awk -v name="name=unseen_ns.$1" '$1 == "tally" && $3 == name { ns += $2 } END { print ns / 1e6 }'
}

# adds_up MILLISECONDS: the profile and its losses have that time, and a virtual machine's stolen time.
adds_up() {
	between $(($(count '') + $(total lost))) $(($1 * 9 / 10)) $(($1 * 3 / 2))
}

# The milliseconds that "time" has written to ./used, in either mode or in one FIELD.
used() {
	awk "{ print int((${1:-\$1 + \$2}) * 1000) }" used
}

open_to_nobody
cp "$BUILD/programs/short_tasks" bin
cp bin/short_tasks bin/bystander && cp bin/short_tasks bin/steady
cp bin/short_tasks bin/unreadable && chmod 711 bin/unreadable
cp bin/short_tasks bin/setuid && chown 1 bin/setuid && chmod 4755 bin/setuid
PATH=$scratch/bin:$PATH
: >used && chmod 666 used
set -- --events=TIMER:1000000 /usr/bin/time -o used -f '%U %S'

bystander threads 1000000 0 &
bystander=$!
for tasks in threads processes; do
	profile root --callgraph "$@" short_tasks $tasks 600 100
	check "root samples $tasks that are shorter than a period" between "$(count ';in_short_task')" 200 500
	check "and beside such $tasks, a long task keeps its share" between "$(count ';in_long_task')" 70 170
	check "and beside such $tasks, no other program is recorded" never '^(bystander|operf|swapper)'
done
profile root --callgraph --events=TIMER:1000000 sh -c 'short_tasks threads 100 0; sleep 0.2
	kill -STOP $PPID; sleep 1.5; steady threads 0 100; kill -CONT $PPID'
check "of what whole CPUs lose, only the command's samples count" adds_up 165
kill $bystander

profile root "$@" sh -c 'setuid threads 0 300; :'
check "root samples a set-user-ID program" between "$(count '^setuid;in_long_task')" 200 450
check "and is not told to be root" test "$(wc -l <summary)" = 1

: >hold
short_tasks threads 600 0 &
subject=$!
eventually test -e ready && rm -r data hold && begin --frequency=1000 --pid=$subject
: >go
wait $subject "$operf"
fold
check "root samples the short threads of a running process" between "$(count ';in_short_task')" 200 500

for tasks in threads processes; do
	profile nobody --callgraph "$@" short_tasks $tasks 600 100
	check "for a user, short $tasks are a row under their program" \
		between "$(count "^short_tasks$NOT_SAMPLED|^short_tasks;.*in_short_task")" 230 600
	check "and with such $tasks the profile adds up to the CPU time" adds_up "$(used)"
done
check "operf says how much it did not sample" grep -Eq ', [1-9][0-9]{2} ms of CPU time not sampled' summary

profile nobody "$@" sh -c "$IN_KERNEL; steady threads 0 200; short_tasks processes 200 0"
check "a user's profile of several programs adds up to the CPU time" adds_up "$(used)"
check "kernel time is a row under the program that used it" mostly "^dd$KERNEL" '^dd;' 70
check "and not under one that ran in user space" mostly '^steady;in_long_task' '^steady;' 70
check "time in short processes is not charged to their shell" between "$(count '^sh;')" 0 30

rm -rf data
nobody bin/operf -d data --events=TIMER:1000000,TASK_CLOCK:250000 short_tasks threads 400 0 2>summary
fold event:TASK_CLOCK
check "an event that reaches short tasks does not have them as a row too" \
	mostly ';in_short_task' ";in_short_task|$NOT_SAMPLED" 65

# On one CPU, which is not that of the tasks' clocks, the kernel swaps the events of parent and child.
last_cpu=$(sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)
profile nobody "$@" taskset -c "$last_cpu" sh -c 'for round in 1 2 3 4 5 6 7 8; do
	i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done; sleep 0.01; done'
check "a process's time is not counted again under its relatives" \
	between "$(count '^time;')" 0 25

profile nobody "$@" sh -c "steady threads 0 1; exec $IN_KERNEL"
check "kernel time after an exec is the new program's" mostly "^dd$KERNEL" '' 70

# shellcheck disable=SC2086 # several words
profile nobody --events=TIMER:1000000:0:0:1 $IN_KERNEL
check "a mode that the user left out is no row" between "$(count "$KERNEL|$NOT_SAMPLED")" 0 30

profile nobody --events=PAGE_FAULTS:10 /usr/bin/time -o used -f '%U %S' sh -c "$IN_KERNEL; $IN_KERNEL"
check "beside an event that is not time, kernel time is stated as time" \
	between "$(unseen kernel)" $(($(used '$2') * 8 / 10)) $(($(used) + 30))
check "and is not among the counts" equal "$(($(count '^dd;') > 0)) $(count 'not sampled')" '1 0'
profile nobody --events=PAGE_FAULTS:100 short_tasks processes 600 0
check "and so is the time of short tasks" between "$(unseen brief)" 150 900

profile nobody --callgraph --events=TIMER:1000000 sh -c 'kill -STOP $PPID; steady threads 0 600; kill -CONT $PPID'
check "lost samples are not counted again as unseen time" adds_up 600
check "though most were lost" between "$(total lost.overflow)" 300 900

LATE='kill -STOP $PPID; (sleep 1; kill -CONT $PPID) & exec'
profile nobody --events=TIMER:1000000 sh -c "$LATE steady threads 0 100"
check "a program that is gone before its samples are read is counted once" adds_up 105
check "and under its name" never '^\[unnamed\]'

for program in unreadable:'is not readable by you' setuid:'is set-user-ID'; do
	name=${program%%:*}
	profile nobody --events=TIMER:1000000 "$name" threads 0 100
	check "a user is told why '$name' cannot be sampled" grep -q "^operf: $name ${program#*:}," summary
	check "and what helps with '$name'" grep -q 'run operf as root$' summary
	check "and has the time of '$name' as a row" between "$(count "^$name$NOT_SAMPLED")" 90 150
done
profile nobody "$@" sh -c 'steady threads 0 100; unreadable processes 200 0; :'
check "a hidden program's children are in its row" between "$(count "^unreadable$NOT_SAMPLED")" 90 400

profile nobody --events=TIMER:1000000 sleep 0.3
check "waiting is not unseen time" between "$(count '')" 0 20

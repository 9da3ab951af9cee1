#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The perf source where it takes a kernel of our own: its settings, its modules and opcontrol.
# vm: icount
# vm: kernels=6.1,6.12
# vm: usually=6.1
# shellcheck disable=SC2016 # for inner shells
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../../lib/check.sh"
# shellcheck source=selftest/lib/operf.sh
. "$SRC/selftest/lib/operf.sh"

setting=/proc/sys/kernel/perf_event
user() {
	nobody prlimit --memlock=0 bin/operf -d theirs "$@"
}

open_to_nobody
echo 2 >${setting}_paranoid
check "paranoid 2 refuses the system" refuses 'paranoid is 2.*perf_event_paranoid=0' user -s true
check "and the kernel alone" refuses 'paranoid is 2.*perf_event_paranoid=1' user -e TIMER:::1:0 true
echo 8 >${setting}_mlock_kb
check "the mlock limit is named" refuses "perf_event_mlock_kb is 8.*'ulimit -l'" user true

# An instruction is a nanosecond, so this is 2000 samples. The smallest ring holds under 400.
echo 40 >${setting}_mlock_kb
check "rings shrink to fit it, and a user is told what is left out" prints 'user space only' \
	user --frequency=10000 sh -c 'kill -STOP $PPID; bin/lives plain 200; kill -CONT $PPID'
rm -r data && mv theirs data
check "overflow is counted" between "$(total lost.overflow)" 1500 2100
check "once" between $(($(total stored) + $(total lost.overflow))) 1900 2200
rm -r data

echo 2000 >${setting}_max_sample_rate
operf -d data --frequency=10000 lives plain 200 2>summary
check "so is throttling" between "$(total lost.throttled)" 1000 2000
check "to within a fifth" between $(($(total stored) + $(total lost.throttled))) 1600 2500
echo 100000 >${setting}_max_sample_rate

export OPROFILE_DAEMONRC="$scratch/daemonrc"
opcontrol --session-dir=data --source=module --event=cycles
check "cycles are refused without a PMU" refuses 'cannot sample CYCLES.*no PMU' opcontrol --start
opcontrol --deinit
check "auto says why it falls back" prints 'using the perf source, since.*lacks CAP_SYS_MODULE' \
	setpriv --bounding-set=-sys_module opcontrol --source=auto --event=TIMER --start-daemon
opcontrol --shutdown >/dev/null
check "auto prefers the module" sh -c 'opcontrol --init && test -e /dev/oprofile/buffer'
opcontrol --deinit

cp "$BUILD/module/$(uname -r)"/selftest/tenant_?.ko .
insmod tenant_a.ko
opcontrol --reset
check "--source=perf starts" opcontrol --source=perf --start
check "without the module" test ! -e /sys/module/oprofile

# work_as TENANT: in its module, under its name. A dump ends a round.
work_as() {
	printf 'as_%s' "$1" >/proc/$$/comm
	echo 1 >"/sys/module/tenant_$1/parameters/work"
	printf test >/proc/$$/comm
	oprofiled --session-dir=data --control=dump
}

work_as a
rmmod tenant_a && insmod tenant_b.ko && work_as b && work_as b
kill -STOP "$(cat data/lock)"
printf as_last >/proc/$$/comm && echo 1 >/sys/module/tenant_b/parameters/work && printf test >/proc/$$/comm
rmmod tenant_b && insmod tenant_a.ko
printf as_a >/proc/$$/comm && echo 1 >/sys/module/tenant_a/parameters/work && printf test >/proc/$$/comm
rmmod tenant_a && insmod tenant_b.ko
printf as_first >/proc/$$/comm && echo 1 >/sys/module/tenant_b/parameters/work && printf test >/proc/$$/comm
kill -CONT "$(cat data/lock)"
opcontrol --shutdown >/dev/null
fold
check "a module from before the start has its names" between "$(count '^as_a;a_work_')" 15 45
check "so has the next one at its address" between "$(count '^as_b;b_work_')" 35 45
check "a module is named up to its unloading" between "$(count '^as_last;b_work_')" 15 25
check "a module is named from its loading" between "$(count '^as_first;b_work_')" 15 25
check "and neither has the other's" never '^as_a;b_work|^as_b;a_work'
check "one that came and went unseen is unknown" between "$(count '^as_a;.*unknown')" 15 45

rm -r data
operf -d data sh -c 'echo 1 >/sys/module/tenant_b/parameters/work' 2>summary
fold
check "a module is named when its samples have waited for kallsyms" between "$(count '^sh;b_work_')" 15 45

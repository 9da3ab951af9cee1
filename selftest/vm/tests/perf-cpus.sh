#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The perf source follows CPUs that come and go, and tasks that change their cgroup.
# vm: kernels=6.12
# shellcheck disable=SC2016 # for inner shells
# vm: no-aslr
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../../lib/check.sh"
# shellcheck source=selftest/lib/profile.sh
. "$SRC/selftest/lib/profile.sh"

# Until some controller is enabled, the kernel has every task in perf's root cgroup.
echo +pids >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/moved
cpu=/sys/devices/system/cpu/cpu1/online
cp "$BUILD/programs/lives" online && cp online again

# Emulation drops ticks, so this asks only for some sample of the task NAME.
was_sampled() {
	fold && between "$(count "^$1;work")" 1 1000000
}

echo 0 >$cpu
operf --session-dir=data --events=TIMER:2000000:0:0:1 \
	sh -c 'echo 1 >$0 && taskset -c 1 ./online plain 500' $cpu 2>summary
check "a command is followed onto a CPU that was offline" was_sampled online

# QEMU's CPUs are all there from the start, so a file stands in for the list of those present.
unplug() {
	echo 0 >$cpu && echo 0 >present
}

# The recorder sees the CPU in its next round.
cat >plug <<END
echo 0-1 >present && echo 1 >$cpu
for _ in \$(seq 10); do
	taskset -c 1 ./online plain 1000
	! opexport --session-dir=data --format=folded | grep -q '^online;work' || break
done
END
echo 0 >present && mount --bind present /sys/devices/system/cpu/present
for target in --separate-cpu --system-wide; do
	unplug
	operf --session-dir=data --events=TIMER:2000000:0:0:1 $target sh plug 2>summary
	check "operf $target samples a CPU that is plugged in later" was_sampled online
done
umount /sys/devices/system/cpu/present

echo 0 >$cpu
oprofiled --session-dir=data --source=perf --events=TIMER:2000000:0:0:1
oprofiled --session-dir=data --control=reset
oprofiled --session-dir=data --control=start
for name in online again; do
	echo 0 >$cpu
	echo 1 >$cpu
	oprofiled --session-dir=data --control=dump
	sh -c 'echo $$ >/sys/fs/cgroup/moved/cgroup.procs && exec taskset -c 1 ./$0 plain 500' $name
	# Samples that are still unread when a CPU comes online are lost.
	oprofiled --session-dir=data --control=dump
done
oprofiled --session-dir=data --control=shutdown
check "the whole system gains a CPU that comes online" was_sampled online
check "and keeps one that was offline for a moment" was_sampled again
opdb dump --session-dir=data | grep '^ *context' >contexts
check "samples have their cgroup" prints 'comm=online cgroup=/moved ' cat contexts

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# opcontrol with the real driver and daemon: sessions, and when each setting takes effect.
# vm: kernels=6.1,6.12
# vm: usually=6.1
# vm: no-aslr
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../../lib/check.sh"

# Runs PROGRAM, a shell, until the driver has taken another 100 samples.
work() {
	# shellcheck disable=SC2016 # for the inner shell
	"$1" -c '
		taken() {
			sum=0
			for file in /dev/oprofile/stats/cpu*/sample_received; do
				read -r count <"$file" && sum=$((sum + count))
			done
		}
		taken && goal=$((sum + 100))
		while read -r on </dev/oprofile/enable && taken && [ $((on && sum < goal)) = 1 ]; do
			i=0 && while [ $((i += 1)) -lt 1000 ]; do :; done
		done'
}

controls() {
	(cd /dev/oprofile && cat "$@") | xargs
}

lacks() {
	pattern=$1
	shift
	"$@" >listing && cat listing && ! grep -Eq -- "$pattern" listing
}

first="$scratch/it's \$(first)"
mkdir -p /root/.oprofile
printf '%s\n' CHOSEN_EVENTS_0=GLOBAL_POWER_EVENTS:100000:0:1:1 NR_CHOSEN=1 VMLINUX=none \
	BUF_SIZE=8192 CPU_BUF_SIZE=4096 XENIMAGE=none >/root/.oprofile/daemonrc

check "--init loads and mounts" opcontrol --init
check "a saved event of another CPU gives way to the timer, with a note" \
	prints "ignoring the saved event.*GLOBAL_POWER_EVENTS" \
	opcontrol --session-dir="$first" --callgraph=128 --start
check "the settings reach the driver, with a watershed that fits" equal "1 128 8192 2048 4096" \
	"$(controls enable backtrace_depth buffer_size buffer_watershed cpu_buffer_size)"
check "the settings are saved in /etc" grep -x BUF_SIZE=8192 /etc/oprofile/daemonrc
work dash
check "--dump makes the samples readable" opcontrol --dump
check "--no-vmlinux leaves the kernel unnamed" prints no-vmlinux opreport --session-dir="$first"

check "a change while the daemon runs says when it applies" \
	prints "until the daemon next starts.*SESSION_DIR=$scratch/second" \
	opcontrol --session-dir=second --vmlinux=kallsyms -e timer:500000:0:0:1 -c 4
check "--stop still finds the daemon" prints '^Stopping profiling.$' opcontrol --stop
check "--status shows it paused" \
	prints "^Daemon paused: pid $(cat "$first/lock")$" opcontrol --status
check "--save succeeds with a daemon" opcontrol --save=kept
check "the saved session has the samples" prints dash opreport --session-dir="$first" session:kept
check "a name cannot be saved twice" refuses kept opcontrol --save=kept
check "--start resumes" prints '^Profiler running.$' opcontrol --start
check "event and depth apply on resuming" equal "1 500000 0 1 4" \
	"$(controls enable timer/period_ns timer/kernel timer/user backtrace_depth)"
work dash
check "--reset succeeds with a daemon" opcontrol --reset
check "--shutdown ends the daemon" prints '^Killing daemon.$' opcontrol --shutdown
check "it leaves no lock" test ! -e "$first/lock"

# A second session in the same boot, with nothing but busybox.
mkdir applets && busybox --install -s applets
cp /bin/dash wanted
small() {
	PATH=$scratch/applets applets/sh "$BUILD/bin/opcontrol" "$@"
}
check "busybox: --deinit" small --deinit
small --start --event=none --separate=thread,cpu --image=wanted >one 2>&1 &
small --start >two 2>&1
wait
check "busybox: two starts at once make one daemon" equal "1 2" \
	"$(cat one two | grep -c '^Daemon started.$') $(cat one two | grep -c '^Profiler running.$')"
check "busybox: --shutdown" small --shutdown
check "busybox: --reset with no daemon" small --reset
check "it leaves no samples" test ! -e second/samples/current
check "busybox: --start" small --start
work ./wanted
work dash
check "busybox: --deinit ends the daemon and unloads" small --deinit
check "--image keeps its program" prints wanted opreport --session-dir=second
check "--image leaves out the others" lacks dash opreport --session-dir=second
check "--separate reaches the store" prints 'thread,cpu' opdb dump second/samples/current
check "busybox: --save with no daemon" small --save=last
check "that session is kept" test -d second/samples/last
check "the module is gone" test ! -e /sys/module/oprofile

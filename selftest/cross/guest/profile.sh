#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The README's commands on another architecture, and the stacks that they give.
# vm: icount
# vm: no-poison
# shellcheck source=selftest/lib/check.sh
. "$SRC/selftest/lib/check.sh"
# shellcheck source=selftest/lib/profile.sh
. "$SRC/selftest/lib/profile.sh"

chains=$(cd "$BUILD/programs" && echo chain*)

run_chains() {
	for chain in $chains; do
		"$chain" "$1" || return
	done
}

# only_from CALLERS FUNCTION: in the kernel, FUNCTION was seen, and no other function called it.
only_from() {
	[ "$(count ";($1)_\[k\];($2)_\[k\]")" -gt 0 ] &&
		! grep -E "_\[k\];($2)_\[k\]" stacks | grep -Ev ";($1)_\[k\];($2)_\[k\]"
}

# exact PROGRAM PATH: of the samples in the last function of PATH, 95% have this whole stack.
exact() {
	mostly "^$1;[^[]*;main;top;outer;middle;$2$" "^$1;.*${2##*;}$" 95
}

right_or_marked() {
	ours='(bare_leaf|framed_leaf|after_call|brisk|nothing|middle)'
	! grep -E "^$1;.*$ours " stacks | grep -v '\[truncated\]' |
		grep -Ev ';main;top;outer;middle(;(bare_leaf|framed_leaf|(after_call|brisk)(;nothing)?))? '
}

ln -s /var/lib/oprofile data
ip link set lo up
check "opcontrol starts" sh -c 'opcontrol --init && opcontrol --callgraph=64 --event=TIMER:100003 --start'
# A first run gives the daemon the time to make each program's table.
run_chains 3 && detours 3 && syscalls 100 && opcontrol --stop >&2
check "it resets and resumes" sh -c 'opcontrol --reset && opcontrol --start'
check "the workloads run" eval 'run_chains 10 && detours 10 && syscalls 2000 && sleep 0.05'
check "opcontrol stops" opcontrol --stop
opreport -l >report
fold

check "opreport names a program's functions" grep -q ' chain .* framed_leaf$' report
check "and the kernel's" grep -q ' kallsyms .* vfs_read$' report
check "a function has its share of the samples" between "$(count '^chain;.*bare_leaf$')" 90 115

for chain in $chains; do
	check "$chain: a leaf without a frame has its true callers" exact "$chain" bare_leaf
	check "$chain: so has a leaf with a frame" exact "$chain" framed_leaf
	check "$chain: and a function that has made a call" exact "$chain" after_call
	check "$chain: and one in its prologue or epilogue" exact "$chain" brisk
	check "$chain: no stack is wrong" right_or_marked "$chain"
done

check "a stack leads out of a signal's handler" mostly ';main;get_signal;.*;handler$' ';handler$' 95
in_vdso='[^;]*(vdso|__kernel_)[^;]*$'
check "and out of the vdso" \
	mostly ";main;ask_time;.*clock_gettime.*;$in_vdso" "^detours;(.*;)?$in_vdso" 95
check "the idle task's stack is whole" mostly '^swapper(/0)?;[^[].*do_idle' '^swapper.*do_idle' 95
check "the timer's own frames never show" never 'on_expiry|op_sample|hrtimer_interrupt'

grep '^syscalls;' stacks >kept
mv kept stacks
note "$(share '^syscalls;[^[]' .)% of $(count .) stacks of system calls are whole"
check "nine in ten samples in the kernel lead back to main" mostly ';main;.*_\[k\]$' '_\[k\]$'
check "by the right way" mostly ';main;(read_into_new_page;)?read_zeros;.*;ksys_read_' ';ksys_read_' 98
check "no caller of a kernel function is skipped or stale" only_from ksys_read vfs_read
check "nor of one that is called by pointer" only_from vfs_read read_zero
check "nor of one with several" only_from 'vfs_read|rw_verify_area' security_file_permission
check "no kernel frame is doubled" never ';main;.*;([^;]*_\[k\]);\1[; ]'
check "a stack leads through a fault in the kernel" \
	mostly ';read_into_new_page;.*;read_zero_\[k\];.*clear_user.*;handle_mm_fault_' ';handle_mm_fault_'
check "and out of a softirq's stack" mostly ';send_to_self;.*;udp_sendmsg_.*;net_rx_action_' ';net_rx_action_' 95

check "taken = stored + lost" \
	equal $(($(total stored) + $(total lost))) "$(cat /dev/oprofile/stats/cpu0/sample_received)"
check "--deinit unloads" sh -c 'opcontrol --deinit && ! grep oprofile /proc/modules /proc/mounts'

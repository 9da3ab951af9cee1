#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The module walks stock binaries to their root, and no table or stack does it harm.
# vm: icount
# vm: timeout=600
# shellcheck source=selftest/vm/driver.sh
. "$SRC/selftest/vm/driver.sh"
# shellcheck source=selftest/lib/stack_cases.sh
. "$SRC/selftest/lib/stack_cases.sh"

# leave_out PATTERN
leave_out() {
	grep -Ev "$1" stacks >kept
	mv kept stacks
}

# In exec, exit and the calls that change mappings there is no user stack, or it is locked.
changing='(execve|do_exit|mmap|munmap|mprotect|mremap|_brk|_clone|fork)[a-z_0-9.]*_\[k\]'

# reaches_root NAME COMM PERCENT COMMAND...: the first run reads the host's files and makes the tables.
reaches_root() {
	name=$1 comm=$2 least=$3
	shift 3
	begin && "$@" >/dev/null && control dump && control reset && "$@" >/dev/null && control shutdown && fold
	leave_out "$changing"
	figure=$(share "^($comm);[^[]" "^($comm);")
	note "$name: $figure% of $(count "^($comm);") stacks reach the root"
	check "$least% of the stacks of $name reach the root" between "$figure" "$least" 100
}

load && tune backtrace_depth=512

# The first runs make the tables.
stack_cases_script 100 >cases
begin && unwound vdso 20 && unwound_debug libc 20 && unwound32 vdso 20 && control dump
unwound32 vdso 20 && control reset && sh cases
control shutdown && fold
leave_out "$changing|;_dl_|;dl_main"
check_stack_cases
check "500 frames are walked" stack_has_depth tall 500
check "and a stack of 160 KiB" stack_has_depth deep 41

tune timer/period_ns=$brisk
if [ $debug = 1 ]; then
	skip "the stacks of python3, xz and gcc" "too slow on this kernel"
else
	reaches_root python3 python3 99 /usr/bin/python3 -S -c '
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
print(sorted(map(fib, range(23)), key=str))'
	head -c 60000 /usr/bin/bash >input
	reaches_root xz xz 99 xz -c input
	reaches_root gcc 'gcc|cc1|as' 97 gcc -O2 -D_GNU_SOURCE -I"$SRC" -c "$SRC/selftest/programs/stacks.c" -o /tmp/stacks.o
fi

shares 100000 &
runner=$!
until [ "$(cat /proc/$runner/comm)" = shares ] && grep -q libc /proc/$runner/maps; do :; done
begin && sleep 0.05 && kill $runner && control shutdown && fold
check "a program that was already running has whole stacks from the start" \
	mostly '^shares;_start;.*;main;(fifty|lesser;thirty|lesser;twenty)$' '^shares;.*(fifty|thirty|twenty)$' 100

tune timer/period_ns=$((brisk / 2))
begin && stacks wild 5 && control dump && stacks wild 50 && control shutdown && fold
check "wild stacks are marked" mostly '^stacks;\[truncated\];.*with_frame_pointer$' '^stacks;.*with_frame_pointer$' 50
check "each truncated stack is counted by its reason" \
	equal "$(cat $fs/stats/bt_lost_* | awk '{ n += $1 } END { print n }')" "$(stat_sum backtrace_aborted)"

# The C library's table alone takes about 135 KiB.
tune unwind_memory=200000 timer/period_ns=$((brisk * 2))
begin
for copy in $(seq $((debug ? 3 : 12))); do
	cp "$BUILD/programs/shares" "copy$copy" && "./copy$copy" 1
done
control dump
note "$(stat_sum unwind_bytes) bytes of tables are held, $(stat_sum unwind_evicted) were evicted"
check "tables stay within unwind_memory" between "$(stat_sum unwind_bytes)" 2048 200000
check "by eviction" between "$(stat_sum unwind_evicted)" 1 100000
control reset && ./copy1 300 && control shutdown && fold
check "and an evicted one comes back" between "$(count '^copy1;.*;main;fifty$')" 20 100000
check "closing the buffer frees them" equal "$(stat_sum unwind_bytes)" 0

tune backtrace_depth=1024 timer/period_ns=$((brisk / 2)) timer/kernel=0
check "random tables on random stacks are survived" \
	prints '^[1-9][0-9]{2,} accepted, [1-9][0-9]+ refused' hostile_tables 99 600
note "$(cat "$scratch/.output"); $(stat_sum sample_received) samples"
check "and were walked with" between "$(stat_sum bt_lost_bad_frame)" $((20000000 / brisk)) 100000
check "the module unloads" unload

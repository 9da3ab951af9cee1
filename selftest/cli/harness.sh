#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The test machinery passes results on unchanged, and fails when it should.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

# guest SCRIPT-TEXT [OPTION]...: leaves the results in out, err and $ended.
guest() {
	printf '%s\n' "$1" >script
	shift
	"$SRC/selftest/vm/run" "$@" script "it's two" '' >out 2>err
	ended=$?
}

# A kernel's first use tells of its download.
"$SRC/selftest/vm/fetch-kernel" 6.12 "$BUILD/kernels/6.12"

head -c 300000 /dev/urandom >bytes
# shellcheck disable=SC2016 # the guest expands it
guest 'cat bytes; printf "[%s]" "$@" "$(id -u)" >/dev/stderr; rm bytes; sleep 999 & exit 42'
check "a script's exit status comes back, though it left a process running" equal "$ended" 42
check "its standard output comes back byte for byte, and the host's files stay" cmp out bytes
check "its standard error comes back apart" equal "$(cat err)" "[it's two][][0]"

guest 'echo before; echo c >/proc/sysrq-trigger'
check "a panic fails the run" equal "$ended" 125
check "a panic shows the kernel's log" grep -q 'Kernel panic' err
check "output from before a panic is kept" equal "$(cat out)" before

guest 'echo "<3>BUG kmalloc-8: Poison overwritten" >/dev/kmsg'
check "a fault in the kernel's log fails a script that succeeds" equal "$ended" 125

guest 'echo b >/proc/sysrq-trigger'
check "a guest that ends with no result fails" equal "$ended" 125

guest 'sleep 999' --timeout 3
check "a hang fails the run" equal "$ended" 124

layouts='for run in 1 2; do grep stack /proc/self/maps; done | sort -u | wc -l'
guest "$layouts"
check "a guest's programs are at random addresses" equal "$(cat out)" 2
guest "$layouts" --no-aslr
check "with --no-aslr they are at fixed ones" equal "$(cat out)" 1

# total SCRIPT-TEXT: the runner's exit status and last line, for such a test.
total() {
	printf '%s\n' "$1" >test.sh
	"$SRC/selftest/run" test.sh >out 2>&1
	echo "$? $(tail -1 out)"
}

check "passes and skips are counted" \
	equal "$(total 'echo ok - a; echo "ok - b # SKIP why"')" "0 1 passed, 0 failed, 1 skipped"
check "a failed check fails the suite" \
	equal "$(total 'echo ok - a; echo not ok - b')" "1 1 passed, 1 failed"
check "a test that dies has failed" equal "$(total 'echo ok - a; kill -9 $$')" "1 1 passed, 1 failed"

# oops TRAP BYTE: a test that dies so the first time, as vm/run would report it, and then passes.
oops() {
	rm -f tried
	total "[ -f '$PWD/tried' ] && echo ok - a && exit
		touch '$PWD/tried'
		printf '[ 1.0] Oops: $1: 0000 [#1] SMP\\n[ 1.1] Code: 00 $2 <d4> 01\\n' >&2
		exit 125"
}

check "a breakpoint that only the emulator saw gets a second run" equal "$(oops int3 e9)" "0 1 passed, 0 failed"
check "which is said" grep -q 'run again' out
check "a real breakpoint gets none" equal "$(oops int3 cc)" "1 0 passed, 1 failed"
check "nor does another oops" equal "$(oops 'invalid opcode' e9)" "1 0 passed, 1 failed"
check "a test that checks nothing has failed" equal "$(total :)" "1 0 passed, 1 failed"
check "a test that stops short of its plan has failed" \
	equal "$(total 'echo 1..2; echo ok 1')" "1 1 passed, 1 failed"

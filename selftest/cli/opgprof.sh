#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What gprof makes of opgprof's files.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"

gprof=gprof

# program COMPILER: gprof gives no samples to the last function of a file, as a rule _fini.
program() {
	echo 'void leaf(void) {} void middle(void) { leaf(); } void outer(void) { middle(); }
		void last(void) {}' |
		"$1" -x c - -static -nostdlib -Wl,-e,outer,-Ttext-segment=0x10000 -o prog
	leaf=$(offset_of prog leaf) middle=$(offset_of prog middle) outer=$(offset_of prog outer)
}

# totals SESSION [OPTION...]: "FUNCTION SELF CALLEES CALLS" from gprof's call graph.
totals() {
	opgprof "session:$1" "${2--t0}" && "$gprof" -b -q prog gmon.out |
		awk '/^\[/ { print $(NF - 1), $3 + 0, $4 + 0, NF == 7 ? $5 : 0 }' | sort
}

stacks() {
	o=p+$((outer + 4)) m=p+$((middle + 4)) l=p+$((leaf + 4))
	record "$1" <<-END
		sample 200000 root $o $m $l
		sample 74 root $o $l
		sample 85 root $o $m
		sample 24 root $o
		gone c /lib/libc.so
		sample 900 root $o $m c+0x100
	END
}

cat >whole <<END
leaf 200074 0 200074
middle 85 200000 200085
outer 24 200159 0
END
program gcc
stacks current
check "shares and arcs are right, also past 16 bits" equal "$(totals current 2>/dev/null)" "$(cat whole)"
check "--threshold" equal "$(totals current -t1 2>/dev/null | xargs)" "leaf 200074 0 200074 middle 0 200000 200000 outer 0 200074 0"
check "--output-filename" opgprof -o other
check "is written" test -s other
check "an unwritable file is named" refuses 'cannot write to no/where' opgprof -o no/where
check "an image without symbols is refused" refuses 'no sample of /lib/libc.so' opgprof /lib/libc.so

echo "sample $((1 << 40)) flat p+$leaf
sample $((1 << 38)) flat p+$outer" | record huge
check "counts past gprof's are scaled, and it says so" prints 'stands for 4097 samples' opgprof session:huge
check "which keeps the shares" prints '^ 80.00 .* leaf' gprof -b -p prog gmon.out

record several <<END
sample 1 flat p+$leaf
file q /opt/second prog
context /opt/second second
sample 1 flat q+$leaf
event CYCLES 5000
sample 1 flat q+$leaf
END
check "two events are not added up" refuses 'one event.*CYCLES' opgprof session:several /opt/second
check "nor two programs" refuses 'one image.*/opt/second' opgprof session:several event:TIMER
check "but one can be named" opgprof session:several /opt/prog

printf '.globl leaf, outer\nleaf: nop; nop; ret\nouter: nop; nop; ret\n.size outer, 3\nnop\n' |
	gcc -x assembler - -static -nostdlib -Wl,-e,outer,-Ttext-segment=0x10000 -o prog
printf 'sample 3 flat p+0x1002\nsample 1 flat p+0x1003\nsample 9 flat p+0x1006\n' | record odd
check "nameless code is left out, and it says so" prints 'left out 9 of the 13 samples' opgprof session:odd
check "a function keeps the byte before its neighbour" prints '^ 75.00 .* leaf' gprof -b -p prog gmon.out

for triplet in powerpc-linux-gnu arm-linux-gnueabihf aarch64-linux-gnu; do
	if ! command -v "$triplet-gcc-12" >/dev/null; then
		skip "$triplet" "there is no compiler for it"
		continue
	fi
	program "$triplet-gcc-12"
	stacks "$triplet"
	gprof=$triplet-gprof
	check "$triplet" equal "$(totals "$triplet" 2>/dev/null)" "$(cat whole)"
done

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The formats for other tools, as those tools read them; and how opexport chooses among formats.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"

view() {
	python3 "$SRC/selftest/cli/exports.py" "$1"
}

# pprof VIEW [ARGUMENT...]
pprof() {
	pprof_view=$1
	shift
	opexport --format=pprof "$@" | gunzip |
		protoc --proto_path="$SRC/tools/opexport" --decode=pprof.Profile pprof.proto |
		view "$pprof_view"
}

speedscope() {
	opexport --format=speedscope "$@" | view speedscope
}

# annotated [OPTION...]: "SAMPLES FUNCTION" for each function of out.callgrind that has any.
annotated() {
	callgrind_annotate --threshold=100 --auto=no --show-percs=no "$@" out.callgrind |
		sed -n 's/^ *\([1-9][0-9]*\)  *[^ ]*:\(.*\) \[.*\]$/\1 \2/p' | LC_ALL=C sort -k2
}

# reported: the same from opreport.
reported() {
	opreport -l --merge=all --no-header | awk '{ print $1, $NF }' | LC_ALL=C sort -k2
}

xpath() {
	xmllint --xpath "$1" out.svg
}

cat >hot.c <<END
static inline __attribute__((always_inline)) void within(void) { asm("mark: .globl mark; nop"); }
void leaf(void) { within(); }
void middle(void) { leaf(); }
void outer(void) { middle(); }
END
gcc -g hot.c -static -nostdlib -Wl,-e,outer,-Ttext-segment=0x10000,--build-id=0xfeedc0de -o hot
leaf=$(offset_of hot leaf) middle=$(offset_of hot middle) outer=$(offset_of hot outer)
mark=$(offset_of hot mark)
strip --strip-symbol=mark hot

mkstore oprofile_data <<END
event TIMER 1000000
context /opt/prog prog 7 8 0
kernel k kallsyms entry read
file p /opt/prog hot
sample 3 root p+$outer k+0 k+0x100
sample 20 root p+$outer p+$middle p+$mark
sample 5 root p+$outer p+$middle p+$middle p+$middle
sample 4 depth p+$middle p+$leaf
context %00 kworker
sample 9 root k+0
END

check "protoc finds opreport's total in pprof, with units and the period" shows pprof totals <<END
cpu 41000000 nanoseconds
period 1000000 nanoseconds
samples $(reported | awk '{ sum += $1 } END { print sum }') count
END
check "... and labels, lines, and inlined frames within one location" shows pprof samples <<END
comm=kworker entry [9, 9000000]
comm=prog,pid=7,tid=8,cpu=0 [truncated];middle@hot.c:3;leaf@hot.c:2 [4, 4000000]
comm=prog,pid=7,tid=8,cpu=0 outer@hot.c:4;entry;read [3, 3000000]
comm=prog,pid=7,tid=8,cpu=0 outer@hot.c:4;middle@hot.c:3;leaf@hot.c:2+within@hot.c:1 [20, 20000000]
comm=prog,pid=7,tid=8,cpu=0 outer@hot.c:4;middle@hot.c:3;middle@hot.c:3;middle@hot.c:3 [5, 5000000]
END
check "... and mappings, the program's first, with build ids and offsets" shows pprof mappings <<END
1 /opt/prog feedc0de $leaf $mark $middle $outer
2 kallsyms - 0x0 0x100
END

opexport -o out.callgrind
reported >rows
check "callgrind_annotate finds opreport's samples in each function" shows annotated <rows
check "... and in all" prints "^41 .*PROGRAM TOTALS" callgrind_annotate out.callgrind
check "... and inclusive costs, in which recursion counts once" shows annotated --inclusive=yes <<END
4 [truncated]
12 entry
9 kworker
24 leaf
29 middle
28 outer
32 prog
3 read
END
callgrind_annotate --show-percs=no out.callgrind >listing 2>&1
check "... and the samples of a line" grep -E "^ *20 +static inline" listing
check "... and the cost of a call on its line" grep -E "^ *25 +=> .*hot.c:middle" listing
opexport --inline -o out.callgrind
check "--inline gives an inlined function its samples" prints "^20 within$" annotated
check "... and a frame" prints "^prog;outer;middle;leaf;within 20$" opexport --format=folded --inline

check "speedscope has each stack with its time" shows speedscope <<END
TIMER kworker;entry 9000000 nanoseconds
TIMER prog;[truncated];middle;leaf 4000000 nanoseconds
TIMER prog;outer;entry;read 3000000 nanoseconds
TIMER prog;outer;middle;leaf 20000000 nanoseconds
TIMER prog;outer;middle;middle;middle 5000000 nanoseconds
END

opexport -o out.svg
frame='//*[. = "leaf in prog (20 samples, 48.78%)"]/following-sibling::*'
check "an SVG frame is as wide as its share" between "$(xpath "string($frame/@width)")" 575 576
check "... and hangs from the root, at the top" equal "$(xpath "string($frame/@y)")" $((56 + 4 * 17))
check "... and the graph says what is truncated" grep "41 samples of TIMER, 4 with truncated" out.svg

mkstore oprofile_data hostile <<END
event TIMER 1000000
context /opt/prog '%20'
kernel k kallsyms '</text><script>&"%5c' '(1) x%0afn=y%1b%ff' $(printf 'é%.0s' $(seq 300))
sample 1 root k+0 k+0x100 k+0x200
END
opexport session:hostile --title='<&]]>' -o out.svg
check "hostile names leave the SVG inert" equal "$(xpath 'count(//*[local-name() = "script"])')" 0
check "... and are its text" equal "$(xpath 'count(//text()[. = "<&]]>" or contains(., "<script>&")])')" 3
hostile='</text><script>&"\\;\(1\) x\\x0afn=y\\x1b\\xff;(é)+ '
check "... and JSON's" prints "$hostile" speedscope session:hostile
check "... and pprof's" prints "$hostile" pprof samples session:hostile
opexport session:hostile -o out.callgrind
check "... and callgrind's" prints '^1 \(1\) x\\x0afn=y\\x1b\\xff$' annotated --inclusive=yes

mkstore oprofile_data events <<END
context /opt/prog prog
file p /opt/prog hot
event TIMER 1000000
sample 1 flat p+$leaf
event TIMER 500000
sample 2 flat p+$leaf
event CYCLES 100000
sample 0x7fffffffffffffff flat p+$middle
END
check "pprof keeps events apart, and costs saturate" shows pprof totals session:events <<END
CYCLES 9223372036854775807 count
CYCLES_samples 9223372036854775807 count
TIMER_1000000 1000000 nanoseconds
TIMER_1000000_samples 1 count
TIMER_500000 1000000 nanoseconds
TIMER_500000_samples 2 count
period 100000 count
END
check "so does speedscope" prints "^TIMER_500000 prog;leaf 1000000 nano" speedscope session:events
opexport session:events event:TIMER -o out.callgrind
check "so does callgrind" shows annotated --show=TIMER_500000 --sort=TIMER_500000 <<END
2 leaf
END
check "an SVG takes one" refuses "choose one of" opexport session:events -o out.svg

echo "sample 1 depth$(printf " p+$leaf%.0s" $(seq 4096))" | record deep
for format in html svg pprof callgrind speedscope; do
	check "$format takes the deepest stack" opexport session:deep --format=$format -o out
	check "... and reports a full disk" refuses "No space" opexport --format=$format -o /dev/full
done

check "the output's ending gives the format, in any case" opexport -o OUT.Speedscope.JSON
check "... as named" prints "kworker;entry" view speedscope <OUT.Speedscope.JSON
check "an ending that does not is refused" refuses "'out.json' does not say" opexport -o out.json
check "a terminal gets no binary" refuses "add --output=FILE.pb.gz" \
	script -qec "opexport --format=pprof" /dev/null
check "only the page compares" refuses "needs --format=html" opexport --diff=deep -o out.svg
check "a missing baseline is named" refuses "absent" opexport --diff=absent -o out.html
mkdir base && cp -R oprofile_data/samples base && rm -r base/samples/current && mv base/samples/deep base/samples/current
check "the baseline can be another session folder" opexport --diff=./base session:deep -o out.html

mkstore oprofile_data arcs <<END
context /opt/prog prog
file p /opt/prog hot
event CYCLES 100000
sample 6 flat p+$leaf
event CYCLES 100000 0 arcs
sample 6 flat p+$middle p+$leaf
END
check "a baseline needs an event in common" refuses "nothing to compare" \
	opexport session:arcs --diff=deep -o out.html
check "arcs are left out, and that is said" shows opexport session:arcs --format=folded <<END
opexport: the original's call graph has arcs but no stacks; exporting flat samples
prog;leaf 6
END

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# opexport --format=oprofile, against a decoder that shares no code with it.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"
# shellcheck source=selftest/lib/legacy.sh
. "$SRC/selftest/lib/legacy.sh"

old_export() {
	opexport --format=oprofile "$@"
}

decodes_as() {
	legacy decode "$1/samples/current" >decoded && [ -s decoded ] && diff "$2" decoded
}

# The original's sessions show an anonymous address as an offset.
details() {
	opreport -d --merge=all "$@" 2>/dev/null | sed 's/^  7f00/  /' | sort
}

compile lib.so -O1
for separate in '' lib,kernel; do
	rm -rf oprofile_data out again
	{
		echo "file p $PWD/prog prog"
		echo "file q $PWD/lib.so lib.so"
		echo "kernel k kallsyms $(seq -s ' ' -f 'function%g' 18)"
		echo "anon a anon 7 0x7f0000000000 0x7f0000002000"
		echo "tally lost.overflow 5"
		legacy invent 1
	} | record current "$separate"
	opdb dump | legacy expect >wanted
	check "an export says what it leaves out" prints 'stacks became arcs' old_export -o out
	check "a second decoder finds each address and arc (separate=$separate)" decodes_as out wanted
	check "read back, it exports again" old_export --session-dir=out -o again
	check "with the same count for each" decodes_as again wanted
	details >native
	details --session-dir=out >exported
	check "and reports the same names and addresses" diff native exported
done
note "$(grep -vc '{cg}' wanted) addresses and $(grep -c '{cg}' wanted) arcs"
check "those reports have names" grep -q function17 exported
check "losses are kept" prints '^ +5 .* lost$' opreport --stats --session-dir=out
check "opimport accepts its abi" opimport -a out/abi -o imported "$(find out -name 'TIMER*' | head -1)"
check "a folder with files is left alone" refuses 'out is not empty' old_export -o out
check "a selection of nothing is refused" refuses . old_export -o nothing tid:99
check "and leaves no folder" test ! -e nothing
old_export -o chosen tid:8 2>/dev/null
grep '\.7\.8\.0 ' wanted >wanted-8
check "the specification selects" decodes_as chosen wanted-8

record versions <<EOF
file now $PWD/prog prog
file then $PWD/prog lib.so
text-copy huge $PWD/prog prog
sample 3 flat now+$leaf
sample 2 flat then+$leaf
sample 1 flat huge+$((middle - 0x1000))
EOF
check "a rebuilt image is set apart" prints 'PATH#VERSION' old_export -o rebuilt session:versions
check "so it gets no name of the new one; a text copy joins its file" \
	prints "^3 leaf,2 $PWD/prog#[0-9a-f]{8},1 middle\$" names --session-dir=rebuilt

record hostile <<EOF
event cpu/event=0x3c,a.b/ 5000000000
context /../{dep}/x x
gone a /../../../../escaped
gone b /a/{dep}/{root}/b/{cg}/c
gone c memfd:jit
gone d /$(printf '%05000d' 0)
anon e ../x}/y 1 0x1000 0x200001000
sample 1 root a+1 b+2 c+3 d+4 e+0x1005
sample 1 root a+1 e+0x100001005
event BRANCHES 1 0 branches
sample 1 root a+1 a+2
EOF
old_export -o safe session:hostile 2>said
for what in 'names that cannot' 'count was cut' 'arcs more than 4 GiB' 'branch records' 'speak of the timer'; do
	check "it tells: $what" grep "$what" said
done
check "no name leaves the store" equal "$(find . -name escaped | grep -vc '^./safe/samples/current/{root}/')" 0
check "and each file can be read" prints '^ +2 .* stored$' opreport --stats --session-dir=safe

record counted <<EOF
property cpu_type x86-64/family10
event IBS_OP_ALL 100000
sample 1 flat p+$leaf
EOF
old_export -o counted session:counted 2>/dev/null
check "a listed event keeps its CPU type and number" prints 'cpu_type=35 event=61696 um=0 count=100000 ' \
	legacy header "$(find counted -name 'IBS_OP_ALL.*')"

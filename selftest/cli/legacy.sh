#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Reports and opimport on sessions of the original OProfile, which legacy.py writes.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"
# shellcheck source=selftest/lib/legacy.sh
. "$SRC/selftest/lib/legacy.sh"

app="{root}$PWD/prog" prog=$(own "{root}$PWD/prog")
anon='{anon:anon}/42.0x7f0000001000.0x7f0000003000'
vmlinux vmlinux && touch -d "@$MTIME" vmlinux

layouts=$(for version in 0x11 0x12 0x13; do for abi in lp64 i386 eabi; do
	echo "$version,$abi,< $version,$abi,>"
done; done)
for layout in $layouts; do
	version=${layout%%,*} order=${layout##*,} abi=${layout#*,}
	form="version=$version abi=${abi%,*} order=$order mhz=1200 cpu_type=$((version < 0x13 ? 75 : 63))"
	at=$layout/samples/current
	echo "$at/$prog/$TIMER $form mtime=$MTIME $leaf:4000000000 $middle:3 $leaf:4000000000 $outer:0"
	echo "$at/$(own "{root}$PWD/vmlinux")/$TIMER $form mtime=$MTIME kernel=1 0x21:2"
	echo "$at/$prog/{cg}/{root}$PWD/vmlinux/$TIMER $form mtime=$MTIME cg_kernel=1 $((middle + 5 << 32 | 0x21)):2"
done | legacy write layouts

reads_alike() {
	opreport -c --session-dir="layouts/$1" >graph 2>&1 && cat graph &&
		grep -q 'Ivy Bridge\|ivybridge' graph && grep -q '1200 MHz' graph &&
		grep -Eq '^8000000000 .* leaf$' graph && grep -Eq '^ +2 +100.000 .* middle$' graph &&
		grep -Eq '^2 .* late$' graph
}
for layout in $layouts; do
	check "version, layout and byte order $layout" reads_alike "$layout"
done

foreign="layouts/0x11,i386,>/samples/current/$prog/$TIMER"
printf 'SIZEOF_STRUCT_OPD_HEADER   76\r\n\r\nlittle_endian\t0\r\n' >abi
mkdir -p "imported/samples/current/$prog"
check "opimport converts a file" prints 'version 0x11, big-endian' \
	opimport -V -a abi -o "imported/samples/current/$prog/$TIMER" "$foreign"
check "with its counts" shows legacy decode imported/samples/current <<EOF
$prog/$TIMER $leaf 8000000000
$prog/$TIMER $middle 3
EOF
check "and today's number for its CPU" prints "cpu_type=63 .* mhz=1200.0 mtime=$MTIME " \
	legacy header "imported/samples/current/$prog/$TIMER"
check "it refuses another machine's abi" refuses 'little-endian with a header of 72 bytes, but abi says big' \
	opimport -a abi -o out "imported/samples/current/$prog/$TIMER"
check "unless forced" opimport -f -a abi -o out "imported/samples/current/$prog/$TIMER"
check "it refuses what is no sample file" refuses 'prog: it is not a sample file' opimport -o out prog

old stale <<EOF
$prog/$TIMER mtime=$((MTIME + 1)) $leaf:5
$(own '{root}/gone/lib.so')/$TIMER mtime=$MTIME 0x10:1 0x20:1
EOF
check "a file with another mtime gives no name, and a missing one a single row" \
	equal "$(names --session-dir=stale)" "5 prog+$leaf,2 /gone/lib.so"
check "the report says how to accept it" prints 'time of modification.*--image-path' opreport -l --session-dir=stale
check "which gives names" equal "$(names --session-dir=stale -p "$PWD")" "5 leaf,2 /gone/lib.so"

old kernel <<EOF
$(own '{root}/proc/kallsyms')/$TIMER kernel=1 mtime=$MTIME 0x110:9 0x210:8
$(own '{kern}/no-vmlinux')/$TIMER kernel=1 0xffffffff81001234:7
$(own '{kern}/my_mod')/$TIMER kernel=1 1:6
EOF
mkdir -p symbols/drivers && kallsyms >symbols/kallsyms
echo 'int probe(void) { return 0; }' | gcc -x c -c - -o symbols/drivers/my-mod.ko
check "the running kernel does not lend its names" \
	equal "$(names --session-dir=kernel)" "17 kallsyms,7 /no-vmlinux,6 my_mod"
check "kallsyms and modules come from --image-path" \
	equal "$(names --session-dir=kernel -p symbols)" "9 schedule,8 idle,7 /no-vmlinux,6 probe"

old jit <<EOF
$app/{dep}/$anon/$TIMER anon=0x7f0000001000 0x3f:3 0x40:2 0x80:1
EOF
check "anonymous memory is charged to its program" prints '6 +100.000 anon \(tgid:42 range:0x7f0000001000-0x7f0000003000\)' \
	opreport --session-dir=jit
jit_object "jit/samples/current/$app/{dep}/{anon:anon}/42.jo"
check "a JIT object names what it covers" \
	equal "$(names --session-dir=jit)" "3 first,2 second,1 range:0x7f0000001000-0x7f0000003000)"

old early <<EOF
$prog/$TIMER mtime=$MTIME $((middle - 0x1000)):4
EOF
check "keys outside the code get no name" equal "$(names --session-dir=early)" "4 symbol)"
touch early/samples/operf.log
check "unless an early operf left out the mapping's offset" equal "$(names --session-dir=early)" "4 middle"

# Its functions lie at 0x1000, 0x2000 and 0x3000, so the key 0x1000 or 0x2000 fits either release.
printf '.balign 4096; .type %s,@function; %s: .cfi_startproc; .skip %s; .cfi_endproc; .size %s,.-%s\n' \
	low low 4096 low low mid mid 4088 mid mid high high 4096 high high | as -o wide.o
ld -e 0 -Ttext-segment=0x10000 wide.o -o wide && touch -d "@$MTIME" wide
wide=$(own "{root}$PWD/wide")

# by_operf DIR <LINES
by_operf() {
	old "$1" && touch "$1/samples/operf.log"
}

echo "$wide/$TIMER mtime=$MTIME 0x1000:4" | by_operf either
check "keys that fit operf 1.3 and 1.4 alike get no names" equal "$(names --session-dir=either)" "4 wide+0x1000"
check "and the report says what would settle it" prints 'operf.release' opreport -l --session-dir=either
echo 1.3.0 >either/samples/operf.release
check "that file does" equal "$(names --session-dir=either)" "4 mid"
printf '%s\n' "$wide/$TIMER mtime=$MTIME 0x1000:4" "$prog/$TIMER mtime=$MTIME $((leaf - 0x1000)):1" | by_operf before
check "another image shows that operf was older" equal "$(names --session-dir=before)" "4 mid,1 leaf"
printf '%s\n' "$wide/$TIMER mtime=$MTIME 0x1000:4" "$prog/$TIMER mtime=$MTIME $leaf:1" | by_operf since
check "or that it was 1.4" equal "$(names --session-dir=since)" "4 low,1 leaf"
echo "$wide/$TIMER mtime=$MTIME 0x2ff9:1 0x2ffa:1 0x2ffb:1" | by_operf padded
check "keys that would lie in padding show that it was older" equal "$(names --session-dir=padded)" "3 high"

# "high" calls "low", whose last instruction calls "mid", and so would return to the start of that.
old noreturn <<EOF
$wide/$TIMER mtime=$MTIME 0x2100:5
$wide/{cg}/{root}$PWD/wide/$TIMER mtime=$MTIME 0x301000002000:5 0x200000002100:5
EOF
touch noreturn/samples/oprofiled.log
check "an arc to the end of a function does not lead to the next" \
	prints '"high",.*"callee",.*"low"' opreport -c --format=csv --session-dir=noreturn

store=lossy/samples/current
old lossy <<EOF
$prog/CYCLES.1000.0.7.8.1 mtime=$MTIME $leaf:90
EOF
mkdir -p $store/stats/cpu0 $store/stats/cpu1
echo 4 | tee $store/stats/cpu0/sample_lost_overflow >$store/stats/cpu1/sample_lost_overflow
printf 2 >$store/stats/lost_no_mapping
mkfifo $store/stats/lost_kernel
check "stats are losses" prints '10 of 100 samples' opreport --session-dir=lossy
check "the file's name selects" equal "$(names --session-dir=lossy event:CYCLES count:1000 tgid:7 tid:8 cpu:1)" "90 leaf"
check "there are no times to select by" refuses 'records no times' opreport --session-dir=lossy --since=yesterday

good=$store/$prog/CYCLES.1000.0.7.8.1 bad=$store/$prog/CYCLES.1000.0.7.9.1
# survives PATTERN: the one bad file is named, the good one reported, and the status 1.
survives() {
	refuses "skipped: .*$1" opreport -l --merge=all --session-dir=lossy && grep -q '^90 .* leaf' "$scratch/.output"
	set -- $?
	rm -f "$bad"
	return "$1"
}
# overwrite OFFSET BYTES
overwrite() {
	cp "$good" "$bad" && printf %b "$2" | dd of="$bad" bs=1 seek="$1" conv=notrunc status=none
}
head -c 2000 "$good" >"$bad"
check "a truncated file is skipped" survives '7.9.1: it is truncated'
overwrite 4 '\0024'
check "and one of another version" survives 'version 0x14'
overwrite 76 '\0201'
check "and one with too many nodes" survives 'cannot have 129 nodes'
mkfifo "$bad"
check "and a FIFO" survives 'not a regular file'
ln -s .. "$bad"
check "and a link" survives 'it is a link'
truncate -s 100G "$bad"
check "and a huge file" survives 'which is the limit'
bad=$store/$prog/notes.txt && touch "$bad"
check "and a stray file" survives 'notes.txt: its name is not'
mkdir -p "$store/{root}/$(printf '%0250d/' $(seq 20))"
check "and a folder too deep for a path" survives 'too long'

mkdir -p "archive/var/lib" "archive$PWD" && mv imported archive/var/lib/oprofile && mv prog "archive$PWD"
check "an archive of the original's has its images" equal "$(names archive:archive)" "8000000000 leaf,3 middle"

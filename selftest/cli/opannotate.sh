#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# opannotate, on stores that mkstore writes and on one recording.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"

tab=$(printf '\t') escape=$(printf '\033')
mkdir -p tree/src
cat >tree/src/work.s <<END
.globl outer, leaf
leaf:${tab}inc %eax
${tab}jne leaf
${tab}ret
outer:${tab}call leaf
${tab}ret
.include "more.s"
END
printf '.globl cold\r\ncold: ret # \033[2J\377 \r\n' >tree/src/more.s

# assemble [FLAG...]
assemble() {
	(cd tree/src && gcc -g "$@" work.s -static -nostdlib -Wl,-e,outer,-Ttext-segment=0x10000 -o ../../prog)
}

# The listing, without its preamble and the spaces that end lines.
body() {
	opannotate "$@" >listing && sed '1,/^ \*\/$/d; s/ *$//' listing
}

samples="sample 60 flat p+0x1000
sample 25 flat p+0x1002
sample 10 flat p+0x1005
sample 5 flat p+0x100b"
assemble -fdebug-prefix-map="$PWD/tree=/gone/project"
echo "$samples" | record current

check "a moved tree is found by the end of its paths" shows body -s -d tree <<END
/*
 * Total samples for file : "/gone/project/src/work.s"
 *
 *     95 95.0000
 */


               :.globl outer, leaf
    60 60.0000 :leaf:${tab}inc %eax /* leaf total:     85 85.0000 */
    25 25.0000 :${tab}jne leaf
               :${tab}ret
    10 10.0000 :outer:${tab}call leaf /* outer total:     10 10.0000 */
               :${tab}ret
               :.include "more.s"
/*
 * Total samples for file : "/gone/project/src/more.s"
 *
 *      5  5.0000
 */


               :.globl cold
     5  5.0000 :cold: ret # \\x1b[2J\\xff  /* cold total:      5  5.0000 */
END
check "the preamble says what was counted" prints '^ \* Profiling through timer' cat listing
check "the summary has the hottest lines first" shows body --summary -t 10 -d tree <<END
    60 60.0000 :tree/src/work.s:2: leaf:${tab}inc %eax
    25 25.0000 :tree/src/work.s:3: jne leaf
    10 10.0000 :tree/src/work.s:5: outer:${tab}call leaf
END
check "instructions go with their lines" shows body -s -a -d tree -e cold <<END
               :
               :/opt/prog:
               :00011000 <leaf>: /* leaf total:     85 89.4737 */
               :leaf:${tab}inc %eax /* work.s:2 */
    60 63.1579 :   11000:${tab}inc    %eax
               :${tab}jne leaf /* work.s:3 */
    25 26.3158 :   11002:${tab}jne    11000 <leaf>
               :${tab}ret /* work.s:4 */
               :   11004:${tab}ret
               :
               :00011005 <outer>: /* outer total:     10 10.5263 */
               :outer:${tab}call leaf /* work.s:5 */
    10 10.5263 :   11005:${tab}call   11000 <leaf>
               :${tab}ret /* work.s:6 */
               :   1100a:${tab}ret
END

# lists EXPECTED OPTION...: the functions that have totals.
lists() {
	lists_expected=$1
	shift
	equal "$(opannotate -d tree "$@" | sed -n 's|.*/\* \(.*\) total:.*|\1|p' | xargs)" "$lists_expected"
}
check "--threshold" lists "leaf outer" -s -t 10
check "--include-file" lists cold -s --include-file='nothing,*/src/m*'
check "--exclude-file, by base name" lists cold -a --exclude-file=work.s
for params in -Mintel '-M intel' -d,-M,x86-64,intel --disassembler-options=intel; do
	check "--objdump-params=$params" prints 'inc +eax' opannotate -a --objdump-params="$params"
done
check "raw bytes" prints "11000:${tab}ff c0 " opannotate -a --objdump-params=--show-raw-insn
check "line numbers" prints ':/\* /gone/project/src/work.s:5 ' opannotate -a --objdump-params=-l

while IFS='|' read -r pattern options; do
	# shellcheck disable=SC2086 # several options
	check "refused: $options" refuses "$pattern" opannotate $options
done <<END
choose a listing|
'--reloc' has no counterpart|-a --objdump-params=--reloc
only to --assembly|-s --objdump-params=-l
redirect standard output|-a -o out
needs --search-dirs|-s -b /gone
threshold of 90%|-s -t 90
chosen files|-s --include-file=none.c
END

check "a missing file is named" prints 'no text for /gone/project/src/work.s: it was not found' opannotate -s
check "and its lines are listed by number" prints '^    25 25.0000 :<line 3>$' opannotate -s
mkdir -p decoy/project/src decoy/src root/gone/project/src fifo
echo short >decoy/src/work.s
printf '\nlong\n' >decoy/project/src/work.s
printf '\nrooted\n' >root/gone/project/src/work.s
mkfifo fifo/work.s
truncate -s 65M fifo/more.s
check "the longest ending wins" prints '60.0000 :long' opannotate -s -d tree,decoy
check "a line that the file lacks is not dropped" prints '25.0000 :<line 3, past the end' opannotate -s -d decoy
check "--base-dirs says which ending" prints '60.0000 :leaf:' opannotate -s -d tree,decoy -b /gone/project/
check "--root" prints '60.0000 :rooted' opannotate -s --root=root
check "a FIFO is not opened" prints 'work.s: it is not a regular file' opannotate -s -d fifo
check "nor a huge file read" prints 'more.s: it is larger than 64 MiB' opannotate -s -d fifo
check "a guess is said to be one" prints 'is gone; showing src/work.s' \
	env -C tree opannotate -s --session-dir=../oprofile_data

# in_terminal VARIABLE=VALUE: how many lines have an escape sequence.
in_terminal() {
	env -u NO_COLOR TERM=xterm "$1" script -qec "opannotate -s -d tree" /dev/null </dev/null | grep -c "$escape"
}
check "hot lines are coloured on a terminal" equal "$(in_terminal A=1)" 6
check "but not with NO_COLOR" equal "$(in_terminal NO_COLOR=1)" 0

check "--output-dir" opannotate -s -d tree -o out
check "replaces its own listings" opannotate -s -d tree -o out -i leaf
check "which keep the source's line numbers" prints '^3: +25 29.4118 :' grep -n jne out/gone/project/src/work.s
check "it does not write over a source" refuses 'work.s: it exists, and is not a listing' opannotate -s -d tree -o root
check "which is intact" equal "$(xargs <root/gone/project/src/work.s)" rooted
mkdir linked elsewhere && ln -s ../elsewhere linked/gone
check "nor follow a link" refuses 'cannot write linked/gone' opannotate -s -d tree -o linked
check "to write elsewhere" rmdir elsewhere
assemble -fdebug-prefix-map="$PWD/tree=../x/../../up"
echo "$samples" | record climbing
opannotate -s -d tree -o deep/er/out session:climbing
check "nor climb out of its folder" equal "$(find . -path '*/up/*' -name work.s)" ./deep/er/out/up/src/work.s

record columns <<END
sample 1234567 flat p+0x1000
event CYCLES 5000
sample 3 flat p+0x1000
sample 1 flat p+0x1003
END
check "each event has a column, and a sample within an instruction counts" shows body -a session:columns <<END
                               :
                               :/opt/prog:
                               :00011000 <leaf>: /* leaf total:      4 100.000 1234567 100.000 */
     3 75.0000 1234567 100.000 :   11000:${tab}inc    %eax
     1 25.0000       0       0 :   11002:${tab}jne    11000 <leaf>
                               :   11004:${tab}ret
END

record kernel <<END
kernel k kallsyms idle %1b[2Jevil
sample 7 flat k+0x108
END
check "code that cannot be had is listed by address" prints '^     7 100.000 :     108:$' opannotate -a session:kernel
check "under a harmless name" prints '<\\x1b\[2Jevil>' opannotate -a session:kernel
check "and without lines, --source says what to do" refuses 'compile with -g' opannotate -s session:kernel

cat >foreign.c <<END
volatile int sink;
__attribute__((noinline)) int leaf(int n) { return n > sink ? sink : n * 0x12345678; }
void outer(void) { for (int i = 0; i < sink; i++) sink = leaf(i) ?: 3; }
END

# Without comments, and without the nearest name that objdump gives to a page of data.
instructions() {
	sed -n "s/^[^:]*:* \{1,8\}\([0-9a-f]*:$tab\)/\1/p" |
		sed "/adrp/s/<.*//; s/\(^[^<]*\)[@#/].*/\1/; s/[ $tab]*\$//"
}

# disassembles COMPILER OBJDUMP [FLAG...]: both functions, as objdump does.
disassembles() {
	compiler=$1 objdump=$2
	shift 2
	"$compiler" -O2 -fno-pie -static -nostdlib -Wl,-e,outer,-Ttext-segment=0x10000 "$@" foreign.c -o prog
	rm -rf oprofile_data/samples/foreign
	for function in leaf outer; do
		"$objdump" -z --no-show-raw-insn --disassemble=$function prog
	done | instructions >theirs
	printf 'sample 2 flat p+%d\nsample 1 flat p+%d\n' \
		$(($(offset_of prog leaf) & ~1)) $(($(offset_of prog outer) & ~1)) | record foreign
	opannotate -a session:foreign | instructions | diff theirs - && grep '<leaf' theirs
}

while read -r triplet flags; do
	if command -v "$triplet-gcc-12" >/dev/null; then
		# shellcheck disable=SC2086 # several flags
		check "$triplet $flags" disassembles "$triplet-gcc-12" "$triplet-objdump" $flags
	else
		skip "$triplet $flags" "there is no compiler for it"
	fi
done <<END
x86_64-linux-gnu -m64
x86_64-linux-gnu -m32
aarch64-linux-gnu -mlittle-endian
aarch64-linux-gnu -mbig-endian
arm-linux-gnueabihf -marm -march=armv6+fp
arm-linux-gnueabihf -mthumb
arm-linux-gnueabihf -mthumb -mbig-endian
powerpc-linux-gnu -mbig-endian
powerpc-linux-gnu -mlittle-endian
powerpc64le-linux-gnu -mlittle-endian
powerpc64le-linux-gnu -mbig-endian -mabi=elfv2
END

# The whole loop is on one line, since every interrupt may land on the same instruction of it.
cat >spin.c <<END
static inline void step(volatile long *n) { for (int i = 0; i < 30000000; i++) *n = *n * 3 + 1; }
int main(void) { volatile long n = 0; step(&n); }
END
gcc -O2 -g spin.c -o spin
if operf --session-dir=data --frequency=5000 ./spin 2>refusal; then
	echo 'int main(void) {}' | gcc -g -x c - -o spin
	check "lines outlast a rebuild" prints '[0-9] :static inline void step' opannotate --session-dir=data -s -i main
	rm spin
	check "and the file, as do inlined frames" prints 'spin.c:1, inlined step' opannotate --session-dir=data -s -a -i main
	check "an older source draws no warning" equal "$(opannotate --session-dir=data -s -i main 2>&1 >/dev/null)" ''
	touch -d tomorrow spin.c
	check "a newer one does" prints 'spin.c is newer than the spin that ran' opannotate --session-dir=data -s -i main
	check "and is shown while its lines stay" prints '[0-9] :static inline void step' opannotate --session-dir=data -s -i main
	sed -i '1i /* one more line */' spin.c
	check "but not once they have moved" prints '[0-9] :<line 1>' opannotate --session-dir=data -s -i main
	check "unless its folder is named" prints '[0-9] :/\* one more' opannotate --session-dir=data -s -i main -d .
else
	skip "lines outlast a rebuild" "$(cat refusal)"
fi

# naming FILE: a session of a program whose one line is said to be the first of FILE.
naming() {
	printf '.file 1 "%s"\n.globl outer\nouter: .loc 1 1\nret\n' "$1" |
		gcc -x assembler - -static -nostdlib -Wl,-e,outer,-Ttext-segment=0x10000 -o prog
	rm -r oprofile_data
	printf '%s\n' "event TIMER 1000000" "context $PWD/prog prog" "file p $PWD/prog prog" "sample 1 flat p+0x1000" |
		mkstore oprofile_data current
}

echo hunter2 | tee password >private.c
naming "$PWD/password"
check "a file that is no source code is not shown" prints ':<line 1>' opannotate -s
ln -s password link.c && naming "$PWD/link.c"
check "nor through a link" prints 'not named like source code' opannotate -s
naming "$PWD/private.c"
check "a source file is" prints ':hunter2' opannotate -s
if chmod 600 private.c && chown 54321 prog 2>/dev/null; then
	check "unless the binary's owner may not read it" prints "owner may not read it" opannotate -s
else
	skip "unless the binary's owner may not read it" "that needs root"
fi

mkdir -p moved/src
echo 'void outer(void) {}' >moved/src/main.c
rm prog && (cd moved && gcc -g -fdebug-prefix-map="$PWD=/gone" src/main.c -static -nostdlib -Wl,-e,outer,-Ttext-segment=0x10000 -o ../prog)
echo 'sample 1 flat p+0x1000' | record guessed
check "a guess that has the program's declarations is shown" prints ':void outer' \
	env -C moved opannotate -s --session-dir=../oprofile_data session:guessed
echo 'void another(void) {}' >moved/src/main.c
check "another project's file of that name is not" prints 'nearby has other text' \
	env -C moved opannotate -s --session-dir=../oprofile_data session:guessed

echo 'int outer(void) { return 1; }' >summed.c
clang -gdwarf-5 summed.c -static -nostdlib -Wl,-e,outer,-Ttext-segment=0x10000 -o prog
echo 'sample 1 flat p+0x1000' | record summed
check "a source with the recorded checksum is shown" prints ':int outer' opannotate -s session:summed
sed -i s/1/2/ summed.c
check "and not after an edit within a line" prints 'not the text that the binary' opannotate -s session:summed

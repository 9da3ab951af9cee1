#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# An archive reports the same once everything that it was made from is gone.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"
# shellcheck source=selftest/lib/legacy.sh
. "$SRC/selftest/lib/legacy.sh"

cat >work.c <<EOF
struct shared { long many, fields, make, a, type, worth, sharing; } data;
static long hidden(long x) { return x * data.many; }
long entry(long x) { return hidden(x) + 1; }
EOF

# stripped COMPILER OBJCOPY FILE: with its debug file beside it. Prints the offset of hidden().
stripped() {
	"$1" -g -static -nostdlib -Wl,-e,entry,-Ttext-segment=0x10000,--build-id work.c -o "$3" &&
		cp "$3" twin && dwz -m "$PWD/$3.shared" "$3" twin &&
		"$2" --only-keep-debug "$3" "$3.debug" &&
		"$2" --strip-all --add-gnu-debuglink="$3.debug" "$3" && touch -d "@$MTIME" "$3" &&
		echo $((0x$(nm "$3.debug" | sed -n 's/ t hidden$//p') - 0x10000))
}

everything() {
	opreport -d -g "$@" 2>&1 && opannotate --assembly "$@" 2>&1 | grep -E '^ +[0-9]* .*: +[0-9a-f]+:'
}

# outlives NAME: "NAME.before" is what the archive NAME reports.
outlives() {
	everything "archive:$1" >after
	diff "$1.before" after
}

mkdir bin
at=$(stripped gcc objcopy bin/native)
cp prog bin/unused
record current <<EOF
file n $PWD/bin/native bin/native
file u $PWD/bin/unused bin/unused
kernel k kallsyms schedule idle
context $PWD/bin/native native
tally lost.overflow 1
sample 5000 root n+$at
sample 3000 root n+$at k+0x100
context /opt/prog prog
sample 2000 flat p+$leaf
EOF
everything >all.before
check "oparchive copies a session" oparchive -o all
check "only its maker can read it" equal "$(find all -type d -perm /077)$(stat -c %a all)" 700
check "it leaves a folder with files alone" refuses 'all is not empty' oparchive -o all
check "--list-files names images, debug files and epochs" shows oparchive -l native <<EOF
./oprofile_data/samples/current/0000000001.epoch
$PWD/bin/native
$PWD/bin/native.debug
/usr/lib/debug/.build-id/$(readelf -n bin/native.shared | sed -n 's|.*Build ID: \(..\)\(.*\)|\1/\2|p').debug
kallsyms
EOF
oparchive -o some native && oparchive -o least -x native
check "a specification selects a program" equal "$(names archive:some)" "5000 hidden,3000 idle"
check "and -x its own code" equal "$(names archive:least)" "5000 hidden"
check "the rest counts as filtered" prints '^ +5000 .* filtered' opreport --stats archive:least
check "no other image is copied" equal "$(find least/var/lib/oprofile/images -type f ! -name '*.*' | wc -l)" 2
check "an empty selection is refused" refuses . oparchive -o none comm:nothing
check "and leaves no folder" test ! -e none

foreign=
for target in aarch64 powerpc; do
	if ! command -v "$target-linux-gnu-gcc-12" >/dev/null; then
		skip "an archive from $target" "needs its cross compiler"
		continue
	fi
	offset=$(stripped "$target-linux-gnu-gcc-12" "$target-linux-gnu-objcopy" "bin/$target")
	printf '%s\n' "file f $PWD/bin/$target bin/$target" "sample 7 flat f+$offset" | record "$target"
	everything "session:$target" >"$target.before"
	oparchive -o "$target" "session:$target"
	foreign="$foreign $target"
done

vmlinux bin/vmlinux && touch -d "@$MTIME" bin/vmlinux
mkdir symbols && kallsyms >symbols/kallsyms && cp prog symbols/moved
echo 'int probe(void) { return 0; }' | gcc -x c -c - -o symbols/my_mod.ko
old legacy <<EOF
$(own "{root}$PWD/bin/native")/$TIMER mtime=$MTIME $at:9
$(own "{root}$PWD/bin/vmlinux")/$TIMER mtime=$MTIME kernel=1 0:8
$(own '{root}/proc/kallsyms')/$TIMER kernel=1 0x110:7
$(own '{kern}/my_mod')/$TIMER kernel=1 1:6
$(own '{root}/opt/moved')/$TIMER mtime=$MTIME $leaf:5
{root}/opt/moved/{dep}/{anon:anon}/42.0x7f0000001000.0x7f0000003000/$TIMER 0x40:4
EOF
jit_object 'legacy/samples/current/{root}/opt/moved/{dep}/{anon:anon}/42.jo'
everything --session-dir=legacy -p symbols >original.before
check "it copies a session of the original's" oparchive -o original --session-dir=legacy -p symbols

printf '%s\n' "gone g /gone" "sample 1 flat g+1" | record lacking
check "it says which image it lacks" prints 'left out /gone' oparchive -o lacking session:lacking

rm -r bin symbols legacy oprofile_data prog twin
check "names, lines and assembly need nothing else" outlives all
check "and were there to begin with" grep -q 'work.c:2 .* hidden' after
for target in $foreign; do
	check "nor do those of $target" outlives "$target"
	check "which has lines and instructions" equal "$(grep -Ec 'work.c:2 .* hidden|^ +7 .*(sub|stwu)' after)" 2
done
check "nor do the original's" outlives original
check "which has every kind of name" equal "$(names archive:original)" "9 hidden,8 early,7 schedule,6 probe,5 leaf,4 second"
check "an archive can be archived" oparchive -o second archive:all
cp all.before second.before
check "and loses nothing" outlives second

if [ "$(uname -m)" != x86_64 ] || ! operf true >/dev/null 2>&1; then
	skip "archives of a recording" "needs x86-64 and perf events"
	exit
fi
operf generate jitdump:compiled run:100 >/dev/null 2>&1
check "a recording is archived by time" oparchive -o recent --since='1 hour ago'
check "and not outside its time" refuses 'no samples in that time' oparchive -o old --until='1 hour ago'
check "nor exported" refuses 'no samples in that time' opexport --format=oprofile -o old --until='1 hour ago'
opreport -l -n >recent.before 2>&1
rm -r oprofile_data jit-*.dump
check "it keeps JIT names" prints ' compiled$' opreport -l archive:recent
check "and all others" shows opreport -l -n archive:recent <recent.before

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The image cache under operf: when it is removed, copied, outgrown, or shared with root.
# shellcheck disable=SC2016 # for the inner shells
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

if ! operf true >/dev/null 2>&1; then
	skip "the image cache" "needs perf events"
	exit
fi
chmod 755 .

# build NAME KIB: a program that no other file is the same as, with that much padding.
build() {
	rm -f "$1"
	{ cat "$BUILD/programs/shares" && head -c "$2k" /dev/zero && date +%N; } >"$1" && chmod 755 "$1"
}

# What a recorded shell can call: it waits until the cache has that file's copy.
await='saved() { until [ -e "$(find oprofile_data/images -size "$(wc -c <"$1")c" ! -name "*.*")" ]; do sleep 0.05; done; sleep 0.3; };'

has_names() {
	opreport -l "$@" >report 2>complaints
	cat complaints
	grep -q ' fifty$' report && ! grep -q 'no symbols for' complaints
}

# survives COMMANDS: a recording of them ends well, and has names though its program is gone.
survives() {
	rm -rf oprofile_data && build app 1 && operf -g sh -c "$await $1" && rm -f app && has_names session:current
}

copies_over() {
	find oprofile_data/images -size "+$1k" -size "-$(($1 + 200))k" ! -name '*.*' | wc -l
}

check "a deleted program keeps its names if the cache is emptied at the very end" \
	survives './app 20; saved app; rm app; rm -r oprofile_data/images/*; true'
check "a deleted program keeps its names if the cache's folder is removed" \
	survives './app 20; saved app; rm -r app oprofile_data/images; sleep 0.5'
check "a program that starts after the cache was moved away is saved in the new one" \
	survives 'mv oprofile_data/images moved; ./app 20'
check "a program that starts after the session was removed is saved in the new one" \
	survives 'rm -r oprofile_data; ./app 20'
check "a copy that was overwritten is made again from the original" \
	survives './app 20; saved app; for file in oprofile_data/images/*; do echo mine >"$file"; done 2>&-; true'
check "a recording fails if its cache cannot be made again" refuses 'images was removed while recording' \
	operf sh -c 'sleep 0.1; mv oprofile_data/images away; echo mine >oprofile_data/images'
check "the file that took the cache's name is left alone" equal "$(cat oprofile_data/images)" mine

# generated COMMANDS STEP...: generated code has its name, after the steps and then the commands.
generated() {
	after=$1
	shift
	rm -rf oprofile_data
	operf sh -c 'generate "$@" & wait; rm "/tmp/perf-$!.map"; '"$after" sh map:compiled "$@" &&
		opreport -l | grep ' compiled$' && ! opreport -l | grep 'anon (tgid'
}

if [ "$(uname -m)" = x86_64 ]; then
	check "the names of a finished JIT process outlast the cache's removal" \
		generated 'rm -r oprofile_data/images; true' run:400
	check "the names of a running JIT process outlast the session's removal" \
		generated : run:200 'sh:rm -r oprofile_data; true' run:600
fi

rm -rf oprofile_data
for round in 1 2 3 4; do
	build app 700 && operf ./app 5 2>/dev/null
	[ $round != 1 ] || cp -r oprofile_data/samples/current oprofile_data/samples/first
done
check "only the builds that some session refers to are kept" equal "$(copies_over 700)" 3
check "a saved session has the names of its own build" has_names session:first
check "a session can be copied by a program that follows links" cp -rL oprofile_data copy
rm -r oprofile_data/samples/first
operf true 2>/dev/null && operf true 2>/dev/null
check "a file that is unchanged keeps its copy for the next run" equal "$(copies_over 700)" 1
rm app && operf true 2>/dev/null
check "the copy of a deleted file goes once no session refers to it" equal "$(copies_over 700)" 0

rm -rf oprofile_data
for name in a b c d e; do build $name 900; done
objcopy --only-keep-debug a a.debug && objcopy --strip-all --add-gnu-debuglink=a.debug a && truncate -s 900k a a.debug
objcopy --remove-section=.gnu_debuglink --add-gnu-debuglink=a.debug a && truncate -s 900k a
operf sh -c 'for name in a b c d e; do ./$name 10; done' 2>/dev/null
mv oprofile_data/samples/current oprofile_data/samples/kept
rm a a.debug b c d e
opreport -l session:kept >before 2>&1
for name in f g h i; do build $name 800; done
sleep 1
operf --max-size=4M sh -c 'for name in f g h i; do ./$name 10; done' 2>/dev/null
check "a size limit evicts the binaries of a saved session" equal "$(copies_over 899)" 0
check "the saved session's report stays the same" sh -c 'opreport -l session:kept 2>&1 | diff before -'
check "no assembly is shown for an evicted binary" \
	equal "$(opannotate --assembly session:kept image:b 2>&1 | grep -c 'add  *%al')" 0
oparchive -o archive session:kept >/dev/null 2>&1
check "an archive has the names of evicted binaries" has_names archive:archive
opdb merge -o merged oprofile_data/samples/kept >/dev/null 2>&1
check "a merged session has the names of evicted binaries" has_names --session-dir=merged

rm -rf oprofile_data
build large 1100 && operf --max-size=4M ./large 20 2>/dev/null && rm large
check "a file that is too large gets no copy" equal "$(copies_over 1100)" 0
check "a file that is too large keeps its names" has_names

as_user() {
	setpriv --reuid=54321 --regid=54321 --clear-groups env PATH="$scratch/bin" "$@"
}

mkdir bin home && cp "$BUILD/bin/operf" "$BUILD/bin/opreport" bin && cd home || exit
if ! { chown 54321 . && as_user operf /bin/true; } >/dev/null 2>&1; then
	skip "the cache under sudo" "needs root, and perf events for users"
	exit
fi
rm -r oprofile_data && build own 300 && build secret 600 && chmod 700 own secret && chown 54321 own
SUDO_UID=54321 SUDO_GID=54321 operf -g sh -c './own 10; ./secret 10' 2>/dev/null
check "under sudo, the only copy that stays root's is of what the caller could not read" \
	equal "$(find oprofile_data/images ! -user 54321 ! -name '*.*' -printf '%s')" "$(wc -c <secret)"
chmod 755 secret
as_user operf -g ./secret 20 2>/dev/null && rm secret
check "the user gets names and stacks beside root's private entries" \
	prints 'fifty' as_user opreport -l --callgraph
check "no stack of the user's lacks its table" equal "$(opexport --format=folded 2>/dev/null | grep fifty | grep -vc main)" 0

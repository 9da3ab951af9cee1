#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Code keeps its names when only its file's metadata changes, and never has those of other code.
# shellcheck disable=SC2016 # for inner shells
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/operf.sh
. "$SRC/selftest/lib/operf.sh"

open_to_nobody
cp "$BUILD/programs/meddle" bin
# Only their symbol tables differ: not their size, times, build id or code.
renamed libtenant.so old.so in_old
renamed libtenant.so new.so in_new
touch -d 2020-01-01 old.so new.so

# Returns once operf has caught up with the task that calls it.
cat >caught_up <<'END'
#!/bin/sh
before=$(bin/opexport --session-dir=data --format=folded 2>/dev/null | grep -c '^marker')
ln -sf bin/meddle "marker$before"
until bin/opexport --session-dir=data --format=folded 2>/dev/null | grep -q "^marker$before;"; do
	"./marker$before" own: work:2 && sleep 0.01
done
END
chmod +x caught_up && cp "$BUILD/bin/opexport" bin

# meddling STEP...: records them, as $who, with new copies of the program and of old.so.
meddling() {
	rm -rf data box marker*
	$who sh -c 'mkdir box && cp -p old.so box/lib.so && cp bin/meddle box/program'
	$who sh -c 'RECORDER=$$ exec "$@"' sh bin/operf --session-dir=data --frequency=5000 \
		box/program "$@" 2>summary || cat summary
	fold
}

# whole COMM FUNCTION: the task has samples in the function, and none in a file without names.
whole() {
	between "$(count "^$1;$2\$")" 20 1000000 && never "^$1;(lib\.so|program)\+0x"
}

changes='ln box/$f box/link; chmod 700 box/$f; touch box/$f; rm box/link; mv box/$f box/moved'
stop='kill -STOP $RECORDER' go='kill -CONT $RECORDER'

try_metadata() {
	meddling load:box/lib.so run:./caught_up "run:f=lib.so; $changes" run:./caught_up as:after work:30
	check "$1: a library keeps its names through changes before its first sample" whole after in_old

	meddling load:box/lib.so work:30 run:./caught_up "run:$stop" as:amid work:30 \
		'run:ln box/lib.so box/link; chmod 700 box/lib.so' work:30 'run:touch box/lib.so' \
		work:30 "run:$go" run:./caught_up work:30
	check "$1: and between changes that operf learns of late" whole amid in_old

	meddling load:box/lib.so run:./caught_up "run:$stop" as:before work:30 \
		"run:chmod 700 box/lib.so; mv box/lib.so box/moved; $go"
	check "$1: and when they come between its first sample and the reading of it" whole before in_old

	meddling run:./caught_up "run:$stop" own: as:amid work:30 "run:f=program; $changes" work:30 "run:$go"
	check "$1: a program keeps its names through changes of metadata" whole amid own
}

who=
try_metadata "as the caller"
if [ "$(id -u)" = 0 ] && nobody bin/operf --session-dir=theirs true 2>/dev/null; then
	who=nobody
	try_metadata "as another user"
	who=
fi

for rewrite in 'cat new.so >box/lib.so' 'cp -p new.so box/lib.so' \
	'dd if=new.so of=box/lib.so conv=notrunc status=none; touch -r old.so box/lib.so'; do
	meddling load:box/lib.so as:old work:30 run:./caught_up work:10 as:writer "run:$rewrite" \
		as:new work:30 run:./caught_up work:30
	check "a mapped library has its old names until: $rewrite" between "$(count '^old;in_old$')" 20 1000000
	check "it has its new names after: $rewrite" between "$(count '^new;in_new$')" 20 1000000
	check "neither content has the other's names after: $rewrite" never '^old;in_new|^new;in_old'
done

for fate in 'mv box/lib.so box/moved' 'rm box/lib.so' 'chmod 700 box/lib.so'; do
	for seen in ./caught_up :; do
		meddling "run:$seen" "run:[ $seen != : ] || $stop" load:box/lib.so "run:$seen" "run:$stop" \
			as:old work:20 "run:cp -p new.so box/lib.so; $fate; $go" run:./caught_up
		check "cp -p is not hidden by $fate (after $seen)" never '^old;in_new'
	done
done

set --
for _ in $(seq 10); do
	set -- "$@" load:box/lib.so as:old work:1 unload: 'run:cp -p new.so box/lib.so' \
		load:box/lib.so as:new work:1 unload: 'run:cp -p old.so box/lib.so'
done
meddling "$@"
check "a library that is rewritten between brief loads never has the other's names" \
	never '^old;in_new|^new;in_old'

meddling load:box/lib.so as:old work:30 run:./caught_up as:mover move-library:./new.so as:new work:20 \
	run:./caught_up work:20
check "a library that is moved over another has its own names" between "$(count '^new;in_new$')" 20 1000000
check "a library that is moved over another never swaps names with it" never '^old;in_new|^new;in_old'

for target in load:box/lib.so,in_old own:,own; do
	meddling "${target%,*}" work:10 move-generated: as:new work:20 run:./caught_up work:20 run:./caught_up
	check "generated code that is moved over ${target#*,} is anonymous" between "$(count '^new;anon ')" 20 1000000
	check "generated code that is moved over ${target#*,} never has that name" never "^new;${target#*,}\$"
	meddling "${target%,*}" work:10 move-copy: as:copy work:20 run:./caught_up work:20 run:./caught_up
	check "a copy that is moved over ${target#*,} keeps that name" whole copy "${target#*,}"
	check "a copy that is moved over ${target#*,} costs no samples" never '^copy;anon '
done

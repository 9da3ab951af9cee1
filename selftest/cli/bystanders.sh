#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# No command changes or removes a file that it did not make, whatever that is called.
# In memory, where syncing is free.
export TMPDIR=/dev/shm
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/operf.sh
. "$SRC/selftest/lib/operf.sh"

seeds=4
[ "${THOROUGH:-0}" != 1 ] || seeds=40
cp "$BUILD/programs/shares" program
mkcapture 30 10 8192 "$PWD/program" >capture
mkcapture 12 20000 2000000000 "$PWD/program" >large

bystanders() {
	python3 "$SRC/selftest/cli/bystanders.py" "$@"
}

# stored STORE: a file that only has an epoch's name is reported, and counts for nothing.
stored() {
	opdb check "samples/$1" 2>/dev/null | awk '$1 == "stored" { print $2 }'
}

replay() {
	oprofiled --session-dir=. --replay="$scratch/${capture:-capture}" "$@"
}

# No epoch of its own, since the timer never fires.
idle() {
	operf --session-dir=. --events=TIMER:1000000000:0:0:1 "$@"
}

rotates() {
	replay && idle --append true && equal "$(stored current)" 300 || return
	idle true && equal "$(stored current), $(stored previous)" "0, 300" || return
	replay && replay && ! idle ./absent && equal "$(stored current), $(stored previous)" "600, 300" &&
		idle true && equal "$(stored current), $(stored previous)" "0, 600"
}

saves_and_resets() {
	replay && oprofiled --session-dir=. --control=save:kept && replay && replay &&
		oprofiled --session-dir=. --control=reset &&
		equal "$(stored current), $(stored kept)" "0, 300"
}

keeps_limits() {
	replay --max-age=10min && between "$(stored current)" 100 120 &&
		capture=large replay --max-size=4M &&
		idle --append --max-age=1s --max-size=4M true && equal "$(stored current)" 0
}

is_controlled() (
	export OPROFILE_DAEMONRC="$PWD/daemonrc"
	trap 'opcontrol --shutdown' EXIT
	opcontrol --source=perf --no-vmlinux --session-dir="$PWD" --start-daemon &&
		opcontrol --dump && opcontrol --save=live && opcontrol --reset &&
		prints 'paused: pid [0-9]' opcontrol --status && opcontrol --shutdown &&
		opcontrol --save=alone && opcontrol --reset
)

# Whether they succeed is for other tests to say.
writes_elsewhere() {
	operf --session-dir=. --frequency=20000 --callgraph "$scratch/program" 3 2>/dev/null
	for folder in . samples images; do
		opdb merge -o $folder samples/kept
		oparchive --session-dir=. -o $folder
		opexport --session-dir=. --format=oprofile -o $folder
	done
	opdb merge -o merged samples/kept samples/kept
	oparchive --session-dir=. -o archive
	opexport --session-dir=. --format=oprofile -o exported
	opimport -o out "$(find exported -type f -name '*.all' | head -n 1)"
	opexport --session-dir=. --format=pprof -o out
	opannotate --session-dir=. --source -o .
	opgprof --session-dir=. "$scratch/program"
}

for seed in $(seq $seeds); do
	mkdir "$seed" && bystanders plant "$scratch/$seed" "$seed" && cd "$seed" || exit 1
	check "among a user's files, operf rotates and appends (seed $seed)" rotates
	bystanders plant "$PWD" "again $seed"
	check "a session is saved and reset (seed $seed)" saves_and_resets
	check "--max-age and --max-size are kept (seed $seed)" keeps_limits
	if [ "$(id -u)" = 0 ] && idle --system-wide true 2>/dev/null; then
		check "opcontrol runs a daemon (seed $seed)" is_controlled
	else
		skip "opcontrol runs a daemon (seed $seed)" "it takes root"
	fi
	writes_elsewhere >/dev/null 2>&1
	check "after every command, the user's files are intact (seed $seed)" bystanders verify "$PWD"
	cd .. && rm -rf "$seed"
done

mkdir -p plain/samples && cd plain && replay && echo mine >samples/previous
check "a file in place of samples/previous is named as the obstacle" \
	refuses 'samples/previous: it is a link or a file' idle true
check "and neither it nor the recording is harmed" equal "$(cat samples/previous), $(stored current)" "mine, 300"

left() {
	find samples lock ! -type d 2>/dev/null | sort | xargs
}

# A crash leaves the mark, or else the mode and the size, on what has no content yet.
rm -r samples && mkdir -p samples/current samples/.displaced && replay && idle true
cp samples/previous/0000000001.epoch samples/.displaced
head -c 20 samples/previous/0000000002.epoch >samples/current/0000000002.epoch.tmp
install -m 1600 /dev/null samples/current/0000000003.epoch.1.tmp
install -m 640 /dev/null samples/current/0000000004.epoch.tmp && truncate -s 64K samples/current/0000000004.epoch.tmp
printf 4194304 >lock && chmod 1640 lock
idle true
idle true
check "what a crash left behind is cleared away" equal "$(left)" samples/operf.log

for content in 12345 ''; do
	(umask 027 && printf %s "$content" >lock && rm complete_dump && : >complete_dump)
	replay && idle true
	check "a lock of '$content' and an empty complete_dump, made under umask 027, are the user's" \
		equal "$(cat lock complete_dump 2>&1)" "$content"
	rm -f lock
done

original='samples/current/{root}/bin/p/{dep}/{root}/bin/p'
mkdir -p "$original" samples/current/stats/cpu0 samples/current/stats/throttled
printf 'DAE\n....' >"$original/TIMER.0.0.all.all.all" && : >"$original/TIMER.0.0.all.all.1"
echo 7 >samples/current/stats/cpu0/sample_received && echo mine >"$original/notes"
idle true
check "the original's files are rotated, without a user's among them" equal "$(left)" \
	"$original/notes samples/operf.log $(cd samples/previous && find . -type f | sort | sed 's|^.|samples/previous|' | xargs)"
check "all three of them" equal "$(find samples/previous -type f | wc -l)" 3
idle true
check "and then removed" equal "$(left)" "$original/notes samples/operf.log"

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The daemon with no driver: replays, bad arguments and awkward session folders.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/profile.sh
. "$SRC/selftest/lib/profile.sh"

capture=$SRC/selftest/fixtures/capture-v1/little-endian.capture

# replay FILE [OPTION]...: into an empty ./data.
replay() {
	rm -rf data
	oprofiled --session-dir=data --replay "$@"
}

check "a capture of version 1 replays" replay "$capture"
fold
check "with every sample" equal "$(total stored)" 47
check "and its stacks" equal "$(count '^places;\[truncated\];.*places\+0x[0-9a-f]+;anon \(tgid:171 ')" 32
check "its files are gone, so the report says so" grep -q 'no symbols for /usr/local/bin/places' stacks.err
check "a context has its program, name and cgroup" \
	prints 'executable=/usr/local/bin/places comm=places cgroup=/job tgid=- tid=- cpu=-' opdb dump --session-dir=data
check "a second replay adds to the store" oprofiled --session-dir=data --replay="$capture"
check "in an epoch of its own" prints '^clean: 2 sealed' opdb check --session-dir=data

replay "$capture" --separate-thread=1 --separate-cpu=1 2>/dev/null
check "threads and CPUs can be kept apart" prints 'comm=places .* tgid=171 tid=171 cpu=0' opdb dump --session-dir=data
replay "$capture" --image='pla*' 2>/dev/null
check "--image keeps a program's anonymous code" equal "$(total stored)+$(total filtered)" 32+15

head -c 7005 "$capture" >short
check "a capture that is cut short is named" refuses 'short ends within a record' replay short
check "and kept as far as it goes" between "$(total stored)" 1 46
check "a file that is no capture is refused" refuses 'is no capture' replay "$SRC/COPYING"
{ head -c 24 "$capture" && printf '\2' && tail -c +26 "$capture"; } >later
check "so is one of a later version" refuses 'upgrade oprofile' replay later

check "a bad number is refused" refuses 'epoch-seconds takes seconds from 1' oprofiled --epoch-seconds=0
check "a bad range" refuses 'START below END' oprofiled --kernel-range=2,1
check "a bad topic" refuses "not 'nonsense'" oprofiled --verbose=misc,nonsense
check "a bad request" refuses "not 'restart'" oprofiled --control=restart
check "a vmlinux that is not this kernel" refuses 'not the running kernel' \
	oprofiled --session-dir=data --vmlinux="$BUILD/bin/opdb"
oprofiled --session-dir=data --control=status
check "a request with no daemon gives status 3" equal $? 3

replay "$capture" 2>/dev/null
check "a session can be saved with no daemon" oprofiled --session-dir=data --control=save:kept
check "under a name that is free" refuses 'already exists' oprofiled --session-dir=data --control=save:kept
check "and has no slash" refuses 'cannot name a session' oprofiled --session-dir=data --control=save:../out
check "a user's own lock, held with flock, is no obstacle" \
	flock data/lock oprofiled --session-dir=data --replay="$capture"
printf %s $$ >data/lock
check "a folder that another recorder holds is refused" refuses 'is recording into' \
	flock data/lock oprofiled --session-dir=data --replay="$capture"
rm data/lock

mkdir -p real/deep && ln -s real/deep short-cut && ln -s loop loop && ln -s absent dangling
check "one's own link may lead to the session folder" \
	oprofiled --session-dir=short-cut/../new//data/ --replay="$capture"
check "and the path means what it does to the kernel" equal "$(stat -c %a real/new/data)" 750
check "a loop of links is refused" refuses 'Too many levels' oprofiled --session-dir=loop --replay="$capture"
check "so is a link to nothing" refuses 'No such file' oprofiled --session-dir=dangling --replay="$capture"

mkdir linked elsewhere && ln -s ../elsewhere linked/samples
check "a link in the session folder is not followed" refuses 'it is a link' \
	oprofiled --session-dir=linked --replay="$capture"
check "and nothing is written through it" rmdir elsewhere

# stepped PAUSE STEP: three rounds of 1, 2 and 4 samples. The clock jumps by STEP seconds before the
# second one ends, PAUSE seconds after the first. Prints each epoch's hour and samples.
stepped() {
	python3 - "$@" >steps <<-'EOF'
		import struct, sys
		ESCAPE, SECOND = 2**64 - 1, 10**9
		def multi(code, *body):
		    return [ESCAPE, 15, len(body) << 32 | code, *body]
		pause, step = (int(float(word) * SECOND) for word in sys.argv[1:3])
		TIME, ROUND = 1, 10
		words, now = [ESCAPE, 1, 7, 0, ESCAPE, 7, 7, ESCAPE, 4], SECOND
		for count, length, ahead in (1, SECOND // 10, 0), (2, pause, step), (4, SECOND // 10, step):
		    now += length
		    words += multi(TIME, now - 1000) + [16, 0] * count
		    words += multi(ROUND, now, now + 100 * 3600 * SECOND + ahead, 0)
		sys.stdout.buffer.write(struct.pack(f"={len(words)}Q", *words))
	EOF
	replay steps 2>/dev/null
	opdb dump --session-dir=data | awk -F '[ =]' '
		$1 == "epoch" { printf "%s%d-%d:", sep, $6 / 3.6e12, $8 / 3.6e12; sep = " " }
		$1 == "count" { printf "%d", $2 }'
}

check "a step of the clock ends an epoch" equal "$(stepped 0.05 28800)" "100-100:3 108-108:4"
check "and so does a step back" equal "$(stepped 0.05 -28800)" "100-100:3 92-92:4"
check "samples after a lull go with the new time" equal "$(stepped 5 28800)" "100-100:1 108-108:6"
check "a slight difference ends none" equal "$(stepped 0.05 0.1)" "100-100:7"

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# churn.sh module|perf [BINARIES [RUNS]]: 5,000 programs run 20 times each, and nothing may only grow.
# For the module, run it in a guest.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/profile.sh
. "$SRC/selftest/lib/profile.sh"

source=$1 binaries=${2:-5000} runs=${3:-20} parts=5 megabytes=32
cp "$BUILD/programs/mayfly" "$BUILD/programs/throng" .

control() {
	case $source-$1 in
	module-*) oprofiled --session-dir=data --control="$1" ;;
	perf-shutdown) kill "$daemon" && wait "$daemon" ;;
	perf-*) sleep 2 ;;
	esac
}

# The daemon and its helpers.
family() {
	echo "$daemon"
	pgrep -P "$daemon"
}

# kib FIELD FILE...
kib() {
	field=$1
	shift
	cat "$@" 2>/dev/null | awk -v field="$field:" '$1 == field { sum += $2 } END { print sum + 0 }'
}

# Sets memory, descriptors, disk and, of the whole machine, open_files and slab.
measure() {
	# shellcheck disable=SC2046 # one word a file
	memory=$(kib RssAnon $(family | sed 's|.*|/proc/&/status|'))
	descriptors=$(family | sed 's|.*|/proc/&/fd|' | xargs ls 2>/dev/null | grep -c '^[0-9]')
	disk=$(du -sk data 2>/dev/null | cut -f 1)
	read -r open_files _ </proc/sys/fs/file-nr
	# A guest keeps its files in memory, where the inode of each takes nearly 1 KiB.
	slab=$(($(kib SUnreclaim /proc/meminfo) - $(find data 2>/dev/null | wc -l) * 3 / 4))
	note "$1: $memory KiB of memory, $descriptors descriptors, $disk KiB of disk;" \
		"$open_files open files, $slab KiB of slab"
}

set -- --session-dir=data --epoch-seconds=2 --max-size=${megabytes}M
if [ "$source" = module ]; then
	opcontrol --init && oprofiled "$@" --separate-thread=1 --capture=capture || exit
	daemon=$(cat data/lock)
else
	operf "$@" --separate-thread --frequency=10000 --pid=$$ 2>summary &
	daemon=$!
fi
trap 'control shutdown; finish' EXIT
control start

each=$((binaries / parts))
for part in $(seq $parts); do
	check "part $part runs" ./throng mayfly $(((part - 1) * each)) $each "$runs"
	check "and is dumped" control dump
	measure "$((part * each * runs)) processes"
	check "within --max-size" between "$disk" 1 $((megabytes * 1024))
	[ "$part" -gt 1 ] ||
		first_memory=$memory first_descriptors=$descriptors first_files=$open_files first_slab=$slab
done
# The perf source remembers up to 8,192 files, in under 1 KiB each.
check "memory is level" between "$memory" 1 $((first_memory + 2048 + binaries))
check "and never was high" between "$(kib VmHWM "/proc/$daemon/status")" 1 65536
check "descriptors are level" between "$descriptors" 1 $((first_descriptors + 10))
check "the daemon stops" control shutdown
trap finish EXIT

if [ "$source" = module ]; then
	check "the driver keeps no file" between "$open_files" 1 $((first_files + 64))
	check "and its memory is level" between "$slab" 1 $((first_slab + 4096))
	live_cookies <capture >cookies
	read -r defined live <cookies
	note "$defined cookies defined, $live left"
	check "every program got a cookie" between "$defined" "$binaries" 1000000
	check "and each CPU has at most 512" between "$live" 1 $((512 * $(nproc)))
fi

# "PROGRAM FUNCTION COUNT", for the samples in the programs themselves.
opexport --session-dir=data --format=folded 2>/dev/null |
	sed -n 's/^p\([0-9]\{6\}\)[^;]*;\(work_\)\{0,1\}\([^ ]*\) \([0-9]*\)$/\1 \3 \4/p' | grep -v '_\[k\] ' >rows
named=$(awk '$1 == $2 { print $1 }' rows | sort -u | wc -l)
note "$(total stored) samples stored, $(total lost) lost, $(total dropped) dropped; $named programs named"
check "the store is clean" opdb check --session-dir=data
check "no program has another's name" equal "$(awk '$2 ~ /^[0-9]+$/ && $1 != $2' rows)" ""
check "as many keep theirs as the cache has room for" between "$named" $((binaries / 5)) "$binaries"

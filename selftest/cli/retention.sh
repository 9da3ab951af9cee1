#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# --max-size and --max-age: on a replayed week, and beside a live recording.
export TZ=UTC
# In memory, where the syncing of ten thousand epochs is free.
[ "${THOROUGH:-0}" = 1 ] || export TMPDIR=/dev/shm
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

week=10080
if [ "${THOROUGH:-0}" = 1 ]; then
	rate=6000 megabytes=16 binaries=1000
else
	rate=30 megabytes=4 binaries=14
fi

mkdir bin
for n in $(seq -w "$binaries"); do
	{ cat "$BUILD/programs/shares" && echo "$n"; } >"bin/$n"
done

# replay MINUTES SAMPLES SPREAD [OPTION]...: into an empty ./data, with few descriptors.
replay() {
	minutes=$1 samples=$2 spread=$3
	shift 3
	rm -rf data
	mkcapture "$minutes" "$samples" "$spread" "$PWD"/bin/* |
		/usr/bin/time -f %M -o peak prlimit --nofile=40 oprofiled --session-dir=data \
			--replay=/dev/stdin --verbose=misc "$@" 2>log
}

total() {
	opdb check --session-dir=data | awk -v name="$1" '$1 == name { sum = $2 } END { print sum + 0 }'
}

accounted() {
	echo $(($(total stored) + $(total lost) + $(total dropped)))
}

logged_as_dropped() {
	awk '$2 == "dropped" && $4 == "samples," { sum += $3 } END { print sum + 0 }' log
}

most_kib() {
	sed -n 's/.*the recording takes \([0-9]*\) KiB/\1/p' log | sort -n | tail -1
}

saved_binaries() {
	find data/images -maxdepth 1 -type f | wc -l
}

# samples_in SINCE UNTIL
samples_in() {
	opreport --session-dir=data --since="$1" --until="$2" --stats 2>/dev/null |
		awk '$3 == "stored" { print $1 }'
}

# Prints how many epochs a report read past the header, which takes 64 bytes.
epochs_read() {
	strace -qq -y -e trace=read,pread64 -o trace opreport --session-dir=data -l "$@" >/dev/null 2>&1
	sed -n 's/.*<\(.*\.epoch\)>.* = \([0-9]*\)$/\1 \2/p' trace | awk '$2 > 64 { print $1 }' | sort -u | wc -l
}

check "a week replays within --max-size" replay $week $rate 8192 --max-size="${megabytes}M"
note "a week: $(cat peak) KiB of memory, $(du -sk data | cut -f 1) KiB of disk, $(most_kib) at the most," \
	"$(find data/samples -name '*.epoch' | wc -l) epochs, $(total dropped) samples dropped"
check "at its end" between "$(du -sk data | cut -f 1)" 1 $((megabytes * 1024))
check "and whenever it was looked at" between "$(most_kib)" 1 $((megabytes * 1024))
check "in little memory" between "$(cat peak)" 1 65536
check "every sample is accounted for" equal "$(accounted)" $((week * (rate + 1)))
if [ "${THOROUGH:-0}" != 1 ]; then
	check "merging was enough, so nothing was dropped" equal "$(total lost)+$(total dropped)" $week+0
	check "an old day has its own samples" equal "$(samples_in 2025-01-07 2025-01-08)" $((1440 * rate))
fi
check "and so has a recent minute" equal "$(samples_in '2025-01-12 23:30' '2025-01-12 23:31')" $rate
check "whose report reads one epoch" \
	equal "$(epochs_read --since='2025-01-12 23:30' --until='2025-01-12 23:31')" 1

check "samples that never repeat replay too" replay 100 20000 2000000000 --max-size='4 MiB'
check "within the limit" between "$(most_kib)" 2048 4096
check "by dropping" between "$(total dropped)" 1 1500000
check "which is tallied" equal "$(accounted)" $((100 * 20001))
check "and logged" equal "$(logged_as_dropped)" "$(total dropped)"
check "and reported" prints "^opreport: $(total dropped) earlier samples were dropped" \
	opreport --session-dir=data
check "also in a timeline" prints 'were dropped' opreport --session-dir=data --timeline
check "but not for a time that is whole" equal \
	"$(opreport --session-dir=data --since='2025-01-06 01:30' 2>&1 | grep -c dropped)" 0

check "a day replays within --max-age" replay 1440 $rate 8192 --max-age=8h
check "what is younger is kept" equal "$(samples_in '2025-01-06 16:00' 2025-01-07)" $((480 * rate))
check "and little more" between "$(total stored)" $((480 * rate)) $((495 * rate))
check "after it was merged" between "$(find data/samples -name '*.epoch' | wc -l)" 120 170
check "the rest is tallied" equal "$(accounted)" $((1440 * (rate + 1)))
check "only the binaries that it needs are left" between "$(saved_binaries)" $((binaries / 3)) $((binaries * 2 / 5))
mv bin gone
check "and those give names" equal \
	"$(opreport --session-dir=data -l 2>&1 | grep -c 'no symbols for')" 0
mv gone bin

mv data/samples/current data/samples/kept
before=$(saved_binaries)
mkcapture 60 1 1 "$BUILD/programs/shares" "$BUILD/programs/places" >hour
oprofiled --session-dir=data --replay=hour --max-age=10m 2>log
check "a saved session keeps its binaries" equal "$(saved_binaries)" $((before + 1))

rm bin/*
for n in $(seq 12); do
	{ cat "$BUILD/programs/shares" && head -c 400000 /dev/zero && echo "$n"; } >"bin/large$n"
done
replay 100 1 1 --max-size=4M
check "binaries are held to the limit too" between "$(du -sk data | cut -f 1)" 2048 4096
check "before any sample is dropped" equal "$(total stored)" 100
check "and the log says so" grep -q 'dropped the saved copies of' log

mkdir -p live/samples
operf -d live true 2>/dev/null
{ date "+%F %T an earlier line" && seq 100000; } >>live/samples/operf.log
# shellcheck disable=SC2016 # for the inner shell
operf -d live --max-age=2s --max-size=16M --epoch-seconds=1 --frequency=4000 \
	sh -c 'for n in $(seq 50); do sleep 0.1; done; i=0; while [ $i -lt 9000 ]; do i=$((i + 1)); done' 2>summary
check "operf drops as it records" grep -q 'dropped [0-9]* samples' live/samples/operf.log
rm -rf data && mv live data
check "and its account is whole" equal "$(accounted)" "$(awk '{ sum = $2; for (i = 3; i <= NF; i++) if ($i == "lost;") sum += $(i - 1); print sum }' summary)"
check "the log is cut" between "$(wc -c <data/samples/operf.log)" 100000 262144
check "to its newer lines" grep -qx 100000 data/samples/operf.log

for size in 4m '4 MB' 0.5G ' 1TiB ' 4194304 NONE 0; do
	check "--max-size='$size' is taken" oprofiled --session-dir=data --replay=/dev/null --max-size="$size"
done
for size in 100 3M 2X -1G 1.2.3G G '' 1e9 99999999999T '2G 1'; do
	check "--max-size='$size' is refused" refuses 'size of at least 4M' operf --max-size="$size" true
done
for age in 90min '2 Weeks' 1.5h 1month 1d2h none; do
	check "--max-age='$age' is taken" oprofiled --session-dir=data --replay=/dev/null --max-age="$age"
done
for age in 30 0d 1M 1,5h; do
	check "--max-age='$age' is refused" refuses 'one of the units' oprofiled --max-age="$age"
done

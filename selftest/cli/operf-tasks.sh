#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# operf follows threads, processes and namespaces, loses nothing in silence, and agrees with perf.
# shellcheck disable=SC2016 # for inner shells
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/operf.sh
. "$SRC/selftest/lib/operf.sh"

# Each image's share in one list ("SAMPLES NAME") is within five standard errors of the other's.
agree() {
	awk '{ count[FILENAME, $2] += $1; all[FILENAME] += $1; names[$2] }
	END {
		m = all[ARGV[1]]; n = all[ARGV[2]]
		for (name in names) {
			a = count[ARGV[1], name]; b = count[ARGV[2], name]; p = (a + b) / (m + n)
			print name, a "/" m, b "/" n
			bad += (a / m - b / n) ^ 2 > 25 * p * (1 - p) * (1 / m + 1 / n)
		}
		exit bad || m < 200 || n < 200
	}' "$@"
}

renamed lives next in_next
record lives thread-exec 100
check "a thread has its own name" named ';work$' renamed
check "and can exec" named ';in_next$' next
check "with nothing lost" equal "$(total lost.no_mapping)" 0

attach lives orphan 100
check "--pid works after the main thread has exited" named ';work$'
attach lives crowd 8
check "--pid gets every thread, those that start meanwhile too" between \
	"$(opdb dump --session-dir=data | grep -o ' tid=[1-9][0-9]*' | sort -u | wc -l)" \
	"$(cat output)" $(($(cat output) + 1))

rm ready go
renamed lives first in_first && renamed lives second in_second && renamed lives third in_third
./first orphan 100 &
one=$!
mkdir other
(cd other && exec ../second orphan 100) &
two=$!
mkdir another
(cd another && exec ../third orphan 100) &
three=$!
eventually ls ready other/ready another/ready && begin --pid=$one,$three --pid=$two --pid=$one
: >go && : >another/go
wait $one $three
: >other/go
wait
fold
check "--pid takes a list of processes" named ';in_third$' third
check "and another --pid adds to it" named ';in_first$' first
check "and operf records until the last has ended" named ';in_second$' second
check "one missing process among several is named" refuses 'no process 5000000' operf --pid=$$ --pid=5000000

rm ready go
lives crowd 0 >output &
subject=$!
eventually test -e ready
check "too few descriptors for the threads" refuses "'ulimit -Hn' allows only 150" \
	prlimit --nofile=150 operf --pid=$subject
check "a thread is not a process" refuses 'is a thread; give its process' \
	operf --pid="$(find /proc/$subject/task -mindepth 1 -maxdepth 1 ! -name $subject -printf %f -quit)"
prlimit --nofile=150: operf --pid=$subject 2>attached &
eventually grep -q . attached && kill -INT $!
check "the soft limit is no obstacle, and SIGINT ends --pid" wait $!
: >go
wait $subject

record --callgraph sh -c 'kill -STOP $PPID; lives plain 1000; kill -CONT $PPID'
check "samples that overflow the ring are counted" between "$(total lost.overflow)" 1 10000000
check "in the last line too" grep -q "^operf: $(total stored) sample.*, [1-9][0-9]* lost" summary
record --frequency=100000 fixed-work timed 0.02
check "what a machine loses at a rate too high for it is not blamed on the ring" \
	equal "$(($(total stored) > 0)) $(total lost.overflow)" "1 0"

if command -v perf >/dev/null; then
	operf -d data -e TIMER:50021:0:0:1 perf --buildid-dir cache record -qNB -e cpu-clock:u -c 49999 -o perf.data \
		"${CC:-cc}" -O2 -D_GNU_SOURCE -I"$SRC" -c "$SRC/daemon/process/tasks.c" 2>summary
	perf script -i perf.data -F comm,ip,dso | awk '$1 == "cc1" { gsub(/.*\/|[()]/, "", $NF); print 1, $NF }' >theirs
	opreport --session-dir=data '*/cc1' | awk '/^\t +[0-9]/ { print $1, $3 }' >ours
	check "a compile's images have the shares that perf gives them" agree ours theirs
	check "and all of its samples have a mapping" equal "$(total lost.no_mapping)" 0
else
	skip "a compile's images have the shares that perf gives them" "perf is not installed"
fi

if [ "$(id -u)" -ne 0 ] || ! unshare --pid --mount --time --fork true; then
	skip "the whole system, other users and namespaces" "that takes root"
	exit
fi

renamed lives early in_early
renamed lives late in_late
rm ready go
./early orphan 100 &
subject=$!
eventually test -e ready && begin --system-wide
: >go
./late plain 100 && wait $subject && kill -INT "$operf"
check "SIGINT ends --system-wide" wait "$operf"
fold
check "which knows a process from before it began" named ';in_early$' early
check "and one from after" named ';in_late$' late
check "and the kernel" between "$(count '^(early|late|operf|sh);.*[a-z]_\[k\]$')" 1 10000000

oprofiled --session-dir=data --source=perf --events=TIMER:50000 --callgraph=1 --stack-bytes=1024
oprofiled --session-dir=data --control=reset && ./early plain 100
oprofiled --session-dir=data --control=start && ./late plain 100
oprofiled --session-dir=data --control=stop && ./early plain 100
oprofiled --session-dir=data --control=shutdown
fold
check "the daemon samples from start, to the depth given" named ';\[truncated\];main;in_late$' late
check "and not before, nor after stop" never in_early

mkdir box
record unshare --pid --fork --mount-proc sh -c 'mount -t tmpfs none box && cp late box/boxed && box/boxed plain 3000'
check "a program of a container that is gone" named ';in_late$' boxed
unshare --pid --fork --mount-proc operf -d data --frequency=20000 ./late plain 100 2>summary && fold
check "operf inside a pid namespace" named ';in_late$'
check "whose /proc must be its own" refuses 'another pid namespace' unshare --pid --fork operf true
unshare --time --monotonic=-1 --fork operf -d data --frequency=20000 ./late plain 100 2>summary && fold
check "operf inside a time namespace" named ';in_late$'

open_to_nobody && rm -r data
if [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ]; then
	nobody bin/operf -d data --frequency=20000 bin/lives plain 100 2>summary && fold
	check "a user needs no root for a command" named ';work$'
	check "but does for another's process" refuses "another user's" nobody bin/operf -d data --pid=$$
else
	skip "a user needs no root" "kernel.perf_event_paranoid is above 2"
fi

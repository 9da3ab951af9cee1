#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The perf source's stacks: whole and right without frame pointers, or else marked.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/operf.sh
. "$SRC/selftest/lib/operf.sh"
# shellcheck source=selftest/lib/stack_cases.sh
. "$SRC/selftest/lib/stack_cases.sh"

# walk [OPTION...] COMMAND...: as record, with stacks.
walk() {
	operf --session-dir=data --callgraph --frequency=2000 "$@" >output 2>summary || cat summary
	fold
}

# truncated REASON: the percentage of all samples.
truncated() {
	opreport --session-dir=data --stats |
		awk -v name="truncated.$1" '$3 == name { share = $2 } END { print share + 0 }'
}

# cut_short COMM PATTERN: its stacks end so, and are marked because the copy ended.
cut_short() {
	mostly "^$1;\\[truncated\\];$2(;[^;]*_\\[k\\])*\$" "^$1;" &&
		between "$(truncated unreadable)" 1 100
}

# rooted COMM PERCENT: of its samples that have a user stack.
rooted() {
	grep -Ev '^[^;]*;\[truncated\];[^;]*_\[k\]' stacks >user && mv user stacks &&
		between "$(count "^$1;")" 50 1000000 && mostly "^$1;[^[]" "^$1;" "$2"
}

stack_cases_script 2000 >cases
walk sh cases
grep -q 'user space only' summary && unsampled="kernel kernel32" || unsampled=
[ -z "$unsampled" ] || skip "kernel samples continue into the user stack" "the kernel is not sampled"
# shellcheck disable=SC2086 # a list
check_stack_cases altstack deep $unsampled
check "500 frames are all there" stack_has_depth tall 500
check "each caller has its share" between "$(share '^shares;.*;half;' '^shares;')" 35 65
check "a stack deeper than the copy is marked" cut_short deep '(descend;)+work;burn'
check "and so is one on an alternate stack" cut_short altstack '.+;handler;work;burn'
check "no sample is left without its table" equal "$(truncated no_table)" 0

walk --stack-bytes=1024 ./tall tall 1000
check "a copy that is too small is marked" cut_short tall '(descend;)+work;burn'
walk --stack-bytes=65536 ./tall tall 2000
check "the largest is lowered to what a record holds" stack_is tall
check "a larger one is refused" refuses 'stack-bytes.*65536' operf -g --stack-bytes=65537 true
check "and one without stacks" refuses 'needs --callgraph' operf --stack-bytes=4096 true

rm -r data
walk --frequency=10000 ./libc libc 300
check "a short process has whole stacks on a cold cache" stack_is libc 75
check "for all its samples waited" equal "$(truncated no_table)" 0

rm data/images/*unwind*
walk ./libc libc 2000
check "a table that has left the cache is compiled again" stack_is libc

# With the worker stopped, over 64 MiB of stacks come to wait.
cat >stall <<'END'
until workers=$(pgrep -P $PPID oprofile-worker); do sleep 0.02; done
kill -STOP $workers
for _ in $(seq 100); do
	./deep deep 2000
	opreport --session-dir=data --stats | grep -q no_table && break
done
kill -CONT $workers
END
walk --frequency=5000 sh stall
check "past the room for waiting, samples are stored and marked" between "$(truncated no_table)" 0.01 100
# Some 1,050 fit, and up to 260 more can still be in each of two rings.
check "while those that waited are walked" between "$(count '^deep;.*;descend;work;burn')" 500 1600

# One inode holds two programs in turn. Each is older than a clock tick when it runs.
cat >turns <<'END'
for each in unwound unwound_debug; do
	cat "$(command -v $each)" >twice && chmod +x twice && sleep 0.05 && ./twice libc 2000
	until opexport --session-dir=data --format=folded | grep -q '^twice;.*;work;'; do sleep 0.02; done
done
END
walk timeout 60 sh turns
check "each version of a file has its own table" mostly '^twice;_start;.*;sort;.*;work;' '^twice;'

cat >work.py <<'END'
import json, time
while time.process_time() < 0.4:
    sorted(json.loads(json.dumps([{"key": str(i)} for i in range(2000)])), key=lambda d: d["key"])
END
cat >work.js <<'END'
const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2);
while (process.cpuUsage().user < 1e6)
	Array.from({length: 3000}, (_, i) => `${i * 7919 % fib(10)}`).sort((a, b) => a < b ? -1 : 1);
END
cat >Work.java <<'END'
class Work {
	static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
	public static void main(String[] arguments) { System.out.println(fib(42)); }
}
END
walk /usr/bin/python3 work.py
check "Python's stacks reach the root" rooted python3 95
walk xz -c -T1 "$BUILD/bin/operf"
check "xz's do" rooted xz 95
walk gcc -O2 -D_GNU_SOURCE -I"$SRC" -I"$SRC/include" -c "$SRC/unwind/walker.c"
check "gcc's do" rooted cc1 85
walk node work.js
check "Node's do, through generated code" rooted '[^;]*' 80
walk java -XX:+PreserveFramePointer Work.java
check "and Java's" rooted '[^;]*' 75

if [ "$(id -u)" -ne 0 ]; then
	skip "the daemon's stacks, and another user's" "not root"
	exit
fi

# daemon DEPTH COMMAND...: records it into a new session, and folds what a dump has made readable.
daemon() {
	rm -r data
	oprofiled --session-dir=data --source=perf --callgraph="$1" --image=unwound \
		--separate-kernel=1 || return
	shift
	oprofiled --session-dir=data --control=start && "$@" &&
		oprofiled --session-dir=data --control=dump && fold
	oprofiled --session-dir=data --control=shutdown
}

daemon 512 ./tall tall 3000
check "a dump leaves no sample waiting" stack_is tall
daemon 2 sh -c './libc libc 3000; ./kernel kernel 1000'
check "the depth counts callers" mostly '^libc;\[truncated\];compare;work;burn$' '^libc;' 75
check "a kernel chain that was cut is marked, and not joined" mostly \
	'^kernel;\[truncated\](;[^;]*_\[k\])+$' '^kernel;' 75

if [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ]; then
	open_to_nobody && rm -r data && cp "$BUILD/programs/unwound" bin/libc
	nobody prlimit --memlock=65536 bin/operf -g -d data bin/libc libc 4000 2>summary ||
		cat summary
	fold
	check "a user with little locked memory gets stacks" stack_is libc
else
	skip "a user with little locked memory gets stacks" "kernel.perf_event_paranoid is above 2"
fi

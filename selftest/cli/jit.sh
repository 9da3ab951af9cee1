#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Names for generated code under operf: each format, real runtimes, and files that deserve no trust.
# shellcheck disable=SC2016 # the steps' commands are for generate's shell
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/jit.sh
. "$SRC/selftest/lib/jit.sh"

if [ "$(uname -m)" != x86_64 ] || ! operf true >/dev/null 2>&1; then
	skip "JIT names" "needs x86-64 and perf events"
	exit
fi

# record COMMAND...: runs it with $map and $dump set to its files' paths, and removes those.
record() {
	rm -rf oprofile_data
	operf sh -c 'echo $$ >pid
		export map=/tmp/perf-$$.map dump=/tmp/.oprofile/jitdump/$$.dump
		exec "$@"' sh "$@" >output 2>&1 || sed 's/^/# /' output
	rm -f "/tmp/perf-$(cat pid).map" "/tmp/.oprofile/jitdump/$(cat pid).dump" jit-*.dump
}

# logged_once PATTERN [NAMES]: that is the one message, and sampling went on.
logged_once() {
	cat oprofile_data/samples/operf.log
	equal "$(grep -c ' of process ' oprofile_data/samples/operf.log)" 1 &&
		grep -Eq -- "$1" oprofile_data/samples/operf.log && names_are "${2-}" &&
		share . 100 100
}

unnamed() {
	share '^anon ' 100 100
}

record generate 'map:Cart::total (int)' run:50
check "a short-lived process's map names its code, after both are gone" \
	share '^Cart::total \(int\) ' 100 100
check "opreport shows it" prints 'jit \(tgid:[0-9]+\).* Cart::total \(int\)' opreport -l
check "the cache shows others a map only if they could read it" \
	equal "$(stat -c %a oprofile_data/images/*.jit-map)" "$(printf %o $((0640 & ~0$(umask))))"
record generate run:500 map:late
check "a map that is written at exit names what ran before" share '^late ' 100 100
record generate map:deleted run:600 'sh:rm $map'
check "a map is saved before its writer removes it" share '^deleted ' 100 100
record generate map:first map:second run:100
check "the last of an address's names holds once it is written" names_are second
record generate run:100 map:either map:or
check "before that, a map cannot tell which it was" unnamed
record generate new-map:one run:500 new-map:two run:1300
check "a rewritten map is read again, and its names do not reach back" share '^two ' 10 77
record generate run:800 replace run:600 map:successor
check "a map that is written at exit does not name the code that was there before" \
	share '^successor ' 0 50
record generate jitdump:flushed run:1500 replace run:700
check "nor does a dump name the code that its writer never told of" share '^flushed ' 5 75
record generate map:patched run:300 patch run:300
check "code that is only patched keeps its name" share '^patched ' 100 100

record generate jitdump:short run:30
check "a short-lived process's jitdump is found" share '^short ' 100 100
# At worst, the second in which an address is reused has no name.
for format in jitdump agent; do
	record generate "$format:old" run:1200 "$format:new" run:1200
	check "$format: a reused address has both of its names" names_are new,old
	check "$format: the old one for the time before" share '^old ' 5 55
	check "$format: the new one for the time after" share '^new ' 5 55
done
check "the cache keeps a private dump private" \
	equal "$(stat -c %a oprofile_data/images/*.jit-agent)" 600
record generate old-dump:ancient run:50
check "the original's i386 dump is read" share '^ancient ' 100 100
if echo 'int main(void) {}' | cc -m32 -x c - -o empty32 2>/dev/null && ./empty32; then
	cc -m32 -D_GNU_SOURCE -pthread -I"$SRC" -I"$SRC/include" \
		-idirafter "/usr/include/$(cc -print-multiarch)" "$SRC/selftest/programs/generate.c" \
		"$SRC/libopagent/opagent.c" -o generate32
	record ./generate32 agent:narrow run:50
	check "a 32-bit program's dump is read" share '^narrow ' 100 100
else
	skip "a 32-bit program's dump is read" "cannot build or run 32-bit programs"
fi
check "libopagent exports the original's interface, and no more" equal 7/7 "$(
	nm -D --defined-only "$BUILD/lib/libopagent.so.1" |
		awk '$2 == "T" { all++ } / op_.*@@OPAGENT_1.0$/ { ours++ } END { print ours "/" all }')"

record generate thread jitdump:orphan run:500
check "a process whose main thread has exited has names" share '^orphan ' 100 100
record generate map:parent jitdump:parent fork run:100
check "a forked child does not get its parent's names" unnamed
record generate map:before run:300 exec run:600
check "a map gives no names to the program after an exec" share '^before ' 25 42
record generate map:before run:300 exec idle:30 new-map:after run:600
check "nor does that program's map to the one before" share '^after ' 58 75
record generate map:before 'sh:sleep 0.1' exec run:50
check "nor if the earlier program was hardly sampled" unnamed
record generate map:stale 'sh:touch -d "1 minute ago" $map' run:50
check "a map that is older than its process gives no names" unnamed
record generate map:stale 'sh:touch -d "1 minute ago" $map' run:500 \
	'sh:echo 50000000 1 fresh >>$map'
check "even when the process adds to it" unnamed

if unshare -rmpf mount -t tmpfs none /tmp 2>/dev/null; then
	# The program is opened first, in case it lies under /tmp.
	record unshare -rmpf sh -c 'exec 3<"$0" 4<"$1" && mount -t tmpfs none /tmp && cd /tmp &&
		LD_PRELOAD=/dev/fd/4 exec /dev/fd/3 run:800 map:contained' \
		"$BUILD/programs/generate" "$BUILD/lib/libopagent.so.1"
	check "a container's map is found, though it is written as the container ends" \
		share '^contained ' 100 100
else
	skip "a container's map is found" "cannot make namespaces"
fi

record generate 'sh:echo 40000000 c linked >target && ln -s "$PWD/target" $map' run:50
check "a link is not followed" logged_once 'symbolic link'
record generate 'sh:mkfifo $map' run:50
check "a FIFO is not opened" logged_once 'not a regular file'
record generate map:huge 'sh:truncate -s 5G $map' run:50
check "an oversized map is refused" logged_once 'larger than 4 GiB'
record generate 'sh:printf "nonsense\n\0\n" >$map' map:sound run:50
check "a corrupt map gives what is sound" logged_once 'line 1 is not' sound
record generate agent:sound 'sh:printf "\0\0\0\0\1\0\0\0garbage." >>$dump' run:50
check "so does a corrupt dump" logged_once 'record at byte [0-9]+ is damaged' sound
record generate agent:sound 'sh:printf "\0\0\0" >>$dump' run:50
check "and a truncated one" logged_once 'cut short' sound
if [ "$(id -u)" -eq 0 ]; then
	record generate map:planted 'sh:chown 65534 $map' run:50
	check "another user's map is refused" logged_once 'belongs to user 65534'
else
	skip "another user's map is refused" "needs root"
fi

# The shell's parent is operf.
record sh -c 'kill -STOP "$(pgrep -P $PPID -x oprofile-jit)" && exec generate map:unseen run:50'
check "a helper that hangs holds up neither sampling nor the end" logged_once 'not read within'
record sh -c 'kill -KILL "$(pgrep -P $PPID -x oprofile-jit)" && exec generate map:unseen run:50'
check "one that dies costs only names" unnamed
check "and is logged" grep 'helper for JIT files died' oprofile_data/samples/operf.log

if command -v node >/dev/null; then
	cat >hot.js <<-'END'
		function hotLoop(n) {
			let sum = 0;
			for (let i = 0; i < n; i++)
				sum = (sum * 31 + i) | 0;
			return sum;
		}
		for (let i = 0; i < 300; i++)
			hotLoop(1e6);
	END
	for flag in --perf-basic-prof --perf-prof; do
		record node "$flag" --max-inlined-bytecode-size=0 hot.js
		check "node $flag names the hot function" share 'hotLoop .*hot.js' 80 100
	done
else
	skip "node names the hot function" "no node"
fi

if [ -e "$BUILD/lib/libjvmti_oprofile.so" ] && command -v javac >/dev/null; then
	cat >Cart.java <<-'END'
		package com.example;

		public class Cart {
			static int total(int count, String[][] notes) {
				int sum = 0;
				for (int i = 0; i < count; i++)
					sum = sum * 31 + i;
				return sum;
			}

			public static void main(String[] arguments) {
				int sum = 0;
				for (int i = 0; i < 50000; i++)
					sum += total(10000, null);
				System.out.println(sum);
			}
		}
	END
	javac -d . Cart.java
	set -- -XX:CompileCommand=dontinline,com.example.Cart::total -cp . com.example.Cart
	record java -agentpath:"$BUILD/lib/libjvmti_oprofile.so" "$@"
	check "the JVMTI agent names the hot method" \
		share '^com\.example\.Cart\.total\(int, java\.lang\.String\[\]\[\]\) ' 70 100
	check "and the VM's own code" prints '^Interpreter ' generated
	record java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "$@"
	check "so does the map that Java writes at exit" share 'com\.example\.Cart\.total' 70 100
else
	skip "Java's methods are named" "no JDK"
fi

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# liboprofile.so: its surface, its examples, and its manners in another's process.
# shellcheck disable=SC2046 # pkg-config prints words
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/operf.sh
. "$SRC/selftest/lib/operf.sh"

mkdir -m 777 tmp
export PKG_CONFIG_PATH="$BUILD/lib/pkgconfig" LD_LIBRARY_PATH="$BUILD/lib" TMPDIR="$PWD/tmp"

# example NAME [FLAG...]
example() {
	example_name=$1
	shift
	gcc -O2 -g -Wall -Wextra -Werror "$@" "$SRC/doc/examples/$example_name.c" \
		$(pkg-config --cflags --libs oprofile) -o "$example_name"
}

exported() {
	nm -D --defined-only "$BUILD/lib/liboprofile.so" | awk '$2 != "A" { print $3 }' | sort | xargs
}

declared() {
	gcc -E -P "$SRC/include/oprofile/oprofile.h" | grep -o 'oprofile_[a-z_]*(' |
		sed 's/(/@@OPROFILE_1.0/' | sort | xargs
}

from_cxx() {
	echo '#include <oprofile/oprofile.h>
		extern "C" int puts(const char *);
		int main() { return puts(oprofile_version()) < 0; }' |
		g++ -x c++ -Wall -Wextra -pedantic -Werror - $(pkg-config --cflags --libs oprofile) -o cxx &&
		equal "$(./cxx)" "$(pkg-config --modversion oprofile)"
}

# behaves CASE: in silence, and with nothing left behind.
behaves() {
	equal "$(embedder "$1" 2>&1 || echo failed)$(ls tmp)" ""
}

sees_itself() {
	prints '^collatz_steps: ' "$@" && equal "$(ls tmp)" ""
}

check "it exports what its header declares, and nothing else" equal "$(exported)" "$(declared)"
check "it has a soname" prints 'SONAME +liboprofile\.so\.1$' objdump -p "$BUILD/lib/liboprofile.so"
check "C++ can use it" from_cxx
for name in report follow self; do
	check "the example $name compiles through oprofile.pc" example "$name"
done

check "a process sees its own hot function while it runs" sees_itself ./self
if [ "$(id -u)" -eq 0 ] && [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ]; then
	cp "$BUILD/lib/liboprofile.so.1" . && chmod 755 .
	check "it needs no root" sees_itself nobody env LD_LIBRARY_PATH=. ./self
	cp "$BUILD/programs/nursery" .
	check "a user's threads that start during a pause or a resume follow it" nobody env LD_LIBRARY_PATH=. ./nursery
else
	skip "it needs no root" "it takes root, and perf_event_paranoid of 2 at most, to try another user"
fi

check "no fork, signal, limit, variable, descriptor or thread shows" behaves leaves_no_trace
check "the increments add up to the whole" behaves increments_add_up
check "stacks have callers and lines, and outlive their session" behaves stacks_have_lines
check "it pauses, and selects by task and time" behaves pauses_and_selects
check "threads that start during a pause or a resume follow it" nursery
check "a named folder stays, for opreport" prints ' wanted$' opreport --session-dir=kept --symbols
check "a folder that is removed meanwhile is made again" behaves outlives_its_folder
check "forked children are not sampled, and disturb nothing" behaves survives_forks
check "exit() cleans up, even beside a thread that reads" behaves exits
check "too few descriptors is named as the cause, and leaks none" behaves runs_out_of_descriptors
embedder is_killed 2>/dev/null
check "a killed process leaves its folder" prints oprofile-self ls tmp
mkdir -m 700 tmp/oprofile-self.theirs && echo 1234 >tmp/oprofile-self.theirs/lock
stale=$(find tmp -name self.log) && stale=${stale%/samples/*}
cp -a "$stale" tmp/oprofile-self.shared && echo mine >tmp/oprofile-self.shared/samples/notes
embedder refuses_misuse
check "the next start removes only its own files from such folders" equal "$(find tmp -type f | sort | xargs)" \
	"tmp/oprofile-self.shared/samples/notes tmp/oprofile-self.theirs/lock"
rm -r tmp/*
embedder is_killed 2>/dev/null
check "misuse is refused; and the next start removes that folder" behaves refuses_misuse
if [ "$(uname -m)" = x86_64 ]; then
	check "generated code waits for a map that is written later" behaves names_generated_code_late
else
	skip "generated code waits for a map that is written later" "its code is for x86"
fi

# The sums by function of the lines "COUNT FUNCTION", in the program's own functions.
sums() {
	awk '$2 ~ /^(calm|cross)$/ { n[$2] += $1 } END { print n["calm"] + 0, n["cross"] + 0 }'
}

follows_operf() {
	./follow data >followed 2>waiting &
	follower=$!
	eventually grep -q waiting waiting
	moods &
	subject=$!
	begin --callgraph --pid="$subject"
	eventually grep -q calm followed && kill -USR1 "$subject" && eventually grep -q cross followed
	kill "$subject"
	wait "$operf" "$follower" || return
	./report data comm:moods event:"$(./report data | awk '{ print $2; exit }')" >reported
	fold
	equal "$(sums <followed)" "$(count ';calm$') $(count ';cross$')" &&
		equal "$(awk '{ print $1, $4 }' reported | sums)" "$(sums <followed)" &&
		grep -q 'moods: cross < brood < main' reported
}

check "following operf from before it starts gives what the reports give" follows_operf
check "a missing session is explained" refuses 'no session at .*/nowhere' ./report nowhere

in_java() {
	cat >Host.java <<-'END'
		public class Host {
			static native void start();
			static native boolean saw(String name);
			static long spin(long n) {
				for (int i = 0; i < 100000; i++)
					n = n * 6364136223846793005L + i;
				return n;
			}
			public static void main(String[] library) throws Exception {
				long n = 0;
				System.load(library[0]);
				start();
				for (; !saw("Host.spin"); Thread.sleep(50))
					for (int i = 0; i < 50; i++)
						n += spin(n);
				System.out.println("saw it " + n);
			}
		}
	END
	cat >host.c <<-'END'
		#include <err.h>
		#include <jni.h>
		#include <oprofile/oprofile.h>
		#include <string.h>
		static struct oprofile_session *session;
		void Java_Host_start(void)
		{
			if (oprofile_start(&session, NULL))
				errx(1, "%s", oprofile_error());
		}
		jboolean Java_Host_saw(JNIEnv *env, jclass class, jstring wanted)
		{
			const char *name = (*env)->GetStringUTFChars(env, wanted, NULL);
			const struct oprofile_hot_spot *spot;
			struct oprofile_profile *news;

			if (oprofile_read_new(session, &news))
				errx(1, "%s", oprofile_error());
			for (size_t i = 0; (spot = oprofile_get_hot_spot(news, i)); i++)
				if (strstr(spot->function->name, name))
					return JNI_TRUE;
			oprofile_profile_free(news);
			return JNI_FALSE;
		}
	END
	jdk=$(dirname "$(dirname "$(readlink -f "$(command -v javac)")")")
	gcc -shared -fPIC -I"$jdk/include" -I"$jdk/include/linux" host.c \
		$(pkg-config --cflags --libs oprofile) -o host.so &&
		javac -J-XX:TieredStopAtLevel=1 Host.java || return
	# shellcheck disable=SC2016 # for the inner shell, whose pid names the agent's dump
	prints '^saw it' timeout 200 sh -c 'echo $$ >pid; exec java "$@"' - -Xcheck:jni \
		-agentpath:"$BUILD/lib/libjvmti_oprofile.so" Host "$PWD/host.so" &&
		rm "/tmp/.oprofile/jitdump/$(cat pid).dump" && equal "$(ls tmp)" ""
}

if [ -e "$BUILD/lib/libjvmti_oprofile.so" ]; then
	check "a JVM sees its own compiled method" in_java
else
	skip "a JVM sees its own compiled method" "there is no JDK"
fi

# Without address randomisation, some of whose layouts ThreadSanitizer cannot run in.
sanitized() {
	LD_LIBRARY_PATH=$BUILD/tsan TSAN_OPTIONS=halt_on_error=1 setarch -R "$@"
}

build_sanitized() {
	MAKEFLAGS='' make -s -C "$SRC" BUILD="$BUILD" "${BUILD#"$SRC"/}/tsan/liboprofile.so.1" &&
		gcc -D_GNU_SOURCE -c "$SRC/selftest/tsan-mremap.c" &&
		example self -fsanitize=thread tsan-mremap.o &&
		gcc -D_GNU_SOURCE -O1 -g -fsanitize=thread -I"$SRC" "$SRC/selftest/programs/embedder.c" \
			tsan-mremap.o $(pkg-config --cflags --libs oprofile) -o host &&
		nm -D self | grep ' T mremap' && sanitized ldd self | grep "$BUILD/tsan/liboprofile"
}

check "the library builds under ThreadSanitizer" build_sanitized
check "the self-profiling example has no race" sees_itself sanitized ./self
check "nor have sessions that are read side by side" sanitized ./host reads_in_parallel
if [ "$(uname -m)" = x86_64 ]; then
	check "nor have the threads that read JIT files" sanitized ./host names_generated_code_late
fi

# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced after check.sh: what an installation has to do with no source tree beside it.

write_workloads() {
	cat >hot.c <<-'END'
		static __attribute__((noinline)) void hot(void)
		{
			for (volatile long i = 0; i < 300000000; i++) {}
		}
		int main(void) { hot(); return 0; }
	END
	cat >Hot.java <<-'END'
		public class Hot {
			static volatile long count;
			static void hot() { for (int i = 0; i < 1000; i++) count++; }
			public static void main(String[] none) { for (int i = 0; i < 50000; i++) hot(); }
		}
	END
	gcc -O1 -g hot.c -o hot
}

# check_libraries WHAT PREFIX LIBDIR
check_libraries() {
	# shellcheck disable=SC2046 # flags
	check "$1: a program links with liboprofile" gcc "$2/share/doc/oprofile/doc/examples/report.c" \
		-o report $(PKG_CONFIG_PATH=$3/pkgconfig pkg-config --cflags --libs oprofile)
	check "$1: and reads the recording" prints ' hot < main' env LD_LIBRARY_PATH="$3" ./report oprofile_data
	if [ -e "$3/oprofile/libjvmti_oprofile.so" ]; then
		javac Hot.java
		check "$1: Java loads the agent" operf java -agentpath:"$3/oprofile/libjvmti_oprofile.so" Hot
		check "$1: which names its methods" prints 'Hot.(hot|main)' opreport -l
	else
		skip "$1: Java loads the agent" "built without a JDK"
	fi
}

# check_installed WHAT PREFIX LIBDIR
check_installed() {
	former_path=$PATH
	PATH=$2/bin:$PATH
	write_workloads
	check "$1: the commands are the installed ones" equal "$(command -v operf)" "$2/bin/operf"
	check "$1: operf records" operf --callgraph ./hot
	check "$1: opreport names the function" prints ' hot$' opreport -l -t 50
	check "$1: with its caller" prints ';main;hot ' opexport --format=folded
	check "$1: opannotate finds its line" prints '[0-9] :.*volatile long' opannotate --source
	check "$1: the page is built in" opexport -o page.html
	check "$1: so are the event lists" prints BR_INST_RETIRED ophelp --cpu-type=i386/ivybridge
	check "$1: the man pages are there" ls "$2"/share/man/man1/operf.1* "$2"/share/man/man5/daemonrc.5*
	check "$1: the manual is whole, and not compressed" ls "$2/share/doc/oprofile/doc/man/operf.1.scd" \
		"$2/share/doc/oprofile/doc/internals/architecture.md"
	check_libraries "$@"
	rm -rf oprofile_data
	PATH=$former_path
}

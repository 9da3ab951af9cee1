#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Identical functions that were given one body, and aliases, which only look the same.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

# sampled FILE SYMBOL: makes a session with one sample, at that function's first instruction.
sampled() {
	address=$(nm "${3:-$1}" | awk -v name="$2" '$3 == name { print $1; exit }')
	shift_by=$(($(readelf -lW "$1" | awk '$1 == "LOAD" && /E/ { print $3 " - " $2; exit }')))
	rm -rf oprofile_data
	printf '%s\n' "event TIMER 1000000" "context $PWD/$1 prog" "file p $PWD/$1 $1" \
		"sample 1 flat p+$((0x$address - shift_by))" | mkstore oprofile_data current
}

# named: the name of the sampled function, with the parts of a merged one sorted.
named() {
	opexport --format=folded | sed 's/^[^;]*;//; s/.*\];//; s/ 1$//; s/ | /\n/g' | sort | paste -sd'|'
}

# is NAME FILE SYMBOL [FILE WITH THE SYMBOLS]
is() {
	is_name=$1
	shift
	sampled "$@" && equal "$(named)" "$is_name"
}

cat >twins.c <<'END'
#include <stdio.h>
#include <stdlib.h>
volatile long sink;
#define BODY { for (long i = 0; i < n; i++) { sink += i * i; if (sink == 7) { puts("x"); printf("%ld\n", i); abort(); } if (sink == 9) abort(); if (sink == 5) { puts("y"); printf("%ld\n", n); puts("z"); fflush(stdout); } } }
FIRST void first(long n) BODY
SECOND void second(long n) BODY
int main(int c, char **v) { if (c > 5) { first(ARGUMENT); first(ARGUMENT); } else { second(ARGUMENT); second(ARGUMENT); } }
END
kept='__attribute__((noinline))'

# twins COMPILER FIRST SECOND FLAG...
twins() {
	compiler=$1 first=$2 second=$3
	shift 3
	$compiler -O2 -DFIRST="$first" -DSECOND="$second" -DARGUMENT="${argument:-c}" twins.c -o prog "$@"
}

twins gcc "static $kept" "static $kept"
check "functions that GCC merged show both names" is 'first|second' prog first
check "as does the cold part that they share" is 'first.cold|second.cold' prog first.cold
twins gcc "static $kept" "static $kept" -g
check "with debug information too" is 'first|second' prog first
for name in first second; do
	check "the name '$name' selects them" prints 'first \| second' opreport -l -i $name
done
check "leaving out one keeps the samples of the other" prints 'first \| second' opreport -l -e first
check "leaving out both drops them" refuses 'none of the' opreport -l -e first,second
check "they get the line of neither" prints 'no location' opreport -l --debug-info
check "gprof, which would pick one, does not get them" refuses 'merged functions' opgprof
argument=9999 twins gcc "static $kept" "static $kept" -g
check "a clone of them names the one that lost its symbol" is 'first.constprop.0|second' prog first.constprop.0
twins gcc '' '' -g
check "one that became a jump to the other is named with it" is 'first|second' prog first
twins clang "$kept" "$kept" -g -Xclang -fmerge-functions
check "also when LLVM merged them" is 'first|second' prog first
for linker in gold lld; do
	twins gcc "$kept" "$kept __attribute__((weak))" -g -fno-ipa-icf -fno-reorder-blocks-and-partition \
		-ffunction-sections -fuse-ld=$linker -Wl,--icf=all
	check "functions that $linker merged show both names, though one is weak" is 'first|second' prog first
done
twins gcc 'static __attribute__((noipa))' 'static __attribute__((noipa))' -g -ffunction-sections \
	-fno-reorder-blocks-and-partition -fuse-ld=gold -Wl,--icf=all
check "a static function whose symbol gold dropped is named too" \
	is 'first|second' prog "$(nm prog | grep -Eo 'first|second' | head -n 1)"
twins gcc "$kept" "static $kept" -rdynamic
objcopy --only-keep-debug prog prog.debug && objcopy -S --add-gnu-debuglink=prog.debug prog stripped
check "an exported function shows the static twin that only its debug file has" \
	is 'first|second' stripped first prog

{
	seq 300 | sed 's/.*/int twin_&(void) { return 1; }/'
	echo 'int main(void) { return 0; }'
} | gcc -x c - -ffunction-sections -fuse-ld=lld -Wl,--icf=all -o prog
sampled prog twin_1
check "the name of hundreds is short, and counts the rest" prints ' (twin_[0-9] \| ){8}292 more$' opreport -l
check "a name that is not shown selects them too" prints '292 more' opreport -l -i twin_299

cat >aliases.c <<'END'
volatile int sink;
#define ALIAS(of) __attribute__((alias(of)))
__attribute__((noinline)) void real(void) { sink = 1; }
void stronger(void) ALIAS("real");
static void inner(void) { sink = 2; }
void weak(void) __attribute__((weak)) ALIAS("inner");
static void __libc_grab(void) { sink = 3; }
void grab(void) ALIAS("__libc_grab");
void wrapper(void) { real(); }
#ifdef STATIC_ALIAS
__attribute__((used)) static void r(void) ALIAS("real");
#endif
int main(void) { return 0; }
END
gcc -O2 aliases.c -o prog
check "global aliases keep one name" is real prog real
check "as do a weak and a strong name" is weak prog weak
check "and a library's inner and public name" is grab prog grab
gcc -O2 -g -DSTATIC_ALIAS aliases.c -o prog
check "debug information tells a static alias and a written wrapper from twins" is real prog real

cat >classes.cc <<'END'
volatile int sink;
struct Box { Box(); };
Box::Box() { sink = 1; }
template <class T> __attribute__((noinline)) void store(T *) { sink = 2; }
int main() { store((int *)0); store((char *)0); }
END
g++ -O1 -g -ffunction-sections -fuse-ld=lld -Wl,--icf=all classes.cc -o prog
check "a constructor's variants are one function" is 'Box::Box()' prog _ZN3BoxC2Ev
check "a template's merged instances are demangled" \
	is 'void store<char>(char*)|void store<int>(int*)' prog _Z5storeIiEvPT_
check "and keep the lines that they share" prints 'classes.cc:4' opreport -l --debug-info

cat >namesakes.cc <<'END'
volatile int sink;
namespace { struct A { static inline __attribute__((always_inline)) void run() { sink = 1; } };
struct B { static inline __attribute__((always_inline)) void run() { sink = 2; } }; }
int main() {
	A::run(); B::run();
	[]() __attribute__((always_inline)) { sink = 3; }();
	[]() __attribute__((always_inline)) { sink = 4; }();
}
END
g++ -O1 -g namesakes.cc -o prog
rm -r oprofile_data
{
	printf '%s\n' "event TIMER 1000000" "context $PWD/prog prog" "file p $PWD/prog prog"
	objdump -d prog | sed -n 's/^ *\([0-9a-f]*\):.*movl .*<sink>$/sample 1 flat p+0x\1/p'
} | mkstore oprofile_data current
check "inlined namesakes without linkage names are told apart by their scopes" equal \
	"$(opexport --format=folded --inline | sed 's/.*;//; s/(anonymous namespace):://; s/\(_\[i\]\)* 1$//' | sort | xargs)" \
	'A::run B::run main::{lambda:6}::operator() main::{lambda:7}::operator()'

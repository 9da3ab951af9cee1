#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Source lines and inlined functions, against GNU's and LLVM's addr2line.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

# One line an address: "ADDRESS FUNCTION FILE:LINE ... - FILE:LINE", innermost first.
tabulate() {
	awk 'function finish() { if (row != "") print row " - " place }
		/^0x/ { finish(); sub(/^0x0*/, ""); row = $0; place = ""; next }
		NF {
			if (place != "")
				row = row " " name " " place
			name = $0
			getline place
			sub(/ \(discriminator.*/, "", place)
			sub(/.*\//, "", place)
			sub(/.*:[0?]$/, "?", place)
		}
		END { finish() }'
}

# ask TOOL FILE: about the addresses in "ours".
ask() {
	sed 's/ .*//; s/^/0x/' ours | "$1" -a -i -f -e "$2" | tabulate
}

# agrees FILE [TOOL]: at up to 10,000 addresses, of which most have lines and some are inlined.
agrees() {
	linesof "$1" 10000 | tabulate >ours
	ask "${2-llvm-addr2line}" "$1" | diff - ours | head | grep . && return 1
	awk '$NF != "?" { lines++ } NF > 3 { inlined++ }
		END { print NR, lines, inlined; exit !(lines > NR / 2 && inlined) }' ours
}

# For the first rows of a DWARF 5 sequence, binutils 2.40 names file 0 where the standard says 1.
agrees_but_for_files() {
	sed 's/ [^ ]*:/ /' ours >numbers
	ask addr2line "$1" | sed 's/ [^ ]*:/ /' | diff - numbers | head | grep . && return 1
	equal "$(wc -l <ours)" 10000
}

gcc -O2 -gdwarf-4 -shared -fPIC -D_GNU_SOURCE -I"$SRC" -I"$SRC/include" \
	"$SRC"/unwindgen/arm/[at]32.c "$SRC"/unwindgen/arm/trace.c "$SRC"/unwindgen/cfi.c -o four
check "DWARF 4: every address is as addr2line -i has it" agrees four addr2line
check "and there are 10,000" equal "$(wc -l <ours)" 10000

libc=$(readlink -f "$(gcc -print-file-name=libc.so.6)")
id=$(readelf -n "$libc" | sed -n 's|.*Build ID: \(..\)|\1/|p')
if [ -f "/usr/lib/debug/.build-id/$id.debug" ]; then
	check "DWARF 5, from the C library's debug file: as llvm-addr2line has it" agrees "$libc"
	check "and its functions and line numbers as addr2line has them" agrees_but_for_files "$libc"
else
	skip "DWARF 5, from the C library's debug file" "that is not installed"
fi

cat >inner.h <<'END'
extern volatile int sink;
struct shared { int a_long_name_that_dwz_will_move, and_another_one, and_one_more; };
static inline int inner(int n) { while (n > sink) sink += n--; return n; }
static inline int between(struct shared *s) { return inner(s->and_one_more) + inner(sink); }
END
cat >one.c <<'END'
#include "inner.h"
int two(struct shared *s);
void _start(void) { struct shared s = { sink, sink, sink }; for (;;) sink = between(&s) + two(&s); }
END
cat >two.c <<'END'
#include "inner.h"
volatile int sink;
int two(struct shared *s) { return between(s) * 3; }
END

# build OUTPUT COMPILER [FLAG...]
build() {
	output=$1
	shift
	"$@" -O2 -g -nostdlib -static -Wl,--build-id one.c two.c -o "$output"
}

while read -r command; do
	# shellcheck disable=SC2086 # a compiler and its flags
	build variant $command
	check "$command" agrees variant
done <<END
gcc -gdwarf-2
gcc -flto
gcc -gz=zlib-gnu -Wl,--compress-debug-sections=zlib-gnu
gcc -gdwarf64
gcc -m32
clang -gdwarf-4
clang -gdwarf-5 -ffunction-sections
clang -fuse-ld=lld --target=powerpc64-linux-gnu -mabi=elfv2
clang -fuse-ld=lld --target=thumbv7-linux-gnueabihf
END

same_as_plain() {
	linesof "$1" 1000 | diff plain.lines -
}

has_no_lines() {
	equal "$(linesof "$PWD/$1" 1000 | grep -v '^0x' | sort -u | xargs)" '- ??:0'
}

build plain gcc && linesof plain 1000 >plain.lines
check "a path is joined to the compile directory" grep -qx "$PWD/inner.h:3" plain.lines
build split gcc -gsplit-dwarf
check "entries in .dwo files" same_as_plain split

mkdir shared && cp plain first && cp plain second && dwz -m shared/both -M shared/both first second
check "dwz has moved the names" prints inner readelf -p .debug_str shared/both
check "they are read from its file" same_as_plain "$PWD/first"
cp plain shared/both
check "unless that is of another build" has_no_lines first

objcopy --only-keep-debug plain stripped.debug
objcopy --strip-debug --add-gnu-debuglink=stripped.debug plain stripped
check "a file that kept its symbols gets lines from its debug file" same_as_plain "$PWD/stripped"
objcopy --only-keep-debug split stripped.debug
check "unless that is of another build" has_no_lines stripped

# The linker leaves the lines of dead() at address 0, from where they reach over the live code.
{
	echo '#include "inner.h"'
	echo 'void dead(void) {'
	yes 'inner(sink);' | head -200
	echo '}'
	echo 'volatile int sink;'
	echo 'void _start(void) { for (;;) { sink++; sink *= 3; sink ^= 5; sink -= 7; } }'
} >dead.c
gcc -O1 -g -nostdlib -pie -fPIE -ffunction-sections -Wl,--gc-sections,-z,noseparate-code dead.c -o dead
check "a discarded function lends live code neither lines nor frames" \
	equal "$(linesof dead 1000 | grep -v '^0x' | sort -u | xargs)" "- $PWD/dead.c:205"

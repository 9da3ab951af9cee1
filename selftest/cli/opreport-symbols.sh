#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# opreport's addresses, source lines, inlined functions, orders and shares.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"

vma() {
	printf %08x $(($1 + 0x10000))
}

cat >lines.c <<END
static inline __attribute__((always_inline)) void folded(void) { __asm__ volatile("in_folded: nop"); }
void zebra(void)
{
	folded();
	__asm__ volatile("in_zebra: nop");
}
void apple(void) {}
END
gcc -g lines.c -static -nostdlib -Wl,-e,zebra,-Ttext-segment=0x10000 -o lines
objcopy --globalize-symbol=in_folded --globalize-symbol=in_zebra lines labelled
objcopy --strip-symbol=in_folded --strip-symbol=in_zebra lines
zebra=$(offset_of lines zebra) apple=$(offset_of lines apple)
in_folded=$(offset_of labelled in_folded) in_zebra=$(offset_of labelled in_zebra)

record current lib <<END
file g /opt/lines lines
context /opt/lines lines
sample 1 root p+$outer g+$in_folded
sample 3 root p+$outer g+$in_zebra
sample 10 root p+$outer g+$apple
sample 6 root p+$outer p+$leaf
END
check "details have addresses and lines" shows opreport -dg -e apple <<END
CPU: CPU with timer interrupt
Profiling through timer interrupt
vma      samples  %        linenr info                 image name               symbol name
$(vma "$leaf") 6        60.0000  (no location information)   prog                     leaf
  $(vma "$leaf") 6        100.000  (no location information)
$(vma "$zebra") 4        40.0000  lines.c:3                   lines                    zebra
  $(vma "$in_folded") 1        25.0000  lines.c:1
  $(vma "$in_zebra") 3        75.0000  lines.c:5
END
check "-% counts what -i leaves out" shows opreport -dn% -i zebra <<END
$(vma "$zebra") 4        20.0000  zebra
  $(vma "$in_folded") 1         5.0000
  $(vma "$in_zebra") 3        15.0000
END
check "-f gives a source's path" prints " $PWD/lines.c:7 .* apple$" opreport -lgf
check "rows have lines too" prints "\"zebra\",false,\"$(printf %#x $((in_zebra + 0x10000)))\",\".*/lines.c\",5$" \
	opreport -dg --format=csv
check "... and so has XML" prints '<detaildata .*lines.c" line="5">' opreport -dgX
check "--inline gives a function its own row" shows opreport -ln --inline -e apple,leaf <<END
3        75.0000  zebra
1        25.0000  folded [inlined]
END
check "... and frame" prints '^1 .* {5}folded \[inlined\]$' opreport --tree --inline

while read -r order options; do
	# shellcheck disable=SC2086 # several words
	check "$options gives $order" \
		equal "$(opreport -ln $options | awk '{ print $NF }' | paste -sd,)" "$order"
done <<END
apple,leaf,zebra --sort=sample
zebra,leaf,apple -r -s symbol
apple,zebra,leaf -s image
zebra,apple,leaf -s IMAGE,image,vma
zebra,apple,leaf -s app-name -s debug
END

check "-i chooses blocks, which keep their callees" shows opreport -cn -i outer <<END
-------------------------------------------------------------------------------
0              0  prog                     outer
  10       50.0000  lines                    apple
  6        30.0000  prog                     leaf
  4        20.0000  lines                    zebra
  0              0  prog                     outer [self]
-------------------------------------------------------------------------------
END
check "-% makes a caller's share one of all samples" prints "^  4 +20.0000 .* outer$" opreport -c% -i zebra
echo "sample 20 flat p+$leaf" | record current lib
check "... and a library's" prints "^	 +6 15.0000 prog$" opreport -%

record arcs <<END
kernel k no-vmlinux
sample 5 flat p+$leaf
sample 2 flat k+0
event TIMER 1003009 0 arcs
sample 4 root p+$middle p+$leaf
sample 1 root p+$((middle + 1)) p+$leaf
sample 2 root k+0 k+8
END
check "arcs make blocks as stacks do" shows sh -c 'opreport -cn session:arcs | tr -s " -"' <<END
-
 5 100.000 prog middle
5 71.4286 prog leaf
 5 100.000 prog leaf [self]
-
2 28.5714 no-vmlinux /no-vmlinux
 2 100.000 no-vmlinux /no-vmlinux [self]
-
0 0 prog middle
 5 100.000 prog leaf
 0 0 prog middle [self]
-
END
check "... but no tree" refuses "no call stacks" opreport --tree session:arcs

compile cxx -Dleaf=_Z3sumRKSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE
printf '%s\n' "file c /opt/cxx cxx" "sample 1 flat c+$leaf" | record cxx
check "smart names are shorter, and -i takes them" \
	shows opreport -ln -D smart session:cxx -i 'sum(std::vector<std::string> const&)' <<END
1        100.000  sum(std::vector<std::string> const&)
END
check "... than normal ones" prints "std::allocator<char>" opreport -l session:cxx

# One answer is kept for a whole function, which must not hide another that lies within it.
gcc -x assembler - -static -nostdlib -Wl,-e,around,-Ttext-segment=0x10000 -o nested <<END
	.globl around, within, after
around:	.skip 64
within:	.skip 16
	.size within, 16
	.skip 64
	.size around, . - around
after:	.skip 16
	.size after, 16
END
around=$(offset_of nested around)
{
	echo "file n /opt/nested nested"
	for at in 0 63 64 79 80 143 144 159; do echo "sample 1 flat n+$((around + at))"; done
} | record nested
check "a function within another keeps its samples" shows opreport -ln session:nested <<END
4        50.0000  around
2        25.0000  after
2        25.0000  within
END

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Writes pages from known stores, for page.js to use in a browser.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"

cat >hot.c <<END
void leaf(void) { /* </pre><b>secret</b> */ }
void middle(void) { leaf(); }
void outer(void) { middle(); }
END
gcc -g hot.c -static -nostdlib -Wl,-e,outer,-Ttext-segment=0x10000 -o hot
hostile='</script><img src=x onerror=alert(1)>'

# epoch SECOND PERIOD BINARY
epoch() {
	echo "time $((1700000000 + $1))"
	echo "time $((1700000001 + $1))"
	echo "event TIMER $2"
	echo "context /opt/prog prog 7 7"
	echo "file p /opt/prog $3"
	echo "kernel k kallsyms '$hostile' read"
}

mkstore oprofile_data <<END
$(epoch 0 1000000 hot)
sample 60 root p+$outer p+$middle p+$leaf
seal
$(epoch 1 1000000 hot)
sample 20 root p+$outer k+0
sample 10 root p+$outer p+$middle p+$middle p+$middle
tally lost.overflow 25
seal
$(epoch 2 1000000 hot)
context /opt/prog '<i>other' 8 8
sample 6 depth p+$middle p+$leaf
context /opt/prog '<i>other' 9 9
sample 4 root p+$outer p+$leaf
event CYCLES 500000
sample 8 root p+$outer
END

# Another build, sampled half as often: leaf has half the samples and the same cost.
compile older -O1 -fno-inline -fno-ipa-pure-const -fno-ipa-modref
mkstore oprofile_data previous <<END
$(epoch -100 2000000 older)
sample 35 root p+$(offset_of older outer) p+$(offset_of older middle) p+$(offset_of older leaf)
sample 45 root p+$(offset_of older outer) k+0x100
END

echo "sample 3 flat p+$leaf" | record flat

# A program and its function were renamed. The later run has half the samples, and lost the others.
objcopy --redefine-sym leaf=renamed hot hot2
mkstore oprofile_data whole <<END
modes user
$(epoch 0 1000000 hot)
sample 100 root p+$outer p+$leaf
END
mkstore oprofile_data lossy <<END
modes user
event TIMER 1000000
context /opt/prog2 prog2
file p /opt/prog2 hot2
sample 50 root p+$outer p+$leaf
tally lost.overflow 50
END
mkstore oprofile_data unseen <<END
modes user
$(epoch 0 1000000 hot)
unseen u '[kernel, not sampled]'
sample 25 root p+$outer
sample 75 root u+0
tally unseen_ns.kernel 75000000
END

# A million samples in 100,000 stacks of 25 frames, among 4,000 functions, over 50 epochs. Each stack
# leaves an earlier one somewhere, and goes on at random.
awk 'BEGIN {
	srand(1)
	for (i = 0; i < 4000; i++)
		names = names sprintf(" subsystem_%d_function_%d", rand() * 1e9, i)
	for (i = 0; i < 100000; i++) {
		shared = i ? 4 + int(rand() * 18) : 0
		text = substr(stack[int(rand() * i)], 1, shared * 11)
		for (depth = shared; depth < 25; depth++)
			text = text sprintf(" k+0x%06x", int(rand() * 4000) * 256)
		stack[i] = text
	}
	for (epoch = 0; epoch < 50; epoch++) {
		printf "time %d\ntime %d\n", 1700000000 + epoch, 1700000001 + epoch
		print "event TIMER 1000000\ncontext /opt/prog prog\nkernel k kallsyms" names
		for (i = epoch; i < 100000; i += 50)
			print "sample 10 root" stack[i]
		print "seal"
	}
}' | mkstore oprofile_data large

check "a page is written" opexport --source -o page.html
check "... and one without source" opexport --title="$hostile" -o bare.html
opexport --source --no-source --title="$hostile" -o stated.html
check "... which --no-source states" cmp bare.html stated.html
check "... one that compares" opexport --diff=previous -o diff.html
check "... one that compares despite losses" opexport --diff=whole session:lossy -o lossy.html
check "... one with unseen time" opexport session:unseen -o unseen.html
check "... one of flat samples" opexport session:flat -o flat.html
check "... and one of a million samples" opexport session:large -o large.html
note "the page of a million samples has $(wc -c <large.html) bytes"
check "... in under 10 MB" between "$(wc -c <large.html)" 1 9999999
check "a page does not compare runs of different modes" \
	refuses 'sampled only user space, and' opexport --diff=whole -o refused.html
check "no name is in the markup" equal "$(cat page.html bare.html | grep -c 'onerror\|secret')" 0
head -c -100 page.html | sed '/^<script id="data"/{n;s/^.\{8\}//;}' >damaged.html
tail -c 100 page.html >>damaged.html

node "$SRC/selftest/cli/page.js" "$hostile" 2>browser.log || {
	sed 's/^/#   /' browser.log
	failures=$((failures + 1))
}

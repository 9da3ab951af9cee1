#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Folded stacks, from stores that mkstore writes.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"

folded() {
	opexport --session-dir=data --format=folded "$@"
}

mkstore data <<END
event TIMER 1000000
context /opt/prog prog 7 7 0
file p /opt/prog prog
file l /lib/libx.so prog
kernel k kallsyms entry read
anon a [heap] 7 0x1000 0x2000
sample 1 root p+$outer p+$middle p+$leaf
sample 2 root p+$outer p+$middle p+$((leaf + 1))
sample 3 root p+$outer k+0 k+0x100
sample 4 depth p+$middle p+$leaf
sample 5 flat p+$leaf
sample 6 root p+$outer a+0x1800
context /opt/prog prog 7 8 1
sample 10 root p+$outer p+$middle l+$leaf
sample 20 bad_frame p+$middle p+$leaf
context %00 kworker/0:1
sample 9 root k+0
seal
event TIMER 1000000
context /opt/prog prog
file p /opt/prog prog
sample 100 root p+$outer p+$middle p+$leaf
END
check "stacks are sorted, marked, and merged wherever they read the same" shows folded <<END
kworker/0:1;entry_[k] 9
prog;[truncated];middle;leaf 24
prog;leaf 5
prog;outer;[heap] (tgid:7 range:0x1000-0x2000) 6
prog;outer;entry_[k];read_[k] 3
prog;outer;middle;leaf 113
END
cp expected all
check "--output takes the stacks" shows folded --output=stacks </dev/null
check "... all of them" cmp stacks all
sed 1d all >own
check "a program's name selects all of its stacks" shows folded prog <own
check "a library's name selects the stacks that end in it" shows folded libx.so <<END
prog;outer;middle;leaf 10
END
check "an export that finds nothing fails" refuses "none of the 160" folded --output=stacks typo
check "... and leaves the output file alone" cmp stacks all

mkstore data hostile <<END
event TIMER 1000000
context /opt/prog 'a;b c%0a'
kernel k kallsyms 'Lcart;total (int) 7' x%0ay%0d%1b%ff
sample 1 root k+0 k+0x100
context /opt/prog %20
sample 2 root k+0
END
check "separators and control characters are escaped, and spaces stay" \
	shows folded session:hostile <<'END'
 ;Lcart\x3btotal (int) 7_[k] 2
a\x3bb c\x0a;Lcart\x3btotal (int) 7_[k];x\x0ay\x0d\x1b\xff_[k] 1
END

mkstore data order <<END
event TIMER 1000000
context /opt/prog a
kernel k kallsyms f 'f_[k].cold' 'f_[k]z'
module m '[unknown kernel code]'
sample 1 root k+0x200
sample 2 root k+0 k+0
sample 3 root k+0x100
sample 4 root k+0
context /opt/prog a.out
sample 5 root m+0
END
check "the order is that of whole lines, and unknown kernel code is marked as the kernel's" \
	shows folded session:order <<END
a.out;[unknown kernel code]_[k] 5
a;f_[k] 4
a;f_[k].cold_[k] 3
a;f_[k];f_[k] 2
a;f_[k]z_[k] 1
END

mkstore data events <<END
context /opt/prog prog
file p /opt/prog prog
event TIMER 1000000
sample 1 flat p+$leaf
event TIMER 500000
sample 2 flat p+$leaf
event CYCLES 100000
sample 4 flat p+$leaf
tally lost.throttled 1
END
check "events are not added up" refuses "'event:CYCLES count:100000'" folded session:events
check "nor are periods" refuses "'event:TIMER count:500000'" folded session:events event:TIMER
check "event: selects one" prints "^prog;leaf 4$" folded session:events event:CYCLES
check "losses are reported" prints "1 throttled: " folded session:events count:500000
check "... outside the export" equal "$(folded session:events count:500000 2>/dev/null)" "prog;leaf 2"

set -- data/samples/current/*[0-9]*
truncate -s -5 "$1"
check "a damaged epoch fails the export, which has the rest" refuses "leaf 100$" folded
check "a format is required" refuses "--format=.*folded" opexport --session-dir=data
check "an unknown format is refused" refuses "not 'gif'" opexport --format=gif

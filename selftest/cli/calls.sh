#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# opreport's call graph and call trees, on stores that mkstore writes.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"

rule=-------------------------------------------------------------------------------
o=p+$outer m=p+$middle l=p+$leaf

record current <<END
sample 207 root $o $m $l
sample 74 root $o $l
sample 85 root $o $m
sample 10 depth $m $l
END
check "callers rise, callees fall, and a truncated stack has a caller that says so" \
	shows opreport -c <<END
CPU: CPU with timer interrupt
Profiling through timer interrupt
samples  %        symbol name
$rule
  74       25.4296  outer
  217      74.5704  middle
291      77.3936  leaf
  291      100.000  leaf [self]
$rule
  10        3.3113  [truncated]
  292      96.6887  outer
85       22.6064  middle
  217      71.8543  leaf
  85       28.1457  middle [self]
$rule
0              0  [truncated]
  10       100.000  middle
  0              0  [truncated] [self]
$rule
0              0  outer
  292      79.7814  middle
  74       20.2186  leaf
  0              0  outer [self]
$rule
END
check "a threshold judges each row by its percentage, and -r turns the blocks" \
	shows opreport -cnr -t 20 <<END
$rule
  292      96.6887  outer
85       22.6064  middle
  217      71.8543  leaf
  85       28.1457  middle [self]
$rule
  74       25.4296  outer
  217      74.5704  middle
291      77.3936  leaf
  291      100.000  leaf [self]
$rule
END
check "the tree" shows opreport --tree <<END
CPU: CPU with timer interrupt
Profiling through timer interrupt
total    %        self     %        symbol name
366      97.3404  0              0  outer
292      77.6596  85       22.6064    middle
207      55.0532  207      55.0532      leaf
74       19.6809  74       19.6809    leaf
10        2.6596  0              0  [truncated]
10        2.6596  0              0    middle
10        2.6596  10        2.6596      leaf
END
check "the inverted tree" shows opreport -n --tree --invert <<END
291      77.3936  291      77.3936  leaf
217      57.7128  0              0    middle
207      55.0532  0              0      outer
10        2.6596  0              0      [truncated]
74       19.6809  0              0    outer
85       22.6064  85       22.6064  middle
85       22.6064  0              0    outer
END
check "a threshold cuts branches and changes no count; -r turns siblings" \
	shows opreport -nr --tree -t 5 <<END
366      97.3404  0              0  outer
74       19.6809  74       19.6809    leaf
292      77.6596  85       22.6064    middle
207      55.0532  207      55.0532      leaf
END
for report in --callgraph --tree; do
	check "$report says when nothing reaches the threshold" prints "no row reaches" \
		opreport $report -t 99
	check "$report shows addresses" prints "^ *0*$(printf %x $((leaf + 0x10000))) 74 .* leaf$" \
		opreport $report -w
	check "$report refuses running totals" refuses "does not apply to $report" opreport $report -a
	check "$report refuses --stats" refuses "choose one" opreport $report --stats
done
check "the two reports exclude each other" refuses "choose one" opreport -c --tree
check "--invert needs the tree" refuses "only to --tree" opreport -c --invert

record flat <<END
sample 1 flat $l
END
for report in --callgraph --tree; do
	check "$report says when there are no stacks" refuses "no call stacks; record with --callgraph" \
		opreport $report session:flat
done

record system <<END
kernel k kallsyms read%1b
module u '[unknown kernel code]'
sample 4 root $o k+0
sample 1 flat $l
context %00 kworker
sample 3 root u+0
seal
event TIMER 1003009
context %00 kworker
module u '[unknown kernel code]'
sample 2 root u+0
END
check "each frame has its own image and application; unknown kernel code is one quiet row" \
	shows opreport -nf --tree session:system <<'END'
5        50.0000  5        50.0000  [unknown kernel code]    [unknown kernel code]
4        40.0000  0              0  /opt/prog                outer
4        40.0000  4        40.0000  kallsyms                   read\x1b
1        10.0000  0              0  -                        [no stack]
1        10.0000  1        10.0000  /opt/prog                  leaf
END
check "a program's name selects its stacks that end in the kernel" \
	prints '^  4 +100.000 +kallsyms +read' opreport -c session:system prog

record shared lib <<END
file x /lib/libx.so prog
sample 3 root x+$middle x+$leaf
context /opt/other other
sample 1 root x+$middle x+$leaf
END
check "programs that share a library stay apart" shows opreport -n --tree session:shared <<END
3        75.0000  0              0  libx.so                  prog                     middle
3        75.0000  3        75.0000  libx.so                  prog                       leaf
1        25.0000  0              0  libx.so                  other                    middle
1        25.0000  1        25.0000  libx.so                  other                      leaf
END
check "... until they are merged" shows opreport -n --tree -m lib session:shared <<END
4        100.000  0              0  middle
4        100.000  4        100.000    leaf
END

record cpus cpu <<END
context /opt/prog prog 7 7 0
sample 3 root $o $l
context /opt/prog prog 7 7 1
sample 1 root $o $l
sample 1 root $m $l
END
check "CPUs stand side by side in a block" shows opreport -cn -t 1 session:cpus <<END
$rule
  0              0  1        50.0000  middle
  3        100.000  1        50.0000  outer
3        100.000  2        100.000  leaf
  3        100.000  2        100.000  leaf [self]
$rule
END
check "... and in a tree" shows opreport -n --tree -t 60 --invert session:cpus <<END
3        100.000  3        100.000  2        100.000  2        100.000  leaf
3        100.000  0              0  1        50.0000  0              0    outer
END

# repeat TIMES WORDS
repeat() {
	yes "$2" | head -n "$1" | tr '\n' ' '
}

record direct <<END
sample 3 root $o $(repeat 1000 "$m") $l
sample 1 root $o $(repeat 400 "$m")
END
check "direct recursion takes a row for each depth at which samples part" \
	shows opreport -n --tree session:direct <<END
4        100.000  0              0  outer
4        100.000  1        25.0000    middle [400 deep]
3        75.0000  0              0      middle [600 deep]
3        75.0000  3        75.0000        leaf
END
check "... and counts once as a call" prints '^  4 +50.0000  middle$' opreport -c session:direct

record mutual <<END
sample 1 root $(repeat 2047 "$o $m") $o $l
END
opreport --tree session:mutual >deep
check "the deepest stack says its level" prints ' \[\+4064\] {63}leaf$' tail -n 1 deep
check "... in short lines" between "$(wc -L <deep)" 80 120

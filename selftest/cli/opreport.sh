#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# opreport's layouts, selection and messages, on stores that mkstore writes.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"

check "a missing session says what to run" refuses "no session at nowhere/.*'opcontrol --start'" \
	opreport --session-dir=nowhere

record current <<END
property cpu_mhz 2596.124
kernel k no-vmlinux
anon a anon 4242 0x7f0000001000 0x7f0000003000
sample 44 root p+$outer p+$leaf
sample 15 flat p+$middle
sample 5 flat p+$outer
sample 7 flat k+0
sample 3 flat a+0x7f0000001234
abandon
END
check "by image, from an epoch that is still open" shows opreport <<END
CPU: CPU with timer interrupt, speed 2596.12 MHz (estimated)
Profiling through timer interrupt
    TIMER:1003009|
  samples|      %|
------------------
       67 90.5405 prog
	    TIMER:1003009|
	  samples|      %|
	------------------
	       64 95.5224 prog
	        3  4.4776 anon (tgid:4242 range:0x7f0000001000-0x7f0000003000)
        7  9.4595 no-vmlinux
END
check "by symbol" shows opreport -l <<END
CPU: CPU with timer interrupt, speed 2596.12 MHz (estimated)
Profiling through timer interrupt
samples  %        image name               app name                 symbol name
44       59.4595  prog                     prog                     leaf
15       20.2703  prog                     prog                     middle
7         9.4595  no-vmlinux               no-vmlinux               /no-vmlinux
5         6.7568  prog                     prog                     outer
3         4.0541  anon (tgid:4242 range:0x7f0000001000-0x7f0000003000) prog                     anon (tgid:4242 range:0x7f0000001000-0x7f0000003000)
END
check "addresses, running totals and a threshold" shows opreport -lwa -t 20% <<END
CPU: CPU with timer interrupt, speed 2596.12 MHz (estimated)
Profiling through timer interrupt
vma      samples  cum. samples  %        cum. %     symbol name
$(printf %08x $((leaf + 0x10000))) 44       44            59.4595  59.4595    leaf
$(printf %08x $((middle + 0x10000))) 15       59            20.2703  79.7297    middle
END
check "reversed, with whole paths and no header" shows opreport -rfn -t 5 <<END
        7  9.4595 no-vmlinux
       67 90.5405 /opt/prog
END
check "--output-file takes the report" shows opreport -l -o report.txt </dev/null
check "... all of it" shows opreport -l <report.txt
check "a full disk is an error" refuses "cannot write to /dev/full" opreport -o /dev/full

for separate in "" lib kernel; do
	record "by-$separate" "$separate" <<END
file l /lib/libx.so prog
kernel k kallsyms idle read
sample 8 flat p+$leaf
sample 4 flat l+$middle
sample 3 flat k+0x180
context %00 swapper/0
sample 1 flat k+0
END
done
check "without separation, each image is an application" shows opreport -n session:by- <<END
        8 50.0000 prog
        4 25.0000 libx.so
        4 25.0000 kallsyms
END
cp expected merged
check "lib separation charges libraries to the program" shows opreport -n session:by-lib <<END
       12 75.0000 prog
	        8 66.6667 prog
	        4 33.3333 libx.so
        4 25.0000 kallsyms
END
check "kernel separation charges the kernel too" shows opreport -ln session:by-kernel <<END
8        50.0000  prog                     prog                     leaf
4        25.0000  libx.so                  prog                     middle
3        18.7500  kallsyms                 prog                     read
1         6.2500  kallsyms                 kallsyms                 idle
END
check "--merge=lib undoes both" shows opreport -n --merge=lib session:by-kernel <merged

for word in /lib/libx.so libx.so 'lib*' ./libx.so image:nothing,libx.so; do
	check "$word selects an image" shows opreport -ln session:by- "$word" <<END
4        100.000  middle
END
done
check "an application brings its libraries" prints "^ +12 100.000 prog" opreport session:by-lib prog
check "a bare name finds a library" prints "^ +4 100.000 libx" opreport -m lib session:by-lib libx.so
check "image: names applications only" refuses "none of the 16 samples.*event:TIMER" \
	opreport session:by-lib image:libx.so
check "an unknown session lists the others" refuses "session:by-lib session:current" \
	opreport session:typo
check "a store named by its path finds its images" prints "leaf$" \
	opreport -l --session-dir=nowhere session:./oprofile_data/samples/by-lib

record split thread,cpu <<END
context /opt/prog prog 10 10 0
sample 6 flat p+$leaf
context /opt/prog prog 10 9 1
sample 3 flat p+$leaf
sample 1 flat p+$middle
context /opt/prog prog 20 20 1
sample 2 flat p+$outer
END
check "threads stand side by side" shows opreport -l -m cpu session:split <<END
CPU: CPU with timer interrupt
Profiling through timer interrupt
Processes with a thread ID of 9
Processes with a thread ID of 10
Processes with a thread ID of 20
samples  %        samples  %        samples  %        symbol name
3        75.0000  6        100.000  0              0  leaf
1        25.0000  0              0  0              0  middle
0              0  0              0  2        100.000  outer
END
check "CPUs stand side by side" shows opreport -m tgid session:split <<END
CPU: CPU with timer interrupt
Profiling through timer interrupt
Samples on CPU 0
Samples on CPU 1
            cpu:0|            cpu:1|
  samples|      %|  samples|      %|
------------------------------------
        6 100.000         6 100.000 prog
END
check "merged threads leave processes" prints "tgid:10\| +tgid:20\|$" \
	opreport -m tid -m cpu session:split
check "--merge=all leaves one column" prints "^ +12 100.000 prog" opreport -m all session:split
check "of two axes one is shown, with the way to the other" \
	prints "CPUs are added up.*--merge=tgid" opreport session:split
check "the threshold may be reached in any column" prints "outer$" opreport -l -t 90 session:split

record events <<END
sample 5 flat p+$leaf
event TIMER 500000
sample 9 flat p+$leaf
event CYCLES 100000 1
sample 2 flat p+$leaf
event CYCLES 100000 2
sample 1 flat p+$leaf
END
check "events and periods are never added up" shows opreport -m all session:events <<END
CPU: CPU with timer interrupt
Counted CYCLES events (CPU cycles) count 100000
Profiling through timer interrupt, count 500000
Profiling through timer interrupt, count 1003009
    CYCLES:100000|     TIMER:500000|    TIMER:1003009|
  samples|      %|  samples|      %|  samples|      %|
------------------------------------------------------
        3 100.000         9 100.000         5 100.000 prog
END
check "unit masks stand side by side" prints "unitmask:1\| +unitmask:2\|$" \
	opreport session:events event:CYCLES
check "an event is described with its mask" \
	prints '^Counted CYCLES events \(CPU cycles\) with a unit mask of 0x02 \(.+\) count 100000$' \
	opreport session:events unit-mask:2
check "count: selects a period" prints "^ +9 100.000 prog" opreport session:events count:500000

compile next -Dleaf=new_leaf
compile cxx -Dleaf=_ZN4cart5totalEv
strip -o stripped prog
record names <<END
file n /opt/prog next
file c /opt/cxx cxx
file s /opt/stripped stripped
text-copy t /opt/prog prog
gone g /opt/gone
sample 40 flat p+$leaf
sample 10 flat t+0
sample 20 flat n+$leaf
sample 10 flat c+$leaf
sample 8 flat s+$((middle + 1))
sample 6 flat p+1
sample 4 depth g+0x40
sample 2 bad_frame g+0x44
END
opreport -ln session:names >names.txt 2>warnings.txt
check "builds, stripped code, gaps and lost files are told apart" \
	shows sed -E 's/ +/ /g; s/build [0-9a-f]{8}/build X/' names.txt <<END
50 50.0000 prog (build X) prog leaf
20 20.0000 prog (build X) prog new_leaf
10 10.0000 cxx cxx cart::total()
8 8.0000 stripped stripped stripped+$(printf %#x $((middle + 0x10000)))
6 6.0000 prog (build X) prog prog (no symbol)
4 4.0000 gone gone gone+0x40
2 2.0000 gone gone gone+0x44
END
check "a lost file is reported with the reason" grep "/opt/gone: .*it was gone before" warnings.txt
check "... once" equal "$(wc -l <warnings.txt)" 1
check "--demangle=none" prints "_ZN4cart5totalEv$" opreport -l -D none session:names cxx

record names <<END
tally lost.overflow 70
tally lost.disk_full 10
tally filtered 20
END
check "losses are reported by cause, with the remedy" prints "70 overflow: .*--cpu-buffer-size" \
	opreport session:names
check "--stats accounts for every sample" shows sh -c 'opreport --stats -n session:names 2>/dev/null' <<END
      200 100.000 taken
      100 50.0000 stored
       20 10.0000 filtered
       80 40.0000 lost
       70 35.0000 lost.overflow
       10  5.0000 lost.disk_full

      100 100.000 selected
        6  6.0000 truncated
        4  4.0000 truncated.depth
        2  2.0000 truncated.bad_frame
       20 20.0000 unnamed
        8  8.0000 unnamed.stripped
        6  6.0000 unnamed.no_symbol
        6  6.0000 unnamed.unavailable
END
printf '%s\n' "sample 999 flat p+$leaf" "tally lost.overflow 1" | record lossy
check "a loss of 0.1% passes in silence" shows opreport -n session:lossy <<END
      999 100.000 prog
END
echo "tally lost.new_cause 1" | record lossy
check "... and a larger one does not" prints "2 of 1001 samples" opreport session:lossy

record empty </dev/null
check "an empty session says what to do" refuses "holds no samples.*opcontrol --dump" \
	opreport session:empty
echo "tally filtered 5" | record empty
check "... or that the recorder's filter emptied it" refuses "--image list left out 5" \
	opreport session:empty

echo "sample 1 flat p+$leaf" | record damaged
set -- oprofile_data/samples/damaged/*[0-9]*
echo "sample 2 flat p+$leaf" | record damaged
truncate -s -5 "$1"
check "a damaged epoch is named" refuses "skipped: .*$1" opreport session:damaged
check "... and the rest is reported" refuses "^ +2 100.000 prog" opreport session:damaged

record hostile kernel <<END
context /opt/%1b[2Japp%0a x
kernel k %1b]0;title%07 evil%0d%ff%c2%9b
gone g /opt/%1b[31mgone
sample 2 flat k+0
sample 1 flat g+0
tally lost.%1b[H 1
END
for option in -f -l --stats; do
	opreport session:hostile "$option"
done >hostile.txt 2>&1
check "hostile names are shown escaped" grep -F 'evil\x0d\xff\xc2\x9b' hostile.txt
check "... on every line of both streams" equal "$(tr -d '\t\n -~' <hostile.txt | wc -c)" 0

mkdir -p root/opt moved
cp prog root/opt/prog
cp prog moved/prog
rm -r oprofile_data/images
check "without the cache there are offsets" prints "prog\+$leaf$" opreport -l
check "--root finds the file" prints " leaf$" opreport -l --root=root
check "--image-path finds the file" prints " leaf$" opreport -l -p nowhere,moved
check "a second --image-path adds to the first" prints " leaf$" opreport -l -p moved -p nowhere
cp next moved/prog
check "... but not another build of it" prints "prog\+$leaf$" opreport -l -p moved

while read -r word message; do
	check "$word is refused" refuses "$message" opreport "$word"
done <<END
-w add --symbols
-a add --symbols
--threshold=101 from 0 to 100
--threshold=nan from 0 to 100
--threshold=1x from 0 to 100
--merge=cpu,thread not 'thread'
--demangle=maybe none, normal or smart
colour:red unknown tag
count:many takes a number
event: missing a value
END

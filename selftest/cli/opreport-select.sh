#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The profile specification, time ranges, the timeline and differential profiles.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"

export TZ=UTC
noon=1740830400 # 2025-03-01 12:00:00

# total WORD...: the samples that they select.
total() {
	opreport -ln --merge=all "$@" 2>/dev/null | awk '{ n += $1 } END { print n + 0 }'
}

record current thread,cpu,kernel <<END
file l /lib/libx.so prog
cgroup /system.slice/web.service
context /opt/prog worker,1 10 11 0
sample 1 flat p+$leaf
sample 2 flat l+$middle
context /opt/prog prog 10 10 1
sample 4 flat p+$outer
cgroup /user.slice/user-1000.slice
file o /opt/other prog
context /opt/other other 20 20 1
sample 8 flat o+$leaf
sample 16 flat l+$middle
END
echo "sample 32 flat p+$leaf" | record old
mkdir -p archive/var/lib && cp -R oprofile_data archive/var/lib/oprofile
set -f
while read -r expected words; do
	# shellcheck disable=SC2086 # several words
	check "$words" equal "$(total $words)" "$expected"
done <<'END'
7 tgid:10
3 tid:11
28 cpu:1
4 cpu:1 tgid:10
27 tid:11,20
24 COMM:oth*
3 comm:worker\\,1
7 cgroup:/system.slice
7 cgroup:web.service
24 cgroup:user-*.slice
31 cgroup:/
0 cgroup:/system
18 lib-image:libx.so
2 image:prog lib-image:libx.so
18 libx.so
7 image-exclude:other
13 image-exclude:libx.so
13 --exclude-dependent
13 --include-symbols=leaf,out*
22 --exclude-symbols=leaf
4 -i leaf,outer -e leaf
63 session:current,old
32 session:old,old
32 session:old,current session-exclude:cur*
32 session:old tgid:all
32 archive:archive session:old
END
set +f
check "a name that matches nothing brings those that would" refuses "comm:other" opreport comm:typo
check "... and so does a cgroup" refuses "cgroup:/system.slice/web.service" opreport cgroup:typo
check "threads that were not recorded cannot be chosen" refuses "--separate=thread" \
	opreport session:old tid:5
check "-i needs symbols" refuses "add --symbols" opreport -i leaf
check "--verbose names what was read" prints "image /lib/libx.so" opreport -V all

epoch() {
	echo "event TIMER 1000000"
	echo "file p /opt/prog prog"
	echo "context /opt/prog prog"
	echo "time $((noon + $1))"
	echo "time $((noon + $2))"
}
mkstore oprofile_data day <<END
property cpu_type timer
$(epoch 0 10)
sample 5000 flat p+$leaf
kernel k kallsyms idle
context %00 swapper/1
sample 15000 flat k+0
seal
$(epoch 10 20)
sample 5000 flat p+$middle
context /opt/other other
sample 15000 flat p+$outer
tally lost.overflow 7
seal
$(epoch 60 65)
sample 5000 flat p+$outer
END
check "the heading gives the span that the chosen epochs cover" \
	shows opreport -l session:day --since='2025-03-01 12:00:12' --until='2025-03-01 12:01' <<END
CPU: CPU with timer interrupt
Profiling through timer interrupt
Covers 2025-03-01 12:00:10.0 to 12:00:20.0 (10.0 s)
samples  %        symbol name
15000    75.0000  outer
5000     25.0000  middle
END
for second in 6 10 15 16 40 62; do
	check "ranges that meet at second $second share no sample" equal \
		$(($(total session:day --since=@$((noon + second))) + \
		$(total session:day --until=@$((noon + second))))) 45000
done
check "a range that holds no epoch's middle gets those that it touches" \
	equal "$(total session:day --until=@$((noon + 2)))" 20000
check "an empty range says what is covered" refuses "no samples in that time.*12:00:00.0 to 12:01:05.0" \
	opreport session:day --since='10 min ago'
check "a range must run forwards" refuses "is not before" opreport --since=14:00 --until=13:00
check "a time that cannot be read" refuses "--since takes a time such as" opreport --since=soon
check "a session without times has no range" refuses "records no times" opreport --since=yesterday
check "... and no timeline" refuses "records no times" opreport --timeline

check "the timeline leaves out the idle task" shows opreport --timeline session:day <<END
CPU: CPU with timer interrupt
Covers 2025-03-01 12:00:00.0 to 12:01:05.0 (65.0 s)
Profiling through timer interrupt, count 1000000
start                  seconds   samples  CPUs busy                         lost       % top program
2025-03-01 12:00:00.0     10.0      5000       0.50 #####                      0 100.000 prog
2025-03-01 12:00:10.0     10.0     20000       2.00 ####################       7 75.0000 other
2025-03-01 12:01:00.0      5.0      5000       1.00 ##########                 0 100.000 prog
END
check "... and can follow the functions of one program" \
	shows opreport --timeline -lnr session:day other <<END
2025-03-01 12:01:00.0      5.0         0       0.00                            0
2025-03-01 12:00:10.0     10.0     15000       1.50 ####################       7 100.000 outer
2025-03-01 12:00:00.0     10.0         0       0.00                            0
END
check "... or be rows" shows opreport --timeline --format=csv session:day --until=@$((noon + 10)) <<END
event,period,unit_mask,since,until,seconds,samples,idle,lost,cpus_busy,top,top_samples
"TIMER",1000000,0,"2025-03-01T12:00:00.000Z","2025-03-01T12:00:10.000Z",10,5000,15000,0,0.5,"/opt/prog",5000
END

compile next -Dleaf=new_leaf
record before <<END
sample 50 flat p+$leaf
sample 49 flat p+$middle
sample 1 flat p+$outer
END
record after <<END
file n /new/prog next
sample 20 flat n+$leaf
sample 49 flat n+$middle
sample 131 flat n+$outer
END
check "a differential profile follows names across builds" \
	shows opreport -l prog '{' session:before '}' '{' session:after '}' <<END
CPU: CPU with timer interrupt
Profiling through timer interrupt
Compared with ./oprofile_data/samples/before
samples  %        diff %    symbol name
131      65.5000  +6450     outer
50       ---      ---       leaf
49       24.5000  -50.0000  middle
20       10.0000  +++       new_leaf
END
check "... and what lay below the threshold is not new" \
	shows opreport -n -t 60 '{' session:before '}' '{' session:after '}' <<END
131      65.5000  +6450     outer
END
check "... and as rows" prints '^"TIMER",1003009,0,,,,0,0,50,50,-100,.*"leaf"' \
	opreport --format=csv '{' session:before '}' '{' session:after '}'
check "its sides must have the same columns" refuses "different columns" \
	opreport '{' session:before '}' '{' '}'
for words in "{ a }" "{ a } { b" "} {" "{ { a } }" "{ } { } { }" "{session:a} {session:b}"; do
	# shellcheck disable=SC2086 # several words
	check "$words is refused" refuses "spaces around each brace" opreport -l $words
done

for minute in 0 1 2; do
	record minutes <<-END
		time $((1700000000 + 60 * minute))
		time $((1700000060 + 60 * minute))
		sample $((minute + 1)) flat p+$leaf
	END
done
set -- oprofile_data/samples/minutes/*.epoch
truncate -s -1 "$1" "$3"
check "a range of time reads no other epoch's samples" \
	shows opreport -ln session:minutes --since=@1700000060 --until=@1700000120 <<END
2        100.000  leaf
END
check "... which would have been noticed" refuses 'is damaged' opreport session:minutes

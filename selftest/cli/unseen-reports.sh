#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Every report and export shows the CPU time that was not sampled, and says what it covers.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"

# lowered NAME EVENT <MORE: a session of user space only.
lowered() {
	mkstore oprofile_data "$1" <<-END
		time 1700000000
		time 1700000001
		modes user
		event $2 1000000
		context /opt/prog prog
		file p /opt/prog prog
		sample 100 root p+$outer p+$leaf
		$(cat)
	END
}

lowered current TIMER <<END
unseen k '[kernel, not sampled]'
unseen u '[not sampled]'
sample 600 root k+0
sample 300 root u+0
tally unseen_ns.kernel 600000000
tally unseen_ns.brief 300000000
END
lowered old TIMER </dev/null
echo 'tally unseen_ns.brief 2500000000' | lowered cycles CYCLES
echo 'tally unseen_ns.brief 900000' | lowered slight TIMER
printf '%s\n' 'modes kernel' 'event TIMER 1000000' 'context /opt/prog prog' 'kernel k kallsyms read' \
	'sample 5 flat k+0' | mkstore oprofile_data kernel
echo "sample 5 flat p+$leaf" | record whole

rows() {
	opreport --format=csv -n "$@" 2>/dev/null | tr -d '"' | cut -d, -f7-9 | xargs
}

# says PATTERN COMMAND...: on standard output, which is what goes into a file.
says() {
	says_pattern=$1
	shift
	"$@" 2>/dev/null | gzip -dcf | grep -aE -- "$says_pattern"
}

lacks() {
	! prints "$@" && [ "$prints_status" -eq 0 ]
}

check "unseen time is charged to its program, and is part of the total" \
	equal "$(rows -l prog)" "600,60,/opt/prog 300,30,/opt/prog 100,10,/opt/prog"
check "a program's own code may have had all of it but the kernel's" \
	equal "$(rows -lx)" "300,75,/opt/prog 100,25,/opt/prog"
check "the accounts keep it apart from the samples" shows opreport --stats <<'END'
Sampled only user space
Not sampled: 0.600 s of CPU time (60.0%) in the kernel, which the user was not allowed to sample
Not sampled: 0.300 s of CPU time (30.0%) in tasks that ended before their next sample
  samples|      %|
------------------
      100 100.000 taken
      100 100.000 stored
        0       0 filtered
        0       0 lost

      100 100.000 selected
        0       0 truncated
        0       0 unnamed

   900000 90.0000 unseen_us
   600000 60.0000 unseen_us.kernel
   300000 30.0000 unseen_us.brief
END
check "so does opdb" equal "$(opdb check | grep -E '^(stored|unseen)' | xargs)" "stored 100 unseen_ns 900000000"
oparchive -o packed image-exclude:'[not sampled]' 2>/dev/null
check "what an archive leaves out of it is no filtered sample" \
	says '^ +0 +0 filtered' opreport --stats archive:packed
check "JSON keeps it apart too" says \
	'"taken":100,.*"covers_user":true,"covers_kernel":false,"unseen_ns":900000000,"notes":\["Sampled only' \
	opreport --format=json
check "the timeline's load includes it" says ' 1000 +1\.00 #' opreport --timeline
echo 'tally lost.overflow 400' | lowered lossy TIMER
check "the timeline's load includes lost samples" says ' 100 +0\.50 #+ +400 ' opreport --timeline session:lossy
check "folded stacks have it under the program" says '^prog;\[not sampled\] 300$' opexport --format=folded
check "beside cycles it is stated as time" \
	says '^Not sampled: 2\.500 s of CPU time in tasks' opreport -l session:cycles
check "beside cycles it is in no count" equal "$(rows -l session:cycles)" "100,100,/opt/prog"
check "the remainder of a period is not worth a line" lacks 'Not sampled' opreport session:slight
check "a recording of everything has no such line" lacks '[sS]ampled' opreport session:whole
check "a recording of the kernel alone says so" says '^Sampled only the kernel' opreport session:kernel
check "sessions that differ in their modes say so when added up" \
	says 'at times only user space' opreport session:old,kernel

for session in current old; do
	for command in opreport 'opreport -l' 'opreport -d' 'opreport -c' 'opreport --tree' \
		'opreport --timeline' 'opreport --stats' 'opreport -X' 'opreport --format=json' \
		"opreport --diff=$session" 'opannotate -a' 'opexport --format=svg' \
		'opexport --format=pprof' 'opexport --format=callgrind' 'opexport --format=speedscope'; do
		# shellcheck disable=SC2086
		check "$command says in its output what session:$session covers" \
			says 'Sampled only user space' $command session:$session
	done
	for command in 'opreport -n' 'opreport --format=csv' 'opexport --format=folded' opgprof \
		"opexport --format=oprofile -o $session.original"; do
		# shellcheck disable=SC2086
		check "$command says on standard error what session:$session covers" \
			prints '^op[a-z]*: .*Sampled only user space' $command session:$session
	done
done
gcc "$SRC/doc/examples/report.c" -I"$SRC/include" -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -loprofile -o report
check "the library warns of what is not covered" prints '^report: Sampled only user space' ./report oprofile_data
check "the library has the rows" says '^300 TIMER prog: \[not sampled\]$' ./report oprofile_data
check "the original's format keeps the rows" \
	prints ' 300 30\.0000 \[not sampled\]' opreport --session-dir=current.original
check "a listing does not look for its code" lacks '/\* .*(no|not) (code|be )' opannotate -a
check "only the page can have source text" refuses 'needs --format=html' opexport --source --format=svg

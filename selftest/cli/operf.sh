#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# operf as a command: what it does to the program that it runs, and to the session.
# shellcheck disable=SC2016 # for inner shells
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/operf.sh
. "$SRC/selftest/lib/operf.sh"

exits() {
	wanted=$1
	shift
	"$@"
	equal $? "$wanted"
}

# unchanged COMMAND...: it prints the same with and without operf, in an unusual state.
unchanged() {
	set -- "$(unusual "$@")" "$(unusual operf "$@")"
	[ -n "$1" ] && equal "$2" "$1"
}

unusual() {
	prlimit --nofile=200: env --ignore-signal=CHLD,HUP --block-signal=USR2,PROF "$@" <&-
}

holds() {
	opexport --session-dir=data --format=folded "session:$1" | sed -n 's/;work .*//p' |
		sort -u | xargs
}

snapshot() {
	(cd data/samples && find . -type f ! -name '*.log' -exec cksum {} + | sort)
}

# fails_to_start STATUS ARGUMENT...
fails_to_start() {
	before=$(snapshot)
	wanted=$1
	shift
	exits "$wanted" operf --session-dir=data "$@" && equal "$(snapshot)" "$before"
}

has_samples() {
	fold && [ "$(count "$1")" -ge 20 ]
}

check "the last line has the samples, the losses and the next step" prints \
	'^operf: [1-9][0-9]* samples.*, 0 lost; next, run: opreport --symbols$' operf lives plain 500
check "which finds the default session" prints ' work$' opreport --symbols
check "a session's name is quoted there" prints "session-dir='it'\\\\''s here'$" \
	operf -d "it's here" lives plain 500
check "standard output and the options after the command are the command's" \
	equal "$(operf printf '%s\n' --help 2>summary)" --help
check "the original's options" operf -l -t -c -g -a -V debug,record -e TIMER:500000:0:0:1 -- true
check "-h is help" prints '^Usage: operf' operf -h

check "the command's status is passed on" exits 42 operf sh -c 'exit 42'
check "and its death by a signal" prints 'terminated by signal 10' \
	sh -c 'echo x | xargs operf sh -c "kill -USR1 \$\$"; :'
check "its signal mask and dispositions are the caller's" \
	unchanged grep -E '^Sig(Blk|Ign)' /proc/self/status
check "and its limits" unchanged cat /proc/self/limits
check "and its descriptors, the closed ones too" unchanged ls /proc/self/fd
operf sh -c 'trap "exit 7" TERM; : >ready; while :; do sleep 0.01; done' 2>summary &
eventually test -e ready && kill -TERM $!
check "SIGTERM is passed on" exits 7 wait $!

# After SIGINT, a relay sends SIGUSR2 through operf, which would have passed SIGINT on before that.
cat >counter <<'END'
trap 'echo INT >>signals; kill -USR1 "$(cat relay)"' INT
trap 'exit 3' USR2
sh -c 'trap "" INT; trap "kill -USR2 $0; exit" USR1; echo $$ >relay; while :; do sleep 0.01; done' $PPID &
while :; do sleep 0.01; done
END
{ eventually test -s relay && printf '\003' && eventually grep -q 'operf: ' terminal; } |
	env --default-signal=INT script -qfec 'exec operf sh counter' terminal >/dev/null
check "Ctrl-C leaves the command to decide" equal $? 3
check "and reaches it once" equal "$(cat signals)" INT

# Each boot's list of kernel symbols has a file NAME.text beside it.
operf -d unsampled --frequency=1 true 2>summary
check "the kernel's symbols are not read until it is sampled" \
	equal "$(find unsampled/images -name '*.text')" ''
rm -r data
record dd if=/dev/zero of=/dev/null bs=1M count=200 status=none
if grep -q 'user space only' summary || grep -q '^0* . _stext' /proc/kallsyms; then
	skip "a short command's kernel samples wait for them" "the kernel is hidden"
else
	check "a short command's kernel samples wait for them" mostly '^dd;[a-z_0-9.]*_\[k\]$' '^dd;.*_\[k\]$'
	check "and are most of its samples" mostly '_\[k\]$' '^dd;' 50
	check "and all are stored" prints "^stored $(cut -d' ' -f2 summary)$" opdb check data/samples/current
fi

for name in first second third; do
	cp "$BUILD/programs/lives" $name
done
rm -r data
check "a first run that fails leaves no recording" \
	sh -c '! operf -d data ./absent && test ! -e data/samples/current'
record ./first plain 50
record ./second plain 50
check "a new run moves current to previous" equal "$(holds current), $(holds previous)" "second, first"
record --append ./third plain 50
check "--append adds to current, and leaves previous" \
	equal "$(holds current), $(holds previous)" "second third, first"
check "a missing command touches neither" fails_to_start 127 ./absent
check "nor with --append" fails_to_start 127 --append ./absent
check "nor does one that cannot be run" fails_to_start 126 ./summary
check "nor a missing process" fails_to_start 1 --pid=5000000
check "nor an unknown event" fails_to_start 1 --events=NOPE true
check "a second recorder is refused, and runs nothing" \
	refuses 'is recording into' operf -a -d data operf -d data touch ran
check "as the missing file shows" test ! -e ran

check "nothing to profile" refuses 'give a command, --pid or --system-wide' operf -g
check "two things to profile" refuses 'excludes' operf --pid=1 true
check "a frequency of 0" refuses 'from 1 to 100000' operf --frequency=0 true
check "an event given twice" refuses 'chosen twice' operf -e TIMER -e timer:20000 true
if operf -e cycles true 2>summary; then
	check "the default is cycles where there is a PMU" \
		prints 'Counted CYCLES' sh -c 'operf lives plain 500 && opreport'
else
	check "cycles without a PMU names the timer" grep -q 'use the event TIMER' summary
fi

operf -d data --frequency=20000 sh -c 'echo $$ >subject; exec lives plain 1000000' 2>summary &
operf=$!
check "a recording is readable, with names, while it runs" eventually has_samples ';work$'
kill -KILL "$operf"
wait "$operf" 2>/dev/null
check "the command outlives a killed operf" kill "$(cat subject)"
check "whose recording stays readable" has_samples ';work$'
check "and sound" opdb check --session-dir=data
record --append ./first plain 50
check "and can be added to" equal "$(holds current)" "first lives"

# A busy disk can take seconds over a sync, and the rings fill meanwhile.
LD_PRELOAD=$BUILD/programs/libsyncs.so operf -d synced --callgraph sh -c 'echo begun >>syncs
	until [ -e synced/samples/current/0000000003.epoch ]; do lives plain 50; done
	echo ended >>syncs' 2>summary &
operf=$!
wait "$operf"
check "the thread that drains the rings leaves syncing to another" \
	equal "$(sed -n "/^begun/,/^ended/s/^$operf //p" syncs | sort -u)" other

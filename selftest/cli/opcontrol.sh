#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# opcontrol's options and its settings file, under dash and under busybox. It leaves the driver alone.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

export OPROFILE_DAEMONRC="$scratch/etc/daemonrc"
rc=$OPROFILE_DAEMONRC
mkdir applets && busybox --install -s applets
touch vmlinux one two

in_shell() {
	case $shell in
	dash) dash "$@" ;;
	busybox) PATH=$scratch/applets applets/sh "$@" ;;
	esac
}

opcontrol() {
	in_shell "$BUILD/bin/opcontrol" "$@"
}

holds() {
	check_name=$1
	shift
	check "$shell: $check_name" "$@"
}

# Starts again from a settings file that has only the LINES given.
begin() {
	rm -rf etc && mkdir etc
	printf '%s\n' "SESSION_DIR=$scratch/data" "$@" >"$rc"
}

# gives STATUS_LINE OPTION...
gives() {
	line=$1
	shift
	opcontrol "$@" && opcontrol --status >status && cat status && grep -Fqx -- "$line" status
}

# rejects PATTERN OPTION...: the status is 1, and a good setting beside the bad one is not saved.
rejects() {
	pattern=$1
	shift
	cp "$rc" before
	refuses "^opcontrol: .*$pattern" opcontrol --cpu-buffer-size=999 "$@" &&
		equal "$prints_status" 1 && cmp before "$rc"
}

# rejects_line PATTERN LINE
rejects_line() {
	begin "$2"
	refuses "daemonrc:2: .*$1" opcontrol --status
}

test_settings() {
	begin
	holds "the defaults are in the original's layout" equal "$(opcontrol --status)" \
		"$(printf '%s\n' "Daemon not running" "Session-dir: $scratch/data" \
			"Separate options: none" "vmlinux file: kallsyms" "Image filter: none" \
			"Call-graph depth: 0")"
	opcontrol --setup -e timer:20000 -c 08 -p kernel,CPU -i one,./two --vmlinux vmlinux \
		--buffer-size 0x2000 --buffer-watershed=100 --cpu-buffer-size=64 --session-dir new/
	holds "every setting is saved" equal "$(opcontrol --status)" \
		"$(printf '%s\n' "Daemon not running" "Session-dir: $scratch/new" \
			"Event 0: TIMER:20000:0:1:1" "Separate options: library kernel cpu" \
			"vmlinux file: $scratch/vmlinux" "Image filter: $scratch/one,$scratch/two" \
			"Call-graph depth: 8" "Buffer size: 8192" "CPU buffer watershed: 100" \
			"CPU buffer size: 64")"
	holds "one change keeps the rest" gives "Call-graph depth: 8" --no-vmlinux
	holds "--separate replaces the old choice" gives "Separate options: thread" --separate=thread
	holds "a second --separate in one call adds to the first" gives "Separate options: thread cpu" \
		--separate=thread --separate=cpu
	holds "a second --image in one call adds to the first" gives "Image filter: $scratch/one,$scratch/two" \
		--image=one --image=two
	holds "--image=all clears the filter" gives "Image filter: none" --image=all
	holds "there is a way back to kallsyms" gives "vmlinux file: kallsyms" --vmlinux=kallsyms
	holds "--event=default is saved in full" gives "Event 0: TIMER:1003009:0:1:1" -e=default
	opcontrol --event=none
	holds "--event=none clears the selection" equal "$(grep CHOSEN "$rc")" NR_CHOSEN=0
	echo "MINE r01c2" >map
	holds "--map-events adds names" gives "Event 0: MINE:5000:0:1:1" --map-events=map -e mine:5000
	holds "and is saved for later calls" gives "Event 1: MINE:7000:0:1:1" -e TIMER -e MINE:7000
	holds "--branches is a switch" gives "Branch records: yes" -b
	opcontrol --branches=no --map-events=none --event=none
	holds "both can be undone" equal "$(grep -cx -e BRANCHES=0 -e MAP_EVENTS= "$rc")" 2
	holds "limits are saved as they were typed" gives "Size limit: 1.5 GiB" \
		--max-size '1.5 GiB' --max-age=2w
	opcontrol --max-size=default --max-age=none
	holds "a limit can go back to the default" equal "$(grep MAX_ "$rc" | xargs)" "MAX_SIZE= MAX_AGE=none"
	opcontrol --kernel-range=c000,0xffffffff82000000 --vmlinux=vmlinux
	holds "a range given with a vmlinux stays" grep -x KERNEL_RANGE=c000,0xffffffff82000000 "$rc"
	opcontrol --vmlinux=vmlinux
	holds "a new vmlinux drops the old range" grep -x KERNEL_RANGE= "$rc"
}

test_awkward_paths() {
	# shellcheck disable=SC2016 # text that must never be expanded
	for name in '$(touch $TRAP) `touch $TRAP`' "it's \"x\" # y '" ' * é=; \n '; do
		begin
		TRAP=$scratch/trap holds "the path <${name%%\\*}> comes back as it was" \
			gives "Session-dir: $scratch/$name" --session-dir="$name"
	done
	holds "no path was run" test ! -e trap
}

test_refusals() {
	begin
	holds "an unknown option" rejects "unknown option '--bogus'" --bogus
	holds "a missing value" rejects '--callgraph needs a value' --callgraph
	holds "an option in place of a value" rejects 'needs a value' --session-dir --no-vmlinux
	holds "a depth past the limit" rejects "from 0 to 1024, not '1025'" -c 1025
	holds "a number that would wrap" rejects 'takes a number' -c 18446744073709551617
	holds "arithmetic for a number" rejects 'takes a number' -c 0x1+1
	holds "a buffer too small" rejects 'from 4096 to' --buffer-size=1
	holds "a watershed above the buffer" \
		rejects 'must be below' --buffer-size=4096 --buffer-watershed=4096
	holds "a size limit that is too small" rejects "max-size takes a size .*not '1k'" --max-size=1k
	holds "an unknown step of the service" rejects "not 'stop'" --service=stop
	holds "an unknown separation" rejects "not 'process'" --separate=lib,process
	holds "an unknown event" rejects "no event is named 'NOPE'" --event=NOPE:1
	holds "a missing map" rejects "absent" --map-events=absent
	holds "an unknown source" rejects 'auto, module or perf' --source=ebpf
	holds "a source in capitals" gives 'Source: perf' --source=PERF
	holds "an event given twice" rejects 'chosen twice' -e TIMER -e default
	holds "a missing vmlinux" rejects 'use --vmlinux=kallsyms' --vmlinux=absent
	holds "half a range" rejects 'START,END' --kernel-range=c000
	holds "a range that runs backwards" rejects 'lowest first' --kernel-range=ffffffff81000000,1
	holds "a newline in a path" rejects "newline.*'a\?b'" --session-dir="$(printf 'a\nb')"
	holds "a path too long to read back" rejects 'longer than' --session-dir="$(printf %08190d 0)"
	holds "a file for a directory" rejects 'not a writable directory' --session-dir=one/data
	holds "Xen" rejects '--xen: Xen' --xen=image
	holds "s390" rejects 's390 sampler' --s390hwsampbufsize=1
	holds "a setting beside --dump" rejects 'cannot go with --dump' --dump
	holds "--verbose with no start" rejects 'only with --start' -V
	holds "two actions" refuses 'both actions' opcontrol --dump --stop
	holds "--setup alone" refuses 'needs a setting' opcontrol --setup
	holds "a slash in --save" refuses 'no slash' opcontrol --save=../x
}

test_actions_without_a_daemon() {
	begin
	holds "no argument gives help" prints '^Usage: opcontrol' opcontrol
	holds "-v gives the version" prints '^opcontrol: oprofile [0-9]' opcontrol -v
	holds "-l lists the events" prints '^TIMER' opcontrol -l
	holds "--dump fails" refuses 'no daemon' opcontrol -d
	holds "--stop succeeds" prints '^Daemon not running' opcontrol -t
	holds "-h is --shutdown" prints '^Daemon not running' opcontrol -h
	holds "--reset succeeds" opcontrol --reset
	holds "--save succeeds" prints 'no samples to save' opcontrol --save=kept
	mkdir data && echo $$ >data/lock
	holds "a lock whose pid was reused is no daemon" prints 'not running' opcontrol --status
	rm data/lock && mkfifo data/lock
	holds "nor is a lock that would block its reader" prints 'not running' opcontrol --status
	rm -r data
}

test_daemonrc() {
	begin CALLGRAPH=5 SEPARATE_LIB=1 IMAGE_FILTER=/a,/b CHOSEN_EVENTS_0=TIMER:20000
	plain=$(opcontrol --status)
	printf '\357\273\277# mine\r\n\r\n \tsession_dir = "%s" \r\nCALLGRAPH=1\r\n%s\r\n%s\r\n%s\r\n%s' \
		"$scratch/data" "export CallGraph='5' # deep" "SEPARATE_LIB=yes" \
		"IMAGE_FILTER=/a , /b # two" "chosen_events_0=TIMER:20000" >"$rc"
	holds "a file as people type it means the same" equal "$(opcontrol --status)" "$plain"
	chmod 600 "$rc" && opcontrol -c 6
	holds "saving keeps comments" equal "$(grep -Ec '^#.*(mine|deep|two)$' "$rc")" 3
	holds "saving keeps the mode" equal "$(stat -c %a "$rc")" 600

	begin CHOSEN_EVENTS_0=CPU_CLK_UNHALTED:100000:0:1:1 NR_CHOSEN=1 VMLINUX=none IMAGE_FILTER= \
		BUF_SIZE=65536 XENIMAGE=none XEN_RANGE= S390_HW_SAMPLER_BUFSIZE=0
	holds "the original's file is read" gives "Buffer size: 65536" --event=none

	holds "an unknown key" rejects_line "no setting 'DEPTH'" DEPTH=3
	holds "a command" rejects_line 'expected KEY=VALUE' 'touch trap'
	holds "a bad value" rejects_line 'CALLGRAPH takes a number' 'CALLGRAPH=3; touch trap'
	holds "an age with no unit" rejects_line "MAX_AGE takes a number and .*not '30'" MAX_AGE=30
	holds "an open quote" rejects_line 'quote is not closed' 'VMLINUX="/boot'
	holds "a relative path" rejects_line 'absolute path' SESSION_DIR=data
	holds "lines that end in CR" rejects_line 'CR alone' "$(printf '# x\rCALLGRAPH=1')"
	holds "an endless line" rejects_line 'longer than' "$(printf %0100000d 0)"
}

test_several_at_once() {
	begin
	mkdir etc/daemonrc.run && touch "etc/daemonrc.run/lock.$$.0"
	for setting in -c=7 -p=cpu --no-vmlinux --buffer-size=5000 --cpu-buffer-size=70 -e=TIMER; do
		opcontrol "$setting" &
	done
	wait
	holds "calls at once lose no change, despite a dead one's lock" equal 6 \
		"$(grep -Ec '=(7|none|5000|70|TIMER.*)$|CPU=1' "$rc")"
	holds "they leave nothing behind" equal "$(find etc -type f)" etc/daemonrc

	in_shell -x "$BUILD/bin/opcontrol" -c=9 2>trace
	holds "the lock is the last thing that a call removes" \
		grep -E '^\+ rm -f .*/daemonrc\.new[0-9.]+ .*/lock\.[0-9.]+$' trace
	# As a rival's flag may, descriptor 0 vanishes: it is the one that the shell lists them with.
	# shellcheck disable=SC2016 # for the inner shell
	holds "files are found although the first of them has gone" in_shell -c \
		'. "$0" && exec <&- && expand /proc/$$/fd "*" && [ -n "$matches" ]' "$SRC/opcontrol/util.sh"
}

for shell in dash busybox; do
	test_settings
	test_awkward_paths
	test_refusals
	test_actions_without_a_daemon
	test_daemonrc
	test_several_at_once
done

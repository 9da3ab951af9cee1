# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced by the driver's tests, which use it without opcontrol.

# shellcheck source=selftest/lib/check.sh
. "$SRC/selftest/lib/check.sh"
# shellcheck source=selftest/lib/profile.sh
. "$SRC/selftest/lib/profile.sh"

modules=$BUILD/module/$(uname -r)
fs=/dev/oprofile

# Under KASAN and lockdep a sample costs ten times as much, and would be throttled at a high rate.
# shellcheck disable=SC2034 # for the tests
case $VM_KERNEL in
debug) debug=1 brisk=1000000 ;;
*) debug=0 brisk=200000 ;;
esac

# load [FOLDER]
# shellcheck disable=SC2120 # the argument is optional
load() {
	insmod "$modules/${1:-.}/oprofile.ko" && mkdir -p $fs && mount -t oprofilefs nodev $fs
}

unload() {
	umount $fs || return
	# A deferred sample holds the module for a few milliseconds.
	until [ "$(cat /sys/module/oprofile/refcnt)" = 0 ]; do sleep 0.01; done
	rmmod oprofile
}

# keep_near COMMAND...: from now on runs these, and their libraries, from the guest's memory.
keep_near() {
	mkdir -p /dev/shm/near
	for command; do
		command -v "$command"
		ldd "$(command -v "$command")" | awk '$2 == "=>" { print $3 }'
	done | sort -u | xargs cp -t /dev/shm/near
	export PATH="/dev/shm/near:$PATH" LD_LIBRARY_PATH=/dev/shm/near
}

# tune FILE=VALUE...
tune() {
	for setting; do
		echo "${setting#*=}" >"$fs/${setting%%=*}" || return
	done
}

control() {
	oprofiled --session-dir=data --control="$1"
}

# begin [OPROFILED OPTION]...: starts sampling into an empty store.
# shellcheck disable=SC2120 # the arguments are optional
begin() {
	rm -rf data/samples/current
	oprofiled --session-dir=data "$@" && echo 1 >$fs/enable
}

# record COMMAND...: leaves its stacks in ./stacks.
record() {
	begin && "$@" && control shutdown && fold
}

# worked PATTERN MILLIONS: under icount, the matching samples stand for that many instructions,
# and for what sampling and the kernel add to them.
worked() {
	expected=$(($2 * 1000000 / $(cat $fs/timer/period_ns)))
	least=$((expected * 93 / 100))
	# A debug kernel's samples are few, and it preempts at random: allow three deviations.
	[ "$debug" = 0 ] ||
		least=$(awk -v n=$expected -v least=$least 'BEGIN { n -= 3 * sqrt(n); print int(n < least ? n : least) }')
	between "$(count "$1")" "$least" $((expected * (debug ? 200 : 130) / 100))
}

# stat_sum NAME: a counter of stats/, over all CPUs.
stat_sum() {
	sum=0
	for file in "$fs/stats/$1" "$fs"/stats/cpu*/"$1"; do
		[ -f "$file" ] && read -r number <"$file" && sum=$((sum + number))
	done
	echo $sum
}

# Taken = stored + filtered + lost, and each cause agrees with the driver's counter.
balanced() {
	opdb check --session-dir=data >totals || return
	accounted=0
	while read -r name number; do
		case $name in
		stored | filtered | lost) accounted=$((accounted + number)) ;;
		lost.disk_full) ;;
		lost.*) equal "$number" "$(stat_sum "sample_lost_${name#lost.}")" || return ;;
		esac
	done <totals
	equal $accounted "$(stat_sum sample_received)"
}

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# power-cut.sh [CUTS [SEED]]: kills a recording guest at random moments, and boots its disk again.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

cuts=${1:-20} seed=${2:-1}
truncate -s 256M disk
PATH=$PATH:/sbin:/usr/sbin mkfs.ext4 -q -b 4096 -E lazy_itable_init=0 disk || exit
: >promises

# boot ROUND: the guest judges the promises of the round before, and then records until it is cut.
boot() {
	exec "$SRC/selftest/vm/run" --icount --no-poison --disk disk "$SRC/selftest/soak/power-guest.sh" "$1" "$cuts" \
		"$scratch/promises" >log 2>errors
}

# random N EXPRESSION: the round's Nth choice.
random() {
	awk -v seed=$((seed * 1000 + round * 2 + $1)) "BEGIN { srand(seed); rand(); print $2 }"
}

verdicts() {
	grep -E '^(ok|not ok|#)' log | sed "s/ - / - after cut $1, /"
	! grep -q '^not ok' log
}

for round in $(seq "$cuts"); do
	: >log
	boot "$round" &
	guest=$!
	# Counted in the guest's steps first, so that a busy host gets as far as an idle one.
	step=$(random 1 "int(2 + 5 * rand())")
	until grep -qx "step $step" log || ! kill -0 $guest 2>/dev/null; do
		sleep 0.2
	done
	sleep "$(random 2 "1.5 * rand()")"
	kill -USR1 $guest
	wait $guest
	status=$?
	verdicts $((round - 1)) || failures=$((failures + 1))
	check "the guest was recording until cut $round" equal "$status $(cat errors)" "123 "
	# A line that was cut short promises nothing.
	grep -E '^(sealed|dumped|taken) .*\.$' log >promises
	cat promises >>all
done
(boot $((cuts + 1))) || failures=$((failures + 1))
verdicts "$cuts" || failures=$((failures + 1))
note "promises kept: $(grep -c ^sealed all) of sealing, $(grep -c ^dumped all) of dumps"
check "sealing made promises" grep -q ^sealed all
check "and so did dumps" grep -q ^dumped all

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# power-guest.sh ROUND ROUNDS PROMISES: the guest's side of power-cut.sh. It prints a promise for
# each program whose samples are in a sealed epoch or were dumped. Programs are deleted once they
# have run, so only the image cache can name them.
# shellcheck source=selftest/lib/check.sh
. "$SRC/selftest/lib/check.sh"

round=$1 rounds=$2 promises=$3
session=--session-dir=$scratch/disk/session

# A round takes a minute by this clock, so that older ones are being merged and dropped.
date -s "@$((1900000000 + round * 60))" >/dev/null
mkdir disk
modprobe -a virtio_blk ext4 && mount -t ext4 /dev/vda disk || exit

# Every promised program has at least that many samples, under its own function's name.
kept() {
	awk -v kind="$1" 'FILENAME == "stacks" { found[$1] = $2; next }
		$1 == kind && found[$2 ";work_" substr($2, 2)] < $3 { print; broken = 1 }
		END { exit broken }' stacks "$promises"
}

misnamed() {
	grep -E '^p[0-9]{6};work_' stacks | grep -Ev '^p([0-9]{6});work_\1 '
}

# The lines of "opdb dump" that it reads give "NAME COUNT" for each program, and all samples taken.
# shellcheck disable=SC2016 # for awk
promise='
	$1 == "epoch" { counts = kind == "dumped" || $3 == "form=sealed" }
	$1 == "image" { name[$2] = $4; sub(/.*\//, "", name[$2]) }
	$1 == "node" { sub(/image=/, "", $4); image[$2] = name[$4] }
	$1 == "count" && counts { sub(/node=/, "", $5); sum[image[$5]] += $2; taken += $2 }
	$1 == "tally" && counts && $3 ~ /lost|dropped/ { taken += $2 }
	END {
		for (program in sum)
			if (program ~ "^p" prefix "[0-9][0-9][0-9]$")
				print kind, program, sum[program], "."
		print "taken", taken + 0, "."
	}'

# promises KIND
promises() {
	opdb dump "$session" | awk -v kind="$1" -v prefix="$(printf %03d "$round")" "$promise"
}

# The thread that has renamed an epoch ends once it has synced the folder.
await_sealing() {
	while grep -qx 'Threads:.2' "/proc/$(cat disk/session/lock)/status"; do sleep 0.01; done
}

if [ "$round" -gt 1 ]; then
	check "the store opens, and is clean" opdb check "$session"
	cp .check totals
	opexport "$session" --format=folded >stacks 2>complaints
	check "no sealed sample is lost, nor its name" kept sealed
	check "nor any that a dump confirmed" kept dumped
	check "no name is wrong" equal "$(misnamed)" ""
	check "the account has lost nothing" between \
		"$(awk '$1 ~ /^(stored|lost|dropped)$/ { sum += $2 } END { print sum }' totals)" \
		"$(awk '$1 == "taken" && $2 > most { most = $2 } END { print most + 0 }' "$promises")" 1e12
	if grep -q '^taken [1-9]' "$promises"; then
		check "the kernel keeps its names" equal "$(grep kallsyms complaints)" ""
	fi
fi
if [ "$round" -gt "$rounds" ]; then
	opdb dump "$session" >everything
	note "$(grep -c ' through=' everything) epochs absorb others; $(tail -n 1 everything)"
	umount disk
	exit
fi

cp "$BUILD/programs/mayfly" "$BUILD/programs/throng" .
insmod "$BUILD/module/$(uname -r)/oprofile.ko" && mkdir /dev/oprofile &&
	mount -t oprofilefs nodev /dev/oprofile || exit
echo 2000000 >/dev/oprofile/timer/period_ns
oprofiled "$session" --epoch-seconds=1 --max-age=4m || exit
oprofiled "$session" --control=start || exit
for step in $(seq 999); do
	echo "step $step"
	./throng mayfly $((round * 1000 + step)) 1 20 || exit
	# So that an epoch ends every other step, however little of the host the guest gets.
	sleep 0.5
	# A dump would hide an epoch that was sealed but not synced, so every third round has none.
	if [ $((round % 3)) -ne 0 ] && [ $((step % 2)) -eq 0 ]; then
		oprofiled "$session" --control=dump && promises dumped | grep ^dumped
	else
		promises sealed >seen && await_sealing && cat seen
	fi
done

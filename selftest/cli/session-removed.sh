#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# A recorder whose session is removed, moved or replaced makes it again, or else fails.
# shellcheck disable=SC2016 # commands for an inner shell
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/operf.sh
. "$SRC/selftest/lib/operf.sh"

# What the profiled shell does: it works, and waits until its folder has an epoch again.
cat >steps <<'EOF'
work() { i=0; while [ $i -lt 3000 ]; do i=$((i + 1)); done; }
await() { until eval "$1" >/dev/null 2>&1; do sleep 0.02; done; }
# A file may be saved while rm is at work.
remove() { until rm -rf "$@" 2>/dev/null; do :; done; }
is_stored() { opdb check --session-dir=data | grep '^stored [1-9]'; }
EOF

# profile SCRIPT [OPTION]: sets $stored and $lost from operf's summary.
profile() {
	rm -rf data moved
	timeout 100 operf -d data --frequency=5000 "${2:---epoch-seconds=1000}" \
		sh -c ". ./steps; work; await is_stored; $1" 2>summary
	status=$?
	cat summary
	stored=$(sed -n 's/^operf: \([0-9]*\) sample.*/\1/p' summary)
	lost=$(sed -n 's/^operf: .* \([0-9]*\) lost.*/\1/p' summary)
	return $status
}

keeps_all() {
	profile "$1" && between "$stored" 1 1000000 && equal "$(total stored)" "$stored" &&
		opdb check --session-dir=data
}

for part in data data/samples data/samples/current 'data/samples/current/*'; do
	check "with $part removed, it is made again, and no sample is lost" \
		keeps_all "remove $part; await is_stored; work"
done
check "the same if that is the command's last act" keeps_all 'remove data'
check "a copy in the folder's place counts no sample twice" \
	keeps_all 'cp -a data moved; remove data; mv moved data; work'

divides() {
	profile "mv $1 moved; await is_stored; work" &&
		equal $(($(total stored) + $(opdb check "$2" | awk '$1 == "stored" { print $2 }'))) "$stored" &&
		prints '^clean: 1 sealed, 0 open' opdb check "$2"
}

check "a store that is moved keeps its samples, and a new one gets the rest" divides data/samples/current moved
check "and so does a session folder" divides data moved/samples/current
check "which is left with no lock" test ! -e moved/lock

profile 'await "work; opdb check --session-dir=data | grep \"[1-9] sealed\""; remove data' --epoch-seconds=1 >/dev/null
check "the samples of sealed epochs that were removed count as lost" between "$(total lost.removed)" 1 1000000
check "in the summary too" equal "$(total stored), $(total lost)" "$stored, $lost"

outlives() {
	profile "epoch=\$(echo data/samples/current/*.epoch); $1; work; work" &&
		equal "$(total stored), $(total lost)" "$stored, $lost" && between "$(total lost.removed)" 1 1000000 &&
		opdb check --session-dir=data
}

check "an open epoch that is cut short counts as lost, and recording goes on" outlives ': >$epoch'
check "so does one that an older copy is written over" \
	outlives 'cp $epoch old; await "work; [ \$(od -An -tu8 -j40 -N8 old) != \$(od -An -tu8 -j40 -N8 $epoch) ]"; cp old $epoch'

check "if it cannot be made again, operf fails and says so" refuses 'was removed or damaged while recording' \
	profile 'until remove data && echo mine >data; do :; done; work'
check "and spares what is in its place" equal "$(cat data)" mine

rm data && mkdir project
(cd project && operf sh -c 'mv ../project ../renamed' 2>/dev/null)
check "a relative folder goes with the working directory" test ! -e project

if ! oprofiled --session-dir=data --source=perf --no-vmlinux 2>refusal; then
	skip "a daemon makes its folder again" "$(cat refusal)"
	exit
fi
daemon=$(cat data/lock)
chmod 710 data
for part in data/lock data/opd_socket data/samples/oprofiled.log data; do
	rm -r $part
	check "a daemon makes $part again" eventually test -e $part
done
check "it answers there" eventually oprofiled --session-dir=data --control=dump
check "with its lock, its log and the folder's mode" \
	equal "$(cat data/lock), $(echo data/samples/*), $(stat -c %a data)" \
	"$daemon, data/samples/current data/samples/oprofiled.log, 710"
check "and keeps other recorders out" refuses "process $daemon is recording" operf -d data true
check "its live session can be copied" sh -c 'cp -rL data copy && tar -chf data.tar data'
check "and the copy recorded into" oprofiled --session-dir=copy --replay=/dev/null
oprofiled --session-dir=data --control=shutdown || kill "$daemon"

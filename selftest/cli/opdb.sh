#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# opdb, and that format version 1 still opens. The fixture stands for stores that users have:
# never write it anew.
. "$(dirname "$0")/../lib/check.sh"

fixture=$SRC/selftest/fixtures/store-v1
store=oprofile_data/samples/current
mkdir -p $store
cp "$fixture"/*.epoch $store
chmod u+w $store/*

# overwrite FILE OFFSET: puts the byte 2 there.
overwrite() {
	printf '\002' | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

dumps_as_expected() {
	opdb dump "$@" >dump.txt && diff "$fixture/dump.txt" dump.txt
}

dump_to_full_disk() {
	opdb dump >/dev/full
}

check "a store of version 1 dumps as it always has" dumps_as_expected "$fixture"
check "and so does one with merged, dropped and absorbed epochs" \
	equal "$(opdb dump "$fixture-kept")" "$(cat "$fixture-kept/dump.txt")"
check "--session-dir names the current store" dumps_as_expected --session-dir="$PWD/oprofile_data"
check "./oprofile_data is the default" dumps_as_expected
check "check gives a summary and the totals" equal "$(opdb check && echo "status $?")" \
	"clean: 1 sealed, 1 open, 0 unreadable
stored 10000000034
filtered 22
lost 16
lost.no_mapping 2
lost.overflow 14
status 0"
check "lost output is an error" refuses "cannot write to standard output" dump_to_full_disk

overwrite $store/0000000001.epoch 100
check "check names a damaged file" refuses "$store/0000000001.epoch is damaged" opdb check
check "check counts it" refuses "^not clean: 0 sealed, 1 open, 1 unreadable$" opdb check
check "dump goes on to the other epochs" refuses "^stored 5000000017$" opdb dump
overwrite $store/0000000002.epoch 8
check "a newer format is refused" refuses "0000000002.epoch.*version 2.*newer OProfile" opdb check

mkdir empty
check "an empty store is clean" prints "^clean: 0 sealed, 0 open" opdb check empty
check "a session directory is not taken for an empty store" \
	refuses "use --session-dir=oprofile_data" opdb check oprofile_data
check "a missing store is named" refuses "nowhere: No such file" opdb check nowhere
check "an action is needed" refuses "'check', 'dump' or 'merge'" opdb
check "an unknown action is refused" refuses "'check', 'dump' or 'merge'" opdb repair
check "two stores are refused" refuses "at most one store" opdb check empty empty
check "a store and a session are refused" refuses "not both" opdb check --session-dir=. empty

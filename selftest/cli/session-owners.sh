#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# No link or folder of another user's decides where root records, and root's recordings block nobody.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

USER_ID=1234
unset SUDO_UID
if ! { mkdir home && chown $USER_ID home 2>/dev/null && [ "$(id -u)" = 0 ]; }; then
	skip "root is not led astray" "it takes root"
	exit
fi

replay() {
	oprofiled --replay="$SRC/selftest/fixtures/capture-v1/little-endian.capture" --session-dir="$1"
}

# plant TARGET NAME: a link of the user's.
plant() {
	ln -s "$1" "$2" && chown -h $USER_ID "$2"
}

mkdir -m 700 target && echo intact >target/lock && mkdir -m 1777 shared
plant ../target shared/link && ln -s shared/link ours && ln -s ../target home/moved
mkdir -m 2755 shared/taken && chown $USER_ID shared/taken
check "root follows no user's link to a session folder" refuses "link .* is another user's" replay shared/link
check "nor one on the way" refuses "another user's" replay shared/link/below
check "nor one behind its own" refuses "another user's" replay ours
check "nor one that a user could have moved there" refuses "another user's" replay home/moved
check "nor for a reset" refuses "another user's" oprofiled --session-dir=shared/link --control=reset
check "nor does operf" refuses "another user's" operf --session-dir=shared/link true
check "nor for a capture" refuses "root does not write .* another user's" \
	oprofiled --session-dir=data --capture=shared/link/lock
check "it records below no folder that a user put in /tmp" refuses 'another user made it' \
	replay shared/taken/below
check "nor into a user's folder" refuses 'another user may write' replay home
check "nor into anybody's" refuses 'another user may write' replay shared
check "but into a new folder in either" eval 'replay home/new && replay shared/new'

# The caller of sudo may have the folder, but still cannot lead the recorder out of it.
export SUDO_UID=$USER_ID
check "and into a folder of sudo's caller" replay home
for name in samples samples/current images; do
	rm -rf home && mkdir -p home/samples && chown -R $USER_ID home && rm -rf "home/${name:?}"
	plant "$scratch/target" home/$name
	check "a link in place of $name is refused" refuses 'cannot open' replay home
done
rm home/images && ln target/lock home/lock
check "a hard link in place of the lock is passed over" replay home
rm home/lock
for name in lock complete_dump complete_dump.tmp; do
	rm -f home/$name && plant ../target/lock home/$name
done
check "and so are links in place of the lock and complete_dump" replay home
check "nothing was written through any of them" equal "$(grep -r '' target; ls -A target)" \
	"$(printf '%s\n' target/lock:intact lock)"

# A recording under sudo is the caller's, wherever the caller could have made it.
chmod 755 . && mkdir bin && cp "$BUILD/bin/oprofiled" "$BUILD/bin/operf" "$BUILD/bin/opdb" bin
cp "$SRC/selftest/fixtures/capture-v1/little-endian.capture" capture && chmod a+r capture

user() {
	setpriv --reuid=$USER_ID --regid=$USER_ID --clear-groups "$@"
}

user_replay() {
	user bin/oprofiled --replay=capture --session-dir="$1"
}

owners() {
	find "$@" -printf '%U:%G\n' | sort -u | paste -sd ' '
}

rm -rf home && mkdir home && chown $USER_ID home
for folder in home/a/data shared/data; do
	check "sudo records into a new $folder" replay $folder
	check "whose samples are the caller's, and no other group's" \
		equal "$(owners $folder/samples $folder/complete_dump)" $USER_ID:0
	check "the caller can add to $folder" user_replay $folder
	check "and read all of it" prints '^stored 94' user bin/opdb check --session-dir=$folder
	check "and remove it" user rm -r $folder
done
replay roots 2>/dev/null
check "in root's own folder, sudo changes no owner" equal "$(owners roots)" 0:0

mkfifo stream
oprofiled --replay=stream --session-dir=home/live &
exec 3>stream
epoch=home/live/samples/current/0000000001.epoch
for _ in $(seq 3000); do [ -e $epoch ] || sleep 0.02; done
check "the caller cannot write to an epoch that root has mapped" user test ! -w $epoch
check "but can read it" prints '1 open, 0 unreadable' user bin/opdb check --session-dir=home/live
kill -KILL $! && wait $! 2>/dev/null
exec 3>&-
check "and take over when that recorder is killed" user_replay home/live

# What root recorded for itself.
unset SUDO_UID
replay home/old 2>/dev/null
check "a session folder of root's is moved out of the user's way" prints 'now old.root' user_replay home/old
check "with its samples" prints '^stored 47' opdb check --session-dir=home/old.root
replay shared/old 2>/dev/null
check "where that cannot be, the user is told what to do" refuses "sudo chown -R $USER_ID 'shared/old'" \
	user_replay shared/old
chown -R $USER_ID shared/old
check "which works" user_replay shared/old

if user bin/operf -d home/mixed true 2>/dev/null; then
	for part in samples samples/current 'samples/current/*' samples/operf.log; do
		user_replay home/mixed 2>/dev/null
		# shellcheck disable=SC2086 # a pattern
		chown -R 0:0 home/mixed/$part
		check "operf goes on rotating after root took $part" \
			user sh -c 'for run in 1 2 3; do bin/operf -d home/mixed true || exit; done'
	done
	check "and root's recordings are kept" equal "$(cd home/mixed && echo ./*.root* samples/*.root*)" \
		"./samples.root samples/previous.root samples/previous.root.1"
else
	skip "operf goes on rotating after root took a part" "a user may not sample here"
fi

mkdir -m 2755 home/trap && chown $USER_ID:$USER_ID home/trap && chmod 2755 home/trap
# As "setfacl -d -m u:1234:rwx" would.
python3 -c 'import os, struct
rules = (1, 7, 0), (2, 7, 1234), (4, 5, 0), (16, 7, 0), (32, 0, 0)
os.setxattr("home/trap", "system.posix_acl_default",
            struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *rule) for rule in rules))'
replay home/trap/data 2>/dev/null
check "root's new folder takes no group from another user's" equal "$(owners home/trap/data)" 0:0
check "nor an access list" refuses 'Permission denied' user ls home/trap/data

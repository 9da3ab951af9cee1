#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# A user can neither steer root's recording, nor read it, nor have it written elsewhere.
# vm: kernels=6.12
# vm: icount
# shellcheck disable=SC2016 # for inner shells
# vm: no-aslr
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../../lib/check.sh"

data=/var/lib/oprofile
USER_ID=1234 OWNER_ID=2345 READERS=4321

user() {
	setpriv --reuid=$USER_ID --regid=$USER_ID --clear-groups "$@"
}

# The same user, in the group that may read sessions.
member() {
	setpriv --reuid=$USER_ID --regid=$USER_ID --groups=$READERS "$@"
}

# Whose programs are sampled.
owner() {
	setpriv --reuid=$OWNER_ID --regid=$OWNER_ID --clear-groups "$@"
}

# seen_by WHO: which of the marks that follow it can find, trying each file by name.
seen_by() {
	"$1" xargs grep -ahosE '(public|private|linked)_(binary|name)' <files | sort -u | xargs
}

# Copies, since the checkout may be closed to others. The kernel's own guards must not help.
mkdir bin lib private && chmod 755 .
cp "$BUILD/programs/generate" bin
cp "$BUILD/lib/libopagent.so.1" lib && export LD_LIBRARY_PATH="$scratch/lib"
cp bin/generate private && echo private_binary >>private/generate && echo public_binary >>bin/generate
echo '40000000 c linked_name' >private/secret
chown -R $OWNER_ID private && chmod 700 private
echo 0 >/proc/sys/fs/protected_symlinks
mkdir -m 2750 $data && chgrp $READERS $data

# Two images only, since copying and searching more is slow here.
mkdir -p /etc/oprofile && printf '%s\n' VMLINUX=none CHOSEN_EVENTS_0=TIMER:2000000 \
	"IMAGE_FILTER=$scratch/bin/generate,$scratch/private/generate" >/etc/oprofile/daemonrc
check "root records" opcontrol --start
daemon=$(cat $data/lock)
bin/generate idle:30 map:public_name run:30
owner sh -c 'umask 077 && exec private/generate idle:30 map:private_name run:30'
user bin/generate 'sh:ln -s $PWD/private/secret /tmp/perf-$PPID.map' run:30
oprofiled --control=stop
find $data -type f >files

check "a user cannot start the driver" refuses 'not permitted' user sh -c 'echo 1 >/dev/oprofile/enable'
check "nor read its stream as root of a user namespace" refuses 'not permitted' \
	user unshare -r cat /dev/oprofile/buffer
check "nor mount it there" refuses 'permission denied' \
	user unshare -rm mount -t oprofilefs nodev /tmp
check "a member of the group cannot use the daemon's socket" refuses 'cannot reach.*Permission denied' \
	member /proc/self/fd/3 --control=reset 3<"$BUILD/bin/oprofiled"
check "nor its descriptors" refuses 'Permission denied' member ls "/proc/$daemon/fd"
check "nor write to a session, the settings or opcontrol's records" \
	equal "$(member find $data /etc/oprofile /run/oprofile ! -type l -writable 2>/dev/null)" ""

check "binaries and JIT names are saved, but not what a link leads to" \
	equal "$(seen_by env)" "private_binary private_name public_binary public_name"
check "a member reads those that anybody could" equal "$(seen_by member)" "public_binary public_name"
check "and the samples and the log" member sh -c "cat $data/samples/current/* $data/samples/*.log | wc"
check "a user reads no byte of samples, cache or log" \
	equal "$(user xargs cat <files 2>/dev/null | wc -c)" 0
chmod 755 $data
check "nor if the session folder itself is open" \
	equal "$(grep -v "^$data/lock" files | user xargs cat 2>/dev/null | wc -c)" 0

# cli/session-owners.sh has the other ways to lead root astray.
mkdir -m 700 target && echo intact >target/file && mkdir -m 1777 shared
user sh -c 'cd shared && ln -s ../target link && mkdir -p own/samples && cd own &&
	ln -s "$0/opd_socket" . && ln -s ../../../target/file samples/oprofiled.log' $data
# As if that user had run sudo.
export SUDO_UID=$USER_ID
oprofiled --session-dir=shared/own --control=shutdown
check "a request does not follow a link to another daemon" equal "$?, $(cat $data/lock)" "3, $daemon"
oprofiled --control=shutdown
check "a link in place of the log is passed over" oprofiled --session-dir=shared/own --no-vmlinux
oprofiled --session-dir=shared/own --control=shutdown
unset SUDO_UID
check "so is a user's link to the session folder" refuses "link .* is another user's" \
	oprofiled --session-dir=shared/link
check "nothing was written through them" equal "$(grep -r '' target; ls -A target)" \
	"$(printf '%s\n' target/file:intact file)"

if [ "$THOROUGH" = 1 ]; then
	modprobe -a loop vfat nls_cp437 nls_ascii && truncate -s 8M card.img && mkdir card &&
		busybox mkdosfs card.img && mount -o loop,uid=$USER_ID card.img card
	check "a file system that gives all files one owner is no obstacle" oprofiled \
		--replay="$SRC/selftest/fixtures/capture-v1/little-endian.capture" --session-dir=card/data
	umount card
fi

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Each failure to start names its cause and the fix, and --deinit gets past whatever it can.
# vm: kernels=6.12
# vm: no-aslr
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../../lib/check.sh"

release=$(uname -r)

# await PID TEXT: until the process's name and state show TEXT, or it has gone.
await() {
	while read -r stat <"/proc/$1/stat"; do
		case $stat in
		*"$2"* | *") Z"*) return ;;
		esac
	done 2>/dev/null
}

# signal_daemon SIGNAL STATE
signal_daemon() {
	daemon=$(cat /var/lib/oprofile/lock) && kill "-$1" "$daemon" && await "$daemon" ") $2"
}

# hold SCRIPT [WRAPPER...]: leaves a process named sleep, $holder, in the state that SCRIPT sets up.
hold() {
	script=$1
	shift
	"$@" sh -c "$script && exec sleep 1000" &
	holder=$!
	await "$holder" '(sleep) S'
}

release_holder() {
	kill "$holder" && wait "$holder" 2>/dev/null
}

unloads() {
	"$@" --deinit && [ ! -e /sys/module/oprofile ] && [ ! -e /dev/oprofile ]
}

# insisting COMMAND...: with no falling back on the perf source.
insisting() {
	echo SOURCE=module >insisting.rc && OPROFILE_DAEMONRC=$scratch/insisting.rc "$@"
}

# A copy of the script, away from the modules that were built.
mkdir -p bin "module/$release" && cp "$BUILD/bin/opcontrol" bin && chmod 755 . bin
check "not root" refuses 'needs root; run it with sudo' \
	setpriv --reuid=65534 bin/opcontrol --start
check "no module" refuses "no oprofile.ko for ${release%%+*}.*dkms.*make module" \
	insisting bin/opcontrol --init
sed 's/\(vermagic=[^ ]*\) SMP/\1 XYZ/' "$BUILD/module/$release/oprofile.ko" \
	>"module/$release/oprofile.ko"
check "another kernel's module" refuses 'built for another kernel.*rebuild' \
	insisting bin/opcontrol --init
check "a container" refuses 'container; run opcontrol on the host' \
	insisting setpriv --bounding-set=-sys_module opcontrol --init
mkdir frozen && mount -t tmpfs -o ro none frozen
check "a directory that is not writable" refuses 'frozen/data is not a writable directory' \
	opcontrol --session-dir=frozen/data --start
umount frozen
check "--deinit with nothing loaded" unloads opcontrol

mkdir -p "/lib/modules/$release" && mount -t tmpfs none "/lib/modules/$release"
rm -r module
cp "$BUILD/module/$release/oprofile.ko" "/lib/modules/$release" && depmod 2>/dev/null
check "an installed module is found" insisting bin/opcontrol --init
hold 'exec </dev/oprofile/buffer'
check "a busy buffer names its holder" refuses "buffer is busy: sleep \(pid $holder\)" \
	opcontrol --callgraph=3 --start
check "a start that fails saves nothing" test ! -e /etc/oprofile/daemonrc
mkdir 'second mount' && mount -t oprofilefs nodev 'second mount'
hold : unshare -m
umount -l /dev/oprofile
check "--deinit names a mount that only another namespace can undo" \
	refuses "in use by sleep \(pid $holder\);" opcontrol --deinit
release_holder
opcontrol --init && mount -t oprofilefs nodev 'second mount'
hold "exec <'second mount/buffer' && umount 'second mount' -l" unshare -m
hold "umount 'second mount'" unshare -m
check "--deinit with a reader, a second mount, and a namespace that inherited the first" \
	unloads opcontrol
release_holder

opcontrol --init
hold 'cd /dev/oprofile/stats'
check "--deinit names a process that stays in oprofilefs" \
	refuses "in use by sleep \(pid $holder\);" opcontrol --deinit
release_holder
opcontrol --init
check "--deinit spares a caller that has the buffer open" prints "in use by sh \(pid" \
	sh -c 'exec 3</dev/oprofile/buffer; ! opcontrol --deinit'
opcontrol --init
check "--deinit from inside oprofilefs" unloads env -C /dev/oprofile opcontrol

opcontrol --start-daemon >/dev/null
signal_daemon KILL Z
flock /var/lib/oprofile/lock true
check "a stale lock is taken over, with a note" prints 'stale lock' opcontrol --start
signal_daemon STOP T
check "--dump does not wait for a suspended daemon" refuses 'kill -CONT' opcontrol --dump
check "--deinit with a suspended daemon" unloads opcontrol
opcontrol --start-daemon >/dev/null && rm -r /var/lib/oprofile
check "--shutdown ends a daemon whose directory was removed" prints '^Killing' opcontrol --shutdown
check "the next daemon starts" prints '^Daemon started' opcontrol --start
signal_daemon KILL Z
check "--deinit with a killed daemon" unloads opcontrol
opcontrol --init && oprofiled --session-dir=elsewhere
mkdir -p /etc/oprofile && echo nonsense >/etc/oprofile/daemonrc
check "--deinit with a daemon started by hand, and broken settings" unloads opcontrol
check "that daemon shut down in order" test ! -e elsewhere/lock

# refused_after NAME FILE VALUE PATTERN. These switches last until the guest ends.
refused_after() {
	if [ -e "$2" ]; then
		echo "$3" >"$2"
		check "$1" refuses "$4" insisting opcontrol --init
	else
		skip "$1" "this kernel has no $2"
	fi
}
mount -t securityfs none /sys/kernel/security 2>/dev/null
refused_after "lockdown" /sys/kernel/security/lockdown integrity 'lockdown refuses.*sign it'
refused_after "a refused signature" /sys/module/module/parameters/sig_enforce 1 \
	'refused its signature.*sign it.*installing.md'
refused_after "module loading turned off" /proc/sys/kernel/modules_disabled 1 'modules_disabled'

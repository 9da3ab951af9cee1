#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Names for generated code through the module, as seen by a daemon that runs as root.
# vm: kernels=6.12
# shellcheck disable=SC2016 # the steps' commands are for generate's shell
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../../lib/check.sh"
# shellcheck source=selftest/lib/jit.sh
. "$SRC/selftest/lib/jit.sh"

# contained STEP...: as another user, in new namespaces with a /tmp of their own.
contained() {
	unshare -mpf sh -c 'exec 3<"$0" 4<"$1" && shift && mount -t tmpfs none /tmp && cd /tmp &&
		mkdir bin lib && cat <&3 >bin/generate && cat <&4 >lib/libopagent.so.1 &&
		chmod -R a+rx bin lib && LD_LIBRARY_PATH=/tmp/lib \
		exec setpriv --reuid=1234 --regid=1234 --clear-groups bin/generate "$@"' \
		"$BUILD/programs/generate" "$BUILD/lib/libopagent.so.1" "$@"
}

# The helper's descriptors, but for its own few.
held_by_helper() {
	find "/proc/$(pgrep -x oprofile-jit)/fd" -mindepth 1 -printf '%l\n' |
		grep -Ev '^socket:|^/dev/null$|oprofile_data(/images)?$'
}

# as_pid PID STEP...: nothing else forks here meanwhile.
as_pid() {
	echo $(($1 - 1)) >/proc/sys/kernel/ns_last_pid && shift && generate "$@"
}

echo 40000000 c leftover >/tmp/perf-20000.map
check "the daemon starts" opcontrol --session-dir="$scratch/oprofile_data" --no-vmlinux --start
generate map:live jitdump:live run:200 'sh:opcontrol --dump && opexport --format=folded >early'
check "a dump has the names of a process that is still running" grep 'live_\[j\]' early
generate agent:old run:1200 agent:new run:1200
generate map:before run:200 exec idle:50 new-map:after run:200
as_pid 20000 'sh:echo 50000000 1 fresh >>/tmp/perf-20000.map' run:200
generate map:unsampled 'sh:sleep 0.1' exec run:200
contained run:1000 map:contained
generate map:planted 'sh:chown 1234 /tmp/perf-$PPID.map' run:200
check "--stop returns" opcontrol --stop
check "each program has its own names, and none that another user or program wrote" \
	names_are after,before,contained,live,new,old
check "the log says why" grep 'belongs to user 1234' oprofile_data/samples/oprofiled.log
check "nothing of a dead process is held" equal "$(held_by_helper)" ""
check "the daemon shuts down" opcontrol --deinit
check "no helper is left" equal "$(pgrep -x oprofile-jit)" ""

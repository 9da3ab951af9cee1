# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Finds, starts, commands and ends the daemon.
#
# $run_dir/active records the settings in effect, and $run_dir/pid the process. The daemon is found
# by these, so that neither a change of settings nor the removal of its directory can orphan it.
# $run_dir/source says which source it uses.

# Seconds that the daemon has to finish a request.
PATIENCE=60
# The exit status of a request that finds no daemon.
NO_DAEMON=3

# Sets $content to the pid in the lock of $session_dir, where another user may have put anything.
read_lock() {
	[ -f "$session_dir/lock" ] && [ ! -L "$session_dir/lock" ] &&
		content=$(head -c 16 "$session_dir/lock" 2>/dev/null) || return 1
	case $content in
	'' | *[!0-9]*) return 1 ;;
	esac
}

# Sets $daemon_pid if a daemon records into $session_dir.
daemon_is_here() {
	daemon_pid=
	if read_lock && holds_open "$content" "$session_dir/lock"; then
		daemon_pid=$content
		return
	fi
	# Where somebody else's file has the name, only the daemon can tell.
	[ -e "$session_dir/lock" ] || [ -L "$session_dir/lock" ] || return 1
	content=$(timeout "$PATIENCE" "$bin/oprofiled" --session-dir="$session_dir" \
		--control=status 2>/dev/null) || return 1
	daemon_pid=${content#* }
}

# Reads the settings in effect if our daemon runs, and else the saved ones. Sets $daemon_pid,
# $daemon_dir, $active_sampling and $active_daemon.
find_daemon() {
	find_recorded_daemon || { read_daemonrc && daemon_is_here; }
	format_settings
	daemon_dir=$session_dir active_sampling=$sampling_text active_daemon=$daemon_text
	[ -n "$daemon_pid" ]
}

find_recorded_daemon() {
	[ -e "$run_dir/active" ] || return 1
	read_settings "$run_dir/active"
	if read_line "$run_dir/pid" && is_alive "$content"; then
		daemon_pid=${content%.*}
	else
		daemon_is_here
	fi
}

forget_daemon() {
	litter=$litter$NL$run_dir/active$NL$run_dir/pid$NL$run_dir/source
}

record_active() {
	printf %s "$active_sampling$active_daemon" >"$run_dir/active.new" &&
		mv -f "$run_dir/active.new" "$run_dir/active" && return
	die "cannot write to $run_dir; make room there"
}

# note_pending WHEN SAVED ACTIVE: names the lines of SAVED that ACTIVE lacks.
note_pending() {
	pending=
	for line in $2; do
		case $NL$3 in
		*"$NL$line$NL"*) ;;
		*) pending="$pending $line" ;;
		esac
	done
	[ -z "$pending" ] || note "not in effect until $1:$pending"
}

# Compares the settings at hand with those in effect.
note_all_pending() {
	format_settings
	recall_source
	restart="the daemon next starts (--shutdown, --start)"
	! service_is_on || restart="'systemctl reload oprofile'"
	resume="sampling next starts (--stop, --start)"
	[ "$chosen" = module ] || resume=$restart
	note_pending "$resume" "$sampling_text" "$active_sampling"
	note_pending "$restart" "$daemon_text" "$active_daemon"
	[ "$session_dir" = "$daemon_dir" ] || note "until then, every action applies to $daemon_dir"
}

# A daemon takes a moment to make its folder again, if that has been removed.
is_listening_or_gone() {
	[ ! -S "$daemon_dir/opd_socket" ] || return 0
	expand "$daemon_dir" 'opd_socket.[1-9]'
	[ -n "$matches" ] || have_ended "$daemon_pid"
}

# Sends REQUEST to the daemon. On failure, the cause has been shown.
request() {
	if [ -n "$daemon_pid" ] && inspect "$daemon_pid" && [ "$state" = T ]; then
		note "the daemon is suspended; resume it with 'kill -CONT $daemon_pid'"
		return 1
	fi
	[ -z "$daemon_pid" ] || retry 50 is_listening_or_gone
	timeout "$PATIENCE" "$bin/oprofiled" --session-dir="$daemon_dir" --control="$1"
	case $? in
	0) return ;;
	"$NO_DAEMON") note "the daemon's socket is gone from $daemon_dir; 'opcontrol --shutdown' ends it" ;;
	124 | 143) note "the daemon did not answer in $PATIENCE s; 'opcontrol --shutdown' ends it" ;;
	esac
	return 1
}

# Sets $answer to "running" or "paused"; or, with $daemon_pid, to nothing if there is no daemon.
ask_state() {
	answer=
	[ -n "$daemon_pid" ] || return 0
	if answer=$(request status 2>&1); then
		answer=${answer% *}
	elif retry 20 have_ended "$daemon_pid"; then # It was on its way out.
		answer='' daemon_pid=''
	else
		printf '%s\n' "$answer" >&2
		return 1
	fi
}

need_vmlinux() {
	is_readable_file "$1" ||
		die "cannot read the kernel image $1; name another, or use --vmlinux=kallsyms"
}

# The source is $chosen, and the events are $normalized.
launch_daemon() {
	set -- --session-dir="$session_dir" --separate-lib="$separate_lib" \
		--separate-kernel="$separate_kernel" --separate-thread="$separate_thread" \
		--separate-cpu="$separate_cpu" ${kernel_range:+"--kernel-range=$kernel_range"} \
		${image_filter:+"--image=$image_filter"} ${verbose:+"--verbose=$verbose"}
	case $vmlinux in
	kallsyms) ;;
	none) set -- "$@" --no-vmlinux ;;
	*) need_vmlinux "$vmlinux" && set -- "$@" --vmlinux="$vmlinux" ;;
	esac
	if [ "$chosen" = perf ]; then
		set -- "$@" --source=perf --callgraph="$callgraph" \
			--events="$(printf %s "$normalized" | tr '\n' ,)" \
			${map_events:+"--map-events=$map_events"}
		[ "$branches" = 0 ] || set -- "$@" --branches
	fi
	if [ "$action" = service ]; then
		set -- "$@" --service --max-size="${max_size:-$SERVICE_MAX_SIZE}" \
			--max-age="${max_age:-$SERVICE_MAX_AGE}"
	else
		set -- "$@" ${max_size:+"--max-size=$max_size"} ${max_age:+"--max-age=$max_age"}
	fi
	stale=
	! read_lock || stale=$content
	# Recorded first, so that the daemon is found even if we are killed now.
	active_sampling=$sampling_text active_daemon=$daemon_text daemon_dir=$session_dir
	record_active
	echo "$chosen" >"$run_dir/source"
	"$bin/oprofiled" "$@" </dev/null || exit 1
	daemon_is_here && inspect "$daemon_pid" && echo "$daemon_pid.$born" >"$run_dir/pid"
	[ -z "$stale" ] || ! read_lock || [ "$content" = "$stale" ] ||
		note "took over a stale lock: the last daemon (pid $stale) did not shut down"
	[ "$action" = service ] ||
		printf '%s\n' "Using log file $session_dir/samples/oprofiled.log" "Daemon started."
}

# Asks each PID to end, which lets a daemon store its last samples, and then insists.
end_processes() {
	kill -TERM "$@" 2>/dev/null
	kill -CONT "$@" 2>/dev/null
	retry 150 have_ended "$@" || kill_processes "$@"
}

kill_processes() {
	name_processes "$@"
	note "$names did not end, and is killed; samples since the last dump may be lost"
	kill -KILL "$@" 2>/dev/null
	retry 150 have_ended "$@" || die "$names is stuck in the kernel; 'dmesg' may say why"
}

end_daemon() {
	printf '%s\n' "Stopping profiling." "Killing daemon."
	kill -CONT "$daemon_pid" 2>/dev/null
	request shutdown 2>/dev/null || end_processes "$daemon_pid"
}

# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Messages, text, processes, and the lock that lets one opcontrol work at a time.

# Where the input at hand came from, as a prefix for messages.
origin=
# Files to remove at exit, one a line.
litter=
# Ours in the contest for the lock.
flag=

# Control characters in TEXT are shown as question marks.
note() {
	case $1 in
	*[[:cntrl:]]*) set -- "$(printf %s "$1" | tr '\000-\037\177' '?')" ;;
	esac
	printf 'opcontrol: %s%s\n' "$origin" "$1" >&2
}

# die TEXT [MORE]
die() {
	note "$1${2:+ $2}"
	exit 1
}

# The flag goes last, since the lock's next holder makes files of the same names.
clean_up() {
	# shellcheck disable=SC2086 # a list
	[ -z "$litter$flag" ] || rm -f $litter $flag
}

# Sets $trimmed to TEXT without the white space around it.
trim() {
	trimmed=${1#"${1%%[![:space:]]*}"}
	trimmed=${trimmed%"${trimmed##*[![:space:]]}"}
}

# Sets $upper to TEXT in capitals.
to_upper() {
	upper=$1
	case $1 in
	*[[:lower:]]*) upper=$(printf %s "$1" | tr '[:lower:]' '[:upper:]') ;;
	esac
}

# Sets $path to PATH made absolute, with no slash at its end.
absolute() {
	case $1 in
	/*) path=$1 ;;
	.) path=$PWD ;;
	*) path=${PWD%/}/${1#./} ;;
	esac
	while [ "$path" != / ] && [ "$path" != "${path%/}" ]; do
		path=${path%/}
	done
}

# Sets $content to the first line of FILE, and fails if there is none.
read_line() {
	content=
	{ read -r content <"$1"; } 2>/dev/null || [ -n "$content" ]
}

is_readable_file() {
	[ -f "$1" ] && [ -r "$1" ]
}

is_writable_directory() {
	[ -d "$1" ] && [ -w "$1" ]
}

# Whether DIRECTORY can be written to, or else created.
can_write_in() {
	while [ ! -e "$1" ] && [ ! -L "$1" ] && [ -n "$1" ]; do
		set -- "${1%/*}"
	done
	is_writable_directory "$1/"
}

# retry TENTHS COMMAND...: waits for COMMAND to succeed, for about so many tenths of a second.
retry() {
	tries=$1
	shift
	until "$@"; do
		[ $((tries -= 1)) -ge 0 ] || return 1
		sleep 0.1
	done
}

is_root() {
	while IFS='	' read -r field _ effective_uid _; do
		[ "$field" != Uid: ] || break
	done </proc/self/status
	[ "$effective_uid" = 0 ]
}

need_root() {
	is_root || die "--$action needs root; run it with sudo"
}

# Sets $state, $parent and $born (in ticks since boot) for PID. Fails if the process has ended.
inspect() {
	stat=
	{ while read -r piece; do stat=$piece; done <"/proc/$1/stat"; } 2>/dev/null
	IFS=' '
	# shellcheck disable=SC2086 # the fields that follow the name
	set -- ${stat##*) }
	IFS=$NL
	[ $# -ge 20 ] || return 1
	state=$1 parent=$2 born=${20}
	# A zombie with more than one thread is still on its way out.
	[ "$state" != Z ] || [ "${18}" -gt 1 ]
}

# Whether the process PID.BORN still runs. A pid alone may have been reused.
is_alive() {
	inspect "${1%.*}" && [ "$born" = "${1#*.}" ]
}

# Whether each PID has ended.
have_ended() {
	for process; do
		! inspect "$process" || return 1
	done
}

# Sets $names to "NAME (pid PID), ..." for each PID.
name_processes() {
	names=
	for process; do
		read_line "/proc/$process/comm"
		names="${names:+$names, }$content (pid $process)"
	done
}

# Sets $matches to the files that PATTERN matches in DIRECTORY. Any of them may be gone already.
expand() {
	unmatched=$1/$2
	set +f
	# shellcheck disable=SC2086 # a pattern
	set -- "$1"/$2
	set -f
	matches=$*
	[ "$matches" != "$unmatched" ] || matches=
}

# holds_open PID FILE
holds_open() {
	expand "/proc/$1/fd" '*'
	for fd in $matches; do
		# shellcheck disable=SC3013 # POSIX has -ef since 2024, and dash and busybox long before
		[ ! "$fd" -ef "$2" ] || return 0
	done
	return 1
}

# Not every busybox has flock. So a contender raises a flag, a file named after its process, and
# has the lock if no other flag is up. Of two that see each other, the higher pid lowers its flag.
# The flag of a dead process counts for nothing, so there is never a lock to break.
try_lock() {
	: >"$flag"
	rival=
	expand "$run_dir" 'lock.*.*'
	for other in $matches; do
		[ "$other" != "$flag" ] || continue
		owner=${other##*/lock.}
		# A flag is empty, and named by two numbers.
		case $owner in
		*[!0-9.]* | *.*.* | .* | *.) continue ;;
		esac
		if [ -s "$other" ] || [ -L "$other" ]; then continue; fi
		if is_alive "$owner"; then
			rival=${owner%.*}
			[ "$rival" -gt $$ ] || { rm -f "$flag" && break; }
		else
			rm -f "$other"
		fi
	done
	[ -z "$rival" ]
}

lock() {
	can_write_in "$run_dir" || need_root
	[ -d "$run_dir" ] || mkdir -p "$run_dir" 2>/dev/null
	is_writable_directory "$run_dir" ||
		die "cannot write to $run_dir; make it a writable directory"
	inspect $$ || die "cannot read /proc; mount it with 'mount -t proc proc /proc'"
	flag=$run_dir/lock.$$.$born
	retry 1200 try_lock ||
		die "another opcontrol (pid $rival) has not finished in two minutes; end it first"
}

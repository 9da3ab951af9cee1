# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Reads and writes settings files. They look like shell, but are only ever parsed.

ORIGINAL_DAEMONRC=/root/.oprofile/daemonrc
# Limits in bytes: on one line, and on all comments together.
MAX_LINE=8192
MAX_COMMENTS=65536

# Sets $daemonrc, and $run_dir for the lock and the record of the running daemon.
locate_daemonrc() {
	daemonrc=/etc/oprofile/daemonrc run_dir=/run/oprofile
	[ -n "${OPROFILE_DAEMONRC:-}" ] || return 0
	plain_path OPROFILE_DAEMONRC "$OPROFILE_DAEMONRC"
	[ "$path" = "$daemonrc" ] || daemonrc=$path run_dir=$path.run
}

# Sets $value to what follows an equals sign, less quotes, and $remark to a comment after it.
unquote() {
	trim "$1"
	case $trimmed in
	[\'\"]*) rest=$trimmed value= ;;
	*)
		value=${1%%[[:space:]]#*}
		rest=${1#"$value"}
		trim "$value"
		value=$trimmed
		;;
	esac
	while :; do
		case $rest in
		\'*\'* | \"*\"*)
			mark=${rest%"${rest#?}"}
			rest=${rest#?}
			value=$value${rest%%"$mark"*}
			rest=${rest#*"$mark"}
			;;
		\\\'*) value=$value\' rest=${rest#??} ;;
		*) break ;;
		esac
	done
	trim "$rest"
	remark=$trimmed
	[ -z "${remark%%#*}" ] ||
		die "a quote is not closed, or text follows it; quote the whole value"
}

# As for any key, the last line for one event wins.
number_event() {
	kept=
	for event in $numbered_events; do
		[ "${event%%=*}" = "$1" ] || kept=$kept$event$NL
	done
	numbered_events=$kept$1=$2
}

parse_line() {
	[ "${#1}" -le "$MAX_LINE" ] || die "the line is longer than $MAX_LINE bytes"
	trim "$1"
	case $trimmed in
	'') return ;;
	'#'*) comments=$comments$trimmed$NL && return ;;
	*=*) ;;
	*) die "expected KEY=VALUE, not '$trimmed'" ;;
	esac
	unquote "${1#*=}"
	trim "${1%%=*}"
	trim "${trimmed#export[[:blank:]]}"
	to_upper "$trimmed"
	refuse_controls "$trimmed" "$value"
	[ -z "$remark" ] || comments="$comments#$upper ${remark#?}$NL"
	case $upper in
	CHOSEN_EVENTS_[0-9] | CHOSEN_EVENTS_[0-9][0-9]) number_event "$upper" "$value" ;;
	# The events are counted, and the rest is what the original saved for other platforms.
	NR_CHOSEN | XEN_RANGE | S390_HW_SAMPLER_BUFSIZE) ;;
	XENIMAGE) [ "${value:-none}" = none ] || note "Xen is not supported; XENIMAGE is ignored" ;;
	*) assign "$upper" "$trimmed" "$value" ;;
	esac
}

# Replaces the settings with those of FILE, and sets $comments to its comments.
read_settings() {
	is_readable_file "$1" || die "cannot read $1; it must be a file that you may read"
	default_settings
	line_number=0 comments='' numbered_events=''
	while read -r line || [ -n "$line" ]; do
		origin="$1:$((line_number += 1)): "
		case $line_number$line in
		1[![:print:][:space:]]*) strip_byte_order_mark ;;
		esac
		case $line in
		*[![:print:]]?*) refuse_bare_return ;;
		esac
		parse_line "$line"
		[ "${#comments}" -le "$MAX_COMMENTS" ] || die "comments exceed $MAX_COMMENTS bytes"
	done <"$1"
	origin=
	for event in $numbered_events; do
		[ -z "${event#*=}" ] || events=${events:+$events$NL}${event#*=}
	done
	[ "$separate_kernel" = 0 ] || separate_lib=1
}

strip_byte_order_mark() {
	line=${line#"$(printf '\357\273\277')"}
	case $line in
	[![:print:][:space:]]*) die "this is not ASCII or UTF-8 text; save the file as UTF-8" ;;
	esac
}

# A file whose lines end in CR alone would otherwise pass for one long comment.
refuse_bare_return() {
	case $line in
	*"$(printf '\r')"*[![:space:]]*) die "lines end in CR alone; end them with LF or CR LF" ;;
	esac
}

read_daemonrc() {
	if [ -e "$daemonrc" ]; then
		read_settings "$daemonrc"
	elif [ -z "${OPROFILE_DAEMONRC:-}" ] && [ -e "$ORIGINAL_DAEMONRC" ]; then
		read_settings "$ORIGINAL_DAEMONRC"
	else
		default_settings
		comments=
	fi
}

# Saving takes two steps, so that a call that fails between them saves nothing.
stage_daemonrc() {
	[ ! -L "$daemonrc" ] || daemonrc=$(readlink -f "$daemonrc")
	staged=$daemonrc.new.${flag##*/lock.}
	litter=$litter$NL$staged
	format_settings
	{
		if [ -e "$daemonrc" ]; then
			cp -p "$daemonrc" "$staged" # for its owner and mode
		else
			mkdir -p "${daemonrc%/*}/"
		fi && printf %s "$comments$sampling_text$daemon_text" >"$staged"
	} 2>/dev/null ||
		die "cannot write $daemonrc; make room or allow writing, or set OPROFILE_DAEMONRC"
}

commit_daemonrc() {
	mv -f "$staged" "$daemonrc" || die "cannot replace $daemonrc"
}

# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The command line: one action, and changes to the settings.

usage() {
	cat <<EOF
Usage: opcontrol [ACTION] [SETTING...]
Start, stop and set up the profiling of the whole system.

A call has at most one action. Settings are saved in $daemonrc;
give them alone or with a start action.

Actions:
      --init                 load the module and mount oprofilefs
      --start-daemon         start the daemon, but take no samples yet
  -s, --start                start sampling, and first the daemon if need be
  -d, --dump                 make every sample taken so far readable
  -t, --stop                 stop sampling and dump; the daemon stays
  -h, --shutdown             stop sampling and end the daemon
      --reset                delete the current session's samples
      --save=NAME            keep the current session as NAME, and begin another
      --deinit               shut down, unmount oprofilefs and unload the module
      --status               show the daemon's state and the settings
      --service=STEP         a step of oprofile.service, for systemd alone
  -l, --list-events          list the events
  -v, --version              show the version
  -?, --help                 show this text

Settings:
  -e, --event=SPEC           NAME[:COUNT[:UNITMASK[:KERNEL[:USER[:PRECISE]]]]], default
                             or none; repeat it to sample several events
      --map-events=FILE      more event names, from a mapping or JSON file; or none
  -b, --branches[=yes|no]    record taken branches, from last-branch records or ibs_op
  -c, --callgraph=DEPTH      callers to record, up to 1024; 0 for none
  -p, --separate=LIST        of none, lib, kernel, thread, cpu and all
  -i, --image=PATHS          keep only these images' samples; all for no filter
      --source=SOURCE        module, perf, or auto: the module if it can be loaded
      --session-dir=DIR      where samples go (default /var/lib/oprofile)
      --max-size=SIZE        keep samples and saved binaries within this, or none
      --max-age=AGE          drop older samples, or none; for both, default is none,
                             but $SERVICE_MAX_SIZE and $SERVICE_MAX_AGE in the service
      --vmlinux=FILE         the source of kernel symbols (default kallsyms)
      --no-vmlinux           record the kernel without symbols
      --kernel-range=START,END   the kernel's text, in hexadecimal
      --buffer-size=WORDS        the most that the daemon reads at once
      --buffer-watershed=WORDS   wake the daemon this far short of that size
      --cpu-buffer-size=SAMPLES  the size of each CPU's ring
      --setup                save the settings, which is done anyway
  -V, --verbose[=LIST]       what a new daemon logs (default all); it is not saved

Examples:
  opcontrol --callgraph=32 --start  Record whole stacks, until --shutdown
  opcontrol --dump && opreport -l   Report on what has been recorded so far
  opcontrol --max-size=500M         Save a setting, for the service too
EOF
}

refuse_controls() {
	case $2 in
	*[[:cntrl:]]*) die "$1 cannot hold a newline or another control character: '$2'" ;;
	esac
}

# plain_path NAME PATH: sets $path. The working directory may be what brings a newline.
plain_path() {
	absolute "$2"
	refuse_controls "$1" "$path"
}

choose_action() {
	[ -z "$action" ] || [ "$action" = "$1" ] ||
		die "--$action and --$1 are both actions; give one a call"
	action=$1
}

# change KEY VALUE: notes a change, which is made once the saved settings have been read.
change() {
	changes="$changes$1 $option $2$NL"
}

option_event() {
	case $1 in
	[Nn][Oo][Nn][Ee]) new_events= ;;
	*) new_events=$new_events$1$NL ;;
	esac
	change EVENTS ''
}

# Within one call, these two add up.
option_separate() {
	lib=0 kernel=0 thread=0 cpu=0 new_separate=${new_separate:+$new_separate,}$1
	split_list "$new_separate"
	for item in $items; do
		to_upper "$item"
		case $upper in
		NONE) lib=0 kernel=0 thread=0 cpu=0 ;;
		LIB | LIBRARY) lib=1 ;;
		KERNEL) lib=1 kernel=1 ;;
		THREAD) thread=1 ;;
		CPU) cpu=1 ;;
		ALL) lib=1 kernel=1 thread=1 cpu=1 ;;
		*) die "$option takes none, lib, kernel, thread, cpu and all, not '$item'" ;;
		esac
	done
	change SEPARATE_LIB "$lib"
	change SEPARATE_KERNEL "$kernel"
	change SEPARATE_THREAD "$thread"
	change SEPARATE_CPU "$cpu"
}

option_image() {
	images=$new_images items=''
	if [ "$1" = all ]; then images=''; else split_list "$1"; fi
	for item in $items; do
		plain_path "$option" "$item"
		[ "$path" = "${path%,*}" ] || die "$option cannot take '$path', which holds a comma"
		[ -e "$path" ] || note "$path does not exist yet; it stays in the image filter"
		images=${images:+$images,}$path
	done
	new_images=$images
	change IMAGE_FILTER "$images"
}

option_vmlinux() {
	case $1 in
	kallsyms | none) path=$1 ;;
	*)
		plain_path "$option" "$1"
		need_vmlinux "$path"
		;;
	esac
	# A saved range belongs to the former kernel; one given in this call comes later, and wins.
	changes="KERNEL_RANGE $option $NL$changes"
	change VMLINUX "$path"
}

option_map_events() {
	case $1 in
	[Nn][Oo][Nn][Ee]) path=none ;;
	*) plain_path "$option" "$1" ;;
	esac
	change MAP_EVENTS "$path"
}

option_session_dir() {
	plain_path "$option" "$1"
	change SESSION_DIR "$path"
}

option_save() {
	case $1 in
	*/* | .* | current) die "--save takes a name with no slash or leading dot, and not 'current'" ;;
	esac
	choose_action save
	save_name=$1
}

option_service() {
	case $1 in
	load | start | reload | unload) service_step=$1 ;;
	*) die "--service takes load, start, reload or unload, not '$1'" ;;
	esac
	choose_action service
}

# Acts on $option, with VALUE.
valued_option() {
	[ -n "$1" ] || die "$option needs a value; see 'opcontrol --help'"
	[ "${#1}" -le "$MAX_LINE" ] || die "the value of $option is longer than $MAX_LINE bytes"
	refuse_controls "$option" "$1"
	case $option in
	-e | --event) option_event "$1" ;;
	--map-events) option_map_events "$1" ;;
	-b | --branches) change BRANCHES "$1" ;;
	-c | --callgraph) change CALLGRAPH "$1" ;;
	-p | --separate) option_separate "$1" ;;
	-i | --image) option_image "$1" ;;
	--source) change SOURCE "$1" ;;
	--session-dir) option_session_dir "$1" ;;
	--vmlinux) option_vmlinux "$1" ;;
	--kernel-range) change KERNEL_RANGE "$1" ;;
	--buffer-size) change BUF_SIZE "$1" ;;
	--buffer-watershed) change BUF_WATERSHED "$1" ;;
	--cpu-buffer-size) change CPU_BUF_SIZE "$1" ;;
	--max-size) change MAX_SIZE "$1" ;;
	--max-age) change MAX_AGE "$1" ;;
	--save) option_save "$1" ;;
	--service) option_service "$1" ;;
	-V | --verbose) verbose=$1 ;;
	esac
}

plain_option() {
	case $1 in
	--init | --start-daemon | --reset | --deinit | --status) choose_action "${1#--}" ;;
	-s | --start) choose_action start ;;
	-d | --dump) choose_action dump ;;
	-t | --stop) choose_action stop ;;
	-h | --shutdown) choose_action shutdown ;;
	-l | --list-events) choose_action list-events ;;
	-v | --version) choose_action version ;;
	-\? | --help) usage && exit ;;
	--setup) setup=1 ;;
	--no-vmlinux) option_vmlinux none ;;
	*) die "unknown option '$1'; see 'opcontrol --help'" ;;
	esac
}

# Sets $action, $changes, $verbose, $save_name and $service_step.
parse_options() {
	action='' changes='' new_events='' new_images='' new_separate='' verbose='' setup=''
	[ $# -gt 0 ] || action=help
	while [ $# -gt 0 ]; do
		option=${1%%=*}
		case $option in
		-V | --verbose)
			if [ "$1" = "$option" ]; then verbose=all; else valued_option "${1#*=}"; fi
			;;
		-b | --branches)
			if [ "$1" = "$option" ]; then valued_option 1; else valued_option "${1#*=}"; fi
			;;
		-[ecpi] | --event | --callgraph | --separate | --image | --session-dir | --vmlinux | \
			--kernel-range | --buffer-size | --buffer-watershed | --cpu-buffer-size | \
			--source | --save | --map-events | --max-size | --max-age | --service)
			case $1$NL${2:-} in
			"$option="*) valued_option "${1#*=}" ;;
			"$option$NL-"*) valued_option '' ;;
			*) valued_option "${2:-}" && shift ;;
			esac
			;;
		--xen | --active-domains) die "$option: Xen domains cannot be profiled;" \
			"leave it out" ;;
		--s390hwsampbufsize) die "$option: the s390 sampler is not supported;" \
			"leave it out" ;;
		*) plain_option "$1" ;;
		esac
		shift
	done
	check_combination
}

check_combination() {
	[ -z "$setup" ] || [ -n "$changes" ] ||
		die "--setup needs a setting; see 'opcontrol --help'"
	case ${action:=setup} in
	start | start-daemon) return ;;
	setup) ;;
	*) [ -z "$changes" ] ||
		die "settings cannot go with --$action; give them in a call of their own" ;;
	esac
	[ -z "$verbose" ] || die "--verbose goes only with --start or --start-daemon"
}

# Makes the noted changes to the settings at hand.
apply_changes() {
	for line in $changes; do
		value=${line#* }
		case $line in
		EVENTS*) events= ;;
		*) assign "${line%% *}" "${value%% *}" "${value#* }" ;;
		esac
	done
	case $NL$changes in
	*"${NL}MAP_EVENTS "*) [ -n "$new_events" ] || normalize_events default || die "$normalized" ;;
	esac
	[ -n "$new_events" ] || return 0
	# shellcheck disable=SC2086 # a list
	normalize_events $new_events || die "$normalized"
	events=$normalized
}

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs the commands of doc/guide.md in order, and looks for the output that it shows of each.
# The service's recording is made up, and a process with mounts of its own stands in for a container.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/operf.sh
. "$SRC/selftest/lib/operf.sh"

# A zone in which it is about noon, so that "03:00" means one day throughout.
TZ=NOON$(($(date -u +%-H) - 12))
export TZ OPROFILE_DAEMONRC="$PWD/daemonrc"
unset DEBUGINFOD_URLS SUDO_UID SUDO_GID
container_id=4f1c9e07ab52
container=

# Writes each command of the page to steps/N, and the lines that are shown below it to steps/N.shown.
extract_steps() {
	mkdir steps && awk '
		/^    \$ / {
			step = sprintf("steps/%03d", ++steps)
			print substr($0, 7) >step
			printf "" >(step ".shown")
			next
		}
		/^    / && step { print >(step ".shown"); next }
		/^    / { print "line " NR " follows no command"; exit 1 }
		{ step = "" }' "$SRC/doc/guide.md" && test -e steps/001
}

# has_shown_lines SHOWN OUTPUT: each shown line's words, figures aside, are in one line of the output.
has_shown_lines() {
	awk '
		function is_in(line,    i, at) {
			for (i = 1; i <= NF; i++) {
				if ($i ~ /^[-+]?[0-9.:%-]+$/)
					continue
				if (!(at = index(line, $i)))
					return 0
				line = substr(line, at + length($i))
			}
			return 1
		}
		FILENAME == ARGV[1] { output[++lines] = $0; next }
		{
			for (n = 0; n <= lines; n++)
				if (is_in(output[n]))
					next
			print "the output lacks: " $0
			failed = 1
		}
		END { exit failed }' "$2" "$1"
}

# run_step STEP: it exits with 0, or with what its comment says.
run_step() {
	expected=$(sed -n 's/.*# exits with //p' "$1")
	eval "$(sed 's|/var/lib/oprofile|service|' "$1")" >output 2>&1
	actual=$?
	cat output
	equal "$actual" "${expected:-0}" && has_shown_lines "$1.shown" output
}

# samples COUNT FUNCTION: a line for mkstore. The program is linked at its file offsets.
samples() {
	echo "sample $1 flat p+0x$(nm night | sed -n "s/ t $2\$//p")"
}

# minute START SAMPLES: an epoch in which a container runs the example, if it has samples.
minute() {
	cat <<-END
		property separate lib,kernel
		event TIMER 1000000
		time $1
		time $(($1 + 60))
		cgroup /system.slice/nginx.service
		context /usr/sbin/nginx nginx
		file n /usr/sbin/nginx nginx
		sample 12000 flat n+0x$(nm nginx | sed -n 's/ t ngx_http_parse$//p')
	END
	if [ "$2" -gt 0 ]; then
		echo "cgroup /system.slice/docker-$container_id.scope"
		echo "context /app/words words"
		echo "file p /app/words night"
		samples $(($2 * 4 / 5)) find
		samples $(($2 / 5)) hash
	fi
	echo seal
}

make_up_the_night() {
	cc -O2 -fPIE -pie words.c -o night && objcopy --redefine-sym find=ngx_http_parse night nginx || return
	start=$(date -d 02:58 +%s)
	for load in 0 0 108000 96000 0; do
		minute "$start" "$load"
		start=$((start + 60))
	done | mkstore service
}

# The container's program is on a mount that only it can see, and runs once operf has attached.
start_container() {
	mkdir app && mkfifo go
	unshare --mount sh -c 'read -r _ <go && mount -t tmpfs none app && cp night app/words && exec app/words' \
		>/dev/null 2>&1 &
	container=$!
	{
		eventually grep -q '^operf: ' output
		echo >go
	} >/dev/null 2>&1 &
}

sudo() {
	"$@"
}

docker() {
	case $* in
	'inspect --format {{.Id}} web') echo "$container_id" ;;
	'inspect --format {{.State.Pid}} web') echo "$container" ;;
	*) return 1 ;;
	esac
}

# why_not COMMAND: prints why it cannot be run here, if so.
why_not() {
	case $1 in
	'sudo systemctl '* | 'sudo usermod '*) echo "it would change this machine" ;;
	'sudo opcontrol '*) [ "$(id -u)" = 0 ] || echo "needs root" ;;
	*State.Pid* | *--session-dir=web*)
		unshare --mount mount -t tmpfs none steps 2>/dev/null || echo "needs the right to mount"
		;;
	esac
}

cp "$SRC/doc/examples/words.c" .
check "the guide has commands, and shows no output without one" extract_steps
check "the service's night is made up" make_up_the_night

for step in steps/???; do
	command=$(sed 's/  *#.*//' "$step")
	why=$(why_not "$command")
	if [ "$why" ]; then
		skip "the guide's '$command' works" "$why"
		continue
	fi
	case $command in *State.Pid*) start_container ;; esac
	check "the guide's '$command' works" run_step "$step"
done
wait

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# However a signal is addressed, operf's command gets it exactly once.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/operf.sh
. "$SRC/selftest/lib/operf.sh"

TERM=15 HUP=1 REALTIME=40

has_got() {
	[ "$(wc -l <signals)" -ge "$1" ]
}

# These send signal $1, and return when the command has had it.
to_group() {
	env kill -"$1" -- -"$operf" && eventually has_got $((sent += 1))
}

to_operf() {
	kill -"$1" "$operf" && eventually has_got $((sent += 1))
}

# As killall and pidof choose: every process of the session that has operf's name or program.
by_name() {
	for pid in $(pgrep -s "$operf"); do
		[ "$(readlink "/proc/$pid/exe")" != "$(readlink "/proc/$operf/exe")" ] || echo "$pid"
	done | xargs kill -"$1"
	eventually has_got $((sent += 1))
}

# As a service manager does.
to_each_process() {
	pgrep -s "$operf" | sort -rn | xargs kill -"$1"
	eventually has_got $((sent += 1))
}

group_then_operf() {
	to_group "$1" && sleep 0.5 && to_operf "$1"
}

# arrives_once NUMBER SENDER: operf is stopped meanwhile, so that a copy could not merge with the
# original. SIGUSR2 follows once operf has taken the signal, and so comes after any copy.
arrives_once() {
	rm -f ready && sent=0
	setsid operf --session-dir=data count_signals "$1" >signals 2>summary &
	operf=$!
	eventually test -s ready || return
	case $2 in
	to_group | to_each_process) kill -STOP "$operf" && "$2" "$1" && kill -CONT "$operf" ;;
	*) "$2" "$1" ;;
	esac
	eventually grep -Eq '^ShdPnd:.0+$' "/proc/$operf/status"
	kill -USR2 "$operf"
	wait "$operf" && equal "$(wc -l <signals)" "$sent"
}

check "SIGTERM to the process group arrives once" arrives_once $TERM to_group
check "SIGHUP to the process group arrives once" arrives_once $HUP to_group
check "a real-time signal to the process group arrives once" arrives_once $REALTIME to_group
check "a signal to each process arrives once" arrives_once $TERM to_each_process
check "a signal to operf alone is passed on" arrives_once $TERM to_operf
check "a signal to all that is called operf is passed on" arrives_once $TERM by_name
check "a signal to operf is passed on after one to the group" arrives_once $TERM group_then_operf
check "operf leaves no process behind" eventually sh -c "! pgrep -s $operf -r R,S,D,T"

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# optop beside operf, in a terminal of our own tmux and as a batch.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/operf.sh
. "$SRC/selftest/lib/operf.sh"

terminal() {
	tmux -u -f /dev/null -S "$scratch/tmux" "$@"
}

clean_up() {
	ended=$?
	terminal kill-server
	oprofiled --session-dir=data --control=shutdown
	# shellcheck disable=SC2086 # either may be unset
	kill ${subject-} ${batch-}
	return "$ended"
}

trap 'clean_up >/dev/null 2>&1; finish' EXIT

on_screen() {
	terminal capture-pane -p >screen && grep -Eq -- "$1" screen
}

# sees PATTERN [KEY...]: after those keys, a line of the screen comes to match.
sees() {
	pattern=$1
	shift
	for key; do
		terminal send-keys "$key"
	done
	for _ in $(seq 400); do
		on_screen "$pattern" && return
		sleep 0.1
	done
	cat screen
	return 1
}

lacks() {
	! grep -E -- "$1" "${2:-screen}"
}

forgot() {
	on_screen . && lacks " $1\$"
}

hottest_is() {
	on_screen . && sed -n 5p screen | grep -q " $1\$"
}

# The hottest function of each finished page of the batch, from page $1 on.
tops() {
	awk -v first="$1" '/^  samples/ { getline; top = $NF } /^$/ && ++page >= first { print top }' pages
}

has_page() {
	[ -n "$(tops "$1")" ]
}

await_pages() {
	eventually has_page $(($(tops 1 | wc -l) + $1))
}

tops_a_page() {
	tops 1 | grep -qx "$1"
}

# The page that is being gathered when it changes, and one more that may be on its way to the file.
follows_in_two() {
	second=$(($(tops 1 | wc -l) + 2))
	eventually has_page "$second" && equal "$(tops "$second" | head -n 1)" cross && hottest_is cross
}

survives_sizes() {
	for size in 1x1 2x2 200x1 1x60 10x3 39x5 300x90; do
		terminal resize-window -x "${size%x*}" -y "${size#*x}"
		terminal send-keys Down End Enter l Left Home
	done
	terminal resize-window -x 30 -y 6 && sees '^ +[0-9.]+% cross$' &&
		terminal resize-window -x 100 -y 24 && sees '\|  *m.* cross$'
}

stays_paused() {
	# The first wait is for the screen to be drawn to its end.
	sees PAUSED Space && await_pages 1 && on_screen . && cp screen before &&
		await_pages 2 && on_screen . && diff before screen
}

check "a bad delay is refused" refuses 'delay takes seconds from 0.1 to 600' optop --delay=nan
check "a bad grouping is refused" refuses 'by takes function, image' optop --by=colour
check "an old session is refused" refuses 'only the current session' optop session:previous

# Names that would retitle the terminal, clear it, and turn the writing round.
escape=$(printf '\033]2;owned\007\033[2J\302\233\342\200\256')
objcopy --redefine-sym "brood=br${escape}ood" "$BUILD/programs/moods" "m$escape"

rm -r data
terminal new-session -d -x 100 -y 24 \
	"LC_ALL=C.UTF-8 '$BUILD/bin/optop' --session-dir=data --delay=0.5; echo status \$?; sleep 300"
optop --session-dir=data --batch --delay=1 >pages 2>waiting &
batch=$!
check "it waits for a recording" sees 'waiting for a recorder'
check "so does a batch" eventually grep -q 'waiting for operf or the daemon' waiting

"./m$escape" &
subject=$!
operf --session-dir=data --frequency=2000 --callgraph --pid="$subject" 2>summary &
operf=$!
check "it shows the hottest function" eventually hottest_is calm
check "the header has the state, the rate and the losses" \
	sees '^[0-9]+ TIMER samples in [0-9.]+ s, [1-9][0-9]*/s; 0 lost'
check "the batch has that function too" eventually tops_a_page calm
kill -USR1 "$subject"
# A busy machine can take any time.
[ "${THOROUGH:-0}" = 0 ] || check "batch and screen follow a change within two refreshes" follows_in_two
check "the batch follows a change" eventually tops_a_page cross
check "as the screen does" eventually hottest_is cross
check "a longer window reaches back to the earlier function" sees ' calm$' + + + + + +
check "and a shorter one" sees 'window 1 s' - - - - -
check "does not" eventually forgot calm

check "Enter shows callers, with escape sequences as text" \
	sees ' br\\x1b\]2;owned\\x07\\x1b\[2J\\xc2\\x9b\\xe2\\x80\\xae' Enter
check "none reached the terminal" equal "$(terminal display -p '#{pane_title}' | grep -c owned)" 0
check "l shows source lines" sees '[0-9.]+% .*BURN\(20 \* MILLION\);' l
check "i lists images" sees '%.* /.*/m\\x1b\]2;owned' i
check "p lists processes" sees 'command +executable' p
check "Enter narrows the functions to one" sees '; process m\\x1b' Enter
check "e lists events" sees '^ +[0-9]+ 500000 +TIMER$' Left e
check "a filter leaves only what matches" sees "filter 'nothing'" f / nothing Enter
check "which can be nothing" eventually forgot cross
check "Left drops the filter" sees ' cross$' Left
check "it survives resizing" survives_sizes
check "a pause holds the screen" stays_paused
terminal send-keys Space
check "and ends" eventually hottest_is cross
check "a batch counts its iterations, and groups and filters" equal \
	"$(optop --session-dir=data -d 0.3 -n 2 --by=image --filter=CROSS | grep -c 'samples .* image$')" 2

kill -KILL "$operf"
check "it survives the recorder's death" sees 'the recorder has stopped'
check "a batch then ends by itself" wait "$batch"
check "having printed no control character" lacks "$(printf '[\033\007]|\302\233')" pages
operf --session-dir=data "$BUILD/programs/shares" 300 2>summary
check "it takes up the next recording" sees ' fifty$' + + + + +
if oprofiled --session-dir=data --source=perf --separate-lib=1 2>refusal; then
	oprofiled --session-dir=data --control=start
	check "it follows the daemon too" sees ' cross$' - - - - - / cross Enter
	oprofiled --session-dir=data --control=shutdown
	check "and survives its exit" sees 'the recorder has stopped'
else
	skip "it follows the daemon too" "$(cat refusal)"
fi
operf --session-dir=user --events=TIMER:1000000:0:0:1 "$BUILD/programs/shares" 60000 2>summary &
operf=$!
check "the heading says which mode is sampled" \
	eventually prints '; only user space;' optop --session-dir=user -d 0.3 -n 1
kill "$operf"
wait "$operf"
check "q quits" sees '^status 0' q

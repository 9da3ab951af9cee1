#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Completion, as an interactive bash does it: each line is typed, then a tab.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

# shellcheck disable=SC2016 # a name
mkdir -p oprofile_data/samples/previous 'oprofile_data/samples/x$(touch ran) y' other/samples/monday
touch other.txt 'my program'

cat >cases <<-'END'
	opreport --callg|opreport --callgraph |
	opreport --thres|opreport --threshold=|
	opreport --include-s|opreport --include-symbols=|
	opreport --format=j|opreport --format=json |
	opreport -D sm|opreport -D smart |
	opreport --threshold=oth|opreport --threshold=oth|
	opreport --session-dir=oth|opreport --session-dir=other/|
	opreport cgr|opreport cgroup:|
	opreport my|opreport my\ program |
	opreport image:my|opreport image:my\ program |
	opreport session:pr|opreport session:previous |
	opreport session:a,pr|opreport session:a,previous |
	opreport session:x|opreport session:x\$\(touch\ ran\)\ y |
	opreport --session-dir=other session:|opreport --session-dir=other session:monday |
	opreport --session-dir other session:|opreport --session-dir other session:monday |
	opexport --diff=p|opexport --diff=previous |
	opexport --format=spe|opexport --format=speedscope |
	operf --events=time|operf --events=TIMER |
	operf -e A,TIME|operf -e A,TIMER |
	operf -e TIMER:1000 --callg|operf -e TIMER:1000 --callgraph |
	operf -g -d other opexpo|operf -g -d other opexport |
	operf --events=TIMER:1000 -- opexpo|operf --events=TIMER:1000 -- opexport |
	operf -g opreport --tre|operf -g opreport --tree |
	opcontrol --dei|opcontrol --deinit |
	opcontrol --separate=lib,th|opcontrol --separate=lib,thread |
	opcontrol --source=m|opcontrol --source=module |
	ophelp --cpu-type=i386/ivy|ophelp --cpu-type=i386/ivybridge |
	opdb ch|opdb check |
END
for command in "$BUILD"/bin/op*; do
	[ "${command%-alone}" = "$command" ] || continue
	echo "${command##*/} --vers|${command##*/} --version |"
done >>cases

# Ctrl-O prints the line and clears it.
cat >bashrc <<-END
	. /usr/share/bash-completion/bash_completion
	. "$SRC/packaging/completion.bash"
	bind -x '"\\C-o": printf "%s\\n" "\$READLINE_LINE" >&3; READLINE_LINE='
END
awk -F '|' '{ printf "%s\t\017", $1 }' cases |
	HOME=$PWD INPUTRC=/dev/null TERM=dumb setsid -w bash --rcfile bashrc -i 3>lines >screen 2>&1

while IFS='|' read -r typed expected _; do
	IFS= read -r line <&3
	check "$typed" equal "$line" "$expected"
done <cases 3<lines
check "no name is run as a command" test ! -e ran
check "the shell prints no error" equal "$(grep -c 'bash: [^cn]' screen)" 0

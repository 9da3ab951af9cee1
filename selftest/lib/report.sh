# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced after check.sh by the tests of the report tools: a real program, and exact comparisons.

# compile FILE [FLAG...]: functions that are linked at their file offset plus 0x10000.
compile() {
	compile_file=$1
	shift
	echo 'void leaf(void) {} void middle(void) { leaf(); } void outer(void) { middle(); }' |
		gcc -x c - -static -nostdlib -Wl,-e,outer,-Ttext-segment=0x10000 "$@" -o "$compile_file"
}

# offset_of FILE FUNCTION
offset_of() {
	printf '0x%x\n' $((0x$(nm "$1" | sed -n "s/ T $2\$//p") - 0x10000))
}

# record NAME [SEPARATE] <DESCRIPTION: the session NAME, with the program as image "p".
record() {
	{
		echo "property cpu_type timer"
		echo "property separate ${2:-%00}"
		echo "event TIMER 1003009"
		echo "context /opt/prog prog"
		echo "file p /opt/prog prog"
		cat
	} | mkstore oprofile_data "$1"
}

# shows COMMAND... <EXPECTED: COMMAND succeeds, prints exactly that, and warns of nothing.
shows() {
	cat >expected
	"$@" >actual 2>&1
	shows_status=$?
	diff -u expected actual && [ "$shows_status" -eq 0 ]
}

command -v mkstore >/dev/null && compile prog || exit 1
leaf=$(offset_of prog leaf) middle=$(offset_of prog middle) outer=$(offset_of prog outer)
export leaf middle outer

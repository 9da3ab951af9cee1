# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced after report.sh by the tests that need sessions of the original OProfile.

legacy() {
	python3 "$SRC/selftest/legacy.py" "$@"
}

# old DIR <LINES: writes those sample files into the session DIR.
old() {
	legacy write "$1/samples/current"
}

# own IMAGE: the folder of an image that is its own application.
own() {
	echo "$1/{dep}/$1"
}

# names ARGUMENT...: "COUNT NAME" for each symbol, on one line.
names() {
	opreport -l -n "$@" 2>/dev/null | awk '{ print $1, $NF }' | paste -sd,
}

# jit_object FILE: as opjitconv makes them: relocatable, but with addresses, and without sizes.
jit_object() {
	printf '.globl first, second\nfirst: .skip 0x40\nsecond: .skip 0x40\n' | as -o jit.o &&
		objcopy --change-section-address .text=0x7f0000001000 jit.o "$1"
}

# Its .text begins 0x20 bytes after _stext, with the function "early".
vmlinux() {
	printf '%s\n' '.section .head,"ax"; .globl _stext; _stext: .skip 0x20' \
		'.text; .type early,@function; early: .skip 0x20; .size early,0x20' \
		'.type late,@function; late: .skip 0x20; .size late,0x20' | as -o vmlinux.o &&
		ld -e 0 --section-start=.head=0x100000 -Ttext=0x100020 vmlinux.o -o "$1"
}

kallsyms() {
	printf 'ffffffff8100%s\n' '0000 T _stext' '0100 T schedule' '0200 t idle' '0300 T _etext'
}

TIMER=TIMER.0.0.all.all.all
MTIME=1700000000
touch -d "@$MTIME" prog
export TIMER

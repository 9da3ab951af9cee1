#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# A session of store version 1 keeps its samples and names, which only its image cache has. Its program
# is spin.c.txt of the fixture, built without libc for x86-64.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

# is_whole SESSION
is_whole() {
	equal "$(opexport --session-dir=data --format=folded "session:$1" comm:spin)" 'spin;_start;outer;inner 90'
}

cp -R "$SRC/selftest/fixtures/session-v1" data && chmod -R u+w data
check "a released session has its stacks and names" is_whole current
check "and its code" prints '<inner>' opannotate --session-dir=data --assembly
opdb merge -o merged data
check "a merge of it has its names" prints ' inner$' opreport --session-dir=merged -l

if ! operf --session-dir=probe true 2>refusal; then
	skip "a released session is appended to and rotated" "$(cat refusal)"
	exit
fi
operf --session-dir=data --append --callgraph --events=TIMER:1000000:0:0:1 shares 20 2>summary
check "it is whole after --append" is_whole current
operf --session-dir=data true 2>summary
check "and after a rotation, which prunes the cache" is_whole previous
check "and can then be copied with its links followed" cp -RL data copy
operf --session-dir=data true 2>summary
check "its binary goes when nothing refers to it" equal "$(find data/images -name '60f7ab7e*')" ''

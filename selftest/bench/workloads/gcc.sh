#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# gcc.sh SECONDS: compiles the recorder's sources, over and over, for that much CPU time.
set -eu

ticks=$(awk -v seconds="$1" -v hz="$(getconf CLK_TCK)" 'BEGIN { print int(seconds * hz) }')
cd "$(dirname "$0")/../../.."
while :; do
	for source in daemon/[h-p]*/*.c; do
		gcc -O2 -g -D_GNU_SOURCE -DOPROFILE_VERSION='""' -I. -Iinclude -c "$source" -o /dev/null
		read -r _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ user system _ </proc/$$/stat
		[ $((user + system)) -lt "$ticks" ] || exit 0
	done
done

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# User-space code on a 32-bit big-endian machine: the store and the walker, under qemu-ppc.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

output=$BUILD/powerpc
units=$(cd "$SRC/selftest" && find unit/libutil unit/libdb unit/unwind -name '*.c' | sort | sed 's/\.c$//')
export QEMU_LD_PREFIX=/usr/powerpc-linux-gnu QEMU_CPU=e300c3

# shellcheck disable=SC2046,SC2086 # one word a target
"$SRC/selftest/vm/cross-make" powerpc $(printf "${output#"$SRC"/}/%s\n" bin/opdb-alone $units) >&2 || exit

for unit in $units; do
	CMOCKA_MESSAGE_OUTPUT=TAP qemu-ppc "$output/$unit" || failures=$((failures + 1))
done

# The format's fixture, and the rest of opdb's test.
mkdir bin
printf '#!/bin/sh\nexec qemu-ppc "%s" "$@"\n' "$output/bin/opdb-alone" >bin/opdb
chmod +x bin/opdb
BUILD=$scratch sh "$SRC/selftest/cli/opdb.sh"

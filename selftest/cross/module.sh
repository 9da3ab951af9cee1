#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The module compiles, without a warning, for the kernels of other architectures that no test boots.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

powerpc=$BUILD/kernels/powerpc/6.12

# These kernels are only prepared, so kbuild has no list of exports to check the module against.
compile_for() {
	"$SRC/selftest/vm/cross-make" powerpc module KDIR="$powerpc/$1" MODULE_DIR="$BUILD/powerpc/$1" \
		KBUILD_MODPOST_WARN=1
}

# Patterns for the names, some of which macros complete.
exports() {
	(cd "$powerpc/source" && grep -rhoE --include='*.[chS]' 'EXPORT_\w*SYMBOL\w*\(\w+(##)?' \
		arch/powerpc drivers/char fs init kernel lib mm security) |
		sed 's/.*TRACEPOINT.*(/__tracepoint_/; s/.*(//; s/\([a-z0-9]_\)##/\1.*/'
}

uses_only_exports() {
	powerpc-linux-gnu-nm -uj "$BUILD/powerpc/$1/oprofile.ko" >needed && [ -s needed ] &&
		! grep -vxFf exported needed | grep -vx "$(grep '\*' exported)"
}

# compile_against ARCHITECTURE KERNEL
compile_against() {
	headers=$BUILD/kernels/$1/$2-headers
	"$SRC/selftest/vm/fetch-kernel" --headers-only "$2" "$headers" "$1" &&
		"$SRC/selftest/vm/cross-make" "$1" module KDIR="$headers/build"
}

if [ "$THOROUGH" = 1 ]; then
	check "it compiles for arm64 with Linux 6.1" compile_against arm64 6.1
	check "it compiles for armhf with Linux 6.12" compile_against armhf 6.12
	check "it compiles for ppc64el with Linux 6.12" compile_against ppc64el 6.12
else
	skip "it compiles for each guest's architecture with the other kernel" "needs THOROUGH=1"
fi

"$SRC/selftest/vm/build-powerpc" kernel "$powerpc" || exit
exports >exported
for core in e300 e500; do
	check "it compiles for an $core" compile_for $core
	check "the kernel's source exports all that it needs on an $core" uses_only_exports $core
done

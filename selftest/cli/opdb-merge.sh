#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# opdb merge: hosts whose programs and kernels differ under the same names.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"

# host NAME SECOND COUNT [FLAG]...: two epochs, in a program whose leaf() is called NAME.
host() {
	name=$1 second=$2 count=$3
	shift 3
	compile "prog-$name" "-Dleaf=$name" "$@"
	for at in "$second" $((second + 100)); do
		cat <<-END
			property host $name
			event TIMER 1003009
			context /opt/prog prog
			file p /opt/prog prog-$name
			kernel k kallsyms ${name}_kernel
			time $at
			tally lost.overflow 1
			sample $count flat p+$leaf
			sample $((count * 10)) flat k+0
			seal
		END
	done | mkstore "$name"
	rm "prog-$name"
}

# Prints "NAME COUNT," for each function of the session directory.
names() {
	opexport --session-dir="$1" --format=folded 2>/dev/null | sed 's/.*;//; s/_\[[jk]\]//' |
		LC_ALL=C sort | tr '\n' ,
}

host ash 1000 1000
host elm 1050 3000
host oak 900 5000
check "two hosts are joined" opdb merge -o both ash elm/samples/current
check "one session named twice is refused" refuses 'named twice' opdb merge -o no ash ash/samples/current
cp -r ash copy
check "and so is a copy of it" refuses 'would count twice' opdb merge -o no ash copy
check "or what was merged from it" refuses 'would count twice' opdb merge -o no both ash
check "which leaves nothing behind" test ! -e no
rm -r ash elm copy
check "each host keeps its names" equal "$(names both)" "ash 2000,ash_kernel 20000,elm 6000,elm_kernel 60000,"
check "the result can be merged again" opdb merge --output-directory=all both oak
check "its epochs are in order of time, with their hosts" equal \
	"$(opdb dump --session-dir=all | sed -n 's/^property key=host value=//p' | xargs)" "oak ash oak elm ash elm"
check "and its account is the sum" equal "$(opdb check --session-dir=all | xargs)" \
	"clean: 6 sealed, 0 open, 0 unreadable stored 198000 filtered 0 lost 6 lost.overflow 6"
check "only its maker can read it" equal "$(stat -c %a all)" 700

check "merged and dropped epochs are taken over" \
	prints 'had no saved copy' opdb merge -o kept "$SRC/selftest/fixtures/store-v1-kept"
check "without those that they absorbed" equal "$(opdb check --session-dir=kept | sed 1d)" \
	"$(opdb check "$SRC/selftest/fixtures/store-v1-kept" | sed 1d)"

printf x >>oak/samples/current/0000000001.epoch
check "a damaged epoch is named" refuses '0000000001.epoch is damaged' opdb merge -o rest oak
check "and the rest is kept" equal "$(names rest)" "oak 5000,oak_kernel 50000,"
check "a folder in use is not written to" refuses 'not empty' opdb merge -o all oak
check "a missing session is named" refuses 'cannot find nowhere' opdb merge -o no oak nowhere
check "so is a folder that is none" refuses 'holds no epochs' opdb merge -o no oak/images
mkdir -p "old/samples/current/{root}"
check "the original's files are refused" refuses "original OProfile" opdb merge -o no oak old
check "the output must be named" refuses 'takes --output-directory' opdb merge oak

if [ "$(uname -m)" != x86_64 ] || ! operf true >/dev/null 2>&1; then
	skip "generated code and debug files" "needs x86-64 and perf events"
	exit
fi
for name in first second; do
	# shellcheck disable=SC2016 # for the inner shells
	operf -d $name sh -c 'export map=/tmp/perf-$$.map; echo $map >map; exec "$@"' sh \
		generate map:$name run:100 2>/dev/null
	rm "$(cat map)"
done
objcopy --only-keep-debug "$BUILD/programs/shares" shares.debug
objcopy --strip-all --add-gnu-debuglink=shares.debug "$BUILD/programs/shares" stripped
operf -d third ./stripped 20 2>/dev/null
opdb merge -o live first second third
rm -r first second third stripped shares.debug
check "generated code keeps its names" prints '(^|,)first [0-9]+,.*second [0-9]+,' names live
check "and a stripped program those of its debug file" prints '(^|,)fifty [0-9]+,' names live

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# With the module, and on overlays, a change of a file's metadata is not a change of its content.
# vm: icount
# vm: usually=6.12
# shellcheck source=selftest/vm/driver.sh
. "$SRC/selftest/vm/driver.sh"

# whole COMM FUNCTION: the task has samples in the function, and none in a file without names.
whole() {
	between "$(count "^$1;$2\$")" $((debug ? 3 : 10)) 1000000 && never "^$1;(lib[a-z]*\.so|program)\+0x"
}

# Makes the overlay anew, so that nothing in it has been copied up.
mount_overlay() {
	rm -rf box/upper box/work && mkdir box/upper box/work
	mount -t overlay -o "lowerdir=box/lower,upperdir=box/upper,workdir=box/work,metacopy=$1" none merged
}

objcopy --redefine-sym work=in_old "$BUILD/programs/libtenant.so" old.so
objcopy --redefine-sym work=in_new "$BUILD/programs/libtenant.so" new.so
touch -d 2020-01-01 old.so new.so
mkdir box merged && mount -t tmpfs none box && mkdir box/lower
for name in box/lib.so box/libcut.so box/lower/lib.so box/lower/libup.so box/lower/libcut.so; do
	cp -p old.so $name
done
cp "$BUILD/programs/meddle" box/lower/program
dump='run:oprofiled --session-dir=data --control=dump'

load && tune timer/period_ns=$brisk
mount_overlay on
chown 1000 merged/program merged/lib.so
begin
pid=$(pgrep -o -x oprofiled)
meddle load:box/lib.so as:linked work:10 "$dump" "run:kill -STOP $pid; ln box/lib.so box/link" work:10 \
	'run:touch box/lib.so' work:10 "run:chmod 700 box/lib.so; kill -CONT $pid" work:10
meddle load:box/libcut.so as:old work:10 "$dump" "run:kill -STOP $pid; chmod 700 box/libcut.so" work:10 \
	as:writer "run:cp -p new.so box/libcut.so; kill -CONT $pid" as:new work:10
merged/program own: as:owned work:10 load:merged/lib.so as:owned_lib work:10
meddle load:merged/libup.so 'run:: >>merged/libup.so' as:copied work:10
meddle load:merged/libcut.so 'run:cp -p new.so merged/libcut.so' as:lower work:10
control shutdown
fold
check "a library keeps its names through changes that the daemon learns of late" whole linked in_old
check "a library that is rewritten while it is mapped gets the new names" whole new in_new
check "its earlier samples do not" never '^old;in_new'
check "a program whose owner was changed with metacopy keeps its names" whole owned own
check "a library whose owner was changed with metacopy keeps its names" whole owned_lib in_old
check "a mapping of a lower layer never has the names of the file that hides it" never '^lower;in_new'
case $(uname -r) in
6.1.*) ;;
*)
	check "a library that was copied up before its first sample keeps its names" whole copied in_old
	check "a library that was hidden before its first sample keeps its names" whole lower in_old
	;;
esac
check "the overlay can be unmounted" umount merged

mount_overlay off
rm -r data
cp -p old.so box/libahead.so && date -s '-80 days' >/dev/null
operf --session-dir=data --frequency=10000 sh -c "
	meddle load:box/libahead.so as:ahead work:10
	meddle load:merged/libup.so 'run:sleep 0.1; chown 1000 merged/libup.so' as:copied work:10
	meddle load:merged/libcut.so work:10 'run:sleep 0.5; cp -p new.so merged/libcut.so' as:lower work:30" 2>summary
fold
check "with perf, a file from before the clock was put back keeps its names" whole ahead in_old
check "with perf, a library that is copied up keeps its names" whole copied in_old
check "with perf, a mapping of a lower layer never has the names of the file that hides it" never '^lower;in_new'
umount merged box

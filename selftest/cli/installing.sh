#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# make install and uninstall, and each command's help and version.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

stage="$PWD/a stage"
root=$stage/opt/op
version=$(sed -n 's/^VERSION := //p' "$SRC/Makefile")

staged() {
	MAKEFLAGS='' make -s -C "$SRC" BUILD="$BUILD" DESTDIR="$stage" PREFIX=/opt/op "$@"
}

left_out_of_deb() {
	staged --dry-run deb | tr -s '/ \t' '\n' >copied
	for folder in "$BUILD"/obj/*; do
		[ ! -d "$SRC/${folder##*/}" ] || grep -qx "${folder##*/}" copied || echo "${folder##*/}"
	done
}

mkdir -p "$root/share/doc/oprofile" && echo mine >"$root/share/doc/oprofile/notes"
umask 077
check "it installs" staged install install-dkms
check "for everyone to read, whatever the umask" equal "$(find "$stage" ! -perm -o=r)" ""
check "with no broken link" equal "$(find "$stage" -xtype l)" ""
check "no file names the stage" equal "$(grep -rlF "$stage" "$stage")" ""
check "no template is left unfilled" equal "$(grep -rlIE '@[A-Z]+@' "$stage")" ""
check "pkg-config gives the prefix" equal "$(PKG_CONFIG_PATH=$root/lib/pkgconfig \
	pkg-config --cflags --libs oprofile | xargs)" "-I/opt/op/include -L/opt/op/lib -loprofile"
for library in opagent oprofile; do
	echo "#include <oprofile/$library.h>" >user.c
	check "lib$library can be built against" gcc -shared -I"$root/include" user.c -L"$root/lib" -l$library
done
if [ -e "$BUILD/lib/libjvmti_oprofile.so" ]; then
	check "the Java agent finds libopagent" prints "a stage/.*libopagent" \
		ldd "$root/lib/oprofile/libjvmti_oprofile.so"
else
	skip "the Java agent finds libopagent" "no JDK"
fi
check "the unit runs the installed opcontrol" grep -q '^ExecStart=/opt/op/bin/opcontrol ' \
	"$root/lib/systemd/system/oprofile.service"
check "DKMS gets every source of the module" diff -r -x build.mk "$SRC/kernel" \
	"$stage/usr/src/oprofile-$version/kernel"
for folder in unwind include/uapi; do
	check "DKMS gets $folder" diff -r -x build.mk "$SRC/$folder" "$stage/usr/src/oprofile-$version/$folder"
done
check "all of doc/ is installed" diff -r "$SRC/doc" "$root/share/doc/oprofile/doc"
for page in README.md NEWS.md CONTRIBUTING.md; do
	check "$page is installed" cmp "$SRC/$page" "$root/share/doc/oprofile/$page"
done
check "daemonrc's man page is installed" cmp "$BUILD/man/daemonrc.5" "$root/share/man/man5/daemonrc.5"
check "the packages have this version" equal "$(sed -n '1s/.*(\(.*\)).*/\1/p' \
	"$SRC/packaging/debian/changelog") $(sed -n 's/^Version: *//p' "$SRC/packaging/oprofile.spec")" \
	"$version $version"
check "make deb copies every folder that the build compiles" equal "$(left_out_of_deb)" ""
check "every command is there" equal "$(cd "$root/bin" && echo *)" \
	"$(find "$BUILD/bin" -type f ! -name '*-*' -printf '%f\n' | sort | xargs)"

for program in "$root"/bin/*; do
	name=${program##*/}
	"$program" --help >help 2>&1
	check "$name --version" prints "^$name: oprofile $version" "$program" --version
	check "$name --help says what it does" prints '^[A-Z].{9,78}\.$' sed -n 2p help
	check "$name --help has examples" prints "^ .*$name" grep -A 9 '^Examples:' help
	check "$name's man page is installed" cmp "$BUILD/man/$name.1" "$root/share/man/man1/$name.1"
	check "$name's completion is found" grep -qw "$name" "$root/share/bash-completion/completions/$name"
done

check "it installs over itself" staged install
# shellcheck disable=SC2088 # as a shell that does not expand it passes it on
for prefix in '/opt/op x' /opt/op:x '/opt/o*' '~/op' op; do
	check "PREFIX=$prefix is refused" refuses 'PREFIX must begin with /' staged uninstall PREFIX="$prefix"
done
check "and nothing is removed" test -x "$root/bin/operf"
check "it uninstalls" staged uninstall uninstall-dkms
check "all of its files, and no other" equal "$(find "$stage" ! -type d)" "$root/share/doc/oprofile/notes"
check "and its folders" equal "$(find "$stage" -type d -empty -path '*/a stage/*oprofile*')" ""

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# With operf, code gets the name that it had when it ran, or none.
# shellcheck disable=SC2016 # for inner shells
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/operf.sh
. "$SRC/selftest/lib/operf.sh"

compile() {
	${CC:-cc} -O2 -D_GNU_SOURCE -I"$SRC" "$@"
}

with_callers() {
	record --frequency=2000 --callgraph --stack-bytes=1024 "$@"
}

jobs_for() {
	grep -c "/$1: identified" summary
}

# For the profiled shell: "./await PATTERN COMMAND..." returns once the recording shows PATTERN.
cat >await <<'END'
#!/bin/sh
pattern=$1 tries=3000
shift
until "$@" --session-dir=data 2>/dev/null | grep -Eq "$pattern" || [ $((tries -= 1)) = 0 ]; do
	sleep 0.02
done
END
chmod +x await

lives=$BUILD/programs/lives
renamed lives alpha in_alpha
renamed lives beta in_beta

if compile -fuse-ld=lld "$SRC/selftest/programs/shares.c" -o linked 2>/dev/null; then
	record ./linked 20
	check "lld's layout" named ';(fifty|thirty|twenty)$'
else
	skip "lld's layout" "lld is not installed"
fi

echo 'void nothing(void) {}' | compile -shared -fPIC -xc - -o libnothing.so
echo 'void nothing(void); int main(void) { for (int i = 0; i < 50000000; i++) nothing(); }' |
	compile -xc - -L. -lnothing -Wl,-rpath,"$PWD" -o caller
record ./caller
check "a PLT stub" between "$(count ';nothing@plt$')" 1 1000000

objcopy --only-keep-debug "$lives" linked.debug
objcopy --strip-all --add-gnu-debuglink=linked.debug "$lives" stripped
record ./stripped plain 100
rm linked.debug && fold
check "a debuglink, after the debug file is gone" named ';work$'

objcopy --only-keep-debug "$lives" full && objcopy -S -K work full mini && xz mini
objcopy --strip-all --add-section .gnu_debugdata=mini.xz "$lives" stripped
record ./stripped plain 100
check "MiniDebugInfo" named ';work$'

renamed lives rust _RNvCs1234_5shelf4sort
record ./rust plain 100
check "a Rust symbol" named ';shelf::sort$'

awkward=$(printf 'a  b/{dep}/new\nline\\012/x (deleted)')
mkdir -p "${awkward%/*}" && cp alpha "$awkward"
record "./$awkward" plain 100
check "an awkward path" named ';in_alpha$'
check "keeps its ending" prints '/x \(deleted\)$' opreport --session-dir=data --long-filenames
attach "./$awkward" orphan 100
check "and is found in /proc too" named ';in_alpha$'

cp alpha subject && record ./subject plain 100 && cat beta >subject && fold
check "a program rebuilt after the recording" named ';in_alpha$'

for turn in $(seq 20); do
	cp alpha "fresh$turn" && operf -d data --append --frequency=20000 "./fresh$turn" plain 5 2>summary
	rm "fresh$turn"
done
fold
check "a brief program, built just before the recording" between "$(count '^fresh.*;in_alpha$')" 20 1000000
# The first entry of the PLT, which binds the others, has no name in any case.
plt=$(readelf -SW alpha | sed -n 's/.* \.plt  *PROGBITS  *0*\([0-9a-f]*\) .*/\1/p')
sed -i "/+0x$plt /d" stacks
check "every time" never '^fresh.*;fresh[0-9]+\+0x'

cp alpha subject && cp beta next && rm -f ready go
record sh -c 'kill -STOP $PPID; ./subject orphan 1000000 &
	until [ -e ready ]; do sleep 0.01; done; mv next subject; : >go; kill -CONT $PPID
	./await "in_alpha [0-9]{3}" opexport --format=folded; kill $!'
check "a program replaced while it runs" named ';in_alpha$' subject

record sh -c 'cp alpha gone && ./gone plain 2000 && rm gone'
check "a program deleted as soon as it ends" named ';in_alpha$' gone

# One inode, two programs. The name that it is run by says which one it must be.
: >subject && ln -s subject as_alpha && ln -s subject as_beta
record sh -c 'for size in 1 2 3 5 8 1 2 3 5 8 1 2 3 5 8 3000; do for name in alpha beta; do
	cat $name >subject; ./as_$name plain $size; done; done'
check "a file rewritten in place between runs never has the other's names" \
	never '^as_alpha;.*in_beta|^as_beta;.*in_alpha'
check "and the longer runs have their own" named ';in_alpha$' as_alpha
check "both of them" named ';in_beta$' as_beta

# Each process counts its period from its own start, so work() has to outlast a period.
cp "$BUILD/programs/brief" storm
with_callers --frequency=5000 --verbose=sfile "$BUILD/programs/brief" 300 ./storm
check "short-lived programs" between "$(count '^storm;.*;work$')" 20 1000000
check "cost the worker one job, however often they run" between "$(jobs_for storm)" 1 3
check "and no samples" equal "$(total lost.no_mapping)" 0
check "which are never counted for operf's child" never '^operf;.*execve'
record lives forks 200
check "short-lived children" named ';work$'

renamed libtenant.so first.so in_first
renamed libtenant.so second.so in_second
with_callers tenants 100 4000000 ./first.so ./second.so
check "two libraries at one address" never 'for_first.*in_second|for_second.*in_first'
check "have half of the samples each" between "$(share ';in_first$' ';in_(first|second)$')" 25 75

# While operf is stopped, the records of mappings overflow, and the samples do not.
with_callers sh -c 'kill -STOP $PPID; tenants 6000 50000 ./first.so ./second.so
	kill -CONT $PPID; ./await "lost.no_mapping *[1-9]" opdb check; ./alpha plain 1000'
check "when mappings are missed, samples are lost" between "$(total lost.no_mapping)" 1 1000000
check "rather than misnamed" never 'for_first.*in_second|for_second.*in_first'
check "and names come back afterwards" named ';in_alpha$' alpha

for place in private:anon shared:anon 'heap:\[heap\]' 'stack:\[stack\]'; do
	record places "${place%:*}" 100
	check "code in ${place%:*} memory" named ";${place#*:} \(tgid:[0-9]+ range:[^;]*$"
done
record places vdso 500
check "the vdso" prints ' \[vdso\]$' opreport --session-dir=data
record narrow
check "a 32-bit program" between "$(count ';spin$')" 10 1000000
check "has its own vdso" prints ' \[vdso\]$' opreport --session-dir=data

record places copy 100
check "text moved onto anonymous pages" named ';copied$'
record lives copied 100
check "text overwritten with anonymous pages" named ';work$'
attach lives copied 100
check "even before operf attached" named ';work$'

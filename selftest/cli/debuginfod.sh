#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Debug files that are found by build id: on servers, some of which do not answer, and on disk.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

# build NAME FUNCTION ID [FLAG...]: a stripped program NAME, and NAME.debug.
build() {
	name=$1 function=$2 id=$3
	shift 3
	echo "void $function(void) {}" | gcc -x c - -static -nostdlib "$@" -o "$name" \
		"-Wl,-e,$function,-Ttext-segment=0x10000,--build-id=0x$id"
	objcopy --only-keep-debug "$name" "$name.debug" && strip "$name"
}

# sampled NAME...: a session with a sample in each.
sampled() {
	rm -rf oprofile_data
	{
		echo "event TIMER 1000000"
		for name; do
			printf '%s\n' "context $PWD/$name $name" "file $name $PWD/$name $name" "sample 1 flat $name+0x1000"
		done
	} | mkstore oprofile_data current
}

build one absent aaaaaaa1 && build two missing aaaaaaa2 && build three served aaaaaaa3
mkdir -p www/buildid/aaaaaaa3 && cp three.debug www/buildid/aaaaaaa3/debuginfo
sampled one two three

# Below /mute nothing is answered, and each request is logged; below /stalled, a download stops.
# Below /hangup the connection is closed, and below /proxy the answer is that none came.
# It ends with its standard input.
cat >server.py <<'END'
import http.server, sys, threading

class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/mute"):
            print(self.path.split("/")[3], file=open("../asked", "a"), flush=True)
            threading.Event().wait()
        if self.path.startswith(("/hangup", "/proxy")):
            print(self.path.split("/")[3], file=open("../asked", "a"), flush=True)
            return self.send_error(504) if self.path.startswith("/proxy") else None
        if self.path.startswith("/stalled"):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 99999\r\n\r\nELF")
            threading.Event().wait()
        self.path = self.path.removeprefix("/good")
        super().do_GET()

server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
END
mkfifo hold ready
env -C www python3 ../server.py <hold >ready 2>server.log &
exec 3>hold
read -r port <ready
good=http://127.0.0.1:$port/good mute=http://127.0.0.1:$port/mute

# report URLS: leaves the report in "out" and its messages in "err".
report() {
	: >asked
	env no_proxy=127.0.0.1 DEBUGINFOD_URLS="$1" DEBUGINFOD_TIMEOUT=3 DEBUGINFOD_CACHE_PATH="$PWD/cache" \
		TMPDIR="$PWD/tmp" opreport -l >out 2>err
}

mkdir tmp
report "$mute $good"
check "a server that does not answer is waited for once" equal "$(sort -u asked | wc -l)" 1
check "it is named once, and the working one is not" equal "$(cat err)" \
	"opreport: the debuginfod server $mute did not answer in 3 s (see DEBUGINFOD_TIMEOUT); going on without it"
check "the working one is still used" prints ' served$' cat out
check "the probes leave no files" equal "$(ls tmp)" ''

find cache -name debuginfo -empty -delete
report "http://user:secret@127.0.0.1:$port/mute"
check "a lone one is waited for once too" equal "$(wc -l <asked)" 1
check "its password is not shown" prints "server $mute did not" cat err
check "what was downloaded before is still used" prints ' served$' cat out

rm -r cache
report "${good%good}stalled"
check "a download that stops is given up" equal "$(grep -c 'stalled did not answer' err)" 1
report "${good%good}stalled $good"
check "and does not keep another server from answering" prints ' served$' cat out

for kind in hangup proxy; do
	rm -r cache
	report "${good%good}$kind"
	check "a server that gives no answer ($kind) is asked once, and named" \
		equal "$(wc -l <asked), $(grep -c "$kind failed: " err)" "1, 1"
	rm -r cache
	report "${good%good}$kind $good"
	check "a working server beside that one ($kind) is still used" prints ' served$' cat out
done

# through_library URLS: as report, by a program that ends if it forks.
through_library() {
	rm -rf cache && : >asked
	env no_proxy=127.0.0.1 DEBUGINFOD_URLS="$1" DEBUGINFOD_TIMEOUT=3 DEBUGINFOD_CACHE_PATH="$PWD/cache" \
		LD_LIBRARY_PATH="$BUILD/lib" ./reader oprofile_data >out 2>err
}

echo '#include <pthread.h>
	#include <stdlib.h>
	__attribute__((constructor)) static void forbid(void) { pthread_atfork(abort, 0, 0); }' >forbid.c
gcc -I"$SRC/include" "$SRC/doc/examples/report.c" forbid.c -L"$BUILD/lib" -loprofile -o reader
through_library "$good"
check "the library fetches a debug file without forking" prints ' served' cat out
through_library "$mute"
check "the library too waits only once for a server that does not answer" equal "$(sort -u asked | wc -l)" 1
through_library "${good%good}hangup"
check "the library asks only once a server that hangs up" equal "$(wc -l <asked)" 1

exec 3>&-
wait
rm -r cache
report "$good"
check "a server that refuses is named once" equal "$(grep -c "server $good failed: " err)" 1

# install_as NAME ID: puts NAME.debug where that build id leads.
install_as() {
	mkdir -p root/usr/lib/debug/.build-id/bb && cp "$1.debug" "root/usr/lib/debug/.build-id/bb/$2.debug"
}

export DEBUGINFOD_URLS=
mkdir -p "root$PWD"
build ran right bbbbbbb1 -g && build other wrong bbbbbbb1 -g && build larger wrong bbbbbbb1 -fcf-protection
objcopy --add-gnu-debuglink=ran.debug ran linked && cp ran linked "root$PWD"
sampled linked
mv ran.debug right.debug
install_as other bbbbb1
check "another build with the same id gives no names where the link's CRC differs" \
	prints 'linked\+0x' opreport -l --root=root
install_as right bbbbb1
check "the right one does" prints ' right$' opreport -l --root=root
sampled ran
install_as larger bbbbb1
check "nor does one whose code has another size" prints 'ran\+0x' opreport -l --root=root

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# opreport's XML, JSON and CSV, read back by other parsers, and its colours.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"

# xpath EXPRESSION OPTION...
xpath() {
	expression=$1
	shift
	opreport --xml "$@" | xmllint --xpath "$expression" -
}

record current lib <<END
file l /lib/libx.so prog
sample 6 root p+$outer p+$middle p+$leaf
sample 2 root p+$outer p+$middle p+$((leaf + 1))
sample 4 depth p+$outer l+$middle
END
check "XML by binary" shows opreport -X <<END
<?xml version="1.0" ?>
<profile schemaversion="3.1" cputype="timer" mhz="0.00" title="opreport -X">
<options/>
<setup>
<timersetup rtcinterrupts="0"/>
</setup>
<binary name="/opt/prog">
<count>8</count>
<symbol idref="0">
<count>8</count>
</symbol>
<module name="/lib/libx.so">
<count>4</count>
<symbol idref="1">
<count>4</count>
</symbol>
</module>
</binary>
<symboltable>
<symboldata id="0" name="leaf" startingaddr="$(printf %08x $((leaf + 0x10000)))"/>
<symboldata id="1" name="middle" startingaddr="$(printf %08x $((middle + 0x10000)))"/>
</symboltable>
</profile>
END
named='[@idref=//symboldata[@name="leaf"]/@id]'
check "XML has the details" equal "$(xpath 'concat(//symbol/@detailhi, " ", //detaildata[2]/count)' -d)" "1 2"
check "... and the code" equal "$(xpath 'string(//bytes[@id=0])' -d)" \
	"$(od -An -v -tx1 -j $((leaf)) -N $((middle - leaf)) prog | tr -d ' \n' | tr a-f A-F)"
check "XML has callers" equal "$(xpath "sum(//binary/symbol$named/callers/symbol/count)" -c)" 8
check "... in their own modules" equal "$(xpath 'sum(//callees/module[@name="/lib/libx.so"]//count)' -c)" 4
check "a threshold leaves the sums of XML whole" \
	equal "$(xpath 'concat(count(//symbol), " ", //module/count)' -t 50)" "1 4"

record threads thread,cpu <<END
context /opt/prog prog 10 10 0
sample 1 root p+$outer p+$leaf
context /opt/prog prog 10 11 0
sample 2 root p+$outer p+$leaf
context /opt/prog prog 10 11 3
sample 4 root p+$middle p+$leaf
event CYCLES 1000 2
context /opt/prog prog 20 20 3
sample 8 root p+$middle p+$leaf
END
check "XML keeps events, threads and CPUs apart at once" equal "$(xpath 'concat(
	//thread[@tid=11]/count[@class=//class[@cpu=3 and @event=1]/@name], " ",
	//process[@pid=20]/count[@class=//class[@event=//eventsetup[@eventname="CYCLES"]/@id]/@name], " ",
	sum(//process[@pid=10]/count), " ", /profile/@separatedcpus)' session:threads)" "4 8 7 4"
check "... with the callers of each thread" \
	equal "$(xpath 'sum(//thread[@tid=11]//callers//count)' -c session:threads)" 6
check "... or merges them" equal "$(xpath 'concat(count(//thread), " ", //options/@merge, " ",
	sum(//thread[@tid=""]/count))' -m tid,cpu session:threads)" "2 cpu,tid 15"

check "CSV has a row for each column that has samples" \
	shows sh -c 'opreport --format=csv -m cpu session:threads event:TIMER | cut -d, -f1-10' <<END
event,period,unit_mask,tgid,tid,cpu,samples,percent,application,image
"TIMER",1003009,0,,10,,1,100,"/opt/prog","/opt/prog"
"TIMER",1003009,0,,11,,6,100,"/opt/prog","/opt/prog"
END
check "the rows of a tree" shows sh -c 'opreport --tree --format=csv -t 50 | cut -d, -f7-11,15' <<END
samples,percent,self,level,repeats,symbol
8,66.6667,0,0,1,"outer"
8,66.6667,0,1,1,"middle"
8,66.6667,8,2,1,"leaf"
END
check "the rows of a block" shows sh -c 'opreport -c -i middle --format=csv -n | cut -d, -f7,10,17,21' <<END
4,"/lib/libx.so","caller","outer"
4,"/lib/libx.so","self","middle"
8,"/opt/prog","caller","outer"
8,"/opt/prog","callee","leaf"
END
check "JSON without rows is still JSON" \
	sh -c 'opreport -l -t 100 --format=json | python3 -m json.tool'

record hostile kernel <<END
property cpu_type %3c/%22%ff
time 1700000000
time 1700000001
event %3dE%22%3c%0a 5
context /opt/%22%3c%26%0a%ff %3dcomm
kernel k %40k%5d%5d%3e %3d1+1 %22%2c%22 %3ca%3e%26amp%3b a%0d%0ab%09 %ff%c0%80%ed%a0%80 %1b%01%ef%bf%bf %20%2bx %2dx %27x %c3%a9%5c a%3b%3d1
$(for i in 0 1 2 3 4 5 6 7 8 9 a; do echo "sample 1 root k+0 k+0x${i}00"; done)
context %00 %40%22thread
sample 20 root k+0
tally lost.%3d%22%0a 1
END
cat >judge.py <<'END'
"""Each report parses, JSON and CSV agree, and every name comes back as its escaped text."""
import csv, io, json, re, subprocess, sys
import xml.etree.ElementTree as ElementTree

NAMES = {"=1+1", '","', "<a>&amp;", r"a\x0d\x0ab\x09", r"\xff\xc0\x80\xed\xa0\x80",
         r"\x1b\x01\xef\xbf\xbf", " +x", "-x", "'x", "\u00e9\\", "a;=1"}


def report(form):
    words = ["opreport", "session:hostile", "--format=" + form, *sys.argv[2:]]
    text = subprocess.run(words, capture_output=True, check=True).stdout.decode("utf-8")
    assert not re.search("[\0-\t\v-\x1f]", text)
    return text


if sys.argv[1] == "xml":
    text = report("xml")
    subprocess.run(["xmllint", "--noout", "-"], input=text.encode(), check=True)
    assert {e.get("name") for e in ElementTree.fromstring(text).iter("symboldata")} == NAMES
    sys.exit()

rows = json.loads(report("json"))["rows"]
text = report("csv")
lines = list(csv.DictReader(io.StringIO(text), strict=True))
assert len(rows) == len(lines) == text.count("\n") - 1 > 0
assert not re.search(r';[ "]*[-=+@]', text)
for row, line in zip(rows, lines):
    assert list(row) == list(line)
    for field, value in row.items():
        cell = line[field]
        if isinstance(value, str):
            assert not re.match(r" *[-=+@]", cell), cell
            assert cell.removeprefix("'").replace(r"\x3b", ";") == value, cell
        else:
            assert json.loads(cell or "null") == value, cell
if "symbol" in rows[0]:
    assert {row["symbol"] for row in rows} - {None} == NAMES
with open(sys.argv[1], encoding="utf-8") as manual:
    assert set(rows[0]) - set(re.findall(r"`(\w+)`", manual.read())) <= {
        field for field in rows[0] if field.startswith("other_")}
END
for report in -f -l -d -c --tree --timeline "--timeline -l" --stats "{ } { }" --diff=hostile; do
	# shellcheck disable=SC2086 # several words
	check "$report: JSON and CSV agree, are inert, and have documented fields" \
		python3 judge.py "$SRC/doc/report-formats.md" $report
done
for report in -l -d -c; do
	check "$report: XML is well-formed and keeps names as text" python3 judge.py xml "$report"
done
check "... also those of the command line" equal "$(xpath 'string(//options/@session)' 'image:prog,"<&')" 'image:prog,"<&'

# escapes VARIABLE=VALUE OPTION...: the lines with colour in them, on a terminal.
escapes() {
	variable=$1
	shift
	env -u NO_COLOR TERM=xterm "$variable" script -qec "opreport $*" /dev/null </dev/null |
		grep -c "$(printf '\033')"
}
check "a terminal has colour" equal "$(escapes NO_COLOR= -l)" 2
check "... but not with NO_COLOR" equal "$(escapes NO_COLOR=1 -l)" 0
check "... nor if it is dumb" equal "$(escapes TERM=dumb -l)" 0
check "... nor in CSV" equal "$(escapes NO_COLOR= -l --format=csv)" 0
check "... nor in a file" equal "$(escapes NO_COLOR= '-l -o file; cat file')" 0

while IFS='|' read -r words message; do
	# shellcheck disable=SC2086 # several words
	check "$words is refused" refuses "$message" opreport $words
done <<END
--format=yaml|text, json, csv or xml
-X --format=csv|different formats
-X -a|does not apply to XML
-X -%|does not apply to XML
-X --tree|cannot be written as xml
-c -d|different reports
-g|add --symbols
--inline|add --symbols
--timeline -t 5|does not apply to --timeline
-l -s size|not 'size'
-c -i nothing|no function.*matches
END

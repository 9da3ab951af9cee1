#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# ophelp's listing, queries and refusals.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

check "the list has the timer" prints '^TIMER: ' ophelp
check "the list gives the least count" prints 'min count: 10000\)' ophelp -c timer
check "a name gives its number" equal "$(ophelp timer)" 0
check "-r names the CPU type" equal "$(ophelp -r -c timer)" "CPU with timer interrupt"
check "-d gives the default event" equal "$(ophelp -d -c timer)" TIMER:1003009:0:1:1
check "-u gives the unit mask" equal "$(ophelp -u TIMER)" 0
check "-e gives the counter" equal "$(ophelp -e TIMER:10000 --callgraph=32)" 0
check "--normalize fills in the fields" \
	equal "$(ophelp --normalize timer:0x10000::0)" TIMER:65536:0:0:1

check "an unknown event is named" refuses "no event is named 'NO_SUCH'" ophelp -e NO_SUCH:10000
check "a low count gets the range" refuses 'from 10000 to 1000000000' ophelp -e TIMER:1
check "an event cannot be chosen twice" refuses 'TIMER is chosen twice' ophelp -c timer -e TIMER default
check "-e needs an event" refuses 'no event was given' ophelp -e
check "-d takes no event" refuses 'take no event' ophelp -d TIMER
check "two queries are refused" refuses 'only one of' ophelp -r -d
check "an unknown CPU type is named" refuses "CPU type 'z80'" ophelp -c z80
check "half of one is completed" refuses 'did you mean x86-64/zen4' ophelp -c Zen4
check "a bad depth is refused" refuses 'from 0 to 1024' ophelp -e TIMER --callgraph=1025

ivb() {
	ophelp --cpu-type=i386/ivybridge "$@"
}

offcore=cpu/event=0xb7,umask=1,config1=0x300400091/
check "--encode carries the flags" equal "$(ivb --encode uops_issued:6000:core_stall_cycles:0:1)" \
	"type=4 config=0x1a0010e config1=0x0 config2=0x0"
check "--encode carries an offcore response" \
	equal "$(ivb --encode offcore_response.all_data_rd.llc_miss.dram)" \
	"type=4 config=0x1b7 config1=0x300400091 config2=0x0"
check "--decode names raw events" equal "$(ivb --decode r01c2 "$offcore,r003c" r06f0 | xargs)" \
	"uops_retired.all offcore_response.all_data_rd.llc_miss.dram CPU_CLK_UNHALTED l2_trans::0x6"
check "--decode says when it has no name" refuses 'has the encoding r77fe' ivb --decode r77fe
check "-E gives the flag word" equal "$(ivb -E uops_issued:6000:stall_cycles)" $((0x1c00100))
check "-u gives a mask with flags by name" equal "$(ivb -u int_misc)" recovery_cycles
check "-i ignores the count" equal "$(ivb -i -u l2_rqsts:1:rfo_miss)" 8
check "a name gives its number in decimal" equal "$(ivb uops_retired)" 194
check "a wrong name gets near ones" refuses 'did you mean LLC_MISSES' ivb LLC_MISES
check "the list has masks by name" prints '0x01: \(name=stall_cycles\) ' ivb
check "a search looks at masks too" prints '^ld_blocks: ' ivb --search=STORE-FORWARD
check "and leaves the rest out" equal "$(ivb -s 'the divider' | grep -c 'min count')" 1
check "a search may find nothing" refuses "mentions 'xyzzy'" ivb -s xyzzy
check "IBS is listed only for AMD" refuses mentions ivb -s IBS_OP_LOAD
check "and only what the CPU reports" refuses mentions ophelp -c x86-64/zen4 -s IBS_OP_FORWARD
check "the CPU types are listed" prints '^x86-64/zen4 +AMD Zen 4$' ophelp --list-cpu-types

set -- -c x86-64/zen4 IBS_OP_LOAD:250000 ls_dispatch:5000:2:0 IBS_OP_STORE:250000 TIMER
check "-e shows what needs no counter" equal "$(ophelp -e "$@")" "ibs_op 0 ibs_op 1"
check "--counters has one line for an IBS unit" \
	equal "$(ophelp --counters "$@" | cut -d' ' -f1,2 | xargs)" \
	"unit=ibs_op spec=0 unit=counter spec=1 unit=timer spec=3"
check "and every setting of a counter" equal "$(ivb --counters arith:6000:fpu_div:0:1:2)" \
	"unit=counter spec=0 type=4 config=0x1040414 config1=0x0 config2=0x0 event=20 \
unit_mask=$((0x1400400 | 0x40000)) extra=$((0x1040000)) count=6000 kernel=0 user=1 precise=2"

printf 'mine r77fe <b> & "q" \033[2J\n' >"map"
mkdir "json"
echo '[{"EventName": "THEIRS.ALL", "EventCode": "0xfd", "UMask": "0x7"}]' >"json/a.json"
echo '{"Group": "no events"}' >"json/groups.json"
set -- --map-events="map" --map-events="json"
check "maps and folders of JSON add names" \
	equal "$(ivb "$@" --decode r77fe r07fd | xargs)" "mine THEIRS_ALL"
check "a description cannot drive the terminal" prints '"q" \\x1b\[2J' ivb "$@" -s mine
check "a description stays text in XML" \
	equal "$(ivb "$@" -X | xmllint --xpath 'string(//event[@event_name="mine"]/@desc)' -)" \
	'<b> & "q" \x1b[2J'
check "a missing map is named" refuses 'event map /no/such' ophelp --map-events=/no/such
check "a missing folder of lists is named" \
	refuses 'OPROFILE_EVENTS_DIR=/no/such' env OPROFILE_EVENTS_DIR=/no/such ophelp TIMER

ophelp -c x86-64/family10 -X | sed -n 's/.*"IBS_\(FETCH\|OP_NB\|OP\)_\([A-Z0-9_]*\)" number="\([0-9]*\)".*/\3 \2/p' |
	xargs printf '0x%x %s\n' | sort >derived
check "the manual derives each IBS event" equal "$(wc -l <derived) $(cat derived)" \
	"61 $(sed -n 's/^| \(0xf...\) | .\([A-Z0-9_]*\). .*/\1 \2/p' "$SRC/doc/ibs.md" | sort)"

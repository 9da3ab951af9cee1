#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# --fail-on-regression passes no run on the strength of missing samples, and fails none for moved code.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"
# shellcheck source=selftest/lib/report.sh
. "$SRC/selftest/lib/report.sh"

# run SESSION FILE [FUNCTION=SAMPLES | LINE]...: a run of FILE. Other lines go to mkstore.
run() {
	run_session=$1 run_file=$2
	shift 2
	{
		echo "property separate lib,kernel"
		echo "modes ${modes:-user,kernel}"
		echo "event ${event:-TIMER} 1000000"
		echo "context /opt/$run_file $run_file"
		echo "file p /opt/$run_file $run_file"
		for word; do
			case $word in
			*=*) echo "sample ${word#*=} flat p+$(offset_of "$run_file" "${word%=*}")" ;;
			*) echo "$word" ;;
			esac
		done
	} | mkstore oprofile_data "$run_session"
}

# as_user SESSION KERNEL BRIEF FUNCTION=SAMPLES...: with so many periods of unseen time.
as_user() {
	as_session=$1 as_kernel=$2 as_brief=$3
	shift 3
	modes=user run "$as_session" prog "$@" 'property unseen kernel,brief,hidden' \
		"unseen k '[kernel, not sampled]'" "sample $as_kernel flat k+0" \
		"unseen u '[not sampled]'" "sample $as_brief flat u+0" \
		"tally unseen_ns.kernel ${as_kernel}000000" "tally unseen_ns.brief ${as_brief}000000"
}

# gives STATUS PATTERN BEFORE AFTER [WORD...]: the gate's status, and a line of its output.
# It may call nothing better.
gives() {
	gives_status=$1 gives_pattern=$2 gives_before=$3 gives_after=$4
	shift 4
	prints . opreport --fail-on-regression=10 --diff="$gives_before" "session:$gives_after" "$@"
	equal "$prints_status" "$gives_status" && grep -Eq -- "$gives_pattern" .output &&
		! grep -q '^better' .output
}

run base prog leaf=1000 middle=1000
run longer prog leaf=100 middle=100 'tally lost.overflow 3800'
run lossy prog leaf=200 middle=1000 'tally lost.overflow 800'
run slight prog leaf=990 middle=1000 'tally lost.overflow 10'
check "lost samples are in the total" gives 2 '^worse +2000\.0 +4000\.0 .*total' base longer
check "a selection's total cannot claim them, and does not pass" \
	gives 1 'cannot tell.*samples were lost' base longer prog
check "a run that lost much is no pass, though its total is the same" \
	gives 1 'cannot tell.* 40\.0% of .*lossy is missing' base lossy
check "a baseline that lost much makes nothing worse" gives 1 'cannot tell' lossy base
check "a few losses are no obstacle" gives 0 'Up to 0\.5% is in no row' base slight
run small prog leaf=20 middle=2000 'tally lost.overflow 100'
run grown prog leaf=120 middle=2000
check "nor do they hide a row that they might explain" gives 1 'cannot tell.*leaf costs more' small grown
check "without the gate, such runs are shown" prints '^ +1000\.0 +200\.0 .*leaf' \
	opreport --diff=base session:lossy

run three prog leaf=3
run six prog leaf=6
run sixty prog leaf=60
run hundred prog leaf=50 middle=50
check "runs of a few samples are no pass" gives 1 'cannot tell.* 3 and 6 samples are too few' three six
check "unless even they show a regression" gives 2 'regression: the total' three sixty
check "a hundred samples are enough" gives 0 total hundred hundred

run dropped prog leaf=500 middle=500 'tally dropped 3000'
check "dropped epochs are in the total" gives 2 'regression: the total' base dropped
run filtered prog leaf=1000 middle=1000 'tally filtered 9000'
run more-images prog leaf=1000 middle=1000 'file l /opt/libx.so prog' "sample 900 flat l+$outer"
check "filtered samples of other programs do not count" gives 0 total base filtered
check "they do if the other run has more images" gives 1 'left out images' more-images filtered
run damaged prog leaf=1000 seal 'event TIMER 1000000' 'context /opt/prog prog' 'file p /opt/prog prog' middle=1000
truncate -s -20 "$(find oprofile_data/samples/damaged -type f -name '[0-9]*' | sort | tail -n 1)"
check "a damaged run is not compared" gives 1 'could not be read' base damaged
run empty prog
check "nor is an empty one" gives 1 'holds no samples' base empty

event=CYCLES run cycles prog leaf=1000 'tally enabled_ns.CYCLES 1000000000' 'tally running_ns.CYCLES 1000000000'
event=CYCLES run shared prog leaf=500 'tally enabled_ns.CYCLES 2000000000' 'tally running_ns.CYCLES 500000000'
event=CYCLES run throttled prog leaf=500 'tally throttles.CYCLES 400'
event=CYCLES run brief prog leaf=500 'tally enabled_ns.CYCLES 2000000000' \
	'tally running_ns.CYCLES 2000000000' 'tally unseen_ns.brief 1500000000'
check "a counter that took turns is no pass" gives 1 'cannot tell.*multiplexed' cycles shared
check "nor is one that was throttled" gives 1 'cannot tell.*throttled' cycles throttled
check "nor one that missed brief tasks" gives 1 'cannot tell.*not sampled' cycles brief
modes=user event=CYCLES run calls prog leaf=1000 'tally unseen_ns.kernel 1000000000'
modes=user event=CYCLES run more-calls prog leaf=1000 'tally unseen_ns.kernel 3000000000'
check "nor cycles beside more time in the kernel" gives 1 'cannot tell.*in the kernel' calls more-calls
check "though as much time there is" gives 0 total calls calls

as_user user 1000 1000 leaf=500
as_user again 1040 970 leaf=490
as_user system 1000 5 leaf=500
as_user kernel 2000 5 leaf=500
as_user threads 1000 2000 leaf=500
as_user escaped 1000 1400 leaf=100
as_user quiet 8 1 leaf=500
modes=user run old prog leaf=500
check "runs of different modes are refused" gives 1 'and .*user sampled only user space' base user
check "also in a differential profile" refuses 'sampled only user space' \
	opreport '{' session:base '}' '{' session:user '}'
check "two runs of an ordinary user compare" gives 0 'kernel, not sampled' user again
check "more time in the kernel fails" gives 2 '^worse.*kernel, not sampled' system kernel
check "more time that was not sampled fails" gives 2 '^worse.* \[not sampled' user threads
check "time that only escaped sampling is neither a regression nor a pass" \
	gives 1 'cannot tell.*16\.0% more of .* not sampled' user escaped
check "a selection that hides that time is no pass" gives 1 'cannot tell' user again -i leaf
check "a baseline without unseen time compares with a run that has little" gives 0 leaf old quiet
check "one that has much is neither a pass nor a regression" gives 1 'did not measure' old user
check "a differential profile leaves in doubt what losses could explain" \
	prints '^200 +16\.6667 +\? +leaf' opreport '{' session:base '}' '{' session:lossy '}'

# build FILE [FLAG...]: outer calls two functions with loops, which are unlike each other.
build() {
	build_file=$1
	shift
	gcc -x c - -w -O1 -g -static -nostdlib -Wl,-e,outer,-Ttext-segment=0x10000 "$@" -o "$build_file" <<-END
		#ifndef INLINE
		#define INLINE noinline
		#endif
		volatile int v;
		__attribute__((INLINE)) inline void leaf(void) { for (int i = 0; i < v; i++) v = i * i; }
		extern void leaf(void);
		__attribute__((noinline)) void middle(void) { while (v) v /= 3; }
		__attribute__((noinline)) void spare(void) { v = 1; }
		void outer(void) { leaf(); middle(); }
	END
}

build one
build renamed -Dleaf=twig
build both -Dleaf=twig -Dmiddle=centre
build inlined -DINLINE=always_inline
build plain -g0
build plain-inlined -g0 -DINLINE=always_inline
strip -o stripped one
printf 'volatile int v; void leaf(void) { v = 2; } void twin(void) { v = 2; }' |
	gcc -x c - -O1 -g -static -nostdlib -ffunction-sections -fuse-ld=gold -Wl,--icf=all,-e,leaf \
		-Wl,-Ttext-segment=0x10000 -o folded
run one one leaf=3000 middle=300 outer=20
run renamed renamed twig=3000 middle=300 outer=20
run slower renamed twig=4500 middle=300 outer=20
run both both twig=3000 centre=600 outer=20
run added renamed twig=3000 middle=300 outer=20 spare=200
run inlined inlined outer=3020 middle=300
run partly inlined leaf=1500 outer=1520 middle=300
run swapped inlined leaf=1500 outer=20 middle=1800
run plain plain leaf=3000 middle=300 outer=20
run plain-partly plain-inlined leaf=1500 outer=1520 middle=300
run split renamed twig=1500 spare=1500 middle=300 outer=20
run library renamed middle=300 outer=20 'file l /opt/libleaf.so renamed' "sample 3000 flat l+$(offset_of renamed twig)"
run stripped stripped "sample 3320 flat p+$(offset_of one leaf)"
run folded folded leaf=3320
run nameless one 'gone g /opt/one' 'sample 3320 flat g+0x1000'
check "a renamed function is found by its code" gives 0 ' \+0\.0% .* twig \(was leaf\)' one renamed
check "it fails if it is slower too" gives 2 'regression: twig' one slower
check "a large renamed function does not hide a small one that is slower" gives 2 'regression: centre' one both
check "nor a new one" gives 2 'regression: spare' one added
check "an inlined function is no regression" gives 0 '^moved.*outer' one inlined
check "nor one that is no longer inlined" gives 0 '^moved.*leaf' inlined one
check "nor one that is inlined at some of its calls" gives 0 '^moved.*outer' one partly
check "without debug information, the caller's size tells that" gives 0 '^moved.*outer' plain plain-partly
check "but a function does not excuse one that it is not inlined into" \
	refuses 'regression: middle' opreport --fail-on-regression=10 --diff=one session:swapped
check "a split function is no regression" gives 0 '^moved.*spare' one split
check "nor is a stripped program" gives 0 '^moved.*no symbol' one stripped
check "nor a function that is merged with its twin" gives 0 'leaf \| twin|twin \| leaf' one folded
check "nor one whose file is gone" gives 0 '^moved.*no symbol' one nameless
check "nor a function that went into a library" gives 0 'twig' one library
check "JSON tells a moved row from a marked one" prints '"outer",.*"verdict":null,"moved":true' \
	opreport --diff=one session:inlined --format=json
check "a differential profile follows a renamed program" prints '^300 +9\.0361 +0 +middle' \
	opreport '{' session:one '}' '{' session:renamed '}'

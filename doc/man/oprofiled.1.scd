oprofiled(1) "OProfile" "OProfile"

# NAME

oprofiled - record samples of the whole system

# SYNOPSIS

*oprofiled* [_OPTION_...]

*oprofiled* [*--session-dir*=_DIR_] *--control*=_REQUEST_

# DESCRIPTION

*oprofiled* is the daemon that *opcontrol*(1) starts and steers. It reads
samples from the module or from perf events, and stores them in
_samples/current_ of the session folder.

Run by hand, it returns once it is ready to record, or says why it cannot be. It
changes no setting of the driver.

# OPTIONS

Sizes and durations are written as _doc/units.md_ describes.

## What to sample

*--source*=*module*|*perf*
	Where samples come from; by default the module. With *perf* it samples the
	whole system as *operf*(1) does.

*-e*, *--events*=_EVENT_,...
	What the perf source samples; see *ophelp*(1). The default is cycles, or
	*TIMER* where there is no PMU.

	With the module or a replay, it names the counters that the stream leaves
	unnamed, as the original driver's does. Without it they go by their encoding,
	such as *r1c2*. Events of the form _NAME_[:_COUNT_[:_UNITMASK_[:_KERNEL_[:_USER_]]]]
	name counters 0, 1 and so on; an IBS name takes no counter, and chooses that
	derived event. The original's form gives the counter:
	_NAME_:_NUMBER_:_COUNTER_:_COUNT_:_UNITMASK_:_KERNEL_:_USER_.

*-x*, *--ext-feature*=*ibs:*_CHOICE_
	The original's way to choose derived IBS events. With none chosen, all are
	stored. _CHOICE_ is
	*fetch:*_NAME_,...:_COUNT_:_UNITMASK_|*op:*_NAME_,...:_COUNT_:_UNITMASK_.

*--map-events*=_FILE_
	More event names for the perf source, as for *operf*(1).

*--branches*
	Have the perf source record taken branches.

*--callgraph*=_DEPTH_
	Callers that the perf source records, up to 1024; by default none.

*--stack-bytes*=_BYTES_
	How much of a user stack the perf source copies, from 64 to 65536. By default,
	and at most, about 62 KiB.

## The kernel's names

By default, kernel samples go to the image *kallsyms* and to each module, with
the symbols of this boot.

*-k*, *--vmlinux*=_FILE_
	They go to this file, which must have the running kernel's build id. Names
	still come from kallsyms where that shows addresses.

*-r*, *--kernel-range*=_START_,_END_
	The kernel's text, in hexadecimal, where kallsyms shows no addresses. Names
	then come from the *--vmlinux* file.

*--no-vmlinux*
	The kernel and its modules are one image, *no-vmlinux*, with no addresses.

## What to keep

*--session-dir*=_DIR_
	The session folder, which is created; by default _/var/lib/oprofile_.

*--separate-lib*=*0*|*1*
	Report libraries under their programs.

*--separate-kernel*=*0*|*1*
	Report the kernel under them too.

*--separate-thread*=*0*|*1*
	Keep threads apart.

*--separate-cpu*=*0*|*1*
	Keep CPUs apart.

*--image*=_PATH_,...
	Keep only the samples of these images. The rest count as *filtered*.

*--epoch-seconds*=_N_
	Seal an epoch at this age, from a second to a day; by default 60 seconds.

*--epoch-size*=_BYTES_
	Or at this size, from 4 KiB to 64 MiB; by default 16 MiB. It is at most 1/32
	of *--max-size*.

*--max-size*=_SIZE_
	Keep samples, saved binaries and the log within this size, such as *2G*, of at
	least *4M*. The oldest samples are merged, and then dropped; see
	_doc/retention.md_. The default is *none*.

*--max-age*=_AGE_
	Drop samples that are older than this, such as *30d* or *6months*, of at least
	*1s*. The default is *none*.

## Capture and replay

*--capture*=_FILE_
	Also save the driver's stream, in a new file of mode 0600. The capture ends at
	1 GiB, or at half of the space that was free. Not with the perf source.

*--replay*=_FILE_
	Record a saved stream, and exit. It needs no driver and no root. Not with
	*--capture* or *--vmlinux*.

## Other options

*--control*=_REQUEST_
	Send a request to the daemon of the session folder; see *REQUESTS*.

*--foreground*
	Do not detach, and log to standard error, not to _samples/oprofiled.log_.

*--service*
	Report to systemd, and log to the journal. For *oprofile.service* alone.

*-V*, *--verbose*=_LIST_
	Also log *all*, *sfile* (images), *arcs* (frames), *samples*, *module* or
	*misc*.

*-?*, *--help*
	Show a summary of the options.

*--usage*
	Show only their names.

*-v*, *--version*
	Show the version.

# REQUESTS

*--control* returns when the work is done. Its exit status is 0, 1 for a
failure, or 3 if no daemon runs there.

*start*
	Load the unwind tables of running programs, if stacks are wanted, then start
	sampling.

*dump*
	Make every sample taken so far readable, with its names, and sync both, so
	that they survive a power cut.

*stop*
	Stop sampling, then dump.

*shutdown*
	The same, then seal the epoch and exit.

*reset*, *save:*_NAME_
	Remove or rename _samples/current_. Both work with no daemon too.

*status*
	Print *running* _PID_ or *paused* _PID_.

# SIGNALS

SIGTERM and SIGINT act as *shutdown*. SIGHUP reopens the log file and
_samples/current_. It and *save* dump first, and also wait for the files that
were first sampled during that dump.

# EXAMPLES

```
# Start by hand, paused
oprofiled --source=perf --session-dir=data
# Have that daemon sample
oprofiled --session-dir=data --control=start
# Record a saved stream
oprofiled --replay=run --session-dir=again
```

# SEE ALSO

*opcontrol*(1), *operf*(1), *opreport*(1), *opdb*(1)

_doc/oprofiled.md_ describes the session folder, and what happens when things go
wrong.

The pages in _doc/_ are installed in _share/doc/oprofile/doc/_ under OProfile's
prefix.

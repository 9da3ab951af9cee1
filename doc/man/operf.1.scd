operf(1) "OProfile" "OProfile"

# NAME

operf - profile a command, a process or the whole system

# SYNOPSIS

*operf* [_OPTION_...] [--] _COMMAND_ [_ARGUMENT_...]

*operf* [_OPTION_...] *--pid*=_PID_,...

*operf* [_OPTION_...] *--system-wide* [_COMMAND_ [_ARGUMENT_...]]

# DESCRIPTION

*operf* runs _COMMAND_ and samples it, with every thread and process that it
starts, until it ends. It uses *perf_event_open*(2), so it needs no module, and
no root for your own processes. It needs Linux 6.0 or later.

Samples go straight into the session: *opreport*(1) can read it during the
recording, and after *kill -9*.

The command gets the caller's signal mask, dispositions, limits and descriptors.
*operf* writes only to standard error, and ends with one line:

```
operf: 1873 samples, 0 lost; next, run: opreport --symbols
```

# OPTIONS

Options end at the first word that is not one. Sizes and durations are written
as _doc/units.md_ describes.

## What to profile

*-p*, *--pid*=_PID_,...
	Every thread of up to 1,024 running processes, and whatever they start from
	then on, until they have all ended or Ctrl-C. May be repeated.

*-s*, *--system-wide*
	Every task and CPU, until _COMMAND_ ends or Ctrl-C.

## What to sample

*-e*, *--events*=_EVENT_,...
	Up to 80 events to sample together, IBS included, each as
	_NAME_[:_COUNT_[:_UNITMASK_[:_KERNEL_[:_USER_[:_PRECISE_]]]]]; see *ophelp*(1).
	May be repeated. The default is *CYCLES* if every CPU can count it, and
	otherwise *TIMER*.

*--map-events*=_FILE_
	More event names, from a mapping file or a vendor's JSON of up to 16 MiB; see
	_doc/events.md_. May be repeated.

*--frequency*=_HZ_
	Sample *TIMER* this often in each second of CPU time, from 1 to 100000. Not
	with *--events*.

*-g*, *--callgraph*
	Record stacks, of up to 1,024 callers; see _doc/stacks.md_.

*--stack-bytes*=_BYTES_
	How much of the user stack is copied with each sample, from 64 to 65536. By
	default, and at most, it is the 62 KiB or so that a perf record holds. A stack
	that goes on beyond the copy is marked *[truncated]*.

*-b*, *--branches*
	Record taken branches for *opreport --branches*: last-branch records, with the
	samples of the first hardware event, and the targets of *ibs_op*.

*-t*, *--separate-thread*
	Keep threads apart. Libraries and the kernel are always reported under their
	program.

*-c*, *--separate-cpu*
	Keep CPUs apart.

*-k*, *--vmlinux*=_FILE_
	The running kernel's ELF file. By default, names come from kallsyms.

## Where to record

*-d*, *--session-dir*=_DIR_
	The session folder; by default _./oprofile_data_, where the reports look too.
	One that is removed meanwhile is made again, and one that is recorded under
	*sudo* is the caller's; see _doc/oprofiled.md_.

*-a*, *--append*
	Add to _samples/current_. Without it, that becomes _samples/previous_, and the
	old _previous_ is deleted; other files in either stay where they are. A run
	that fails to start changes neither.

*--epoch-seconds*=_N_
	How long an epoch lasts, in seconds or as a duration of up to a day. That is
	the resolution of *--since* and timelines. By default it grows from 1 to 60
	seconds. An epoch also ends at 16 MiB; with *--callgraph*, at 768 KiB for each
	CPU, from 1.5 to 16 MiB.

*--max-size*=_SIZE_
	Keep samples, saved binaries and the log within this size, such as *2G*, of at
	least *4M*. The oldest samples are merged, and then dropped; see
	_doc/retention.md_. The default is *none*.

*--max-age*=_AGE_
	Drop samples that are older than this, such as *30d* or *6months*, of at least
	*1s*. The default is *none*.

## Other options

*-V*, *--verbose*=_LIST_
	Log *all*, *sfile* (images), *arcs* (frames), *samples*, *module* or *misc* to
	standard error. Without it, only problems are logged, to _samples/operf.log_.

*-l*, *--lazy-conversion*
	Accepted, and does nothing.

*-?*, *--help*
	Show a summary of the options.

*--usage*
	Show only their names.

*-v*, *--version*
	Show the version.

# EXIT STATUS

That of the command. If a signal kills the command, *operf* finishes the
recording and ends by the same signal.

*1*
	Recording cannot start; or it fails, and the command exits with 0.

*126*, *127*
	The command cannot be run, or is not found.

# SIGNALS

The command gets each signal once, and recording goes on until it ends. SIGINT,
SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPWR and
real-time signals are passed on if they were sent to *operf* alone. They are not
if they went to the process group, as Ctrl-C does, or to every process of a
service. To tell which, *operf* keeps an idle *sh* in its group.

With no command, each of them ends the recording.

# EXAMPLES

```
# A program and its children, with stacks
operf --callgraph ./program
# A running process, until Ctrl-C
operf --pid=1234
# Everything, for ten seconds
operf --system-wide sleep 10
# Then see the result
opreport -l
```

# SEE ALSO

*opreport*(1), *optop*(1), *opexport*(1), *ophelp*(1), *opcontrol*(1)

_doc/operf.md_ explains permissions, losses and time that is not sampled.

The pages in _doc/_ are installed in _share/doc/oprofile/doc/_ under OProfile's
prefix.

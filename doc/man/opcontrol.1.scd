opcontrol(1) "OProfile" "OProfile"

# NAME

opcontrol - start, stop and set up the profiling of the whole system

# SYNOPSIS

*opcontrol* [_ACTION_] [_SETTING_...]

# DESCRIPTION

*opcontrol* loads the module, runs *oprofiled*(1) and keeps their settings in
*daemonrc*(5). The service *oprofile.service* has the same settings, and takes
the same actions.

# ACTIONS

A call has at most one action. All but *--status*, *--list-events*, *--version*
and *--help* need root. Calls that are made at the same time take turns.

The daemon has 60 seconds to answer. After that, *--shutdown* sends it SIGTERM,
then SIGKILL 15 seconds later; the other actions fail.

*--init*
	Load the module and mount oprofilefs on _/dev/oprofile_, if that is the
	source. Both start actions do this too.

*--start-daemon*
	Start the daemon, paused.

*-s*, *--start*
	Start sampling, and first the daemon if there is none.

*-d*, *--dump*
	Return when every sample taken so far is readable. Fails with no daemon.

*-t*, *--stop*
	Stop sampling and dump. The daemon stays, paused.

*-h*, *--shutdown*
	Stop, and end the daemon. *-h is not help.*

*--reset*
	Delete the samples in _samples/current_, and no other file, with or without a
	daemon.

*--save*=_NAME_
	Move them to _samples/NAME_, which must not exist, with or without a daemon.

*--deinit*
	Shut down, unmount oprofilefs and unload the module. This ends every process
	that has the driver's buffer open; see _doc/opcontrol.md_.

*--status*
	Show whether the daemon is running or paused, and the settings in effect.

*--service*=_STEP_
	A step of *oprofile.service*, for that unit alone.

*-l*, *--list-events*
	List the events, as *ophelp*(1) does.

*-v*, *--version*
	Show the version.

*-?*, *--help*
	Show a summary of the options.

# SETTINGS

Give settings alone or with a start action, as *--option*=_VALUE_ or *--option*
_VALUE_. They are saved for later calls. A bad value, or a daemon that cannot
start, saves none of the call's settings.

With the module, events, branches and the call-graph depth apply when sampling
next starts: *--stop*, then *--start*. All else applies when the daemon next
starts: *--shutdown*, then *--start*; or *systemctl reload oprofile*.
*opcontrol* lists the changes that are still waiting.

A relative path is made absolute. A path may hold anything but control
characters. Sizes and durations are written as _doc/units.md_ describes.

## What to sample

*-e*, *--event*=_SPEC_
	An event, as _NAME_[:_COUNT_[:_UNITMASK_[:_KERNEL_[:_USER_[:_PRECISE_]]]]]; see
	*ophelp*(1). Repeat it for several: the module takes the timer, 32 counters
	and both IBS units, and perf 80 events. *none* clears the saved choice. The
	default is *TIMER:1003009*, whose count is nanoseconds, from 10000 to
	1000000000.

*--map-events*=_FILE_
	More event names, from a mapping file or a vendor's JSON of up to 16 MiB; or
	*none*, the default.

*-b*, *--branches*[=*yes*|*no*]
	Record taken branches, for *opreport --branches*. Needs *ibs_op*, or a
	hardware event on a CPU with last-branch records. The default is *no*.

*-c*, *--callgraph*=_DEPTH_
	Callers to record, up to 1024. The default, 0, records none.

*--source*=*auto*|*module*|*perf*
	Where samples come from. The default, *auto*, is the module; or perf events,
	with a message that says why, if the module cannot be loaded or cannot sample
	the event. With *module*, that is an error. With *perf*, the daemon samples as
	*operf --system-wide* does, and nothing is loaded or mounted.

## What to keep

*--session-dir*=_DIR_
	Where samples go; by default _/var/lib/oprofile_. The daemon creates it, for
	the caller of *sudo* where that user could have.

*--max-size*=_SIZE_
	Keep samples, saved binaries and the log within this size, such as *500M*, of
	at least *4M*; or *none*. *default* is no limit, but *2G* in the service. See
	_doc/retention.md_.

*--max-age*=_AGE_
	Drop samples that are older than this, such as *2w*, of at least *1s*; or
	*none*. *default* is no limit, but *30d* in the service.

*-p*, *--separate*=_LIST_
	Of *none* (the default), *lib*, *kernel*, *thread*, *cpu* and *all*. *lib*
	reports libraries under their programs, and *kernel* the kernel too. *thread*
	and *cpu* keep those apart. The list replaces the old choice.

*-i*, *--image*=_PATH_,...
	Keep only these images' samples; or *all*, the default. Such a path cannot
	hold a comma, or begin or end with a space.

## The kernel's names

*--vmlinux*=_FILE_
	The source of kernel symbols. The default, *kallsyms*, is the running kernel's
	own list.

*--no-vmlinux*
	Count kernel samples without naming them.

*--kernel-range*=_START_,_END_
	The kernel's text, in hexadecimal. A later *--vmlinux* clears it.

## The module's buffers

These have no effect on the perf source. The default, 0, leaves the driver's
value alone; *--deinit* restores the driver's defaults.

*--buffer-size*=_WORDS_
	The most that the daemon reads at once, from 4096 to 16777216. The driver
	begins with 131072.

*--buffer-watershed*=_WORDS_
	The daemon wakes this far short of the buffer size. The driver begins with
	32768. If the driver's value does not fit the size, it becomes a quarter of
	that.

*--cpu-buffer-size*=_SAMPLES_
	Each CPU's ring, from 64 to 4194304 samples without stacks. The driver begins
	with 8192.

## Other options

*--setup*
	Says that the settings are to be saved, as they are anyway.

*-V*, *--verbose*[=_LIST_]
	Beside a start action, what a new daemon logs in _samples/oprofiled.log_: as
	for *oprofiled*(1), or without a list, all. It is not saved.

The original OProfile's *--xen*, *--active-domains* and *--s390hwsampbufsize*
are refused.

# EXIT STATUS

1 after any error, and otherwise 0.

# ENVIRONMENT

*OPROFILE_DAEMONRC*
	Another file for the settings; see *daemonrc*(5).

# FILES

_/etc/oprofile/daemonrc_
	The settings.

_/run/oprofile_
	The lock, and the record of the running daemon.

_/var/lib/oprofile_
	The default session folder.

# EXAMPLES

```
# Record stacks, until --shutdown
opcontrol --callgraph=32 --start
# Report on what is there so far
opcontrol --dump && opreport -l
# Sample two events together
opcontrol -e ibs_op:250000 -e TIMER --start
# Save a setting, for the service too
opcontrol --max-size=500M
```

# SEE ALSO

*daemonrc*(5), *oprofiled*(1), *opreport*(1), *ophelp*(1), *operf*(1)

_doc/opcontrol.md_ says what to do when it does not start, and _doc/service.md_
describes the service.

The pages in _doc/_ are installed in _share/doc/oprofile/doc/_ under OProfile's
prefix.

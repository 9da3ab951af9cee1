ophelp(1) "OProfile" "OProfile"

# NAME

ophelp - list and check the events that can be sampled

# SYNOPSIS

*ophelp* [_OPTION_...] [_EVENT_...]

# DESCRIPTION

With no argument, *ophelp* lists this machine's events, with their masks and
counts. With events and no option, it prints each one's number.

An _EVENT_ is written as *operf*(1) and *opcontrol*(1) take it:

	_NAME_[:_COUNT_[:_UNITMASK_[:_KERNEL_[:_USER_[:_PRECISE_]]]]]

_COUNT_ is the events for each sample, or for *TIMER* nanoseconds. _KERNEL_ and
_USER_ are 1 or 0: whether to sample in that mode. _doc/events.md_ describes the
fields, and the other forms of _NAME_.

# OPTIONS

## Listing events

*-s*, *--search*=_TEXT_
	Only those that have the text in a name or description, or in one of a mask.

*-X*, *--xml*
	List them in XML.

*-c*, *--cpu-type*=_TYPE_
	Use the events of this CPU type, and ignore this machine.

*--map-events*=_FILE_
	Add the events of a mapping file, a vendor's JSON file or a folder of those. A
	file may have 16 MiB. May be repeated.

*--list-cpu-types*
	Print the types that *--cpu-type* takes.

*-r*, *--get-cpu-type*
	Print the CPU type's description.

*-d*, *--get-default-event*
	Print what the event *default* stands for.

## Checking events

*--encode*
	Print *type=*_N_ *config=*_HEX_ *config1=*_HEX_ *config2=*_HEX_ for each, without
	enable and privilege bits. An event for one kind of core adds *pmu=*_NAME_.

*--decode*
	Print the name of each raw event, such as *r01c2*; fail if it has none.

*--normalize*
	Print each with all its fields, or why they cannot be sampled together.

*-e*, *--check-events*
	The same check, then the counter or IBS unit of each.

*--counters*
	The same check, then a line of settings for each counter, which *opcontrol*(1)
	writes to the driver.

*-u*, *--unit-mask*
	Print each one's mask as a number, or its name if it has flags.

*-E*, *--extra-mask*
	Print each one's mask with its flags, as reports show it.

*-i*, *--ignore-count*
	Take each event's default count in place of the one given.

*--callgraph*=_DEPTH_
	Accepted, but no depth raises an event's least count.

## Other options

*-?*, *--help*
	Show a summary of the options.

*--usage*
	Show only their names.

*-v*, *--version*
	Show the version.

# ENVIRONMENT

*OPROFILE_EVENTS_DIR*
	A folder of event lists that take the place of those built in; see
	_doc/events.md_.

# EXAMPLES

```
$ ophelp -c i386/ivybridge --encode uops_issued.core_stall_cycles
type=4 config=0x1a0010e config1=0x0 config2=0x0
$ ophelp -c i386/ivybridge --decode \\
    cpu/event=0xb7,umask=1,config1=0x300400091/
offcore_response.all_data_rd.llc_miss.dram
```

# SEE ALSO

*operf*(1), *opcontrol*(1)

_doc/ibs.md_ lists the events of AMD's IBS.

The pages in _doc/_ are installed in _share/doc/oprofile/doc/_ under OProfile's
prefix.

opreport(1) "OProfile" "OProfile"

# NAME

opreport - show where the samples fell, by image, symbol or stack

# SYNOPSIS

*opreport* [_OPTION_...] [_SPECIFICATION_...]

*opreport* [_OPTION_...] [_SPECIFICATION_...] *{* _SPECIFICATION_... *} {* _SPECIFICATION_... *}*

# DESCRIPTION

*opreport* prints where the samples of a session fell. It can run while
profiling goes on, and it also reads the original OProfile's sessions.

An _image_ is where the sampled code lies: a program, a library, the kernel, a
module or a range of memory. Its _application_ is what the sample is charged to.
By default there is a row for each application, followed by its images.

With two pairs of braces, it compares each symbol's share of the samples that
they select. Words outside the braces apply to both sides.

# PROFILE SPECIFICATION

The words after the options choose samples. A sample must match each tag that is
given, by any of its comma-separated values; *\\,* is a comma within a value.

*session:*_NAME_
	*current* (the default), *previous*, a name given to *opcontrol --save*, or a
	store's path if it starts with a slash or a dot. Several are added up.

*session-exclude:*_GLOB_
	Not these of the named sessions.

*archive:*_DIR_
	Sessions and images from what *oparchive*(1) wrote.

_NAME_
	Samples whose application or image is _NAME_: a path, a base name or a glob.

*image:*_NAME_, *lib-image:*_NAME_
	Samples whose application is _NAME_; those whose image is.

*image-exclude:*_NAME_
	Samples of which neither is.

*event:*_NAME_, *count:*_N_, *unit-mask:*_N_
	Samples of that event, period or unit mask.

*tgid:*_N_, *tid:*_N_, *cpu:*_N_
	A process, thread or CPU, if they were recorded separately. *all* selects the
	samples that were not.

*comm:*_GLOB_
	Tasks of that name.

*cgroup:*_GLOB_
	That control group and those below it: a path, or any run of its components,
	such as *nginx.service*.

# OPTIONS

## Reports

*-l*, *--symbols*
	A row for each symbol.

*-d*, *--details*
	Each symbol, then its sampled addresses as percentages of it.

*-c*, *--callgraph*
	Each symbol's callers and callees. Needs a session with stacks.

*--tree*
	The call tree. Needs a session with stacks.

*--invert*
	Start the call tree from its leaves.

*--timeline*
	The load in each epoch, and the top program; with *-l*, the top function.

*--branches*
	Where taken branches went, and how often each was mispredicted; see
	_doc/ibs.md_.

*--stats*
	What was lost, not sampled, truncated or left unnamed.

## Rows and columns

*-w*, *-g*, *--inline* and *-a* need a report that has symbols. *-c* and
*--tree* take the options of *-l*, except *-a*.

*-t*, *--threshold*=_PERCENT_
	Leave out rows that are below this in every column. A symbol keeps all its
	addresses. With *--diff*, neither show nor fail on functions that have less
	than this share of both runs.

*-s*, *--sort*=_KEY_,...
	Sort by these, then by the rest of *sample*, *image*, *app-name*, *symbol*,
	*debug* and *vma*.

*-r*, *--reverse-sort*
	Reverse that order.

*-w*, *--show-address*
	Show each symbol's link-time address; for kallsyms and modules, its offset.

*-g*, *--debug-info*
	Show the source line where each symbol begins; with *-d*, that of each address
	too.

*--inline*
	Code that was inlined counts as the function that it came from,
	_NAME_ *[inlined]*, which is also a frame of its own. Needs debug information.

*-%*, *--global-percent*
	Give percentages of all samples, also for an application's images, addresses,
	callers and callees.

*-a*, *--accumulated*
	Show running totals.

*-f*, *--long-filenames*
	Show whole paths.

## Comparing two runs

Both runs must do the same work, with the same event; see _doc/diff.md_.

*--diff*=_SESSION_
	Compare each function's cost with that in an earlier run: a name such as
	*previous*, or the path of another _oprofile_data_, a store or an archive.
	*session:*_NAME_ is always a name. The profile specification applies to both
	runs, *--since* and *--until* only to the later.

*--min-effect*=_PERCENT_
	Mark a row *better* or *worse* only if its whole interval is further than this
	from no change. The default is 10, or the next option's value if that is less.

*--fail-on-regression*=_PERCENT_
	Exit with 2 if a row is marked *worse* and its whole interval lies above this.
	Exit with 1 if too much of a run is missing to tell, or the runs are too short.

## Output

*--format*=*text*|*json*|*csv*|*xml*
	How to write the report; by default as text. _doc/report-formats.md_ lists the
	fields.

*-X*, *--xml*
	The same as *--format=xml*.

*-n*, *--no-header*
	Print only the rows.

*-o*, *--output-file*=_FILE_
	Write to this file.

## Choosing samples

*--session-dir*=_DIR_
	The session folder. The default is _./oprofile_data_ if that exists, and
	otherwise _/var/lib/oprofile_.

*--since*=_TIME_, *--until*=_TIME_
	Only samples from then on, or from before then. A time is written as *14:05*,
	*"10 min ago"*, *yesterday* or *2025-03-01T14:05:30Z*; see _doc/units.md_.
	Whole epochs are chosen, and the heading's *Covers* line gives their span.

*-x*, *--exclude-dependent*
	Of what is charged to a program, keep only its own code and *[not sampled]*,
	without the libraries and kernel code that it used.

*-i*, *--include-symbols*=_GLOB_,...
	Only samples in these functions. Functions that share one body go by any of
	their names. Percentages are then of those samples, unless *-%* is given.

*-e*, *--exclude-symbols*=_GLOB_,...
	Only samples in all other functions.

*-m*, *--merge*=_LIST_
	Add up what was recorded separately: *cpu*, *tid*, *tgid* (threads too),
	*unitmask* or *all*. *lib* makes each image its own application.

## Finding names

Symbols come from the session's image cache, or from a file with exactly the
recorded content; see _doc/symbols.md_.

*-p*, *--image-path*=_DIR_,...
	Also look for images in these folders, by base name.

*-R*, *--root*=_DIR_
	Look for recorded paths below _DIR_.

*-D*, *--demangle*=*none*|*normal*|*smart*
	C++ and Rust names are demangled unless this is *none*. *smart* also drops the
	standard library's default template arguments, inline namespaces and ABI tags,
	to give *std::map<int, std::string>*. The default is *normal*.

## Other options

*-V*, *--verbose*=_LIST_
	Name the sessions and images that were read. Any _LIST_ means *all*.

*-?*, *--help*
	Show a summary of the options.

*--usage*
	Show only their names.

*-v*, *--version*
	Show the version.

# EXIT STATUS

*1*
	An error; or no sample is selected, and the message says what the session
	holds instead; or an epoch is damaged. That epoch is named on standard error,
	and the others are still reported.

*2*
	*--fail-on-regression* found a regression.

# ENVIRONMENT

*NO_COLOR*, *TERM*
	On a terminal, shares from 5% are red and from 0.5% green, unless *NO_COLOR*
	is set to anything or *TERM* is *dumb*.

*DEBUGINFOD_URLS*
	Servers to ask for debug files. Without it, the network is not used.

*DEBUGINFOD_TIMEOUT*
	How long a server may be silent; by default 10 seconds.

# EXAMPLES

```
# One program's symbols
opreport -l ./program
# One function's addresses and lines
opreport -dg -i parse
# The call tree, without branches below 1%
opreport --tree -t 1
opreport -l --since=14:05 --until=14:10 cgroup:nginx.service
# What changed since the run before
opreport --diff=previous
```

# SEE ALSO

*operf*(1), *opannotate*(1), *opexport*(1), *optop*(1), *oparchive*(1)

_doc/reports.md_ says how to read each report.

The pages in _doc/_ are installed in _share/doc/oprofile/doc/_ under OProfile's
prefix.

opexport(1) "OProfile" "OProfile"

# NAME

opexport - write a profile as a web page, a flame graph or input for other tools

# SYNOPSIS

*opexport* [_OPTION_...] [_SPECIFICATION_...]

# DESCRIPTION

*opexport* writes a session in one of the formats below. It can run while
profiling goes on.

The _SPECIFICATION_ chooses samples, as for *opreport*(1).

# FORMATS

The ending of the output's name chooses the format, unless *--format* does. A
format for one event refuses a session with several events or periods, until
*event:* or *count:* selects one.

*html* (_.html_, _.htm_)
	One page with a flame graph, a timeline and tables, which needs no server.

*svg* (_.svg_)
	A still flame graph of one event.

*pprof* (_.pb.gz_, _.pprof_)
	For *go tool pprof*, and services that take its files.

*callgrind* (_.callgrind_, _callgrind.out_)
	For *callgrind_annotate* and KCachegrind.

*speedscope* (_.speedscope.json_)
	For speedscope.

*folded* (_.folded_, _.collapsed_)
	A line for each stack of one event, for scripts.

*oprofile*
	A session folder for the original OProfile's tools; see _doc/archives.md_.

# OPTIONS

*--format*=_FORMAT_
	One of the formats above.

*-o*, *--output*=_FILE_
	Write here, not to standard output.

*--inline*
	Make each inlined function a frame of its own. pprof always has them.

*--title*=_TEXT_
	The heading; by default, the busiest program.

*--diff*=_SESSION_
	Have the page compare with an earlier run: a name such as *previous*, or the
	path of another _oprofile_data_, a store or an archive.

*--source*
	Put the text of the hot source lines in the page, with two lines on each side.
	A line is cut at 240 bytes.

*--no-source*
	Give only their files and numbers. This is the default.

*--search-dirs*=_DIR_,...
	With *--source*, where else to look for source files.

## Choosing samples and finding names

These are as for *opreport*(1).

*--session-dir*=_DIR_
	The session folder; by default _./oprofile_data_, or else _/var/lib/oprofile_.

*--since*=_TIME_, *--until*=_TIME_
	Only samples from then on, or from before then.

*-p*, *--image-path*=_DIR_,...
	Also look for images in these folders.

*-R*, *--root*=_DIR_
	Look for images below this folder.

*-D*, *--demangle*=*none*|*normal*|*smart*
	How to demangle C++ and Rust names.

*-V*, *--verbose*=_LIST_
	Name the sessions and images that were read.

## Other options

*-?*, *--help*
	Show a summary of the options.

*--usage*
	Show only their names.

*-v*, *--version*
	Show the version.

# EXAMPLES

```
opexport -o profile.html
opexport --diff=previous -o diff.html
opexport -o profile.pb.gz --since=14:05 cgroup:nginx.service
opexport --format=folded
```

# SEE ALSO

*opreport*(1), *operf*(1), *oparchive*(1)

_doc/exports.md_ describes each format, and the page's keys.

The pages in _doc/_ are installed in _share/doc/oprofile/doc/_ under OProfile's
prefix.

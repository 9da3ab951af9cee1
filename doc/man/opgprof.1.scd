opgprof(1) "OProfile" "OProfile"

# NAME

opgprof - write one program's samples for gprof

# SYNOPSIS

*opgprof* [_OPTION_...] [_SPECIFICATION_...]

# DESCRIPTION

*opgprof* writes the samples of one event in one image as a file for *gprof*(1),
in that image's word size and byte order. If the samples are of one program and
its libraries, the program is taken; otherwise name the image.

The _SPECIFICATION_ chooses samples, as for *opreport*(1).

# OPTIONS

*-o*, *--output-filename*=_FILE_
	Write to this file. The default is _gmon.out_, which is replaced only if
	*opgprof* wrote it.

*-t*, *--threshold*=_PERCENT_
	Leave out the samples of functions below that share of the image's.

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

# EXAMPLE

```
opgprof ./program && gprof ./program gmon.out
```

# SEE ALSO

*opreport*(1), *gprof*(1)

_doc/annotate.md_ says what gprof's figures then mean.

The pages in _doc/_ are installed in _share/doc/oprofile/doc/_ under OProfile's
prefix.

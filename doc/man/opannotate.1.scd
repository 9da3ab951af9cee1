opannotate(1) "OProfile" "OProfile"

# NAME

opannotate - show samples beside source lines or instructions

# SYNOPSIS

*opannotate* [_OPTION_...] [_SPECIFICATION_...]

# DESCRIPTION

*opannotate* lists source files, or disassembles functions, with the samples of
each line.

The _SPECIFICATION_ chooses samples, as for *opreport*(1).

# OPTIONS

## Listings

*-s*, *--source*
	Each source file with samples, hottest first. Inlined code counts for the line
	where it was written. A file over 64 MiB is not read.

*-a*, *--assembly*
	Each function with samples, hottest first. With *--source*, each run of
	instructions follows its line.

*--summary*
	Only the lines with samples, hottest first, as _FILE_:_LINE_: _TEXT_.

*-t*, *--threshold*=_PERCENT_
	Leave out functions below that share; with *--summary*, lines.

*-o*, *--output-dir*=_DIR_
	With *--source*, write a listing for each file, such as
	_DIR/build/proj/src/a.c_. Its comments come last, so it has the source's line
	numbers. A path's .. stops at _DIR_, and no link below _DIR_ is followed. Only
	an earlier listing is replaced: any other file in the way is named and left
	alone, and the exit status is 1.

*--objdump-params*=_PARAMS_
	*-M* _OPTIONS_ (as in *-Mintel*), *-l* and *--show-raw-insn*, as *objdump*(1)
	takes them. *-d*, *-C*, *-w*, *-z* and *--no-show-raw-insn* are the default.
	objdump is not run, so the rest are refused.

## Source files

*-d*, *--search-dirs*=_DIR_,...
	Where moved sources are.

*-b*, *--base-dirs*=_DIR_,...
	Prefixes of the recorded paths that those folders replace.

*--include-file*=_GLOB_,..., *--exclude-file*=_GLOB_,...
	Only these source files, or all but these, by path or base name. With
	*--assembly*, the file in which a function begins counts.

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

*-x*, *--exclude-dependent*
	Leave out the libraries and kernel code that a program used.

*-i*, *--include-symbols*=_GLOB_,..., *-e*, *--exclude-symbols*=_GLOB_,...
	Only samples in these functions, or in all others.

*-m*, *--merge*=_LIST_
	Add up what was recorded separately.

## Other options

*-?*, *--help*
	Show a summary of the options.

*--usage*
	Show only their names.

*-v*, *--version*
	Show the version.

# ENVIRONMENT

As for *opreport*(1).

# EXAMPLES

```
# The hottest lines of everything
opannotate --summary -t 1
# Whole source files
opannotate --source ./program
# One function's instructions
opannotate -s -a -i parse ./program
```

# SEE ALSO

*opreport*(1), *operf*(1)

_doc/annotate.md_ explains the listing, and how sources are found.

The pages in _doc/_ are installed in _share/doc/oprofile/doc/_ under OProfile's
prefix.

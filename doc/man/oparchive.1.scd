oparchive(1) "OProfile" "OProfile"

# NAME

oparchive - copy a profile and its binaries, to report on them elsewhere

# SYNOPSIS

*oparchive* *-o* _DIR_ [_OPTION_...] [_SPECIFICATION_...]

*oparchive* *-l* [_OPTION_...] [_SPECIFICATION_...]

# DESCRIPTION

*oparchive* copies the chosen samples and what reports need to name them. With
*archive:*_DIR_, they then give the same names, lines and assembly on any
machine, whatever its architecture. Source files are not copied.

The _SPECIFICATION_ chooses samples, as for *opreport*(1).

Only its maker can read an archive, since it may hold programs that others may
not read. Share it with *tar*, or *chmod -R*.

# OPTIONS

*-o*, *--output-directory*=_DIR_
	The folder to make. It must be absent or empty, and is left so after a
	failure.

*-x*, *--exclude-dependent*
	Leave out samples in the libraries and kernel code that a program used.

*-l*, *--list-files*
	List the sample files, images and debug files, and copy nothing.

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
oparchive -o saved
opreport -l archive:saved
```

# SEE ALSO

*opreport*(1), *opdb*(1), *opexport*(1)

_doc/archives.md_ says what an archive holds.

The pages in _doc/_ are installed in _share/doc/oprofile/doc/_ under OProfile's
prefix.

opimport(1) "OProfile" "OProfile"

# NAME

opimport - convert a sample file of the original OProfile

# SYNOPSIS

*opimport* [*-a* _ABI_] [*-f*] [*-V*] *-o* _OUTPUT_ _FILE_

# DESCRIPTION

*opimport* rewrites one sample file of the original OProfile, of any version and
layout, as version 0x13 for this machine. The file may have 16,777,216 nodes.

*opreport*(1) and the other tools read such files as they are. *opimport* is for
scripts, and for the original's releases 1.x.

# OPTIONS

*-o*, *--output*=_FILE_
	The file to write or replace, which may be the input.

*-a*, *--abi*=_FILE_
	Fail unless the input has the byte order and header size that this _abi_ file
	gives.

*-f*, *--force*
	Skip that check.

*-V*, *--verbose*
	Say what the input holds.

*-?*, *--help*
	Show a summary of the options.

*--usage*
	Show only their names.

*-v*, *--version*
	Show the version.

# EXAMPLE

```
opimport -a abi -o native foreign
```

# SEE ALSO

*opreport*(1), *opexport*(1)

_doc/archives.md_ says how the original's sessions are read and written.

The pages in _doc/_ are installed in _share/doc/oprofile/doc/_ under OProfile's
prefix.

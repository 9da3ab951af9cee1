opdb(1) "OProfile" "OProfile"

# NAME

opdb - check, print or join sample stores

# SYNOPSIS

*opdb check* [*--session-dir*=_DIR_ | _STORE_]

*opdb dump* [*--session-dir*=_DIR_ | _STORE_]

*opdb merge* *-o* _DIR_ _SESSION_...

# DESCRIPTION

A _store_ is a folder of samples, such as _samples/current_ in a session folder.
It has a file for each span of time, or _epoch_. *opdb* can read a store while a
recorder writes to it.

With no argument, *check* and *dump* read _samples/current_ of _./oprofile_data_
if that exists, and otherwise of _/var/lib/oprofile_.

## check

Reads every epoch, and prints a summary that begins *clean:* or *not clean:*,
then the totals:

```
clean: 1 sealed, 1 open, 0 unreadable
stored 10000000034
filtered 22
lost 16
lost.no_mapping 2
lost.overflow 14
```

The samples taken are *stored* + *filtered* + *lost*. A line *lost.*_CAUSE_
follows for each cause that is not 0, by name. Then come *dropped*, if
*--max-size* or *--max-age* has removed samples, and *unseen_ns*, if CPU time was
not sampled.

## dump

Prints each epoch, oldest first, as these lines in this order, and then the
totals. A long line is folded here.

```
epoch SEQUENCE form=open|sealed first_ns=N last_ns=N
    [through=SEQUENCE]
property key=TEXT value=TEXT
image ID kind=KIND name=TEXT build_id=TEXT state=STATE digest=HEX
    inode=N size=N mtime_ns=N ctime_ns=N tgid=N start=0xN end=0xN
    first_ns=N last_ns=N
event ID name=TEXT count=N unit_mask=0xN kernel=0|1 user=0|1
    role=ROLE
context ID executable=TEXT comm=TEXT cgroup=TEXT
    tgid=N|- tid=N|- cpu=N|-
node ID parent=ID|- image=ID offset=0xN
count N context=ID event=ID node=ID end=END
tally N name=TEXT
```

One space separates words. In _TEXT_, *\\xHH* stands for a space, a backslash,
and each byte that is not printable UTF-8. Ids hold within one epoch. Later
versions may add kinds of line, and words at the end of a line.
_doc/internals/store-format.md_ gives the meaning of each field.

## merge

Makes the session folder _DIR_, which only its maker can read. A _SESSION_ is a
session folder, which stands for its _samples/current_, or a store such as
_samples/previous_. They may be of different hosts, and still be recording.

The epochs are copied in order of time, each with its host's properties. So are
the binaries, debug files, kernel symbols and JIT names that they refer to.
Images go by their content, so two builds under one path stay two images with
their own names.

A recording that is given twice, also as a copy, is refused. Sessions in the
original OProfile's format cannot be merged.

# OPTIONS

*--session-dir*=_DIR_
	Read _samples/current_ of this session folder.

*-o*, *--output-directory*=_DIR_
	The session folder that *merge* makes.

*-?*, *--help*
	Show a summary of the options.

*--usage*
	Show only their names.

*-v*, *--version*
	Show the version.

# EXIT STATUS

1 after an error, or if an epoch cannot be read. That epoch is named on standard
error, and left out of the totals or the merge.

# EXAMPLES

```
opdb check                     # verify the current session
opdb dump --session-dir=data   # print what a session holds
opdb merge -o all web1 web2    # join the sessions of two hosts
```

# SEE ALSO

*opreport*(1), *oparchive*(1)

_doc/retention.md_ says how a store is kept within bounds.

The pages in _doc/_ are installed in _share/doc/oprofile/doc/_ under OProfile's
prefix.

daemonrc(5) "OProfile" "OProfile"

# NAME

daemonrc - the settings of opcontrol and oprofile.service

# SYNOPSIS

_/etc/oprofile/daemonrc_

# DESCRIPTION

*opcontrol*(1) saves its settings in this file, and you may edit it. Each line
is _KEY_=_VALUE_, or a comment that begins with #.

The file is parsed, never run: $, backquotes and ~ are plain text, and paths
must be absolute. Keys may be in any letter case. Blank lines, spaces around =,
*export*, quotes, CR LF and a UTF-8 byte order mark make no difference. The last
line for a key wins.

An unknown key or a bad value is an error that gives the line. So is a line over
8 KiB; comments may take 64 KiB in all.

Saving replaces the file in one step. It keeps the owner, the mode and the
comments, which move to the top.

# KEYS

Each key is an option of *opcontrol*(1), which gives its values and default.

*CHOSEN_EVENTS_0*, *CHOSEN_EVENTS_1*, ...
	*--event*, one for each. An event that is not known gives way to the default
	at each start, with a message.

*MAP_EVENTS*
	*--map-events*

*BRANCHES*
	*--branches*

*CALLGRAPH*
	*--callgraph*

*SOURCE*
	*--source*

*SESSION_DIR*
	*--session-dir*

*MAX_SIZE*
	*--max-size*

*MAX_AGE*
	*--max-age*

*SEPARATE_LIB*, *SEPARATE_KERNEL*, *SEPARATE_THREAD*, *SEPARATE_CPU*
	*--separate*, as 0 or 1 for each. *SEPARATE_KERNEL* implies *SEPARATE_LIB*.

*IMAGE_FILTER*
	*--image*

*VMLINUX*
	*--vmlinux*; *none* is *--no-vmlinux*.

*KERNEL_RANGE*
	*--kernel-range*

*BUF_SIZE*
	*--buffer-size*

*BUF_WATERSHED*
	*--buffer-watershed*

*CPU_BUF_SIZE*
	*--cpu-buffer-size*

*NR_CHOSEN*, and the original OProfile's keys for Xen and s390, are ignored.

# ENVIRONMENT

*OPROFILE_DAEMONRC*=_FILE_
	The settings are in _FILE_, and what _/run/oprofile_ would hold is in
	_FILE.run_. Give it to every call that concerns that daemon.

# FILES

_/root/.oprofile/daemonrc_
	The original OProfile's file. It is read while _/etc/oprofile/daemonrc_ is
	absent, and never written.

# EXAMPLE

```
# Whole stacks at 2 kHz.
CHOSEN_EVENTS_0=TIMER:500000
CALLGRAPH=64
SESSION_DIR='/srv/my profiles'
```

# SEE ALSO

*opcontrol*(1)

_doc/service.md_ says how the service takes up a change.

The pages in _doc/_ are installed in _share/doc/oprofile/doc/_ under OProfile's
prefix.

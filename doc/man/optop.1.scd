optop(1) "OProfile" "OProfile"

# NAME

optop - watch the busiest functions while a recording runs

# SYNOPSIS

*optop* [_OPTION_...] [_SPECIFICATION_...]

# DESCRIPTION

*optop* shows the hottest functions of the last seconds, while *operf*(1) or the
daemon records. It only reads, so any number can watch one recording.

Words such as *comm:nginx* or *cgroup:db.service* select samples, as for
*opreport*(1), and percentages are then of those.

# OPTIONS

*-d*, *--delay*=_SECONDS_
	The time between refreshes, from 0.1 to 600; by default 2.

*-w*, *--window*=_SECONDS_
	How far back the samples reach; by default, to the last refresh.

*--by*=*function*|*image*|*process*|*event*
	What to list; by default functions.

*-f*, *--filter*=_TEXT_
	Only functions, images or commands whose name has this text, in any case.

*-n*, *--iterations*=_N_
	Exit after that many refreshes.

*-b*, *--batch*
	Print a table at each refresh, and exit when the recorder stops. This is the
	default without a terminal.

*--rows*=_N_
	The rows of each such table; by default 20, and 0 for all.

*--session-dir*=_DIR_
	The session folder to follow. The default is _./oprofile_data_ if that exists;
	but the daemon's folder if it does not, or if only the daemon is recording.

## Finding names

These are as for *opreport*(1).

*-p*, *--image-path*=_DIR_,...
	Also look for images in these folders.

*-R*, *--root*=_DIR_
	Look for images below this folder.

*-D*, *--demangle*=*none*|*normal*|*smart*
	How to demangle C++ and Rust names.

## Other options

*-?*, *--help*
	Show a summary of the options.

*--usage*
	Show only their names.

*-v*, *--version*
	Show the version.

# KEYS

*f*, *i*, *p*, *e*; Tab
	List functions, images, processes or events.

Up, Down, *k*, *j*, PageUp, PageDown, Home, End
	Move.

Enter, Right
	On a function, show its callers. On anything else, show its functions.

*c*, *l*
	Show a function's callers, or its source lines; without debug information, its
	addresses.

Escape, Left
	Go back. In a list, drop the filter, then the image or process.

*/*
	Filter, as *--filter* does.

*+*, *-*
	Make the window longer or shorter: 1, 2, 5, 10, 30 or 60 seconds.

Space
	Pause and resume. The paused window can still be explored; recording goes on.

*?*, *h*
	Show the keys.

*q*
	Quit.

# EXAMPLES

```
# Record, for the commands below to watch
operf --callgraph --pid=1234 &
# The last two seconds, again and again
optop
# The last minute, by process
optop --by=process -w 60
# Three tables of one command, as text
optop --batch -n 3 comm:nginx
```

# SEE ALSO

*operf*(1), *opcontrol*(1), *opreport*(1)

_doc/optop.md_ says what the screen shows.

The pages in _doc/_ are installed in _share/doc/oprofile/doc/_ under OProfile's
prefix.

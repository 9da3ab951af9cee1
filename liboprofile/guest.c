// SPDX-License-Identifier: GPL-2.0-or-later
/* What the commands may do and a library in another's process may not. The linker prefers these. */
#include "libsym/isolate.h"
#include "libutil/command.h"

/* The recorder says this way what it has to say before its log is open. */
void complain(const char *format UNUSED, ...)
{
}

/* That takes a fork. Without it, libbfd names no PLT stubs, and a risky name stays mangled. */
bool run_isolated(const struct isolated *task UNUSED, struct blob *output UNUSED)
{
	return false;
}

/* The event lists set a variable for libpfm4, which encodes for this CPU without it. */
int setenv(const char *name UNUSED, const char *value UNUSED, int replace UNUSED)
{
	return 0;
}

int unsetenv(const char *name UNUSED)
{
	return 0;
}

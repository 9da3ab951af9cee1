/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Demangled C++ names as a programmer would write them: "std::vector<std::string>". */
#pragma once

/* A new string, no longer than @name. NULL when out of memory. */
char *shorten_name(const char *name);

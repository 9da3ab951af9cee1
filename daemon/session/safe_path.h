/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way to a session folder, and to the folders and names in it. */
#pragma once

#include "daemon/session/session.h"

/*
 * Opens the folder, and creates what is missing of @path, which starts at @base. Returns a
 * descriptor or a negative errno. Root is refused a folder that another user chose, or may fill.
 */
int session_path_open(int base, const char *path, struct error *error);

/* Opens, with O_PATH, the folder that @path lies in. Root is refused the same ways to it. */
int session_path_open_parent(const char *path, struct error *error);

/* Describes the failure @code, and returns it. */
int session_path_not_writable(const char *path, int code, struct error *error);

/* session_folder.c */

/* Makes a folder, unless the name is taken, and settles whose it is. */
int session_make_folder(int parent, const char *name, mode_t mode);

/* Opens a folder that is no link, and first makes it if it is absent. */
int session_open_folder(int parent, const char *name);

/* Whether @user is neither root nor the caller of sudo, while we are root. */
bool session_is_stranger(uid_t user);

/* STEM SUFFIX for a @number of 0, and else STEM.NUMBER SUFFIX. */
struct session_name session_name(const char *stem, unsigned int number, const char *suffix);

/* Whether it is a folder as root's recorder makes them, which we cannot use and nobody is using. */
bool session_is_roots(int parent, const char *name);

/* The first that is free of STEM.root, STEM.root.1, and so on. */
struct session_name session_name_aside(int parent, const char *stem);

/* Renames such a folder to that, and says so. */
int session_set_aside(int parent, const char *name, const char *stem);

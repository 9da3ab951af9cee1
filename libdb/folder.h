/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names in a store's folder. An epoch keeps its name when it is sealed. */
#pragma once

#include "libutil/vec.h"

#define SEQUENCE_DIGITS 10
#define MAX_SEQUENCE UINT64_C(9999999999)

#define EPOCH_SUFFIX ".epoch"

struct epoch_name {
	char text[32];
};

typedef VEC(u64) sequence_list;

struct epoch_name epoch_name(u64 sequence, const char *suffix);

/* The first sequence from @least on whose name nothing in the folder has. */
u64 folder_free_sequence(int dirfd, u64 least);

/*
 * Fills the empty @list with the sequences of the files that have @suffix, ascending. Beside a
 * writer, it holds every epoch that existed before the call, and lacks none below its last.
 */
int folder_list(int dirfd, const char *suffix, sequence_list *list);

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads a store of the original OProfile in place. Each sample file is an epoch without a time, so
 * that damage to one costs no other; a last epoch holds the losses that "stats" counts.
 */
#pragma once

#include "libdb/reader.h"
#include "libsym/symbolizer.h"

/* The property "source" of such an epoch. */
#define LEGACY_SOURCE "original"

/* In a session directory: images that are taken as with --image-path. */
#define LEGACY_ACCEPTED "accepted"

/* Beside the stores: a file that says which release of operf wrote them. */
#define LEGACY_RELEASE "operf.release"

struct legacy;

/* Yields NULL if the folder @path holds no file of the original's. @dir is its session directory.
 */
int legacy_open(struct legacy **legacy, const char *path, const char *dir, struct error *error);
void legacy_close(struct legacy *legacy);

/* 0 for NULL. */
size_t legacy_epochs(const struct legacy *legacy);

/* The file of an epoch, relative to the store; NULL for the last. */
const char *legacy_path(const struct legacy *legacy, size_t index);

/* What a search needs in order to find this session's images. */
const struct sym_original *legacy_images(const struct legacy *legacy);

/* Some keys can only be made offsets with the image at hand, which @search finds. */
int legacy_load(struct legacy *legacy, size_t index, const struct sym_search *search,
		struct db_epoch **epoch, struct error *error);

/* The text for LEGACY_RELEASE in a copy of some of the files, or NULL. */
const char *legacy_release(struct legacy *legacy, const struct sym_search *search);

/* Adds a tally for each counter in the folder "stats" of @store that is not 0. */
int legacy_read_stats(struct db_epoch *epoch, int store);

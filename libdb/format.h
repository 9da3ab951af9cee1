/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fixed layouts in an epoch's file. doc/internals/store-format.md is their specification. */
#pragma once

#include <endian.h>
#include <xxhash.h>

#include "libdb/model.h"

/* Little-endian, as stored. */
typedef u16 le16;
typedef u32 le32;
typedef u64 le64 __attribute__((aligned(8)));

#define EPOCH_MAGIC "OPEPOCH\n"
#define EPOCH_VERSION 1
#define EPOCH_MODE 0640
#define WORD sizeof(le64)

enum epoch_form {
	FORM_OPEN = 1,
	FORM_SEALED = 2,
};

struct epoch_header {
	char magic[8];
	le32 version;
	le32 form;
	le64 sequence;
	le64 first_ns, last_ns;
	union {
		struct {
			le64 used;   /* where the published records end */
			le64 synced; /* where those end that are known to be on the disk */
		};
		struct {
			le32 tables_size; /* after decompression */
			le32 absorbed;	  /* how many of the next sequences it also stands for */
			le64 body_check;  /* of the rest of the file */
		};
	};
	le64 check;
};

/* The body follows: first the live words, which change in place, then the checksummed ones. */
struct record_header {
	le32 check;
	u8 tag;
	u8 live_words;
	le16 words; /* of the body */
};

/* Nodes and counts end in a key of two words, by which the writer finds them. */
struct record_key {
	le64 words[2];
};

struct count_body {
	le64 count;
	struct record_key key;
};

/* @state has identity_check() in its upper half, so that a half-written identity is seen as such.
 */
struct live_identity {
	le64 state;
	struct digest digest;
};

struct live_image {
	struct live_identity identity;
	le64 first_ns, last_ns;
};

_Static_assert(sizeof(struct epoch_header) == 64, "file format");
_Static_assert(sizeof(struct record_header) == 8, "file format");
_Static_assert(sizeof(struct count_body) == 24, "file format");
_Static_assert(sizeof(struct live_image) == 40, "file format");

/* An open epoch's header changes from first_ns on. */
static inline u64 header_check(const struct epoch_header *header)
{
	return XXH3_64bits(header, le32toh(header->form) == FORM_OPEN
					   ? offsetof(struct epoch_header, first_ns)
					   : offsetof(struct epoch_header, check));
}

static inline u64 header_last_sequence(const struct epoch_header *header)
{
	return le64toh(header->sequence) +
	       (le32toh(header->form) == FORM_SEALED ? le32toh(header->absorbed) : 0);
}

/* Covers where the record lies, so that stale blocks of another epoch do not pass for records. */
static inline u32 record_check(const struct record_header *record, u64 sequence, u32 offset)
{
	size_t words = le16toh(record->words);
	u64 shape = record->tag | record->live_words << 8 | (u64)words << 16;

	return XXH3_64bits_withSeed((const le64 *)(record + 1) + record->live_words,
				    (words - record->live_words) * WORD,
				    (shape << 32 | offset) + (sequence << 32));
}

static inline u32 identity_check(const struct db_identity *identity)
{
	return XXH3_64bits_withSeed(&identity->digest, sizeof(identity->digest), identity->state);
}

static inline u64 identity_word(const struct db_identity *identity)
{
	return (u64)identity_check(identity) << 32 | identity->state;
}

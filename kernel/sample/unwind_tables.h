/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The unwind tables that the reader has uploaded, within a memory limit. */
#pragma once

#include <linux/list.h>

#include "uapi/oprofile.h"
#include "uapi/unwind.h"

struct op_table {
	struct hlist_node link;
	struct list_head age;

	struct op_table_key key;
	u64 serial; /* no other table has had it since the module was loaded */
	enum op_table_use use;
	size_t size;				   /* of the blob */
	size_t bytes;				   /* all of it, as it is charged */
	bool used;				   /* since eviction last passed it over */
	struct op_unwind_table rules __aligned(8); /* the head of the blob, for OP_TABLE_RULES */
};

void op_tables_init(void);

/* Keyed by a secret, since a user's file system can choose its files' versions. */
u64 op_tables_hash(u64 kind, const struct op_file_version *file);

/* Call under RCU. NULL if there is none. */
const struct op_table *op_tables_find(u64 hash, u64 kind, const struct op_file_version *file);

int op_tables_upload(const struct op_table_upload __user *request);

/* Once nothing samples or uploads. */
void op_tables_clear(void);

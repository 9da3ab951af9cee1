/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes records of the stream into an array. The caller has made sure of the room. */
#pragma once

#include <linux/string.h>

#include "kernel/stream/ring.h"
#include "uapi/oprofile.h"

/* The escape, the code and OP_MULTI(). */
#define OP_MULTI_HEAD_WORDS 3

static inline u64 *op_put_code(u64 *out, enum op_code code)
{
	*out++ = OP_ESCAPE;
	*out++ = code;
	return out;
}

static inline u64 *op_put_code_with(u64 *out, enum op_code code, u64 value)
{
	out = op_put_code(out, code);
	*out++ = value;
	return out;
}

/* The words of a MULTI record with @size bytes, then @text unless that is NULL. */
static inline size_t op_multi_words(size_t size, const char *text)
{
	return OP_MULTI_HEAD_WORDS + OP_WORDS(size + (text ? strlen(text) + 1 : 0));
}

static inline u64 *op_put_multi(u64 *out, enum op_sub_code sub_code, const void *payload,
				size_t size, const char *text)
{
	size_t words = op_multi_words(size, text) - OP_MULTI_HEAD_WORDS;

	out = op_put_code_with(out, OP_CODE_MULTI, OP_MULTI(sub_code, words));
	memcpy(out, payload, size);
	if (text)
		strscpy_pad((char *)out + size, text, words * sizeof(u64) - size);
	return out + words;
}

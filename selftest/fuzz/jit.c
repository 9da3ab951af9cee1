// SPDX-License-Identifier: GPL-2.0-or-later
/* What JIT compilers write, through the log of the image cache to the name of an address. */
#include "libsym/jit/index.h"
#include "libutil/clock.h"
#include "selftest/fuzz/fuzz.h"

#define NOW (1000 * NSEC_PER_SEC)
#define MAX_LOOKUPS 64

static void take(void *log, const struct jit_event *event)
{
	require(!jit_log_add(log, event));
}

/* As the file grows by @step bytes at a time. Returns whether the reader had no complaint. */
static bool read_file_into(jit_log *log, enum jit_format format, const u8 *file, size_t size,
			   size_t step)
{
	struct jit_reader reader = {
		.format = format,
		.take = take,
		.context = log,
		.times = { .began_ns = NSEC_PER_SEC, .before_ns = NOW, .read_ns = NOW }
	};

	require(!jit_log_begin(log));
	for (size_t written = MIN(step, size);; written = MIN(written + step, size)) {
		u64 offset = reader.offset;
		size_t count = MIN(written - offset, JIT_READ_SIZE);
		AUTO_FREE void *piece = exact_copy(file + offset, count);

		jit_read(&reader, piece, count);
		require(reader.offset <= offset + count);
		if (reader.offset == offset && written == size) {
			jit_read_end(&reader, piece, count);
			return !*reader.problem.text;
		}
	}
}

static bool is_named(const struct jit_index *index, u64 address, u64 first_ns, u64 last_ns)
{
	const struct jit_claim *claim = NULL;

	if (!jit_index_find(index, address, first_ns, last_ns, &claim) || !claim)
		return false;
	require(address >= claim->start && address < claim->end);
	return strlen(claim->name);
}

/* Returns whether any code has a name. */
static bool look_up(const void *data, size_t size, u64 exec_ns)
{
	AUTO_FREE void *copy = exact_copy(data, size);
	CLEANUP(jit_index_free) struct jit_index index = { 0 };
	struct cursor log = cursor_over(copy, size);
	bool named = false;

	if (!jit_log_open(&log) || jit_index_build(&index, log, exec_ns))
		return false;
	for (size_t i = 0; i < MIN(index.claims.count, MAX_LOOKUPS); i++) {
		const struct jit_claim *claim = &index.claims.items[i];

		named |= is_named(&index, claim->start, claim->latest_ns, claim->latest_ns);
		named |= is_named(&index, claim->end - 1, claim->earliest_ns, NOW);
		named |= is_named(&index, claim->end, 0, claim->earliest_ns);
	}
	return named;
}

bool fuzz_jit(const u8 *data, size_t size)
{
	jit_log whole = { 0 }, grown = { 0 };
	enum jit_format format;
	u64 exec_ns;
	bool valid;

	if (!size)
		return false;
	format = data[0] % 4;
	exec_ns = data[0] & 4 ? NOW / 2 : UINT64_MAX;
	if (format >= NR_JIT_FORMATS)
		return look_up(data + 1, size - 1, exec_ns);
	valid = read_file_into(&whole, format, data + 1, size - 1, size);
	read_file_into(&grown, format, data + 1, size - 1, 7 + size / 16);
	require(whole.count == grown.count && !memcmp(whole.items, grown.items, whole.count));
	valid &= look_up(whole.items, whole.count, exec_ns);
	vec_free(&whole);
	vec_free(&grown);
	return valid;
}

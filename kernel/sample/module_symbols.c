// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A module can be gone, and its addresses reused, before the reader looks. So its symbols are
 * copied as it arrives, and samples carry the time that decides between two tenants.
 */
#include <linux/kallsyms.h>
#include <linux/slab.h>

#include "kernel/compat.h"
#include "kernel/sample/module_symbols.h"
#include "kernel/session.h"
#include "kernel/stream/words.h"

/* With a stalled reader, symbols are left out past the first bound and notices past the second. */
#define MAX_SYMBOL_WORDS (2 << 20)
#define MAX_QUEUED_WORDS (MAX_SYMBOL_WORDS + (64 << 10))

#define UNLOAD_WORDS (OP_MULTI_HEAD_WORDS + OP_WORDS(sizeof(struct op_module)))
#define LOADED_CODE_WORDS 2

struct notice {
	struct list_head link;
	size_t size, sent; /* in words */
	u64 words[];
};

static DEFINE_MUTEX(lock);
static LIST_HEAD(notices);
static size_t queued_words;
static u64 missed_since_ns; /* 0 unless a notice was dropped */

static u64 *add_notice(size_t words, u64 time_ns)
{
	struct notice *notice = NULL;

	if (queued_words + words <= MAX_QUEUED_WORDS)
		notice = kvmalloc(struct_size(notice, words, words), GFP_KERNEL | __GFP_NOWARN);
	if (!notice) {
		missed_since_ns = missed_since_ns ?: time_ns;
		return NULL;
	}
	notice->size = words;
	notice->sent = 0;
	list_add_tail(&notice->link, &notices);
	queued_words += words;
	return notice->words;
}

static void drop_notice(struct notice *notice)
{
	queued_words -= notice->size;
	list_del(&notice->link);
	kvfree(notice);
}

/* Returns the words that the symbols within @text take, and writes them unless @out is NULL. */
static size_t put_symbols(u64 *out, const struct mod_kallsyms *table, struct op_text text)
{
	size_t words = 0;

	for (unsigned int i = 0; table && i < table->num_symtab; i++) {
		const Elf_Sym *elf = &table->symtab[i];
		const char *name = table->strtab + elf->st_name;
		const struct op_symbol symbol = {
			.offset = kallsyms_symbol_value(elf) - text.start,
			.size = elf->st_size,
			.global = ELF_ST_BIND(elf->st_info) == STB_GLOBAL,
		};

		if (symbol.offset >= text.size || !symbol.size || elf->st_shndx == SHN_UNDEF ||
		    strnlen(name, KSYM_NAME_LEN) == KSYM_NAME_LEN)
			continue;
		if (out)
			op_put_multi(out + words, OP_SUB_SYMBOL, &symbol, sizeof(symbol), name);
		words += op_multi_words(sizeof(symbol), name);
	}
	return words;
}

static void note_load(const struct module *module, bool init)
{
	const struct mod_kallsyms *table = op_module_symbols(module);
	const struct op_text text = op_module_text(module, init);
	const struct op_module load = { ktime_get_ns(), text.start, text.size };
	size_t words = op_multi_words(sizeof(load), module->name) + LOADED_CODE_WORDS;
	size_t symbol_words = put_symbols(NULL, table, text);
	u64 *out;

	if (!text.size)
		return;
	if (queued_words + symbol_words > MAX_SYMBOL_WORDS) {
		table = NULL;
		symbol_words = 0;
	}
	out = add_notice(symbol_words + words, load.time_ns);
	if (!out)
		return;
	out += put_symbols(out, table, text);
	out = op_put_multi(out, OP_SUB_MODULE_LOAD, &load, sizeof(load), module->name);
	op_put_code(out, OP_CODE_MODULE_LOADED);
}

static void note_unload(const struct module *module, bool init)
{
	const struct op_text text = op_module_text(module, init);
	const struct op_module unload = { ktime_get_ns(), text.start, text.size };
	u64 *out = text.size ? add_notice(UNLOAD_WORDS, unload.time_ns) : NULL;

	if (out)
		op_put_multi(out, OP_SUB_MODULE_UNLOAD, &unload, sizeof(unload), NULL);
}

/* COMING is before any of the module's code runs, LIVE after its init, GOING after its exit. */
static int on_module(struct notifier_block *block, unsigned long state, void *module)
{
	mutex_lock(&lock);
	if (state == MODULE_STATE_COMING) {
		note_load(module, false);
		note_load(module, true);
	} else {
		note_unload(module, true);
		if (state == MODULE_STATE_GOING)
			note_unload(module, false);
	}
	mutex_unlock(&lock);
	op_session_wake();
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = on_module };

int op_modules_watch(void)
{
	return register_module_notifier(&notifier);
}

void op_modules_unwatch(void)
{
	struct notice *notice, *next;

	unregister_module_notifier(&notifier);
	list_for_each_entry_safe(notice, next, &notices, link)
		drop_notice(notice);
	missed_since_ns = 0;
}

static bool send_notice(struct notice *notice, u64 **out, const u64 *end)
{
	while (notice->sent < notice->size) {
		const u64 *record = notice->words + notice->sent;
		size_t words = record[1] == OP_CODE_MULTI
				       ? OP_MULTI_HEAD_WORDS + OP_MULTI_WORDS(record[2])
				       : LOADED_CODE_WORDS;

		if (words > end - *out)
			return false;
		memcpy(*out, record, words * sizeof(u64));
		*out += words;
		notice->sent += words;
	}
	return true;
}

static bool drain_locked(u64 **out, const u64 *end)
{
	/* After a missed notice no module's range can be trusted. */
	const struct op_module everything = { missed_since_ns, 0, U64_MAX };
	struct notice *notice, *next;

	list_for_each_entry_safe(notice, next, &notices, link) {
		if (!send_notice(notice, out, end))
			return false;
		drop_notice(notice);
	}
	if (!missed_since_ns)
		return true;
	if (end - *out < UNLOAD_WORDS)
		return false;
	*out = op_put_multi(*out, OP_SUB_MODULE_UNLOAD, &everything, sizeof(everything), NULL);
	missed_since_ns = 0;
	return true;
}

bool op_modules_drain(u64 **out, const u64 *end)
{
	bool done;

	mutex_lock(&lock);
	done = drain_locked(out, end);
	mutex_unlock(&lock);
	return done;
}

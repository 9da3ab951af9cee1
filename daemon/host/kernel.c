// SPDX-License-Identifier: GPL-2.0-or-later
/* Learns the layout and symbols of the running kernel and its modules, once for each boot. */
#include <inttypes.h>
#include <limits.h>

#include "daemon/host/host.h"
#include "daemon/messages.h"
#include "libsym/elf/build_id.h"
#include "libsym/symbol_list.h"
#include "libutil/file.h"

#define MAX_PROC_BYTES (256 << 20)
#define MEMO_PART "text"

/* What one load of one text came to. It has no address, and never leaves the machine's boot. */
struct memo {
	struct digest symbols;
	u64 size;
};

/* "" if there is none. NULL when out of memory. */
static char *read_build_id(const char *module)
{
	AUTO_FREE char *notes = NULL;
	char path[PATH_MAX] = "/sys/kernel/notes";
	char *hex;
	size_t size;

	if (module)
		snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", module);
	if (read_file(AT_FDCWD, path, 1 << 20, &notes, &size) ||
	    sym_build_id_of_notes(notes, size, &hex))
		return strdup("");
	return hex;
}

int host_check_vmlinux(const struct settings *settings, struct error *error)
{
	AUTO_FREE char *running = NULL;
	AUTO_FREE char *given = NULL;
	int ret;

	if (!settings->vmlinux)
		return 0;
	ret = sym_build_id(settings->vmlinux, &given, error);
	if (ret && ret != -ENODATA)
		return error_set(error, ret, "%s; name an uncompressed vmlinux, or use kallsyms",
				 error->text);
	running = read_build_id(NULL);
	if (running && strcmp(running, given ?: "") != 0)
		return error_set(
			error, EINVAL,
			"%s is not the running kernel (build id %s, not %s); name the right vmlinux, or use kallsyms",
			settings->vmlinux, given ?: "none", *running ? running : "none");
	return 0;
}

static int enter(struct host *host, const struct db_image *description, u64 start, u64 size,
		 u64 time_ns)
{
	CLEANUP(image_unrefp) struct image *image = image_create(description);

	return image ? kernel_map_load(&host->kernel, image, start, size, time_ns) : -ENOMEM;
}

static struct db_identity save_symbols(struct host *host, const char *name,
				       struct symbol_list *list)
{
	struct db_identity identity = { .state = DB_UNREADABLE };
	AUTO_BLOB struct blob content = { 0 };
	int ret;

	if (!list->symbols.count ||
	    symbol_list_build(&content, list->symbols.items, list->symbols.count))
		return identity;
	ret = host_save_image(host, content.data, content.size, &identity.digest);
	if (ret)
		log_line("cannot save the symbols of %s: %s", name, strerror(-ret));
	identity.state = DB_IDENTIFIED;
	return identity;
}

int host_add_kernel_text(struct host *host, const struct db_image *description, u64 start, u64 size,
			 u64 time_ns, struct symbol_list *list)
{
	struct db_image named = *description;

	if (host->settings->no_vmlinux)
		return 0;
	named.identity = save_symbols(host, named.name, list);
	return enter(host, &named, start, size, time_ns);
}

/* Names this load: sysfs gives a module's folder a new inode each time. */
static struct digest memo_key(const struct host *host, const struct kernel_text *text)
{
	struct stat folder = { 0 };
	char key[PATH_MAX];

	snprintf(key, sizeof(key), "/sys/module/%s", text->module ?: "");
	stat(key, &folder);
	snprintf(key, sizeof(key), "%s %s %ju", host->boot_id, text->module ?: "",
		 (uintmax_t)folder.st_ino);
	return digest_of(key, strlen(key));
}

static bool read_memo(const struct host *host, const struct kernel_text *text, struct memo *memo)
{
	struct digest key = memo_key(host, text);
	AUTO_CLOSE int fd =
		image_cache_open_part(host->cache, &key, MEMO_PART, O_RDONLY, CACHE_PRIVATE);

	return fd >= 0 && read(fd, memo, sizeof(*memo)) == sizeof(*memo) &&
	       image_cache_has_part(host->cache, &key, MEMO_PART);
}

static bool recall(const struct host *host, const struct kernel_text *text, struct memo *memo)
{
	return read_memo(host, text, memo) &&
	       (!memo->size || image_cache_has(host->cache, &memo->symbols));
}

static void capture_text(struct capture *capture, const struct db_image *image,
			 const struct kernel_text *text)
{
	struct capture_text record = { .kind = image->kind,
				       .start = text->start,
				       .size = text->size };

	if (!capture)
		return;
	vec_for_each(listed, &text->list.symbols) {
		const struct op_symbol symbol = { listed->offset, listed->size, listed->global };

		capture_record(capture, OP_SUB_SYMBOL, &symbol, sizeof(symbol), listed->name,
			       strlen(listed->name) + 1);
	}
	snprintf(record.build_id, sizeof(record.build_id), "%s", image->build_id);
	capture_record(capture, CAPTURE_KERNEL_TEXT, &record, sizeof(record), image->name,
		       strlen(image->name) + 1);
}

/* With @parsed, @text has its symbols; without, it has a memo. */
static int learn_text(struct host *host, struct kernel_text *text, bool parsed, u64 time_ns)
{
	AUTO_FREE char *build_id = read_build_id(text->module);
	struct db_image image = {
		.kind = text->module ? DB_IMAGE_MODULE : DB_IMAGE_KERNEL,
		.name = text->module ?: host->settings->vmlinux ?: "kallsyms",
		.build_id = build_id ?: "",
	};
	struct digest key = memo_key(host, text);
	struct memo memo = { 0 };

	if (parsed) {
		image.identity = save_symbols(host, image.name, &text->list);
		memo = (struct memo){ image.identity.digest, text->size };
		if (text->start)
			image_cache_put_part(host->cache, &key, MEMO_PART, &memo, sizeof(memo),
					     CACHE_SHARED);
	} else if (recall(host, text, &memo)) {
		image.identity = (struct db_identity){ DB_IDENTIFIED, memo.symbols };
		text->size = memo.size;
	} else {
		return 0;
	}

	if (image.identity.state == DB_IDENTIFIED && text->size)
		backup_hold_symbols(host->backup, &image.identity.digest);
	/* For a kernel without kallsyms: reports then take the names from the vmlinux. */
	if (!text->module && !text->size && host->settings->kernel_end) {
		text->start = host->settings->kernel_start;
		text->size = host->settings->kernel_end - text->start;
		image.identity.state = DB_UNREADABLE;
	}
	/* Entering the core again would free an image that the caller's frames may point to. */
	if (!text->size || (!text->module && host->kernel.core.image))
		return 0;
	capture_text(host->capture, &image, text);
	return enter(host, &image, text->start, text->size, time_ns);
}

static int list_texts(const struct host *host, struct kernel_texts *texts, char **modules)
{
	AUTO_FCLOSE FILE *kallsyms = NULL;
	struct kernel_text core = { .start = host->kernel.core.start };

	if (!core.start) {
		kallsyms = fopen("/proc/kallsyms", "re");
		core.start = kallsyms ? kallsyms_find_start(kallsyms) : 0;
	}
	if (vec_push(&texts->all, core))
		return -ENOMEM;
	/* A kernel without modules has no such file. */
	if (read_file(AT_FDCWD, "/proc/modules", MAX_PROC_BYTES, modules, NULL))
		return 0;
	return kallsyms_parse_modules(texts, *modules);
}

static bool recalls_all(const struct host *host, const struct kernel_texts *texts)
{
	struct memo memo;

	vec_for_each(text, &texts->all)
		if (!text->start || !recall(host, text, &memo))
			return false;
	return true;
}

bool host_lacks_kernel_symbols(const struct host *host)
{
	CLEANUP(kernel_texts_free) struct kernel_texts texts = { 0 };
	AUTO_FREE char *modules = NULL;

	return !list_texts(host, &texts, &modules) && texts.all.items[0].start &&
	       !recalls_all(host, &texts);
}

static int mark_text(const struct host *host, const char *module, struct map *needed)
{
	const struct kernel_text text = { .module = module };
	struct digest key = memo_key(host, &text);
	struct memo memo;

	if (!read_memo(host, &text, &memo))
		return 0;
	return image_cache_mark(needed, &key, CACHE_HANDY)
		       ?: image_cache_mark(needed, &memo.symbols, CACHE_HANDY);
}

int host_mark_kernel_symbols(const struct host *host, struct map *needed)
{
	AUTO_FREE char *modules = NULL;
	int ret = mark_text(host, NULL, needed);

	if (read_file(AT_FDCWD, "/proc/modules", MAX_PROC_BYTES, &modules, NULL))
		return ret;
	for (char *rest = modules, *line; !ret && (line = strsep(&rest, "\n")) && *line;)
		ret = mark_text(host, strsep(&line, " "), needed);
	return ret;
}

int host_learn_kernel(struct host *host, u64 time_ns)
{
	CLEANUP(kernel_texts_free) struct kernel_texts texts = { 0 };
	AUTO_FREE char *kallsyms = NULL;
	AUTO_FREE char *modules = NULL;
	bool parse;
	int ret;

	if (host->settings->no_vmlinux)
		return 0;
	ret = list_texts(host, &texts, &modules);
	if (ret)
		return ret;
	if (!texts.all.items[0].start && !host->settings->kernel_end)
		log_line(
			"/proc/kallsyms is missing or hides its addresses, so kernel code will have no names; lower kernel.kptr_restrict, or give --vmlinux and --kernel-range");
	parse = host->capture || !recalls_all(host, &texts);
	if (parse) {
		if (texts.all.items[0].start)
			ret = read_file(AT_FDCWD, "/proc/kallsyms", MAX_PROC_BYTES, &kallsyms,
					NULL);
		ret = ret ?: kallsyms_parse_symbols(&texts, kallsyms);
	}
	vec_for_each(text, &texts.all)
		ret = ret ?: learn_text(host, text, parse, time_ns);
	return ret;
}

void host_save_kernel_symbols(int session_dirfd)
{
	static const struct settings defaults;
	CLEANUP(host_free) struct host host;

	if (!host_init(&host, &defaults, session_dirfd, NULL))
		host_learn_kernel(&host, 0);
}

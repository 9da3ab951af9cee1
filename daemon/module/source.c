// SPDX-License-Identifier: GPL-2.0-or-later
/* The source that reads the driver. */
#include "daemon/source.h"
#include "daemon/messages.h"
#include "daemon/module/decoder.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define MOUNT "/dev/oprofile/"

struct module_source {
	struct source source;
	struct capture *capture;
	struct decoder *decoder;
	struct uploader uploader;
	size_t size;
	__u64 words[];
};

static int read_control(const char *path, u64 *value)
{
	AUTO_FREE char *text = NULL;
	int ret = read_file(AT_FDCWD, path, 64, &text, NULL);

	if (ret)
		return ret;
	text[strcspn(text, "\n")] = '\0';
	return parse_u64(text, 10, value);
}

static int enable(struct source *source UNUSED, bool on, struct error *error)
{
	AUTO_CLOSE int fd = open(MOUNT "enable", O_WRONLY | O_CLOEXEC);
	int ret = fd < 0 ? -errno : write_all(fd, on ? "1" : "0", 1);
	AUTO_FREE char *refusal = NULL;

	if (!ret)
		return 0;
	if (on && !read_file(AT_FDCWD, MOUNT "error", 4096, &refusal, NULL) && *refusal)
		return error_set(error, ret, "cannot sample %.*s", (int)strcspn(refusal, "\n"),
				 refusal);
	return error_errno(error, ret, "cannot write to " MOUNT "enable");
}

static void prepare(struct source *source)
{
	u64 depth;

	if (!read_control(MOUNT "backtrace_depth", &depth) && depth)
		uploader_preload(&((struct module_source *)source)->uploader);
}

static bool is_enabled(struct source *source UNUSED)
{
	u64 value;

	return !read_control(MOUNT "enable", &value) && value;
}

/* Reads one round. The driver ends a read there, and says EAGAIN for an empty one. */
static int read_round(struct module_source *module, struct error *error)
{
	u64 rounds = decoder_rounds(module->decoder).all;

	while (decoder_rounds(module->decoder).all == rounds) {
		ssize_t got =
			TEMP_FAILURE_RETRY(read(module->source.fd, module->words, module->size));
		size_t count, used;
		int ret;

		if (got < 0)
			return errno == EAGAIN
				       ? 0
				       : error_errno(error, errno, "cannot read " MOUNT "buffer");
		count = got / sizeof(u64);
		ret = decoder_feed(module->decoder, module->words, count, &used, error);
		/* Afterwards, so that what decoding found out comes first in the capture. */
		capture_stream(module->capture, module->words, count);
		if (ret || used != count)
			return error_set(
				error, EBADMSG,
				"cannot decode the driver's stream (%s); load the module that came with this daemon",
				ret ? error->text : "a record is cut short");
	}
	return 0;
}

/* Rounds are always read to their end, so the next one begins after this call did. */
static int drain(struct source *source, bool everything UNUSED, struct error *error)
{
	struct module_source *module = (struct module_source *)source;
	u64 dumps = decoder_rounds(module->decoder).dumped;

	return read_round(module, error) ?: decoder_rounds(module->decoder).dumped != dumps;
}

static void close_source(struct source *source)
{
	decoder_destroy(((struct module_source *)source)->decoder);
	uploader_free(&((struct module_source *)source)->uploader);
	closep(&source->fd);
	free(source);
}

static int explain(int code, struct error *error)
{
	static const struct {
		int code;
		const char *text;
	} causes[] = {
		{ ENOENT, "oprofilefs is not mounted there; run 'opcontrol --init'" },
		{ EPERM,
		  "that needs root or CAP_PERFMON, and a kernel that is not in confidentiality lockdown" },
		{ EBUSY, "another process is reading it; 'opcontrol --deinit' ends that process" },
		{ EINVAL,
		  "buffer_watershed is not below buffer_size; lower it with --buffer-watershed" },
		{ ENOMEM,
		  "there is no memory for its buffers; lower --cpu-buffer-size or --buffer-size" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (causes[i].code == abs(code))
			return error_set(error, code, "cannot open " MOUNT "buffer: %s",
					 causes[i].text);
	return error_errno(error, code, "cannot open " MOUNT "buffer");
}

int module_source_open(struct source **source, const struct services *services,
		       const struct given_events *given, struct error *error)
{
	static const struct source_ops ops = { enable,	     is_enabled, drain,
					       close_source, prepare,	 NULL };
	AUTO_CLOSE int fd = open(MOUNT "buffer", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	AUTO_FREE struct module_source *module = NULL;
	u64 words = 0;
	int ret = fd < 0 ? -errno : read_control(MOUNT "buffer_size", &words);

	if (ret)
		return explain(ret, error);
	/* With the buffer open, the driver tells of every module that comes or goes from here on.
	 */
	ret = host_learn_kernel(services->host, 0);
	if (ret)
		return error_errno(error, ret, "cannot read the kernel's symbols");

	module = malloc(sizeof(*module) + words * sizeof(u64));
	if (module)
		module->decoder = decoder_create(services, &module->uploader, given);
	if (!module || !module->decoder)
		return explain(ENOMEM, error);
	module->uploader = (struct uploader){ .host = services->host,
					      .jobs = services->jobs,
					      .buffer_fd = fd };
	module->source = (struct source){ .ops = &ops, .name = "module", .fd = TAKE_FD(fd) };
	module->capture = services->host->capture;
	module->size = words * sizeof(u64);
	*source = &TAKE_PTR(module)->source;
	return 0;
}

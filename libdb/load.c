// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads and checks an epoch's file, which a writer may be changing. */
#include "libdb/load.h"

#include <inttypes.h>

#include "libdb/folder.h"
#include "libdb/record.h"
#include "libdb/sealed.h"
#include "libutil/file.h"

#define CHUNK_WORDS 2048

/* zstd makes nothing much larger, and a writer reserves no more than DB_MAX_EPOCH_SIZE. */
#define MAX_FILE_SIZE (DB_MAX_EPOCH_SIZE + DB_MAX_EPOCH_SIZE / 16)

/* Returns the bytes read, which are fewer than @size only at the end of the file. */
static ssize_t read_at(int fd, void *data, size_t size, size_t offset)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, (u8 *)data + done, size - done, (off_t)(offset + done)));

		if (got < 0)
			return -errno;
		if (!got)
			break;
		done += got;
	}
	return (ssize_t)done;
}

static u64 median(u64 a, u64 b, u64 c)
{
	return MAX(MIN(a, b), MIN(MAX(a, b), c));
}

/*
 * Like read_at(), for words that change meanwhile. A mapping would turn a file that shrinks into
 * SIGBUS, but read() may copy a word piecemeal, and so catch a count in the middle of a carry.
 * Live words move one way only, so the median of three readings outvotes a torn one.
 */
static ssize_t read_steady(int fd, le64 *words, size_t size, size_t offset)
{
	le64 copies[3][CHUNK_WORDS];
	size_t done = 0;

	while (done < size) {
		size_t wanted = MIN(size - done, sizeof(copies[0])), whole = wanted;

		for (size_t i = 0; i < ARRAY_SIZE(copies); i++) {
			ssize_t got = read_at(fd, copies[i], whole, offset + done);

			if (got < 0)
				return got;
			whole = got / WORD * WORD;
		}
		for (size_t i = 0; i < whole / WORD; i++)
			*words++ = htole64(median(le64toh(copies[0][i]), le64toh(copies[1][i]),
						  le64toh(copies[2][i])));
		done += whole;
		if (whole < wanted)
			break;
	}
	/* Pairs with log_publish(): the records are read after the length that covers them. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return (ssize_t)done;
}

static int check_header(const struct epoch_header *header, u64 sequence, struct error *error)
{
	u32 version = le32toh(header->version), form = le32toh(header->form);

	if (memcmp(header->magic, EPOCH_MAGIC, sizeof(header->magic)) != 0)
		return error_set(error, EBADMSG, "it does not begin as an epoch does");
	if (version > EPOCH_VERSION)
		return error_set(
			error, ENOTSUP,
			"it has format version %u, and this OProfile reads up to %u; use a newer OProfile",
			version, EPOCH_VERSION);
	if (!version || (form != FORM_OPEN && form != FORM_SEALED) ||
	    le64toh(header->check) != header_check(header))
		return error_set(error, EBADMSG, "its header does not match its checksum");
	if (le64toh(header->sequence) != sequence)
		return error_set(error, EBADMSG, "it holds epoch %" PRIu64 " under another name",
				 le64toh(header->sequence));
	return 0;
}

int epoch_file_refresh(struct epoch_file *file, u64 sequence, struct error *error)
{
	le64 words[sizeof(file->header) / WORD];
	ssize_t got = read_at(file->fd, &file->header, sizeof(file->header), 0);

	if (got == sizeof(words) && le32toh(file->header.form) == FORM_SEALED)
		return check_header(&file->header, sequence, error);
	got = read_steady(file->fd, words, sizeof(words), 0);
	if (got < 0)
		return (int)got;
	if (got < (ssize_t)sizeof(words))
		return error_set(error, EBADMSG, "it ends within its header");
	memcpy(&file->header, words, sizeof(words));
	return check_header(&file->header, sequence, error);
}

int epoch_file_open(struct epoch_file *file, int dirfd, u64 sequence, struct error *error)
{
	struct stat status;

	/* O_NONBLOCK, or a FIFO would hang the reader. */
	file->fd = openat(dirfd, epoch_name(sequence, EPOCH_SUFFIX).text,
			  O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (file->fd < 0 && errno == ELOOP)
		return error_set(error, EBADMSG, "it is a symbolic link");
	if (file->fd < 0 || fstat(file->fd, &status))
		return negative_errno(errno);
	if (!S_ISREG(status.st_mode))
		return error_set(error, EBADMSG, "it is not a regular file");
	return epoch_file_refresh(file, sequence, error);
}

void epoch_file_span(const struct epoch_file *file, u64 *first_ns, u64 *last_ns)
{
	/* The writer sets one end of a new span before the other. */
	*first_ns = le64toh(file->header.first_ns ?: file->header.last_ns);
	*last_ns = MAX(le64toh(file->header.last_ns), *first_ns);
}

static int load_open(const struct epoch_file *file, size_t file_size, struct db_epoch *epoch,
		     struct error *error)
{
	u64 synced = le64toh(file->header.synced);
	size_t size = MIN(MAX(le64toh(file->header.used), synced), file_size);
	ssize_t got;

	if (synced > file_size)
		return error_set(error, EBADMSG, "it has %zu of the %" PRIu64 " bytes written",
				 file_size, synced);
	epoch->storage = malloc(size + 1);
	if (!epoch->storage)
		return -ENOMEM;
	got = read_steady(file->fd, epoch->storage, size, 0);
	return got < 0 ? (int)got : records_decode(epoch, epoch->storage, got, synced, error);
}

static int load_sealed(const struct epoch_file *file, size_t file_size, struct db_epoch *epoch,
		       struct error *error)
{
	AUTO_FREE void *body = malloc(file_size + 1);
	ssize_t got = body ? read_at(file->fd, body, file_size, sizeof(file->header)) : -ENOMEM;

	return got < 0 ? (int)got : sealed_decode(epoch, &file->header, body, got, error);
}

static int check_nodes(const struct db_epoch *epoch, struct error *error)
{
	AUTO_FREE u16 *depths = calloc(epoch->nodes.count + 1, sizeof(*depths));

	if (!depths)
		return -ENOMEM;
	for (size_t i = 0; i < epoch->nodes.count; i++) {
		const struct db_node *node = &epoch->nodes.items[i];
		bool outermost = node->parent == DB_NO_PARENT;

		if (node->image >= epoch->images.count || (!outermost && node->parent >= i))
			return error_set(error, EBADMSG, "node %zu refers to nothing", i);
		depths[i] = outermost ? 1 : depths[node->parent] + 1;
		if (depths[i] > DB_MAX_FRAMES)
			return error_set(error, EBADMSG, "a stack has more than %d frames",
					 DB_MAX_FRAMES);
	}
	return 0;
}

static int check_counts(struct db_epoch *epoch, struct error *error)
{
	vec_for_each(count, &epoch->counts)
		if (!count->count || count->context >= epoch->contexts.count ||
		    count->event >= epoch->events.count || count->node >= epoch->nodes.count)
			return error_set(error, EBADMSG, "a count is 0 or refers to nothing");
	vec_for_each(tally, &epoch->tallies)
		if (!tally->count)
			return error_set(error, EBADMSG, "a tally is 0");
	return 0;
}

static void replace_unknown_values(struct db_epoch *epoch)
{
	vec_for_each(image, &epoch->images) {
		if (image->kind > DB_IMAGE_UNSEEN)
			image->kind = DB_IMAGE_UNKNOWN;
		if (image->identity.state > DB_UNNAMED)
			image->identity.state = DB_UNREADABLE;
	}
	vec_for_each(event, &epoch->events)
		if (event->role > DB_ARCS)
			event->role = DB_DERIVED;
	vec_for_each(count, &epoch->counts)
		if (count->end > DB_END_NO_RULE)
			count->end = DB_END_UNKNOWN;
}

int epoch_file_load(const struct epoch_file *file, struct db_epoch **result, struct error *error)
{
	CLEANUP(db_epoch_freep) struct db_epoch *epoch = calloc(1, sizeof(*epoch));
	struct stat status;
	int ret;

	if (!epoch)
		return -ENOMEM;
	/* After the header was read, so that the size covers all that the header does. */
	if (fstat(file->fd, &status))
		return negative_errno(errno);
	if (status.st_size > MAX_FILE_SIZE)
		return error_set(error, EBADMSG, "it is larger than the limit of %u MiB",
				 DB_MAX_EPOCH_SIZE >> 20);
	epoch->sequence = le64toh(file->header.sequence);
	epoch->absorbed = header_last_sequence(&file->header) - epoch->sequence;
	epoch->sealed = le32toh(file->header.form) == FORM_SEALED;
	epoch_file_span(file, &epoch->first_ns, &epoch->last_ns);
	ret = (epoch->sealed ? load_sealed : load_open)(file, status.st_size, epoch, error);
	if (!ret)
		ret = check_nodes(epoch, error) ?: check_counts(epoch, error);
	if (ret)
		return ret;
	replace_unknown_values(epoch);
	*result = TAKE_PTR(epoch);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Subtracts what was handed out from an epoch, and holds back what is about to get a name.
 *
 * Sealing renumbers an epoch's rows, but it makes a new file. The one that we hold keeps its rows
 * in order, and ends with the same samples, so the sealed form of a followed epoch is never read.
 */
#include "libquery/live/epoch.h"

#include <fcntl.h>

#include "libquery/intern.h"
#include "libquery/resolver.h"
#include "libsym/jit/jit.h"
#include "libutil/clock.h"

/* How long a sample waits for a JIT compiler to list its code, and for the image worker. */
#define JIT_PATIENCE_NS (2 * NSEC_PER_SEC)
#define IDENTITY_PATIENCE_NS (5 * NSEC_PER_SEC)

/* From a generation's end until its last samples, and any reuse during it, have been saved. */
#define GENERATION_LAG_NS (300 * NSEC_PER_MSEC)

/*
 * Counts change in place, and the header shows it only at the end of the recorder's round, and not
 * for losses. So an epoch that seems unchanged is read again too, at intervals that double.
 */
#define FIRST_RECHECK_NS (50 * NSEC_PER_MSEC)
#define LAST_RECHECK_NS (30 * NSEC_PER_SEC)

/* In the order of how long they last. */
enum wait {
	UNJUDGED,
	NO_WAIT,
	WAIT_FOR_JIT,
	WAIT_FOR_IDENTITY,
};

struct reading {
	struct followed_epoch *followed;
	const struct follow_pass *pass;
	struct db_epoch *epoch;
	u8 *images, *nodes; /* an enum wait for each */
	bool selected;	    /* by time */
	bool out_of_memory;
};

static void reading_clear(struct reading *reading)
{
	db_epoch_free(reading->epoch);
	free(reading->images);
	free(reading->nodes);
}

static u64 jit_size(const struct image_cache *cache, const struct digest *process)
{
	u64 size = jit_get_exec(cache, process);

	for (size_t i = 0; i < NR_JIT_FORMATS; i++) {
		AUTO_CLOSE int fd = image_cache_open_part(cache, process, jit_log_parts[i],
							  O_RDONLY, CACHE_PRIVATE);

		size += fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
	}
	return size;
}

static void refresh_jit_names(struct reading *reading, const struct db_image *image)
{
	struct resolver *resolver = reading->pass->profile->resolver;
	const struct digest *process = &image->identity.digest;
	u64 *known =
		intern_object(reading->pass->jit_sizes, process, sizeof(*process), sizeof(u64));
	u64 size = jit_size(resolver->search.cache, process);

	if (!known || TAKE_AND_SET(*known, size) != size)
		resolver_forget_generated(resolver, image);
}

static bool is_generated(const struct db_image *image)
{
	return image->kind == DB_IMAGE_ANON && image->identity.state == DB_IDENTIFIED;
}

/* A time from another boot counts as long ago, whichever side of now it lies on. */
static bool may_get_names(const struct reading *reading, const struct db_image *image)
{
	return reading->pass->recording && is_generated(image) &&
	       reading->pass->now_ns - image->last_ns + JIT_PATIENCE_NS < 2 * JIT_PATIENCE_NS;
}

static enum wait judge_image(struct reading *reading, const struct db_image *image)
{
	u64 end_ns = image->first_ns - image->first_ns % JIT_GENERATION_NS + JIT_GENERATION_NS;

	if (is_generated(image))
		refresh_jit_names(reading, image);
	/* An address is named by its whole generation, so until that ends its name can change. */
	if (may_get_names(reading, image) && reading->pass->now_ns < end_ns + GENERATION_LAG_NS)
		return WAIT_FOR_JIT;
	if (image->identity.state == DB_PENDING && !db_kind_has_no_code(image->kind) &&
	    reading->pass->recording && !reading->followed->final)
		return WAIT_FOR_IDENTITY;
	return NO_WAIT;
}

static enum wait judge_frame(struct reading *reading, const struct db_node *node)
{
	const struct db_image *image = &reading->epoch->images.items[node->image];
	struct resolver *resolver = reading->pass->profile->resolver;
	const struct profile_symbol *symbol;
	struct source *source;

	if (!reading->images[node->image])
		reading->images[node->image] = judge_image(reading, image);
	if (reading->images[node->image] != NO_WAIT || !may_get_names(reading, image))
		return reading->images[node->image];
	source = resolver_source(resolver, image);
	symbol = source ? resolver_symbol(resolver, source, image, node->offset) : NULL;
	reading->out_of_memory |= !symbol;
	return symbol && symbol->naming == NAMING_ANON ? WAIT_FOR_JIT : NO_WAIT;
}

/* The longest wait of any frame that the profile will show. */
static enum wait judge_stack(struct reading *reading, const struct db_count *count)
{
	const struct db_node *nodes = reading->epoch->nodes.items;
	u32 unjudged[DB_MAX_FRAMES], index = count->node;
	enum wait wait = NO_WAIT;
	size_t depth = 0;

	if (reading->pass->profile->query->detail != PROFILE_STACKS)
		return judge_frame(reading, &nodes[index]);
	for (; index != DB_NO_PARENT && !reading->nodes[index]; index = nodes[index].parent)
		unjudged[depth++] = index;
	if (index != DB_NO_PARENT)
		wait = reading->nodes[index];
	while (depth--) {
		enum wait own = judge_frame(reading, &nodes[unjudged[depth]]);

		wait = MAX(wait, own);
		reading->nodes[unjudged[depth]] = wait;
	}
	return wait;
}

/* Returns how many of the row's samples go out now. */
static u64 advance(struct reading *reading, struct count_progress *progress,
		   const struct db_count *row)
{
	u64 before = progress->row.count, now = reading->pass->now_ns;
	enum wait wait;

	if (row->count <= before)
		return 0;
	wait = reading->selected ? judge_stack(reading, row) : NO_WAIT;
	if (wait == NO_WAIT)
		progress->row.count = row->count;
	else if (progress->waiting > before && now >= progress->due_ns)
		progress->row.count = progress->waiting;
	if (progress->waiting <= progress->row.count) {
		progress->waiting = row->count;
		progress->due_ns =
			now + (wait == WAIT_FOR_JIT ? JIT_PATIENCE_NS : IDENTITY_PATIENCE_NS);
	}
	reading->followed->holds_back |= progress->row.count < row->count;
	return progress->row.count - before;
}

static bool is_same_row(const struct db_count *a, const struct db_count *b)
{
	return a->context == b->context && a->event == b->event && a->node == b->node &&
	       a->end == b->end;
}

/* The rows of the last read are among this one's, in order; one that was 0 then is new between. */
static int subtract_counts(struct reading *reading)
{
	progress_list *before = &reading->followed->counts, after = { 0 };
	struct db_epoch *epoch = reading->epoch;
	size_t matched = 0, kept = 0;

	if (vec_reserve(&after, epoch->counts.count + 1))
		return -ENOMEM;
	vec_for_each(row, &epoch->counts) {
		struct count_progress *progress = &after.items[after.count++];

		if (matched < before->count && is_same_row(&before->items[matched].row, row))
			*progress = before->items[matched++];
		else
			*progress = (struct count_progress){
				{ row->context, row->event, row->node, row->end, 0 }, 0, 0
			};
		row->count = advance(reading, progress, row);
		if (row->count)
			epoch->counts.items[kept++] = *row;
	}
	epoch->counts.count = kept;
	free(before->items);
	*before = after;
	return reading->out_of_memory ? -ENOMEM : 0;
}

static int subtract_tallies(struct reading *reading)
{
	struct db_epoch *epoch = reading->epoch;
	size_t kept = 0;

	vec_for_each(tally, &epoch->tallies) {
		u64 *given = intern_object(&reading->followed->tallies, tally->name,
					   strlen(tally->name), sizeof(*given));

		if (!given)
			return -ENOMEM;
		tally->count -= MIN(tally->count, *given);
		*given += tally->count;
		if (tally->count)
			epoch->tallies.items[kept++] = *tally;
	}
	epoch->tallies.count = kept;
	return 0;
}

/* A sealed epoch is chosen as a report chooses it. An open one has no middle yet. */
static bool is_selected(const struct followed_epoch *followed, const struct follow_pass *pass,
			struct span *span)
{
	const struct profile_query *query = pass->profile->query;
	struct span range = { query->since_ns, query->until_ns ?: UINT64_MAX };

	epoch_file_span(&followed->file, &span->first_ns, &span->last_ns);
	span->first_ns = MAX(span->first_ns, followed->read_up_to_ns);
	if (pass->skipping || (!query->since_ns && !query->until_ns))
		return !pass->skipping;
	if (le32toh(followed->file.header.form) == FORM_SEALED)
		return span_holds_middle(range, *span);
	return span_touches(range, *span);
}

/* A word that changes meanwhile can be torn, so two readings must agree. */
static int read_header(struct epoch_file *file, struct epoch_header *header)
{
	struct epoch_header earlier;

	*header = file->header;
	do {
		earlier = *header;
		errno = 0;
		if (pread(file->fd, header, sizeof(*header), 0) != sizeof(*header))
			return errno ? -errno : -EBADMSG;
	} while (memcmp(&earlier, header, sizeof(earlier)) != 0);
	/* Pairs with log_publish(). */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return 0;
}

/* Returns whether there can be anything new, or an error. */
static int look(struct followed_epoch *followed, const struct follow_pass *pass)
{
	struct epoch_header header;
	int ret = read_header(&followed->file, &header);

	if (ret)
		return ret;
	/* After the clock was set back, the header stands still. */
	if (!followed->changed_ns || memcmp(&header, &followed->file.header, sizeof(header)) != 0 ||
	    (pass->recording && le64toh(header.last_ns) > clock_ns(CLOCK_REALTIME))) {
		followed->file.header = header;
		followed->changed_ns = pass->now_ns;
		followed->recheck_ns = 0;
	}
	return pass->now_ns >= followed->recheck_ns || pass->skipping ||
	       (followed->final && !followed->holds_back) ||
	       (followed->holds_back && !pass->recording);
}

static void plan_recheck(struct followed_epoch *followed, u64 now)
{
	u64 quiet_ns = followed->holds_back ? 0 : now - followed->changed_ns;

	followed->recheck_ns = now + MIN(MAX(quiet_ns, FIRST_RECHECK_NS), LAST_RECHECK_NS);
}

static int take_increment(struct reading *reading, struct span span)
{
	struct followed_epoch *followed = reading->followed;
	struct profile *profile = reading->pass->profile;
	struct db_epoch *epoch = reading->epoch;

	reading->images = calloc(epoch->images.count + 1, 1);
	reading->nodes = calloc(epoch->nodes.count + 1, 1);
	if (!reading->images || !reading->nodes)
		return -ENOMEM;
	followed->has_content |= epoch->counts.count || epoch->tallies.count;
	followed->holds_back = false;
	profile->resolver->search =
		session_search(profile->sessions.items, &profile->query->search, epoch);
	if (subtract_counts(reading) || subtract_tallies(reading))
		return -ENOMEM;
	/* What is held back keeps its place in time. */
	if (!followed->holds_back)
		followed->read_up_to_ns = span.last_ns;
	plan_recheck(followed, reading->pass->now_ns);
	if (!reading->selected || (!epoch->counts.count && !epoch->tallies.count))
		return 0;
	epoch->first_ns = span.first_ns;
	return profile_add_epoch(profile, profile->sessions.items, epoch);
}

int followed_epoch_read(struct followed_epoch *followed, const struct follow_pass *pass,
			struct error *error)
{
	CLEANUP(reading_clear) struct reading reading = { .followed = followed, .pass = pass };
	struct span span;
	int ret = look(followed, pass);

	if (ret == -EBADMSG)
		return error_set(error, ret, "it ends within its header");
	if (ret <= 0)
		return ret;
	reading.selected = is_selected(followed, pass, &span);
	if (le32toh(followed->file.header.form) == FORM_SEALED && !reading.selected) {
		followed->has_content = true;
		followed->holds_back = false;
		return 0;
	}
	return epoch_file_load(&followed->file, &reading.epoch, error)
		       ?: take_increment(&reading, span);
}

void followed_epoch_close(struct followed_epoch *followed)
{
	epoch_file_close(&followed->file);
	vec_free(&followed->counts);
	map_clear(&followed->tallies, free);
}

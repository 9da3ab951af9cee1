// SPDX-License-Identifier: GPL-2.0-or-later
/* The recent versions of each file. A file that is sampled is looked at once in a round. */
#include "daemon/process/file_images.h"

#include <signal.h>

#include "daemon/perf/clocks.h"

#define MAX_HISTORIES 4096 /* then the table is emptied */
#define NR_VERSIONS 4	   /* older ones serve only samples that have waited */
#define MAX_RETRIES 4

/* For so long a quiet watch is taken at its word. It misses only a writer that is still at work. */
#define TRUST_NS (100 * NSEC_PER_MSEC)

/* A span of time in which a file had one content. */
struct version {
	u64 from_ns, until_ns;
	struct image *image; /* NULL until it is sampled */
	bool doubtful;	     /* as in struct content_claim */
	bool overwritten;    /* it is too late to read it */
};

struct history {
	struct content content;
	struct version versions[NR_VERSIONS]; /* the latest first; it ends with the last look */
	u64 opened_ns;			      /* the last look that went beyond the watch */
	u64 written_ns;			      /* the last write that was noticed, or 0 */
	struct image *unknown;		      /* for the samples between versions, or NULL */
};

/* A search for the image of one sample. */
struct search {
	struct files *files;
	struct history *history;
	struct mapped_file *file;
	const struct task *task;
	u64 time_ns;
	bool opened;
	int fd; /* once it has been opened: for the file, or -1 */
};

static void free_history(void *pointer)
{
	struct history *history = pointer;

	if (!history)
		return;
	for (size_t i = 0; i < NR_VERSIONS; i++)
		image_unref(history->versions[i].image);
	image_unref(history->unknown);
	content_free(&history->content);
	free(history);
}

void files_free(struct files *files)
{
	watches_free(&files->watches);
	map_clear(&files->histories, free_history);
}

/* NULL when out of memory. */
static struct history *history_of(struct files *files, const struct mapped_file *file)
{
	const struct {
		u64 kind, device, inode, generation;
		struct digest path;
	} key = { file->kind, file->device, file->inode, file->generation,
		  digest_of(file->path, strlen(file->path)) };
	struct map_entry *entry;

	if (files->histories.count >= MAX_HISTORIES)
		map_clear(&files->histories, free_history);
	entry = map_intern(&files->histories, &key, sizeof(key));
	if (entry && !entry->value)
		entry->value = calloc(1, sizeof(struct history));
	return entry ? entry->value : NULL;
}

/* Of a file that was never found, only the worker can tell anything. */
static bool was_found(const struct history *history)
{
	return history->content.state.inode || history->content.watch;
}

static bool was_missed(const struct image *image)
{
	return image &&
	       (image->db.identity.state == DB_GONE || image->db.identity.state == DB_CHANGED);
}

static void push_version(struct history *history, struct version version)
{
	struct version *versions = history->versions;

	image_unref(versions[NR_VERSIONS - 1].image);
	memmove(versions + 1, versions, (NR_VERSIONS - 1) * sizeof(*versions));
	versions[0] = version;
}

/* A file's stamp by the clock of samples, and no later than @now. */
static u64 stamp_time(u64 stamp_ns, u64 now)
{
	u64 real_now = perf_time_by(CLOCK_REALTIME, now);
	u64 age = real_now - MIN(stamp_ns, real_now);

	if (stamp_predates_clock(stamp_ns))
		return 0;
	return stamp_ns ? now - MIN(age, now) : now;
}

/* Ends the latest version, after a change. Stamps lag, so the next begins later than its stamp. */
static void note_change(struct history *history, enum content_change change, u64 now)
{
	u64 stamp = stamp_time(history->content.state.ctime_ns, now);
	struct version *versions = history->versions;
	u64 looked_ns = versions[0].until_ns;
	u64 from_ns;

	/* A stamp from the future, or from before the last look, does not date this change. */
	if (stamp == now || (looked_ns && stamp + perf_stamp_lag_ns() < looked_ns)) {
		change = change == CONTENT_WRITTEN_ONCE ? CONTENT_WRITTEN : change;
		stamp = now;
	}
	from_ns = MAX(MIN(stamp + perf_stamp_lag_ns(), now), looked_ns);
	for (size_t i = 0; i < NR_VERSIONS; i++) {
		versions[i].doubtful = true;
		versions[i].overwritten |= change != CONTENT_DOUBTFUL;
	}
	if (change == CONTENT_WRITTEN_ONCE)
		versions[0].until_ns = MAX(looked_ns, stamp - MIN(stamp, perf_stamp_lag_ns()));
	if (change == CONTENT_DOUBTFUL)
		push_version(history, (struct version){ looked_ns, from_ns, .doubtful = true });
	else if (looked_ns)
		history->written_ns = stamp;
	push_version(history, (struct version){ .from_ns = from_ns, .until_ns = now });
}

static void follow(struct search *search)
{
	if (search->fd < 0)
		search->fd = mapped_file_follow(search->file, search->task);
}

static bool is_worth_following(const struct search *search)
{
	if (was_found(search->history))
		return content_had_writer(&search->history->content);
	return !TAKE_AND_SET(search->file->followed, true);
}

/* A program cannot be written while it runs, so one moment of its life speaks for all. */
static void look_at_program(struct search *search)
{
	u64 from_ns = search->history->versions[0].from_ns, now;
	struct mapped_file *file = search->file;

	if (!file->is_program || from_ns <= MAX(file->mapped_ns, file->running_ns))
		return;
	now = perf_now();
	if (mapped_file_is_running(file, search->task->tid))
		file->running_ns = now;
}

/* Brings the latest version up to the present. */
static void look_closely(struct search *search)
{
	struct history *history = search->history;
	u64 before = perf_now();
	enum content_change change;

	if (TAKE_AND_SET(search->opened, true))
		return;
	history->opened_ns = before;
	search->fd = mapped_file_open(search->file, search->task->tid);
	if (search->fd < 0 && is_worth_following(search))
		follow(search);
	change = content_look(&history->content, &search->files->watches, search->fd);
	if (change != CONTENT_SAME)
		note_change(history, change, perf_now());
	else if (was_found(history))
		history->versions[0].until_ns = MAX(history->versions[0].until_ns, before);
	look_at_program(search);
}

/* The same, as cheaply as may be. */
static void look(struct search *search)
{
	struct history *history = search->history;
	u64 now = perf_now();

	if (now < history->opened_ns + TRUST_NS && content_is_quiet(&history->content))
		history->versions[0].until_ns = now;
	else
		look_closely(search);
}

void files_note_mapping(struct files *files, struct mapped_file *file, const struct task *task)
{
	struct search search = { files, history_of(files, file), file, task, .fd = -1 };

	if (search.history && file->inode && !was_found(search.history))
		look(&search);
	closep(&search.fd);
}

static struct image *create_image(const struct mapped_file *file, const struct file_state *state,
				  enum db_identity_state identity)
{
	return image_create(&(struct db_image){ .kind = file->kind,
						.name = file->path,
						.identity.state = identity,
						.inode = state->inode,
						.size = state->size,
						.mtime_ns = state->mtime_ns,
						.ctime_ns = state->ctime_ns });
}

static struct image *unknown_image(const struct search *search)
{
	struct history *history = search->history;

	if (!history->unknown)
		history->unknown = create_image(search->file, &(struct file_state){ 0 },
						search->file->inode ? DB_CHANGED : DB_UNREADABLE);
	return history->unknown;
}

/* Gives @version a new image, and has the worker identify it. */
static void submit(struct search *search, struct version *version)
{
	static const struct file_state no_state;
	const struct content *content = &search->history->content;
	const struct content_claim claim = { perf_time_by(CLOCK_REALTIME, version->from_ns),
					     version->doubtful };
	struct images *images = search->files->images;
	struct mapped_file *file = search->file;
	/* Reports take the file that has this state, if it is never identified. */
	bool exact = content->settled && !version->doubtful;
	struct worker_job job;

	image_unref(version->image);
	version->image = create_image(file, exact ? &content->state : &no_state, DB_PENDING);
	if (!version->image)
		return;
	file->asked_pid = search->task->process.tgid;
	follow(search);
	job = mapped_file_describe(file, search->task, &search->fd);
	job.sampled_ns = perf_time_by(CLOCK_REALTIME, search->time_ns) - perf_stamp_lag_ns();
	if (was_found(search->history))
		content_identify(content, claim, images, version->image, &job);
	else
		images_identify(images, version->image, &job);
}

/*
 * A file that could not be had through one process may be through another, while that lives. One
 * that changed as it was read may hold still for later samples.
 */
static bool deserves_retry(const struct search *search, const struct image *image)
{
	const struct mapped_file *file = search->file;
	u32 pid = search->task->process.tgid;

	if (!was_missed(image))
		return image_has_expired(image);
	if (file->retries >= MAX_RETRIES)
		return false;
	if (image->db.identity.state == DB_CHANGED)
		return true;
	return pid != file->asked_pid && (!kill((pid_t)pid, 0) || errno == EPERM);
}

/* The times, one of which a version has to span if it is to be the sample's. */
struct moments {
	u64 first_ns, last_ns;
};

/* An overlay's file that is written is first copied up, and a mapping stays with the original. */
static bool may_be_of_lower_layer(const struct search *search)
{
	const struct history *history = search->history;
	const struct file_state *state = &history->content.state;
	u64 mapped_ns = search->file->mapped_ns;

	if (!history->content.watch || !history->content.watch->layered)
		return false;
	return mapped_ns < history->written_ns ||
	       mapped_ns < stamp_time(state->birth_ns ?: state->ctime_ns, perf_now());
}

/* Of several, the best is one that has its image already, and the next best is the latest. */
static struct version *find_version(struct history *history, struct moments moments)
{
	struct version *best = NULL;

	for (struct version *version = history->versions; version < history->versions + NR_VERSIONS;
	     version++) {
		if (version->from_ns > moments.last_ns || version->until_ns < moments.first_ns ||
		    (version->overwritten && !version->image))
			continue;
		if (version->image && !was_missed(version->image))
			return version;
		best = best ?: version;
	}
	return best;
}

/* Such a mapping keeps the content that it began with, unless its own layer was written. */
static struct version *find_lower_version(const struct search *search)
{
	struct history *history = search->history;
	u64 mapped_ns = search->file->mapped_ns;
	bool copied_up = mapped_ns < stamp_time(history->content.state.birth_ns, perf_now());
	struct version *version = find_version(history, (struct moments){ mapped_ns, mapped_ns });

	if (version && version->overwritten && !copied_up && search->time_ns > version->until_ns)
		return NULL;
	return version;
}

static struct version *choose_version(const struct search *search)
{
	const struct mapped_file *file = search->file;
	struct moments moments = { search->time_ns, search->time_ns };

	if (file->is_program)
		moments =
			(struct moments){ file->mapped_ns, MAX(search->time_ns, file->running_ns) };
	else if (may_be_of_lower_layer(search))
		return find_lower_version(search);
	return find_version(search->history, moments);
}

static bool needs_job(const struct search *search, const struct version *version)
{
	return version && !version->overwritten &&
	       (!version->image || deserves_retry(search, version->image));
}

static void keep_image(struct mapped_file *file, struct image *image, u64 from_ns, u64 until_ns)
{
	image_unref(TAKE_AND_SET(file->image, image_ref(image)));
	file->from_ns = from_ns;
	file->until_ns = until_ns;
}

static void search_versions(struct search *search)
{
	struct mapped_file *file = search->file;
	u64 time_ns = search->time_ns;
	struct version *version;
	bool identified;

	if ((file->is_program ? file->mapped_ns : time_ns) > search->history->versions[0].until_ns)
		look(search);
	version = choose_version(search);
	if ((!version && file->is_program) || needs_job(search, version)) {
		look_closely(search);
		version = choose_version(search);
	}
	if (needs_job(search, version)) {
		file->retries += version->image != NULL;
		submit(search, version);
	}
	if (!version) {
		keep_image(file, unknown_image(search), time_ns, time_ns);
		return;
	}
	identified = version->image && version->image->db.identity.state == DB_IDENTIFIED;
	if (identified)
		file->retries = 0;
	if (identified && file->is_program)
		keep_image(file, version->image, 0, FOREVER);
	else
		keep_image(file, version->image, MIN(version->from_ns, time_ns),
			   MAX(version->until_ns, time_ns));
}

/* The worker goes by the file's times. Its answer is taken to hold while the file stays mapped. */
static void search_blindly(struct search *search)
{
	struct version *version = search->history->versions;
	struct mapped_file *file = search->file;
	u64 now = perf_now();

	if (file->image && !deserves_retry(search, file->image)) {
		file->from_ns = 0;
		file->until_ns = now;
		return;
	}
	if (file->image || !version->image || file->mapped_ns < version->from_ns ||
	    file->mapped_ns >= version->until_ns) {
		file->retries += file->image != NULL;
		version->from_ns = search->time_ns;
		version->until_ns = now;
		submit(search, version);
	}
	keep_image(file, version->image, 0, now);
}

struct image *files_find_image(struct files *files, struct mapped_file *file,
			       const struct task *task, u64 time_ns)
{
	struct search search;

	if (file->image && time_ns >= file->from_ns && time_ns <= file->until_ns)
		return file->image;
	search = (struct search){ files, history_of(files, file), file, task, time_ns, .fd = -1 };
	if (!search.history)
		return NULL;
	if (file->inode && !was_found(search.history))
		look(&search);
	if (!file->inode)
		keep_image(file, unknown_image(&search), 0, FOREVER);
	else if (was_found(search.history))
		search_versions(&search);
	else
		search_blindly(&search);
	closep(&search.fd);
	return file->image;
}

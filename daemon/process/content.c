// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells whether a file's content has changed, from its status and its watch's counts. */
#include "daemon/process/content.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "daemon/messages.h"

/* A job whose result is yet to be judged. */
struct request {
	struct content content;
	struct content_claim claim;
	struct images *images;
	struct image *image;
	bool has_descriptor; /* so the worker cannot meet a successor of the file */
};

static u64 statx_ns(struct statx_timestamp time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

struct file_state file_state_at(int dirfd, const char *path)
{
	struct statx status;

	if (dirfd == -1 || statx(dirfd, path, AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
				 STATX_BASIC_STATS | STATX_BTIME, &status))
		return (struct file_state){ 0 };
	return (struct file_state){
		.device = makedev(status.stx_dev_major, status.stx_dev_minor),
		.inode = status.stx_ino,
		.size = status.stx_size,
		.mtime_ns = statx_ns(status.stx_mtime),
		.ctime_ns = statx_ns(status.stx_ctime),
		.birth_ns = status.stx_mask & STATX_BTIME ? statx_ns(status.stx_btime) : 0,
	};
}

/* Returns whether the state is another than before. */
static bool take_state(struct content *content, int fd)
{
	u64 stamp = clock_ns(CLOCK_REALTIME_COARSE);
	const struct file_state before = TAKE_AND_SET(content->state, file_state_at(fd, ""));

	content->settled = content->state.inode && (content->state.ctime_ns < stamp ||
						    stamp_predates_clock(content->state.ctime_ns));
	return memcmp(&before, &content->state, sizeof(before)) != 0;
}

/* What the watch has counted since the last look. */
static struct watch_counts news_of(const struct content *content)
{
	const struct watch_counts *now = &content->watch->counts, *then = &content->counts;

	watch_update(content->watch);
	return (struct watch_counts){ now->writes - then->writes, now->closes - then->closes,
				      now->metadata - then->metadata };
}

static enum content_change look_first(struct content *content, struct watches *watches, int fd)
{
	watch_unref(content->watch);
	content->watch = watch_add(watches, fd, file_state_at(fd, "").device);
	if (content->watch) {
		watch_update(content->watch);
		content->counts = content->watch->counts;
	}
	take_state(content, fd);
	return CONTENT_WRITTEN;
}

static enum content_change look_unwatched(struct content *content, int fd)
{
	bool settled = content->settled;

	if (fd < 0)
		return CONTENT_SAME;
	return take_state(content, fd) || !settled ? CONTENT_WRITTEN : CONTENT_SAME;
}

static enum content_change look_watched(struct content *content, int fd)
{
	const struct file_state before = content->state, *now = &content->state;
	bool changed = fd >= 0 && take_state(content, fd);
	const struct watch_counts news = news_of(content);

	/* A file that is not found keeps its old state, which these are still to explain. */
	if (fd < 0 && !news.writes && !news.closes)
		return CONTENT_SAME;
	content->counts = content->watch->counts;
	/* An event comes after its change, but perhaps also after the state was taken. */
	if (news.writes || news.closes)
		take_state(content, fd);
	if (news.writes && news.closes == 1 && content->watch->ends_with_close && fd >= 0)
		return CONTENT_WRITTEN_ONCE;
	if (news.writes || (changed && before.inode && now->size != before.size))
		return CONTENT_WRITTEN;
	if (news.closes || (changed && (!news.metadata || now->mtime_ns != before.mtime_ns)))
		return CONTENT_DOUBTFUL;
	return CONTENT_SAME;
}

enum content_change content_look(struct content *content, struct watches *watches, int fd)
{
	enum content_change change;

	if (!content->watch && fd >= 0 && !content->state.inode)
		return look_first(content, watches, fd);
	if (!content->watch)
		return look_unwatched(content, fd);
	change = look_watched(content, fd);
	/* A watch ends with its file, so this is another that has got the same inode number. */
	if (fd >= 0 && !content->watch->owner)
		return look_first(content, watches, fd);
	return change;
}

bool content_had_writer(const struct content *content)
{
	struct watch_counts news;

	if (!content->watch)
		return false;
	news = news_of(content);
	return news.writes || news.closes;
}

bool content_is_quiet(const struct content *content)
{
	struct watch_counts news;

	if (!content->watch)
		return false;
	news = news_of(content);
	return content->watch->owner && !news.writes && !news.closes && !news.metadata;
}

void content_free(struct content *content)
{
	watch_unref(TAKE_PTR(content->watch));
}

/* Whether what the worker read is what the file held at the last look. */
static bool is_unchanged(const struct request *request, const struct worker_result *result)
{
	const struct content *content = &request->content;
	bool same_stamp = result->ctime_ns == content->state.ctime_ns;
	struct watch_counts news;

	if (same_stamp && content->settled)
		return true;
	if (!content->watch)
		return false;
	news = news_of(content);
	if (!content->watch->owner && !request->has_descriptor)
		return false;
	/* A change with no event was made through a mapping, or on another machine. */
	return !news.writes && !news.closes &&
	       (same_stamp || news.metadata || !content->state.inode);
}

/* Whether the file had the same digest before the claim's span, and has not been written since. */
static bool repeats_reading(const struct request *request, const struct digest *digest)
{
	const struct watch *watch = request->content.watch;

	return watch->reading.known && watch->reading.writes == watch->counts.writes &&
	       watch->reading.writes == request->content.counts.writes &&
	       watch->reading.from_ns <= request->claim.from_ns &&
	       digest_equal(&watch->reading.digest, digest);
}

static void note_reading(struct watch *watch, const struct digest *digest, u64 from_ns)
{
	if (watch->reading.known && watch->reading.writes == watch->counts.writes &&
	    digest_equal(&watch->reading.digest, digest))
		from_ns = MIN(from_ns, watch->reading.from_ns);
	watch->reading = (typeof(watch->reading)){ *digest, from_ns, watch->counts.writes, true };
}

static bool accept_result(const struct request *request, const struct worker_result *result)
{
	const struct digest *digest = &result->identity.digest;
	struct watch *watch = request->content.watch;
	bool accepted = !request->claim.doubtful && is_unchanged(request, result);

	if (!watch)
		return accepted;
	watch_update(watch);
	accepted = accepted || repeats_reading(request, digest);
	if (watch->counts.writes == request->content.counts.writes)
		note_reading(watch, digest,
			     accepted ? request->claim.from_ns : clock_ns(CLOCK_REALTIME));
	return accepted;
}

static void on_identified(void *context, const struct worker_result *result)
{
	static const struct worker_result changed = { .identity.state = DB_CHANGED };
	AUTO_FREE struct request *request = context;

	if (result && result->identity.state == DB_IDENTIFIED && !accept_result(request, result)) {
		log_line("%s: it was changed before it could be read", request->image->db.name);
		result = &changed;
	}
	if (result)
		images_set_identity(request->images, request->image, result);
	image_unref(request->image);
	content_free(&request->content);
}

void content_identify(const struct content *content, struct content_claim claim,
		      struct images *images, struct image *image, struct worker_job *job)
{
	struct request *request = malloc(sizeof(*request));

	if (!request) {
		closep(&job->fd);
		image->db.identity.state = DB_UNREADABLE;
		return;
	}
	*request = (struct request){ *content, claim, images, image_ref(image), job->fd >= 0 };
	watch_ref(content->watch);
	job->size = content->state.size;
	job->mtime_ns = job->ctime_ns = 0;
	job->watched = true;
	jobs_submit(images->jobs, job, on_identified, request);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* oparchive: copies the chosen samples, and all that reports need with them, into one folder. */
#include <fts.h>
#include <limits.h>

#include "libdb/canonical.h"
#include "libdb/folder.h"
#include "libdb/sealed.h"
#include "libquery/intern.h"
#include "libutil/file.h"
#include "tools/common/format.h"
#include "tools/common/options.h"
#include "tools/common/output_dir.h"
#include "tools/oparchive/archive.h"

#define SAMPLES "var/lib/oprofile/samples"

static char *output;
static int exclude_dependent, list_files;

static struct poptOption options[] = {
	{ "output-directory", 'o', POPT_ARG_STRING, &output, 0,
	  "Make this folder; read it with 'opreport archive:DIR'", "DIR" },
	{ "exclude-dependent", 'x', POPT_ARG_NONE, &exclude_dependent, 0,
	  "Leave out samples in the libraries and kernel code that a program used", NULL },
	{ "list-files", 'l', POPT_ARG_NONE, &list_files, 0, "Only list what would be copied",
	  NULL },
	QUERY_OPTIONS,
	POPT_TABLEEND
};

static struct archive archive;
static struct profile_query query = { .detail = PROFILE_IMAGES, .whole_processes = true };
static struct map stores; /* the name of a store in the archive -> its session */
static struct map copied; /* the paths of the JIT objects */

/* A session keeps its name. */
static const char *store_of(const struct session *session)
{
	AUTO_FREE char *path = or_die(strdup(session->path));
	struct map_entry *entry;
	const char *name;

	for (char *end = strchr(path, 0); end > path && end[-1] == '/';)
		*--end = '\0';
	name = basename(path);
	name = name[0] && name[0] != '.' ? name : "current";
	entry = or_die(map_intern(&stores, name, strlen(name)));
	if (entry->value && entry->value != session)
		die("two of the sessions are called '%s'; archive them one at a time", name);
	entry->value = (void *)session;
	return entry->key;
}

/* Copies @name, which is relative to the store. Nothing is made of what is not a regular file. */
static int copy_file(const struct session *session, const char *name, const char *to)
{
	AUTO_BLOB struct blob content = { 0 };
	char path[2 * PATH_MAX];
	struct stat status;
	int ret;

	snprintf(path, sizeof(path), "%s/%s", session->path, name);
	if (lstat(path, &status) || !S_ISREG(status.st_mode))
		return -ENOENT;
	archive_list(&archive, "%s", path);
	ret = list_files ? 0 : blob_from_path(&content, path, BLOB_MUTABLE);
	if (!ret && !list_files && to)
		folder_put(content.data, content.size, 0, "%s/%s", ARCHIVE_SESSION_DIR, to);
	else if (!ret && !list_files)
		folder_put(content.data, content.size, 0, SAMPLES "/%s/%s", store_of(session),
			   name);
	return ret;
}

static void must_copy(const struct session *session, const char *name)
{
	int ret = copy_file(session, name, NULL);

	if (ret)
		die("cannot read %s/%s: %s", session->path, name, strerror(-ret));
}

/* The losses, and the files that tell which recorder and machine wrote the session. */
static void copy_surroundings(const struct session *session, const struct sym_search *search)
{
	const char *release = legacy_release(session->legacy, search);
	size_t prefix = strlen(session->path) + 1;
	char path[2 * PATH_MAX];
	FTS *tree;

	copy_file(session, "../../abi", "abi");
	copy_file(session, "../operf.log", "samples/operf.log");
	copy_file(session, "../oprofiled.log", "samples/oprofiled.log");
	/* The images that show it may be among those that are left out. */
	if (release && !list_files)
		folder_put(release, strlen(release), 0, SAMPLES "/" LEGACY_RELEASE);
	snprintf(path, sizeof(path), "%s/stats", session->path);
	tree = or_die(fts_open((char *[]){ path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
	for (const FTSENT *entry; (entry = fts_read(tree));)
		if (entry->fts_info == FTS_F)
			copy_file(session, entry->fts_path + prefix, NULL);
	fts_close(tree);
}

static void copy_jit_object(const struct session *session, const struct db_image *image)
{
	const struct digest *process = &image->identity.digest;
	const char *path =
		map_get(&legacy_images(session->legacy)->jit_objects, process, sizeof(*process));

	if (!path || map_get(&copied, path, strlen(path)))
		return;
	if (map_put(&copied, path, strlen(path), &copied))
		die("out of memory");
	must_copy(session, path + strlen(session->path) + 1);
}

/* The original's files stay as they are, so that its tools can read the archive too. */
static void add_original(const struct session *session, size_t index, struct db_epoch *epoch,
			 const struct sym_search *search)
{
	const char *path = legacy_path(session->legacy, index);

	if (!path)
		copy_surroundings(session, search);
	if (!path || !query.tap->selected.count)
		return;
	must_copy(session, path);
	vec_for_each(image, &epoch->images) {
		archive_image(&archive, search, image);
		copy_jit_object(session, image);
	}
}

static u64 samples_in(const struct db_epoch *epoch)
{
	u64 sum = 0;

	vec_for_each(count, &epoch->counts)
		if (db_counts_samples(epoch, count))
			sum = db_sum(sum, count->count);
	return sum;
}

/* What was not chosen counts as filtered, so that the share of lost samples stays true. */
static int cut_down(struct db_epoch *epoch)
{
	u64 before = samples_in(epoch);

	epoch->counts.count = 0;
	vec_for_each(count, &query.tap->selected)
		epoch->counts.items[epoch->counts.count++] = *count;
	before -= samples_in(epoch);
	vec_for_each(tally, &epoch->tallies)
		if (!strcmp(tally->name, DB_FILTERED))
			tally->count = db_sum(tally->count, TAKE_AND_SET(before, 0));
	if (before && vec_push(&epoch->tallies, (struct db_tally){ DB_FILTERED, before }))
		return -ENOMEM;
	return epoch_make_canonical(epoch);
}

static void add_epoch(struct profile_tap *tap UNUSED, const struct session *session, size_t index,
		      struct db_epoch *epoch)
{
	struct sym_search search = session_search(session, &query.search, epoch);
	struct epoch_name name = epoch_name(epoch->sequence, EPOCH_SUFFIX);
	CLEANUP(buffer_free) struct buffer file = { 0 };
	int ret;

	if (index < legacy_epochs(session->legacy)) {
		add_original(session, index, epoch, &search);
		return;
	}
	if (cut_down(epoch))
		die("out of memory");
	if (!epoch->counts.count && !epoch->tallies.count)
		return;
	archive_list(&archive, "%s/%s", session->path, name.text);
	vec_for_each(image, &epoch->images)
		archive_image(&archive, &search, image);
	if (list_files)
		return;
	/* Again, since images may have been identified. */
	ret = epoch_make_canonical(epoch) ?: sealed_encode(&file, epoch);
	if (ret)
		die("cannot seal %s/%s: %s", session->path, name.text, strerror(-ret));
	folder_put(file.bytes.items, file.bytes.count, 0, SAMPLES "/%s/%s", store_of(session),
		   name.text);
}

static void begin(void)
{
	AUTO_CLOSE int session_dir = -1;
	struct error error;

	folder_begin(output);
	session_dir = folder_make("%s", ARCHIVE_SESSION_DIR);
	if (image_cache_open(&archive.cache, session_dir, true, &error))
		die("%s", error.text);
}

/* A lone session is also "current", so that "archive:DIR" is enough. */
static void finish(void)
{
	const struct map_entry *only = stores.count == 1 ? map_next(&stores, NULL) : NULL;
	AUTO_CLOSE int samples = folder_make(SAMPLES);

	if (only && strcmp(only->key, "current") != 0 && symlinkat(only->key, samples, "current"))
		complain("read it with 'archive:%s session:%s'", output, only->key);
	folder_keep();
	if (archive.missing)
		complain("%s lacks %zu of its images; their samples will have no names", output,
			 archive.missing);
}

static const char help_text[] = "-o DIR " QUERY_ARGUMENTS "\n"
				"Copy a profile and its binaries, to report on them elsewhere.\n\n"
				"Examples:\n"
				"  oparchive -o saved         Keep the current session\n"
				"  opreport -l archive:saved  Read it, on any machine\n"
				"  oparchive --list-files     See what would be copied\n";

int main(int argc, const char **argv)
{
	const char **words = parse_options(argc, argv, options, help_text, 0);
	static struct profile_tap tap = { .take = add_epoch };
	CLEANUP(profile_freep) struct profile *profile = NULL;

	if (!output && !list_files)
		die("name the folder to make with --output-directory, or ask for --list-files");
	archive.listing = list_files;
	query.exclude_dependent = exclude_dependent;
	query.tap = &tap;
	complete_query(&query, words);
	if (!list_files)
		begin();
	profile = load_query(&query);
	require_samples(profile);
	if (!list_files)
		finish();
	return close_output(stdout, NULL, profile);
}

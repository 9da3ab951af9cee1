/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The query engine: reads a session into a profile, which is a count for each distinct named
 * stack. Every report and export is a view of one. Within a profile, equal strings, events,
 * images and symbols are equal pointers. Names are raw: whoever prints one escapes it.
 */
#pragma once

#include "libquery/filter.h"
#include "libquery/open_session.h"
#include "libquery/path_set.h"
#include "libquery/span.h"
#include "libsym/symbolizer.h"
#include "libutil/map.h"

/* How much is worked out about each sample. Each level costs more than the one before. */
enum profile_detail {
	PROFILE_IMAGES,	 /* only the image of the innermost frame is meaningful */
	PROFILE_SYMBOLS, /* the innermost frame */
	PROFILE_STACKS,
};

/* Distinctions that the recording makes and the profile shall not. */
enum profile_merge {
	MERGE_CPU = 1 << 0,
	MERGE_TID = 1 << 1,
	MERGE_TGID = 1 << 2,
	MERGE_UNIT_MASK = 1 << 3,
	MERGE_LIB = 1 << 4, /* every image is its own application */
};

/* Which frames are told apart by address, and not only by function. */
enum profile_places {
	PLACES_NONE,
	PLACES_INNERMOST,
	PLACES_ALL,
};

/* Shows a tool the recorded form of what a query selects. */
struct profile_tap {
	VEC(struct db_count) selected; /* of the epoch, whatever their role */
	/* Called once that has been added to the profile. It may change the epoch. */
	void (*take)(struct profile_tap *tap, const struct session *session, size_t index,
		     struct db_epoch *epoch);
};

/* What a query points to must outlive its profile. */
struct profile_query {
	const char *session_dir; /* NULL for the default */
	struct spec spec;
	/* CLOCK_REALTIME; 0 leaves that end open. Whole epochs are chosen: see span.h. */
	u64 since_ns, until_ns;
	bool whole_processes;	/* select as if recorded with lib and kernel separation */
	bool exclude_dependent; /* leave out what is charged to an executable but lies elsewhere */

	enum profile_detail detail;
	enum profile_places places;
	bool lines;	     /* places have their source lines */
	bool inlined;	     /* an inlined function is a frame, and a symbol, of its own */
	bool short_names;    /* see shorten.h */
	bool by_epoch;	     /* stacks of different epochs stay apart */
	bool arcs, branches; /* fill in these lists of the profile */
	unsigned int merge;
	struct sym_search search; /* the cache is the session's, and is not read from here */
	/* Optional: told how many of a session's epochs have been dealt with, from none to all. */
	void (*progress)(size_t done, size_t total);
	struct profile_tap *tap; /* optional */
};

struct profile_event {
	const char *name;
	u64 count;
	u32 unit_mask;			 /* DB_MERGED with MERGE_UNIT_MASK */
	bool kernel, user;		 /* sampled in some epoch */
	bool lacked_kernel, lacked_user; /* and not in some */
	enum db_role role;		 /* up to DB_SUMMED */
	u64 selected; /* its counts in this profile, with those of SPACE_UNSEEN */
	u64 stored;   /* its samples in the chosen epochs, selected or not */
	u64 unplaced; /* periods of DB_NOT_SAMPLED that may have been spent in selected code */
};

enum profile_space {
	SPACE_USER,
	SPACE_KERNEL,
	SPACE_ANON,   /* generated code without a name */
	SPACE_JIT,    /* generated code with one */
	SPACE_UNSEEN, /* no code: CPU time that was not sampled, in periods */
};

struct profile_image {
	const char *name; /* an absolute path, or a label such as "[vdso]" */
	enum profile_space space;
	char build[HEX_SIZE(4)]; /* how its digest begins, or "" */
	const char *build_id;	 /* in hexadecimal, or ""; NULL unless its symbols were read */
	bool rebuilt;		 /* the session has another content under this name */
	bool one_row;		 /* it has a problem, and stands for all its symbols */
	const char *problem;	 /* a message, if its symbols were needed and not had */
};

enum profile_naming {
	NAMING_SYMBOL,
	NAMING_STRIPPED,    /* "IMAGE+0xSTART": a function whose bounds are known */
	NAMING_NO_SYMBOL,   /* "IMAGE (no symbol)": all that no symbol covers */
	NAMING_UNAVAILABLE, /* "IMAGE+0xOFFSET": one address of an image that has a problem */
	NAMING_ANON,	    /* the image's name, for anonymous memory ... */
	NAMING_OPAQUE,	    /* ... and for what the recorder could not look into */
	NR_NAMINGS
};

struct profile_symbol {
	const struct profile_image *image;
	const char *name;
	enum profile_naming naming;
	u64 vma;
	/* Where it lies in @contents, which is NULL unless its code is known. */
	struct sym_image *contents;
	u64 offset, size;
	bool inlined; /* its code lies within other functions, so it has no address */
};

/* One address within a function. */
struct profile_place {
	const struct profile_symbol *symbol;
	const struct profile_place *inlined_into; /* the same address, one frame further out */
	u64 offset;				  /* as it was recorded */
	u64 vma;				  /* the offset again, where it is not known */
	const char *file;			  /* NULL if not known, or not asked for */
	u32 line;
};

/* Past DB_MAX_FRAMES, a stack gets no more frames for inlined functions. */
#define PROFILE_MAX_FRAMES (2 * DB_MAX_FRAMES)

/* What stands in for the callers of a truncated stack, and of a sample that has no stack. */
extern const struct profile_symbol profile_cut_off, profile_no_stack;

struct profile_stack {
	const struct profile_symbol *symbol; /* of the innermost frame */
	const struct profile_place *place;   /* likewise; NULL with PLACES_NONE */
	const struct profile_place *from;    /* of an arc or a branch, which always have places */
	const struct profile_event *event;
	const char *executable, *comm;
	u32 frame;	    /* the innermost, in the profile's frames */
	u32 charged;	    /* bit 1 << space: code there is charged to the executable */
	u32 tgid, tid, cpu; /* DB_MERGED unless separated */
	u32 epoch;	    /* in the profile's epochs; DB_MERGED unless by_epoch */
	enum db_stack_end end;
	u64 count; /* last: what comes before it is the key */
};

typedef VEC(struct profile_stack *) profile_stacks;

struct first_stack {
	const struct profile_stack *kind; /* see loader.c */
	struct profile_stack *stack;
};

struct profile_epoch {
	struct span span; /* not known in the original's sessions */
	u64 lost;
};

typedef VEC(struct db_tally) tally_list;

/* Of the chosen epochs, whatever else was selected: a lost sample has nothing to select it by. */
struct profile_accounts {
	u64 taken; /* the sum of the next three */
	u64 stored, filtered, lost;
	tally_list losses; /* by cause, largest first */
	/* CPU time that was not sampled is no part of those. */
	u64 unseen_ns;
	tally_list unseen;		      /* likewise */
	bool measures_kernel, measures_brief; /* the recorder looked for such time */
};

struct profile {
	const struct profile_query *query;
	const char *path;		/* of the store; of the first, if there are several */
	const char *cpu_type, *cpu_mhz; /* of the newest epoch that has them, or NULL */
	profile_stacks stacks, arcs, branches;
	struct trie frames; /* see profile_frame_symbol(); with callers only in PROFILE_STACKS */
	bool frames_are_places;
	VEC(struct profile_event *) events; /* all that the chosen epochs hold */
	VEC(struct profile_image *) images; /* likewise */
	VEC(struct profile_epoch) epochs;   /* the chosen ones, oldest first within a session */
	struct span covered, recorded;	    /* by those, and by all */
	tally_list tallies;		    /* those that the accounts do not hold */
	VEC(const char *) damage;	    /* a message for each epoch that was skipped */
	struct profile_accounts accounts;

	/* Owns what the rest points to. */
	VEC(struct session) sessions;
	struct resolver *resolver;
	struct {
		struct map strings, events, images, symbols, places, kinds, stacks;
	} interned;
	VEC(struct first_stack) first_stacks; /* by frame; only its other stacks are interned */
};

/* Holds one epoch in memory at a time. A profile with no stacks, or with damage, is a success. */
int profile_load(struct profile **profile, const struct profile_query *query, struct error *error);

/* The same in steps: opens the sessions, and adds an epoch of one of them. -ENOMEM if that fails.
 */
int profile_open(struct profile **profile, const struct profile_query *query, struct error *error);
int profile_add_epoch(struct profile *profile, const struct session *session,
		      const struct db_epoch *epoch);

/* Forgets every count, frame and epoch, but keeps the symbols, which are costly to read. */
void profile_empty(struct profile *profile);

void profile_free(struct profile *profile);
DEFINE_CLEANUP(struct profile *, profile_free)

/* Only with PLACES_ALL. */
static inline const struct profile_place *profile_frame_place(const struct profile *profile,
							      u32 frame)
{
	return trie_label(&profile->frames, frame);
}

static inline const struct profile_symbol *profile_frame_symbol(const struct profile *profile,
								u32 frame)
{
	if (profile->frames_are_places)
		return profile_frame_place(profile, frame)->symbol;
	return trie_label(&profile->frames, frame);
}

static inline bool profile_truncated(const struct profile_stack *stack)
{
	return stack->end >= DB_END_DEPTH;
}

/* Whether its period is in nanoseconds. The original's timer ran at the tick, and has none. */
static inline bool profile_counts_time(const struct profile_event *event)
{
	return event->count &&
	       (!strcmp(event->name, "TIMER") || !strcmp(event->name, "TASK_CLOCK"));
}

static inline bool profile_is_unseen(const struct profile_symbol *symbol)
{
	return symbol->image->space == SPACE_UNSEEN;
}

static inline bool profile_is_mark(const struct profile_symbol *symbol)
{
	return symbol == &profile_cut_off || symbol == &profile_no_stack;
}

/* What a frame of @stack is charged to: the executable, else the name of its image. */
static inline const char *profile_application(const struct profile_stack *stack,
					      const struct profile_symbol *symbol)
{
	bool charged = stack->charged & 1 << symbol->image->space && !profile_is_mark(symbol);

	return charged ? stack->executable : symbol->image->name;
}

/* A path's base name. A label stays whole, whatever it holds. */
static inline const char *profile_short_name(const char *name)
{
	return name[0] == '/' ? basename(name) : name;
}

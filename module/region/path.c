// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads a task's path as text: its marker's base, the names in its block, and the functions between.
 * At the last slot that has a span, the path begins anew with that span's.
 * Runs in any context, NMI too, under RCU and with interrupts off. It never brings a page in.
 */
#include <linux/jhash.h>

#include "compat/memory.h"
#include "gate/names.h"
#include "gate/others.h"
#include "gate/ties.h"
#include "gate/view.h"
#include "region/frames.h"
#include "region/path.h"
#include "region/span.h"
#include "region/table.h"

#define TRIES 3
/* So many levels of a base keep a name that repeats, since the outer may end first in a child. */
#define UNFOLDED_LEVELS 12

struct reader {
	struct pg_path *path;
	struct pg_session
		*session; /* NULL for a path that is being frozen, or is for the program */
	const struct pg_event *weak;
	struct pg_marker *marker;
	union pg_extent extent;
	struct pg_view view; /* with strict paths */
	u32 hidden_frames;
	bool inherited_only;
	const struct pg_slots *only; /* NULL for the whole path */
	bool for_program, with_borrowed;
	bool readable; /* the block's names are in the current task's memory */
	const struct pg_frames *frames;
	unsigned int nr_frames, next_frame;
	bool frames_last; /* their positions are in some other thread's marker */
};

static void add_frames(struct reader *reader, unsigned int position)
{
	const struct pg_frames *frames = reader->frames;

	if (reader->frames_last && position != PG_ALL_LEVELS)
		return;
	for (; reader->next_frame < reader->nr_frames &&
	       READ_ONCE(frames->position[reader->next_frame]) <= position;
	     reader->next_frame++) {
		const struct pg_name *name = pg_table_function(
			reader->session, READ_ONCE(frames->function[reader->next_frame]));

		if (name && !(reader->hidden_frames & BIT(reader->next_frame)))
			pg_path_add(reader->path, name->text, name->length);
	}
}

/* As in the kernel's test of who may profile whom. */
bool pg_cred_is_within(const struct cred *cred, const struct cred *bounds)
{
	return uid_eq(cred->uid, bounds->uid) && uid_eq(cred->euid, bounds->uid) &&
	       uid_eq(cred->suid, bounds->uid) && gid_eq(cred->gid, bounds->gid) &&
	       gid_eq(cred->egid, bounds->gid) && gid_eq(cred->sgid, bounds->gid) &&
	       cred->user_ns == bounds->user_ns &&
	       cap_issubset(cred->cap_permitted, bounds->cap_permitted);
}

/* These names come from an earlier program, which the reader may have no right to profile. */
static bool may_see_base(struct reader *reader)
{
	struct pg_session *session = reader->session;

	if (reader->weak && reader->weak->foreign)
		return false;
	return (session && session->may_profile_all) ||
	       (!(reader->extent.flags & PG_BASE_PRIVATE) &&
		pg_cred_is_within(reader->marker->cred, session ? session->cred : current_cred()));
}

static void add_base(struct reader *reader)
{
	static const char hidden[] = "(hidden)";
	unsigned int first = reader->with_borrowed ? 0 : reader->extent.borrowed;
	const char *name = reader->marker->base + reader->extent.start;
	bool shown = may_see_base(reader);
	unsigned int level;

	for (level = 0; level < reader->extent.levels; level++, name += strlen(name) + 1) {
		add_frames(reader, level);
		if (level >= first &&
		    !pg_view_hides(&reader->view, READ_ONCE(reader->marker->base_ranks[level])))
			pg_path_add(reader->path, shown ? name : hidden,
				    strlen(shown ? name : hidden));
	}
	if (shown && reader->extent.levels > first)
		reader->path->flags |=
			reader->extent.flags & ~(PG_BASE_PRIVATE | PG_BASE_STRAY_POP);
}

/* Own names do not fold into borrowed ones here, since some scopes leave those out. */
static void copy_base(struct reader *reader)
{
	struct pg_path *path = reader->path;
	const char *name = reader->marker->base + reader->extent.start;

	memcpy(path->names, name, reader->extent.size);
	for (; path->levels < reader->extent.levels; path->levels++) {
		path->last = path->size;
		path->size += strlen(name + path->size) + 1;
	}
	if (path->levels == reader->extent.borrowed)
		path->last = U16_MAX;
}

/* Returns the slot after the last that has a span, or 0. */
static unsigned int begin_with_span(struct reader *reader, unsigned int slots)
{
	for (; slots; slots--) {
		u64 slot = READ_ONCE(reader->marker->block->name[slots - 1]);

		if (unlikely(pg_span_is_in_slot(slot)) &&
		    !pg_view_hides_slot(&reader->view, slots - 1)) {
			pg_span_read(reader->path, reader->marker, slot, reader->readable);
			break;
		}
	}
	return slots;
}

/* The functions that a thread was in when it entered a span are no part of that span's path. */
static void skip_frames(struct reader *reader, unsigned int position)
{
	while (!reader->frames_last && reader->next_frame < reader->nr_frames &&
	       READ_ONCE(reader->frames->position[reader->next_frame]) < position)
		reader->next_frame++;
}

static void read_once(struct reader *reader, unsigned int slots)
{
	struct pg_path *path = reader->path;
	bool freezes = !reader->session && !reader->for_program;
	unsigned int end = reader->only ? min(reader->only->end, slots) : slots, slot;

	pg_path_clear(path);
	reader->next_frame = 0;
	slot = reader->only ? reader->only->first : begin_with_span(reader, slots);
	if (slot) {
		memset(path->levels_before, 0, slot);
		skip_frames(reader, reader->extent.levels + slot);
	} else if (freezes) {
		copy_base(reader);
	} else if (reader->extent.levels) {
		add_base(reader);
	}
	for (; slot < end; slot++) {
		u64 address = READ_ONCE(reader->marker->block->name[slot]);

		if (reader->nr_frames)
			add_frames(reader, reader->extent.levels + slot);
		path->levels_before[slot] = path->levels;
		if (freezes && path->levels < UNFOLDED_LEVELS)
			path->last = U16_MAX;
		if (address && !pg_view_hides_slot(&reader->view, slot))
			pg_path_add_from_user(path, address, reader->readable);
	}
	if (reader->nr_frames)
		add_frames(reader, end < slots ? reader->extent.levels + end : PG_ALL_LEVELS);
	if (freezes)
		memset(path->levels_before + slots, path->levels,
		       sizeof(path->levels_before) - slots);
}

/* Cuts the path to the first levels, of at most @levels, whose hashes are as given. Keeps its own. */
static void keep_common(struct pg_path *path, u32 *hashes, unsigned int levels, bool first)
{
	unsigned int level, size = 0;

	for (level = 0; level < path->levels && level < levels; level++) {
		size_t length = strlen(path->names + size);
		u32 hash = jhash(path->names + size, length, 0);

		if (!first && hash != hashes[level])
			break;
		hashes[level] = hash;
		size += length + 1;
	}
	path->levels = level;
	path->size = size;
	path->last = U16_MAX;
}

/*
 * A name that was popped while it was being read may be anything. If the block changes faster than it
 * can be read, the path is the outer levels on which all tries agree, and then an unreadable name.
 */
static noinline void read_changing(struct reader *reader)
{
	const struct perfgate_marker *block = reader->marker->block;
	unsigned int try, common = PERFGATE_MAX_LEVELS;
	u32 hashes[PERFGATE_MAX_LEVELS];

	for (try = 0; try < TRIES; try++) {
		/* Pairs with the marker's own stores of the state, as does the next. */
		u32 state = smp_load_acquire(&block->state);

		read_once(reader, pg_slots_in_use(state));
		/* See above. */
		smp_rmb();
		if (state == READ_ONCE(block->state))
			return;
		keep_common(reader->path, hashes, common, !try);
		common = reader->path->levels;
	}
	reader->path->flags = 0;
	reader->path->in_span = false;
	pg_path_add_from_user(reader->path, 0, false);
}

static void read(struct reader *reader, bool is_current)
{
	if (!reader->extent.live) {
		read_once(reader, 0);
		return;
	}
	reader->readable &= current->mm && current->self_exec_id == reader->marker->exec_id;
	if (is_current)
		read_once(reader, pg_slots_in_use(READ_ONCE(reader->marker->block->state)));
	else
		read_changing(reader);
}

static void narrow(struct reader *reader, struct pg_task *t, struct pg_watch *holder)
{
	if (holder)
		reader->hidden_frames = ~pg_view_frames(t, holder);
	if (holder && reader->inherited_only)
		reader->hidden_frames |= ~pg_view_inherited_frames(holder);
	if (reader->marker && reader->inherited_only)
		reader->view.hidden |= ~pg_ranks_below(pg_view_inherited_ranks(t));
}

static noinline void name_others(struct reader *reader, struct pg_task *t)
{
	struct pg_session *session = reader->session;

	if (reader->weak ? pg_others_are_shown(session) && pg_others_include(session, t) :
			   pg_others_have(session, t))
		pg_path_add(reader->path, PERFGATE_OTHER_THREADS, strlen(PERFGATE_OTHER_THREADS));
}

/* A task that is exiting has no path: its memory may be gone. */
static __always_inline void read_task(struct pg_path *path, struct pg_session *session,
				      struct pg_task *t, const struct pg_event *weak,
				      bool functions, const struct pg_slots *only,
				      bool inherited_only)
{
	struct reader reader = { .path = path,
				 .session = session,
				 .weak = weak,
				 .only = only,
				 .inherited_only = inherited_only,
				 .with_borrowed = session->settings.has_followers };
	bool is_current = t && t->task == current;
	struct pg_watch *holder;

	if (!t || (is_current && (current->flags & PF_EXITING))) {
		read_once(&reader, 0);
		return;
	}
	reader.marker = pg_names_marker(session, t);
	if (session->settings.is_strict && (inherited_only || !pg_view_is_own(t))) {
		reader.view = pg_view_of(t);
		reader.marker = reader.view.marker;
	}
	if (reader.marker)
		reader.extent = pg_marker_extent(reader.marker);
	if (reader.marker && is_current && current->in_execve &&
	    READ_ONCE(reader.marker->in_exec) == t)
		reader.extent = reader.marker->after_exec;
	reader.readable = same_thread_group(t->task, current);
	holder = unlikely(READ_ONCE(session->names)) && functions ? pg_frames_holder(session, t) :
								    NULL;
	if (holder) {
		reader.frames = holder->frames;
		reader.nr_frames = pg_frames_count(holder);
		reader.frames_last = !pg_owns_marker(holder->task, reader.marker);
	}
	if (session->settings.is_strict && (holder || inherited_only))
		narrow(&reader, t, holder);
	read(&reader, is_current && pg_owns_marker(t, reader.marker));
	if (!path->size && session->settings.is_strict)
		name_others(&reader, t);
}

/* The path that a session sees in a sample of @weak or, for NULL, that of the markers alone. */
void pg_path_read(struct pg_path *path, struct pg_session *session, struct pg_task *t,
		  const struct pg_event *weak)
{
	read_task(path, session, t, weak, weak, NULL, false);
}

void pg_path_read_with_functions(struct pg_path *path, struct pg_session *session,
				 struct pg_task *t)
{
	read_task(path, session, t, NULL, true, NULL, false);
}

/* What some slots of the current task's own marker add to its path. None of them should have a span. */
void pg_path_read_slots(struct pg_path *path, struct pg_session *session, struct pg_task *t,
			const struct pg_slots *slots)
{
	read_task(path, session, t, NULL, true, slots, false);
}

/* With strict paths: the part of the current task's path that is none of its own doing. */
void pg_path_read_inherited(struct pg_path *path, struct pg_session *session, struct pg_task *t)
{
	read_task(path, session, t, NULL, true, NULL, true);
}

/* What the current task, which owns a marker, may know of its path: no session's functions are in it. */
void pg_path_read_for_program(struct pg_path *path, struct pg_task *t, bool with_borrowed)
{
	struct reader reader = { .path = path,
				 .marker = pg_task_marker(t),
				 .for_program = true,
				 .with_borrowed = with_borrowed,
				 .readable = true };

	reader.extent = pg_marker_extent(reader.marker);
	if (!pg_view_is_own(t) && pg_ties_are_wanted(t))
		reader.view = pg_view_of(t);
	read(&reader, true);
}

/* A watch can outlast the right to profile, as when a setuid program is started. */
bool pg_path_may_read_current(struct pg_session *session)
{
	return session->may_profile_all ||
	       (pg_cred_is_within(current_cred(), session->cred) && pg_current_is_dumpable());
}

void pg_path_count_flags(const struct pg_path *path, struct pg_session *session)
{
	if (path->flags & PERFGATE_LABEL_DEEP)
		pg_count(session, deep_paths);
	if (path->flags & PERFGATE_LABEL_CUT)
		pg_count(session, cut_names);
	if (path->flags & PERFGATE_LABEL_UNREADABLE)
		pg_count(session, unreadable_names);
}

/* The whole of a marker in the current task's memory, beginning with its base as that stands. */
void pg_path_freeze(struct pg_path *path, struct pg_marker *marker, union pg_extent extent)
{
	struct reader reader = {
		.path = path, .marker = marker, .extent = extent, .readable = true
	};

	read(&reader, false);
}

/* A new process has no page table entries yet for the constants that names mostly are. */
void pg_path_bring_in(struct pg_marker *marker)
{
	unsigned int slot = pg_slots_in_use(READ_ONCE(marker->block->state));
	struct pg_span_head span;

	while (slot--) {
		u64 name = READ_ONCE(marker->block->name[slot]);

		if (!pg_span_is_in_slot(name))
			pg_path_touch_name(name);
		else if (pg_span_peek(&span, marker, name) && !span.key)
			pg_path_touch_name(span.name);
	}
}

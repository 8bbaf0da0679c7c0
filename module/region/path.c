// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads a task's path as text: its marker's base, the names in its block, and the functions between.
 * Runs in any context, NMI too, under RCU and with interrupts off. It never brings a page in.
 */
#include <linux/jhash.h>

#include "compat/memory.h"
#include "gate/names.h"
#include "region/frames.h"
#include "region/path.h"
#include "region/table.h"

/* With interrupts off, there can still be an exception and an NMI. */
#define NESTING 3
/* Names are read in pieces, of which none crosses into a page that may lie past the name's end. */
#define PIECE 16
#define TRIES 3

struct buffers {
	struct pg_path paths[NESTING];
	unsigned int used;
};

static struct buffers __percpu *buffers __ro_after_init;

/* NULL if this CPU has none left. Call pg_path_put() either way. */
struct pg_path *pg_path_get(void)
{
	unsigned int index = this_cpu_inc_return(buffers->used) - 1;

	lockdep_assert_irqs_disabled();
	barrier();
	return index < NESTING ? &this_cpu_ptr(buffers)->paths[index] : NULL;
}

void pg_path_put(void)
{
	barrier();
	this_cpu_dec(buffers->used);
}

/* Adds the name that has been put at the path's end. One directly inside itself adds no level. */
static void accept(struct pg_path *path, size_t length)
{
	char *name = path->names + path->size;

	name[length] = '\0';
	if (path->last + length + 1 == path->size &&
	    !memcmp(path->names + path->last, name, length))
		return;
	if (path->levels == PERFGATE_MAX_LEVELS) {
		path->flags |= PERFGATE_LABEL_DEEP;
		return;
	}
	path->last = path->size;
	path->size += length + 1;
	path->levels++;
}

static void add(struct pg_path *path, const char *name, size_t length)
{
	memcpy(path->names + path->size, name, length);
	accept(path, length);
}

/* Returns the name's length, which is past the limit if it was cut, or -1. */
int pg_path_peek_name(char *name, unsigned long address)
{
	int length = 0;

	while (length <= PERFGATE_MAX_NAME) {
		int size = min3(PIECE, (int)(PAGE_SIZE - offset_in_page(address + length)),
				PERFGATE_MAX_NAME + 1 - length);

		if (!pg_peek_user(name + length, (const void __user *)(address + length), size))
			return -1;
		for (; size--; length++) {
			if (!name[length])
				return length;
		}
	}
	return length;
}

static void add_from_user(struct pg_path *path, u64 address, bool readable)
{
	static const char unreadable[] = "(unreadable)";
	int length = readable ? pg_path_peek_name(path->names + path->size, address) : -1;

	if (length < 0) {
		path->flags |= PERFGATE_LABEL_UNREADABLE;
		add(path, unreadable, strlen(unreadable));
		return;
	}
	if (length > PERFGATE_MAX_NAME)
		path->flags |= PERFGATE_LABEL_CUT;
	accept(path, min(length, PERFGATE_MAX_NAME));
}

struct reader {
	struct pg_path *path;
	struct pg_session *session; /* NULL for a path that is being frozen */
	const struct pg_event *weak;
	struct pg_marker *marker;
	union pg_extent extent;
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

		if (name)
			add(reader->path, name->text, name->length);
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

/* These names come from an earlier program, which the session's user may have no right to profile. */
static void add_base(struct reader *reader)
{
	static const char hidden[] = "(hidden)";
	struct pg_session *session = reader->session;
	unsigned int first = session->settings.has_followers ? 0 : reader->extent.borrowed;
	bool shown = !(reader->weak && reader->weak->foreign) &&
		     (session->may_profile_all ||
		      (!(reader->extent.flags & PG_BASE_PRIVATE) &&
		       pg_cred_is_within(reader->marker->cred, session->cred)));
	const char *name = reader->marker->base;
	unsigned int level;

	for (level = 0; level < reader->extent.levels; level++, name += strlen(name) + 1) {
		add_frames(reader, level);
		if (level >= first)
			add(reader->path, shown ? name : hidden, strlen(shown ? name : hidden));
	}
	if (shown && reader->extent.levels > first)
		reader->path->flags |=
			reader->extent.flags & ~(PG_BASE_PRIVATE | PG_BASE_STRAY_POP);
}

/* Own names do not fold into borrowed ones here, since some scopes leave those out. */
static void copy_base(struct reader *reader)
{
	struct pg_path *path = reader->path;
	const char *name = reader->marker->base;

	memcpy(path->names, name, reader->extent.size);
	for (; path->levels < reader->extent.levels; path->levels++) {
		path->last = path->size;
		path->size += strlen(name + path->size) + 1;
	}
	if (path->levels == reader->extent.borrowed)
		path->last = U16_MAX;
}

static void read_once(struct reader *reader, unsigned int slots)
{
	struct pg_path *path = reader->path;
	unsigned int slot;

	path->size = 0;
	path->last = U16_MAX;
	path->levels = 0;
	path->flags = 0;
	reader->next_frame = 0;
	if (!reader->session)
		copy_base(reader);
	else if (reader->extent.levels)
		add_base(reader);
	for (slot = 0; slot < slots; slot++) {
		u64 address = READ_ONCE(reader->marker->block->name[slot]);

		if (reader->nr_frames)
			add_frames(reader, reader->extent.levels + slot);
		path->levels_before[slot] = path->levels;
		if (address)
			add_from_user(path, address, reader->readable);
	}
	if (reader->nr_frames)
		add_frames(reader, PG_ALL_LEVELS);
	if (!reader->session)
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
	add_from_user(reader->path, 0, false);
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

/* A task that is exiting has no path: its memory may be gone. */
static __always_inline void read_task(struct pg_path *path, struct pg_session *session,
				      struct pg_task *t, const struct pg_event *weak,
				      bool functions)
{
	struct reader reader = { .path = path, .session = session, .weak = weak };
	bool is_current = t && t->task == current;
	struct pg_watch *holder;

	if (!t || (is_current && (current->flags & PF_EXITING))) {
		read_once(&reader, 0);
		return;
	}
	reader.marker = pg_names_marker(session, t);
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
	read(&reader, is_current && pg_owns_marker(t, reader.marker));
}

/* The path that a session sees in a sample of @weak or, for NULL, that of the markers alone. */
void pg_path_read(struct pg_path *path, struct pg_session *session, struct pg_task *t,
		  const struct pg_event *weak)
{
	read_task(path, session, t, weak, weak);
}

void pg_path_read_with_functions(struct pg_path *path, struct pg_session *session,
				 struct pg_task *t)
{
	read_task(path, session, t, NULL, true);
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
	char name[PERFGATE_MAX_NAME + 1];
	long __maybe_unused length; /* a failure shows when the name is read */

	might_sleep();
	while (slot--)
		length = strncpy_from_user(
			name, u64_to_user_ptr(READ_ONCE(marker->block->name[slot])), sizeof(name));
}

int __init pg_paths_init(void)
{
	buffers = alloc_percpu(struct buffers);
	return buffers ? 0 : -ENOMEM;
}

void pg_paths_exit(void)
{
	free_percpu(buffers);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Regions that one probe begins and another ends. They are among a thread's frames, but a program can
 * skip an end, so the stack pointer tells which are still open. Runs in the thread's uprobes, under RCU.
 */
#include <linux/sizes.h>

#include "compat/memory.h"
#include "compat/raw.h"
#include "gate/trigger.h"
#include "region/frames.h"
#include "region/pairs.h"
#include "region/path.h"
#include "region/table.h"

/* A jmp_buf that lies further above the stack pointer is taken not to be on the stack. */
#define MOST_JUMPED SZ_8M

/* A thread that was born while triggers were being added may have two sets, and each is hit. */
static bool is_echo(struct pg_frames *frames, struct pg_event *trigger, u8 function,
		    struct pt_regs *regs)
{
	unsigned long ip = instruction_pointer(regs), sp = user_stack_pointer(regs);
	struct pg_pair_hit *latest = &frames->latest;

	if (latest->ip == ip && latest->sp == sp && latest->function == function &&
	    latest->role == trigger->role && latest->trigger != trigger->id)
		return true;
	*latest = (struct pg_pair_hit){ trigger->id, ip, sp, function, trigger->role };
	return false;
}

/* Returns the current task's watch if the hit may concern its pairs. */
struct pg_watch *pg_pairs_hear(struct pg_event *trigger, struct perf_event *copy,
			       struct pt_regs *regs)
{
	u8 function = READ_ONCE(trigger->function);
	struct pg_watch *watch =
		pg_frames_watch(trigger->session, function && trigger->role == PERFGATE_ROLE_BEGIN);

	if (!watch || trigger->role == PERFGATE_ROLE_JUMP)
		return watch && pg_is_in_pair(watch) ? watch : NULL;
	if (!function ||
	    (pg_is_task_bound(copy) && is_echo(watch->frames, trigger, function, regs)))
		return NULL;
	return watch;
}

static bool is_pair(const struct pg_frames *frames, unsigned int i, u8 function)
{
	return (frames->pairs & BIT(i)) && (!function || frames->function[i] == function);
}

/* The outermost of that name, or of any for 0, whose beginning @sp does not lie inside. Or the count. */
static unsigned int find_left(const struct pg_frames *frames, u8 function, unsigned long sp)
{
	unsigned int i = 0;

	while (i < frames->count &&
	       (!is_pair(frames, i, function) || pg_is_inside_frame(frames->sp[i], sp)))
		i++;
	return i;
}

/* The one that began at this depth of the stack, or else the innermost of its name, or else -1. */
static int find_ending(const struct pg_frames *frames, u8 function, unsigned long sp)
{
	int i, innermost = -1;

	for (i = frames->count - 1; i >= 0; i--) {
		if (!is_pair(frames, i, function))
			continue;
		if (frames->sp[i] == sp)
			return i;
		innermost = max(innermost, i);
	}
	return frames->skipped ? -1 : innermost;
}

static unsigned int find_jumped(const struct pg_frames *frames, unsigned long sp,
				unsigned long buffer)
{
	return buffer - sp < MOST_JUMPED ? find_left(frames, 0, buffer) : frames->count;
}

/* The outermost from frame @i on, or the count. */
static unsigned int find_next(const struct pg_frames *frames, unsigned int i)
{
	while (i < frames->count && !is_pair(frames, i, 0))
		i++;
	return i;
}

/* Drops the pairs that the hit shows will never end, and returns whether there were any. */
bool pg_pairs_cut_short(struct pg_watch *watch, struct pg_event *trigger, struct pt_regs *regs)
{
	unsigned long sp = user_stack_pointer(regs);
	struct pg_frames *frames = watch->frames;
	unsigned int count = frames->count;

	if (!frames->pairs)
		return false;
	if (trigger->role == PERFGATE_ROLE_JUMP)
		count = find_jumped(frames, sp, pg_first_user_argument(regs));
	else if (trigger->role == PERFGATE_ROLE_BEGIN)
		count = find_left(frames, trigger->function, sp);
	else if (trigger->role == PERFGATE_ROLE_END)
		count = find_ending(frames, trigger->function, sp) + 1 ?: count;
	else
		count = find_next(frames, pg_frames_lasting(watch, trigger, regs));
	if (count == frames->count)
		return false;
	pg_frames_keep(watch, count);
	return true;
}

static unsigned int notes_before(const struct pg_frames *frames, unsigned int i)
{
	return hweight32(frames->noted & frames->pairs & (BIT(i) - 1));
}

/* For the pair that is beginning. The string need not last until its end. */
static void take_note(struct pg_watch *watch, u64 address)
{
	struct pg_frames *frames = watch->frames;
	unsigned int index = notes_before(frames, frames->count);
	struct perfgate_note note;
	int length;

	frames->noted &= ~BIT(frames->count);
	if (!address || index >= PERFGATE_MAX_PAIR_NOTES ||
	    !pg_path_may_read_current(watch->session))
		return;
	length = clamp(pg_path_peek_name(note.text, address), 0, PERFGATE_MAX_NAME);
	memset(note.text + length, 0, sizeof(note.text) - length);
	frames->notes[index] = note;
	frames->noted |= BIT(frames->count);
}

static void begin(struct pg_watch *watch, u8 function, unsigned long sp, u64 note)
{
	struct pg_frames *frames = watch->frames;
	unsigned int count = frames->count;

	if (!frames->skipped && pg_frames_would_fold(watch, function) &&
	    is_pair(frames, count - 1, function)) {
		frames->repeats[count - 1]++;
	} else if (count == PERFGATE_MAX_LEVELS) {
		frames->skipped++;
		pg_count(watch->session, deep_paths);
	} else {
		take_note(watch, note);
		frames->pairs |= BIT(count);
		frames->repeats[count] = 0;
		pg_frames_add(watch, function, sp);
	}
}

/* An end that finds nothing is that of a region which began before the session, or was cut short. */
static void end(struct pg_watch *watch, u8 function, unsigned long sp)
{
	struct pg_frames *frames = watch->frames;
	int i = find_ending(frames, function, sp);

	if (i < 0) {
		frames->skipped -= !!frames->skipped;
	} else if (frames->repeats[i] && frames->sp[i] != sp) {
		frames->repeats[i]--;
	} else {
		frames->ending_note = frames->noted & BIT(i) ? notes_before(frames, i) + 1 : 0;
		frames->pairs &= ~BIT(i);
		pg_frames_keep(watch, i);
	}
}

void pg_pairs_move(struct pg_watch *watch, struct pg_event *trigger, struct perf_sample_data *data,
		   struct pt_regs *regs)
{
	u32 offset = READ_ONCE(trigger->note_offset);

	if (trigger->role == PERFGATE_ROLE_BEGIN)
		begin(watch, trigger->function, user_stack_pointer(regs),
		      offset ? pg_sample_raw_word(data, offset) : 0);
	else if (trigger->role == PERFGATE_ROLE_END)
		end(watch, trigger->function, user_stack_pointer(regs));
}

/* The note of the current task's pair that is ending in this hit, if it has that name. Or NULL. */
const struct perfgate_note *pg_pairs_note(struct pg_watch *watch, const char *text)
{
	const struct pg_frames *frames = watch->frames;
	const struct pg_name *name;

	if (!frames || !frames->ending_note)
		return NULL;
	name = pg_table_function(watch->session, frames->function[frames->count]);
	return name && !strcmp(name->text, text) ? &frames->notes[frames->ending_note - 1] : NULL;
}

void pg_pairs_finish_hit(struct pg_watch *watch)
{
	watch->frames->ending_note = 0;
}

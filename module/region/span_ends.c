// SPDX-License-Identifier: GPL-2.0-only
/*
 * The two ends of a span: its path is put into it as it begins, and is checked as it ends. Each works on
 * a copy. Runs in the work of a task that owns a live marker, and may fault.
 */
#include <linux/uaccess.h>

#include "core/stamp.h"
#include "gate/hearing.h"
#include "region/path.h"
#include "region/span.h"
#include "region/span_ends.h"

#define AT(field) offsetof(struct perfgate_span_data, field)

/* A span has one path for all sessions, though only some scopes have the names that were borrowed. */
static bool wants_borrowed(struct pg_task *t)
{
	struct pg_watch *watch;
	bool heard = false;

	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		if (!pg_hears_spans(watch->session))
			continue;
		if (watch->session->settings.has_followers)
			return true;
		heard = true;
	}
	return !heard;
}

/* Inside a job, the calls around it are still those of the thread that made the job. */
static struct perfgate_span_call call_inside(const struct pg_path *path)
{
	static const struct perfgate_span_call none;
	const struct perfgate_span_call *outer =
		path->in_span && path->span.key ? &path->span.call : &none;

	if (!outer->id && outer->origin_tid)
		return (struct perfgate_span_call){ .outer_id = outer->outer_id,
						    .origin_ns = outer->origin_ns,
						    .origin_tid = outer->origin_tid,
						    .outer_levels = outer->outer_levels };
	return (struct perfgate_span_call){ .outer_id = outer->id,
					    .origin_ns = ktime_get_mono_fast_ns(),
					    .origin_tid = task_pid_vnr(current),
					    .outer_levels = outer->levels };
}

static void describe(struct perfgate_span_data *span, struct pg_task *t, struct pg_path *path)
{
	pg_path_read_for_program(path, t, wants_borrowed(t));
	span->call = call_inside(path);
	if (span->name && !(path->flags & PERFGATE_LABEL_DEEP))
		pg_path_add_from_user(path, span->name, true);
	pg_path_shorten(path, sizeof(span->path));
	pg_span_set_path(span, path);
	span->pid = task_tgid_vnr(current);
	span->begun_ns = ktime_get_mono_fast_ns();
	if (span->name && !(path->flags & PERFGATE_LABEL_DEEP)) {
		span->flags |= PERFGATE_SPAN_IS_CALL;
		span->call.id = pg_stamp();
	}
}

/* Fills in the module's part of @span, for the one at @address. -EINVAL if the program is at fault. */
int pg_span_begin(struct pg_task *t, struct perfgate_span_data *span, unsigned long address)
{
	struct pg_marker *marker;
	struct pg_path *path;

	if (copy_from_user(span, (const void __user *)address, AT(pid)) ||
	    span->check != PERFGATE_SPAN_OPEN)
		return -EINVAL;
	if (span->name)
		pg_path_touch_name(span->name);
	rcu_read_lock();
	marker = pg_task_marker(t);
	if (marker->ended_slot == pg_span_ended_slot(address))
		WRITE_ONCE(marker->ended_slot, 0);
	local_irq_disable();
	path = pg_path_get();
	if (path)
		describe(span, t, path);
	pg_path_put();
	local_irq_enable();
	rcu_read_unlock();
	return path ? 0 : -ENOMEM;
}

static bool put(const struct perfgate_span_data *span, unsigned long address, size_t from,
		size_t to)
{
	return !copy_to_user((void __user *)address + from, (const char *)span + from, to - from);
}

/* The key comes last, since it says that the rest is valid. */
int pg_span_hand_back(const struct perfgate_span_data *span, unsigned long address)
{
	if (!put(span, address, AT(pid), AT(note)) ||
	    !put(span, address, AT(path_size), AT(path) + span->path_size) ||
	    !put(span, address, AT(key), AT(state)))
		return -EINVAL;
	return 0;
}

/* The program may free a span that it has ended while this thread is still in it. */
static void keep_if_entered(struct pg_marker *marker, const struct perfgate_span_data *span,
			    unsigned long address)
{
	unsigned int slot = pg_slots_in_use(READ_ONCE(marker->block->state));

	while (slot--) {
		if ((READ_ONCE(marker->block->name[slot]) | 1) != pg_span_ended_slot(address))
			continue;
		/* A follower checks what it reads of this. */
		data_race(marker->ended = *span);
		WRITE_ONCE(marker->ended.check, PERFGATE_SPAN_ENDED);
		/* Pairs with source_of(). */
		smp_store_release(&marker->ended_slot, pg_span_ended_slot(address));
		return;
	}
}

/* One that began unheard becomes a call of this process that began at time 0. */
static int check(struct perfgate_span_data *span, struct pg_path *path)
{
	if (!pg_span_read_copy(path, span) || path->span.begun_ns > ktime_get_mono_fast_ns())
		return -EINVAL;
	span->begun_ns = path->span.begun_ns;
	span->call = path->span.call;
	if (!span->key) {
		pg_span_set_path(span, path);
		span->flags |= span->name ? PERFGATE_SPAN_IS_CALL : 0;
		span->pid = task_tgid_vnr(current);
	}
	if (span->pid != task_tgid_vnr(current) || !span->path_size)
		span->flags &= ~PERFGATE_SPAN_IS_CALL;
	return 0;
}

/* Copies the one at @address to @span, whose path is then valid. -EINVAL if the program is at fault. */
int pg_span_end(struct pg_task *t, struct perfgate_span_data *span, unsigned long address)
{
	struct pg_path *path;
	int err;

	if (copy_from_user(span, (const void __user *)address, sizeof(*span)) ||
	    span->check != PERFGATE_SPAN_OPEN)
		return -EINVAL;
	if (!span->key)
		pg_path_touch_name(span->name);
	rcu_read_lock();
	local_irq_disable();
	path = pg_path_get();
	err = path ? check(span, path) : -ENOMEM;
	if (!err)
		keep_if_entered(pg_task_marker(t), span, address);
	pg_path_put();
	local_irq_enable();
	rcu_read_unlock();
	return err;
}

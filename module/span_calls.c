// SPDX-License-Identifier: GPL-2.0-only
/* The system calls that a thread makes while its spans are heard. Runs in its work, and may fault. */
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <asm/syscall.h>

#include "region/misuse.h"
#include "region/registry.h"
#include "region/span_ends.h"
#include "tally/spans.h"
#include "span_calls.h"

/* Only the task itself can lose its marker, so this stays true throughout its work. */
static bool is_heard(struct pg_task *t)
{
	struct pg_marker *marker;
	bool heard;

	rcu_read_lock();
	marker = pg_task_marker(t);
	heard = pg_owns_marker(t, marker) && pg_marker_extent(marker).live &&
		READ_ONCE(marker->hears_spans);
	rcu_read_unlock();
	return heard;
}

static int begin(struct pg_task *t, struct perfgate_span_data *span, unsigned long address)
{
	int err = pg_span_begin(t, span, address);

	if (err)
		return err;
	if (span->flags & PERFGATE_SPAN_IS_CALL)
		pg_spans_begin(t, span);
	return pg_span_hand_back(span, address);
}

static int end(struct pg_task *t, struct perfgate_span_data *span, unsigned long address)
{
	int err = pg_span_end(t, span, address);

	if (!err && (span->flags & PERFGATE_SPAN_IS_CALL))
		pg_spans_end(t, span, address);
	return err;
}

static int begin_or_end(struct pg_task *t, bool begins, unsigned long address)
{
	struct perfgate_span_data *span = kmalloc(sizeof(*span), GFP_KERNEL | __GFP_NOWARN);
	int err;

	if (!span)
		return -ENOMEM;
	err = begins ? begin(t, span, address) : end(t, span, address);
	kfree(span);
	return err;
}

/* A page fault can last for ever: rmmod is to fail then, and not to wait. */
void pg_span_call(struct pg_task *t)
{
	unsigned long arguments[6];
	u32 operation;
	int err = 0;

	if ((current->flags & PF_EXITING) || !is_heard(t) || !try_module_get(THIS_MODULE))
		return;
	syscall_get_arguments(current, task_pt_regs(current), arguments);
	operation = (int)arguments[0] == PERFGATE_PRCTL ? arguments[1] : 0;
	if (operation == PERFGATE_MARKER_SPAN_BEGUN || operation == PERFGATE_MARKER_SPAN_ENDED)
		err = begin_or_end(t, operation == PERFGATE_MARKER_SPAN_BEGUN, arguments[2]);
	else if (operation == PERFGATE_MARKER_OVERTAKEN)
		pg_misuse_note_overtaken(t, arguments[2]);
	if (operation == PERFGATE_MARKER_MISUSED || err == -EINVAL)
		pg_misuse_note_span(t);
	else if (err)
		pg_registry_count_miss(t);
	module_put(THIS_MODULE);
}

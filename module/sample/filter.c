// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gates a sampling event by standing in for its overflow handler; the event itself keeps running.
 * The handler runs in NMI, under RCU alone. It is put in and taken out under the root's child_mutex.
 */
#include "compat/bpf.h"
#include "compat/pmu.h"
#include "compat/rcu.h"
#include "core/output.h"
#include "gate/others.h"
#include "gate/state.h"
#include "gate/ties.h"
#include "gate/trigger.h"
#include "region/frames.h"
#include "region/label.h"
#include "region/pairs.h"
#include "region/table.h"
#include "tally/records.h"
#include "tally/update.h"
#include "sample/context.h"
#include "sample/filter.h"
#include "sample/scale.h"
#include "sample/sink.h"

/* What is known of a sample on its way through refine(). */
struct sample {
	struct pg_event *weak;
	struct perf_event *copy;
	struct perf_sample_data *data;
	struct pt_regs *regs;
	unsigned int context;
	struct pg_path *label; /* NULL if it is to have none */
};

static void output_labelled(struct perf_event *event, struct perf_sample_data *data,
			    const struct sample *sample)
{
	if (sample->label)
		pg_label_output(event, data, sample->regs, sample->label);
	else
		pg_output(event, data, sample->regs);
}

/* A driver prepares a sample for its own event's layout, so another layout needs a fresh one. */
static noinline void output_afresh(struct perf_event *sink, const struct sample *sample)
{
	struct perf_sample_data fresh;

	perf_sample_data_init(&fresh, pg_sample_address(sample->data),
			      pg_sample_period(sample->data));
	output_labelled(sink, &fresh, sample);
}

static void emit(const struct sample *sample)
{
	struct perf_event *sink = READ_ONCE(sample->weak->sinks) & BIT(sample->context) ?
					  pg_sink_find(sample->weak, sample->context) :
					  NULL;

	/* The sink's own exclusions are what the kernel checked its owner's rights against. */
	if (!sink ||
	    (user_mode(sample->regs) ? pg_attr(sink)->exclude_user : pg_attr(sink)->exclude_kernel))
		output_labelled(sample->copy, sample->data, sample);
	/* Of the module's own events, lock-acquire is sampled while perf schedules a group. */
	else if (pg_attr(sink)->type == pg_attr(sample->copy)->type &&
		 pg_sample_could_upset_group(sink))
		pg_count(sample->weak->session, missed);
	else if (pg_attr(sink)->sample_type == pg_attr(sample->copy)->sample_type)
		output_labelled(sink, sample->data, sample);
	else
		output_afresh(sink, sample);
}

static void weigh(const struct sample *sample, bool keep)
{
	u64 scaled = pg_scale_period(sample->weak, sample->copy, pg_sample_period(sample->data));

	if (scaled && (pg_attr(sample->copy)->sample_type & PERF_SAMPLE_PERIOD))
		pg_sample_set_period(sample->data, scaled);
	else if (keep)
		pg_count(sample->weak->session, unscaled_samples);
}

/* Whether a sample behind an open gate is wanted, now that its path is known. */
static bool has_wanted_path(struct pg_event *weak, struct pg_task *t, struct pg_path *path,
			    bool by_names)
{
	struct pg_session *session = weak->session;

	if (!path) {
		pg_count(session, missed);
		return false;
	}
	pg_path_read(path, session, t, weak);
	if (unlikely(path->flags))
		pg_path_count_flags(path, session);
	if (session->settings.nr_selected)
		return pg_table_selects(session, path->names, path->size);
	/* The region may have ended, on another CPU, since the look at the gate. */
	return path->size || !by_names || session->settings.per_process;
}

/* With settings for sampling: classifies the sample, decides on it, and emits it if it is kept. */
static noinline bool refine(struct sample *sample, struct pg_task *t, bool open, bool by_names)
{
	struct pg_session *session = sample->weak->session;
	const struct pg_settings *settings = &session->settings;
	bool labels = settings->sampling & PERFGATE_SAMPLING_LABEL;
	u64 period = pg_sample_period(sample->data);
	struct pg_path *path;
	unsigned long flags;
	bool keep;

	sample->context = pg_context_now(sample->weak->entry);
	/* An interrupt could take a helper off this CPU, and then nothing would keep it alive. */
	local_irq_save(flags);
	path = pg_path_get();
	if (open && (labels || settings->nr_selected))
		open = has_wanted_path(sample->weak, t, path, by_names);
	sample->label = labels ? path : NULL;

	keep = open && (!settings->contexts || (settings->contexts & BIT(sample->context)));
	if ((settings->sampling & PERFGATE_SAMPLING_EXTRAPOLATE) && pg_needs_counter(sample->copy))
		weigh(sample, keep);
	if (open)
		pg_count(session, context_samples[sample->context]);

	if (keep && labels && READ_ONCE(session->tallies))
		pg_records_time_sample(session, t, path);
	if (keep)
		emit(sample);
	/* The same sample may go on to other events. */
	pg_sample_set_period(sample->data, period);
	pg_path_put();
	local_irq_restore(flags);
	return keep;
}

static void meet(struct pg_session *session, struct pg_task *t)
{
	struct pg_marker *marker = pg_task_marker(t);

	if (marker)
		pg_names_meet(session, marker);
}

static bool gate(struct pg_event *weak, struct perf_event *copy, struct perf_sample_data *data,
		 struct pt_regs *regs)
{
	struct pg_session *session = weak->session;
	/* A wakeup reaches the event of the woken task while the waker is running. */
	struct pg_task *t = pg_task_find(pg_copy_task(copy) ?: current);
	enum pg_state setting = pg_gate_setting(session, t);
	bool keep = pg_gate_admits_sample(session, t, setting);

	if (session->settings.is_strict && t && pg_others_may_include(session, t))
		keep |= pg_others_take_sample(session, t, setting);
	if (unlikely(READ_ONCE(session->settings.refines)))
		keep = refine(&(struct sample){ weak, copy, data, regs }, t, keep,
			      setting == PG_UNSET);
	else if (keep)
		pg_output(copy, data, regs);

	if (!keep) {
		pg_count(session, samples_dropped);
		return false;
	}
	pg_count(session, samples_kept);
	if (pg_needs_counter(copy) && pg_is_multiplexed(copy))
		pg_count(session, multiplexed_samples);
	if (setting == PG_UNSET)
		pg_names_note(session, PERFGATE_STATE_OPENED_BY_NAMES);
	if (t && rcu_access_pointer(t->marker))
		meet(session, t);
	return true;
}

/* Returns the current task's watch if its frames may have changed. */
static struct pg_watch *hit_frames(struct pg_event *trigger, struct perf_event *copy,
				   struct perf_sample_data *data, struct pt_regs *regs)
{
	bool for_pairs = trigger->role >= PERFGATE_ROLE_JUMP && trigger->role <= PERFGATE_ROLE_END;
	struct pg_watch *watch =
		for_pairs ? pg_pairs_hear(trigger, copy, regs) : pg_frames_hear(trigger);

	if (!watch)
		return NULL;
	if (pg_pairs_cut_short(watch, trigger, regs) && READ_ONCE(watch->tallied))
		pg_update_cut_short(watch);
	if (for_pairs)
		pg_pairs_move(watch, trigger, data, regs);
	else
		pg_frames_move(watch, trigger, regs);
	return watch;
}

static void hit(struct pg_event *trigger, struct perf_event *copy, struct perf_sample_data *data,
		struct pt_regs *regs)
{
	struct pg_watch *framed = hit_frames(trigger, copy, data, regs);

	pg_trigger_hit(trigger, copy, regs);
	if (trigger->role >= PERFGATE_ROLE_ENTER && trigger->session->settings.is_strict)
		pg_ties_after_hit(trigger->session);
	if (framed && READ_ONCE(framed->tallied))
		pg_update_for_function(framed);
	if (framed)
		pg_pairs_finish_hit(framed);
}

static void filter(struct perf_event *copy, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct pg_event *weak;
	bool kept = false;

	pg_rcu_enter();
	weak = pg_event_find(copy);
	if (unlikely(!weak))
		pg_output(copy, data, regs); /* it has just left its session */
	else if (likely(weak->role == PERFGATE_ROLE_WEAK))
		kept = gate(weak, copy, data, regs);
	else
		hit(weak, copy, data, regs);
	pg_rcu_leave();

	/* No SIGIO for a sample that is not there. */
	if (!kept && weak)
		pg_cancel_sigio(copy);
}

/* New copies take the root's handler under this mutex, so none is passed over. */
static void replace(struct perf_event *root, perf_overflow_handler_t old,
		    perf_overflow_handler_t new)
{
	struct perf_event *copy;

	pg_lock_copies(root);
	for_each_copy(copy, root)
		pg_replace_handler(copy, old, new);
	pg_unlock_copies(root);
}

void pg_filter_attach(struct pg_event *weak)
{
	WRITE_ONCE(weak->entry, pg_context_entry_of(weak->root));
	replace(weak->root, pg_output_handler(weak->root), filter);
}

/* A handler that is still running needs nothing that RCU does not keep for it. */
void pg_filter_detach(struct pg_event *weak)
{
	perf_overflow_handler_t original = pg_output_handler(weak->root);

	replace(weak->root, filter, original);
	pg_bpf_forget_handler(weak->file, filter, original);
}

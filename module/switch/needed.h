/* SPDX-License-Identifier: GPL-2.0-only */
/* Which events cannot be gated by dropping their samples. */
#ifndef PG_SWITCH_NEEDED_H
#define PG_SWITCH_NEEDED_H

#include "compat/arch.h"
#include "core/event.h"

/* Whether the event has an effect that does not pass through its overflow handler. */
static inline bool pg_needs_switch(struct perf_event *root)
{
	return !is_sampling_event(root) || (pg_attr(root)->sample_type & PERF_SAMPLE_READ) ||
	       has_aux(root) || pg_sends_sigtrap(root) || pg_sends_sigio(root) ||
	       pg_overflows_left(root) || pg_has_bpf(root) || pg_arch_needs_switch(root);
}

/* A profiler can add signals or a BPF program to an event after the open. */
static inline bool pg_has_outgrown_mode(struct pg_event *weak)
{
	enum pg_mode mode = READ_ONCE(weak->mode);

	if (mode == PG_MODE_FILTER)
		return pg_needs_switch(weak->root);
	return pg_mode_obeys(mode) && pg_is_tracepoint(weak->root) && pg_has_bpf(weak->root);
}

#endif

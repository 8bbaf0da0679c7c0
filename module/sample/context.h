/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SAMPLE_CONTEXT_H
#define PG_SAMPLE_CONTEXT_H

#include "compat/perf.h"

/* How a sample gets from the code that it is about to its handler. */
enum pg_entry {
	PG_ENTRY_CALL, /* a tracepoint or a software event */
	PG_ENTRY_PROBE, /* a call, or a trap that counts as an NMI */
	PG_ENTRY_INTERRUPT, /* a timer or a counter's overflow, which may be an NMI */
};

enum pg_entry pg_context_entry_of(struct perf_event *root);
unsigned int pg_context_now(enum pg_entry entry);

#endif

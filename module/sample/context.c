// SPDX-License-Identifier: GPL-2.0-only
/* Which context a sample interrupted: a process, a softirq, a hard interrupt or an NMI. Safe in NMI. */
#include "uapi/perfgate.h"
#include "sample/context.h"

/* Clocks are told by their PMU, since the kernel may have rewritten attr.type. */
enum pg_entry pg_context_entry_of(struct perf_event *root)
{
	if (pg_is_clock(root))
		return PG_ENTRY_INTERRUPT;
	if (pg_is_tracepoint(root))
		return pg_is_kprobe(root) ? PG_ENTRY_PROBE : PG_ENTRY_CALL;
	return pg_attr(root)->type == PERF_TYPE_SOFTWARE ? PG_ENTRY_CALL : PG_ENTRY_PROBE;
}

/* The sample's own interrupt is in the preempt count too. An NMI adds a level of both kinds. */
unsigned int pg_context_now(enum pg_entry entry)
{
	unsigned int count = preempt_count();

	if (entry != PG_ENTRY_CALL && (count & NMI_MASK))
		count -= NMI_OFFSET + HARDIRQ_OFFSET;
	else if (entry == PG_ENTRY_INTERRUPT && (count & HARDIRQ_MASK))
		count -= HARDIRQ_OFFSET;

	if (count & NMI_MASK)
		return PERFGATE_CONTEXT_NMI;
	if (count & HARDIRQ_MASK)
		return PERFGATE_CONTEXT_HARDIRQ;
	return in_serving_softirq() ? PERFGATE_CONTEXT_SOFTIRQ : PERFGATE_CONTEXT_PROCESS;
}

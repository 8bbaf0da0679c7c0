/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_TRACED_H
#define PG_CORE_TRACED_H

#include <linux/tracepoint.h>

struct pg_traced {
	const char *name;
	void *handler;
	struct tracepoint *tracepoint;
};

int pg_trace(struct pg_traced *traced, int count);
void pg_untrace(struct pg_traced *traced, int count);

#endif

// SPDX-License-Identifier: GPL-2.0-only
/* Puts handlers on the kernel's tracepoints, which modules can find only by name. Task context. */
#define pr_fmt(fmt) "perfgate: " fmt

#include <linux/err.h>
#include <linux/printk.h>
#include <linux/string.h>

#include "core/traced.h"

static void match(struct tracepoint *tracepoint, void *data)
{
	struct pg_traced *wanted = data;

	if (!strcmp(tracepoint->name, wanted->name))
		wanted->tracepoint = tracepoint;
}

/* Returns once no handler is running. */
void pg_untrace(struct pg_traced *traced, int count)
{
	while (count--)
		tracepoint_probe_unregister(traced[count].tracepoint, traced[count].handler, NULL);
	tracepoint_synchronize_unregister();
}

/* In their order, and all or none. */
int pg_trace(struct pg_traced *traced, int count)
{
	int i, err;

	for (i = 0; i < count; i++) {
		for_each_kernel_tracepoint(match, &traced[i]);
		err = traced[i].tracepoint ? tracepoint_probe_register(traced[i].tracepoint,
								       traced[i].handler, NULL) :
					     -ENOENT;
		if (err && err != -ENOMEM)
			pr_err("cannot use the tracepoint %s: %pe\n", traced[i].name, ERR_PTR(err));
		if (err) {
			pg_untrace(traced, i);
			return err;
		}
	}
	return 0;
}

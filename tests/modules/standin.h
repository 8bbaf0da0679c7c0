/* SPDX-License-Identifier: GPL-2.0-only */
/* What the stand-in PMUs share: tracepoints by name, and their files in sysfs. */
#ifndef STANDIN_H
#define STANDIN_H

#include <linux/perf_event.h>
#include <linux/tracepoint.h>
#include <linux/unistd.h>

struct hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
};

static void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct hook *hook = data;

	if (!strcmp(tracepoint->name, hook->name))
		hook->tracepoint = tracepoint;
}

static int hook_attach(struct hook *hook)
{
	for_each_kernel_tracepoint(match_tracepoint, hook);
	if (!hook->tracepoint)
		return -ENOENT;
	return tracepoint_probe_register(hook->tracepoint, hook->probe, NULL);
}

static void hook_detach(struct hook *hook)
{
	tracepoint_probe_unregister(hook->tracepoint, hook->probe, NULL);
	tracepoint_synchronize_unregister();
}

#define ATTRIBUTE_GROUP(variable, directory, ...)                            \
	static struct attribute *variable##_files[] = { __VA_ARGS__, NULL }; \
	static const struct attribute_group variable = { .name = directory,  \
							 .attrs = variable##_files }

#endif

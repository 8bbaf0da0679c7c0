// SPDX-License-Identifier: GPL-2.0-only
/*
 * The software PMU "perfgate": lock-acquire, and the helpers through which the filter gives samples
 * a context or a weight. The perf core calls it under its own locks; each open event pins the module.
 */
#include <linux/module.h>

#include "compat/pmu.h"
#include "locks.h"
#include "pmu.h"
#include "scale.h"

DEFINE_PER_CPU(struct hlist_head[PG_NR_PMU_EVENTS], pg_pmu_running);

static struct pmu pmu;

/* A helper measures nothing by itself, so it is never gated. */
bool pg_pmu_is_helper(struct perf_event *event)
{
	return event->attr.type == pmu.type && event->attr.config != PERFGATE_PMU_LOCK_ACQUIRE;
}

static int event_init(struct perf_event *event)
{
	int err;

	if (event->attr.type != pmu.type)
		return -ENOENT;
	/* A reference does not keep a module whose load goes on to fail. */
	if (THIS_MODULE->state != MODULE_STATE_LIVE)
		return -ENODEV;
	if (has_branch_stack(event))
		return -EOPNOTSUPP;
	if (!event->attr.config || event->attr.config >= PG_NR_PMU_EVENTS || event->attr.config2)
		return -EINVAL;
	err = pg_pmu_outlive_module(event);
	if (err)
		return err;

	switch (event->attr.config) {
	case PERFGATE_PMU_LOCK_ACQUIRE:
		return pg_locks_event_init(event);
	case PERFGATE_PMU_SCALE:
		return pg_scale_event_init(event);
	default:
		return event->attr.config1 ? -EINVAL : 0;
	}
}

static int event_add(struct perf_event *event, int flags)
{
	event->hw.state = flags & PERF_EF_START ? 0 : PERF_HES_STOPPED;
	hlist_add_head_rcu(&event->hlist_entry,
			   &(*this_cpu_ptr(&pg_pmu_running))[event->attr.config]);
	perf_event_update_userpage(event);
	return 0;
}

static void event_del(struct perf_event *event, int flags)
{
	hlist_del_rcu(&event->hlist_entry);
}

static void event_start(struct perf_event *event, int flags)
{
	event->hw.state = 0;
}

/* The core stops an event for a moment to tune its frequency, with interrupts off. */
static void event_stop(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED;
}

static void event_read(struct perf_event *event)
{
}

PMU_FORMAT_ATTR(event, "config:0-7");
PMU_FORMAT_ATTR(contexts, "config1:0-3");

static struct attribute *formats[] = {
	&format_attr_event.attr,
	&format_attr_contexts.attr,
	NULL,
};

static ssize_t show_event(struct device *device, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "event=%u\n", PERFGATE_PMU_LOCK_ACQUIRE);
}

static struct device_attribute lock_event = {
	.attr = { .name = "lock-acquire", .mode = 0444 },
	.show = show_event,
};

/* Helpers have no names: every run of perf would parse them, and perf list would offer them. */
static struct attribute *events[] = { &lock_event.attr, NULL };

static umode_t event_is_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	return PG_CAN_PROBE_SPINLOCKS ? attr->mode : 0;
}

static const struct attribute_group format_group = { .name = "format", .attrs = formats };
static const struct attribute_group event_group = {
	.name = "events",
	.attrs = events,
	.is_visible = event_is_visible,
};

static const struct attribute_group *groups[] = { &format_group, &event_group, NULL };

static struct pmu pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.attr_groups = groups,
	.event_init = event_init,
	.add = event_add,
	.del = event_del,
	.start = event_start,
	.stop = event_stop,
	.read = event_read,
};

int __init pg_pmu_register(void)
{
	return perf_pmu_register(&pmu, "perfgate", -1);
}

void pg_pmu_unregister(void)
{
	perf_pmu_unregister(&pmu);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * The software PMU "perfgate": lock-acquire, and the helpers through which the filter gives samples
 * a context or a weight. The perf core calls it under its own locks; each open event pins the module.
 */
#include <linux/module.h>

#include "tally/records.h"
#include "sample/lock_acquire.h"
#include "sample/pmu.h"
#include "core/running.h"
#include "sample/scale.h"

static int event_init(struct perf_event *event)
{
	int err;

	if (pg_attr(event)->type != pg_pmu.type)
		return -ENOENT;
	/* A reference does not keep a module whose load goes on to fail. */
	if (THIS_MODULE->state != MODULE_STATE_LIVE)
		return -ENODEV;
	if (has_branch_stack(event))
		return -EOPNOTSUPP;
	if (!pg_attr(event)->config || pg_attr(event)->config >= PG_NR_PMU_EVENTS ||
	    pg_attr(event)->config2)
		return -EINVAL;
	/* A wait is written while perf is still starting its group, whose counters cannot be read yet. */
	if (pg_attr(event)->config >= PERFGATE_PMU_CALLS &&
	    (pg_attr(event)->sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_AUX)))
		return -EINVAL;
	err = pg_pmu_outlive_module(event);
	if (err)
		return err;

	switch (pg_attr(event)->config) {
	case PERFGATE_PMU_LOCK_ACQUIRE:
		return pg_lock_acquire_event_init(event);
	case PERFGATE_PMU_SCALE:
		return pg_scale_event_init(event);
	default:
		return pg_attr(event)->config1 ? -EINVAL : 0;
	}
}

static int event_add(struct perf_event *event, int flags)
{
	pg_set_stopped(event, !(flags & PERF_EF_START));
	pg_running_add(event);
	if (pg_attr(event)->config - PERFGATE_PMU_WAITS < PERFGATE_NR_WAITS)
		pg_records_write_wait(event);
	perf_event_update_userpage(event);
	return 0;
}

static void event_del(struct perf_event *event, int flags)
{
	pg_remove_from_list(event);
}

static void event_start(struct perf_event *event, int flags)
{
	pg_set_stopped(event, false);
}

/* The core stops an event for a moment to tune its frequency, with interrupts off. */
static void event_stop(struct perf_event *event, int flags)
{
	pg_set_stopped(event, true);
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

static const struct pmu operations __initconst = {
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
	pg_pmu = operations;
	return perf_pmu_register(&pg_pmu, "perfgate", -1);
}

void pg_pmu_unregister(void)
{
	perf_pmu_unregister(&pg_pmu);
}

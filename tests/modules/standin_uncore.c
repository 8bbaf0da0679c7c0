// SPDX-License-Identifier: GPL-2.0-only
/*
 * For tests only: a stand-in for an uncore PMU. Its event "all_marks" counts the whole machine's
 * getppid calls. One CPU, at first the last, holds its events, and hands them on if it goes offline.
 */
#include <linux/cpuhotplug.h>
#include <linux/module.h>

#include "standin.h"

static atomic64_t marks;
static unsigned int holder;
static int hotplug_state;

static void on_syscall(void *unused, struct pt_regs *regs, long number)
{
	if (number == __NR_getppid)
		atomic64_inc(&marks);
}

static int uncore_event_init(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (is_sampling_event(event) || event->cpu < 0 || event->attr.config != 1)
		return -EINVAL;
	event->cpu = READ_ONCE(holder);
	return 0;
}

static void uncore_read(struct perf_event *event)
{
	u64 now = atomic64_read(&marks);

	if (!event->hw.state)
		local64_add(now - local64_xchg(&event->hw.prev_count, now), &event->count);
}

static void uncore_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, atomic64_read(&marks));
	event->hw.state = 0;
}

static void uncore_stop(struct perf_event *event, int flags)
{
	uncore_read(event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int uncore_add(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		uncore_start(event, flags);
	return 0;
}

static ssize_t cpumask_show(struct device *device, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", READ_ONCE(holder));
}

static DEVICE_ATTR_RO(cpumask);
PMU_FORMAT_ATTR(event, "config:0-7");
PMU_EVENT_ATTR_STRING(all_marks, all_marks, "event=1");

ATTRIBUTE_GROUP(formats, "format", &format_attr_event.attr);
ATTRIBUTE_GROUP(events, "events", &all_marks.attr.attr);
ATTRIBUTE_GROUP(cpus, NULL, &dev_attr_cpumask.attr);

static const struct attribute_group *groups[] = { &formats, &events, &cpus, NULL };

static struct pmu pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_invalid_context,
	.capabilities = PERF_PMU_CAP_NO_EXCLUDE,
	.attr_groups = groups,
	.event_init = uncore_event_init,
	.add = uncore_add,
	.del = uncore_stop,
	.start = uncore_start,
	.stop = uncore_stop,
	.read = uncore_read,
};

static int cpu_leaves(unsigned int cpu)
{
	unsigned int other, heir = 0;

	if (cpu != holder)
		return 0;
	/* The last, since CPU 0 never leaves and the events would never move again. */
	for_each_online_cpu(other) {
		if (other != cpu)
			heir = other;
	}
	WRITE_ONCE(holder, heir);
	perf_pmu_migrate_context(&pmu, cpu, heir);
	return 0;
}

static struct hook syscall_hook = { "sys_enter", on_syscall };

static int __init uncore_init(void)
{
	int err = hook_attach(&syscall_hook);

	if (err)
		return err;
	holder = cpumask_last(cpu_online_mask);
	err = perf_pmu_register(&pmu, "uncore_standin", -1);
	if (err)
		goto detach;
	err = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, KBUILD_MODNAME, NULL, cpu_leaves);
	if (err >= 0) {
		hotplug_state = err;
		return 0;
	}
	perf_pmu_unregister(&pmu);
detach:
	hook_detach(&syscall_hook);
	return err;
}
module_init(uncore_init);

static void __exit uncore_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	perf_pmu_unregister(&pmu);
	hook_detach(&syscall_hook);
}
module_exit(uncore_exit);

MODULE_DESCRIPTION("A stand-in for counters that belong to no CPU");
MODULE_LICENSE("GPL");

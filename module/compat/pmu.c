// SPDX-License-Identifier: GPL-2.0-only
/*
 * Until 6.1 a task's context points to the PMU of its first event, hands that pointer down to its
 * children, and uses it at every context switch, long after the event and its module have gone.
 * So events get a copy of the PMU that is never freed. Task context, under the mutex here.
 */
#include <linux/kmemleak.h>
#include <linux/slab.h>

#include "pmu.h"

#ifdef PG_HAVE_PMU_CONTEXT

int pg_pmu_outlive_module(struct perf_event *event)
{
	return 0;
}

#else

/* Without events, the core calls only those of its functions that the core itself put there. */
static struct pmu *make_immortal(const struct pmu *pmu)
{
	struct pmu *copy = kmemdup(pmu, sizeof(*pmu), GFP_KERNEL);

	if (!copy)
		return NULL;
	copy->pmu_disable_count = alloc_percpu(int);
	if (!copy->pmu_disable_count) {
		kfree(copy);
		return NULL;
	}
	kmemleak_not_leak(copy);
	return copy;
}

int pg_pmu_outlive_module(struct perf_event *event)
{
	static DEFINE_MUTEX(mutex);
	static struct pmu *immortal;
	int err = 0;

	if (!pg_is_task_bound(event))
		return 0;
	mutex_lock(&mutex);
	immortal = immortal ?: make_immortal(event->pmu);
	if (immortal)
		event->pmu = immortal;
	else
		err = -ENOMEM;
	mutex_unlock(&mutex);
	return err;
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
/*
 * For tests only. A write to the parameter move takes the cpu-clock events of CPU 1 to CPU 0, as
 * an uncore driver does with its own when their CPU goes offline. Emulation has no such driver.
 */
#include <linux/module.h>
#include <linux/perf_event.h>

static int move(const char *text, const struct kernel_param *parameter)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.disabled = 1,
	};
	struct perf_event *clock = perf_event_create_kernel_counter(&attr, 0, NULL, NULL, NULL);

	if (IS_ERR(clock))
		return PTR_ERR(clock);
	perf_pmu_migrate_context(clock->pmu, 1, 0);
	return perf_event_release_kernel(clock);
}

static const struct kernel_param_ops move_ops = { .set = move };
module_param_cb(move, &move_ops, NULL, 0200);

MODULE_DESCRIPTION("Moves cpu-clock events to another CPU");
MODULE_LICENSE("GPL");

// SPDX-License-Identifier: GPL-2.0-only
/* perf's own functions that write a sample to a ring buffer, which it does not export. */
#include <linux/cpu.h>

#include "core/output.h"

perf_overflow_handler_t pg_output_handlers[2] __ro_after_init;

/* A profiler's event might have been given another handler, so learn them from events of our own. */
int __init pg_output_init(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	struct perf_event *event;
	int backward;

	for (backward = 0; backward < ARRAY_SIZE(pg_output_handlers); backward++) {
		attr.write_backward = backward;
		cpu_hotplug_disable();
		event = perf_event_create_kernel_counter(&attr, raw_smp_processor_id(), NULL, NULL,
							 NULL);
		cpu_hotplug_enable();
		if (IS_ERR(event)) {
			pr_err("perfgate: cannot create a software perf event: %pe\n", event);
			return PTR_ERR(event);
		}
		pg_output_handlers[backward] = pg_handler_of(event);
		perf_event_release_kernel(event);
	}
	return 0;
}

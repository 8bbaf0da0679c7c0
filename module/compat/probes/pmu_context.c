// SPDX-License-Identifier: GPL-2.0-only
/* From 6.2, one context holds the events of all PMUs, with a part for each. */
#include <linux/perf_event.h>

static_assert(sizeof_field(struct perf_event, pmu_ctx));

// SPDX-License-Identifier: GPL-2.0-only
/* From 6.3, whoever gives a sample its raw data also adds up the size. */
#include <linux/perf_event.h>

static_assert(sizeof_field(struct perf_sample_data, dyn_size));

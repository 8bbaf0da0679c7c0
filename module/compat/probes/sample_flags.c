// SPDX-License-Identifier: GPL-2.0-only
/* From 6.1, a sample's fields are valid only if their flags are set. */
#include <linux/perf_event.h>

static_assert(sizeof_field(struct perf_sample_data, sample_flags));

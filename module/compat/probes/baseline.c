// SPDX-License-Identifier: GPL-2.0-only
/* Compiles on every kernel, so that a broken compiler is not read as a missing feature. */
#include <linux/perf_event.h>
#include <linux/mm_types.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

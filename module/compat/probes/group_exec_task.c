// SPDX-License-Identifier: GPL-2.0-only
/* From 5.17, the field is for an exec alone, and is named so. */
#include <linux/sched/signal.h>

static_assert(sizeof_field(struct signal_struct, group_exec_task));

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_CALL_H
#define PG_GATE_CALL_H

#include <linux/kprobes.h>

#include "core/task.h"

int pg_call_on_enable(struct kprobe *probe, struct pt_regs *regs);
int pg_call_on_disable(struct kprobe *probe, struct pt_regs *regs);
void pg_call_forget_history(struct pg_task *t);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An RCU read section for the hottest paths. Code with preemption off is one already, and that is
 * two function calls cheaper than rcu_read_lock(). Only the RCU checker still needs to be told.
 */
#ifndef PG_COMPAT_RCU_H
#define PG_COMPAT_RCU_H

#include <linux/rcupdate.h>

/* For a kprobe's handler, which always runs with preemption off. */
static __always_inline void pg_probe_enter(void)
{
	lockdep_assert_preemption_disabled();
	if (IS_ENABLED(CONFIG_PROVE_RCU))
		rcu_read_lock();
}

static __always_inline void pg_probe_leave(void)
{
	if (IS_ENABLED(CONFIG_PROVE_RCU))
		rcu_read_unlock();
}

static __always_inline void pg_rcu_enter(void)
{
	preempt_disable();
	pg_probe_enter();
}

static __always_inline void pg_rcu_leave(void)
{
	pg_probe_leave();
	preempt_enable();
}

/* Under CONFIG_PROVE_RCU_LIST the kernel's own macro names tasklist_lock, which is not exported. */
#define pg_for_each_thread(task, thread) \
	list_for_each_entry_rcu(thread, &(task)->signal->thread_head, thread_node)

#endif

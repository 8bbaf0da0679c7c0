// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the module's kprobes: registers them, and says whether they are armed and what they missed.
 * What each one does is in hooks.c. Task context, under close_mutex.
 */
#define pr_fmt(fmt) "perfgate: " fmt

#include <linux/workqueue.h>

#include "compat/kprobes.h"
#include "core/probes.h"

static struct kprobe *close_probe, *others;
static int nr_others;

static int on_canary(struct kprobe *probe, struct pt_regs *regs)
{
	WRITE_ONCE(*(bool *)regs_get_kernel_argument(regs, 0), true);
	return 0;
}

static noinline void canary(bool *probed)
{
	barrier_data(probed);
}

static struct kprobe canary_probe = { .addr = (kprobe_opcode_t *)canary, .pre_handler = on_canary };

/* debugfs and the sysctl ftrace_enabled can silence all probes, and then none counts a miss. */
bool pg_probes_are_armed(void)
{
	void (*call)(bool *probed) = canary;
	bool probed = false;

	/* Otherwise the compiler may call a clone, which has no probe. */
	OPTIMIZER_HIDE_VAR(call);
	call(&probed);
	return probed;
}

/* The sweep makes up for a missed close, so those are left out. */
u64 pg_probes_missed(void)
{
	u64 missed = pg_syscall_probe_missed(&canary_probe);
	int i;

	for (i = 0; i < nr_others; i++)
		missed += pg_syscall_probe_missed(&others[i]);
	return missed;
}

/* The probe on closes taxes the whole machine, so it is armed only while sessions have events. */
static DEFINE_MUTEX(close_mutex);
static unsigned int close_listeners;

static void disarm_close_probe(struct work_struct *work)
{
	mutex_lock(&close_mutex);
	if (!close_listeners)
		disable_kprobe(close_probe);
	mutex_unlock(&close_mutex);
}

static DECLARE_DELAYED_WORK(disarm_work, disarm_close_probe);

bool pg_probes_hear_closes(void)
{
	bool armed;

	mutex_lock(&close_mutex);
	armed = close_listeners || !enable_kprobe(close_probe);
	close_listeners += armed;
	mutex_unlock(&close_mutex);
	return armed;
}

/* Patching is slow: the profiler does not wait for it, and runs in quick succession skip it. */
void pg_probes_ignore_closes(void)
{
	mutex_lock(&close_mutex);
	if (!--close_listeners)
		mod_delayed_work(system_long_wq, &disarm_work, 2 * HZ);
	mutex_unlock(&close_mutex);
}

static struct kprobe *registered[PG_MAX_PROBES + 2];
static int nr_registered;

static int __init register_one(struct kprobe *probe)
{
	int err = register_kprobe(probe);

	if (err)
		pr_err("cannot put a kprobe on %s: %pe\n",
		       probe->symbol_name ?: "the module itself", ERR_PTR(err));
	else
		registered[nr_registered++] = probe;
	return err;
}

/* @on_close stays disabled until a session asks to hear closes. */
int __init pg_probes_register(struct kprobe *on_close, struct kprobe *probes, int count)
{
	int i, err;

	close_probe = on_close;
	close_probe->flags = KPROBE_FLAG_DISABLED;
	others = probes;
	nr_others = count;
	err = register_one(close_probe);
	for (i = 0; i < count; i++)
		err = err ?: register_one(&probes[i]);
	err = err ?: register_one(&canary_probe);
	if (err)
		unregister_kprobes(registered, nr_registered);
	return err;
}

void pg_probes_unregister(void)
{
	cancel_delayed_work_sync(&disarm_work);
	unregister_kprobes(registered, nr_registered);
}

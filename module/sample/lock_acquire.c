// SPDX-License-Identifier: GPL-2.0-only
/*
 * The event lock-acquire: kprobes on the spinlock functions, armed only while one is open.
 * The handler runs in any context, just before a lock is taken, and takes none itself.
 */
#include "core/probes.h"
#include "sample/context.h"
#include "sample/lock_acquire.h"
#include "core/running.h"

/* A sample can raise an interrupt that takes a lock, so those from interrupts must be bounded. */
#define INTERRUPT_SAMPLES_PER_TICK 500

static const struct form {
	const char *function;
	bool tries;
	bool optional; /* only some kernels have it */
} forms[] = {
	{ "_raw_spin_lock" },
	{ "_raw_spin_lock_bh" },
	{ "_raw_spin_lock_irq" },
	{ "_raw_spin_lock_irqsave" },
	{ "_raw_spin_trylock", .tries = true },
	{ "_raw_spin_trylock_bh", .tries = true },
	{ "_raw_spin_lock_irq_disable", .optional = true },
	{ "_raw_spin_lock_irqsave_nested", .optional = true },
	{ "_raw_spin_lock_nest_lock", .optional = true },
	{ "_raw_spin_lock_nested", .optional = true },
};

/* Under the mutex, which is taken inside the perf core's locks and outside those of kprobes. */
static DEFINE_MUTEX(locks_mutex);
static struct kprobe probes[ARRAY_SIZE(forms)];
static struct kprobe *armed[ARRAY_SIZE(forms)];
static unsigned int nr_armed;
static unsigned int nr_roots;

/* Samples that were left out, and the misses of probes that are no longer armed. */
static atomic64_t missed;

struct budget {
	unsigned long tick;
	unsigned int used;
};

static DEFINE_PER_CPU(struct budget, budgets);

static bool may_sample(unsigned int context)
{
	struct budget *budget = this_cpu_ptr(&budgets);
	unsigned long tick = jiffies;

	if (context < PERFGATE_CONTEXT_HARDIRQ)
		return true;
	if (budget->tick != tick)
		*budget = (struct budget){ .tick = tick };
	return budget->used++ < INTERRUPT_SAMPLES_PER_TICK;
}

/* The core's own overflow path is not exported, so this goes straight to the event's handler. */
static void sample(struct perf_event *event, u64 period, void *lock, unsigned int context,
		   struct pt_regs *regs)
{
	struct perf_sample_data data;

	if (pg_sample_could_upset_group(event) || !may_sample(context)) {
		atomic64_inc(&missed);
		return;
	}
	perf_sample_data_init(&data, (unsigned long)lock, period);
	pg_handler_of(event)(event, &data, regs);
}

static int on_lock(struct kprobe *probe, struct pt_regs *regs)
{
	raw_spinlock_t *lock = (void *)regs_get_kernel_argument(regs, 0);
	unsigned int context =
		pg_context_now(kprobe_ftrace(probe) ? PG_ENTRY_CALL : PG_ENTRY_PROBE);
	struct perf_event *event;
	unsigned long flags;
	u64 period;

	/* The result is not known yet, but a try fails just when the lock is held. */
	if (forms[probe - probes].tries && raw_spin_is_locked(lock))
		return 0;

	local_irq_save(flags);
	rcu_read_lock();
	pg_for_each_running(event, PERFGATE_PMU_LOCK_ACQUIRE) {
		if (pg_attr(event)->config1 && !(pg_attr(event)->config1 & BIT(context)))
			continue;
		if (pg_attr(event)->exclude_idle && is_idle_task(current))
			continue;
		period = pg_count_one(event);
		if (period)
			sample(event, period, lock, context, regs);
	}
	rcu_read_unlock();
	local_irq_restore(flags);
	return 0;
}

static u64 missed_by_armed(void)
{
	u64 total = 0;
	int i;

	for (i = 0; i < nr_armed; i++)
		total += READ_ONCE(armed[i]->nmissed);
	return total;
}

/* Acquisitions inside another probe's handler, and samples that were left out. */
u64 pg_lock_acquire_missed(void)
{
	u64 total;

	mutex_lock(&locks_mutex);
	total = atomic64_read(&missed) + missed_by_armed();
	mutex_unlock(&locks_mutex);
	return total;
}

static void disarm(void)
{
	unregister_kprobes(armed, nr_armed);
	atomic64_add(missed_by_armed(), &missed);
	nr_armed = 0;
}

static int arm(void)
{
	int i, err;

	for (i = 0; i < ARRAY_SIZE(forms); i++) {
		probes[i] =
			(struct kprobe){ .symbol_name = forms[i].function, .pre_handler = on_lock };
		err = register_kprobe(&probes[i]);
		if (!err) {
			armed[nr_armed++] = &probes[i];
		} else if (err != -ENOENT || !forms[i].optional) {
			disarm();
			/* To the perf core, ENOENT would mean that the event is another PMU's. */
			return err == -ENOMEM ? err : -EOPNOTSUPP;
		}
	}
	return 0;
}

static void destroy_root(struct perf_event *event)
{
	mutex_lock(&locks_mutex);
	if (!--nr_roots)
		disarm();
	mutex_unlock(&locks_mutex);
}

int pg_lock_acquire_event_init(struct perf_event *event)
{
	int err;

	/* A copy keeps its root alive, and with it the probes. */
	if (event != pg_root_of(event))
		return 0;
	if (!perfmon_capable())
		return -EACCES;
	if (!PG_CAN_PROBE_SPINLOCKS || pg_sends_sigtrap(event))
		return -EOPNOTSUPP;
	if (pg_attr(event)->exclude_kernel || pg_attr(event)->config1 >= BIT(PERFGATE_NR_CONTEXTS))
		return -EINVAL;
	/* Plain perf has no other way to learn that it would count nothing. */
	if (!pg_probes_are_armed())
		return -EBUSY;

	mutex_lock(&locks_mutex);
	err = nr_roots ? 0 : arm();
	if (!err) {
		nr_roots++;
		pg_set_private(event, NULL, destroy_root);
	}
	mutex_unlock(&locks_mutex);
	return err;
}

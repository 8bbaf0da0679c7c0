// SPDX-License-Identifier: GPL-2.0-only
/*
 * For tests only: a stand-in for the core PMU of an x86 CPU, which emulation lacks.
 *
 * The generic hardware events all count nanoseconds, in both modes; a sample in an excluded mode
 * is dropped. The event "marks" counts getppid calls exactly, as user mode. Either kind overflows
 * in a real NMI. "metric" is like Intel's topdown metrics: it counts marks under a leader, and
 * shares a register with that. A CPU's state is touched only by that CPU, and by its NMI unless
 * it is held.
 */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <asm/nmi.h>
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sched/clock.h>
#include <linux/sched/task_stack.h>

#include "nmi_timer.h"
#include "standin.h"

#define COUNTERS 4
#define BATCH 16
#define EVENT_MARKS 0x10
#define EVENT_METRIC 0x11
#define TOPDOWN 1 /* in hw.flags */
/* Leaves the interrupted code some time, however short the period. */
#define MIN_DELAY_NS 20000
/* How many NMIs can be on their way: one running, one latched, and one being requested. */
#define MAX_IN_FLIGHT 3

static bool hybrid, ibs;
static uint cycles_per_mark;
static atomic_t handled, bypassed, resets;
module_param(hybrid, bool, 0444);
MODULE_PARM_DESC(hybrid, "cpu_core on the first half of the CPUs, and cpu_atom on the rest");
module_param(ibs, bool, 0444);
MODULE_PARM_DESC(ibs, "Never batch precise samples, like AMD's IBS");
module_param(cycles_per_mark, uint, 0444);
MODULE_PARM_DESC(cycles_per_mark, "Make the generic events exact: this many for each getppid");
module_param_named(handled, handled.counter, int, 0444);
MODULE_PARM_DESC(handled, "Samples given to an overflow handler, in NMI");
module_param_named(bypassed, bypassed.counter, int, 0444);
MODULE_PARM_DESC(bypassed, "Samples written past the handler");
module_param_named(resets, resets.counter, int, 0444);
MODULE_PARM_DESC(resets, "Reads of a topdown group's register, each of which resets it");

struct core_pmu {
	struct pmu pmu;
	struct cpumask cpus;
};

struct record {
	struct perf_event *event;
	struct pt_regs regs;
};

struct core {
	struct perf_event *counters[COUNTERS];
	struct record batch[BATCH];
	int batched;
	int holds;
	int expected_nmis;
	bool mark_waits;
	u64 deadline; /* of the timer, or 0 */
	u64 nmi_start; /* or 0 */
	u64 nmi_time;
};

static struct core_pmu pmus[2];
static struct core __percpu *cores;

/* The kernel exports neither, since its drivers that sample are all built in. */
static typeof(perf_event_overflow) *call_handler;
static typeof(perf_event_output) *write_sample;

static struct perf_event *next_counter(struct core *core, int *index)
{
	struct perf_event *event = NULL;

	while (!event && *index < COUNTERS)
		event = core->counters[(*index)++];
	return event;
}

static struct core_pmu *core_pmu_of(struct pmu *pmu)
{
	return container_of(pmu, struct core_pmu, pmu);
}

/* What one mark adds to the event, or 0 if it counts time. */
static u64 mark_weight(struct perf_event *event)
{
	return event->hw.config;
}

static bool is_running(struct perf_event *event)
{
	return !(event->hw.state & PERF_HES_STOPPED);
}

static bool can_batch(struct perf_event *event)
{
	return event->attach_state & PERF_ATTACH_SCHED_CB;
}

/* It stands still in the NMI handler, where a real driver stops its counters. */
static u64 core_clock(struct core *core)
{
	return (core->nmi_start ?: local_clock()) - core->nmi_time;
}

static void advance(struct perf_event *event, u64 amount)
{
	if (event->hw.flags & TOPDOWN)
		event->hw.config_base += amount;
	else
		local64_add(amount, &event->count);
	local64_sub(amount, &event->hw.period_left);
}

/* As intel_update_topdown_event(): the whole group gains what the register holds. */
static void empty_topdown_register(struct core *core)
{
	struct perf_event *event;
	int i = 0;

	while ((event = next_counter(core, &i)))
		local64_add(xchg(&event->hw.config_base, 0), &event->count);
}

static void update(struct core *core, struct perf_event *event)
{
	u64 now = core_clock(core);

	if (is_running(event) && !mark_weight(event))
		advance(event, now - local64_xchg(&event->hw.prev_count, now));
}

static bool is_due(struct perf_event *event)
{
	return is_running(event) && is_sampling_event(event) &&
	       local64_read(&event->hw.period_left) <= 0;
}

/* An NMI in the middle of this can only make the timer fire early, which sets it again. */
static void set_timer(struct core *core)
{
	struct perf_event *event;
	u64 deadline = 0;
	int i = 0;

	while ((event = next_counter(core, &i))) {
		s64 left = clamp_t(s64, local64_read(&event->hw.period_left), 0, NSEC_PER_SEC);

		if (is_running(event) && is_sampling_event(event) && !mark_weight(event))
			deadline = min_not_zero(deadline,
						(u64)(local64_read(&event->hw.prev_count) + left));
	}
	if (xchg(&core->deadline, deadline) == deadline)
		return;
	WRITE_ONCE(core->expected_nmis, MAX_IN_FLIGHT);
	if (deadline)
		nmi_timer_start(max_t(s64, deadline - core_clock(core), MIN_DELAY_NS));
	else
		nmi_timer_stop();
}

static struct core *hold(void)
{
	this_cpu_inc(cores->holds);
	barrier();
	return this_cpu_ptr(cores);
}

static void release(void)
{
	barrier();
	if (!this_cpu_dec_return(cores->holds))
		set_timer(this_cpu_ptr(cores));
}

static void core_stop(struct perf_event *event, int flags)
{
	update(hold(), event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	release();
}

static void overflow(struct perf_event *event, struct pt_regs *regs, u64 period)
{
	struct perf_sample_data data;

	WARN_ON_ONCE(!in_nmi());
	atomic_inc(&handled);
	perf_sample_data_init(&data, 0, period);
	if (call_handler(event, &data, regs))
		core_stop(event, 0);
}

/* As __intel_pmu_pebs_event(): only the last record reaches the handler, and only in an NMI. */
static void drain(struct core *core, bool in_interrupt)
{
	struct perf_sample_data data;
	int i, count = core->batched;

	core->batched = 0;
	for (i = 0; i < count; i++) {
		struct record *record = &core->batch[i];

		if (in_interrupt && i == count - 1) {
			overflow(record->event, &record->regs, record->event->hw.last_period);
		} else {
			atomic_inc(&bypassed);
			perf_sample_data_init(&data, 0, record->event->hw.last_period);
			write_sample(record->event, &data, &record->regs);
		}
	}
}

/* Precise events share one buffer, so one that cannot batch keeps the others from it. */
static bool is_batching(struct core *core)
{
	struct perf_event *event;
	int i = 0;

	while ((event = next_counter(core, &i)))
		if (event->attr.precise_ip && !can_batch(event))
			return false;
	return true;
}

static void take_sample(struct core *core, struct perf_event *event, struct pt_regs *regs)
{
	struct hw_perf_event *hw = &event->hw;
	u64 period = hw->last_period;

	/* Like x86_perf_event_set_period(), which forgets whole periods that it was late for. */
	hw->last_period = hw->sample_period;
	if (local64_add_return(hw->sample_period, &hw->period_left) <= 0)
		local64_set(&hw->period_left, hw->sample_period);

	if (user_mode(regs) ? event->attr.exclude_user : event->attr.exclude_kernel)
		return;
	if (!can_batch(event) || !is_batching(core)) {
		overflow(event, regs, period);
		return;
	}
	core->batch[core->batched++] = (struct record){ event, *regs };
	if (core->batched == BATCH)
		drain(core, true);
}

static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	struct core *core = this_cpu_ptr(cores);
	struct perf_event *event;
	int i = 0;

	if (!core->expected_nmis)
		return NMI_DONE;
	core->expected_nmis--;
	/* No deadline is this early, so the next release sets the timer afresh. */
	if (core->deadline)
		core->deadline = 1;
	if (core->holds)
		return NMI_HANDLED;

	hold();
	core->nmi_start = local_clock();
	while ((event = next_counter(core, &i))) {
		update(core, event);
		if (is_due(event) && !mark_weight(event))
			take_sample(core, event, regs);
		else if (is_due(event) && core->mark_waits)
			take_sample(core, event, task_pt_regs(current));
	}
	core->mark_waits = false;
	core->nmi_time += local_clock() - core->nmi_start;
	core->nmi_start = 0;
	release();
	return NMI_HANDLED;
}

static void on_syscall(void *unused, struct pt_regs *regs, long number)
{
	struct perf_event *event;
	unsigned long flags;
	struct core *core;
	int i = 0;

	if (number != __NR_getppid)
		return;
	local_irq_save(flags);
	core = hold();
	while ((event = next_counter(core, &i))) {
		if (is_running(event) && mark_weight(event) && !event->attr.exclude_user) {
			advance(event, mark_weight(event));
			core->mark_waits |= is_due(event);
		}
	}
	release();
	if (READ_ONCE(core->mark_waits)) {
		WRITE_ONCE(core->expected_nmis, MAX_IN_FLIGHT);
		apic->send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
		while (READ_ONCE(core->mark_waits))
			cpu_relax();
	}
	local_irq_restore(flags);
}

/* A record does not say whose it is, so a batch cannot outlast its task's turn. */
static void on_switch(void *unused)
{
	drain(hold(), false);
	release();
}

static void core_start(struct perf_event *event, int flags)
{
	struct core *core = hold();

	if (local64_read(&event->hw.period_left) <= 0 && mark_weight(event))
		local64_set(&event->hw.period_left, event->hw.sample_period);
	local64_set(&event->hw.prev_count, core_clock(core));
	event->hw.state = 0;
	release();
}

static int core_add(struct perf_event *event, int flags)
{
	struct core *core = hold();
	int i;

	for (i = 0; i < COUNTERS && core->counters[i]; i++)
		;
	if (i < COUNTERS) {
		event->hw.idx = i;
		event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
		core->counters[i] = event;
		if (flags & PERF_EF_START)
			core_start(event, flags);
	}
	release();
	return i < COUNTERS ? 0 : -EAGAIN;
}

static void core_del(struct perf_event *event, int flags)
{
	struct core *core = hold();

	core_stop(event, flags);
	if (event->hw.flags & TOPDOWN)
		empty_topdown_register(core);
	if (can_batch(event))
		drain(core, false);
	core->counters[event->hw.idx] = NULL;
	release();
}

static void core_read(struct perf_event *event)
{
	struct core *core = hold();

	update(core, event);
	if (event->hw.flags & TOPDOWN) {
		atomic_inc(&resets);
		empty_topdown_register(core);
	}
	release();
}

static void core_disable(struct pmu *pmu)
{
	hold();
}

static void core_enable(struct pmu *pmu)
{
	release();
}

/* The rules of intel_pmu_hw_config() and intel_pmu_large_pebs_flags(), for Skylake. */
static bool suits_large_pebs(struct perf_event_attr *attr)
{
	u64 general_registers = GENMASK_ULL(PERF_REG_X86_FLAGS, PERF_REG_X86_AX) |
				GENMASK_ULL(PERF_REG_X86_R15, PERF_REG_X86_R8);
	u64 allowed = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
		      PERF_SAMPLE_CPU | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_DATA_SRC |
		      PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_PHYS_ADDR |
		      PERF_SAMPLE_PERIOD;

#ifdef PERF_SAMPLE_WEIGHT_TYPE
	allowed |= PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_WEIGHT_TYPE;
#endif
	if (!attr->use_clockid)
		allowed |= PERF_SAMPLE_TIME;
	if (attr->exclude_kernel && !(attr->sample_regs_user & ~general_registers))
		allowed |= PERF_SAMPLE_REGS_USER;
	if (!(attr->sample_regs_intr & ~general_registers))
		allowed |= PERF_SAMPLE_REGS_INTR;
	return attr->precise_ip && !attr->freq && (!attr->wakeup_events || attr->watermark) &&
	       !(attr->sample_type & ~allowed);
}

/* A group must fit on the counters of one PMU. */
static bool group_has_room(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;
	int needed = 1;

	if (leader == event)
		return true;
	if (!is_software_event(leader))
		needed += leader->pmu == event->pmu ? 1 : COUNTERS;
	for_each_sibling_event(sibling, leader)
		if (!is_software_event(sibling))
			needed += sibling->pmu == event->pmu ? 1 : COUNTERS;
	return needed <= COUNTERS;
}

static int core_event_init(struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;
	bool own_type = attr->type == event->pmu->type;
	bool is_metric = own_type && attr->config == EVENT_METRIC;

	if (!own_type && attr->type != PERF_TYPE_HARDWARE)
		return -ENOENT;
	if (event->cpu >= 0 && !cpumask_test_cpu(event->cpu, &core_pmu_of(event->pmu)->cpus))
		return -ENOENT;
	if (own_type && (attr->config == EVENT_MARKS || is_metric))
		event->hw.config = (u32)attr->config1 ?: 1;
	else if (attr->config <= PERF_COUNT_HW_BRANCH_MISSES)
		event->hw.config = cycles_per_mark;
	else
		return -ENOENT;
	if (has_branch_stack(event))
		return -EOPNOTSUPP;
	if ((attr->precise_ip && !is_sampling_event(event)) || !group_has_room(event))
		return -EINVAL;
	if (is_metric) {
		if (event->group_leader == event || event->group_leader->pmu != event->pmu)
			return -EINVAL;
		event->event_caps |= PERF_EV_CAP_SIBLING;
		event->group_leader->hw.flags |= TOPDOWN;
		event->hw.flags |= TOPDOWN;
	}
	if (!ibs && suits_large_pebs(attr))
		event->attach_state |= PERF_ATTACH_SCHED_CB;
	return 0;
}

#ifndef PERF_PMU_CAP_HETEROGENEOUS_CPUS
static bool is_foreign_cpu(struct pmu *pmu, int cpu)
{
	return !cpumask_test_cpu(cpu, &core_pmu_of(pmu)->cpus);
}
#else
static int is_own_cpu(struct perf_event *event)
{
	return cpumask_test_cpu(smp_processor_id(), &core_pmu_of(event->pmu)->cpus);
}
#endif

static ssize_t cpus_show(struct device *device, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%*pbl\n",
			  cpumask_pr_args(&core_pmu_of(dev_get_drvdata(device))->cpus));
}

static ssize_t max_precise_show(struct device *device, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "3\n");
}

static DEVICE_ATTR_RO(cpus);
static DEVICE_ATTR_RO(max_precise);
PMU_FORMAT_ATTR(event, "config:0-7");
PMU_FORMAT_ATTR(weight, "config1:0-31");
PMU_EVENT_ATTR_STRING(cpu - cycles, cycles, "event=0");
PMU_EVENT_ATTR_STRING(instructions, instructions, "event=1");
PMU_EVENT_ATTR_STRING(marks, marks, "event=" __stringify(EVENT_MARKS));

ATTRIBUTE_GROUP(formats, "format", &format_attr_event.attr, &format_attr_weight.attr);
ATTRIBUTE_GROUP(events, "events", &cycles.attr.attr, &instructions.attr.attr, &marks.attr.attr);
ATTRIBUTE_GROUP(caps, "caps", &dev_attr_max_precise.attr);
ATTRIBUTE_GROUP(cpus, NULL, &dev_attr_cpus.attr);

static const struct attribute_group *plain_groups[] = { &formats, &events, &caps, NULL };
static const struct attribute_group *hybrid_groups[] = { &formats, &events, &caps, &cpus, NULL };

static int register_pmu(struct core_pmu *core_pmu, const char *name, int type, int cpu, int end)
{
	while (cpu < end)
		cpumask_set_cpu(cpu++, &core_pmu->cpus);
	core_pmu->pmu = (struct pmu){
		.module = THIS_MODULE,
		.task_ctx_nr = perf_hw_context,
		.attr_groups = hybrid ? hybrid_groups : plain_groups,
		.event_init = core_event_init,
		.pmu_disable = core_disable,
		.pmu_enable = core_enable,
		.add = core_add,
		.del = core_del,
		.start = core_start,
		.stop = core_stop,
		.read = core_read,
	};
#ifndef PERF_PMU_CAP_HETEROGENEOUS_CPUS
	core_pmu->pmu.filter = is_foreign_cpu;
#else
	core_pmu->pmu.filter_match = is_own_cpu;
	/* Without it, these kernels take one core PMU in their life. */
	core_pmu->pmu.capabilities |= PERF_PMU_CAP_HETEROGENEOUS_CPUS;
#endif
#ifdef PERF_PMU_CAP_EXTENDED_HW_TYPE
	if (hybrid)
		core_pmu->pmu.capabilities |= PERF_PMU_CAP_EXTENDED_HW_TYPE;
#endif
	return perf_pmu_register(&core_pmu->pmu, name, type);
}

static int register_pmus(void)
{
	int err, half = nr_cpu_ids / 2;

	if (!hybrid)
		return register_pmu(&pmus[0], "cpu", PERF_TYPE_RAW, 0, nr_cpu_ids);
	err = register_pmu(&pmus[0], "cpu_core", PERF_TYPE_RAW, 0, half);
	if (err)
		return err;
	err = register_pmu(&pmus[1], "cpu_atom", -1, half, nr_cpu_ids);
	if (err)
		perf_pmu_unregister(&pmus[0].pmu);
	return err;
}

static void *find_function(const char *name)
{
	struct kprobe probe = { .symbol_name = name, .flags = KPROBE_FLAG_DISABLED };

	if (register_kprobe(&probe))
		return NULL;
	unregister_kprobe(&probe);
	return probe.addr;
}

static struct hook syscall_hook = { "sys_enter", on_syscall };
static struct hook switch_hook = { "sched_switch", on_switch };

static int __init core_init(void)
{
	int err;

	call_handler = find_function("perf_event_overflow");
	write_sample = find_function("perf_event_output");
	if (!call_handler || !write_sample)
		return -ENOENT;
	cores = alloc_percpu(struct core);
	if (!cores)
		return -ENOMEM;
	err = nmi_timer_init();
	if (err)
		goto free;
	err = register_nmi_handler(NMI_LOCAL, handle_nmi, 0, KBUILD_MODNAME);
	if (err)
		goto exit_timer;
	err = hook_attach(&syscall_hook);
	if (err)
		goto unregister_nmi;
	err = hook_attach(&switch_hook);
	if (err)
		goto detach_syscall;
	err = register_pmus();
	if (!err)
		return 0;

	hook_detach(&switch_hook);
detach_syscall:
	hook_detach(&syscall_hook);
unregister_nmi:
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
exit_timer:
	nmi_timer_exit();
free:
	free_percpu(cores);
	return err;
}
module_init(core_init);

static void __exit core_exit(void)
{
	/* The kernel does not expect a core PMU to leave, and lets its rotation timer run out. */
	msleep(50);
	rcu_barrier();
	if (hybrid)
		perf_pmu_unregister(&pmus[1].pmu);
	perf_pmu_unregister(&pmus[0].pmu);
	hook_detach(&switch_hook);
	hook_detach(&syscall_hook);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	nmi_timer_exit();
	free_percpu(cores);
}
module_exit(core_exit);

MODULE_DESCRIPTION("A stand-in for an x86 CPU's own counters");
MODULE_LICENSE("GPL");

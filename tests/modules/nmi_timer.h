/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A one-shot timer for each CPU that raises an NMI, so it interrupts anything, as a counter does.
 *
 * It is a spare comparator of QEMU's HPET, sending a message to the CPU's APIC. QEMU sends such
 * messages though it does not advertise them, and so the kernel leaves those comparators alone.
 */
#ifndef NMI_TIMER_H
#define NMI_TIMER_H

#include <asm/apic.h>
#include <asm/hpet.h>
#include <linux/io-64-nonatomic-lo-hi.h>

#define HPET_ADDRESS 0xfed00000
#define HPET_TICK_NS 10
#define FIRST_SPARE 2

static void __iomem *hpet;

static u64 hpet_now(void)
{
	u32 high, low;

	do {
		high = readl(hpet + HPET_COUNTER + 4);
		low = readl(hpet + HPET_COUNTER);
	} while (high != readl(hpet + HPET_COUNTER + 4));
	return (u64)high << 32 | low;
}

static void nmi_timer_start(u64 delay_ns)
{
	int timer = FIRST_SPARE + smp_processor_id();

	lo_hi_writeq(hpet_now() + delay_ns / HPET_TICK_NS + 1, hpet + HPET_Tn_CMP(timer));
	writel(HPET_TN_FSB | HPET_TN_ENABLE, hpet + HPET_Tn_CFG(timer));
}

static void nmi_timer_stop(void)
{
	int timer = FIRST_SPARE + smp_processor_id();

	writel(HPET_TN_FSB, hpet + HPET_Tn_CFG(timer));
}

static int nmi_timer_init(void)
{
	int cpu, last;

	hpet = ioremap(HPET_ADDRESS, HPET_MMAP_SIZE);
	if (!hpet)
		return -ENOMEM;
	last = (readl(hpet + HPET_ID) & HPET_ID_NUMBER) >> HPET_ID_NUMBER_SHIFT;
	if (last + 1 < FIRST_SPARE + nr_cpu_ids) {
		pr_err("too few timers: start QEMU with -global hpet.timers=%u\n",
		       FIRST_SPARE + nr_cpu_ids);
		iounmap(hpet);
		return -ENODEV;
	}
	for_each_possible_cpu(cpu) {
		int timer = FIRST_SPARE + cpu;
		void __iomem *route = hpet + HPET_Tn_ROUTE(timer);

		writel(APIC_DM_NMI, route);
		writel(APIC_DEFAULT_PHYS_BASE | cpu_physical_id(cpu) << 12, route + 4);
	}
	return 0;
}

static void nmi_timer_exit(void)
{
	iounmap(hpet);
}

#endif

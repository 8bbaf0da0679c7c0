/* SPDX-License-Identifier: MIT */
/* Reads a hardware counter of the calling thread with no system call, as <linux/perf_event.h> lays down. */
#ifndef USERLIB_RECORDER_RDPMC_H
#define USERLIB_RECORDER_RDPMC_H

#include <linux/perf_event.h>

#include "arena.h"

#if defined(__x86_64__)
static inline uint64_t rdpmc_register(uint32_t index)
{
	return __builtin_ia32_rdpmc((int)index);
}
#else
#define RDPMC_CYCLES 31
#define RDPMC_FIXED_INSTRUCTIONS 32

/* An instruction names its register, so there is one for each in a table. */
static inline uint64_t rdpmc_register(uint32_t index)
{
	uint64_t value;

	if (index == RDPMC_CYCLES)
		__asm__ volatile("mrs %0, pmccntr_el0" : "=r"(value));
	else if (index == RDPMC_FIXED_INSTRUCTIONS)
		__asm__ volatile("mrs %0, s3_3_c9_c4_0" : "=r"(value));
	else
		__asm__ volatile(
			"adr %0, 1f; add %0, %0, %w1, uxtw 3; br %0; 1:\n"
			".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
			"mrs %0, pmevcntr\\n\\()_el0; b 2f\n"
			".endr; 2:"
			: "=&r"(value)
			: "r"(index % RDPMC_CYCLES));
	return value;
}
#endif

/* Since the kernel last wrote the page's times. */
static inline uint64_t rdpmc_elapsed_ns(const volatile struct perf_event_mmap_page *page)
{
	uint64_t ticks = arena_ticks();

	if (page->cap_user_time_short)
		ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
	return page->time_offset +
	       (uint64_t)((__uint128_t)ticks * page->time_mult >> page->time_shift);
}

/* Returns false if only read() can tell: the event is not on the hardware now, or that is not allowed. */
static inline bool rdpmc_read(const volatile struct perf_event_mmap_page *page,
			      struct perfgate_reading *reading)
{
	uint32_t lock;

	do {
		uint32_t index, unused_bits;
		uint64_t elapsed_ns;

		lock = page->lock;
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		index = page->index;
		if (!index || !page->cap_user_rdpmc || !page->cap_user_time)
			return false;
		unused_bits = 64 - page->pmc_width;
		elapsed_ns = rdpmc_elapsed_ns(page);
		reading->enabled_ns = page->time_enabled + elapsed_ns;
		reading->running_ns = page->time_running + elapsed_ns;
		reading->count =
			page->offset +
			((int64_t)(rdpmc_register(index - 1) << unused_bits) >> unused_bits);
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
	} while (page->lock != lock);
	return true;
}

#endif

/* SPDX-License-Identifier: MIT */
/* Work for test targets. It is inlined, so that samples land in the function that asks for it. */
#ifndef WORK_H
#define WORK_H

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Tens of milliseconds, emulated or not. */
#define SPIN_ROUNDS 30000000L

/* A mark also reads this byte, since a watchpoint needs no privilege and a tracepoint does. */
#define MARKED ((void *)0x50000000)

/* The first of a program and its libraries maps it. A mark must cause no page fault. */
__attribute__((constructor)) static void map_marked(void)
{
	(void)mmap(MARKED, 1, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_POPULATE, -1, 0);
}

static inline void make_marks(long count)
{
	while (count--) {
		(void)*(volatile char *)MARKED;
		syscall(SYS_getppid);
	}
}

static inline __attribute__((always_inline)) void spin(long rounds)
{
	while (rounds--)
		__asm__ volatile("");
}

/* Two instructions a round, whatever the compiler. */
static inline __attribute__((always_inline)) void count_down(long count)
{
#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(count) : : "cc");
#else
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(count) : : "cc");
#endif
}

#endif

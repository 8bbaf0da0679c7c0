/* SPDX-License-Identifier: MIT */
/* Work for test targets. It is inlined, so that samples land in the function that asks for it. */
#ifndef WORK_H
#define WORK_H

#include <sys/syscall.h>
#include <unistd.h>

/* Tens of milliseconds, emulated or not. */
#define SPIN_ROUNDS 30000000L

static inline void make_marks(long count)
{
	while (count--)
		syscall(SYS_getppid);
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

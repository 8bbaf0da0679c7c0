/* SPDX-License-Identifier: MIT */
/* For code that has no C library, or must leave errno alone. */
#ifndef USERLIB_SYSCALL_H
#define USERLIB_SYSCALL_H

#include <asm/unistd.h>

/* Returns a negative errno on failure. */
static inline long raw_syscall(long number, long first, long second, long third, long fourth,
			       long fifth, long sixth)
{
#if defined(__x86_64__)
	register long in_r10 __asm__("r10") = fourth;
	register long in_r8 __asm__("r8") = fifth;
	register long in_r9 __asm__("r9") = sixth;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(first), "S"(second), "d"(third), "r"(in_r10), "r"(in_r8), "r"(in_r9)
			 : "rcx", "r11", "memory");
	return number;
#else
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = first;
	register long x1 __asm__("x1") = second;
	register long x2 __asm__("x2") = third;
	register long x3 __asm__("x3") = fourth;
	register long x4 __asm__("x4") = fifth;
	register long x5 __asm__("x5") = sixth;

	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
#endif
}

/* The same with up to four arguments. */
static inline long short_syscall(long number, long first, long second, long third, long fourth)
{
	return raw_syscall(number, first, second, third, fourth, 0, 0);
}

#endif

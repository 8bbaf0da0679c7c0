/* SPDX-License-Identifier: MIT */
/* What perfgate and its launcher agree on. It uses nothing of the C library. */
#ifndef USERLIB_LAUNCH_LAUNCH_H
#define USERLIB_LAUNCH_LAUNCH_H

#include <asm/unistd.h>
#include <linux/errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#define LAUNCHER "launch"

/* The variable that has these descriptors, each followed by a comma. An empty one is absent. */
#define LAUNCHER_DESCRIPTORS "PERFGATE_LAUNCHER"

enum {
	LAUNCHER_SOCKET,
	LAUNCHER_FILTER, /* a file with its instructions */
	LAUNCHER_STDERR,
	LAUNCHER_ORDERS, /* perf's, which are to be closed */
	LAUNCHER_ACKS,
	LAUNCHER_NR_DESCRIPTORS,
};

#define LAUNCHER_MOST_INSTRUCTIONS 128

/* It comes with the listener, or with the errno of a step that failed. The launcher awaits a byte. */
struct launch {
	int program, profiler;
	int filter_error, exec_error;
};

/* Returns a negative errno on failure. */
static inline long launch_call(long number, long first, long second, long third, long fourth)
{
#if defined(__x86_64__)
	register long in_r10 __asm__("r10") = fourth;
	register long in_r8 __asm__("r8") = 0;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(first), "S"(second), "d"(third), "r"(in_r10), "r"(in_r8)
			 : "rcx", "r11", "memory");
	return number;
#else
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = first;
	register long x1 __asm__("x1") = second;
	register long x2 __asm__("x2") = third;
	register long x3 __asm__("x3") = fourth;
	register long x4 __asm__("x4") = 0;

	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4)
			 : "memory");
	return x0;
#endif
}

/* SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, of Linux 5.19: no signal cuts a call short once it is heard. */
#define WAIT_KILLABLE (1L << 5)

/* Without SPEC_ALLOW, older kernels would slow the program down. */
static inline long launch_load(const struct sock_fprog *filter)
{
	long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
	long listener = launch_call(__NR_seccomp, SECCOMP_SET_MODE_FILTER, flags | WAIT_KILLABLE,
				    (long)filter, 0);

	if (listener != -EINVAL)
		return listener;
	return launch_call(__NR_seccomp, SECCOMP_SET_MODE_FILTER, flags, (long)filter, 0);
}

/* Returns the listener, or a negative errno. With CAP_SYS_ADMIN, setuid programs keep their rights. */
static inline int launch_install_filter(int file)
{
	struct sock_filter instructions[LAUNCHER_MOST_INSTRUCTIONS];
	long size = launch_call(__NR_pread64, file, (long)instructions, sizeof(instructions), 0);
	struct sock_fprog filter = { size / sizeof(*instructions), instructions };
	long listener = size < 0 ? size : launch_load(&filter);

	if (listener == -EACCES && !launch_call(__NR_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0))
		listener = launch_load(&filter);
	return (int)listener;
}

#endif

/* SPDX-License-Identifier: MIT */
/* What perfgate and its launcher agree on. It uses nothing of the C library. */
#ifndef USERLIB_LAUNCH_LAUNCH_H
#define USERLIB_LAUNCH_LAUNCH_H

#include <linux/errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "../syscall.h"

#define LAUNCHER "launch"

/* The variable that has these descriptors, each followed by a comma. An empty one is absent. */
#define LAUNCHER_DESCRIPTORS "PERFGATE_LAUNCHER"

enum {
	LAUNCHER_SOCKET,
	LAUNCHER_FILTER, /* a file with its instructions */
	LAUNCHER_STDOUT, /* the program's own, where perf has been given others */
	LAUNCHER_STDERR,
	LAUNCHER_ORDERS, /* these are perf's, and are to be closed */
	LAUNCHER_ANSWERS,
	LAUNCHER_COUNTERS,
	LAUNCHER_NR_DESCRIPTORS,
};

#define LAUNCHER_MOST_INSTRUCTIONS 128

/* It comes with the listener, or with the errno of a step that failed. The launcher awaits a byte. */
struct launch {
	int program, profiler;
	int filter_error, exec_error;
};

/* SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, of Linux 5.19: no signal cuts a call short once it is heard. */
#define WAIT_KILLABLE (1L << 5)

/* Without SPEC_ALLOW, older kernels would slow the program down. */
static inline long launch_load(const struct sock_fprog *filter)
{
	long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
	long listener = short_syscall(__NR_seccomp, SECCOMP_SET_MODE_FILTER, flags | WAIT_KILLABLE,
				      (long)filter, 0);

	if (listener != -EINVAL)
		return listener;
	return short_syscall(__NR_seccomp, SECCOMP_SET_MODE_FILTER, flags, (long)filter, 0);
}

/* Returns the listener, or a negative errno. With CAP_SYS_ADMIN, setuid programs keep their rights. */
static inline int launch_install_filter(int file)
{
	struct sock_filter instructions[LAUNCHER_MOST_INSTRUCTIONS];
	long size = short_syscall(__NR_pread64, file, (long)instructions, sizeof(instructions), 0);
	struct sock_fprog filter = { size / sizeof(*instructions), instructions };
	long listener = size < 0 ? size : launch_load(&filter);

	if (listener == -EACCES && !short_syscall(__NR_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0))
		listener = launch_load(&filter);
	return (int)listener;
}

#endif

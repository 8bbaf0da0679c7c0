/* SPDX-License-Identifier: MIT */
/* Holds back the signals that can come at any time. A thread's own faults still reach their handlers. */
#ifndef USERLIB_RECORDER_SIGNALS_H
#define USERLIB_RECORDER_SIGNALS_H

#include <signal.h>
#include <stdint.h>

#include "../syscall.h"

#define SIGNAL_BIT(number) (1ULL << (number) >> 1)
#define SIGNALS_NOT_HELD UINT64_MAX /* no mask, since SIGKILL is in none */

static inline uint64_t signals_hold(void)
{
	uint64_t mask = ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGSYS) |
			  SIGNAL_BIT(SIGTRAP));
	uint64_t former = SIGNALS_NOT_HELD;

	short_syscall(__NR_rt_sigprocmask, SIG_BLOCK, (long)&mask, (long)&former, sizeof(mask));
	return former;
}

static inline void signals_release(uint64_t former)
{
	if (former != SIGNALS_NOT_HELD)
		short_syscall(__NR_rt_sigprocmask, SIG_SETMASK, (long)&former, 0, sizeof(former));
}

#endif

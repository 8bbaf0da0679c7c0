// SPDX-License-Identifier: MIT
/* The module cannot time a probe's traps, which begin before its code runs. This times their like. */
#include <limits.h>
#include <signal.h>
#include <time.h>
#include <ucontext.h>

#include "trigger/trap_cost.h"

#define TRIES 16

#ifdef __aarch64__
#define BREAKPOINT "brk #0"
#define STEP_OVER(context) (((ucontext_t *)(context))->uc_mcontext.pc += 4)
#else
#define BREAKPOINT "int3"
#define STEP_OVER(context) ((void)(context))
#endif

static void on_trap(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)info;
	STEP_OVER(context);
}

static unsigned long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

unsigned long long trap_cost_ns(void)
{
	struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO }, old_action;
	unsigned long long least = ULLONG_MAX;
	sigset_t trap, old_mask;

	sigemptyset(&trap);
	sigaddset(&trap, SIGTRAP);
	sigaction(SIGTRAP, &action, &old_action);
	sigprocmask(SIG_UNBLOCK, &trap, &old_mask);
	for (int i = 0; i < TRIES; i++) {
		unsigned long long start = now_ns(), took;

		__asm__ volatile(BREAKPOINT);
		took = now_ns() - start;
		least = took < least ? took : least;
	}
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
	sigaction(SIGTRAP, &old_action, NULL);
	return least;
}

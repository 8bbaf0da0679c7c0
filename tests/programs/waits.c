// SPDX-License-Identifier: MIT
/* Waits often but briefly and seldom for long inside a region, and longest of all outside it. */
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* libc keeps no frame pointers, so its caller drops out of a call chain. Let that be this one. */
static __attribute__((noinline)) void nap(long milliseconds)
{
	struct timespec length = { .tv_nsec = milliseconds * 1000000 };

	syscall(SYS_nanosleep, &length, NULL);
}

static __attribute__((noinline)) void wait_often(void)
{
	for (int i = 0; i < 20; i++)
		nap(1);
}

static __attribute__((noinline)) void wait_long(void)
{
	for (volatile int i = 0; i < 2; i++)
		nap(300);
}

static __attribute__((noinline)) void wait_outside(void)
{
	for (volatile int i = 0; i < 2; i++)
		nap(350);
}

int main(void)
{
	prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0);
	wait_often();
	wait_long();
	prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
	wait_outside();
	return 0;
}

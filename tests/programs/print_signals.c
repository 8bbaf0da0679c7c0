// SPDX-License-Identifier: MIT
/* Stands in for a profiler: prints its pid, then each signal, until SIGTERM or SIGHUP. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(void)
{
	sigset_t all;
	int number;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	do {
		sigwait(&all, &number);
		dprintf(STDOUT_FILENO, "%s\n", sigabbrev_np(number));
	} while (number != SIGTERM && number != SIGHUP);
	return 0;
}

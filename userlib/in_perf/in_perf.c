// SPDX-License-Identifier: MIT
/*
 * Preloaded into perf, to change three things for which it has no option. perf takes any SIGCHLD for its
 * program's end, also that of a stop. It prints JSON and CSV with the locale's decimal point. And perf stat
 * exits with 0, whatever its program did, if the SIGCHLD comes before it has begun to wait.
 *
 * perf record and perf stat set their handler after their locale, and before they fork. That is when
 * this acts, and leaves the environment, so the program is started just as plain perf would start it.
 */
#include <dlfcn.h>
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "in_perf.h"

static pid_t perf_pid;

/* The command has put the entry last, with a colon before it if the variable was set. */
static void leave_environment(const char *entry)
{
	char *list = getenv("LD_PRELOAD");
	char *start = list ? strstr(list, entry) : NULL;

	if (start) {
		const char *end = start + strlen(entry);

		if (start == list && !*end)
			unsetenv("LD_PRELOAD");
		else
			memmove(start - (start > list), end, strlen(end) + 1);
	}
	unsetenv(IN_PERF_PLAIN_NUMBERS);
	unsetenv(IN_PERF_ENTRY);
}

static void adjust_perf(const char *entry)
{
	struct sigaction action;

	perf_pid = getpid();
	sigaction(SIGCHLD, NULL, &action);
	action.sa_flags |= SA_NOCLDSTOP;
	sigaction(SIGCHLD, &action, NULL);
	if (getenv(IN_PERF_PLAIN_NUMBERS))
		setlocale(LC_NUMERIC, "C");
	leave_environment(entry);
}

static void exit_as_program(int perf_status, void *unused)
{
	int status;

	(void)unused;
	if (perf_status || getpid() != perf_pid)
		return;
	while (waitpid(-1, &status, WNOHANG) > 0) {
		if (WIFEXITED(status) && WEXITSTATUS(status)) {
			fflush(NULL);
			_exit(WEXITSTATUS(status));
		}
	}
}

/* The first handler to be registered runs last. */
__attribute__((constructor)) static void watch_exit(void)
{
	on_exit(exit_as_program, NULL);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
sighandler_t signal(int number, sighandler_t handler)
{
	__typeof__(signal) *next = dlsym(RTLD_NEXT, "signal");
	sighandler_t old = next(number, handler);
	const char *entry = number == SIGCHLD ? getenv(IN_PERF_ENTRY) : NULL;

	if (entry && handler != SIG_DFL && handler != SIG_IGN &&
	    strstr(program_invocation_short_name, IN_PERF_PROGRAM))
		adjust_perf(entry);
	return old;
}

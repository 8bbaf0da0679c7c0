// SPDX-License-Identifier: MIT
/*
 * Keeps the gate open from the start of main() until it returns or the program calls exit().
 * The command puts this library first in LD_PRELOAD, for the profiler to hand on to its workload.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proxy.h"

#include "preload.h"

typedef int main_function(int argc, char **argv, char **envp);
typedef int at_thread_exit_function(void (*run)(void *), void *data, void *owner);

static main_function *real_main;
static bool opened;

/* Not getenv(): bash has one of its own, which does not work before its main() has run. */
static char *find_variable(const char *name_and_equals)
{
	size_t length = strlen(name_and_equals);

	for (char **entry = environ; entry && *entry; entry++) {
		if (!strncmp(*entry, name_and_equals, length))
			return *entry + length;
	}
	return NULL;
}

/*
 * A program that the workload starts is part of main's work, and must not move the gate. The text
 * is changed in place, because some runtimes find the auxiliary vector by the environment's end.
 */
static void leave_environment(void)
{
	const char *name = "/" PRELOAD_FROM_MAIN;
	char *profiler = find_variable(PRELOAD_PROFILER "=");
	char *list = find_variable("LD_PRELOAD=");
	char *end = list ? strchrnul(list, ':') : NULL;

	*profiler = '\0';
	if (!list || !memmem(list, end - list, name, strlen(name)))
		return;
	end += *end == ':';
	memmove(list, end, strlen(end) + 1);
}

static void close_gate(void)
{
	int error = errno;

	if (opened)
		proxy_close();
	errno = error;
}

static void close_gate_of_thread(void *unused)
{
	(void)unused;
	close_gate();
}

static int gated_main(int argc, char **argv, char **envp)
{
	int error = errno;
	at_thread_exit_function *at_thread_exit = dlsym(RTLD_DEFAULT, "__cxa_thread_atexit_impl");
	int status;

	/*
	 * libc's own calls of exit(), as in err(), do not come through ours. It runs the thread's
	 * destructors first, and so before the exit handlers that main() goes on to register.
	 */
	atexit(close_gate);
	if (at_thread_exit)
		at_thread_exit(close_gate_of_thread, NULL, &opened);
	opened = true;
	errno = error;

	proxy_open();
	status = real_main(argc, argv, envp);
	close_gate();
	return status;
}

int __libc_start_main(main_function *program, int argc, char **argv, void *init, void *fini,
		      void *loader_fini, void *stack_end)
{
	typeof(__libc_start_main) *next = dlsym(RTLD_NEXT, __func__);
	const char *profiler = find_variable(PRELOAD_PROFILER "=");

	if (profiler && *profiler && strtol(profiler, NULL, 10) != getpid()) {
		leave_environment();
		real_main = program;
		program = gated_main;
	}
	return next(program, argc, argv, init, fini, loader_fini, stack_end);
}

void exit(int status)
{
	void (*next)(int status);

	close_gate();
	next = dlsym(RTLD_NEXT, __func__);
	next(status);
	__builtin_unreachable();
}

// SPDX-License-Identifier: MIT
/*
 * launch PROGRAM...: without the module, perf starts this. It puts the filter on, hands the listener to
 * perfgate, and becomes the program.
 *
 * It has no C library. perf remembers a process's mappings across an exec, and with a second copy of a
 * library among them, perf 6.1 unwinds that library's frames wrongly.
 */
#include <fcntl.h>
#include <linux/limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>

#include "../in_perf/counters.h"
#include "launch.h"

#define EXIT_TROUBLE 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

static _Noreturn void leave(int status)
{
	for (;;)
		short_syscall(__NR_exit_group, status, 0, 0, 0);
}

/* Returns its value, or NULL. With remove, the variable goes. */
static const char *find_variable(char **environment, const char *name_and_equals, bool remove)
{
	for (; *environment; environment++) {
		const char *value = *environment, *name = name_and_equals;

		for (; *name && *name == *value; name++)
			value++;
		if (*name)
			continue;
		for (; remove && *environment; environment++)
			environment[0] = environment[1];
		return value;
	}
	return NULL;
}

static void read_descriptors(char **environment, int *fds)
{
	static const char message[] =
		"perfgate: the launcher lacks the environment that perf was given. Set PERF to perf itself, and put sudo before perfgate\n";
	const char *list = find_variable(environment, LAUNCHER_DESCRIPTORS "=", true);

	if (!list) {
		short_syscall(__NR_write, 2, (long)message, sizeof(message) - 1, 0);
		leave(EXIT_TROUBLE);
	}
	for (int i = 0; i < LAUNCHER_NR_DESCRIPTORS; i++, list += !!*list) {
		for (fds[i] = -1; *list >= '0' && *list <= '9'; list++)
			fds[i] = 10 * (fds[i] < 0 ? 0 : fds[i]) + *list - '0';
	}
}

static void report(int socket, struct launch *launch, int listener)
{
	union {
		struct cmsghdr head;
		int words[CMSG_SPACE(sizeof(int)) / sizeof(int)];
	} attached = { .head = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec data = { launch, sizeof(*launch) };
	struct msghdr message = { .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = &attached,
				  .msg_controllen = listener < 0 ? 0 : sizeof(attached) };
	char byte;

	/* With the module, it only gives the program its own descriptors back. */
	if (socket < 0)
		return;
	attached.words[CMSG_LEN(0) / sizeof(int)] = listener;
	if (short_syscall(__NR_sendmsg, socket, (long)&message, MSG_NOSIGNAL, 0) < 0 ||
	    short_syscall(__NR_read, socket, (long)&byte, 1, 0) != 1)
		leave(EXIT_TROUBLE);
}

/* A file with no known format is a shell script. There is room for one more word before argv. */
static int run_file(const char *path, char **argv, char **environment)
{
	long error = short_syscall(__NR_execve, (long)path, (long)argv, (long)environment, 0);
	char *name = argv[0];

	if (error != -ENOEXEC)
		return (int)-error;
	argv[-1] = "/bin/sh";
	argv[0] = (char *)path;
	error = short_syscall(__NR_execve, (long)argv[-1], (long)(argv - 1), (long)environment, 0);
	argv[0] = name;
	return (int)-error;
}

/* Returns the errno, as execvp() would leave it. */
static int run_program(char **argv, char **environment)
{
	const char *folders = find_variable(environment, "PATH=", false) ?: "/bin:/usr/bin";
	int outcome = ENOENT;

	for (const char *at = argv[0]; *at; at++) {
		if (*at == '/')
			return run_file(argv[0], argv, environment);
	}
	do {
		char path[2 * PATH_MAX], *end = path;
		int error;

		for (; *folders && *folders != ':'; folders++) {
			*end = *folders;
			end += end < path + PATH_MAX;
		}
		*end = '/';
		end += end > path;
		for (const char *at = argv[0]; *at && end < path + sizeof(path) - 1; at++)
			*end++ = *at;
		*end = '\0';
		error = run_file(path, argv, environment);
		if (error != ENOENT && error != ENOTDIR)
			outcome = error;
	} while (*folders++ && (outcome == ENOENT || outcome == EACCES));
	return outcome;
}

/* The kernel has put argc, argv and the environment on the stack. */
static _Noreturn __attribute__((used)) void begin(long *stack)
{
	char **argv = (char **)stack + 1, **environment = argv + *stack + 1;
	struct launch launch = { .program = (int)short_syscall(__NR_getpid, 0, 0, 0, 0),
				 .profiler = (int)short_syscall(__NR_getppid, 0, 0, 0, 0) };
	int fds[LAUNCHER_NR_DESCRIPTORS], listener;

	read_descriptors(environment, fds);
	listener = launch_install_filter(fds[LAUNCHER_FILTER]);
	find_variable(environment, COUNTERS_SOCKET "=", true);
	short_syscall(__NR_dup3, fds[LAUNCHER_STDOUT], 1, 0, 0);
	short_syscall(__NR_dup3, fds[LAUNCHER_STDERR], 2, 0, 0);
	for (int i = LAUNCHER_FILTER; i < LAUNCHER_NR_DESCRIPTORS; i++)
		short_syscall(__NR_close, fds[i], 0, 0, 0);
	short_syscall(__NR_fcntl, fds[LAUNCHER_SOCKET], F_SETFD, FD_CLOEXEC, 0);
	launch.filter_error = listener < 0 ? -listener : 0;
	report(fds[LAUNCHER_SOCKET], &launch, listener);
	if (!argv[1])
		leave(EXIT_TROUBLE);
	launch.exec_error = run_program(argv + 1, environment);
	report(fds[LAUNCHER_SOCKET], &launch, -1);
	leave(launch.exec_error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

#if defined(__x86_64__)
__asm__(".text; .globl _start; _start: mov %rsp, %rdi; call begin");
#else
__asm__(".text; .globl _start; _start: mov x0, sp; bl begin");
#endif

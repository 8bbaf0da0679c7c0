// SPDX-License-Identifier: MIT
/*
 * The first steps of the program's process. The filter goes on here and not on perf, which would lose
 * its file capabilities by it.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "userspace/descriptors.h"
#include "userspace/filter.h"
#include "userspace/launcher.h"
#include "util/escape.h"
#include "util/util.h"

#define DESCRIPTORS "PERFGATE_LAUNCHER"
#define LATER_PRELOAD "PERFGATE_PRELOAD"

enum {
	SOCKET,
	ERRORS,
	NR_DESCRIPTORS = ERRORS + 3,
};

static void rename_variable(const char *old, const char *new)
{
	if (getenv(old) && (setenv(new, getenv(old), 1) || unsetenv(old)))
		die("out of memory");
}

/* The libraries are for the program alone: --from-main would take the launcher for it. */
void launcher_prepare(int socket, int errors, const int others[2])
{
	int fds[NR_DESCRIPTORS] = { socket, errors, others[0], others[1] };
	char *list = formatted("%d %d %d %d", fds[0], fds[1], fds[2], fds[3]);

	for (int i = 0; i < NR_DESCRIPTORS; i++)
		fcntl(fds[i], F_SETFD, 0);
	if (setenv(DESCRIPTORS, list, 1))
		die("out of memory");
	rename_variable("LD_PRELOAD", LATER_PRELOAD);
	free(list);
}

/* Returns the socket. */
static int take_descriptors(void)
{
	int fds[NR_DESCRIPTORS];

	if (sscanf(getenv(DESCRIPTORS) ?: "", "%d %d %d %d", &fds[0], &fds[1], &fds[2], &fds[3]) !=
	    NR_DESCRIPTORS)
		die(LAUNCHER_OPTION
		    " is for perfgate's own use, and needs the environment that it gave perf. Set PERF to perf itself, and put sudo before perfgate");
	unsetenv(DESCRIPTORS);
	if (fds[ERRORS] >= 0)
		dup2(fds[ERRORS], STDERR_FILENO);
	for (int i = ERRORS; i < NR_DESCRIPTORS; i++)
		close(fds[i]);
	fcntl(fds[SOCKET], F_SETFD, FD_CLOEXEC);
	return fds[SOCKET];
}

int launcher_run(char **argv)
{
	int socket = take_descriptors(), listener = filter_install(), error;
	struct launch launch = { getpid(), getppid() };
	char byte;

	if (listener < 0)
		die("cannot install a seccomp filter: %s. %s", strerror(errno),
		    filter_advice(errno));
	rename_variable(LATER_PRELOAD, "LD_PRELOAD");
	require(descriptor_send(socket, &launch, sizeof(launch), listener), "reach perfgate");
	close(listener);
	if (TEMP_FAILURE_RETRY(read(socket, &byte, 1)) != 1)
		return EXIT_TROUBLE;
	execvp(argv[0] ?: "", argv);
	error = errno;
	descriptor_send(socket, &launch, sizeof(launch), -1);
	say("cannot run '%s': %s. Check its name and PATH", escaped(argv[0] ?: "", ""),
	    strerror(error));
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

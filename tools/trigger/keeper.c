// SPDX-License-Identifier: MIT
/*
 * Triggers last as long as their descriptors. If those closed while the profiler went on, the gate
 * would freeze and the profiler would print a wrong number. The keeper is a process that shares
 * our table of descriptors, and sleeps until the profiler ends. Handing the descriptors to the
 * profiler instead would leak them into the workload.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trigger/keeper.h"
#include "util/shortage.h"
#include "util/util.h"

static pid_t keeper;

static void require(bool done)
{
	if (!done)
		die("cannot start the process that holds the probes: %s. %s", strerror(errno),
		    shortage_advice(errno) ?: "Check ulimit -u, and any seccomp filter");
}

/*
 * For when the keeper is killed too: no result is better than a wrong one. Whichever end the
 * kernel closes first makes the other send its signal.
 */
static void kill_when_descriptors_close(pid_t profiler)
{
	int ends[2];

	require(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
	for (int i = 0; i < 2; i++)
		require(!fcntl(ends[i], F_SETOWN, profiler) && !fcntl(ends[i], F_SETSIG, SIGKILL) &&
			!fcntl(ends[i], F_SETFL, O_ASYNC));
}

static _Noreturn void keep(int profiler_fd)
{
	struct pollfd ended = { .fd = profiler_fd, .events = POLLIN };
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	/* So that killing perfgate by name spares it. */
	prctl(PR_SET_NAME, "trigger-keeper");
	TEMP_FAILURE_RETRY(poll(&ended, 1, -1));
	_exit(0);
}

void keeper_start(pid_t profiler)
{
	int profiler_fd;

	if (keeper)
		return;
	profiler_fd = syscall(SYS_pidfd_open, profiler, 0);
	require(profiler_fd >= 0);
	kill_when_descriptors_close(profiler);
	keeper = syscall(SYS_clone, CLONE_FILES | SIGCHLD, NULL, NULL, NULL, NULL);
	require(keeper >= 0);
	if (!keeper)
		keep(profiler_fd);
}

void keeper_stop(void)
{
	if (keeper <= 0)
		return;
	kill(keeper, SIGKILL);
	waitpid(keeper, NULL, 0);
	keeper = 0;
}

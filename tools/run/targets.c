// SPDX-License-Identifier: MIT
/* What has become of the tasks of -p and -t. perf answers one that is gone with its usage text. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "run/targets.h"
#include "util/capture.h"
#include "util/util.h"

/* A process whose main thread has exited looks like a zombie, but has more threads. */
bool target_has_ended(const struct target *target, pid_t id)
{
	char *path = formatted("/proc/%d/status", id), *status = capture_file(path, NULL);
	bool ended = (kill(id, 0) && errno == ESRCH) ||
		     (status && strstr(status, "\nState:\tZ") &&
		      (target->kind == TARGET_THREADS || strstr(status, "\nThreads:\t1\n")));

	free(status);
	free(path);
	return ended;
}

void targets_require(const struct target *target)
{
	bool threads = target->kind == TARGET_THREADS;
	const char *ids = target->ids;

	for (pid_t id; ids && (id = target_next_id(&ids));) {
		if (target_has_ended(target, id))
			die("%s %d is not running. Give %s the id of one that is",
			    threads ? "thread" : "process", id, threads ? "-t" : "-p");
	}
}

char *target_fate(int wait_status)
{
	if (WIFEXITED(wait_status))
		return formatted("exited with status %d", WEXITSTATUS(wait_status));
	return formatted("was killed by signal %d (%s)", WTERMSIG(wait_status),
			 strsignal(WTERMSIG(wait_status)));
}

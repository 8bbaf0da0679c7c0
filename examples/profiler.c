// SPDX-License-Identifier: MIT
/*
 * A small `perf stat`: opens counters on a child, opts them in by descriptor, and prints what they
 * counted inside the child's regions.
 *
 * Build: cc profiler.c $(pkg-config --cflags --libs perfgate)
 * Usage: profiler PROGRAM [ARGUMENT...]
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <perfgate.h>

#define COUNTERS 2

static const struct {
	const char *name;
	unsigned int config;
} counters[COUNTERS] = {
	{ "task-clock (ns)", PERF_COUNT_SW_TASK_CLOCK },
	{ "page-faults", PERF_COUNT_SW_PAGE_FAULTS },
};

/* The child runs the program once a byte is written to *go, and exits if that is only closed. */
static pid_t start_held(char **argv, int *go)
{
	int ends[2];
	pid_t child;
	char byte;

	if (pipe(ends))
		err(EXIT_FAILURE, "pipe");
	child = fork();
	if (child < 0)
		err(EXIT_FAILURE, "fork");
	if (child) {
		close(ends[0]);
		*go = ends[1];
		return child;
	}
	close(ends[1]);
	if (read(ends[0], &byte, 1) != 1)
		exit(EXIT_FAILURE);
	close(ends[0]);
	execvp(argv[0], argv);
	err(127, "cannot run %s", argv[0]);
}

static int open_counter(unsigned int config, pid_t child)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = config,
		.disabled = 1,
		.enable_on_exec = 1,
		.inherit = 1,
		.exclude_kernel = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, child, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		err(EXIT_FAILURE, "perf_event_open (is kernel.perf_event_paranoid above 2?)");
	return fd;
}

static void print_counts(struct perfgate_session *session, const int *fds)
{
	struct perfgate_stats stats;

	if (perfgate_session_get_stats(session, &stats, sizeof(stats)))
		errx(EXIT_FAILURE, "%s", perfgate_last_error());
	if (stats.missed || (stats.state & PERFGATE_STATE_DISARMED))
		warnx("the module may have missed calls, so the counts may be wrong");

	printf("%12llu  regions\n", (unsigned long long)stats.regions);
	for (int i = 0; i < COUNTERS; i++) {
		unsigned long long count;

		if (read(fds[i], &count, sizeof(count)) != sizeof(count))
			err(EXIT_FAILURE, "cannot read %s", counters[i].name);
		printf("%12llu  %s\n", count, counters[i].name);
	}
}

int main(int argc, char **argv)
{
	struct perfgate_session *session;
	int fds[COUNTERS], go, status;
	pid_t child;

	if (argc < 2)
		errx(EXIT_FAILURE, "usage: profiler PROGRAM [ARGUMENT...]");

	session = perfgate_session_open();
	if (!session ||
	    perfgate_session_configure(session, PERFGATE_SCOPE_TEAM, PERFGATE_START_CLOSED, 0))
		errx(EXIT_FAILURE, "%s", perfgate_last_error());

	child = start_held(argv + 1, &go);
	for (int i = 0; i < COUNTERS; i++) {
		fds[i] = open_counter(counters[i].config, child);
		if (perfgate_session_add_event(session, fds[i]))
			errx(EXIT_FAILURE, "%s", perfgate_last_error());
	}
	if (write(go, "", 1) != 1 || waitpid(child, &status, 0) < 0)
		err(EXIT_FAILURE, "cannot run %s", argv[1]);

	print_counts(session, fds);
	perfgate_session_close(session);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

// SPDX-License-Identifier: MIT
/* The profiler's process. To whoever started perfgate, the two should look like one. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/ask.h"
#include "run/child.h"
#include "run/in_perf.h"
#include "run/row_output.h"
#include "trigger/preload.h"
#include "util/shortage.h"
#include "util/util.h"

#define FIX_NOT_EXECUTABLE \
	"Check that it is an executable file (chmod +x), on a file system without noexec"

/* Those that end a profiler, and those that steer one: SIGUSR2 makes perf write a snapshot. */
static const int forwarded[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };

static bool has_taken_over;

static const char *advice_for(int error, bool is_perf)
{
	if (shortage_advice(error))
		return shortage_advice(error);
	if (error != EACCES)
		return is_perf ? FIX_NO_PERF : "Check the profiler's name and PATH";
	return is_perf ? FIX_NOT_EXECUTABLE ", or set PERF to another perf" : FIX_NOT_EXECUTABLE;
}

void exec_profiler(char **argv, bool is_perf)
{
	int error;

	execvp(argv[0], argv);
	error = errno;
	say("cannot run '%s': %s. %s", argv[0], strerror(error), advice_for(error, is_perf));
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void restore_default(int number)
{
	sigset_t set;

	signal(number, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
}

/*
 * SIGINT, because perf stat prints its counts on that and loses them on SIGTERM. perf record would end
 * the program too, and without the module has no file to finish.
 */
static void end_with_parent(const struct plan *plan, pid_t parent)
{
	/* A shell starts background jobs with it ignored. */
	restore_default(SIGINT);
	prctl(PR_SET_PDEATHSIG, plan->in_userspace && !plan->is_stat ? SIGKILL : SIGINT);
	if (getppid() != parent)
		_exit(EXIT_TROUBLE);
}

/* The workload inherits the triggers, so they must be on the profiler before it starts one. */
static void await_backend(const int attached[2])
{
	char byte;

	close(attached[1]);
	if (read(attached[0], &byte, 1) != 1)
		_exit(EXIT_TROUBLE);
}

static void let_profiler_go(const int attached[2])
{
	if (write(attached[1], "", 1) != 1)
		die("cannot start the profiler: %s", strerror(errno));
	close(attached[0]);
	close(attached[1]);
}

/* The terminal signals the whole foreground group, but on a hang-up only the session's leader. */
static bool child_got_it_too(const siginfo_t *info, pid_t child)
{
	if (info->si_code != SI_KERNEL)
		return info->si_pid == child;
	if (getpgid(child) != getpgrp())
		return false;
	if (info->si_signo == SIGHUP)
		return getsid(0) != getpid();
	return info->si_signo == SIGINT || info->si_signo == SIGQUIT;
}

static int wait_and_forward(const struct plan *plan, const struct backend *backend, pid_t child,
			    const sigset_t *signals, struct result *result)
{
	for (;;) {
		siginfo_t info;
		pid_t ended;
		int status;

		if (sigwaitinfo(signals, &info) < 0)
			continue;
		if (info.si_signo != SIGCHLD) {
			result->interrupted |= info.si_signo != SIGUSR1 &&
					       info.si_signo != SIGUSR2 && info.si_signo != SIGALRM;
			if (!(backend && backend->take_signal &&
			      backend->take_signal(plan, info.si_signo)) &&
			    !child_got_it_too(&info, child))
				kill(child, info.si_signo);
			continue;
		}
		ended = waitpid(child, &status, WNOHANG);
		if (ended < 0)
			die("cannot wait for the profiler: %s", strerror(errno));
		if (ended)
			return status;
	}
}

/* They stay blocked to the end, so that a second Ctrl-C cannot cut the report short. */
static void block_signals(sigset_t *signals, sigset_t *inherited)
{
	sigemptyset(signals);
	sigaddset(signals, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(forwarded); i++)
		sigaddset(signals, forwarded[i]);
	if (has_taken_over)
		sigaddset(signals, SIGNAL_OF_ORPHAN);
	sigprocmask(SIG_BLOCK, signals, inherited);
}

void child_take_over(void)
{
	sighandler_t inherited_action = signal(SIGCHLD, SIG_DFL);
	sigset_t signals, inherited_mask;
	pid_t parent = getpid(), child;

	block_signals(&signals, &inherited_mask);
	child = fork();
	if (child < 0)
		die("cannot start a process: %s. %s", strerror(errno),
		    shortage_advice(errno) ?: "Check ulimit -u");
	if (child)
		_exit(child_mirror(
			wait_and_forward(NULL, NULL, child, &signals, &(struct result){ 0 })));
	/* So that killing perfgate by name spares it. */
	prctl(PR_SET_NAME, "gate-recording");
	prctl(PR_SET_PDEATHSIG, SIGNAL_OF_ORPHAN);
	if (getppid() != parent)
		_exit(EXIT_TROUBLE);
	has_taken_over = true;
	signal(SIGCHLD, inherited_action);
	sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
}

int child_run(const struct plan *plan, const struct backend *backend, struct result *result)
{
	/* If SIGCHLD were ignored, the exit status would be thrown away. */
	sighandler_t inherited_action = signal(SIGCHLD, SIG_DFL);
	sigset_t signals, inherited_mask;
	pid_t parent = getpid();
	int attached[2];
	pid_t child;

	block_signals(&signals, &inherited_mask);
	child = pipe2(attached, O_CLOEXEC) ? -1 : fork();
	if (child < 0)
		die("cannot start the profiler: %s. %s", strerror(errno),
		    shortage_advice(errno) ?: "Check ulimit -u");
	if (!child) {
		signal(SIGCHLD, inherited_action);
		sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
		end_with_parent(plan, parent);
		await_backend(attached);
		preload_export();
		in_perf_export(plan);
		backend->enter(plan);
		exec_profiler(plan->command.list, plan->is_perf);
	}
	/* A warning written to a closed pipe must not replace the profiler's status. */
	signal(SIGPIPE, SIG_IGN);
	backend->attach(plan, child);
	row_output_start(plan, backend, result);
	let_profiler_go(attached);
	return wait_and_forward(plan, backend, child, &signals, result);
}

int child_mirror(int wait_status)
{
	if (WIFEXITED(wait_status))
		return WEXITSTATUS(wait_status);

	/* Our core would overwrite the one that matters. */
	prctl(PR_SET_DUMPABLE, 0);
	restore_default(WTERMSIG(wait_status));
	raise(WTERMSIG(wait_status));
	/* The first process of a container is immune to its own signals. */
	return 128 + WTERMSIG(wait_status);
}

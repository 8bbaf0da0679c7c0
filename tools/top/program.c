// SPDX-License-Identifier: MIT
/*
 * The program under top: how it is started, signalled and waited for. Without the module it is perfgate's
 * child. With the module perf stat is, which hides how a program died, so a small parent stands between them.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/descriptors.h"
#include "top/program.h"
#include "util/util.h"

/* In a file that the parent shares with perfgate. */
struct life {
	bool is_apart;
	atomic_bool has_ended;
	atomic_int pid;
	atomic_int early_signal; /* one that came before the program had a pid */
	int wait_status;
};

static struct life *life;
static bool is_attached, is_child;
static atomic_int quits;
static pid_t child;

static void map_life(int fd)
{
	life = mmap(NULL, sizeof(*life), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	require(life != MAP_FAILED, "share memory with the program's parent");
}

static void come_to_life(void)
{
	if (life->is_apart)
		setsid();
	life->pid = getpid();
	if (life->early_signal)
		raise(life->early_signal);
}

int program_be_parent(char **args)
{
	sigset_t all, inherited;
	int status;
	pid_t pid;

	if (!args[0] || !args[1])
		die(PARENT_OPTION " is for perfgate's own use. See: perfgate top --help");
	map_life((int)strtol(args[0], NULL, 10));
	close((int)strtol(args[0], NULL, 10));
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &inherited);
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	require(pid >= 0, "start the program");
	if (!pid) {
		come_to_life();
		sigprocmask(SIG_SETMASK, &inherited, NULL);
		execvp(args[1], args + 1);
		status = errno;
		say("cannot run '%s': %s. Check that it is a program that you may run", args[1],
		    strerror(status));
		_exit(status == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
	}
	require(waitpid(pid, &status, 0) == pid, "wait for the program");
	life->wait_status = status;
	life->has_ended = true;
	return 0;
}

static void insert_parent(struct plan *plan, size_t place, int fd)
{
	char *self = formatted("/proc/%d/exe", getpid()), *number = formatted("%d", fd);

	for (char **word = (char *[]){ self, "top", PARENT_OPTION, number, NULL }; *word; word++)
		words_insert(&plan->command, place++, *word);
	free(number);
	free(self);
}

void program_plan(struct plan *plan, bool is_apart)
{
	size_t place = plan->command.count - plan->workload_words;
	struct words program = { 0 };
	int fd;

	is_attached = !plan->target.workload;
	is_child = plan->in_userspace;
	fd = memfd_create("life", is_attached || is_child ? MFD_CLOEXEC : 0);
	require(fd >= 0 && !ftruncate(fd, sizeof(*life)), "make a file in memory");
	map_life(fd);
	life->is_apart = is_apart;
	if (is_child) {
		words_add_until(&program, plan->command.list + place, NULL);
		words_free(&plan->command);
		plan->command = program;
		plan->is_perf = false;
	} else if (!is_attached) {
		insert_parent(plan, place, fd);
	}
}

void program_enter(void)
{
	if (!is_child) {
		if (life->is_apart)
			setsid();
		return;
	}
	/* As under perfgate stat, a program outlives a perfgate that is killed. */
	prctl(PR_SET_PDEATHSIG, 0);
	come_to_life();
}

void program_note_child(pid_t pid)
{
	child = pid;
}

pid_t program_target(void)
{
	return life->has_ended ? 0 : life->is_apart ? -life->pid : life->pid;
}

void program_signal(int number)
{
	pid_t target = program_target();

	if (target)
		kill(target, number);
}

/* perf stat -p ends on SIGINT. */
static void end_with(int number)
{
	life->early_signal = number;
	if (is_attached)
		kill(child, SIGINT);
	else
		program_signal(number);
}

void program_quit(void)
{
	end_with(quits++ ? SIGKILL : SIGTERM);
}

bool program_was_quit(void)
{
	return quits;
}

static bool is_in_foreground(void)
{
	int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
	bool is = tcgetpgrp(terminal) == getpgrp();

	close(terminal);
	return is;
}

bool program_take_signal(const struct plan *plan, int number)
{
	(void)plan;
	if (is_child && !life->is_apart)
		return false;
	if (number == SIGUSR1 || number == SIGUSR2 || number == SIGALRM)
		program_signal(number);
	/* The terminal has sent these two to a program that shares it. */
	else if (is_attached || life->is_apart || (number != SIGINT && number != SIGQUIT) ||
		 !is_in_foreground())
		end_with(number);
	return true;
}

bool program_find_status(int *wait_status)
{
	if (life->has_ended)
		*wait_status = life->wait_status;
	return is_child || life->has_ended;
}

// SPDX-License-Identifier: MIT
/* Takes the terminal, and sees that it is given back. */
#include <curses.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#include "launch/descriptors.h"
#include "top/terminal.h"
#include "util/util.h"

struct shared {
	bool is_taken;
	int stopped;
	struct termios before, ours;
	char undo[256];
};

static struct shared *shared;
static FILE *keys;

bool terminal_is_usable(void)
{
	bool can_move;
	int error;

	if (!isatty(STDOUT_FILENO) || setupterm(NULL, STDOUT_FILENO, &error) != OK)
		return false;
	can_move = tigetstr("cup");
	del_curterm(cur_term);
	/* Standard input may be the program's data. */
	keys = !can_move ? NULL : isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	return keys;
}

/* ncurses would turn $<5> into a delay. */
static void add_to_undo(const char *capability)
{
	const char *codes = tigetstr(capability) ?: "";
	size_t length = strlen(shared->undo);

	snprintf(shared->undo + length, sizeof(shared->undo) - length, "%.*s",
		 (int)strcspn(codes, "$"), codes);
}

/* A shell may have set its own modes by now, and those stay. */
static bool restore(void)
{
	struct termios now = { 0 };

	if (!tcgetattr(STDOUT_FILENO, &now) && now.c_lflag == shared->ours.c_lflag &&
	    now.c_iflag == shared->ours.c_iflag && now.c_oflag == shared->ours.c_oflag)
		tcsetattr(STDOUT_FILENO, TCSANOW, &shared->before);
	return write(STDOUT_FILENO, shared->undo, strlen(shared->undo)) >= 0;
}

/* Only another process outlives SIGKILL. It also keeps the program's writes from failing. */
static _Noreturn void guard(int lifeline, int output)
{
	struct pollfd written = { STDERR_FILENO, POLLIN, 0 };
	char bytes[4096];
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	/* So that killing perfgate by its name or its job spares this. */
	prctl(PR_SET_NAME, "gate-terminal");
	setsid();
	dup2(lifeline, STDIN_FILENO);
	dup2(output, written.fd);
	if (syscall(SYS_close_range, written.fd + 1, ~0U, 0)) {
		for (long fd = sysconf(_SC_OPEN_MAX); fd > written.fd; fd--)
			close((int)fd);
	}
	if (!read(STDIN_FILENO, bytes, 1) && shared->is_taken)
		restore();
	close(STDOUT_FILENO);
	if (shared->stopped)
		kill(shared->stopped, SIGCONT);
	while (poll(&written, 1, -1) > 0 && read(written.fd, bytes, sizeof(bytes)) > 0)
		;
	_exit(0);
}

void terminal_note_stopped(int target)
{
	shared->stopped = target;
}

static void start_guard(int output)
{
	int lifeline[2];
	pid_t child;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	require(shared != MAP_FAILED && !pipe2(lifeline, O_CLOEXEC), "make a pipe");
	child = fork();
	require(child >= 0, "start the process that restores the terminal");
	if (!child)
		guard(lifeline[0], output);
	close(lifeline[0]);
}

int terminal_open(int output)
{
	start_guard(output);
	setlocale(LC_CTYPE, "");
	/* In the background this stops us, until the modes are no longer those of the shell's prompt. */
	tcdrain(STDOUT_FILENO);
	tcgetattr(STDOUT_FILENO, &shared->before);
	if (!newterm(NULL, stdout, keys))
		die("cannot use this terminal. Check TERM, or print intervals with: perfgate top ... | cat");
	for (const char *const *name = (const char *[]){ "sgr0", "cnorm", "rmkx", "rmcup", NULL };
	     *name; name++)
		add_to_undo(*name);
	shared->is_taken = true;
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(50);
	curs_set(0);
	tcgetattr(STDOUT_FILENO, &shared->ours);
	return fileno(keys);
}

void terminal_leave(void)
{
	if (!shared || !shared->is_taken)
		return;
	endwin();
	shared->is_taken = false;
}

void terminal_return(void)
{
	tcdrain(STDOUT_FILENO);
	shared->is_taken = true;
	refresh();
	terminal_follow_size();
}

void terminal_follow_size(void)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, true);
}

// SPDX-License-Identifier: MIT
/*
 * Runs a command as the leader of a terminal's session, and prints its pid. Our stdin is typed on
 * the keyboard, and its end hangs up. The command keeps our stdout and stderr.
 */
#include <err.h>
#include <pty.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int keyboard, terminal, status;
	char key;

	if (argc < 2 || openpty(&keyboard, &terminal, NULL, NULL, NULL))
		errx(1, "no command, or no terminal");
	if (!fork()) {
		close(keyboard);
		if (setsid() < 0 || ioctl(terminal, TIOCSCTTY, 0))
			err(1, "cannot take the terminal");
		dprintf(STDOUT_FILENO, "%d\n", getpid());
		execvp(argv[1], argv + 1);
		err(1, "%s", argv[1]);
	}
	while (read(STDIN_FILENO, &key, 1) == 1 && write(keyboard, &key, 1) == 1)
		;
	close(keyboard);
	wait(&status);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

// SPDX-License-Identifier: MIT
/* borrow PID COMMAND...: runs a command with that process's descriptors, under the same numbers. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST 3
#define END 64

int main(int argc, char **argv)
{
	int lender;

	if (argc < 3)
		errx(2, "usage: borrow PID COMMAND...");
	lender = fcntl((int)syscall(SYS_pidfd_open, atoi(argv[1]), 0), F_DUPFD_CLOEXEC, END);
	if (lender < 0)
		err(1, "pidfd_open");
	for (int fd = FIRST; fd < END; fd++) {
		int copy = (int)syscall(SYS_pidfd_getfd, lender, fd, 0);

		if (copy < 0)
			continue;
		if (dup2(copy, fd) < 0 || fcntl(fd, F_SETFD, 0))
			err(1, "descriptor %d", fd);
		if (copy != fd)
			close(copy);
	}
	execvp(argv[2], argv + 2);
	err(1, "%s", argv[2]);
}

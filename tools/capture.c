// SPDX-License-Identifier: MIT
/* Reads the whole of a file, or all that a program prints. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture.h"
#include "util.h"

/* Pipes, and files in /proc and /sys, do not know their size. */
static char *read_and_close(int fd, size_t *size)
{
	char chunk[BUFSIZ], *data;
	size_t total;
	FILE *copy = allocated(open_memstream(&data, &total));

	for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0;)
		fwrite(chunk, 1, got, copy);
	close(fd);
	fclose(copy);
	if (size)
		*size = total;
	return allocated(data);
}

char *capture_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? NULL : read_and_close(fd, size);
}

char *capture_output(char *const *argv, bool with_stderr, int *error)
{
	posix_spawn_file_actions_t actions;
	int ends[2], status;
	pid_t child;
	char *text;

	if (pipe2(ends, O_CLOEXEC))
		die("cannot make a pipe: %s", strerror(errno));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	if (with_stderr)
		posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
	else
		posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	*error = posix_spawnp(&child, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);

	text = read_and_close(ends[0], NULL);
	if (!*error && (waitpid(child, &status, 0) < 0 || status))
		*error = -1;
	return text;
}

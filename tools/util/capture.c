// SPDX-License-Identifier: MIT
/* Reads the whole of a file, or all that a program prints. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/capture.h"
#include "util/shortage.h"
#include "util/util.h"

/* Pipes, and files in /proc and /sys, do not know their size. */
static char *read_and_close(int fd, const char *name, size_t *size)
{
	char chunk[BUFSIZ], *data;
	size_t total;
	FILE *copy = allocated(open_memstream(&data, &total));
	ssize_t got;

	while ((got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0) {
		if (fwrite(chunk, 1, got, copy) != (size_t)got)
			die("out of memory");
	}
	if (got < 0)
		shortage_check(errno, "read", name);
	close(fd);
	fclose(copy);
	if (size)
		*size = total;
	return allocated(data);
}

char *capture_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return read_and_close(fd, path, size);
	shortage_check(errno, "read", path);
	return NULL;
}

static char *read_child(char *const *argv, bool with_stderr, int *error)
{
	posix_spawn_file_actions_t actions;
	int ends[2], status;
	pid_t child;
	char *text;

	if (pipe2(ends, O_CLOEXEC)) {
		*error = errno;
		return NULL;
	}
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	if (with_stderr)
		posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
	else
		posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	*error = posix_spawnp(&child, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (*error == EAGAIN || shortage_advice(*error)) {
		close(ends[0]);
		return NULL;
	}

	text = read_and_close(ends[0], argv[0], NULL);
	if (!*error && (waitpid(child, &status, 0) < 0 || status))
		*error = -1;
	return text;
}

/* If SIGCHLD were ignored, the exit status would be thrown away. */
char *capture_try_output(char *const *argv, bool with_stderr, int *error)
{
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	char *text = read_child(argv, with_stderr, error);

	signal(SIGCHLD, inherited);
	return text;
}

char *capture_output(char *const *argv, bool with_stderr, int *error)
{
	char *text = capture_try_output(argv, with_stderr, error);

	if (!text)
		die("cannot run '%s': %s. %s", argv[0], strerror(*error),
		    shortage_advice(*error) ?: "Check ulimit -u");
	return text;
}

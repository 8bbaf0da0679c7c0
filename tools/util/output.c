// SPDX-License-Identifier: MIT
/* Sends stdout to a new file, which takes the place of the old one once it is complete. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/escape.h"
#include "util/output.h"
#include "util/util.h"

static char *draft, *target;

static _Noreturn void fail(const char *path)
{
	const char *cause = strerror(errno);

	die("cannot write '%s': %s. Give -o another path", escaped(path, ""), cause);
}

static bool is_stdout(const char *path)
{
	return !path || equal(path, "-") || equal(path, "/dev/stdout");
}

/* A link stays a link. The caller frees the path. */
static char *resolved(const char *path)
{
	return realpath(path, NULL) ?: formatted("%s", path);
}

void output_check(const char *path, const char *input)
{
	struct stat old, source;
	bool exists;
	char *folder;

	if (is_stdout(path))
		return;
	exists = !stat(path, &old);
	if (exists && !stat(input, &source) && old.st_dev == source.st_dev &&
	    old.st_ino == source.st_ino)
		die("'%s' is the input, which would be lost. Give -o another path",
		    escaped(path, ""));
	errno = EISDIR;
	if (exists && (S_ISDIR(old.st_mode) || access(path, W_OK)))
		fail(path);
	if (exists && !S_ISREG(old.st_mode))
		return;
	folder = resolved(path);
	if (access(dirname(folder), W_OK))
		fail(path);
	free(folder);
}

static void remove_draft(void)
{
	if (draft)
		unlink(draft);
}

static void end_by(int number)
{
	remove_draft();
	signal(number, SIG_DFL);
	raise(number);
}

static int open_draft(const char *path, mode_t mode)
{
	static const int endings[] = { SIGHUP, SIGINT, SIGTERM, SIGXFSZ };
	char *folder = resolved(path);
	int fd;

	target = resolved(path);
	draft = formatted("%s/.perfgate-XXXXXX", dirname(folder));
	free(folder);
	atexit(remove_draft);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (signal(endings[i], end_by) == SIG_IGN)
			signal(endings[i], SIG_IGN);
	}
	fd = mkstemp(draft);
	/* Some file systems have no modes. */
	if (fd >= 0)
		fchmod(fd, mode);
	return fd;
}

void output_begin(const char *path)
{
	mode_t mask = umask(0);
	struct stat old;
	int fd;

	umask(mask);
	if (is_stdout(path))
		return;
	if (stat(path, &old))
		fd = open_draft(path, DEFFILEMODE & ~mask);
	else if (S_ISREG(old.st_mode))
		fd = open_draft(path, old.st_mode & ACCESSPERMS);
	else
		fd = open(path, O_WRONLY);
	if (fd < 0 || dup2(fd, STDOUT_FILENO) < 0)
		fail(path);
	if (fd != STDOUT_FILENO)
		close(fd);
}

void output_finish(const char *path)
{
	if (is_stdout(path)) {
		finish_stdout();
		return;
	}
	if (fflush(stdout) || ferror(stdout) ||
	    (draft && (fsync(STDOUT_FILENO) || rename(draft, target))))
		fail(path);
	if (draft)
		draft[0] = '\0';
}

FILE *temporary_file(void)
{
	const char *folder = secure_getenv("TMPDIR") ?: P_tmpdir;
	char *path = formatted("%s/perfgate-XXXXXX", folder);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0 || unlink(path))
		die("cannot make a temporary file in '%s': %s. Set TMPDIR to another folder",
		    folder, strerror(errno));
	free(path);
	return allocated(fdopen(fd, "w+"));
}

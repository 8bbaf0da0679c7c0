// SPDX-License-Identifier: MIT
/*
 * Keeps two runs from writing one file. perf renames an older file and makes a new one, so the lock
 * is on the name: on the byte of the folder that the name's checksum picks. That leaves no lock file.
 */
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "util/claim.h"
#include "util/escape.h"
#include "util/util.h"

static struct flock lock_on(const char *path, short type)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

	return (struct flock){ .l_type = type,
			       .l_start = (off_t)crc32(0, (const Bytef *)name, strlen(name)),
			       .l_len = 1 };
}

/* A folder takes only read locks, so each run sets its own, and then looks for another's. */
void claim_output(const char *path, const char *option)
{
	struct flock ours = lock_on(path, F_RDLCK), theirs = lock_on(path, F_WRLCK);
	struct stat status;
	char *copy;
	int folder;

	if (equal(path, "-") ||
	    (!stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
		return;
	copy = formatted("%s", path);
	folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	free(copy);
	/* If the folder is missing, the attempt to write will say so. */
	if (folder >= 0 && !fcntl(folder, F_SETLK, &ours) && !fcntl(folder, F_GETLK, &theirs) &&
	    theirs.l_type != F_UNLCK)
		die("another run of perfgate is writing '%s'. Let that end first, or give %s another file",
		    escaped(path, ""), option);
}

// SPDX-License-Identifier: MIT
/* Finds the libraries that are installed beside the command, wherever that has been moved. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../../userlib/preload/preload.h"
#include "util/installed.h"
#include "util/shortage.h"
#include "util/util.h"

char *installed_resolve(const char *path)
{
	char *resolved = realpath(path, NULL);

	if (!resolved)
		shortage_check(errno, "find", path);
	if (!resolved)
		die("cannot find '%s': %s. Check that /proc is mounted and that perfgate is installed whole",
		    path, strerror(errno));
	return resolved;
}

char *installed_library(const char *name)
{
	char *command = installed_resolve("/proc/self/exe");
	int directory = basename(command) - command;
	char *path = formatted("%.*s" PRELOAD_DIRECTORY "/%s", directory, command, name);
	char *library = installed_resolve(path);

	free(path);
	free(command);
	return library;
}

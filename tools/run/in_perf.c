// SPDX-License-Identifier: MIT
/* Gets the library of userlib/in_perf/ into perf. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "in_perf/in_perf.h"
#include "run/in_perf.h"
#include "symbol/target_files.h"
#include "util/installed.h"
#include "util/util.h"

static char *entry;

/* A perf that does not load the library would pass its variables on to the program. */
static bool takes_library(const char *command)
{
	const char *why;
	struct elf_file *perf = target_open_program(command, &why);
	bool takes = perf && strstr(basename(command), IN_PERF_PROGRAM) && perf->interpreter &&
		     elf_file_is_native(perf) &&
		     (!getuid() || (!(perf->status.st_mode & (S_ISUID | S_ISGID)) &&
				    fgetxattr(perf->fd, "security.capability", NULL, 0) <= 0));

	elf_file_close(perf);
	return takes;
}

/* Then even a script that starts perf must pass the library on. */
static bool counts_for_perf(const struct plan *plan)
{
	return plan->in_userspace && plan->is_stat && !plan->needs_no_events;
}

void in_perf_prepare(const struct plan *plan)
{
	char *self;
	int fd;

	if (!plan->is_perf || plan->opens_no_events ||
	    !(counts_for_perf(plan) || takes_library(plan->command.list[0])))
		return;
	entry = installed_library(IN_PERF_LIBRARY);
	if (!strpbrk(entry, " :$"))
		return;
	/* LD_PRELOAD has no quoting. */
	fd = open(entry, O_PATH | O_CLOEXEC);
	free(entry);
	self = installed_resolve("/proc/self");
	entry = fd < 0 ? NULL : formatted("%s/fd/%d", self, fd);
	free(self);
}

/* It goes last, since a sanitizer's runtime must come first. */
void in_perf_export(const struct plan *plan)
{
	const char *others = getenv("LD_PRELOAD");
	char *list;

	if (!entry)
		return;
	list = formatted("%s%s%s", others ?: "", others ? ":" : "", entry);
	if (setenv("LD_PRELOAD", list, 1) || setenv(IN_PERF_ENTRY, entry, 1) ||
	    (plan->prints_for_programs && setenv(IN_PERF_PLAIN_NUMBERS, "1", 1)))
		die("out of memory");
	free(list);
}

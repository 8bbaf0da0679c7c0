// SPDX-License-Identifier: MIT
/* The file to which the bridges in a program append their notes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "trigger/bridge_notes.h"
#include "util/containers.h"
#include "util/installed.h"
#include "util/shortage.h"
#include "util/util.h"

static int file = -1;
static struct note *list;

char *bridge_notes_open(void)
{
	char *self = installed_resolve("/proc/self"), *name, *value;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	name = formatted("perfgate-%lld.%ld", (long long)now.tv_sec, now.tv_nsec);
	file = memfd_create(name, MFD_CLOEXEC);
	if (file < 0)
		die("cannot make a file for --markers: %s. %s", strerror(errno),
		    shortage_advice(errno) ?: "Check for a seccomp filter");
	value = formatted("%s/fd/%d /memfd:%s (deleted)", self, file, name);
	free(name);
	free(self);
	return value;
}

size_t bridge_notes_read(const struct note **notes)
{
	struct note note;

	while (file >= 0 &&
	       pread(file, &note, sizeof(note), arrlenu(list) * sizeof(note)) == sizeof(note)) {
		note.name[PERFGATE_MAX_NAME] = '\0';
		arrput(list, note);
	}
	*notes = list;
	return arrlenu(list);
}

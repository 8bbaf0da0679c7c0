// SPDX-License-Identifier: MIT
/* Keeps a lack of descriptors or memory from being taken for a missing file or privilege. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/shortage.h"
#include "util/util.h"

const char *shortage_advice(int error)
{
	switch (error) {
	case EMFILE:
		return "Raise the limit on descriptors with ulimit -n";
	case ENFILE:
		return "End some programs, or raise the sysctl fs.file-max";
	case ENOMEM:
		return "Free some memory, or raise the limit on it";
	default:
		return NULL;
	}
}

void shortage_check(int error, const char *verb, const char *name)
{
	if (shortage_advice(error))
		die("cannot %s '%s': %s. %s", verb, name, strerror(error), shortage_advice(error));
}

void shortage_require_descriptors(int count, const char *verb, const char *name)
{
	int *fds = allocated(calloc(count, sizeof(*fds)));
	int opened = 0;

	while (opened < count && (fds[opened] = open("/", O_PATH | O_CLOEXEC)) >= 0)
		opened++;
	if (opened < count)
		shortage_check(errno, verb, name);
	while (opened)
		close(fds[--opened]);
	free(fds);
}

/* The loader sets no errno, and may name only the last place where it looked. */
void *shortage_dlopen(const char *library, const char **why)
{
	void *handle = dlopen(library, RTLD_NOW);

	if (handle)
		return handle;
	*why = dlerror();
	shortage_require_descriptors(1, "load", library);
	if (strstr(*why, "failed to map") || strcasestr(*why, "cannot allocate") ||
	    strstr(*why, "cannot map") || strstr(*why, "out of memory"))
		shortage_check(ENOMEM, "load", library);
	return NULL;
}

// SPDX-License-Identifier: MIT
/* The PMUs of the processor's cores. As in perf, they are cpu and any that has a list of CPUs. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "perf/core_pmus.h"
#include "util/capture.h"
#include "util/util.h"

/* perf looks where SYSFS_PATH says. */
static glob_t find(const char *files)
{
	char *pattern =
		formatted("%s/bus/event_source/devices/%s", getenv("SYSFS_PATH") ?: "/sys", files);
	glob_t paths = { 0 };

	glob(pattern, GLOB_BRACE, NULL, &paths);
	free(pattern);
	return paths;
}

bool core_pmu_exists(void)
{
	glob_t paths = find("{cpu/type,*/cpus}");
	bool found = paths.gl_pathc;

	globfree(&paths);
	return found;
}

char *core_pmu_name(unsigned int type)
{
	glob_t paths = find("*/cpus");
	char *name = NULL;

	for (size_t i = 0; !name && i < paths.gl_pathc; i++) {
		char *folder = paths.gl_pathv[i], *path, *number;

		*strrchr(folder, '/') = '\0';
		path = formatted("%s/type", folder);
		number = capture_file(path, NULL);
		if (number && strtoul(number, NULL, 10) == type)
			name = formatted("%s", basename(folder));
		free(number);
		free(path);
	}
	globfree(&paths);
	return name;
}

char *event_without_pmu(const char *event, const char *pmu)
{
	const char *inner, *end, *modifiers;

	if (!starts_with(event, pmu) || event[strlen(pmu)] != '/')
		return formatted("%s", event);
	inner = event + strlen(pmu) + 1;
	end = strchrnul(inner, '/');
	modifiers = end + strspn(end, "/:");
	return formatted("%.*s%s%s", (int)(end - inner), inner,
			 *modifiers && !memchr(inner, ':', end - inner) ? ":" : "", modifiers);
}

char *event_with_pmu(const char *event, const char *pmu)
{
	char *plain = event_without_pmu(event, pmu);
	size_t length = strcspn(plain, ":");
	char *longer =
		formatted("%s/%.*s/%s", pmu, (int)length, plain, plain + length + !!plain[length]);

	free(plain);
	return longer;
}

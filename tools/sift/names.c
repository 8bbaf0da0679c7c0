// SPDX-License-Identifier: MIT
/* The other names that perf record gives to profiles. */
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "sift/names.h"
#include "util/util.h"

#define HUNDREDTH_NS 10000000

/* perf record --threads makes a folder, with data, data.0 and so on. */
static bool is_folder_profile(const char *path)
{
	char *inside = formatted("%s/data", path);
	bool found = !access(inside, F_OK);

	free(inside);
	return found;
}

static void remove_profile(const char *path)
{
	bool removed = is_folder_profile(path);

	for (int i = -1; removed; i++) {
		char *part = i < 0 ? formatted("%s/data", path) : formatted("%s/data.%d", path, i);

		removed = !unlink(part);
		free(part);
	}
	remove(path);
}

bool keep_older_profile(const char *path)
{
	struct stat status;
	bool moved;
	char *old;

	if (stat(path, &status) ||
	    !(S_ISREG(status.st_mode) ? status.st_size : is_folder_profile(path)))
		return true;
	old = formatted("%s.old", path);
	remove_profile(old);
	moved = !rename(path, old);
	free(old);
	return moved;
}

char *name_with_time(const char *path)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	for (long hundredths = now.tv_nsec / HUNDREDTH_NS;; hundredths++) {
		time_t second = now.tv_sec + hundredths / 100;
		char date[32], *name;
		struct tm parts;

		strftime(date, sizeof(date), "%Y%m%d%H%M%S", localtime_r(&second, &parts));
		name = formatted("%s.%s%02ld", path, date, hundredths % 100);
		if (access(name, F_OK))
			return name;
		free(name);
	}
}

// SPDX-License-Identifier: MIT
/*
 * At the end of a run, perf notes each program's build ID and keeps a copy in its build-ID cache. Some
 * options turn that off. Then the kernel is asked to put the IDs in the mmap records.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "perf/ask.h"
#include "run/build_ids.h"
#include "util/capture.h"
#include "util/util.h"

#define IN_MMAP_RECORDS "--buildid-mmap"
#define ASK_PERF(error, ...) \
	capture_output((char *[]){ (char *)perf_path(), __VA_ARGS__, NULL }, false, error)

/* The profile whose programs are still to be cached, or NULL. */
static const char *uncached;

void build_ids_plan(struct plan *plan, const struct perf_args *scan)
{
	const char *path = perf_args_value(scan, "output") ?: "perf.data";
	bool compresses = perf_args_find(scan, "compression-level");
	bool skips = perf_args_find(scan, "no-buildid") || perf_args_find(scan, "switch-output") ||
		     perf_args_find(scan, "switch-output-event") || equal(path, "-");

	/* It takes Linux and perf 5.12. Without the IDs, a report checks each file's inode and age. */
	if (plan->opens_no_events || !(compresses || skips) || !ask_perf_accepts(IN_MMAP_RECORDS))
		return;
	words_add(&plan->command, IN_MMAP_RECORDS);
	if (!skips && !perf_args_find(scan, "no-buildid-cache") &&
	    !perf_args_find(scan, "timestamp-filename"))
		uncached = path;
}

static bool user_wants_cache(void)
{
	int error;
	char *setting = ASK_PERF(&error, "config", "record.build-id");
	bool wants = !strstr(setting, "=skip") && !strstr(setting, "=no-cache");

	free(setting);
	return wants;
}

void build_ids_cache(void)
{
	char *input, *lines, *files;
	struct stat status;
	size_t size;
	FILE *list;
	int error;

	/* Reading a FIFO would wait for ever. */
	if (!uncached || stat(uncached, &status) || S_ISFIFO(status.st_mode) || !user_wants_cache())
		return;
	input = formatted("--input=%s", uncached);
	lines = ASK_PERF(&error, "buildid-list", "--force", "--with-hits", input);
	list = allocated(open_memstream(&files, &size));
	/* The cache files a program under the ID that it has now, so a newer build does no harm. */
	for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
		const char *file = strchrnul(line, ' ');

		if (file > line && starts_with(file, " /") && !strchr(file, ','))
			fprintf(list, "%s%s", ftell(list) ? "," : "", file + 1);
	}
	if (fclose(list))
		die("out of memory");
	if (size)
		free(ASK_PERF(&error, "buildid-cache", "--add", files));
	free(files);
	free(lines);
	free(input);
}

// SPDX-License-Identifier: MIT
/*
 * Keeps a run's perf maps in its profile. In /tmp they are cleaned away, are not on the machine that
 * the profile is sent to, and go by a PID that another process will get.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perf/ask.h"
#include "run/perf_maps.h"
#include "util/capture.h"
#include "util/containers.h"
#include "util/json.h"
#include "util/trailer.h"

#define PREFIX "/tmp/perf-"

struct old_map {
	long key; /* the PID */
	struct stat value;
};

static struct old_map *old_maps;
static struct stat old_profile;

static bool is_wanted(const struct plan *plan)
{
	return plan->runtime.name && plan->output && !equal(plan->output, "-");
}

void perf_maps_note_old(const struct plan *plan)
{
	glob_t paths;

	if (!is_wanted(plan) && !plan->sink)
		return;
	if (!plan->output || stat(plan->output, &old_profile))
		old_profile = (struct stat){ 0 };
	if (glob(PREFIX "[0-9]*.map", GLOB_NOSORT, NULL, &paths))
		return;
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		long pid = strtol(paths.gl_pathv[i] + strlen(PREFIX), NULL, 10);
		struct stat status;

		if (!lstat(paths.gl_pathv[i], &status))
			hmput(old_maps, pid, status);
	}
	globfree(&paths);
}

static bool is_untouched(const struct stat *now, const struct stat *before)
{
	return now->st_ino == before->st_ino && now->st_size == before->st_size &&
	       !memcmp(&now->st_mtim, &before->st_mtim, sizeof(now->st_mtim));
}

/* Where this run's part of the file begins, or -1 if it has none. */
static off_t start_of_ours(const struct plan *plan, long pid, const struct stat *now)
{
	ptrdiff_t at = hmgeti(old_maps, pid);
	const struct stat *before = at < 0 ? NULL : &old_maps[at].value;

	if (!S_ISREG(now->st_mode) || now->st_uid != geteuid() ||
	    (before && is_untouched(now, before)))
		return -1;
	if (before && plan->runtime.appends && now->st_ino == before->st_ino &&
	    now->st_size >= before->st_size)
		return before->st_size;
	return 0;
}

/* Returns NULL if the process wrote none. Anyone can put a link or a FIFO at its path. */
static json_t *read_map(const struct plan *plan, long pid)
{
	char *path = formatted(PREFIX "%ld.map", pid), *text;
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	json_t *map = NULL;
	struct stat status;
	off_t start;

	free(path);
	if (fd < 0)
		return NULL;
	start = fstat(fd, &status) ? -1 : start_of_ours(plan, pid, &status);
	if (start >= 0) {
		text = allocated(calloc(1, status.st_size - start + 1));
		if (pread(fd, text, status.st_size - start, start) > 0)
			map = text_json(text);
		free(text);
	}
	close(fd);
	return map;
}

/* Returns false if the profile has no sample. */
static bool add_maps(const struct plan *plan, json_t *maps)
{
	char *input = formatted("--input=%s", plan->output), *lines;
	struct {
		long key;
		bool value;
	} *seen = NULL;
	bool has_samples;
	int error;

	lines = capture_output((char *[]){ (char *)perf_path(), "script", "--force", "--fields=pid",
					   "--hide-call-graph", input, NULL },
			       false, &error);
	for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
		long pid = strtol(line, NULL, 10);
		char key[24];
		json_t *map;

		if (pid <= 0 || hmgeti(seen, pid) >= 0)
			continue;
		hmput(seen, pid, true);
		snprintf(key, sizeof(key), "%ld", pid);
		map = read_map(plan, pid);
		if (map)
			put_member(maps, key, map);
	}
	has_samples = hmlen(seen);
	hmfree(seen);
	free(lines);
	free(input);
	return has_samples;
}

static enum maps_outcome store(const struct plan *plan)
{
	json_t *trailer = json_object(), *maps;
	bool are_missing;

	put_member(trailer, "format", count_json(1));
	maps = put_member(trailer, "maps", json_object());
	are_missing = add_maps(plan, maps) && !json_object_size(maps);
	/* Even with none, so that a report takes none from /tmp. */
	if (trailer_add(plan->output, TRAILER_MAPS, trailer))
		return are_missing ? MAPS_NOT_WRITTEN : MAPS_KEPT;
	say("cannot add the perf maps to '%s': %s. Its reports will need those in /tmp",
	    plan->output, strerror(errno));
	return MAPS_LOST;
}

enum maps_outcome perf_maps_add(const struct plan *plan, const char *path)
{
	return plan->runtime.name ?
		       store(&(struct plan){ .runtime = plan->runtime, .output = path }) :
		       MAPS_KEPT;
}

enum maps_outcome perf_maps_keep(const struct plan *plan)
{
	enum maps_outcome outcome = MAPS_KEPT;
	struct stat status;

	if (is_wanted(plan) && !stat(plan->output, &status) && S_ISREG(status.st_mode) &&
	    status.st_size && !is_untouched(&status, &old_profile))
		outcome = store(plan);
	hmfree(old_maps);
	return outcome;
}

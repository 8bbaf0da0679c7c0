// SPDX-License-Identifier: MIT
/*
 * Tracepoints and uprobes, through tracefs. The uprobe PMU would clean up after itself, but a task
 * that has inherited one of its events cannot fork.
 *
 * A run's probes are perfgate:enter_N, leave_N and jump_N, enter_N_I for functions that must be told
 * apart, and begin_N_I and end_N_I for pairs. It owns N for as long as it holds a lock on byte N of
 * uprobe_events. Unlike a process id, that means the same in every container, and ends with its owner.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "trigger/argument.h"
#include "trigger/tracefs.h"
#include "util/capture.h"
#include "util/containers.h"
#include "util/shortage.h"
#include "util/util.h"

#define TRACEFS "/sys/kernel/tracing"
#define UPROBE_EVENTS TRACEFS "/uprobe_events"
#define GROUP "perfgate"
#define NEED_ROOT "Probes and tracepoints need root: use sudo"

#define REMOVAL_TRIES 300
#define REMOVAL_PAUSE_US 10000

static const char *const probe_names[] = {
	[PROBE_ENTER] = "enter", [PROBE_LEAVE] = "leave", [PROBE_JUMP] = "jump",
	[PROBE_BEGIN] = "begin", [PROBE_END] = "end",
};

static int control = -1;
static int owned = -1;

/* As perf does. */
static void mount_if_absent(void)
{
	if (access(TRACEFS "/events", F_OK) && errno == ENOENT)
		mount("nodev", TRACEFS, "tracefs", 0, NULL);
}

static uint64_t read_id(const char *path)
{
	FILE *file = fopen(path, "re");
	uint64_t id;

	if (!file || fscanf(file, "%" SCNu64, &id) != 1)
		die("cannot read %s: %s. %s", path, strerror(errno),
		    shortage_advice(errno) ?: NEED_ROOT);
	fclose(file);
	return id;
}

/* glob() would pass over a directory that it cannot open, and so find only some events. */
static int check_directory(const char *path, int error)
{
	shortage_check(error, "read", path);
	return 0;
}

struct tracepoint *tracefs_find(const char *pattern)
{
	const char *colon = strchr(pattern, ':');
	struct tracepoint *found = NULL;
	glob_t paths;
	char *path;
	int result;

	if (!colon || strchr(pattern, '/'))
		die("'%s' is no tracepoint or probe. Name one as GROUP:EVENT, from: perf list tracepoint",
		    pattern);
	mount_if_absent();
	if (access(TRACEFS "/events", R_OK | X_OK))
		die("cannot read " TRACEFS "/events: %s. %s", strerror(errno),
		    shortage_advice(errno) ?: NEED_ROOT);
	path = formatted(TRACEFS "/events/%.*s/%s/id", (int)(colon - pattern), pattern, colon + 1);
	result = glob(path, 0, check_directory, &paths);
	if (result == GLOB_NOSPACE)
		die("out of memory");
	if (result)
		die("there is no tracepoint or probe '%s'. See: perf list tracepoint", pattern);

	for (size_t i = 0; i < paths.gl_pathc; i++) {
		const char *name = paths.gl_pathv[i] + strlen(TRACEFS "/events/");
		struct tracepoint each = {
			.name = allocated(strndup(name, strlen(name) - strlen("/id"))),
			.id = read_id(paths.gl_pathv[i]),
		};

		*strchrnul(each.name, '/') = ':';
		arrput(found, each);
	}
	globfree(&paths);
	free(path);
	return found;
}

/* The lines of uprobe_events begin like "p:group/event ". */
bool tracefs_is_uprobe(const char *name)
{
	char *text = capture_file(UPROBE_EVENTS, NULL);
	char *entry = formatted(":%s ", name);
	bool found;

	*strchrnul(entry + 1, ':') = '/';
	found = text && strstr(text, entry);
	free(entry);
	free(text);
	return found;
}

/* Never with O_TRUNC, which would remove all the probes of the machine. */
static bool open_control(void)
{
	if (control < 0)
		control = open(UPROBE_EVENTS, O_WRONLY | O_APPEND | O_CLOEXEC);
	return control >= 0;
}

void tracefs_require_uprobes(const char *option)
{
	mount_if_absent();
	if (open_control())
		return;
	shortage_check(errno, "open", UPROBE_EVENTS);
	if (geteuid())
		die("%s needs root, to place probes. Use sudo", option);
	die("%s cannot open " UPROBE_EVENTS
	    ": %s. It needs tracefs, and a kernel with CONFIG_UPROBE_EVENTS that is not locked down",
	    option, strerror(errno));
}

static bool set_lock(int number, short type)
{
	struct flock lock = { .l_type = type, .l_whence = SEEK_SET, .l_start = number, .l_len = 1 };

	return !fcntl(control, F_OFD_SETLK, &lock);
}

/* Returns false if one is still in use. */
static bool remove_set(int number)
{
	char *text = capture_file(UPROBE_EVENTS, NULL);
	bool busy = false;

	for (char *at = text; at && (at = strstr(at, ":" GROUP "/")); at++) {
		int found;

		if (sscanf(at, ":" GROUP "/%*[a-z]_%d", &found) == 1 && found == number)
			busy |= dprintf(control, "-%.*s\n", (int)strcspn(at, " "), at) < 0 &&
				errno == EBUSY;
	}
	free(text);
	return !busy;
}

void tracefs_remove_stale_probes(void)
{
	char *text = capture_file(UPROBE_EVENTS, NULL);

	for (char *at = text; at && (at = strstr(at, ":" GROUP "/")); at++) {
		int number;

		if (sscanf(at, ":" GROUP "/%*[a-z]_%d", &number) == 1 && number != owned &&
		    open_control() && set_lock(number, F_WRLCK)) {
			remove_set(number);
			set_lock(number, F_UNLCK);
		}
	}
	free(text);
}

static void take_number(void)
{
	for (int number = 0; owned < 0; number++) {
		if (!set_lock(number, F_WRLCK)) {
			if (errno != EAGAIN && errno != EACCES)
				die("cannot lock " UPROBE_EVENTS ": %s", strerror(errno));
		} else if (remove_set(number)) {
			owned = number;
		} else {
			set_lock(number, F_UNLCK);
		}
	}
}

/* The file goes by its descriptor, so that no part of a path is ever read as a command. */
uint64_t tracefs_add_probes(enum probe_kind kind, unsigned int index,
			    const struct entry_point *entries, size_t count, int note)
{
	char name[64], path[sizeof(TRACEFS) + 2 * sizeof(name)];

	take_number();
	snprintf(name, sizeof(name), "%s_%d%s%.0u", probe_names[kind], owned, index ? "_" : "",
		 index);
	for (const struct entry_point *entry = entries; entry < entries + count; entry++) {
		char *fetch = note < 0 ? NULL : argument_fetch(entry, note);
		char semaphore[32] = "";

		if (entry->semaphore)
			snprintf(semaphore, sizeof(semaphore), "(0x%" PRIx64 ")", entry->semaphore);
		/* It exists if two names, or two paths, have led to one function. */
		if (dprintf(control, "p:" GROUP "/%s /proc/self/fd/%d:0x%" PRIx64 "%s%s\n", name,
			    entry->file->fd, entry->offset, semaphore, fetch ?: "") < 0 &&
		    errno != EEXIST)
			die("cannot place a probe on '%s' in '%s': %s. %s", entry->symbol,
			    entry->file->name, strerror(errno),
			    shortage_advice(errno) ?: "See " TRACEFS "/error_log");
		free(fetch);
	}
	snprintf(path, sizeof(path), TRACEFS "/events/" GROUP "/%s/id", name);
	return read_id(path);
}

void tracefs_remove_probes(void)
{
	/* The module lets go of a closed event a moment later. */
	for (int i = 0; owned >= 0 && i < REMOVAL_TRIES && !remove_set(owned); i++)
		usleep(REMOVAL_PAUSE_US);
	if (control >= 0)
		close(control);
	control = -1;
	owned = -1;
}

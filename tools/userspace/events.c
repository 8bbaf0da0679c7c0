// SPDX-License-Identifier: MIT
/*
 * Switches perf's events, all at once. The quick way is through copies of its descriptors, which takes
 * the right to trace it. The other is perf's --control.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "userspace/descriptors.h"
#include "userspace/events.h"
#include "userspace/relay.h"
#include "util/capture.h"
#include "util/util.h"

#define EVENT_FILE "anon_inode:[perf_event]"
/* perf takes no orders while it waits for the program to end, as after Ctrl-C. */
#define PATIENCE_MS 5000
#define LONGEST_ORDER 63

struct taken {
	uint64_t id;
	int fd;
};

static struct taken *taken;
static size_t count, first_switched;
static struct words closing_orders;
static int to_perf = -1, from_perf = -1, messages = -1;
static bool has_sideband, is_deaf, is_denied;

void events_open_control(int theirs[2], int ours[2])
{
	int orders[2], acks[2];

	require(!pipe2(orders, O_CLOEXEC) && !pipe2(acks, O_CLOEXEC), "make a pipe");
	theirs[0] = orders[0];
	theirs[1] = acks[1];
	ours[0] = to_perf = orders[1];
	ours[1] = from_perf = acks[0];
}

void events_release(void)
{
	while (count)
		close(taken[--count].fd);
	free(taken);
	taken = NULL;
	words_free(&closing_orders);
}

static bool take_one(int process, int folder, const char *name)
{
	char target[sizeof(EVENT_FILE) + 1] = { 0 };
	struct taken one;

	if (readlinkat(folder, name, target, sizeof(target) - 1) < 0 || !equal(target, EVENT_FILE))
		return true;
	one.fd = (int)syscall(SYS_pidfd_getfd, process, strtol(name, NULL, 10), 0);
	if (one.fd < 0)
		return false;
	taken = grown(taken, count, sizeof(one));
	taken[count++] = one;
	return !ioctl(one.fd, PERF_EVENT_IOC_ID, &taken[count - 1].id);
}

static int compare_ids(const void *a, const void *b)
{
	const struct taken *left = a, *right = b;

	return (left->id > right->id) - (left->id < right->id);
}

/*
 * perf record opens its first event on each CPU before any other, and maps a buffer for each CPU. Its
 * thread for BPF programs has as many again. Anything else is not understood.
 */
static bool skip_sideband(pid_t profiler)
{
	char *path = formatted("/proc/%d/maps", profiler), *maps = capture_file(path, NULL);
	size_t buffers = 0;

	for (const char *at = maps; at && (at = strstr(at, EVENT_FILE)); at++)
		buffers++;
	free(maps);
	free(path);
	first_switched = sysconf(_SC_NPROCESSORS_ONLN);
	return count > buffers && (buffers == first_switched || buffers == 2 * first_switched);
}

/* A perf that has ended needs no answer. */
static bool order(const char *line)
{
	struct pollfd waits[] = { { from_perf, POLLIN, 0 }, { messages, POLLIN, 0 } };
	char ack[16];

	if (is_deaf || write(to_perf, line, strlen(line)) < 0)
		return !is_deaf;
	while (TEMP_FAILURE_RETRY(poll(waits, ARRAY_SIZE(waits), PATIENCE_MS)) > 0) {
		if (waits[0].revents)
			return read(from_perf, ack, sizeof(ack)) >= 0;
		if (!relay_pass())
			waits[1].fd = -1;
	}
	is_deaf = true;
	return false;
}

/* A plain "disable" would stop the dummy too, and no order can start that alone. */
static void learn_orders(void)
{
	struct words lines = { 0 };
	bool past_dummy = false, fit = true;

	relay_keep(&lines);
	order("evlist\n");
	relay_keep(NULL);
	for (size_t i = 0; i < lines.count; i++) {
		char *text = formatted("disable %s", lines.list[i]);

		if (past_dummy)
			words_add(&closing_orders, text);
		past_dummy |= starts_with(lines.list[i], SIDEBAND_EVENT);
		fit &= strlen(text) <= LONGEST_ORDER;
		free(text);
	}
	if (!fit)
		words_free(&closing_orders);
	words_free(&lines);
}

bool events_lose_sideband(void)
{
	return is_denied && has_sideband && !closing_orders.count;
}

size_t events_take(pid_t profiler, bool sideband, int relay)
{
	char *path = formatted("/proc/%d/fd", profiler);
	int process = (int)syscall(SYS_pidfd_open, profiler, 0);
	DIR *folder = opendir(path);
	bool whole = folder && process >= 0;

	events_release();
	has_sideband = sideband;
	messages = relay;
	for (struct dirent *entry; whole && (entry = readdir(folder));)
		whole = take_one(process, dirfd(folder), entry->d_name);
	if (count)
		qsort(taken, count, sizeof(*taken), compare_ids);
	is_denied = !whole || (sideband && !skip_sideband(profiler));
	if (is_denied)
		events_release();
	if (is_denied && sideband)
		learn_orders();
	if (folder)
		closedir(folder);
	close(process);
	free(path);
	return count;
}

bool events_are_denied(void)
{
	return is_denied;
}

bool events_can_be_taken(void)
{
	int ends[2], process, copy;
	pid_t child;
	char byte;

	require(!pipe2(ends, O_CLOEXEC), "make a pipe");
	child = fork();
	require(child >= 0, "start a process");
	if (!child)
		_exit(close(ends[1]) || read(ends[0], &byte, 1));
	process = (int)syscall(SYS_pidfd_open, child, 0);
	copy = (int)syscall(SYS_pidfd_getfd, process, ends[0], 0);
	close(ends[0]);
	close(ends[1]);
	close(process);
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return copy >= 0 && !close(copy);
}

/* A group's leader was opened first. It goes on last and off first, so the group acts as one. */
bool events_switch(bool on)
{
	if (is_denied && (on || !closing_orders.count))
		return order(on ? "enable\n" : "disable\n");
	for (size_t i = 0; i < closing_orders.count; i++) {
		if (!order(closing_orders.list[i]))
			return false;
	}
	for (size_t i = first_switched; i < count; i++)
		ioctl(taken[on ? count - 1 - (i - first_switched) : i].fd,
		      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	return true;
}

/* perf stat asks for the two times, perhaps the id, and for a group the value and id of each member. */
static bool read_one(const struct taken *event, struct perfgate_reading *reading)
{
	uint64_t words[3 + 2 * PERFGATE_MAX_COUNTERS];
	ssize_t got = read(event->fd, words, sizeof(words)) / (ssize_t)sizeof(*words);

	if (got < 3)
		return false;
	*reading = (struct perfgate_reading){ words[0], words[1], words[2] };
	for (ssize_t i = 3; i + 1 < got; i += 2) {
		if (words[i + 1] == event->id) {
			reading->count = words[i];
			return true;
		}
	}
	return got <= 4;
}

bool events_read(uint64_t chosen, struct perfgate_reading *readings)
{
	for (size_t i = 0; i < count; i++) {
		if ((chosen >> i & 1) && !read_one(&taken[i], readings++))
			return false;
	}
	return true;
}

// SPDX-License-Identifier: MIT
/* Opens and reads perfgate's copies of perf stat's events. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "recorder/readings.h"
#include "recording/memory.h"
#include "recording/meters.h"
#include "util/util.h"

#ifdef __aarch64__
#define USER_ACCESS 2 /* in config1; x86 allows it unasked */
#else
#define USER_ACCESS 0
#endif

/* Each read() of a group is a system call, but a group that is too large for the PMU never runs. */
enum grouping {
	BY_KIND,
	SOFTWARE_TOGETHER,
	AS_PERF_HAS_THEM,
};

/* The program can write to the arena, so these are the ones that count here. */
static const struct counter *counters;
static size_t nr_counters, nr_groups;
static bool are_mapped;
static uint8_t group_size[PERFGATE_MAX_COUNTERS], counter_of[PERFGATE_MAX_COUNTERS];

size_t meters_count(void)
{
	return nr_counters;
}

static bool is_software(const struct counter *counter)
{
	return counter->attr.type == PERF_TYPE_SOFTWARE ||
	       counter->attr.type == PERF_TYPE_TRACEPOINT ||
	       counter->attr.type == PERF_TYPE_BREAKPOINT;
}

static int key_of(const struct counter *counter, enum grouping grouping)
{
	if (grouping == BY_KIND || (grouping == SOFTWARE_TOGETHER && is_software(counter)))
		return -1 - is_software(counter);
	return counter->leader < 0 ? counter->fd : counter->leader;
}

static void group(enum grouping grouping)
{
	size_t placed = 0;
	uint64_t taken = 0;

	for (nr_groups = 0; placed < nr_counters; nr_groups++) {
		int key = key_of(&counters[__builtin_ctzll(~taken)], grouping);

		group_size[nr_groups] = 0;
		for (size_t i = 0; i < nr_counters; i++) {
			if (key_of(&counters[i], grouping) != key)
				continue;
			taken |= 1ULL << i;
			counter_of[placed++] = i;
			group_size[nr_groups]++;
		}
	}
}

static bool can_run(void)
{
	struct perfgate_reading sums[PERFGATE_MAX_COUNTERS] = { 0 };
	struct meter *meter = meter_open(0, false, false);
	bool runs = meter && meter_read(meter, sums);

	for (size_t i = 0; i < nr_counters; i++)
		runs &= !!sums[i].running_ns;
	meter_close(meter);
	return runs;
}

static bool can_open(void)
{
	struct meter *meter = meter_open(0, false, false);

	meter_close(meter);
	return meter != NULL;
}

static bool can_map(void)
{
	struct meter *meter =
		nr_counters <= MOST_MAPPED_COUNTERS ? meter_open(0, false, false) : NULL;
	bool can = meter;

	for (size_t i = 0; can && i < nr_counters; i++) {
		struct perf_event_mmap_page *page =
			mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, meter->fds[i], 0);

		can = page != MAP_FAILED && page->cap_user_rdpmc && page->cap_user_time;
		if (page != MAP_FAILED)
			munmap(page, getpagesize());
	}
	meter_close(meter);
	return can;
}

/* Intel's topdown metrics have a register of another kind, so only the kernel's own names qualify. */
static bool are_all_generic(void)
{
	for (size_t i = 0; i < nr_counters; i++) {
		if (counters[i].attr.type != PERF_TYPE_HARDWARE &&
		    counters[i].attr.type != PERF_TYPE_HW_CACHE)
			return false;
	}
	return true;
}

bool meters_are_mapped(void)
{
	return are_mapped;
}

void meters_plan(const struct counter *all, size_t count, bool keeps_rows)
{
	counters = all;
	nr_counters = count;
	are_mapped = false;
	group(BY_KIND);
	if (!can_run())
		group(SOFTWARE_TOGETHER);
	if (!can_open())
		group(AS_PERF_HAS_THEM);
	are_mapped = keeps_rows && are_all_generic();
	arena->maps_counters = are_mapped = are_mapped && can_map();
	memcpy(arena->group_size, group_size, sizeof(group_size));
	memcpy(arena->counter_of, counter_of, sizeof(counter_of));
	arena->nr_groups = nr_groups;
	arena->nr_counters = nr_counters;
}

static int open_one(const struct counter *counter, pid_t tid, int leader, bool from_exec,
		    bool inherited)
{
	struct perf_event_attr attr = counter->attr;
	int fd;

	attr.size = sizeof(attr);
	attr.read_format =
		PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.inherit &= inherited;
	if (are_mapped && !inherited)
		attr.config1 |= USER_ACCESS;
	attr.disabled = leader < 0;
	attr.enable_on_exec = from_exec && leader < 0;
	fd = (int)syscall(SYS_perf_event_open, &attr, tid, -1, leader, PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0 && counter->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, counter->filter)) {
		close(fd);
		return -1;
	}
	return fd;
}

struct meter *meter_open(pid_t tid, bool from_exec, bool inherited)
{
	static uint32_t serial;
	struct meter *meter = allocated(calloc(1, sizeof(*meter)));
	const uint8_t *next = counter_of;

	meter->serial = ++serial;
	meter->count = nr_counters;
	memset(meter->fds, -1, sizeof(meter->fds));
	for (size_t i = 0; i < nr_groups; i++) {
		int leader = -1;

		for (size_t member = 0; member < group_size[i]; member++, next++) {
			meter->fds[*next] =
				open_one(&counters[*next], tid, leader, from_exec, inherited);
			if (meter->fds[*next] < 0) {
				meter_close(meter);
				return NULL;
			}
			leader = member ? leader : meter->fds[*next];
		}
		if (!from_exec)
			ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	}
	return meter;
}

bool meter_read(struct meter *meter, struct perfgate_reading *sums)
{
	const uint8_t *next = counter_of;
	struct group_reading reading;

	for (size_t i = 0; i < nr_groups; i++) {
		if (!readings_take_group(meter->fds[*next], group_size[i], &reading))
			return false;
		for (size_t member = 0; member < group_size[i]; member++, next++)
			readings_advance(&meter->latest[*next],
					 (struct perfgate_reading){ reading.values[member],
								    reading.enabled_ns,
								    reading.running_ns },
					 sums ? &sums[*next] : NULL);
	}
	return true;
}

int meter_group_fd(const struct meter *meter, size_t group)
{
	size_t first = 0;

	if (group >= nr_groups)
		return -1;
	while (group)
		first += group_size[--group];
	return meter->fds[counter_of[first]];
}

void meter_close(struct meter *meter)
{
	int error = errno;

	for (size_t i = nr_counters; meter && i--;) {
		if (meter->fds[counter_of[i]] >= 0)
			close(meter->fds[counter_of[i]]);
	}
	free(meter);
	errno = error;
}

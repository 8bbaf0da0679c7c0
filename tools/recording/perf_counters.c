// SPDX-License-Identifier: MIT
/* Learns which events perf stat has opened, and gives it their gated counts when it reads them. */
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "in_perf/counters.h"
#include "recording/census.h"
#include "recording/counting.h"
#include "recording/follow.h"
#include "recording/perf_counters.h"
#include "recording/sums.h"
#include "util/containers.h"

static struct counter *opened, *running;
static struct perfgate_reading before_run[PERFGATE_MAX_COUNTERS], readings[PERFGATE_MAX_COUNTERS];
static uint64_t told; /* a bit for each of those that perf has read */
static bool has_heard;

size_t perf_counters_describe(struct perfgate_counter *counters)
{
	for (size_t i = 0; i < arrlenu(running); i++) {
		const struct perf_event_attr *attr = &running[i].attr;
		bool is_generic =
			attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
		uint32_t pmu = is_generic ? attr->config >> PERF_PMU_TYPE_SHIFT : 0;

		counters[i] = (struct perfgate_counter){
			.index = i,
			.type = attr->type,
			.excluded = attr->exclude_user | attr->exclude_kernel << 1 |
				    attr->exclude_hv << 2,
			.config = { attr->config, attr->config1, attr->config2 },
			.pmu = pmu ?: attr->type,
		};
	}
	return arrlenu(running);
}

static void drop(ptrdiff_t index)
{
	free(opened[index].filter);
	arrdel(opened, index);
}

/* perf opens one for each time that it measures by itself. */
static bool is_lone_dummy(const struct counter *counter)
{
	for_each(other, opened) {
		if (other->leader == counter->fd)
			return false;
	}
	return counter->leader < 0 && counter->attr.type == PERF_TYPE_SOFTWARE &&
	       counter->attr.config == PERF_COUNT_SW_DUMMY;
}

const struct counter *perf_counters_begin_run(size_t *count)
{
	static const struct counter none;

	for_each(counter, running)
		free(counter->filter);
	arrfree(running);
	if (arrlen(opened) > PERFGATE_MAX_COUNTERS)
		census.findings.why_no_counts =
			"perf opened more than 64 events: count fewer at once";
	for (ptrdiff_t i = 0; arrlen(opened) <= PERFGATE_MAX_COUNTERS && i < arrlen(opened); i++) {
		struct counter copy = opened[i];

		if (is_lone_dummy(&copy))
			continue;
		copy.filter = copy.filter ? formatted("%s", copy.filter) : NULL;
		arrput(running, copy);
	}
	sums_total(before_run);
	told = UINT64_MAX;
	*count = arrlenu(running);
	return has_heard ? running ?: &none : NULL;
}

/* perf reads its events one after another, and they are to be of one moment. */
static void take_readings(bool numbered)
{
	follow_catch_up();
	counting_settle(false);
	sums_total(readings);
	for (size_t i = 0; i < arrlenu(running); i++) {
		readings[i].count -= before_run[i].count;
		readings[i].enabled_ns -= before_run[i].enabled_ns;
		readings[i].running_ns -= before_run[i].running_ns;
		if (numbered)
			readings[i] = (struct perfgate_reading){ (i + 1) << PERFGATE_NUMBERED_SHIFT,
								 1, 1 };
	}
	if (census.findings.why_no_counts)
		memset(readings, 0, sizeof(readings));
	told = 0;
}

static size_t read_group(int fd, struct perfgate_reading *reply, bool numbered)
{
	size_t count = 0;

	for (size_t i = 0; i < arrlenu(running); i++) {
		if (running[i].fd == fd && (told >> i & 1))
			take_readings(numbered);
		told |= (uint64_t)(running[i].fd == fd) << i;
		if (running[i].fd == fd || running[i].leader == fd)
			reply[count++] = readings[i];
	}
	return count;
}

bool perf_counters_serve(int socket, bool numbered)
{
	struct perfgate_reading reply[PERFGATE_MAX_COUNTERS] = { 0 };
	struct counter_message message = { 0 };
	size_t count = 0;

	if (TEMP_FAILURE_RETRY(recv(socket, &message, sizeof(message) - 1, 0)) <= 0)
		return false;
	has_heard = true;
	for (ptrdiff_t i = arrlen(opened); i--;) {
		if (opened[i].fd == message.fd && message.kind == COUNTER_FILTERS) {
			free(opened[i].filter);
			opened[i].filter = formatted("%s", message.filter);
		} else if (opened[i].fd == message.fd && message.kind != COUNTER_READS) {
			drop(i);
		}
	}
	if (message.kind == COUNTER_OPENS && message.fd >= 0)
		arrput(opened,
		       ((struct counter){ message.fd, message.leader, message.attr, NULL }));
	if (message.kind == COUNTER_READS)
		count = read_group(message.fd, reply, numbered);
	return send(socket, reply, (count ?: 1) * sizeof(*reply), MSG_NOSIGNAL) > 0;
}

// SPDX-License-Identifier: MIT
/* A filter for perf script --dlfilter, which is the way to a sample's raw data that perf offers. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <perfgate.h>

#include "samples.h"

/* The parts of perf's structs that are needed here. They only ever grow at their ends. */
struct sample {
	uint64_t before_pid[2];
	int32_t pid, tid;
	uint64_t time;
	uint64_t before_period[3];
	uint64_t period;
	uint64_t before_raw[10];
	uint32_t mode_and_misc;
	uint32_t raw_size;
	const void *raw_data;
	uint64_t branches_and_chain[4];
	const char *event;
};

struct location {
	uint64_t before_comm[9];
	const char *comm;
};

/* perf fills this in. */
struct {
	const struct location *(*resolve_ip)(void *context);
	void *others[127];
} perf_dlfilter_fns;

static void print_hexadecimal(const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		putchar_unlocked("0123456789abcdef"[(unsigned char)bytes[i] / 16]);
		putchar_unlocked("0123456789abcdef"[(unsigned char)bytes[i] % 16]);
	}
}

int filter_event(void *data, const struct sample *sample, void *context)
{
	struct perfgate_label label = { 0 };
	const struct location *location = perf_dlfilter_fns.resolve_ip(context);
	struct perfgate_call call;
	const char *names = perfgate_label_find(sample->raw_data, sample->raw_size, &label);

	(void)data;
	if (!names && errno != EPROTO)
		label = (struct perfgate_label){ 0 };
	printf(SAMPLE_MARK "%" PRIu64 "\t%u\t%u\t", sample->period, label.version, label.flags);
	print_hexadecimal(names, names ? label.names_size : 0);
	if (names && !perfgate_label_find_call(sample->raw_data, sample->raw_size, &call))
		printf(" %u %u %llu %llu", call.kind, call.tid, (unsigned long long)call.start_ns,
		       (unsigned long long)call.duration_ns);
	printf("\t%d %d %" PRIu64 " ", sample->pid, sample->tid, sample->time);
	if (location && location->comm)
		print_hexadecimal(location->comm, strlen(location->comm));
	printf("\t%s\n", sample->event ?: "unknown");
	return 0;
}

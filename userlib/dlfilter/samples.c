// SPDX-License-Identifier: MIT
/* A filter for perf script --dlfilter, which is the way to a sample's raw data that perf offers. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include <perfgate.h>

#include "samples.h"

/* The parts of perf's struct that are needed here. It only ever grows at its end. */
struct sample {
	uint64_t before_period[7];
	uint64_t period;
	uint64_t before_raw[10];
	uint32_t mode_and_misc;
	uint32_t raw_size;
	const void *raw_data;
	uint64_t branches_and_chain[4];
	const char *event;
};

int filter_event(void *data, const struct sample *sample, void *context)
{
	struct perfgate_label label = { 0 };
	struct perfgate_call call;
	const char *names = perfgate_label_find(sample->raw_data, sample->raw_size, &label);

	(void)data;
	(void)context;
	if (!names && errno != EPROTO)
		label = (struct perfgate_label){ 0 };
	printf(SAMPLE_MARK "%" PRIu64 "\t%u\t%u\t", sample->period, label.version, label.flags);
	for (unsigned int i = 0; names && i < label.names_size; i++)
		printf("%02x", (unsigned char)names[i]);
	if (names && !perfgate_label_find_call(sample->raw_data, sample->raw_size, &call))
		printf(" %u %u %llu %llu", call.kind, call.tid, (unsigned long long)call.start_ns,
		       (unsigned long long)call.duration_ns);
	printf("\t%s\n", sample->event ?: "unknown");
	return 0;
}

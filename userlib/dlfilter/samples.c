// SPDX-License-Identifier: MIT
/* A filter for perf script --dlfilter, which is the way to a sample's raw data that perf offers. */
#include <errno.h>
#include <stdbool.h>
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

int filter_event(void *data, const struct sample *sample, void *context)
{
	const struct location *location = perf_dlfilter_fns.resolve_ip(context);
	struct perfgate_label label = { 0 };
	const char *names = perfgate_label_find(sample->raw_data, sample->raw_size, &label);
	bool labelled = names || errno == EPROTO;
	struct perfgate_note note = { "" };
	const char *const texts[] = { [SAMPLE_NAMES] = names ?: "",
				      [SAMPLE_COMM] =
					      location && location->comm ? location->comm : "",
				      [SAMPLE_EVENT] = sample->event ?: "unknown",
				      [SAMPLE_NOTE] = note.text,
				      [SAMPLE_WAKERS] = names ? sample->raw_data : "" };
	struct sample_head head = { .period = sample->period,
				    .time_ns = sample->time,
				    .pid = sample->pid,
				    .tid = sample->tid,
				    .label_version = labelled ? label.version : 0,
				    .label_flags = labelled ? label.flags : 0,
				    .sizes = { [SAMPLE_NAMES] = names ? label.names_size : 0,
					       [SAMPLE_COMM] = strlen(texts[SAMPLE_COMM]),
					       [SAMPLE_EVENT] = strlen(texts[SAMPLE_EVENT]) } };

	(void)data;
	if (head.label_flags & PERFGATE_LABEL_TIMED)
		perfgate_label_find_call(sample->raw_data, sample->raw_size, &head.call);
	if (head.label_flags & PERFGATE_LABEL_SPAN)
		perfgate_label_find_span(sample->raw_data, sample->raw_size, &head.span);
	if (head.label_flags & PERFGATE_LABEL_NOTE)
		perfgate_label_find_note(sample->raw_data, sample->raw_size, &note);
	if (names && (head.label_flags & PERFGATE_LABEL_WAKERS))
		head.sizes[SAMPLE_WAKERS] = names - texts[SAMPLE_WAKERS];
	head.sizes[SAMPLE_NOTE] = strlen(note.text);
	putchar_unlocked(SAMPLE_MARK);
	fwrite_unlocked(&head, sizeof(head), 1, stdout);
	for (int i = 0; i < NR_SAMPLE_TEXTS; i++)
		fwrite_unlocked(texts[i], 1, head.sizes[i], stdout);
	/* The record of a call has no frames that are worth perf's time to print. */
	return head.call.kind == PERFGATE_CALL_END;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Writes a sample with a path at the end of its raw data. Runs in any context, NMI too. */
#include "compat/raw.h"
#include "core/output.h"
#include "region/label.h"

static char *prepend(char *to, const void *part, size_t size)
{
	return memcpy(to - size, part, size);
}

/* Puts before the names what the flags promise, and returns where that begins. */
static char *lead_in(struct pg_path *path)
{
	static const u64 padding;
	char *start = (char *)path + offsetof(struct pg_path, names);

	if (path->flags & PERFGATE_LABEL_TIMED)
		start -= sizeof(path->call);
	if (path->flags & PERFGATE_LABEL_SPAN)
		start = prepend(start, &path->span.call, sizeof(path->span.call));
	if (path->flags & PERFGATE_LABEL_NOTE)
		start = prepend(start, path->note, sizeof(*path->note));
	/* What is there may be from another session. */
	prepend(start, &padding, sizeof(padding));
	return start;
}

/* An event that has no raw data gets the sample as it is. */
void pg_label_output(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs,
		     struct pg_path *path)
{
	struct perfgate_label label = { path->size, path->flags, PERFGATE_LABEL_VERSION,
					PERFGATE_LABEL_MAGIC };
	char *end = path->names + path->size, *start;
	struct pg_longer_raw longer;

	if (!(pg_attr(event)->sample_type & PERF_SAMPLE_RAW)) {
		pg_output(event, data, regs);
		return;
	}
	start = lead_in(path);
	memcpy(end, &label, sizeof(label));
	pg_sample_lengthen_raw(data, &longer, start, end + sizeof(label) - start);
	pg_output(event, data, regs);
	pg_sample_restore_raw(data, &longer);
}

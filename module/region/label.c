// SPDX-License-Identifier: GPL-2.0-only
/* Writes a sample with a path at the end of its raw data. Runs in any context, NMI too. */
#include "compat/raw.h"
#include "core/output.h"
#include "region/label.h"

/* An event that has no raw data gets the sample as it is. */
void pg_label_output(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs,
		     struct pg_path *path)
{
	struct perfgate_label label = { path->size, path->flags, PERFGATE_LABEL_VERSION,
					PERFGATE_LABEL_MAGIC };
	size_t before = path->flags & PERFGATE_LABEL_TIMED ? sizeof(path->call) : 0;
	struct pg_longer_raw longer;

	if (!(pg_attr(event)->sample_type & PERF_SAMPLE_RAW)) {
		pg_output(event, data, regs);
		return;
	}
	/* The bytes before the names are then the padding, and may be from another session. */
	if (!before)
		path->call = (struct perfgate_call){};
	memcpy(path->names + path->size, &label, sizeof(label));
	pg_sample_lengthen_raw(data, &longer,
			       (char *)path + offsetof(struct pg_path, names) - before,
			       before + path->size + sizeof(label));
	pg_output(event, data, regs);
	pg_sample_restore_raw(data, &longer);
}

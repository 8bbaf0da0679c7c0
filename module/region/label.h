/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_REGION_LABEL_H
#define PG_REGION_LABEL_H

#include "region/path.h"

void pg_label_output(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs,
		     struct pg_path *path);

#endif

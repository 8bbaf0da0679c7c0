/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_WARNINGS_H
#define TOOLS_REPORT_WARNINGS_H

#include "report/profile.h"
#include "util/json.h"

struct profile_warning {
	const char *id; /* as in a run's warnings */
	char *message;
};

#define MAX_PROFILE_WARNINGS 7

/* Fills in the ways in which a report could mislead, and returns how many. The caller frees the messages. */
size_t profile_warnings(const struct profile *profile, struct profile_warning *found);
json_t *profile_warnings_json(const struct profile *profile);

#endif

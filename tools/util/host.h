/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_HOST_H
#define TOOLS_UTIL_HOST_H

#include "util/json.h"

/* The caller frees it. */
char *host_cpu_model(void);

/* The key "machine" of a report. */
json_t *host_json(void);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_OPEN_CALLS_H
#define TOOLS_RECORDING_OPEN_CALLS_H

#include "rows/open_call.h"

/* Those that count, and are at least so old. */
void open_calls_visit(uint64_t age_ns, open_call_visitor visit);

#endif

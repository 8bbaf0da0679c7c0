/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_OPEN_CALLS_H
#define TOOLS_RUN_OPEN_CALLS_H

#include "rows/open_call.h"

/* The calls in the module's tallies that are at least so old. It serves one session for good. */
void open_calls_of_module(struct perfgate_session *session, uint64_t age_ns,
			  open_call_visitor visit);

#endif

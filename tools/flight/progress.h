/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_FLIGHT_PROGRESS_H
#define TOOLS_FLIGHT_PROGRESS_H

#include "flight/call.h"
#include "flight/source.h"

void progress_tell_of_start(const struct flight_source *source);

/* For a slow call that is not saved. Each loop is told of once. */
void progress_tell_of_loop(const struct flight_source *source, const struct call *call);
void progress_tell_of_early_call(const struct flight_source *source, const struct call *call);

/* The last line. began_ns is UINT64_MAX if perf never attached. */
void progress_tell_of_end(const struct flight_source *source, uint64_t began_ns, unsigned int files,
			  bool has_failed);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SAMPLING_H
#define TOOLS_SAMPLING_H

#include "perf_args.h"
#include "profile.h"
#include "words.h"

/* Refuses what cannot work, and adds the traits that the rewritten command line will have. */
void sampling_prepare(struct profile *profile, struct perf_args *scan);

/* Adds perf record's arguments, with the events and options that the gate options need. */
void sampling_add_args(struct words *command, const struct profile *profile,
		       const struct perf_args *scan, char **args);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_FROM_PROFILE_H
#define TOOLS_DIFF_FROM_PROFILE_H

#include "diff/side.h"
#include "report/profile.h"

/* Adds the regions of a profile that has been read to the latest run. */
void side_take_profile(struct side *side, const struct profile *profile);

#endif

// SPDX-License-Identifier: MIT
/* What the terminal and the page both say of a profile that has little to show. */
#include "report/notice.h"

const char *profile_notice(const struct profile *profile)
{
	if (!profile->events.count && !(profile->selection.event && profile->waits.count))
		return "there are no samples to show. If any region ran, it was short: sample more often, with -F or -c";
	if (!profile->labelled)
		return "the file has no labels, so this is a plain profile. For regions, record with: perfgate record --by-region";
	return NULL;
}

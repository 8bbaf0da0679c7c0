// SPDX-License-Identifier: MIT
/* What the terminal and the page both say of a profile that has little to show. */
#include "report/notice.h"

const char *profile_notice(const struct profile *profile)
{
	bool is_empty =
		!profile->events.count && !(profile->selection.event && profile->waits.count);

	if (is_empty && json_is_false(json_object_get(profile->run, "opened")))
		return "there are no samples to show, since no region was opened during the run";
	if (is_empty)
		return "there are no samples to show. If any region ran, it was short: sample more often, with -F or -c";
	if (!profile->labelled)
		return "the file has no labels, so this is a plain profile. If the program has named regions, record with: perfgate record --by-region";
	return NULL;
}

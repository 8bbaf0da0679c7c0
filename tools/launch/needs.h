/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_LAUNCH_NEEDS_H
#define TOOLS_LAUNCH_NEEDS_H

/* Both are NULL if nothing is lacking. */
struct lack {
	const char *cause, *fix;
};

/* Whether this user may open a perf event at all. */
struct lack needs_of_events(void);

#endif

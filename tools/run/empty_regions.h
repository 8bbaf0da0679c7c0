/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_EMPTY_REGIONS_H
#define TOOLS_RUN_EMPTY_REGIONS_H

/* perfgate starts itself with this word, and perhaps a session's descriptor. */
#define EMPTY_REGIONS_OPTION "--empty-regions"

/* For each kind of boundary: an empty region, and one with so many of those inside it. */
#define EMPTY_MARKER "marker"
#define EMPTY_FUNCTION "function"
#define AROUND_MARKERS "around markers"
#define AROUND_FUNCTIONS "around functions"
#define EMPTY_INSIDE 2

/* Returns an exit status. With a descriptor, it also probes a function of its own. */
int empty_regions_run(const char *session_fd);

#endif

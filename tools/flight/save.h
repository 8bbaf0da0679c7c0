/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_FLIGHT_SAVE_H
#define TOOLS_FLIGHT_SAVE_H

#include "flight/readings.h"
#include "flight/ring.h"
#include "flight/source.h"

struct save {
	struct ring_state ring;
	const struct reading *first, *last;
	const struct call *open; /* all the calls that were open at the last reading */
	const struct call *stalled; /* those of them that get a record */
	const struct call *cause; /* NULL for a signal */
	const char *cut_by; /* why an open cause cannot be followed further, or NULL */
	const char *older; /* a file that has less of the same calls, or NULL */
};

/* Writes the file and says so. Returns its name, which the caller frees; or NULL, having said why. */
char *save_file(const struct flight_source *source, const struct save *save);

#endif

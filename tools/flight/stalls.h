/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_FLIGHT_STALLS_H
#define TOOLS_FLIGHT_STALLS_H

#include "flight/call.h"
#include "flight/source.h"

/* Whether a slow call of that path is a stall, by the latest reading of the rows. */
bool stalls_watch(const struct flight_source *source, const struct row *path);

/* Whether the path is among those asked for, before its row has a say. */
bool stalls_asked_for(const struct flight_source *source, const struct row *path);

/* Adds a call for each row whose open spans are, on average, past the threshold. */
void stalls_add_spans(const struct flight_source *source, uint64_t now_ns, struct call **calls);

/* An open call that has been saved. It is not saved again until it ends. */
struct hang {
	struct call call; /* as it was when it was saved */
	uint64_t seen_ns;
	char *file; /* NULL if that could not be written */
	uint64_t earliest_ns; /* the start of the first stall in the file */
};

/* Takes the call as it is now, or as it ended. NULL if it has not been saved. */
struct hang *stalls_find_hang(const struct call *call);
void stalls_add_hang(const struct call *call, const char *file);

/* Tells the hangs in a file, which has just been written, when its first stall began. */
void stalls_note_file(const char *file, uint64_t earliest_ns);

/* Drops those that were last seen before that time. */
void stalls_forget_hangs(uint64_t time_ns);

/* Whether the first, as it was seen, is the second. */
bool stalls_is_same(const struct call *open, const struct call *call);

#endif

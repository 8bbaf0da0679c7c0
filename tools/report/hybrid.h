/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_HYBRID_H
#define TOOLS_REPORT_HYBRID_H

#include "util/words.h"

/* "cycles:u" for cpu_core/cycles/u; NULL if it is not of one kind of core. The caller frees it. */
char *hybrid_plain_name(const char *event);

/*
 * recorded has a profile's events, or none if those are not known. If one of the chosen is of one kind
 * of core, that event stays split. chosen may be NULL.
 */
void hybrid_begin(const struct words *recorded, const struct words *chosen);

/* The name under which an event's samples count. It lasts until hybrid_end() and as long as event. */
const char *hybrid_event(const char *event);
void hybrid_end(void);

#endif

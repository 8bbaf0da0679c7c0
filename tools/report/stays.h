/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_STAYS_H
#define TOOLS_REPORT_STAYS_H

#include "report/pieces.h"
#include "util/json.h"

/* Suspended time for which the thread that went on with a span was in another call. */
struct hindrance {
	const struct piece_path *path; /* of that call; NULL if there is none */
	double ns;
};

/* Takes every sample of a file, whichever regions were chosen. */
void stays_take(const struct sample *sample);

/* After the last: what covered most of the suspension of a span, up to its end. It is scaled to part_ns of that. */
struct hindrance hindrance_of(const struct piece *record, double part_ns);

/* To follow the name of a suspension that took that long; it can be empty. The caller frees it. */
char *hindrance_text(const struct hindrance *hindrance, double suspended_ns);
void hindrance_add_json(json_t *cause, const struct hindrance *hindrance, double suspended_ns);

void stays_free(void);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_EVENT_LIST_H
#define TOOLS_EVENT_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define EVENT_MODIFIERS "ukhpPGHSDIWebRX"

/* What perf record samples if it is given no event. */
#define DEFAULT_EVENT "cycles:P"

/* Part of a string. */
struct text {
	const char *start;
	size_t length;
};

/* Takes the first event or group off a list. Returns false at its end. */
bool event_list_next(struct text *list, struct text *event);

bool event_is_group(struct text event);
struct text event_group_members(struct text group);
bool event_is_dummy(struct text event);
bool event_has_modifiers(struct text event);

/* Whether the event or group has the modifier S. */
bool event_reads(struct text event);

#endif

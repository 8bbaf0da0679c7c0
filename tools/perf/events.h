/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_PERF_EVENTS_H
#define TOOLS_PERF_EVENTS_H

#include <stdbool.h>
#include <stddef.h>

/* What perf record samples if it is given no event. */
#define DEFAULT_EVENT "cycles:P"

/* Part of a string. */
struct text {
	const char *start;
	size_t length;
};

enum event_kind {
	EVENT_NAMED, /* cycles:u, cycles/period=9/u, cpu/event=1/u, mem:0x1000/8:w */
	EVENT_TRACEPOINT, /* sched:sched_switch */
	EVENT_GROUP, /* {a,b}:S */
};

/* One entry of an -e option. A part that it lacks is empty. */
struct event {
	enum event_kind kind;
	struct text text;
	struct text name; /* of the event, or of the PMU if its terms choose the event */
	struct text terms; /* between the slashes */
	struct text members; /* between the braces */
	struct text modifiers;
};

struct text text_of(const char *string);

/* Ignores case, as perf does in the names of events. */
bool text_is(struct text text, const char *string);

/* Takes the first event or group off a list. Returns false at its end. */
bool event_next(struct text *list, struct event *event);

bool event_has_modifier(const struct event *event, char modifier);

/* Whether the event has the term. If so, value (which may be NULL) is set, without quotes. */
bool event_term(const struct event *event, const char *name, struct text *value);

/* Whether it is the event of that name, as in dummy:u or software/dummy/. */
bool event_is(const struct event *event, const char *name);

/*
 * perf takes a tracepoint's name for modifiers if it has only their letters, as probe_app:pub does.
 * Returns the list with such names spelt so that perf finds them. The caller frees it.
 */
char *events_respelt(const char *list);

#endif

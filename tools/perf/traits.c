// SPDX-License-Identifier: MIT
/*
 * What the spelling of an event proves. That is little: a name can stand for any PMU and any
 * terms, so whoever reads these traits must allow for that, or ask perf.
 */
#include <stdlib.h>
#include <string.h>

#include "perf/events.h"
#include "perf/traits.h"
#include "util/util.h"

/* perf too knows these PMUs by the start of their names. */
static const char *const tracers[] = { "arm_spe", "cs_etm", "hisi_ptt", "intel_bts", "intel_pt" };

/* In the order of their numbers on the PMU "tool", from 1. */
static const char *const run_times[] = { "duration_time", "user_time", "system_time" };

/* Knowing these only saves a question to perf. */
static const char *const common_events[] = {
	"branch-misses",    "branches",		"cache-misses",
	"cache-references", "context-switches", "cpu-clock",
	"cpu-cycles",	    "cpu-migrations",	"cs",
	"cycles",	    "faults",		"instructions",
	"migrations",	    "page-faults",	"task-clock",
};

static bool has_number(const struct event *event, const char *term, unsigned long long number)
{
	struct text value;

	/* A term without a value is 1. */
	return event_term(event, term, &value) &&
	       (value.length ? strtoull(value.start, NULL, 0) : 1) == number;
}

static bool is_run_time(const struct event *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(run_times); i++) {
		if (event_is(event, run_times[i]) ||
		    (text_is(event->name, "tool") && has_number(event, "config", i + 1)))
			return true;
	}
	return false;
}

static unsigned int traits_of_modifiers(const struct event *event)
{
	unsigned int traits = 0;

	if (event_has_modifier(event, 'S'))
		traits |= TRAIT_SWITCHED;
	if (event_has_modifier(event, 'p') || event_has_modifier(event, 'P'))
		traits |= TRAIT_PRECISE;
	if (event_has_modifier(event, 'b'))
		traits |= TRAIT_BPF_COUNTERS;
	return traits;
}

static unsigned int traits_of_terms(const struct event *event)
{
	unsigned int traits = 0;
	struct text value;

	if (has_number(event, "period", 0))
		traits |= TRAIT_SWITCHED;
	if (has_number(event, "period", 1))
		traits |= TRAIT_PERIOD_ONE;
	if (has_number(event, "time", 0) ||
	    (event_term(event, "branch_type", &value) && !text_is(value, "no")) ||
	    (event_term(event, "call-graph", &value) && text_is(value, "lbr")))
		traits |= TRAIT_MAY_BATCH;
	return traits;
}

static unsigned int traits_of_name(const struct event *event)
{
	unsigned int traits = TRAIT_OPENED | TRAIT_NOT_TRACEPOINT;

	if (is_run_time(event))
		return TRAIT_RUN_TIME;
	if (event->kind == EVENT_TRACEPOINT)
		return TRAIT_OPENED | TRAIT_PER_TASK;
	for (size_t i = 0; i < ARRAY_SIZE(common_events); i++) {
		if (text_is(event->name, common_events[i]))
			traits |= TRAIT_PER_TASK;
	}
	for (size_t i = 0; i < ARRAY_SIZE(tracers); i++) {
		if (starts_with(event->name.start, tracers[i]))
			traits |= TRAIT_TRACE | TRAIT_SWITCHED;
	}
#ifdef __aarch64__
	if (starts_with(event->name.start, "mem:"))
		traits |= TRAIT_SWITCHED;
#endif
	return traits;
}

static unsigned int traits_of_event(const struct event *event)
{
	return traits_of_name(event) | traits_of_terms(event) | traits_of_modifiers(event);
}

unsigned int traits_of_events(const char *list)
{
	unsigned int traits = strpbrk(list, "*?[") ? TRAIT_WILDCARD : 0;
	struct text rest = text_of(list);
	struct event event, member;

	for (bool first = true; event_next(&rest, &event); first = false) {
		if (first && event_is(&event, "dummy"))
			traits |= TRAIT_DUMMY_FIRST;
		if (event.kind == EVENT_GROUP)
			traits |= TRAIT_GROUP | traits_of_modifiers(&event);
		else
			traits |= traits_of_event(&event);
		while (event_next(&event.members, &member))
			traits |= traits_of_event(&member);
	}
	return traits;
}

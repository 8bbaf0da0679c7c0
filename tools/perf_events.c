// SPDX-License-Identifier: MIT
/*
 * Tells from perf's event syntax which events the module will switch. It need not be perfect:
 * the module counts the switched events that carry side-band records, and that gives a warning.
 */
#include <stdlib.h>
#include <string.h>

#include "event_list.h"
#include "perf_args.h"
#include "util.h"

/* Hardware tracing, and what else the overflow handler does not see. */
static const char *const switched_prefixes[] = {
	"arm_spe", "cs_etm", "hisi_ptt", "intel_bts", "intel_pt",
#ifdef __aarch64__
	"mem:",
#endif
};

static bool ends_word(char c)
{
	return !c || strchr(",:/} ", c);
}

/* What follows a colon or a slash is a run of modifiers only if it holds nothing else. */
static unsigned int scan_modifiers(const char *text)
{
	size_t length = strspn(text, EVENT_MODIFIERS);
	unsigned int traits = 0;

	if (!ends_word(text[length]))
		return 0;
	if (memchr(text, 'S', length))
		traits |= TRAIT_SWITCHED;
	if (memchr(text, 'p', length) || memchr(text, 'P', length))
		traits |= TRAIT_PRECISE;
	if (memchr(text, 'b', length))
		traits |= TRAIT_BPF_COUNTERS;
	return traits;
}

/* A word is the name of an event or a PMU, or a term between slashes. */
static unsigned int scan_word(const char *word)
{
	if (starts_with(word, "period="))
		return strtoull(word + strlen("period="), NULL, 0) ? TRAIT_FIXED_PERIOD :
								     TRAIT_SWITCHED;
	for (size_t i = 0; i < ARRAY_SIZE(switched_prefixes); i++) {
		if (starts_with(word, switched_prefixes[i]))
			return TRAIT_SWITCHED;
	}
	return 0;
}

unsigned int perf_events_scan(const char *list)
{
	unsigned int traits = scan_word(list);

	if (starts_with(list, "dummy") && ends_word(list[strlen("dummy")]))
		traits |= TRAIT_DUMMY_FIRST;
	if (strchr(list, '{'))
		traits |= TRAIT_GROUP;
	if (strpbrk(list, "*?["))
		traits |= TRAIT_WILDCARD;
	for (const char *c = list; *c; c++) {
		if (strchr(":/", *c))
			traits |= scan_modifiers(c + 1);
		if (strchr("{,/ ", *c))
			traits |= scan_word(c + 1);
	}
	return traits;
}

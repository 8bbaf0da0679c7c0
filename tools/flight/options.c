// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "flight/call.h"
#include "flight/options.h"
#include "util/escape.h"
#include "util/util.h"

#define MOST_SAVES 100000

/* A call of under a millisecond may leave no record. */
uint64_t flight_parse_threshold(const char *text)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	char *end;
	double length = strtod(text, &end);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++, length *= 1000) {
		if (equal(end, units[i]) && length >= MILLISECOND && length <= 3600 * SECOND)
			return (uint64_t)length;
	}
	die("--save-slower-than cannot be '%s'. Use a time from 1ms to 3600s, as in --save-slower-than=50ms",
	    escaped(text, ""));
}

unsigned int flight_parse_saves(const char *text)
{
	char *end;
	long count = strtol(text, &end, 10);

	if (*end || count < 1 || count > MOST_SAVES)
		die("--max-saves cannot be '%s'. Use a number from 1 to %d", escaped(text, ""),
		    MOST_SAVES);
	return count;
}

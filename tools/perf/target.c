// SPDX-License-Identifier: MIT
/* Reads the lists of ids that -p and -t take. */
#include <limits.h>
#include <stdlib.h>

#include "perf/target.h"
#include "util/util.h"

pid_t target_next_id(const char **ids)
{
	char *end;
	long id;

	if (!**ids)
		return 0;
	id = strtol(*ids, &end, 10);
	if (id <= 0 || id > INT_MAX || (*end && *end != ','))
		die("'%s' is no list of ids. Give -p and -t numbers, with commas between them",
		    *ids);
	*ids = end + (*end == ',');
	return id;
}

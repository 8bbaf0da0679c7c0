// SPDX-License-Identifier: MIT
/* Ratios of counters, such as instructions per cycle. Both must have the same PMU and modifiers. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "rows/ratios.h"
#include "util/util.h"

static const struct known {
	const char *name, *above, *below;
	bool percent;
} known[] = {
	{ "insn-per-cycle", "instructions", "cycles", false },
	{ "insn-per-cycle", "instructions", "cpu-cycles", false },
	{ "branch-miss%", "branch-misses", "branches", true },
	{ "branch-miss%", "branch-misses", "branch-instructions", true },
	{ "cache-miss%", "cache-misses", "cache-references", true },
	{ "L1d-miss%", "L1-dcache-load-misses", "L1-dcache-loads", true },
	{ "L1i-miss%", "L1-icache-load-misses", "L1-icache-loads", true },
	{ "LLC-miss%", "LLC-load-misses", "LLC-loads", true },
	{ "dTLB-miss%", "dTLB-load-misses", "dTLB-loads", true },
	{ "iTLB-miss%", "iTLB-load-misses", "iTLB-loads", true },
};

/* A counter's name with another event in it, as cpu/cycles/u for cpu/instructions/u; or NULL. */
static char *with_event(const char *counter, const char *old, const char *new)
{
	const char *slash = strchr(counter, '/');
	const char *event = slash && !starts_with(counter, old) ? slash + 1 : counter;

	if (!starts_with(event, old) || !strchr(":/", event[strlen(old)]))
		return NULL;
	return formatted("%.*s%s%s", (int)(event - counter), counter, new, event + strlen(old));
}

struct ratio *ratios_find(const struct rows *rows)
{
	struct ratio *ratios = allocated(calloc(rows->counters.count + 1, sizeof(*ratios)));
	char **names = rows->counters.list;
	size_t count = 0;

	for (size_t above = 0; above < rows->counters.count; above++) {
		for (const struct known *kind = known; kind < known + ARRAY_SIZE(known); kind++) {
			char *wanted = with_event(names[above], kind->above, kind->below);
			size_t below = wanted ? 0 : rows->counters.count;

			while (below < rows->counters.count && !equal(names[below], wanted))
				below++;
			free(wanted);
			if (below == rows->counters.count)
				continue;
			ratios[count++] =
				(struct ratio){ with_event(names[above], kind->above, kind->name),
						FIRST_COUNTER + above, FIRST_COUNTER + below,
						kind->percent };
			break;
		}
	}
	return ratios;
}

void ratios_free(struct ratio *ratios)
{
	for (struct ratio *ratio = ratios; ratio->name; ratio++)
		free(ratio->name);
	free(ratios);
}

double ratio_of(const struct ratio *ratio, const struct row *row)
{
	const struct figure *above = &row->figures[ratio->above];
	const struct figure *below = &row->figures[ratio->below];

	if (!below->total || !above->running)
		return NAN;
	return (ratio->percent ? 100 : 1) * above->total / below->total;
}

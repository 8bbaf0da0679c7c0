// SPDX-License-Identifier: MIT
/* When a comparison that is still running may be judged. Each look spends a part of the risk. */
#include "diff/compare.h"
#include "diff/looks.h"

/* The last look has half, since it decides what all the others could not. */
#define LAST_SHARE 0.5

static const size_t early_looks[] = { 8, 11, 15, 21, 30, 42, 60, 85, 120, 180, 300, 550 };

static bool is_planned(size_t runs)
{
	for (size_t i = 0; i < ARRAY_SIZE(early_looks); i++) {
		if (early_looks[i] == runs)
			return true;
	}
	return false;
}

bool look_at_runs(struct comparison *comparison, bool is_last)
{
	const struct outcome *outcome = &comparison->outcome;
	size_t runs = arrlenu(comparison->sides[NEW].runs), count = ARRAY_SIZE(early_looks);

	if (is_last) {
		compare(comparison, runs < early_looks[0] ? 1 : LAST_SHARE);
		return true;
	}
	if (!is_planned(runs))
		return false;
	compare(comparison, (1 - LAST_SHARE) / (double)count);
	return outcome->worst == SPOILED ||
	       (!outcome->few_runs && (outcome->regressions || !outcome->doubt.regions));
}

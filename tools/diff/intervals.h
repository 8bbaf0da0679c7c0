/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_INTERVALS_H
#define TOOLS_DIFF_INTERVALS_H

#include "diff/statistics.h"

/*
 * Hodges and Lehmann's estimate of a change, and its confidence bounds. They assume nothing about the
 * shape of the noise. Each is a share of the old value: 0.1 is a rise of 10%. Neither side may be empty.
 */
double change_estimate(const struct values *old, const struct values *new);

/* risk is how often the truth may lie beyond the bound. Too few values give -1 and INFINITY. */
double change_at_least(const struct values *old, const struct values *new, double risk);
double change_at_most(const struct values *old, const struct values *new, double risk);

/* Whether so many values give a bound; and how many a side that takes. */
bool runs_give_bound(size_t old, size_t new, double risk);
size_t runs_for_bound(double risk);

#endif

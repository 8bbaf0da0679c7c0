/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_TALLY_H
#define TOOLS_REPORT_TALLY_H

#include <stddef.h>
#include <stdint.h>

struct amount {
	uint64_t samples;
	uint64_t period; /* the sum of theirs */
};

static inline void amount_add(struct amount *amount, uint64_t period)
{
	amount->samples++;
	amount->period += period;
}

/* An amount under a name, and the parts that it has. */
struct tally {
	char *name;
	struct amount total;
	struct tally **parts; /* in the order of their coming, until tally_sort() */
	size_t count;
	struct tally_entry *index;
	struct tally *details; /* a second way to divide it, or NULL; it is freed too */
	struct tally *lines; /* and a third */
	const void *subject; /* what the name stands for, if its maker has said */
};

/* The part of that name, or NULL. */
struct tally *tally_find(const struct tally *tally, const char *name);

/* The same, which is made if need be. */
struct tally *tally_part(struct tally *tally, const char *name);

void tally_add(struct tally *tally, uint64_t period);

/* Puts the largest parts first. */
void tally_sort(struct tally *tally);

/* Frees all that is in it. */
void tally_clear(struct tally *tally);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_NOTABLE_H
#define PG_TALLY_NOTABLE_H

#include "tally/store.h"

/* No shorter call is notable. */
#define PG_NOTABLE_NS (10 * NSEC_PER_USEC)

enum pg_rarity {
	PG_ORDINARY,
	PG_NOTABLE,
	PG_PAST_RATION, /* among the worst so far, as too many have been in this second */
};

bool pg_is_among_worst(const struct pg_row *row, u64 start_ns, u64 length);
enum pg_rarity pg_rarity_of(struct pg_row *row, u64 start_ns, u64 length);

#endif

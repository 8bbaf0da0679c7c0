/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_NOTABLE_H
#define PG_TALLY_NOTABLE_H

#include "tally/store.h"

/* No shorter call is notable. */
#define PG_NOTABLE_NS (10 * NSEC_PER_USEC)

bool pg_is_notable(struct pg_row *row, u64 start_ns, u64 length);

#endif

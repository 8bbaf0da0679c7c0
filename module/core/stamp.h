/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_STAMP_H
#define PG_CORE_STAMP_H

#include <linux/types.h>

u64 pg_stamp(void);
void pg_stamp_init(void);

#endif

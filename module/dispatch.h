/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_DISPATCH_H
#define PG_DISPATCH_H

void pg_dispatch_init(void);

#endif

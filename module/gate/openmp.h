/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_OPENMP_H
#define PG_GATE_OPENMP_H

#include <linux/types.h>

bool pg_openmp_is_current_worker(void);

#endif

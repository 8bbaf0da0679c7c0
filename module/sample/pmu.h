/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SAMPLE_PMU_H
#define PG_SAMPLE_PMU_H

int pg_pmu_register(void);
void pg_pmu_unregister(void);

#endif

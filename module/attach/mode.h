/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_ATTACH_MODE_H
#define PG_ATTACH_MODE_H

#include "core/event.h"

void pg_mode_set(struct pg_event *weak, enum pg_mode mode);

#endif

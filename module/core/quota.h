/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_QUOTA_H
#define PG_CORE_QUOTA_H

#include "uapi/perfgate.h"

struct pg_quota;

struct pg_quota *pg_quota_add_session(void);
void pg_quota_remove_session(struct pg_quota *quota);
int pg_quota_add_event(struct pg_quota *quota);
void pg_quota_remove_event(struct pg_quota *quota);
bool pg_quota_add_bytes(struct pg_quota *quota, size_t bytes);
void pg_quota_remove_bytes(struct pg_quota *quota, size_t bytes);
void pg_quota_describe(struct perfgate_info *info);

#endif

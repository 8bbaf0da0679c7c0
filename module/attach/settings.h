/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_ATTACH_SETTINGS_H
#define PG_ATTACH_SETTINGS_H

#include "core/session.h"

void pg_settings_reset(struct pg_session *session);
void pg_settings_freeze(struct pg_session *session);
int pg_settings_configure(struct pg_session *session, const struct perfgate_config *config);
int pg_settings_select(struct pg_session *session, const char *name);
int pg_settings_set_sampling(struct pg_session *session, const struct perfgate_sampling *sampling);
void pg_settings_report(struct pg_session *session, struct perfgate_stats *out);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_TALLIES_H
#define TOOLS_RUN_TALLIES_H

#include "rows/rows.h"

/* Takes a reading of a session's tallies. Exits on failure. */
void tallies_read(struct perfgate_session *session, struct rows *rows);

#endif

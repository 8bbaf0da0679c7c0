/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_TALLIES_H
#define TOOLS_RUN_TALLIES_H

#include "run/columns.h"

/* Takes a reading of a session's tallies. Exits on failure. */
/* With no columns, each counter has its own. */
void tallies_read(struct perfgate_session *session, struct rows *rows,
		  const struct columns *columns);

#endif

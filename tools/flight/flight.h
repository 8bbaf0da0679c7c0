/* SPDX-License-Identifier: MIT */
/* perfgate record --save-slower-than. The run's records are to go to ring_sink. */
#ifndef TOOLS_FLIGHT_FLIGHT_H
#define TOOLS_FLIGHT_FLIGHT_H

#include "flight/source.h"

/* These run in this order: before perf goes on; once it has ended; and once all that it wrote is sifted. */
void flight_start(const struct flight_source *given);
void flight_stop(void);
bool flight_finish(bool is_quiet); /* false if a file could not be written */

/* For any thread. */
void flight_save_now(void);

#endif

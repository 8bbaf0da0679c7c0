/* SPDX-License-Identifier: MIT */
/* perfgate record --save-slower-than. The run's records are to go to ring_sink. */
#ifndef TOOLS_FLIGHT_FLIGHT_H
#define TOOLS_FLIGHT_FLIGHT_H

#include "flight/source.h"

/* These run in this order: before perf goes on; once it has ended; and once all that it wrote is sifted. */
void flight_start(const struct flight_source *given);
void flight_stop(void);
bool flight_finish(void); /* false if a file could not be written */

/* For any thread. */
void flight_save_now(void);
void flight_note_attached(void); /* perf has enabled all its events */
void flight_note_interrupt(void); /* calls may vanish from now on though their threads live */

#endif

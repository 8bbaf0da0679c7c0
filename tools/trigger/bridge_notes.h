/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TRIGGER_BRIDGE_NOTES_H
#define TOOLS_TRIGGER_BRIDGE_NOTES_H

#include <stddef.h>

#include "../../userlib/bridge/protocol.h"

/* Makes the file, and returns the value of BRIDGE_NOTES. */
char *bridge_notes_open(void);

/* All that have come so far. They last until the next call. */
size_t bridge_notes_read(const struct note **notes);

#endif

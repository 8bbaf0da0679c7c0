/* SPDX-License-Identifier: MIT */
#ifndef BRIDGE_NOTES_H
#define BRIDGE_NOTES_H

#include "protocol.h"

/* Tells the command of a process's first trouble of each kind. */
void note_trouble(enum note_kind kind, const char *name);

void note_iterations(const char *name, uint64_t calls, uint64_t iterations);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_CLOCK_H
#define TOOLS_RECORDING_CLOCK_H

#include "recorder/arena.h"

/* Chooses the recorder's clock. Times in this folder are on that one, unless they say otherwise. */
struct arena_clock clock_begin(void);

uint64_t clock_now(void);

/* The same. Times up to this one can be converted. */
uint64_t clock_advance(void);

uint64_t clock_from_monotonic(uint64_t time_ns);
uint64_t clock_to_monotonic(uint64_t time_ns);

#endif

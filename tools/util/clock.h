/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_CLOCK_H
#define TOOLS_UTIL_CLOCK_H

#include <stdint.h>

/* CLOCK_MONOTONIC, which perf's times are on. */
uint64_t monotonic_ns(void);

#endif

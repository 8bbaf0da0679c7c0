/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_FLIGHT_OPTIONS_H
#define TOOLS_FLIGHT_OPTIONS_H

#include <stdint.h>

/* The values of --save-slower-than and --max-saves. Both exit on a bad one. */
uint64_t flight_parse_threshold(const char *text);
unsigned int flight_parse_saves(const char *text);

#endif

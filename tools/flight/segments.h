/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_FLIGHT_SEGMENTS_H
#define TOOLS_FLIGHT_SEGMENTS_H

#include "sift/bytes.h"

/* If the record maps an ELF file's code, adds one for each of that file's read-only segments. */
void segments_add(struct bytes *records, struct cursor record);

#endif

/* SPDX-License-Identifier: MIT */
/* What the command and the library of bridges agree on. */
#ifndef BRIDGE_PROTOCOL_H
#define BRIDGE_PROTOCOL_H

#include <stdint.h>

#include <linux/perfgate.h>

#define BRIDGE_LIBRARY "bridges.so"

enum family {
	FAMILY_NVTX,
	FAMILY_ITT,
	FAMILY_KOKKOS,
	FAMILY_LIKWID,
	FAMILY_BENCHMARK,
	FAMILY_CONTROL, /* moves the gate and has no names, so it needs no bridge */
	FAMILY_COUNT,
};

/* A variable: the mask of the chosen families. */
#define BRIDGE_FAMILIES "PERFGATE_BRIDGES"

/*
 * A variable: "PATH TARGET". Notes are appended to the file behind the link PATH, in /proc, as long as
 * that reads TARGET. A program can outlive the command, whose process id may then be another's.
 */
#define BRIDGE_NOTES "PERFGATE_NOTES"

enum note_kind {
	NOTE_OVERLAP, /* the range ended before one that had begun inside it */
	NOTE_UNPAIRED, /* an end found no range on its thread */
	NOTE_LEFT_OUT, /* the name is that of a function whose ranges belong to no thread */
	NOTE_UNNAMED_BENCHMARK,
	NOTE_ITERATIONS,
	NOTE_KINDS,
};

struct note {
	uint32_t kind;
	uint32_t tid;
	uint64_t calls; /* of the region, which had the iterations between them */
	uint64_t iterations;
	char name[PERFGATE_MAX_NAME + 1];
};

#endif

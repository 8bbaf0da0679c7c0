/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_NOTABLE_H
#define TOOLS_RECORDING_NOTABLE_H

#include "recording/paths.h"

enum rarity {
	ORDINARY,
	LONG,
	RARE, /* and beyond its path's p95 */
	AMONG_WORST,
	OUTSTANDING, /* and over twice as long as the one that it takes the place of */
};

/* Give it each call of the path. Any but an ordinary one gets a record, whether or not a sample hit it. */
enum rarity notable_judge(struct path *path, uint64_t end_ns, uint64_t length_ns);

/* For calls that end in a rush, each longer than the last: what one is, once the others have been judged. */
enum rarity notable_revise(struct path *path, uint64_t end_ns, uint64_t length_ns);

/* Counts something that is allowed so many times a second. Returns false past that. */
struct ration {
	uint32_t second, used;
};

bool ration_take(struct ration *ration, uint64_t now_ns, uint32_t most);

#endif

/* SPDX-License-Identifier: MIT */
/* All that a program could do to its spans, with a block that it keeps in order. */
#ifndef SPAN_ABUSE_H
#define SPAN_ABUSE_H

#include <stddef.h>

#include "abuse.h"

#define ABUSED_SPANS (ABUSED_SIZE / sizeof(struct perfgate_span_data))

static inline void push_slot(struct perfgate_marker *block, __u64 name)
{
	unsigned int slot = block->state & PERFGATE_MARKER_DEPTH;

	if (slot >= PERFGATE_MARKER_SLOTS)
		return;
	block->state += PERFGATE_MARKER_CHANGE + 1;
	block->name[slot] = name;
	prctl(PERFGATE_PRCTL, PERFGATE_MARKER_PUSHED, 0, 0, 0);
}

/* Returns whether there was one. */
static inline int pop_slot(struct perfgate_marker *block)
{
	unsigned int slot = (block->state & PERFGATE_MARKER_DEPTH) - 1;

	if (slot >= PERFGATE_MARKER_SLOTS)
		return 0;
	block->name[slot] = 0;
	block->state += PERFGATE_MARKER_CHANGE - 1;
	prctl(PERFGATE_PRCTL, PERFGATE_MARKER_POPPED, 0, 0, 0);
	return 1;
}

/* A change to one field leaves the rest valid, and so gets past the first checks. */
static inline void spoil(struct perfgate_span_data *span, unsigned int *seed)
{
	volatile __u64 *words = (volatile __u64 *)span;
	unsigned int choice = rand_r(seed) % 8;

	if (choice == 0) {
		for (size_t i = rand_r(seed) % 2 ? 0 : sizeof(span->check); i < sizeof(*span); i++)
			((volatile char *)span)[i] = rand_r(seed);
	} else if (choice == 1) {
		for (size_t i = 1; i < sizeof(*span) / sizeof(*words); i++)
			words[i] = foreign_address(seed);
	} else if (choice == 2) {
		span->path_size = rand_r(seed) % 2 ? rand_r(seed) : rand_r(seed) % 8;
	} else if (choice == 3) {
		span->key = 0;
	} else {
		words[rand_r(seed) % (offsetof(struct perfgate_span_data, note) / sizeof(*words))] =
			choice % 2 ? foreign_address(seed) : (__u64)rand_r(seed) % 4096;
	}
}

/* The spans are a page, which threads may share. It stays mapped, though it may lose its contents. */
static inline void abuse_span(struct perfgate_marker *block, struct perfgate_span_data *spans,
			      unsigned int *seed)
{
	struct perfgate_span_data *span = &spans[rand_r(seed) % ABUSED_SPANS];
	unsigned int choice = rand_r(seed) % 32, where = rand_r(seed) % 16;
	__u64 address = where > 1 ? (unsigned long)span :
			where	  ? foreign_address(seed) :
				    (unsigned long)span + rand_r(seed) % 8;

	if (choice < 8) {
		span->check = PERFGATE_SPAN_OPEN;
		span->name = choice > 1 ? (unsigned long)"bad" : choice ? foreign_address(seed) : 0;
		span->note.text[0] = rand_r(seed);
		prctl(PERFGATE_PRCTL, PERFGATE_MARKER_SPAN_BEGUN,
		      where ? address : (unsigned long)span, 0, 0);
	} else if (choice < 15) {
		push_slot(block, address | PERFGATE_MARKER_IN_SPAN);
	} else if (choice < 16) {
		for (int left = rand_r(seed) % 8 ? 1 : PERFGATE_MARKER_SLOTS; left; left--)
			push_slot(block, left % 2 ? (unsigned long)"inner" :
						    address | PERFGATE_MARKER_IN_SPAN);
	} else if (choice < 21) {
		pop_slot(block);
	} else if (choice < 26) {
		prctl(PERFGATE_PRCTL, PERFGATE_MARKER_SPAN_ENDED, address, 0, 0);
	} else if (choice < 30) {
		spoil(span, seed);
	} else if (choice < 31) {
		prctl(PERFGATE_PRCTL, PERFGATE_MARKER_MISUSED + rand_r(seed) % 3, address, 0, 0);
	} else {
		fresh_page(spans, MAP_FIXED | MAP_PRIVATE);
	}
}

#endif

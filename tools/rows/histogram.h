/* SPDX-License-Identifier: MIT */
/* A histogram of durations is an array of its buckets that have calls, in their order. NULL is empty. */
#ifndef TOOLS_ROWS_HISTOGRAM_H
#define TOOLS_ROWS_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

struct bin {
	size_t bucket; /* below PERFGATE_BUCKETS */
	uint64_t calls;
};

void histogram_add(struct bin **histogram, size_t bucket, uint64_t calls);
void histogram_merge(struct bin **histogram, const struct bin *more);

/* A new one, with the calls that came between two readings. */
struct bin *histogram_since(const struct bin *now, const struct bin *before);

uint64_t histogram_calls(const struct bin *histogram);

/* The bucket of the call with that rank, from 1 to histogram_calls(). */
size_t histogram_bucket_at(const struct bin *histogram, uint64_t rank);

size_t bucket_of_duration(double duration_ns);

/* The duration that stands for a bucket. */
double bucket_middle(size_t bucket);

#endif

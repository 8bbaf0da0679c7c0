// SPDX-License-Identifier: MIT
#include <math.h>

#include <perfgate.h>

#include "rows/histogram.h"
#include "util/containers.h"

/* Where the bucket is, or belongs. */
static size_t place_of(const struct bin *histogram, size_t bucket)
{
	size_t low = 0, high = arrlenu(histogram);

	/* Buckets mostly come in order. */
	if (high && histogram[high - 1].bucket < bucket)
		return high;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (histogram[middle].bucket < bucket)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_at(const struct bin *histogram, size_t place, size_t bucket)
{
	return place < arrlenu(histogram) && histogram[place].bucket == bucket;
}

void histogram_add(struct bin **histogram, size_t bucket, uint64_t calls)
{
	struct bin bin = { bucket, calls };
	size_t place;

	if (!calls)
		return;
	place = place_of(*histogram, bucket);
	if (is_at(*histogram, place, bucket))
		(*histogram)[place].calls += calls;
	else
		arrinsert(*histogram, place, bin);
}

void histogram_merge(struct bin **histogram, const struct bin *more)
{
	for_each(bin, more)
		histogram_add(histogram, bin->bucket, bin->calls);
}

struct bin *histogram_since(const struct bin *now, const struct bin *before)
{
	struct bin *since = NULL;
	size_t place = 0;

	for_each(bin, now) {
		uint64_t earlier;

		while (place < arrlenu(before) && before[place].bucket < bin->bucket)
			place++;
		earlier = is_at(before, place, bin->bucket) ? before[place].calls : 0;
		if (bin->calls > earlier)
			arrput(since, ((struct bin){ bin->bucket, bin->calls - earlier }));
	}
	return since;
}

uint64_t histogram_calls(const struct bin *histogram)
{
	uint64_t calls = 0;

	for_each(bin, histogram)
		calls += bin->calls;
	return calls;
}

size_t histogram_bucket_at(const struct bin *histogram, uint64_t rank)
{
	for_each(bin, histogram) {
		if (rank <= bin->calls)
			return bin->bucket;
		rank -= bin->calls;
	}
	return PERFGATE_BUCKETS - 1;
}

size_t bucket_of_duration(double duration_ns)
{
	size_t low = 0, high = PERFGATE_BUCKETS;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if ((double)PERFGATE_BUCKET_START_NS(middle) <= duration_ns)
			low = middle;
		else
			high = middle;
	}
	return low;
}

double bucket_middle(size_t bucket)
{
	return floor(
		(double)(PERFGATE_BUCKET_START_NS(bucket) + PERFGATE_BUCKET_START_NS(bucket + 1)) /
		2);
}

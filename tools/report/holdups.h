/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_HOLDUPS_H
#define TOOLS_REPORT_HOLDUPS_H

#include "report/suspension.h"
#include "report/wakers.h"
#include "util/json.h"

/* The waits of a study, by their wakers. A NULL table is empty. */
struct waker_sums;

/* The wakers are from wakers_kept(). The cause is only compared. */
void waker_sums_add(struct waker_sums **sums, const struct wakers *wakers, const void *cause,
		    size_t band, double ns);
void waker_sums_free(struct waker_sums **sums);

/* The waits that were ended from one region; or by one kind of waker, or one name, with no region. */
struct holdup {
	/* As much as holds for most of their time. The name is empty if threads of several took part. */
	struct wakers wakers;
	double ns[NR_PACES]; /* for each call */
};

/* For one cause, or for NULL all. The bands above the threshold are slow. The largest difference is first. */
struct holdup *holdups_find(const struct waker_sums *sums, const void *cause, size_t threshold,
			    const uint64_t calls[NR_PACES]);

static inline double holdup_difference(const struct holdup *holdup)
{
	return holdup->ns[SLOW] - holdup->ns[TYPICAL];
}

/* To follow a cause whose slow calls took that long: its first waker, or nothing. The caller frees it. */
char *holdups_summary(const struct holdup *holdups, double slow_ns);

/* The chain, and where its first thread was. The caller frees it. */
char *holdup_text(const struct holdup *holdup);

json_t *holdups_json(const struct holdup *holdups, size_t top);

#endif

// SPDX-License-Identifier: MIT
/* Sums waits by the region of whoever ended them. */
#include <math.h>

#include "report/holdups.h"
#include "report/waits.h"
#include "util/containers.h"

/* A waker with less than the first share of a wait is named with its share, and below the second not at all. */
#define NEARLY_ALL 0.9
#define WORTH_NAMING 0.1

struct waker_sums {
	struct waker_key {
		const struct wakers *wakers;
		const void *cause;
		size_t band;
	} key;
	double value;
};

struct variant {
	const struct wakers *key;
	double value; /* its time in the slow calls, and a little for the others */
};

struct group {
	struct group_key {
		uint32_t kind, preempts;
		const char *region, *comm;
	} key;
	struct holdup holdup;
	struct variant *variants;
};

void waker_sums_add(struct waker_sums **sums, const struct wakers *wakers, const void *cause,
		    size_t band, double ns)
{
	struct waker_key key = { wakers, cause, band };

	ns += hmget(*sums, key);
	hmput(*sums, key, ns);
}

void waker_sums_free(struct waker_sums **sums)
{
	hmfree(*sums);
}

static struct group_key key_of(const struct waker *waker)
{
	return (struct group_key){ waker->kind, waker->flags & PERFGATE_WAKER_PREEMPTS,
				   waker->region, *waker->region ? NULL : waker->comm };
}

/* The share of the time in which the waits had the same first few wakers, by their regions. */
static double share_with(const struct variant *variants, const struct wakers *wakers, size_t count)
{
	double all = 0, same = 0;

	for (size_t i = 0; i < hmlenu(variants); i++) {
		const struct wakers *other = variants[i].key;
		size_t step = 0;

		for (; step < count && step < other->count; step++) {
			struct group_key a = key_of(&wakers->chain[step]);
			struct group_key b = key_of(&other->chain[step]);

			if (memcmp(&a, &b, sizeof(a)) != 0)
				break;
		}
		all += variants[i].value;
		same += step == count ? variants[i].value : 0;
	}
	return same / all;
}

static struct wakers usual_wakers(const struct variant *variants)
{
	const struct variant *largest = variants;
	struct wakers usual;

	for (size_t i = 0; i < hmlenu(variants); i++)
		largest = variants[i].value > largest->value ? &variants[i] : largest;
	usual = *largest->key;
	while (usual.count > 1 && share_with(variants, &usual, usual.count) <= 0.5)
		usual.count--;
	for (size_t i = 0; i < hmlenu(variants); i++) {
		if (variants[i].key->chain->comm != usual.chain->comm)
			usual.chain->comm = "";
	}
	return usual;
}

static int compare_holdups(const void *a, const void *b)
{
	double more = holdup_difference(b) - holdup_difference(a);

	return (more > 0) - (more < 0);
}

struct holdup *holdups_find(const struct waker_sums *sums, const void *cause, size_t threshold,
			    const uint64_t calls[NR_PACES])
{
	struct holdup *holdups = NULL;
	struct group *groups = NULL;

	for (size_t i = 0; i < hmlenu(sums); i++) {
		const struct waker_key *key = &sums[i].key;
		enum pace pace = key->band > threshold ? SLOW : TYPICAL;
		double ns = sums[i].value / (double)calls[pace], weight;
		struct group_key wanted = key_of(key->wakers->chain);
		struct group *group;

		if (cause && key->cause != cause)
			continue;
		if (!hmfind(groups, wanted))
			hmputs(groups, (struct group){ .key = wanted });
		group = hmgetp(groups, wanted);
		group->holdup.ns[pace] += ns;
		weight = hmget(group->variants, key->wakers) + (pace == SLOW ? ns : ns * 1e-9);
		hmput(group->variants, key->wakers, weight);
	}
	for (size_t i = 0; i < hmlenu(groups); i++) {
		groups[i].holdup.wakers = usual_wakers(groups[i].variants);
		arrput(holdups, groups[i].holdup);
		hmfree(groups[i].variants);
	}
	hmfree(groups);
	if (holdups)
		qsort(holdups, arrlenu(holdups), sizeof(*holdups), compare_holdups);
	return holdups;
}

char *holdups_summary(const struct holdup *holdups, double slow_ns)
{
	double share = holdups && slow_ns ? holdups->ns[SLOW] / slow_ns : 0;
	char *waker, *text;

	if (!holdups || share < WORTH_NAMING)
		return formatted("%s", "");
	waker = wakers_text(holdups->wakers.chain, 1);
	text = share < NEARLY_ALL ? formatted("%s for %.0f%% of that", waker, 100 * share) :
				    formatted("%s", waker);
	free(waker);
	return text;
}

char *holdup_text(const struct holdup *holdup)
{
	const struct waker *chain = holdup->wakers.chain;
	char *wakers = wakers_text(chain, holdup->wakers.count);
	char *place = wait_summary(chain->stack);
	char *text = equal(place, "[unknown]") ?
			     formatted("%s", wakers) :
			     formatted("%s; the wakeup came from %s", wakers, place);

	free(place);
	free(wakers);
	return text;
}

json_t *holdups_json(const struct holdup *holdups, size_t top)
{
	json_t *list = json_array();

	for (size_t i = 0; i < arrlenu(holdups) && i < top; i++) {
		json_t *object = put_element(list, json_object());
		char *text = holdup_text(&holdups[i]);

		put_member(object, "text", text_json(text));
		put_member(object, "chain", wakers_json(&holdups[i].wakers));
		put_member(object, "difference_ns",
			   number_json(rint(holdup_difference(&holdups[i]))));
		put_member(object, "slow_ns", number_json(rint(holdups[i].ns[SLOW])));
		put_member(object, "typical_ns", number_json(rint(holdups[i].ns[TYPICAL])));
		free(text);
	}
	return list;
}

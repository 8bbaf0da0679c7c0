// SPDX-License-Identifier: MIT
/* Chooses the calls that the page can open. */
#include "report/call_output.h"
#include "report/page_calls.h"
#include "util/containers.h"

#define STEPS 150
#define CAUSES 8
/* No page has room for more. */
#define MOST_CALLS 4096

struct choice {
	size_t study;
	const struct one_call *call;
};

static void choose(struct choice **choices, struct call_set *const *sets, bool worst)
{
	for (size_t i = 0; i < arrlenu(sets); i++) {
		for (size_t index = PERFGATE_BUCKETS; index--;) {
			const struct ranked_call *first = sets[i]->ranking->buckets[index].slowest;

			for_each(known, first) {
				bool is_worst =
					known->last_rank <=
					PERFGATE_WORST_CALLS + (sets[i]->hung.count ? 1U : 0);

				if (is_worst == worst && (worst || known == first) &&
				    arrlen(*choices) < MOST_CALLS)
					arrput(*choices,
					       ((struct choice){ i,
								 .call = calls_open(sets[i], known,
										    STEPS) }));
			}
		}
	}
}

/* The worst calls of all studies come first, so that it is the others which find no room. */
json_t *page_calls_json(const struct profile *profile, struct study *const *studies, size_t count,
			size_t most_bytes)
{
	json_t *lists = json_array();
	struct choice *choices = NULL;
	struct call_set **sets = NULL;
	size_t bytes = 0;

	for (size_t i = 0; i < count; i++) {
		arrput(sets, calls_of_study(profile, studies[i], 1));
		put_element(lists, json_array());
	}
	calls_rank();
	choose(&choices, sets, true);
	choose(&choices, sets, false);
	calls_fill();
	for (size_t i = 0; i < arrlenu(choices) && bytes < most_bytes; i++) {
		json_t *call = one_call_json(choices[i].call, CAUSES);

		bytes += json_dumpb(call, NULL, 0, JSON_COMPACT);
		put_element(json_array_get(lists, choices[i].study), call);
	}
	arrfree(choices);
	arrfree(sets);
	calls_free();
	return lists;
}

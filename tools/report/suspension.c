// SPDX-License-Identifier: MIT
/*
 * Shares a region's suspended time out between its slow and typical calls, and among the spans inside.
 * The rows have exact sums for all calls. The records, which favour the slow ones, say where some of it lay.
 */
#include <math.h>

#include "report/suspension.h"
#include "util/containers.h"

struct known_await {
	const struct piece_path *key;
	struct await *value;
};

struct hindrance_sum {
	const struct piece_path *key;
	double ns[MAX_THRESHOLDS + 1];
};

static struct await *await_named(struct suspension *suspension, const char *const *names,
				 size_t count, struct await *outer)
{
	struct await *await;

	for_each(known, suspension->awaits) {
		size_t same = 0;

		/* Each name is kept once. */
		while (same < count && (*known)->names[same] == names[same])
			same++;
		if (same == count && !(*known)->names[count])
			return *known;
	}
	await = allocated(calloc(1, sizeof(*await)));
	memcpy((void *)await->names, (const void *)names, count * sizeof(*names));
	await->outer = outer;
	arrput(suspension->awaits, await);
	return await;
}

static void add_rows(struct suspension *suspension, const struct row *row, size_t region_levels,
		     struct await *outer)
{
	const char *names[PERFGATE_MAX_LEVELS];
	const struct piece_path *path = pieces_path(names, row_path(row, names));
	struct await *await = outer;

	if (!path || !row->holds_spans || row->hidden)
		return;
	if (row->has_spans) {
		await = await_named(suspension, path->names + region_levels,
				    path->levels - region_levels, outer);
		histogram_merge(&await->histogram, row->now.histogram);
		await->total_ns += (double)row->now.sums.total_ns;
		await->suspended_ns += (double)row->now.spans.suspended_ns;
		hmput(suspension->index, path, await);
	}
	for_each(inner, row->inner)
		add_rows(suspension, *inner, region_levels, await);
}

void suspension_add_row(struct suspension *suspension, const struct row *row)
{
	if (row->has_spans)
		add_rows(suspension, row, row->level + 1, NULL);
}

static struct await *await_of(const struct suspension *suspension, const struct recorded_call *span)
{
	const struct known_await *known = hmfind(suspension->index, span->record.path);

	return known ? known->value : NULL;
}

static void add_hindrance(struct await *await, const struct piece *record, double ns, size_t band)
{
	struct hindrance found = hindrance_of(record, ns);

	if (!found.path)
		return;
	if (!hmfind(await->hindrances, found.path))
		hmputs(await->hindrances, ((struct hindrance_sum){ .key = found.path }));
	hmgetp(await->hindrances, found.path)->ns[band] += found.ns;
}

void suspension_take(struct suspension *suspension, const struct recorded_call *span,
		     size_t own_band, const struct recorded_call *around, size_t band)
{
	double suspended_ns = (double)span->record.span.suspended_ns;
	struct await *await = await_of(suspension, span), *awaiter;
	double awaited_ns = around && around != span ? call_awaited_ns(around, span) : 0;

	if (!await)
		return;
	await->recorded_ns[own_band] += (double)span->record.call.duration_ns;
	await->recorded_suspended_ns += suspended_ns;
	if (around == span) {
		await->self_ns[band] += suspended_ns;
		suspension->suspended_ns[band] += suspended_ns;
		add_hindrance(await, &span->record, suspended_ns, band);
	}
	awaiter = awaited_ns ? await_of(suspension, call_awaiter(span)) : NULL;
	if (!awaiter)
		return;
	await->awaited_ns += awaited_ns;
	await->self_ns[band] += awaited_ns;
	awaiter->self_ns[band] -= awaited_ns;
	add_hindrance(await, &span->record, awaited_ns, band);
	add_hindrance(awaiter, &span->record, -awaited_ns, band);
}

static double on_side(const double *bands, const struct division *division, enum pace pace)
{
	double sum = 0;

	for (size_t band = 0; band <= MAX_THRESHOLDS; band++)
		sum += (band >= division->first_slow_band) == (pace == SLOW) ? bands[band] : 0;
	return sum;
}

static double unrecorded_ns(const struct await *await)
{
	return fmax(await->suspended_ns - await->recorded_suspended_ns, 0);
}

/* The slow calls that have no record are taken to be like those that have, as far as the sums allow. */
static void place_own(struct await *region, const struct suspension *suspension,
		      const struct division *division)
{
	double recorded_ns = on_side(region->recorded_ns, division, SLOW);
	double left_ns = unrecorded_ns(region), room_ns[NR_PACES], slow_ns;

	for (int pace = 0; pace < NR_PACES; pace++)
		room_ns[pace] = fmax(
			division->time_ns[pace] - on_side(region->recorded_ns, division, pace), 0);
	slow_ns = room_ns[SLOW] * on_side(suspension->suspended_ns, division, SLOW) /
		  fmax(recorded_ns, 1);
	slow_ns = fmin(fmax(slow_ns, left_ns - room_ns[TYPICAL]), fmin(left_ns, room_ns[SLOW]));
	region->ns[SLOW] += slow_ns;
	region->ns[TYPICAL] += fmin(left_ns - slow_ns, room_ns[TYPICAL]);
}

/* Returns how much the span around it had to give. */
static double move_in(struct await *await, enum pace pace, double wanted_ns)
{
	double moved_ns = fmin(wanted_ns, await->outer->ns[pace]);

	await->outer->ns[pace] -= moved_ns;
	await->ns[pace] += moved_ns;
	return moved_ns;
}

/* The suspended time of the calls with no record that are too long to have lain in a typical one. */
static double surely_slow_ns(const struct await *await, const struct division *division)
{
	double long_ns = -on_side(await->recorded_ns, division, SLOW);

	for_each(bin, await->histogram) {
		if (bin->bucket >= division->first_slow_bucket)
			long_ns += (double)bin->calls * bucket_middle(bin->bucket);
	}
	return fmin(fmax(long_ns, 0) * await->suspended_ns / fmax(await->total_ns, 1),
		    unrecorded_ns(await));
}

/* Nothing says in which calls the other short ones lay, so they make no difference between the sides. */
static void place_inner(struct await *await, const struct division *division)
{
	double share =
		await->recorded_suspended_ns ? await->awaited_ns / await->recorded_suspended_ns : 1;
	double long_ns = surely_slow_ns(await, division);
	double short_ns = share * (unrecorded_ns(await) - long_ns);
	const double *calls = division->calls;
	double ratio = calls[SLOW] / calls[TYPICAL];
	double typical_ns =
		move_in(await, TYPICAL, short_ns * calls[TYPICAL] / (calls[SLOW] + calls[TYPICAL]));

	move_in(await, SLOW, share * long_ns);
	move_in(await, SLOW,
		fmax(fmin(await->ns[TYPICAL] * ratio - await->ns[SLOW], typical_ns * ratio), 0));
}

void suspension_divide(const struct suspension *suspension, const struct division *division)
{
	for_each(each, suspension->awaits) {
		struct await *await = *each;

		for (int pace = 0; pace < NR_PACES; pace++)
			await->ns[pace] = fmax(on_side(await->self_ns, division, pace), 0);
		if (await->outer)
			place_inner(await, division);
		else
			place_own(await, suspension, division);
	}
}

struct hindrance await_hindrance(const struct await *await, const struct division *division)
{
	struct hindrance most = { 0 };

	for (size_t i = 0; i < hmlenu(await->hindrances); i++) {
		double ns = on_side(await->hindrances[i].ns, division, SLOW);

		if (ns > most.ns)
			most = (struct hindrance){ await->hindrances[i].key, ns };
	}
	return most;
}

void suspension_free(struct suspension *suspension)
{
	for_each(await, suspension->awaits) {
		arrfree((*await)->histogram);
		hmfree((*await)->hindrances);
		free(*await);
	}
	arrfree(suspension->awaits);
	hmfree(suspension->index);
}

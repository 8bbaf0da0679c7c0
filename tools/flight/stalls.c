// SPDX-License-Identifier: MIT
/* Which long calls are stalls, and which open ones have been saved. */
#include <sys/param.h>

#include "flight/stalls.h"
#include "util/containers.h"

static struct hang *hangs;

bool stalls_asked_for(const struct flight_source *source, const struct row *path)
{
	return !source->regions.count || words_have(&source->regions, path->name);
}

/* As a server's main loop: no call of it has ever been quick, and regions repeat inside them. */
static bool is_loop(const struct row *row, uint64_t threshold_ns)
{
	const struct perfgate_sums *sums = &row->now.sums;

	if (sums->calls > sums->unfinished && sums->min_ns < threshold_ns)
		return false;
	for_each(inner, row->inner) {
		if ((*inner)->now.sums.calls > sums->calls + row->now.spans.open ||
		    is_loop(*inner, threshold_ns))
			return true;
	}
	return false;
}

/* The regions in a call of (unnamed) are the outermost. */
bool stalls_watch(const struct flight_source *source, const struct row *path)
{
	const struct row *row = call_row(source->rows, path);
	struct row **inner = NULL;
	bool is_stall;

	if (source->regions.count || !row)
		return stalls_asked_for(source, path);
	if (row->path)
		return !is_loop(row, source->threshold_ns);
	for_each(other, source->rows->outermost) {
		if (*other != row)
			arrput(inner, *other);
	}
	is_stall = !is_loop(&(struct row){ .now = row->now, .inner = inner }, source->threshold_ns);
	arrfree(inner);
	return is_stall;
}

/* The oldest is at least as old as their mean. */
void stalls_add_spans(const struct flight_source *source, uint64_t now_ns, struct call **calls)
{
	for_each(each, source->rows->paths) {
		const struct perfgate_span_sums *spans = each->row ? &each->row->now.spans : NULL;
		const char *names[PERFGATE_MAX_LEVELS];
		uint64_t age_ns;

		if (!spans || (int64_t)spans->open <= 0 || (int64_t)spans->open_ns <= 0)
			continue;
		age_ns = spans->open_ns / spans->open;
		if (age_ns >= source->threshold_ns)
			arrput(*calls,
			       ((struct call){ call_path(names, row_path(each->row, names)),
					       .start_ns = minus(now_ns, age_ns), .end_ns = now_ns,
					       .is_open = true, .is_span = true }));
	}
}

/* A forked child's call loses the outer ones that its parent leaves. */
static bool has_moved(const struct call *open, const struct call *call)
{
	const char *names[PERFGATE_MAX_LEVELS];

	return !open->is_span && !call->is_span && open->path->path && call->path->path &&
	       equal(open->path->name, call->path->name) &&
	       MAX(open->start_ns, call->start_ns) - MIN(open->start_ns, call->start_ns) <
		       MILLISECOND &&
	       row_path(call->path, names) < row_path(open->path, names);
}

/* Two clocks may put its start at slightly different times, but a later call began after it was seen. */
bool stalls_is_same(const struct call *open, const struct call *call)
{
	uint64_t middle_ns = open->start_ns + call_length(open) / 2;

	if (open->path != call->path && !has_moved(open, call))
		return false;
	if (open->is_span && call->is_span && open->tid && call->tid)
		return open->span.id == call->span.id;
	if (open->is_span && call->is_span && call->is_open)
		return true;
	return (!open->tid || open->tid == call->tid) && call->start_ns < middle_ns &&
	       call->end_ns > middle_ns;
}

struct hang *stalls_find_hang(const struct call *call)
{
	for_each(hang, hangs) {
		if (stalls_is_same(&hang->call, call))
			return hang;
	}
	return NULL;
}

void stalls_add_hang(const struct call *call, const char *file)
{
	if (!stalls_find_hang(call))
		arrput(hangs, ((struct hang){ *call, monotonic_ns(),
					      file ? formatted("%s", file) : NULL, 0 }));
}

void stalls_note_file(const char *file, uint64_t earliest_ns)
{
	for_each(hang, hangs) {
		if (hang->file && equal(hang->file, file))
			hang->earliest_ns = earliest_ns;
	}
}

void stalls_forget_hangs(uint64_t time_ns)
{
	for (size_t i = arrlenu(hangs); i--;) {
		if (hangs[i].seen_ns >= time_ns)
			continue;
		free(hangs[i].file);
		arrdelswap(hangs, i);
	}
}

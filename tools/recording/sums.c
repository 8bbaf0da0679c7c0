// SPDX-License-Identifier: MIT
/* Each path's calls, waits and counters: what threads have added up themselves, and what perfgate has. */
#include <string.h>
#include <sys/param.h>

#include "recorder/boundary.h"
#include "recording/clock.h"
#include "recording/memory.h"
#include "recording/meters.h"
#include "recording/sums.h"
#include "util/containers.h"

#define DOUBLINGS (PERFGATE_BUCKETS / DOUBLING_BUCKETS)
#define TRIES 100

struct sum {
	uint32_t tid, row;
	char comm[16];
	struct perfgate_sums sums;
	struct span_sums spans;
	uint64_t abandoned,
		abandoned_ns; /* spans that were open when their process ended, and their ages */
	const struct process *process; /* of the open ones */
	struct bin *histogram;
	struct perfgate_reading *counters;
};

typedef void sum_visitor(void *context, const struct sum *sum);

struct kept_sum {
	uint64_t key;
	struct sum *value;
};

static struct kept_sum *kept;
static struct sum *open_spans; /* of threads that have exited, in processes that go on */
static struct thread_with_rows *threads_with_rows;
static bool has_crowded_threads;
static struct perfgate_path *row_paths;
static struct sums_facts facts;
static bool is_paused;

const struct sums_facts *sums_facts(void)
{
	return &facts;
}

bool sums_are_paused(void)
{
	return is_paused;
}

static uint32_t add_row(uint32_t outer, const char *name, uint32_t flags)
{
	struct perfgate_path path = { .id = arrlen(row_paths), .parent = outer, .flags = flags };

	snprintf(path.name, sizeof(path.name), "%s", name);
	arrput(row_paths, path);
	return path.id;
}

static bool is_other(uint32_t row)
{
	return row_paths[row].flags & PERFGATE_PATH_OTHER;
}

/* Past the limit, the paths inside each other one share a row, so that its total stays whole. */
static uint32_t row_of(struct path *path)
{
	uint32_t outer;

	if (!row_paths)
		add_row(0, "", 0);
	if (path->row || !path->outer)
		return path->row;
	outer = row_of(path->outer);
	if (is_other(outer))
		return path->row = outer;
	if (arrlen(row_paths) <= PERFGATE_MAX_PATHS)
		return path->row = add_row(outer, path->name, 0);
	facts.is_crowded |= rules.keeps_rows;
	if (!path->outer->others_row)
		path->outer->others_row = add_row(outer, OTHER_PATHS, PERFGATE_PATH_OTHER);
	return path->row = path->outer->others_row;
}

static struct sum blank_sum(const struct task *task, struct path *path)
{
	struct sum sum = { .row = rules.keeps_rows ? row_of(path) : 0 };

	if (rules.per_thread && thread_keeps_rows(&threads_with_rows, task->tid, hmlenu(kept))) {
		sum.tid = task->tid;
		memcpy(sum.comm, task->comm, sizeof(sum.comm));
	}
	has_crowded_threads |= rules.per_thread && !sum.tid;
	return sum;
}

static struct sum *kept_like(const struct sum *like)
{
	uint64_t key = (uint64_t)like->tid << 32 | like->row;
	struct sum *sum = hmget(kept, key);

	if (!sum) {
		sum = allocated(calloc(1, sizeof(*sum)));
		sum->tid = like->tid;
		sum->row = like->row;
		hmput(kept, key, sum);
	}
	memcpy(sum->comm, like->comm, sizeof(sum->comm));
	return sum;
}

static struct perfgate_reading *counters_of(struct sum *sum)
{
	if (!sum->counters)
		sum->counters = allocated(calloc(meters_count() + 1, sizeof(*sum->counters)));
	return sum->counters;
}

static void add_readings(struct perfgate_reading *sums, const struct perfgate_reading *more)
{
	for (size_t i = 0; more && i < meters_count(); i++) {
		sums[i].count += more[i].count;
		sums[i].enabled_ns += more[i].enabled_ns;
		sums[i].running_ns += more[i].running_ns;
	}
}

static void keep_open_spans(const struct sum *more)
{
	struct sum *sum = NULL;

	for_each(each, open_spans) {
		if (each->process == more->process && each->row == more->row &&
		    each->tid == more->tid)
			sum = each;
	}
	if (!sum) {
		arrput(open_spans,
		       ((struct sum){
			       .tid = more->tid, .row = more->row, .process = more->process }));
		sum = &arrlast(open_spans);
		memcpy(sum->comm, more->comm, sizeof(sum->comm));
	}
	sum->spans.open += more->spans.open;
	sum->spans.begun_ns += more->spans.begun_ns;
}

static uint64_t age_of_spans(const struct sum *sum)
{
	return sum->spans.open * tasks_now_ns - sum->spans.begun_ns;
}

/* Those of the process, or for NULL of all, grow no older. */
static void abandon_spans(const struct process *process)
{
	for (ptrdiff_t i = arrlen(open_spans); i--;) {
		struct sum *sum;

		if (process && open_spans[i].process != process)
			continue;
		sum = kept_like(&open_spans[i]);
		sum->abandoned += open_spans[i].spans.open;
		sum->abandoned_ns += age_of_spans(&open_spans[i]);
		arrdelswap(open_spans, i);
	}
}

static void keep(void *unused, const struct sum *more)
{
	struct sum *sum = kept_like(more);

	(void)unused;
	facts.calls += more->sums.calls;
	sums_add(&sum->sums, &more->sums);
	sum->spans.calls += more->spans.calls;
	sum->spans.total_ns += more->spans.total_ns;
	sum->spans.suspended_ns += more->spans.suspended_ns;
	if (more->spans.open || more->spans.begun_ns)
		keep_open_spans(more);
	if (more->counters)
		add_readings(counters_of(sum), more->counters);
	histogram_merge(&sum->histogram, more->histogram);
}

struct perfgate_reading *sums_counters(const struct task *task, struct path *path)
{
	struct sum like = blank_sum(task, path);

	facts.selected_seen |= path->selected;
	return counters_of(kept_like(&like));
}

void sums_add_wait(const struct task *task, struct path *path, unsigned int kind,
		   uint64_t length_ns)
{
	struct sum like = blank_sum(task, path);

	kept_like(&like)->sums.wait_ns[kind] += length_ns;
}

static void add_unfinished(struct perfgate_sums *sums, uint64_t length_ns, uint64_t inner_ns)
{
	sums->calls++;
	sums->unfinished++;
	sums->total_ns += length_ns;
	sums->self_ns += length_ns - MIN(inner_ns, length_ns);
}

/* A thread's open calls, and the sums of their rows, as they were at one moment. */
struct snapshot {
	uint32_t depth;
	bool measures;
	struct level levels[MOST_LEVELS + 1];
	struct call_sums sums[MOST_LEVELS + 1];
};

static void take_snapshot(const struct thread *thread, struct snapshot *snapshot)
{
	uint32_t changes;
	int tries = TRIES;

	do {
		const struct node *node = NULL;

		changes = SHARED_LOAD(thread->changes);
		snapshot->depth = SHARED_LOAD(thread->depth);
		snapshot->depth = MIN(snapshot->depth, MOST_LEVELS);
		for (size_t i = 0; i <= snapshot->depth; i++) {
			snapshot->levels[i] = thread->levels[i];
			node = arena_at(arena, snapshot->levels[i].place);
			snapshot->sums[i] = node->sums;
		}
		snapshot->measures = thread->names_measure && node->is_selected;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while ((changes % 2 || changes != SHARED_LOAD(thread->changes)) && --tries);
}

/* Leaves in each level the time of the calls inside it, and only those that count as calls. */
static void end_levels(const struct thread *thread, struct snapshot *snapshot)
{
	for (struct level *level = &snapshot->levels[snapshot->depth]; level > snapshot->levels;
	     level--) {
		bool counts = snapshot->measures || boundary_counts(thread, level);

		level->start_ns = MIN(level->start_ns, tasks_now_ns);
		level->is_call &= counts;
		level->is_entry &= counts;
		level[-1].inner_ns += level->is_call || level->is_entry ?
					      tasks_now_ns - level->start_ns :
					      level->inner_ns;
	}
}

static void note_names(const struct path *path)
{
	facts.has_named_calls |= path->levels;
	facts.has_cut_name |= path->is_cut;
	facts.has_unreadable_name |= equal(path->name, UNREADABLE_NAME);
}

static bool has_gains(const struct node *node)
{
	const struct perfgate_reading *first = arena_at(arena, node->counters);

	return node->counters && first->enabled_ns;
}

static struct bin *histogram_of(const struct node *node)
{
	struct bin *histogram = NULL;

	for (size_t i = 0; i < DOUBLINGS; i++) {
		arena_ref doubling = node->doublings[i];
		const uint64_t *counts = arena_at(arena, doubling);

		for (size_t j = 0; doubling && j < DOUBLING_BUCKETS; j++)
			histogram_add(&histogram, i * DOUBLING_BUCKETS + j, counts[j]);
	}
	return histogram;
}

static void visit_node(const struct task *task, arena_ref ref, const struct snapshot *snapshot,
		       sum_visitor *visit, void *context)
{
	const struct node *node = arena_at(arena, ref);
	struct call_sums calls = node->sums;
	arena_ref spans_ref = SHARED_LOAD(node->spans);
	struct span_sums spans = spans_ref ? *(struct span_sums *)arena_at(arena, spans_ref) :
					     (struct span_sums){ 0 };
	struct perfgate_sums open = { 0 };
	struct path *path;
	struct sum sum;

	for (size_t i = 1; i <= snapshot->depth; i++) {
		const struct level *level = &snapshot->levels[i];
		uint64_t length_ns = tasks_now_ns - level->start_ns;

		if ((level->place & ~PLACE_FLAGS) != ref || (!level->is_call && !level->is_entry))
			continue;
		calls = snapshot->sums[i];
		if (level->is_call)
			add_unfinished(&open, length_ns, level->inner_ns);
		else if (!(level->place & PLACE_INHERITED))
			open.self_ns += length_ns - MIN(level->inner_ns, length_ns);
	}
	if (node->is_selected && rules.selected.count)
		facts.selected_seen |= trail_path_at(ref)->selected;
	if (!calls.calls && !calls.self_ns && !open.calls && !open.self_ns && !spans.open &&
	    !spans.begun_ns && !has_gains(node))
		return;
	path = trail_path_at(ref);
	note_names(path);
	sum = blank_sum(task, path);
	sum.counters = node->counters ? arena_at(arena, node->counters) : NULL;
	sum.sums = (struct perfgate_sums){ .calls = calls.calls + open.calls,
					   .unfinished = open.calls,
					   .total_ns = calls.total_ns + open.total_ns,
					   .self_ns = calls.self_ns + open.self_ns,
					   .min_ns = calls.min_ns };
	sum.spans = spans;
	sum.process = task->process;
	/* A row of other paths has the time of the calls inside those, and not their number. */
	if (sum.row && sum.row == path->outer->row) {
		sum.sums = (struct perfgate_sums){ .self_ns = sum.sums.self_ns };
		sum.spans = (struct span_sums){ 0 };
		calls.calls = 0;
	}
	for (size_t i = 0; i < MIN(calls.calls, PERFGATE_WORST_CALLS); i++)
		sum.sums.worst[i] =
			(struct perfgate_call){ clock_to_monotonic(node->worst[i].start_ns),
						node->worst[i].duration_ns, task->tid, 0 };
	sum.histogram = calls.calls && rules.keeps_rows ? histogram_of(node) : NULL;
	visit(context, &sum);
	arrfree(sum.histogram);
}

/* Returns the time of its outermost calls. Rows get their numbers in the order in which paths came. */
static uint64_t visit_trail(const struct task *task, const struct trail *trail, sum_visitor *visit,
			    void *context)
{
	arena_ref *nodes = NULL, next;
	struct snapshot snapshot;

	take_snapshot(trail->thread, &snapshot);
	snapshot.depth = trail->is_handed_on ? 0 : snapshot.depth;
	end_levels(trail->thread, &snapshot);
	for (next = SHARED_LOAD(trail->thread->nodes); next && arrlen(nodes) <= MOST_NODES;
	     next = ((struct node *)arena_at(arena, next))->older)
		arrput(nodes, next);
	while (arrlen(nodes))
		visit_node(task, arrpop(nodes), &snapshot, visit, context);
	arrfree(nodes);
	return snapshot.levels[0].inner_ns;
}

/* With --region, a call counts only if one of those regions lay in it. */
static bool unnamed_counts(const struct task *task, uint64_t inner_ns)
{
	return task->opened_ns && (!rules.selected.count || inner_ns > task->inner_then_ns);
}

static void visit_task(const struct task *task, sum_visitor *visit, void *context)
{
	uint64_t inner_ns = 0;
	struct sum unnamed;

	for (const struct trail *trail = task->trail; trail && !trail->is_summed;
	     trail = trail->older) {
		uint64_t outermost_ns = visit_trail(task, trail, visit, context);

		inner_ns = trail == task->trail ? outermost_ns : inner_ns;
	}
	if (!unnamed_counts(task, inner_ns))
		return;
	unnamed = blank_sum(task, empty_path);
	add_unfinished(&unnamed.sums, tasks_now_ns - task->opened_ns,
		       inner_ns - task->inner_then_ns);
	visit(context, &unnamed);
}

void sums_end_task(struct task *task)
{
	if (!is_paused)
		visit_task(task, keep, NULL);
	for (struct trail *trail = task->trail; trail && !trail->is_summed; trail = trail->older) {
		facts.regions += is_paused ? 0 : trail->thread->regions;
		trail->is_summed = true;
	}
	task->opened_ns = 0;
	if (task->process->alive == 1)
		abandon_spans(task->process);
}

void sums_pause(bool pause)
{
	for_each(task, live_tasks)
		sums_end_task(*task);
	abandon_spans(NULL);
	is_paused = pause;
}

static uint64_t named_time(const struct task *task)
{
	return task->trail ? task->trail->thread->levels[0].inner_ns : 0;
}

void sums_open(struct task *task)
{
	if (task->opened_ns || task_own_spot(task, LATEST).path->levels)
		return;
	task->opened_ns = tasks_now_ns;
	task->inner_then_ns = named_time(task);
}

bool sums_close(struct task *task, struct log_entry *call)
{
	uint64_t length_ns = tasks_now_ns - task->opened_ns;
	bool is_call = !is_paused && unnamed_counts(task, named_time(task));
	struct sum sum = blank_sum(task, empty_path);

	*call = (struct log_entry){ task->opened_ns, tasks_now_ns, 0, LOG_CALL };
	task->opened_ns = 0;
	if (!is_call)
		return false;
	add_unfinished(&sum.sums, length_ns, named_time(task) - task->inner_then_ns);
	sum.sums.unfinished = 0;
	sum.sums.min_ns = length_ns;
	sum.sums.worst[0] = (struct perfgate_call){ clock_to_monotonic(call->start_ns), length_ns,
						    task->tid, 0 };
	histogram_add(&sum.histogram, bucket_of(length_ns), rules.keeps_rows);
	keep(NULL, &sum);
	arrfree(sum.histogram);
	return true;
}

static void visit_all(sum_visitor *visit, void *context)
{
	for (ptrdiff_t i = 0; i < hmlen(kept); i++)
		visit(context, kept[i].value);
	for_each(sum, open_spans)
		visit(context, sum);
	for (ptrdiff_t i = 0; !is_paused && i < arrlen(live_tasks); i++)
		visit_task(live_tasks[i], visit, context);
}

static void add_to_total(void *total, const struct sum *sum)
{
	add_readings(total, sum->counters);
}

void sums_total(struct perfgate_reading *counters)
{
	memset(counters, 0, PERFGATE_MAX_COUNTERS * sizeof(*counters));
	visit_all(add_to_total, counters);
}

struct copy {
	struct rows *rows;
	readings_merger *merge;
};

static void add_to_rows(void *context, const struct sum *sum)
{
	struct perfgate_row row = { .path = sum->row, .tid = sum->tid, .sums = sum->sums };
	const struct copy *copy = context;
	struct rows *rows = copy->rows;

	while (arrlenu(rows->paths) < arrlenu(row_paths))
		rows_add_path(rows, &row_paths[arrlenu(rows->paths)]);
	memcpy(row.comm, sum->comm, sizeof(row.comm));
	row.spans = (struct perfgate_span_sums){ sum->spans.calls,
						 sum->spans.total_ns,
						 sum->spans.suspended_ns,
						 sum->abandoned + sum->spans.open,
						 sum->abandoned_ns + age_of_spans(sum),
						 0 };
	add_readings(row.counters, sum->counters);
	copy->merge(row.counters);
	rows_add(rows, &row, sum->histogram);
}

void sums_copy(struct rows *rows, readings_merger *merge)
{
	row_of(empty_path);
	rows_begin_reading(rows);
	if (!rows->paths)
		rows_add_path(rows, &row_paths[0]);
	visit_all(add_to_rows, &(struct copy){ rows, merge });
	rows->is_crowded |= has_crowded_threads;
}

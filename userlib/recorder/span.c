// SPDX-License-Identifier: MIT
/*
 * A span has its path as text, and so needs nothing of ours while it is open. This is built into the
 * recorder and into perfgate.
 */
#include "span.h"

#define UNKNOWN_NAME "(unknown)"
#define MOST_SKEW_NS 1000000000
#define BUSY_BITS (64 - PERFGATE_SPAN_THREAD_BITS)

static const struct perfgate_span_call no_call;

static struct thread_spans *spans_of(struct arena *arena, struct thread *thread)
{
	if (!thread->spans)
		SHARED_STORE(thread->spans,
			     arena_allocate(arena, thread, sizeof(struct thread_spans)));
	return thread->spans ? arena_at(arena, thread->spans) : NULL;
}

static struct span_sums *sums_of(struct arena *arena, struct thread *thread, uint32_t place)
{
	struct node *node = arena_at(arena, place);

	if (!node->spans)
		SHARED_STORE(node->spans, arena_allocate(arena, thread, sizeof(struct span_sums)));
	return node->spans ? arena_at(arena, node->spans) : NULL;
}

/* The last page of the log, with room for any entry, or NULL. */
static struct span_page *extend_log(struct arena *arena, struct thread *thread,
				    struct thread_spans *spans)
{
	struct span_page *last = arena_at(arena, spans->log);

	if (!arena->logs_calls)
		return NULL;
	if (spans->log &&
	    last->used <= sizeof(last->bytes) - sizeof(struct span_entry) - NAME_BYTES)
		return last;
	return boundary_add_page(arena, thread, &spans->log, &spans->first_log);
}

static void add_entry(struct arena *arena, struct thread *thread, struct thread_spans *spans,
		      struct span_entry entry, const char *note)
{
	struct span_page *page = extend_log(arena, thread, spans);
	struct span_entry *last =
		page ? (struct span_entry *)(page->bytes + page->used % ARENA_PAGE) : NULL;
	size_t size = 0;

	if (!last)
		return;
	for (; size < PERFGATE_MAX_NAME && note[size]; size++)
		((char *)(last + 1))[size] = note[size];
	entry.note_size = size;
	*last = entry;
	SHARED_STORE(page->used, page->used + span_entry_size(&entry));
}

static uint64_t hash_of(const char *text, size_t size)
{
	uint64_t hash = 0xcbf29ce484222325;

	while (size--)
		hash = (hash ^ (unsigned char)*text++) * 0x100000001b3;
	return hash ?: 1;
}

static uint32_t outermost(struct arena *arena, struct thread *thread, const char *name)
{
	return boundary_find_in(arena, thread, thread->levels[0].place, name) | PLACE_INHERITED;
}

static uint32_t find_path(struct arena *arena, struct thread *thread,
			  const struct perfgate_span_data *span)
{
	struct thread_spans *spans = spans_of(arena, thread);
	uint32_t place = thread->levels[0].place;
	size_t size = span->path_size;
	uint64_t key = span->key;

	if (span->check != PERFGATE_SPAN_OPEN && span->check != PERFGATE_SPAN_ENDED)
		return outermost(arena, thread, UNREADABLE_NAME);
	if (!key)
		return outermost(arena, thread, UNKNOWN_NAME);
	if (spans && span_known(spans, key)->key == key)
		return span_known(spans, key)->place;
	if (size > sizeof(span->path) || (size && span->path[size - 1]) ||
	    hash_of(span->path, size) != key)
		return outermost(arena, thread, UNREADABLE_NAME);
	for (size_t at = 0; at < size; at++) {
		place = boundary_find_in(arena, thread, place, span->path + at);
		while (at < size && span->path[at])
			at++;
	}
	if (spans)
		*span_known(spans, key) = (struct known_span){ key, place };
	return place;
}

uint32_t mark_prepare(struct arena *arena, struct thread *thread, const struct mark *mark)
{
	struct thread_spans *spans = mark->span ? spans_of(arena, thread) : NULL;
	uint32_t place = thread->place;

	if (spans)
		extend_log(arena, thread, spans);
	if (mark->name)
		place = boundary_find(arena, thread, mark->name);
	else if (mark->span && mark->kind != REQUEST_BEGIN)
		place = find_path(arena, thread, mark->span);
	if (mark->name && mark->span)
		sums_of(arena, thread, place);
	return place;
}

static size_t size_of(const struct node *node)
{
	size_t size = 1;

	while (size < NAME_BYTES && node->name[size - 1])
		size++;
	return size;
}

/* Writes the outer levels that fit, and returns the innermost of them. */
static const struct node *spell(const struct arena *arena, struct perfgate_span_data *span,
				const struct node *innermost)
{
	const struct node *nodes[PERFGATE_MAX_LEVELS], *last = NULL;
	size_t count = 0, used = 0;

	for (const struct node *node = innermost; node->outer && count < PERFGATE_MAX_LEVELS;
	     node = arena_at(arena, node->outer))
		nodes[count++] = node;
	while (count--) {
		size_t size = size_of(nodes[count]);

		if (size > sizeof(span->path) - used)
			break;
		last = nodes[count];
		__builtin_memcpy(span->path + used, last->name, size);
		used += size;
	}
	span->path_size = used;
	span->key = hash_of(span->path, used);
	return last ?: innermost;
}

/* Inside a job, the calls around it are still those of the thread that made the job. */
static struct perfgate_span_call call_inside(const struct thread *thread,
					     struct thread_spans *spans, uint64_t now_ns)
{
	const struct perfgate_span_call *outer =
		spans && spans->depth - 1 < MOST_ENTERED ? span_innermost(spans) : &no_call;

	if (!outer->id && outer->origin_tid)
		return *outer;
	return (struct perfgate_span_call){ .outer_id = outer->id,
					    .origin_ns = now_ns,
					    .origin_tid = thread->tid,
					    .outer_levels = outer->levels };
}

static void begin(struct arena *arena, struct thread *thread, const struct mark *mark,
		  uint32_t place, uint64_t now_ns)
{
	struct thread_spans *spans = spans_of(arena, thread);
	struct perfgate_span_data *span = mark->span;
	const struct node *node = arena_at(arena, place), *last = spell(arena, span, node);
	struct span_sums *sums = node->spans ? arena_at(arena, node->spans) : NULL;

	span->pid = mark->pid;
	span->begun_ns = now_ns;
	span->call = call_inside(thread, spans, now_ns);
	span->call.levels = last->levels;
	span->flags = last != node || (place & PLACE_DEEP) ? PERFGATE_LABEL_DEEP : 0;
	arena->is_deep |= span->flags && thread->names_measure && node->is_selected;
	thread->is_disturbed |= (uintptr_t)span % ARENA_PAGE > ARENA_PAGE - sizeof(*span);
	if (!mark->name || span->flags || !spans || !sums || !node_is_named(node, mark->name))
		return;
	if (!(uint16_t)spans->next_id)
		spans->next_id = __atomic_add_fetch(&arena->span_ids, 1 << 16, __ATOMIC_RELAXED);
	span->call.id = spans->next_id++;
	span->flags |= PERFGATE_SPAN_IS_CALL;
	if (!thread->names_measure || !node->is_selected)
		return;
	span->flags |= PERFGATE_SPAN_COUNTED;
	sums->open++;
	sums->begun_ns += now_ns;
}

/* Ends the present stretch, and the time that the thread has been in its innermost span. */
static uint64_t end_stay(struct arena *arena, struct thread *thread, struct thread_spans *spans,
			 uint64_t now_ns)
{
	now_ns = boundary_end_stretch(arena, thread, now_ns);
	if (step_needs_span_log(arena, thread, spans, now_ns) && spans->depth <= MOST_ENTERED)
		add_entry(arena, thread, spans,
			  (struct span_entry){ spans->since_ns, now_ns, *span_innermost(spans), 0,
					       0 },
			  "");
	return now_ns;
}

static void enter(struct arena *arena, struct thread *thread, const struct perfgate_span_call *call,
		  uint32_t place, uint64_t now_ns)
{
	struct thread_spans *spans = spans_of(arena, thread);

	if (spans && spans->depth < MOST_ENTERED && thread->depth < MOST_LEVELS)
		step_enter(thread, spans, call, place, end_stay(arena, thread, spans, now_ns));
	else
		boundary_push(arena, thread, thread->place, now_ns);
}

static void pop(struct arena *arena, struct thread *thread, uint64_t now_ns)
{
	struct thread_spans *spans = arena_at(arena, thread->spans);
	uint32_t depth = SHARED_LOAD(thread->depth);

	if (thread->overflow || depth <= thread->sealed || depth > MOST_LEVELS || !thread->spans ||
	    !thread->levels[depth].is_entry) {
		boundary_pop(arena, thread, now_ns);
		return;
	}
	now_ns = end_stay(arena, thread, spans, now_ns);
	boundary_log_level(arena, thread, &thread->levels[depth], LOG_STAY, now_ns);
	step_leave(arena, thread, spans, now_ns);
}

static uint64_t suspended_in(const struct perfgate_span_data *span, uint64_t length_ns,
			     uint64_t now_ns)
{
	uint64_t inside = __atomic_load_n(&span->inside, __ATOMIC_RELAXED), busy_ns;

	if (inside << BUSY_BITS)
		inside += now_ns << PERFGATE_SPAN_THREAD_BITS;
	/* Clocks of two CPUs may differ by a little. */
	busy_ns = -inside >> PERFGATE_SPAN_THREAD_BITS < MOST_SKEW_NS ?
			  0 :
			  inside >> PERFGATE_SPAN_THREAD_BITS;
	return busy_ns < length_ns ? length_ns - busy_ns : 0;
}

/* What the thread does in it from now on takes none of its time. */
static void stay_on(struct arena *arena, struct thread *thread, struct thread_spans *spans,
		    uint64_t id, uint64_t now_ns)
{
	uint32_t depth = SHARED_LOAD(thread->depth);

	if (spans->depth - 1 >= MOST_ENTERED || depth > MOST_LEVELS || depth <= thread->sealed ||
	    thread->overflow || !thread->levels[depth].is_entry || span_innermost(spans)->id != id)
		return;
	now_ns = spans->since_ns = end_stay(arena, thread, spans, now_ns);
	step_begin(thread, now_ns);
	step_count_stay(arena, thread, &thread->levels[depth], now_ns);
	step_end(thread, depth, thread->levels[depth].place |= PLACE_INHERITED, now_ns);
}

static void end(struct arena *arena, struct thread *thread, const struct mark *mark, uint32_t place,
		uint64_t now_ns)
{
	const struct perfgate_span_data *span = mark->span;
	struct thread_spans *spans = spans_of(arena, thread);
	struct span_entry entry = { span->begun_ns, now_ns, span->call, place, 0 };
	const struct node *node = arena_at(arena, place);
	struct span_sums *sums;
	uint64_t length_ns;

	if (!span->name ||
	    (span->key && (!span_is_timed(span, mark->pid) || (place & PLACE_INHERITED))))
		return;
	sums = span->key && spans ? sums_of(arena, thread, place) : NULL;
	if (!sums) {
		__atomic_add_fetch(&arena->unrecorded_calls, 1, __ATOMIC_RELAXED);
		return;
	}
	if (span->flags & PERFGATE_SPAN_COUNTED) {
		sums->open--;
		sums->begun_ns -= entry.start_ns;
	}
	stay_on(arena, thread, spans, entry.call.id, now_ns);
	entry.start_ns = entry.start_ns < now_ns ? entry.start_ns : now_ns;
	length_ns = now_ns - entry.start_ns;
	if (!node->is_selected ||
	    (!thread->names_measure && thread->closed_at_ns <= entry.start_ns) ||
	    !boundary_add_call(arena, thread,
			       &(struct level){ entry.start_ns, length_ns, place, true, false },
			       length_ns))
		return;
	entry.call.suspended_ns = suspended_in(span, length_ns, now_ns);
	entry.call.has_ended = true;
	sums->calls++;
	sums->total_ns += length_ns;
	sums->suspended_ns += entry.call.suspended_ns;
	if (length_ns >= thread->least_stretch_ns)
		add_entry(arena, thread, spans, entry, span->note.text);
}

static void enter_marked(struct arena *arena, struct thread *thread, const struct mark *mark,
			 uint32_t place, uint64_t now_ns)
{
	const struct perfgate_span_data *span = mark->span;
	bool is_known = !(place & PLACE_INHERITED);

	place |= is_known && (span->flags & PERFGATE_LABEL_DEEP) ? PLACE_DEEP : 0;
	place |= span_is_timed(span, mark->pid) ? 0 : PLACE_INHERITED;
	enter(arena, thread, is_known && span->pid == mark->pid ? &span->call : &no_call, place,
	      now_ns);
}

void mark_pass(struct arena *arena, struct thread *thread, const struct mark *mark, uint32_t place,
	       uint64_t now_ns)
{
	if (mark->kind == REQUEST_PUSH)
		boundary_push(arena, thread, place, now_ns);
	else if (mark->kind == REQUEST_ENTER)
		enter_marked(arena, thread, mark, place, now_ns);
	else if (mark->kind == REQUEST_BEGIN)
		begin(arena, thread, mark, place, now_ns);
	else if (mark->kind == REQUEST_END)
		end(arena, thread, mark, place, now_ns);
	else
		pop(arena, thread, now_ns);
}

void span_inherit(struct arena *arena, struct thread *thread, uint32_t place)
{
	enter(arena, thread, &no_call, place | PLACE_INHERITED, thread->since_ns);
}

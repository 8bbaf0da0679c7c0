// SPDX-License-Identifier: MIT
/* The rare steps of a push and a pop. It is built into the recorder and into perfgate. */
#include "boundary.h"

/* The log leaves the last of the arena to rows, since a call is worth more than a sample's label. */
#define LOG_BYTES (ARENA_BYTES / 4 * 3)

static size_t length_of(const char *name)
{
	size_t length = 0;

	while (length < NAME_BYTES && name[length])
		length++;
	return length;
}

static arena_ref *chain_of(struct thread *thread, arena_ref outer, const char *name)
{
	uint32_t hash = outer;

	for (size_t i = 0; i < PERFGATE_MAX_NAME && name[i]; i++)
		hash = hash * 31 + (unsigned char)name[i];
	return &thread->chains[hash * 0x9e3779b1U / (UINT32_MAX / NODE_CHAINS + 1)];
}

static bool is_selected(const struct arena *arena, const struct node *node)
{
	for (size_t i = 0; i < arena->nr_selected && i < PERFGATE_MAX_SELECTED; i++) {
		if (node_is_named(node, arena->selected[i]))
			return true;
	}
	return false;
}

arena_ref boundary_add_node(struct arena *arena, struct thread *thread, arena_ref outer,
			    const char *name)
{
	size_t length = length_of(name), kept = length - (length == NAME_BYTES);
	const struct node *around = arena_at(arena, outer);
	struct node *node;
	arena_ref ref;

	if (thread->nr_nodes >= MOST_NODES)
		return 0;
	ref = arena_allocate(arena, thread, sizeof(*node) + kept + 1);
	if (!ref)
		return 0;
	node = arena_at(arena, ref);
	__builtin_memcpy(node->name, name, kept);
	node->outer = outer;
	node->head_mask = kept < HEAD_BYTES ? (2U << kept) - 1 : 0;
	node->older = thread->nodes;
	node->levels = around->levels + !(around->levels && node_is_named(around, name));
	node->is_cut = length > kept;
	node->is_selected = around->is_selected || is_selected(arena, node);
	thread->nr_nodes++;
	SHARED_STORE(thread->nodes, ref);
	return ref;
}

void *boundary_add_page(struct arena *arena, struct thread *thread, arena_ref *last,
			arena_ref *first)
{
	struct log_page *page;
	arena_ref ref;

	if (!(arena_ref)SHARED_LOAD(arena->free_pages) &&
	    SHARED_LOAD(arena->used_bytes) >= LOG_BYTES)
		return NULL;
	ref = arena_take_page(arena);
	if (!ref)
		return NULL;
	page = arena_at(arena, ref);
	page->next = page->count = 0;
	SHARED_STORE(*(*last ? (arena_ref *)arena_at(arena, *last) : first), ref);
	*last = ref;
	thread->is_disturbed = true;
	return page;
}

/* The last page of the log, with room for an entry, or NULL. */
static struct log_page *extend_log(struct arena *arena, struct thread *thread)
{
	struct log_page *last = arena_at(arena, thread->log);

	if (thread->log && last->count < LOG_ENTRIES)
		return last;
	return boundary_add_page(arena, thread, &thread->log, &thread->first_log);
}

uint32_t boundary_find_in(struct arena *arena, struct thread *thread, uint32_t place,
			  const char *name)
{
	arena_ref outer = place & ~PLACE_FLAGS, *chain, ref;
	const struct node *around = arena_at(arena, outer);
	struct node *node;

	/* So that its page fault comes before the call begins. */
	extend_log(arena, thread);
	/* A push into an inherited level of the same name has to outlast that. */
	if (around->levels && !around->inherited_depth && node_is_named(around, name))
		return place;
	if (around->levels >= PERFGATE_MAX_LEVELS) {
		arena->is_deep |= thread->names_measure && around->is_selected;
		return place | PLACE_DEEP;
	}
	chain = chain_of(thread, outer, name);
	ref = *chain;
	for (size_t left = MOST_NODES; ref && left--; ref = node->next_in_chain) {
		node = arena_at(arena, ref);
		if (node->outer == outer && node_is_named(node, name))
			return ref;
	}
	ref = boundary_add_node(arena, thread, outer, name);
	if (!ref) {
		__atomic_add_fetch(&arena->unrecorded_calls, 1, __ATOMIC_RELAXED);
		return place;
	}
	node = arena_at(arena, ref);
	node->next_in_chain = *chain;
	*chain = ref;
	return ref;
}

uint32_t boundary_find(struct arena *arena, struct thread *thread, const char *name)
{
	return boundary_find_in(arena, thread, thread->place, name);
}

static void add_worst(struct node *node, struct worst_call call)
{
	size_t rank = PERFGATE_WORST_CALLS - 1;

	for (; rank && node->worst[rank - 1].duration_ns < call.duration_ns; rank--)
		node->worst[rank] = node->worst[rank - 1];
	node->worst[rank] = call;
}

static void add_entry(struct arena *arena, struct thread *thread, uint64_t start_ns,
		      uint64_t end_ns, uint32_t place, enum log_kind kind)
{
	struct log_page *page =
		end_ns - start_ns < thread->least_stretch_ns ? NULL : extend_log(arena, thread);

	if (page)
		step_log(page, start_ns, end_ns, place, kind);
}

void boundary_log_level(struct arena *arena, struct thread *thread, const struct level *level,
			enum log_kind kind, uint64_t now_ns)
{
	add_entry(arena, thread, level->start_ns, now_ns, level->place, kind);
}

/* Clocks of two CPUs may differ by a little, and a signal handler's boundaries come late. */
uint64_t boundary_end_stretch(struct arena *arena, struct thread *thread, uint64_t now_ns)
{
	uint64_t since_ns = thread->since_ns;

	now_ns = now_ns < since_ns ? since_ns : now_ns;
	add_entry(arena, thread, since_ns, now_ns, thread->place, LOG_STRETCH);
	return now_ns;
}

void boundary_push(struct arena *arena, struct thread *thread, uint32_t place, uint64_t now_ns)
{
	uint32_t depth = thread->depth;

	if (depth >= MOST_LEVELS)
		thread->overflow++;
	else
		step_push(thread, depth + 1, place,
			  boundary_adds_level(arena, thread->place, place),
			  boundary_end_stretch(arena, thread, now_ns));
}

bool boundary_add_call(struct arena *arena, struct thread *thread, const struct level *level,
		       uint64_t length_ns)
{
	struct node *node = arena_at(arena, level->place);
	size_t bucket = bucket_of(length_ns);
	arena_ref *doubling = &node->doublings[bucket / DOUBLING_BUCKETS];

	*doubling = *doubling ?: arena_allocate(arena, thread, DOUBLING_BUCKETS * sizeof(uint64_t));
	if (!*doubling) {
		__atomic_add_fetch(&arena->unrecorded_calls, 1, __ATOMIC_RELAXED);
		return false;
	}
	if (!node->sums.calls)
		node->sums.min_ns = length_ns;
	if (length_ns > node->worst[PERFGATE_WORST_CALLS - 1].duration_ns)
		add_worst(node, (struct worst_call){ level->start_ns, length_ns });
	step_count(node, (uint64_t *)arena_at(arena, *doubling) + bucket % DOUBLING_BUCKETS, level,
		   length_ns);
	return true;
}

void boundary_pop(struct arena *arena, struct thread *thread, uint64_t now_ns)
{
	uint32_t depth = thread->depth;
	enum log_kind kind = LOG_LEVEL;
	uint64_t length_ns;
	struct level *level;

	if (thread->overflow || depth <= thread->sealed || depth > MOST_LEVELS) {
		arena->has_stray_pop |= !thread->overflow;
		thread->overflow -= !!thread->overflow;
		return;
	}
	level = &thread->levels[depth];
	now_ns = boundary_end_stretch(arena, thread, now_ns);
	step_begin(thread, now_ns);
	if (thread->names_measure && ((struct node *)arena_at(arena, level->place))->is_selected)
		thread->measured_until_ns = now_ns + 1;
	length_ns = now_ns - level->start_ns;
	if (!level->is_call || !boundary_counts(thread, level))
		length_ns = level->inner_ns;
	else if (boundary_add_call(arena, thread, level, length_ns))
		kind = LOG_CALL;
	boundary_log_level(arena, thread, level, kind, now_ns);
	level[-1].inner_ns += length_ns;
	step_end(thread, depth - 1, level[-1].place, now_ns);
}

void boundary_inherit(struct arena *arena, struct thread *thread, const char *name)
{
	uint32_t depth = thread->depth + 1;

	if (depth - 1 >= MOST_LEVELS)
		return;
	thread->levels[depth] =
		(struct level){ thread->made_ns, 0,
				boundary_find(arena, thread, name) | PLACE_INHERITED, false,
				false };
	thread->place = thread->levels[depth].place;
	thread->depth = depth;
}

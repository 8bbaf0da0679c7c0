// SPDX-License-Identifier: GPL-2.0-only
/*
 * The memory of a session's tallies: its tree of paths, and the ledgers with their rows.
 * Made in tasks' works under tallies->mutex; found without a lock, in any context.
 */
#include <linux/jhash.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "region/table.h"
#include "tally/store.h"

#define HISTOGRAM_SIZE (PERFGATE_BUCKETS * sizeof(u32))
#define STARVED_PAUSE (HZ / 10)

static struct kmem_cache *histograms;

static void *allocate(struct pg_tallies *tallies, size_t size, struct kmem_cache *cache)
{
	void *memory;

	if (!pg_quota_add_bytes(tallies->session->quota, size))
		return NULL;
	memory = cache ? kmem_cache_zalloc(cache, PG_STORE_GFP) : kzalloc(size, PG_STORE_GFP);
	if (memory)
		WRITE_ONCE(tallies->bytes, tallies->bytes + size);
	else
		pg_quota_remove_bytes(tallies->session->quota, size);
	return memory;
}

void *pg_store_allocate(struct pg_tallies *tallies, size_t size)
{
	return allocate(tallies, size, NULL);
}

void pg_store_discard(struct pg_tallies *tallies, void *memory, size_t size)
{
	if (!memory)
		return;
	kfree(memory);
	WRITE_ONCE(tallies->bytes, tallies->bytes - size);
	pg_quota_remove_bytes(tallies->session->quota, size);
}

static size_t row_size(struct pg_tallies *tallies)
{
	return sizeof(struct pg_row) + tallies->room * sizeof(struct perfgate_reading);
}

/* Names are the user's, who must not be able to put them all into one chain. */
static u32 hash_of(struct pg_tallies *tallies, const struct pg_node *parent, const char *name,
		   size_t length)
{
	return jhash(name, length, tallies->seed + parent->id);
}

/* The path with that name under @parent, or the one that stands for it. NULL if it has yet to be made. */
struct pg_node *pg_store_find(struct pg_tallies *tallies, struct pg_node *parent, const char *name,
			      size_t length)
{
	struct pg_node *node;

	hash_for_each_possible_rcu(tallies->table, node, in_table,
				   hash_of(tallies, parent, name, length),
				   lockdep_is_held(&tallies->mutex)) {
		if (node->parent == parent && pg_node_is_named(node, name, length))
			return node;
	}
	return READ_ONCE(parent->other);
}

/* The current task's row for @size bytes of names, each with its NUL. NULL if something is lacking. */
struct pg_row *pg_store_find_row(struct pg_ledger *ledger, const char *names, size_t size,
				 struct pg_lack *lack)
{
	struct pg_node *node = ledger->tallies->root, *parent;
	struct pg_row *row;
	size_t at, length;

	for (at = 0; at < size && !node->is_other; at += length + 1) {
		length = strlen(names + at);
		parent = node;
		node = pg_store_find(ledger->tallies, parent, names + at, length);
		if (!node) {
			pg_lack(lack, PG_LACKS_NODE, ledger, parent);
			strscpy(lack->name, names + at, sizeof(lack->name));
			return NULL;
		}
	}
	row = xa_load(&ledger->rows, node->id);
	if (!row)
		pg_lack(lack, PG_LACKS_ROW, ledger, node);
	return row;
}

static struct pg_row *make_row(struct pg_tallies *tallies, struct pg_node *node)
{
	struct pg_row *row = pg_store_allocate(tallies, row_size(tallies));

	if (row) {
		row->node = node;
		raw_spin_lock_init(&row->lock);
	}
	return row;
}

static struct pg_node *make_node(struct pg_tallies *tallies, struct pg_node *parent,
				 const char *name, bool is_other)
{
	struct pg_session *session = tallies->session;
	size_t length = strlen(name);
	size_t size = sizeof(struct pg_node) + round_up(length + 1, sizeof(u64));
	struct pg_node *node = pg_store_allocate(tallies, size);

	if (!node)
		return NULL;
	node->parent = parent;
	node->id = tallies->nr_nodes;
	node->is_other = is_other;
	node->levels = parent ? parent->levels + 1 : 0;
	node->length = length;
	memcpy(node->name, name, length);
	node->selected =
		parent &&
		((session->settings.nr_selected && pg_table_selects(session, name, length + 1)) ||
		 parent->selected);
	node->shared = make_row(tallies, node);
	if (node->shared)
		node->shared->shared = true;
	if (!node->shared || xa_insert(&tallies->nodes, node->id, node, PG_STORE_GFP)) {
		pg_store_discard(tallies, node->shared, row_size(tallies));
		pg_store_discard(tallies, node, size);
		return NULL;
	}
	tallies->nr_nodes++;
	return node;
}

/* Past the limit each parent gets one more, so that its total stays whole. */
static bool provide_node(struct pg_tallies *tallies, struct pg_node *parent, const char *name)
{
	bool is_other = tallies->nr_nodes > PERFGATE_MAX_PATHS;
	struct pg_node *node;

	if (pg_store_find(tallies, parent, name, strlen(name)))
		return true;
	node = make_node(tallies, parent, is_other ? "(other)" : name, is_other);
	if (node && is_other) {
		pg_count(tallies->session, crowded_paths);
		/* Pairs with pg_store_find(). */
		smp_store_release(&parent->other, node);
	} else if (node) {
		hash_add_rcu(tallies->table, &node->in_table,
			     hash_of(tallies, parent, name, node->length));
	}
	return node;
}

static struct pg_row *provide_row(struct pg_ledger *ledger, struct pg_node *node, bool histogram)
{
	struct pg_row *row = xa_load(&ledger->rows, node->id);

	if (!row) {
		row = make_row(ledger->tallies, node);
		if (!row || xa_insert(&ledger->rows, node->id, row, PG_STORE_GFP)) {
			pg_store_discard(ledger->tallies, row, row_size(ledger->tallies));
			return NULL;
		}
	}
	if (!histogram || row->histogram)
		return row;
	/* Pairs with pg_rows_next(). */
	smp_store_release(&row->histogram, allocate(ledger->tallies, HISTOGRAM_SIZE, histograms));
	return row->histogram ? row : NULL;
}

/* Returns false, without the mutex, if the session has ended and its tallies are gone. */
bool pg_store_lock(struct pg_tallies *tallies)
{
	mutex_lock(&tallies->mutex);
	if (!tallies->ended)
		return true;
	mutex_unlock(&tallies->mutex);
	return false;
}

void pg_store_unlock(struct pg_tallies *tallies, bool succeeded)
{
	if (!succeeded)
		WRITE_ONCE(tallies->starved_until, (jiffies + STARVED_PAUSE) | 1);
	mutex_unlock(&tallies->mutex);
}

/* Anything but a ledger and the sums of unended spans. */
bool pg_store_provide(struct pg_tallies *tallies, const struct pg_lack *lack)
{
	lockdep_assert_held(&tallies->mutex);
	if (lack->what == PG_LACKS_NODE)
		return provide_node(tallies, lack->node, lack->name);
	if (lack->what == PG_LACKS_VISITS) {
		lack->ledger->visits = pg_store_allocate(tallies, sizeof(struct pg_visits));
		return lack->ledger->visits;
	}
	if (lack->what == PG_LACKS_WITHHELD) {
		lack->ledger->withheld = pg_store_allocate(tallies, sizeof(struct pg_withheld));
		return lack->ledger->withheld;
	}
	return provide_row(lack->ledger, lack->node, lack->what == PG_LACKS_HISTOGRAM);
}

static struct pg_ledger *make_ledger(struct pg_tallies *tallies)
{
	struct pg_ledger *ledger = pg_store_allocate(tallies, pg_ledger_size(tallies));

	if (!ledger)
		return NULL;
	raw_spin_lock_init(&ledger->lock);
	ledger->tallies = tallies;
	xa_init_flags(&ledger->rows, XA_FLAGS_ACCOUNT);
	if (xa_insert(&tallies->ledgers, tallies->nr_ledgers + 1, ledger, PG_STORE_GFP)) {
		pg_store_discard(tallies, ledger, pg_ledger_size(tallies));
		return NULL;
	}
	tallies->nr_ledgers++;
	return ledger;
}

/* One with a row for the empty path, or NULL. */
struct pg_ledger *pg_store_take_ledger(struct pg_tallies *tallies)
{
	struct llist_node *spare = llist_del_first(&tallies->spares);
	struct pg_ledger *ledger =
		spare ? llist_entry(spare, struct pg_ledger, in_spares) : make_ledger(tallies);

	lockdep_assert_held(&tallies->mutex);
	if (!ledger || provide_row(ledger, tallies->root, false))
		return ledger;
	pg_store_give_back(ledger);
	return NULL;
}

/* Its rows stay, and the next thread adds to them. Safe in any context. */
void pg_store_give_back(struct pg_ledger *ledger)
{
	llist_add(&ledger->in_spares, &ledger->tallies->spares);
}

static void free_ledger(struct pg_ledger *ledger)
{
	struct pg_row *row;
	unsigned long id;

	xa_for_each(&ledger->rows, id, row) {
		if (row->histogram)
			kmem_cache_free(histograms, row->histogram);
		kfree(row);
	}
	xa_destroy(&ledger->rows);
	kfree(ledger->visits);
	kfree(ledger->withheld);
	kfree(ledger);
}

/* Call once no probe or tracepoint can reach them. A task's work still may, and finds them ended. */
void pg_store_empty(struct pg_tallies *tallies)
{
	struct pg_ledger *ledger;
	struct pg_node *node;
	unsigned long id;
	void *unended;

	mutex_lock(&tallies->mutex);
	tallies->ended = true;
	mutex_unlock(&tallies->mutex);
	xa_for_each(&tallies->ledgers, id, ledger) {
		free_ledger(ledger);
		cond_resched();
	}
	xa_for_each(&tallies->nodes, id, node) {
		kfree(node->shared);
		kfree(node);
	}
	xa_for_each(&tallies->unended, id, unended)
		kfree(unended);
	kvfree(tallies->hits);
	xa_destroy(&tallies->unended);
	xa_destroy(&tallies->ledgers);
	xa_destroy(&tallies->nodes);
	pg_quota_remove_bytes(tallies->session->quota, tallies->bytes);
}

int pg_store_create(struct pg_session *session, u32 flags, unsigned int counters)
{
	struct pg_tallies *tallies = kzalloc(sizeof(*tallies), PG_STORE_GFP);

	lockdep_assert_held(&session->mutex);
	if (!tallies)
		return -ENOMEM;
	tallies->flags = flags;
	tallies->room = counters;
	tallies->seed = get_random_u32();
	tallies->session = session;
	xa_init_flags(&tallies->nodes, XA_FLAGS_ACCOUNT);
	xa_init_flags(&tallies->ledgers, XA_FLAGS_ACCOUNT);
	xa_init_flags(&tallies->unended, XA_FLAGS_ACCOUNT);
	mutex_init(&tallies->mutex);
	if (flags & PERFGATE_TALLIES_RECORDS)
		tallies->hits = kvcalloc(PG_HIT_SPANS, sizeof(*tallies->hits),
					 GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (tallies->hits || !(flags & PERFGATE_TALLIES_RECORDS))
		tallies->root = make_node(tallies, NULL, "", false);
	if (!tallies->root) {
		kvfree(tallies->hits);
		kfree(tallies);
		return -ENOMEM;
	}
	/* Pairs with the ioctls in rows.c that take no mutex. */
	smp_store_release(&session->tallies, tallies);
	return 0;
}

int __init pg_store_init(void)
{
	histograms = kmem_cache_create_usercopy("perfgate_histogram", HISTOGRAM_SIZE, 0,
						SLAB_ACCOUNT | SLAB_HWCACHE_ALIGN, 0,
						HISTOGRAM_SIZE, NULL);
	return histograms ? 0 : -ENOMEM;
}

void pg_store_exit(void)
{
	kmem_cache_destroy(histograms);
}

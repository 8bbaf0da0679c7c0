// SPDX-License-Identifier: GPL-2.0-only
/*
 * A marker's record, and its block. The block's page is pinned, so any context can read it, and a
 * write never reaches memory that the program has unmapped and used again.
 * Made in the task's own work; read under RCU, in NMI too.
 */
#include <linux/slab.h>

#include "compat/memory.h"
#include "core/marker.h"

static struct kmem_cache *cache;

/* A pin keeps the whole of a huge page, even once it is unmapped. These are the pages beside blocks. */
static atomic_long_t bystanders;

#define SHARE_OF_MEMORY 64

static void unpin(struct pg_marker *marker)
{
	atomic_long_sub(marker->bystanders, &bystanders);
	unpin_user_page(marker->page);
}

/* A long pin would keep a file system from writing its page back. */
static int pin(struct pg_marker *marker, unsigned long address)
{
	long pinned;

	BUILD_BUG_ON(sizeof(struct perfgate_marker) > PERFGATE_MARKER_ALIGNMENT);
	if (!IS_ALIGNED(address, PERFGATE_MARKER_ALIGNMENT) ||
	    !access_ok((void __user *)address, sizeof(struct perfgate_marker)))
		return -EFAULT;
	pinned = pin_user_pages_fast(address & PAGE_MASK, 1, FOLL_WRITE | FOLL_LONGTERM,
				     &marker->page);
	if (pinned != 1)
		return pinned == -ENOMEM ? -ENOMEM : -EFAULT;
	marker->bystanders = compound_nr(compound_head(marker->page)) - 1;
	if ((marker->bystanders && atomic_long_add_return(marker->bystanders, &bystanders) >
					   totalram_pages() / SHARE_OF_MEMORY) ||
	    !PageAnon(marker->page)) {
		unpin(marker);
		return -EFAULT;
	}
	marker->block = page_address(marker->page) + offset_in_page(address);
	marker->address = address;
	memcpy(marker->inherited, marker->block->name,
	       pg_slots_in_use(READ_ONCE(marker->block->state)) * sizeof(u64));
	return 0;
}

/* For the current task, with the block at @address, or none for 0. Its path is empty. */
struct pg_marker *pg_marker_create(unsigned long address)
{
	struct pg_marker *marker = kmem_cache_alloc(cache, GFP_KERNEL | __GFP_NOWARN);
	int err;

	if (!marker)
		return ERR_PTR(-ENOMEM);
	memset(marker, 0, offsetof(struct pg_marker, base));
	err = address ? pin(marker, address) : 0;
	if (err) {
		kmem_cache_free(cache, marker);
		return ERR_PTR(err);
	}
	marker->exec_id = current->self_exec_id;
	marker->cred = get_current_cred();
	refcount_set(&marker->refs, 1);
	return marker;
}

/* For one that nobody else can reach. */
void pg_marker_discard(struct pg_marker *marker)
{
	if (marker->has_timer)
		hrtimer_cancel(&marker->timer);
	if (marker->block)
		unpin(marker);
	put_cred(marker->cred);
	kmem_cache_free(cache, marker);
}

static void free_marker(struct rcu_head *head)
{
	pg_marker_discard(container_of(head, struct pg_marker, rcu));
}

void pg_marker_put(struct pg_marker *marker)
{
	if (marker && refcount_dec_and_test(&marker->refs))
		call_rcu(&marker->rcu, free_marker);
}

void pg_marker_clear_block(struct pg_marker *marker)
{
	memset(marker->inherited, 0, sizeof(marker->inherited));
	memset(marker->block, 0, sizeof(*marker->block));
	marker->block->self = marker->address;
	marker->block->fast = PERFGATE_MARKER_PLAIN_SLOTS;
}

/* Whether a block that was registered earlier is still at its address. */
bool pg_marker_is_intact(const struct pg_marker *marker)
{
	return READ_ONCE(marker->block->self) == marker->address;
}

/* Under pg_tasks_lock. */
void pg_marker_set_notify(struct pg_marker *marker, u32 slots)
{
	slots = max_t(u32, slots, marker->guarded);
	WRITE_ONCE(marker->notify, slots);
	if (!marker->extent.live)
		return;
	if (marker->tallied)
		slots = PERFGATE_MARKER_SLOTS;
	if (slots > marker->told)
		WRITE_ONCE(marker->looks_left, PG_SECOND_LOOKS);
	marker->told = slots;
	WRITE_ONCE(marker->block->notify, slots);
	/* A marker that is sent the slow way finds the new value. Its loads are not ordered. */
	smp_store_release(&marker->block->fast, slots ? 0 : PERFGATE_MARKER_PLAIN_SLOTS);
}

void pg_marker_set_tallied(struct pg_marker *marker, bool tallied)
{
	WRITE_ONCE(marker->tallied, tallied);
	pg_marker_set_notify(marker, marker->notify);
}

void pg_marker_set_hears_spans(struct pg_marker *marker, bool hears)
{
	WRITE_ONCE(marker->hears_spans, hears);
	if (marker->extent.live)
		WRITE_ONCE(marker->block->hears_spans, hears ? PERFGATE_MARKER_SLOTS : 0);
}

void pg_marker_raise_notify(struct pg_marker *marker, u32 slots)
{
	if (slots > marker->notify)
		pg_marker_set_notify(marker, slots);
}

bool pg_marker_has_path(const struct pg_marker *marker, bool borrowed_too)
{
	union pg_extent extent = pg_marker_extent(marker);
	unsigned int slot;

	if (extent.levels > (borrowed_too ? 0 : extent.borrowed))
		return true;
	for (slot = extent.live ? pg_slots_in_use(READ_ONCE(marker->block->state)) : 0; slot--;) {
		if (READ_ONCE(marker->block->name[slot]))
			return true;
	}
	return false;
}

bool pg_marker_has_stray_pop(const struct pg_marker *marker)
{
	union pg_extent extent = pg_marker_extent(marker);

	return (extent.flags & PG_BASE_STRAY_POP) ||
	       (extent.live && READ_ONCE(marker->block->stray_pops));
}

int __init pg_markers_init(void)
{
	cache = kmem_cache_create("perfgate_marker", sizeof(struct pg_marker), 0, SLAB_ACCOUNT,
				  NULL);
	return cache ? 0 : -ENOMEM;
}

void pg_markers_exit(void)
{
	kmem_cache_destroy(cache);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * A path as text, in a buffer of this CPU's, and the names that are added to it from the program's memory.
 * Runs in any context, NMI too, with interrupts off. It brings no page in unless it is asked to.
 */
#include "compat/memory.h"
#include "region/text.h"

/* With interrupts off, there can still be an exception and an NMI. */
#define NESTING 3
/* Names are read in pieces, of which none crosses into a page that may lie past the name's end. */
#define PIECE 16

struct buffers {
	struct pg_path paths[NESTING];
	unsigned int used;
};

static struct buffers __percpu *buffers __ro_after_init;

/* NULL if this CPU has none left. Call pg_path_put() either way. */
struct pg_path *pg_path_get(void)
{
	unsigned int index = this_cpu_inc_return(buffers->used) - 1;

	lockdep_assert_irqs_disabled();
	barrier();
	return index < NESTING ? &this_cpu_ptr(buffers)->paths[index] : NULL;
}

void pg_path_put(void)
{
	barrier();
	this_cpu_dec(buffers->used);
}

/* Adds the name that has been put at the path's end. One directly inside itself adds no level. */
static void accept(struct pg_path *path, size_t length)
{
	char *name = path->names + path->size;

	name[length] = '\0';
	if (path->last + length + 1 == path->size &&
	    !memcmp(path->names + path->last, name, length))
		return;
	if (path->levels == PERFGATE_MAX_LEVELS) {
		path->flags |= PERFGATE_LABEL_DEEP;
		return;
	}
	path->last = path->size;
	path->size += length + 1;
	path->levels++;
}

void pg_path_add(struct pg_path *path, const char *name, size_t length)
{
	memcpy(path->names + path->size, name, length);
	accept(path, length);
}

/* Returns the name's length, which is past the limit if it was cut, or -1. */
int pg_path_peek_name(char *name, unsigned long address)
{
	int length = 0;

	while (length <= PERFGATE_MAX_NAME) {
		int size = min3(PIECE, (int)(PAGE_SIZE - offset_in_page(address + length)),
				PERFGATE_MAX_NAME + 1 - length);

		if (!pg_peek_user(name + length, (const void __user *)(address + length), size))
			return -1;
		for (; size--; length++) {
			if (!name[length])
				return length;
		}
	}
	return length;
}

void pg_path_add_from_user(struct pg_path *path, u64 address, bool readable)
{
	static const char unreadable[] = "(unreadable)";
	int length = readable ? pg_path_peek_name(path->names + path->size, address) : -1;

	if (length < 0) {
		path->flags |= PERFGATE_LABEL_UNREADABLE;
		pg_path_add(path, unreadable, strlen(unreadable));
		return;
	}
	if (length > PERFGATE_MAX_NAME)
		path->flags |= PERFGATE_LABEL_CUT;
	accept(path, min(length, PERFGATE_MAX_NAME));
}

/* Keeps the outer levels that fit into so many bytes. */
void pg_path_shorten(struct pg_path *path, size_t room)
{
	while (path->size > room) {
		for (path->size--; path->size && path->names[path->size - 1];)
			path->size--;
		path->levels--;
		path->last = U16_MAX;
		path->flags |= PERFGATE_LABEL_DEEP;
	}
}

/* Brings a name's pages in. A failure shows when the name is read. */
void pg_path_touch_name(u64 address)
{
	char name[PERFGATE_MAX_NAME + 1];
	long __maybe_unused length;

	might_sleep();
	length = strncpy_from_user(name, u64_to_user_ptr(address), sizeof(name));
}

int __init pg_paths_init(void)
{
	buffers = alloc_percpu(struct buffers);
	return buffers ? 0 : -ENOMEM;
}

void pg_paths_exit(void)
{
	free_percpu(buffers);
}

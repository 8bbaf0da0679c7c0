// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads a span, which is the program's memory: each part is copied once, and then checked.
 * Runs in any context, NMI too, with interrupts off. It never brings a page in.
 */
#include <linux/siphash.h>

#include "compat/memory.h"
#include "region/span.h"

#define PATH_FLAGS (PERFGATE_LABEL_DEEP | PERFGATE_LABEL_CUT | PERFGATE_LABEL_UNREADABLE)

struct source {
	const struct perfgate_span_data *copy; /* in the kernel, or NULL */
	unsigned long address;
};

static struct source source_of(const struct pg_marker *marker, u64 slot)
{
	/* Pairs with keep_if_entered(). */
	bool is_kept = (slot & 1) && slot == smp_load_acquire(&marker->ended_slot);

	return (struct source){ is_kept ? &marker->ended : NULL, pg_span_address(slot) };
}

static __always_inline bool fetch(void *to, struct source from, size_t offset, size_t size)
{
	if (!from.copy)
		return pg_peek_user(to, (const void __user *)(from.address + offset), size);
	/* A follower can meet half a change, which then fails the checks. */
	data_race(memcpy(to, (const char *)from.copy + offset, size));
	return true;
}

static __always_inline bool read_head(struct pg_span_head *head, struct source from)
{
	BUILD_BUG_ON(sizeof(*head) != offsetof(struct perfgate_span_data, note));
	if (!fetch(head, from, 0, sizeof(*head)) ||
	    (head->check != PERFGATE_SPAN_OPEN && head->check != PERFGATE_SPAN_ENDED))
		return false;
	if (!head->key) {
		head->begun_ns = 0;
		head->call = (struct perfgate_span_call){};
	}
	return true;
}

/* For the span in a slot of the current task's marker. Returns false if it is none. */
bool pg_span_peek(struct pg_span_head *head, const struct pg_marker *marker, u64 slot)
{
	return read_head(head, source_of(marker, slot));
}

/* It needs no secret: a program that forges one can only mix up its own paths. */
static u64 key_of(const struct pg_path *path)
{
	static const siphash_key_t known;

	return siphash(path->names, path->size, &known) ?: 1;
}

static bool read_text(struct pg_path *path, struct source from)
{
	struct {
		u16 size, flags;
	} about;
	size_t at, length;

	if (!fetch(&about, from, offsetof(struct perfgate_span_data, path_size), sizeof(about)) ||
	    about.size > PERFGATE_SPAN_PATH_BYTES ||
	    !fetch(path->names, from, offsetof(struct perfgate_span_data, path), about.size))
		return false;
	for (at = 0; at < about.size; at += length + 1) {
		length = strnlen(path->names + at, about.size - at);
		if (at + length == about.size || length > PERFGATE_MAX_NAME ||
		    path->levels++ == PERFGATE_MAX_LEVELS)
			return false;
		path->last = at;
	}
	path->size = about.size;
	path->flags = about.flags & PATH_FLAGS;
	return key_of(path) == path->span.key;
}

/* Of one that began before any profiler listened, only the name is known. */
static void make_up_text(struct pg_path *path)
{
	static const char unknown[] = "(unknown)";

	if (path->span.state & PERFGATE_MARKER_DEPTH)
		pg_path_add(path, unknown, strlen(unknown));
	if (path->span.name)
		pg_path_add_from_user(path, path->span.name, true);
}

static bool read(struct pg_path *path, struct source from, bool readable)
{
	bool valid = readable && read_head(&path->span, from);

	pg_path_clear(path);
	if (valid && path->span.key)
		valid = read_text(path, from);
	else if (valid)
		make_up_text(path);
	if (!valid) {
		pg_path_clear(path);
		pg_path_add_from_user(path, 0, false);
		path->span = (struct pg_span_head){};
	}
	path->in_span = true;
	path->span.call.levels = path->levels;
	return valid;
}

/* Makes @path that of the span in a slot. If that is none, path->span.check is 0. */
void pg_span_read(struct pg_path *path, const struct pg_marker *marker, u64 slot, bool readable)
{
	read(path, source_of(marker, slot), readable);
}

bool pg_span_read_copy(struct pg_path *path, const struct perfgate_span_data *span)
{
	return read(path, (struct source){ span }, true);
}

/* The path must fit. */
void pg_span_set_path(struct perfgate_span_data *span, const struct pg_path *path)
{
	memcpy(span->path, path->names, path->size);
	span->path_size = path->size;
	span->flags = path->flags & PATH_FLAGS;
	span->call.levels = path->levels;
	span->key = key_of(path);
}

/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds to the raw data of a sample that is on its way to a ring buffer. */
#ifndef PG_COMPAT_RAW_H
#define PG_COMPAT_RAW_H

#include <linux/nospec.h>

#include "perf.h"

/* Lives as long as the sample is being written. */
struct pg_longer_raw {
	struct perf_raw_record record;
	struct perf_raw_frag tail;
	struct perf_raw_record *old;
	u64 old_flags;
	u64 old_size;
	u64 old_dump_size;
};

static inline struct perf_raw_record *pg_sample_raw(struct perf_sample_data *data)
{
#ifdef PG_HAVE_SAMPLE_FLAGS
	if (!(data->sample_flags & PERF_SAMPLE_RAW))
		return NULL;
#endif
	return data->raw;
}

/* The word at that offset of a tracepoint's raw data, or 0. */
static inline u64 pg_sample_raw_word(struct perf_sample_data *data, u32 offset)
{
	struct perf_raw_record *raw = pg_sample_raw(data);
	u64 word = 0;

	if (raw && (u64)offset + sizeof(word) <= raw->frag.size)
		memcpy(&word, raw->frag.data + array_index_nospec(offset, raw->frag.size),
		       sizeof(word));
	return word;
}

/*
 * The kernel cuts a dump of the user's stack so that the sample's size fits 16 bits. If it has done
 * so already, for a BPF filter or another event, it must do so again once the raw data has grown.
 */
static inline void pg_sample_forget_dump(struct perf_sample_data *data)
{
#ifdef PG_HAVE_DYN_SIZE
	if (likely(!(data->sample_flags & PERF_SAMPLE_STACK_USER)))
		return;
	data->sample_flags &= ~PERF_SAMPLE_STACK_USER;
	data->dyn_size -= sizeof(u64);
	if (data->stack_user_size)
		data->dyn_size -= data->stack_user_size + sizeof(u64);
#endif
}

/*
 * Has @size bytes at @tail end the sample's raw data. The kernel would pad after them, so up to seven
 * bytes before @tail go along instead. Only BPF's output, which is never filtered, has several fragments.
 */
static inline void pg_sample_lengthen_raw(struct perf_sample_data *data,
					  struct pg_longer_raw *longer, char *tail, u32 size)
{
	struct perf_raw_record *old = pg_sample_raw(data);
	u32 sum = (old ? old->frag.size : 0) + size;
	u32 padding = -(sum + sizeof(u32)) % sizeof(u64);

	longer->tail = (struct perf_raw_frag){ .data = tail - padding, .size = size + padding };
	longer->record.frag = old ? old->frag : longer->tail;
	if (old)
		longer->record.frag.next = &longer->tail;
	longer->record.size = sum + padding;
	longer->old = old;
	data->raw = &longer->record;
#ifdef PG_HAVE_DYN_SIZE
	longer->old_size = data->dyn_size;
	longer->old_dump_size = data->stack_user_size;
	if (data->sample_flags & PERF_SAMPLE_RAW)
		data->dyn_size -= sizeof(u32) + (old ? old->size : sizeof(u32));
	data->dyn_size += sizeof(u32) + longer->record.size;
#endif
#ifdef PG_HAVE_SAMPLE_FLAGS
	longer->old_flags = data->sample_flags;
	data->sample_flags |= PERF_SAMPLE_RAW;
#endif
	pg_sample_forget_dump(data);
}

/* The same sample may go on to another profiler's event. */
static inline void pg_sample_restore_raw(struct perf_sample_data *data,
					 const struct pg_longer_raw *longer)
{
	data->raw = longer->old;
#ifdef PG_HAVE_DYN_SIZE
	data->dyn_size = longer->old_size;
	data->stack_user_size = longer->old_dump_size;
#endif
#ifdef PG_HAVE_SAMPLE_FLAGS
	data->sample_flags = longer->old_flags;
#endif
}

#endif

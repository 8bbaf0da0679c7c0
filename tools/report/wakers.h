/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_WAKERS_H
#define TOOLS_REPORT_WAKERS_H

#include <stdbool.h>
#include <stdint.h>

#include <perfgate.h>

#include "report/frames.h"

/* Who ended a wait. The texts are never NULL, and last until the exit; equal ones have one address. */
struct waker {
	uint32_t kind; /* PERFGATE_WAKER_*. Only a thread has ids and texts. */
	uint32_t flags; /* PERFGATE_WAKER_PREEMPTS and PERFGATE_WAKER_HAS_LEFT */
	uint32_t pid, tid;
	uint64_t time_ns, waited_ns; /* the end and the length of that wait */
	const char *comm;
	const char *region; /* its path, as "get > db"; empty if it had none */
	const char *stack; /* as from wait_stack(); empty but in the first, after a long wait */
};

/* The first ended a recorded wait. Each further one ended a wait of the one before it. */
struct wakers {
	size_t count; /* 0 if nothing is known */
	struct waker chain[PERFGATE_MAX_WAKERS];
};

/* Keeps the stack of a PERFGATE_CALL_WAKEUP record for the wait that it ends. */
void wakers_note_wakeup(const struct perfgate_call *wakeup, const struct frame *const *frames,
			size_t nr_frames);

/* Takes the raw data of a wait of that thread. Returns false if it is damaged. */
bool wakers_read(struct wakers *wakers, uint32_t tid, const char *raw, size_t size);

/* After the last record of a file. */
void wakers_end(void);

/* A copy without ids and times, which lasts until the exit, and is the same for equal ones. NULL for none. */
const struct wakers *wakers_kept(const struct wakers *wakers);

#endif

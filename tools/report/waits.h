/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_WAITS_H
#define TOOLS_REPORT_WAITS_H

#include "report/samples.h"
#include "util/json.h"

/* A wait's call stack as one text, without the scheduler's frames. The caller frees both results. */
char *wait_stack(const struct sample *sample);

/* Its most telling functions, on one line. */
char *wait_summary(const char *stack);

/* The functions, innermost first. */
json_t *wait_stack_json(const char *stack);

/* As "woken by worker (12) in flush, itself woken by a timer", escaped. The caller frees it. */
char *wakers_text(const struct waker *chain, size_t count);

/* The chain, as a list. */
json_t *wakers_json(const struct wakers *wakers);

/* How many of a wait's innermost functions only show how it was recorded. */
size_t wait_own_frames(const struct sample *sample);

#endif

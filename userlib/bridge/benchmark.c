// SPDX-License-Identifier: MIT
/*
 * Google Benchmark, by preloading. A benchmark's range is open while its timer runs, and the library's own
 * work for that is outside it.
 */
#include "benchmark_name.h"
#include "ranges.h"

#define STATE "_ZN9benchmark5State"
#define STRING "RK" MANGLED_STRING

/* Those that take no message ignore it. */
typedef void method(struct state *state, const void *message);

/* The round of a benchmark that this thread is running. */
static __thread struct {
	const struct state
		*state; /* NULL outside the loop, where the library pauses and resumes too */
	bool timed;
	unsigned int slot;
	uint64_t calls;
	const char *name;
} current;

static inline QUICK void resume(void)
{
	struct range *range = range_take(&current);

	current.timed = true;
	current.calls++;
	if (!range)
		return;
	if (__builtin_expect(path_depth() <= current.slot, 1)) {
		range_push(range, current.name);
		return;
	}
	/* The pause was inside a region of the benchmark's own. */
	range->name = current.name;
	range->slot = current.slot;
	path_insert(range->name, range->slot);
}

static inline QUICK void pause_range(void)
{
	if (!current.timed)
		return;
	current.timed = false;
	if (range_is_innermost(&current))
		range_pop();
	else
		range_end_slowly(&current, NULL, false);
}

static void end_round(void)
{
	pause_range();
	current.state = NULL;
}

static void start(struct state *state, const void *message, method *original)
{
	end_round();
	if (!binding_is_chosen(FAMILY_BENCHMARK)) {
		original(state, message);
		return;
	}
	current.name = benchmark_name(state);
	current.calls = 0;
	/* Until it has a block, a thread has the path of its maker, which may leave the barrier first. */
	perfgate_registered_();
	current.slot = path_depth();
	original(state, message);
	if (!state->iterations_left)
		return;
	current.state = state;
	resume();
}

static void finish(struct state *state, const void *message, method *original)
{
	bool was_running = current.state == state;

	end_round();
	original(state, message);
	if (was_running)
		note_iterations(current.name, current.calls,
				state->max_iterations + state->batch_leftover);
}

static inline QUICK void pause_timing(struct state *state, const void *message, method *original)
{
	pause_range();
	original(state, message);
}

static inline QUICK void resume_timing(struct state *state, const void *message, method *original)
{
	original(state, message);
	if (current.state == state && !current.timed)
		resume();
}

/* The loop is then left by a break, so the round has calls whose iterations nobody knows. */
static void skip(struct state *state, const void *message, method *original)
{
	bool was_running = current.state == state;

	end_round();
	if (was_running)
		note_iterations(current.name, 0, 0);
	original(state, message);
}

#define STAND_BEFORE(name, mangled, handler)                               \
	EXPORT method name __asm__(STATE mangled);                         \
	void name(struct state *state, const void *message)                \
	{                                                                  \
		static struct original real = { .symbol = STATE mangled }; \
		handler(state, message, binding_original(&real));          \
	}

STAND_BEFORE(on_start, "16StartKeepRunningEv", start)
STAND_BEFORE(on_finish, "17FinishKeepRunningEv", finish)
STAND_BEFORE(on_pause, "11PauseTimingEv", pause_timing)
STAND_BEFORE(on_resume, "12ResumeTimingEv", resume_timing)
STAND_BEFORE(on_old_error, "13SkipWithErrorEPKc", skip)
STAND_BEFORE(on_error, "13SkipWithErrorE" STRING, skip)
STAND_BEFORE(on_message, "15SkipWithMessageE" STRING, skip)

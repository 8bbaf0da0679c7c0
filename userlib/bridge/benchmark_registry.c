// SPDX-License-Identifier: MIT
/* Notes the benchmarks that a program registers, and which of them each State is made for. */
#include <stdlib.h>

#include "benchmark_registry.h"
#include "binding.h"

#define REGISTER "_ZN9benchmark8internal25RegisterBenchmarkInternalE"
#define CLEAR "_ZN9benchmark25ClearRegisteredBenchmarksEv"
#define CONSTRUCTOR "_ZN9benchmark5StateC1E"
#define PARAMETERS(internal)                                                         \
	"lRKSt6vectorIlSaIlEEiiPNS_8internal11ThreadTimerEPN" internal "13ThreadMan" \
	"agerEPN" internal "23PerfCountersMeasurementE"

/* They are registered before any runs, and by one thread. */
static const struct benchmark **registered;
static size_t registered_count;

static __thread struct instance latest;

const struct benchmark *benchmark_registered(size_t index)
{
	return index < registered_count ? registered[index] : NULL;
}

struct instance benchmark_latest_instance(void)
{
	return latest;
}

/* The argument is a pointer, or the address of a unique_ptr. */
typedef struct benchmark *registration(void *argument);

static struct benchmark *remember(struct benchmark *benchmark)
{
	void *more = reallocarray((void *)registered, registered_count + 1, sizeof(void *));

	if (more) {
		registered = more;
		registered[registered_count++] = benchmark;
	}
	return benchmark;
}

#define REGISTRATION(name, mangled)                                                   \
	EXPORT registration name __asm__(REGISTER mangled);                           \
	struct benchmark *name(void *argument)                                        \
	{                                                                             \
		static struct original real = { .symbol = REGISTER mangled };         \
		return remember(((registration *)binding_original(&real))(argument)); \
	}

REGISTRATION(register_before_1_9_2, "PNS0_9BenchmarkE")
REGISTRATION(register_before_1_9_5, "St10unique_ptrINS0_9BenchmarkESt14default_deleteIS2_EE")
REGISTRATION(register_benchmark, "St10unique_ptrINS_9BenchmarkESt14default_deleteIS2_EE")

EXPORT void clear_benchmarks(void) __asm__(CLEAR);
void clear_benchmarks(void)
{
	static struct original original = { .symbol = CLEAR };

	registered_count = 0;
	((typeof(clear_benchmarks) *)binding_original(&original))();
}

/* The arguments are a reference to one of the benchmark's own lists. */
static void note_instance(const char *arguments, int threads)
{
	latest = (struct instance){ .threads = threads };
	for (size_t i = 0; i < registered_count && !latest.benchmark; i++) {
		const struct vector *lists = &registered[i]->argument_lists;

		if (arguments >= lists->begin && arguments < lists->end)
			latest.benchmark = registered[i];
	}
}

#define BEFORE_1_8 CONSTRUCTOR PARAMETERS("S6_")
#define BEFORE_1_9 CONSTRUCTOR MANGLED_STRING PARAMETERS("SC_")
#define FROM_1_9 BEFORE_1_9 "PNS_15ProfilerManagerE"

EXPORT void make_state_1_7(void *state, int64_t iterations, const char *arguments, int thread,
			   int threads, void *timer, void *manager,
			   void *counters) __asm__(BEFORE_1_8);
void make_state_1_7(void *state, int64_t iterations, const char *arguments, int thread, int threads,
		    void *timer, void *manager, void *counters)
{
	static struct original original = { .symbol = BEFORE_1_8 };

	note_instance(arguments, threads);
	((typeof(make_state_1_7) *)binding_original(&original))(
		state, iterations, arguments, thread, threads, timer, manager, counters);
}

EXPORT void make_state_1_8(void *state, void *name, int64_t iterations, const char *arguments,
			   int thread, int threads, void *timer, void *manager,
			   void *counters) __asm__(BEFORE_1_9);
void make_state_1_8(void *state, void *name, int64_t iterations, const char *arguments, int thread,
		    int threads, void *timer, void *manager, void *counters)
{
	static struct original original = { .symbol = BEFORE_1_9 };

	note_instance(arguments, threads);
	((typeof(make_state_1_8) *)binding_original(&original))(
		state, name, iterations, arguments, thread, threads, timer, manager, counters);
}

EXPORT void make_state(void *state, void *name, int64_t iterations, const char *arguments,
		       int thread, int threads, void *timer, void *manager, void *counters,
		       void *profiler) __asm__(FROM_1_9);
void make_state(void *state, void *name, int64_t iterations, const char *arguments, int thread,
		int threads, void *timer, void *manager, void *counters, void *profiler)
{
	static struct original original = { .symbol = FROM_1_9 };

	note_instance(arguments, threads);
	((typeof(make_state) *)binding_original(&original))(state, name, iterations, arguments,
							    thread, threads, timer, manager,
							    counters, profiler);
}

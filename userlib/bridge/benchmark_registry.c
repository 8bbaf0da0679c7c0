// SPDX-License-Identifier: MIT
/* Notes the benchmarks that a program registers, and which of them each State is made for. */
#include <stdlib.h>

#include "benchmark_registry.h"
#include "binding.h"

/* Signatures have changed. Each number is the release from which one holds. */
#define REGISTER_1_7 "_ZN9benchmark8internal25RegisterBenchmarkInternalEPNS0_9BenchmarkE"
#define REGISTER_1_9_2 \
	"_ZN9benchmark8internal25RegisterBenchmarkInternalESt10unique_ptrINS0_9BenchmarkESt14default_deleteIS2_EE"
#define REGISTER_1_9_5 \
	"_ZN9benchmark8internal25RegisterBenchmarkInternalESt10unique_ptrINS_9BenchmarkESt14default_deleteIS2_EE"
#define CLEAR "_ZN9benchmark25ClearRegisteredBenchmarksEv"
#define STATE_1_7 \
	"_ZN9benchmark5StateC1ElRKSt6vectorIlSaIlEEiiPNS_8internal11ThreadTimerEPNS6_13ThreadManagerEPNS6_23PerfCountersMeasurementE"
#define STATE_1_8 \
	"_ZN9benchmark5StateC1ENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEElRKSt6vectorIlSaIlEEiiPNS_8internal11ThreadTimerEPNSC_13ThreadManagerEPNSC_23PerfCountersMeasurementE"
#define STATE_1_9 STATE_1_8 "PNS_15ProfilerManagerE"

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
static struct benchmark *remember(struct original *original, void *argument)
{
	struct benchmark *(*enter)(void *argument) = binding_original(original);
	struct benchmark *benchmark = enter(argument);
	void *more = reallocarray((void *)registered, registered_count + 1, sizeof(void *));

	if (more) {
		registered = more;
		registered[registered_count++] = benchmark;
	}
	return benchmark;
}

EXPORT struct benchmark *register_1_7(void *argument) __asm__(REGISTER_1_7);
struct benchmark *register_1_7(void *argument)
{
	static struct original original = { .symbol = REGISTER_1_7 };

	return remember(&original, argument);
}

EXPORT struct benchmark *register_1_9_2(void *argument) __asm__(REGISTER_1_9_2);
struct benchmark *register_1_9_2(void *argument)
{
	static struct original original = { .symbol = REGISTER_1_9_2 };

	return remember(&original, argument);
}

EXPORT struct benchmark *register_1_9_5(void *argument) __asm__(REGISTER_1_9_5);
struct benchmark *register_1_9_5(void *argument)
{
	static struct original original = { .symbol = REGISTER_1_9_5 };

	return remember(&original, argument);
}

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

EXPORT void make_state_1_7(void *state, int64_t iterations, const char *arguments, int thread,
			   int threads, void *timer, void *manager,
			   void *counters) __asm__(STATE_1_7);
void make_state_1_7(void *state, int64_t iterations, const char *arguments, int thread, int threads,
		    void *timer, void *manager, void *counters)
{
	static struct original original = { .symbol = STATE_1_7 };

	note_instance(arguments, threads);
	((typeof(make_state_1_7) *)binding_original(&original))(
		state, iterations, arguments, thread, threads, timer, manager, counters);
}

EXPORT void make_state_1_8(void *state, void *name, int64_t iterations, const char *arguments,
			   int thread, int threads, void *timer, void *manager,
			   void *counters) __asm__(STATE_1_8);
void make_state_1_8(void *state, void *name, int64_t iterations, const char *arguments, int thread,
		    int threads, void *timer, void *manager, void *counters)
{
	static struct original original = { .symbol = STATE_1_8 };

	note_instance(arguments, threads);
	((typeof(make_state_1_8) *)binding_original(&original))(
		state, name, iterations, arguments, thread, threads, timer, manager, counters);
}

EXPORT void make_state_1_9(void *state, void *name, int64_t iterations, const char *arguments,
			   int thread, int threads, void *timer, void *manager, void *counters,
			   void *profiler) __asm__(STATE_1_9);
void make_state_1_9(void *state, void *name, int64_t iterations, const char *arguments, int thread,
		    int threads, void *timer, void *manager, void *counters, void *profiler)
{
	static struct original original = { .symbol = STATE_1_9 };

	note_instance(arguments, threads);
	((typeof(make_state_1_9) *)binding_original(&original))(state, name, iterations, arguments,
								thread, threads, timer, manager,
								counters, profiler);
}

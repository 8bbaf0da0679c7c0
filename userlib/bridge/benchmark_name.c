// SPDX-License-Identifier: MIT
/*
 * Finds the name of the benchmark that a State runs. From 1.8 the State has it. Before that it is in the
 * registered Benchmark whose arguments the State was made from; fixtures and lambdas have one too.
 * The layouts are those of the public header with libstdc++. No pointer in them is trusted.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "benchmark_name.h"
#include "binding.h"
#include "notes.h"

#define REGISTER "_ZN9benchmark8internal25RegisterBenchmarkInternalEPNS0_9BenchmarkE"
#define CLEAR "_ZN9benchmark25ClearRegisteredBenchmarksEv"
#define OLD_CONSTRUCTOR                                                                            \
	"_ZN9benchmark5StateC1ElRKSt6vectorIlSaIlEEiiPNS_8internal11ThreadTimerEPNS6_13ThreadMana" \
	"gerEPNS6_23PerfCountersMeasurementE"
/* It came in the same release as the State's name. */
#define SKIP_WITH_MESSAGE                                                                          \
	"_ZN9benchmark5State15SkipWithMessageERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIc" \
	"EEE"

#define MOST_ARGUMENTS 32

struct string {
	const char *text;
	size_t length;
	char room[16];
};

struct named_state {
	struct state start;
	int64_t complexity;
	void *counters[6];
	struct string name;
	int thread, threads;
};

struct old_benchmark {
	void *methods;
	struct string name;
	int aggregation;
	struct vector argument_names, argument_lists;
};

/* They are registered before any runs, and by one thread. */
static const struct old_benchmark **registered;
static size_t registered_count;

static __thread const struct old_benchmark *latest;
static __thread int latest_threads;

EXPORT void *register_benchmark(void *benchmark) __asm__(REGISTER);
void *register_benchmark(void *benchmark)
{
	static struct original original = { .symbol = REGISTER };
	void *more = reallocarray((void *)registered, registered_count + 1, sizeof(void *));

	if (more) {
		registered = more;
		registered[registered_count++] = benchmark;
	}
	return ((typeof(register_benchmark) *)binding_original(&original))(benchmark);
}

EXPORT void clear_benchmarks(void) __asm__(CLEAR);
void clear_benchmarks(void)
{
	static struct original original = { .symbol = CLEAR };

	registered_count = 0;
	((typeof(clear_benchmarks) *)binding_original(&original))();
}

EXPORT void make_state(void *state, int64_t iterations, const char *arguments, int thread,
		       int threads, void *timer, void *manager,
		       void *counters) __asm__(OLD_CONSTRUCTOR);
void make_state(void *state, int64_t iterations, const char *arguments, int thread, int threads,
		void *timer, void *manager, void *counters)
{
	static struct original original = { .symbol = OLD_CONSTRUCTOR };

	latest = NULL;
	latest_threads = threads;
	for (size_t i = 0; i < registered_count && !latest; i++) {
		const struct vector *lists = &registered[i]->argument_lists;

		if (arguments >= lists->begin && arguments < lists->end)
			latest = registered[i];
	}
	((typeof(make_state) *)binding_original(&original))(state, iterations, arguments, thread,
							    threads, timer, manager, counters);
}

static bool peek(void *to, const void *from, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)from, size };

	return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static bool read_name(char *text, size_t size, const struct string *name)
{
	size_t length = name->length < size ? name->length : size - 1;

	text[length] = '\0';
	return length && peek(text, name->text, length) && strlen(text) == length;
}

static void append(char *text, size_t size, const char *label, long long number)
{
	size_t length = strlen(text);

	snprintf(text + length, size - length, "/%s%lld", label, number);
}

static bool find_name(char *text, size_t size, const struct state *state)
{
	static _Atomic bool has_names;
	const struct named_state *named = (const struct named_state *)state;
	size_t bytes = state->arguments.end - state->arguments.begin;
	int64_t arguments[MOST_ARGUMENTS];
	int threads;

	if (!latest && !has_names)
		has_names = binding_find(SKIP_WITH_MESSAGE);
	bytes = bytes < sizeof(arguments) ? bytes : sizeof(arguments);
	if (!(latest || has_names) ||
	    !read_name(text, size, latest ? &latest->name : &named->name) ||
	    !peek(arguments, state->arguments.begin, bytes))
		return false;
	for (size_t i = 0; i < bytes / sizeof(*arguments); i++)
		append(text, size, "", arguments[i]);
	threads = latest ? latest_threads : named->threads;
	if (threads > 1)
		append(text, size, "threads:", threads);
	return true;
}

void benchmark_name(char *text, size_t size, const struct state *state)
{
	int error = errno;

	if (!find_name(text, size, state)) {
		snprintf(text, size, "(benchmark)");
		note_trouble(NOTE_UNNAMED_BENCHMARK, "");
	}
	errno = error;
}

// SPDX-License-Identifier: MIT
/*
 * Gives a State the name that the library prints for it. The State has at most the function's name, and
 * the rest is in the registered Benchmark whose arguments it was made from; fixtures and lambdas have
 * one too. The layouts are those of the public header with libstdc++, from 1.6.2 on. What their pointers
 * lead to is read so that a wrong one does no harm.
 */
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "benchmark_name.h"
#include "benchmark_registry.h"
#include "binding.h"
#include "names.h"
#include "notes.h"

/* It came in 1.8, as the State's name did. */
#define SKIP_WITH_MESSAGE "_ZN9benchmark5State15SkipWithMessageERK" MANGLED_STRING

struct named_state {
	struct state start;
	int64_t complexity;
	void *counters[6];
	struct string name;
	int thread, threads;
};

static bool peek(void *to, const void *from, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)from, size };

	return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static size_t bytes_in(const struct vector *vector)
{
	return vector->end - vector->begin;
}

static bool write_string(FILE *out, const struct string *string)
{
	char *text = malloc(string->length + 1);
	bool is_read = text && peek(text, string->text, string->length);

	if (is_read)
		fwrite(text, 1, string->length, out);
	free(text);
	return is_read;
}

static bool write_arguments(FILE *out, const struct benchmark *benchmark,
			    const struct vector *arguments)
{
	const struct string *names = (const struct string *)benchmark->argument_names.begin;
	size_t named = bytes_in(&benchmark->argument_names) / sizeof(*names);

	for (size_t i = 0; i < bytes_in(arguments) / sizeof(int64_t); i++) {
		struct string name = { 0 };
		int64_t value;

		fputc('/', out);
		if ((i < named && !peek(&name, names + i, sizeof(name))) ||
		    !write_string(out, &name) ||
		    !peek(&value, arguments->begin + i * sizeof(value), sizeof(value)))
			return false;
		fprintf(out, "%s%" PRId64, name.length ? ":" : "", value);
	}
	return true;
}

/* In the order of the library's BenchmarkName. */
static void write_suffixes(FILE *out, const struct benchmark *benchmark, int threads)
{
	if (benchmark->min_time >= DBL_EPSILON)
		fprintf(out, "/min_time:%.3f", benchmark->min_time);
	if (benchmark->min_warmup_time >= DBL_EPSILON)
		fprintf(out, "/min_warmup_time:%.3f", benchmark->min_warmup_time);
	if (benchmark->iterations)
		fprintf(out, "/iterations:%" PRId64, benchmark->iterations);
	if (benchmark->repetitions)
		fprintf(out, "/repeats:%d", benchmark->repetitions);
	if (benchmark->uses_process_time)
		fputs("/process_time", out);
	if (benchmark->uses_manual_time || benchmark->uses_real_time)
		fputs(benchmark->uses_manual_time ? "/manual_time" : "/real_time", out);
	if (bytes_in(&benchmark->thread_counts))
		fprintf(out, "/threads:%d", threads);
}

static const char *name_of(struct instance instance, const struct state *state)
{
	const char *name = NULL;
	char *whole = NULL;
	size_t length;
	FILE *out = open_memstream(&whole, &length);
	bool is_read;

	if (!out)
		return NULL;
	is_read = write_string(out, &instance.benchmark->name) &&
		  write_arguments(out, instance.benchmark, &state->arguments);
	write_suffixes(out, instance.benchmark, instance.threads);
	if (!fclose(out) && is_read)
		name = name_lasting(whole);
	free(whole);
	return name;
}

/* The State is the library's own, so its pointers are good. */
static bool has_bytes(const void *doubtful, const void *bytes, size_t size)
{
	char *copy = malloc(size + 1);
	bool same = copy && peek(copy, doubtful, size) && (!size || !memcmp(copy, bytes, size));

	free(copy);
	return same;
}

static bool has_arguments(const struct benchmark *benchmark, const struct vector *wanted)
{
	const struct vector *lists = &benchmark->argument_lists;
	struct vector list;

	for (const char *at = lists->begin; at < lists->end && peek(&list, at, sizeof(list));
	     at += sizeof(list)) {
		if (bytes_in(&list) == bytes_in(wanted) &&
		    has_bytes(list.begin, wanted->begin, bytes_in(wanted)))
			return true;
	}
	return false;
}

static bool has_threads(const struct benchmark *benchmark, int wanted)
{
	const struct vector *counts = &benchmark->thread_counts;
	int count;

	for (const char *at = counts->begin; at < counts->end && peek(&count, at, sizeof(count));
	     at += sizeof(count)) {
		if (count == wanted)
			return true;
	}
	return !bytes_in(counts) && wanted == 1;
}

/* For a library that calls its own constructor directly. NULL if benchmarks of two names are alike. */
static const char *name_by_likeness(const struct named_state *state)
{
	const struct benchmark *benchmark;
	const char *found = NULL;

	for (size_t i = 0; (benchmark = benchmark_registered(i)); i++) {
		const char *name;

		if (benchmark->name.length != state->name.length ||
		    memcmp(benchmark->name.text, state->name.text, state->name.length) != 0 ||
		    !has_threads(benchmark, state->threads) ||
		    !has_arguments(benchmark, &state->start.arguments))
			continue;
		name = name_of((struct instance){ benchmark, state->threads }, &state->start);
		if (!name || (found && name != found))
			return NULL;
		found = name;
	}
	return found;
}

static const char *find_name(const struct state *state)
{
	static _Atomic bool has_names;
	struct instance instance = benchmark_latest_instance();

	if (instance.benchmark)
		return name_of(instance, state);
	if (!has_names)
		has_names = binding_find(SKIP_WITH_MESSAGE);
	return has_names ? name_by_likeness((const struct named_state *)state) : NULL;
}

const char *benchmark_name(const struct state *state)
{
	int error = errno;
	const char *name = find_name(state);

	errno = error;
	if (!name)
		note_trouble(NOTE_UNNAMED_BENCHMARK, "");
	return name ?: "(benchmark)";
}

// SPDX-License-Identifier: MIT
/*
 * Tasks that call, push, pop, use spans, hit probes, make marks, start threads, fork, exec and exit at random, until
 * they are killed. Some processes abuse their marker's block, or their spans, instead of using them.
 * Each writes its id into the table in the file "tids", for profilers to attach to.
 */
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <perfgate/region.h>

#include "span_abuse.h"
#include "tids.h"
#include "work.h"

#define MAX_DEPTH 3

static pid_t *tids;
static char *program;
static enum {
	NOTHING,
	BLOCK,
	SPANS
} abused;
static void *spans; /* a page, which all threads use with no lock */

static void *live(void *depth);

static void start_thread(long depth)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, live, (void *)depth))
		return;
	live((void *)MAX_DEPTH);
	pthread_join(thread, NULL);
}

static void *exec_leaf(void *unused)
{
	execlp(program, program, "leaf", NULL);
	return unused;
}

/* An exec reads this thread's path, which then changes faster than it can be read. */
static void flicker_until_end(pthread_t thread)
{
	while (!abused && pthread_tryjoin_np(thread, NULL)) {
		perfgate_span_enter(spans);
		perfgate_span_leave(spans);
	}
	if (abused)
		pthread_join(thread, NULL);
}

/* A child may end by an exec from its second thread, and may be left to outlive its maker. */
static void start_process(long depth, unsigned int *seed)
{
	unsigned int choice = rand_r(seed);
	pid_t child = fork();
	pthread_t thread;

	if (!child) {
		abused = abused ?: choice / 8 % 2 ? NOTHING : BLOCK + choice / 16 % 2;
		live((void *)depth);
		if (choice % 8 == 0 && !pthread_create(&thread, NULL, exec_leaf, NULL))
			flicker_until_end(thread);
		if (choice % 8 == 1 && !fork())
			live((void *)MAX_DEPTH);
		_exit(0);
	}
	live((void *)MAX_DEPTH);
	if (child > 0)
		waitpid(child, NULL, 0);
}

/* It may have ended, or have been begun again, while a thread is in it. */
static void use_span(const char *name, unsigned int *seed)
{
	struct perfgate_span *span = (struct perfgate_span *)spans + rand_r(seed) % ABUSED_SPANS;
	unsigned int choice = rand_r(seed) % 8;

	if (choice < 2) {
		perfgate_span_begin(span, name);
		perfgate_span_note(span, name);
	} else if (choice < 3) {
		perfgate_span_carry(span);
	} else if (choice < 5) {
		perfgate_span_enter(span);
	} else if (choice < 7) {
		perfgate_span_leave(span);
	} else {
		perfgate_span_end(span);
	}
}

static void use_marker(unsigned int *seed)
{
	static const char *const names[] = { "a", "b", "c", "" };
	struct perfgate_marker *block;

	if (abused) {
		block = register_block(NULL) ?: register_block(fresh_page(NULL, MAP_PRIVATE));
		if (block && abused == BLOCK)
			abuse(block, seed);
		for (int i = 0; block && abused == SPANS && i < 4; i++)
			abuse_span(block, spans, seed);
	} else if (rand_r(seed) % 2) {
		use_span(names[rand_r(seed) % 4], seed);
	} else if (rand_r(seed) % 2) {
		perfgate_region_push(names[rand_r(seed) % 4]);
	} else {
		perfgate_region_pop();
	}
}

/* Both get uprobes. To one that is taken for longjmp's, the argument is the jmp_buf. */
static __attribute__((noipa)) void probed_leaf(void *argument)
{
	(void)argument;
}

static __attribute__((noipa)) void probed_nest(unsigned int *seed, int levels)
{
	if (rand_r(seed) % 2)
		probed_leaf(rand_r(seed) % 8 ? (void *)&levels : seed);
	if (levels)
		probed_nest(seed, levels - 1);
	else
		use_marker(seed);
	if (rand_r(seed) % 2)
		probed_leaf(NULL);
}

static void *live(void *argument)
{
	long depth = (long)argument;
	unsigned int seed = gettid() * 2654435761U + clock();

	tids[rand_r(&seed) % (depth ? NR_TIDS : NR_TIDS / 4)] = gettid();
	for (int step = rand_r(&seed) % 40; step; step--) {
		int choice = rand_r(&seed) % 32;

		if (choice < 10)
			prctl(choice % 2 ? PR_TASK_PERF_EVENTS_ENABLE :
					   PR_TASK_PERF_EVENTS_DISABLE);
		else if (choice < 19)
			use_marker(&seed);
		else if (choice < 20)
			probed_nest(&seed, 1);
		else if (choice < 26)
			make_marks(3);
		else if (choice < 29)
			usleep(choice * 20);
		else if (depth < MAX_DEPTH && choice < 31)
			start_thread(depth + 1);
		else if (depth < MAX_DEPTH)
			start_process(depth + 1, &seed);
	}
	return NULL;
}

/* The fuzzer's triggers are soon gone, so one task hits the probes far more often than the others. */
static void hit_probes(void)
{
	for (unsigned int seed = getpid();; usleep(2000)) {
		tids[PROBED_TID] = gettid();
		probed_nest(&seed,
			    rand_r(&seed) % 32 ? rand_r(&seed) % 3 : PERFGATE_MAX_LEVELS + 4);
		make_marks(1);
		if (rand_r(&seed) % 64 == 0)
			start_process(MAX_DEPTH, &seed);
	}
}

int main(int argc, char **argv)
{
	program = argv[0];
	tids = map_tids();
	spans = fresh_page(NULL, MAP_PRIVATE);
	if (argc > 1 && !strcmp(argv[1], "probes"))
		hit_probes();
	if (argc > 1)
		return live((void *)MAX_DEPTH) != NULL;
	for (;;)
		live(NULL);
}

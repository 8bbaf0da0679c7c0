/* SPDX-License-Identifier: MIT */
/*
 * Takes the steps in its arguments, with the begin() and end() of the family that includes it.
 *
 *   +Xname  -Xname   begins or ends a range, in the family's way X
 *   (name   )        pushes or pops a region of our own
 *   mN               makes N marks
 *   *N               takes the next step N times
 *   thread           takes the next step in a thread of its own
 *   edge             puts later names at the very end of their memory
 *   time X           prints the nanoseconds of a marker, as the mean of a beginning and an end
 */
#include <pthread.h>

#include <perfgate/region.h>

#include "../timing.h"
#include "../work.h"

#define BATCHES 31
#define ROUNDS 200

static void begin(char way, const char *name);
static void end(char way, const char *name);

static char *edge;

static void *take_step(void *argument)
{
	const char *word = (const char *)argument;
	char room[512];

	if (word[0] == '+' || word[0] == '-') {
		char *name = strcpy(edge ? edge - strlen(word + 2) - 1 : room, word + 2);

		(word[0] == '+' ? begin : end)(word[1], name);
		/* The families allow a name that lasts only for the call. */
		memset(name, '?', strlen(name));
		__asm__ volatile("" : : "r"(name) : "memory");
	} else if (word[0] == '(') {
		perfgate_region_push(word + 1);
	} else if (word[0] == ')') {
		perfgate_region_pop();
	} else {
		make_marks(atol(word + 1));
	}
	return NULL;
}

static void print_time(char way)
{
	double batches[BATCHES];

	for (int batch = 0; batch < BATCHES; batch++) {
		double start = now();

		for (int i = 0; i < ROUNDS; i++) {
			begin(way, "solve_pressure");
			end(way, "solve_pressure");
		}
		batches[batch] = (now() - start) / ROUNDS / 2;
	}
	print_median(batches, BATCHES);
}

static int take_steps(char **word)
{
	pthread_t thread;

	for (; *word; word++) {
		if (!strcmp(*word, "time")) {
			print_time(**++word);
		} else if (!strcmp(*word, "thread")) {
			pthread_create(&thread, NULL, take_step, *++word);
			pthread_join(thread, NULL);
		} else if (!strcmp(*word, "edge")) {
			edge = (char *)aligned_alloc(4096, 2 * 4096) + 4096;
			mprotect(edge, 4096, PROT_NONE);
		} else if (**word == '*') {
			for (int left = atoi(*word++ + 1); left; left--)
				take_step(*word);
		} else {
			take_step(*word);
		}
	}
	return 0;
}

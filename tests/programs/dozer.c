// SPDX-License-Identifier: MIT
/*
 * dozer calls|names: after a line from stdin, moves its gate some times while its followers sleep, and
 * then wakes one to make a mark, again and again. Prints how many marks had the gate open.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <perfgate/region.h>

#include "work.h"

#define FOLLOWERS 4
#define ROUNDS 500

static sem_t turns[FOLLOWERS], done;

static void *follow(void *turn)
{
	while (!sem_wait(turn)) {
		make_marks(1);
		sem_post(&done);
	}
	return NULL;
}

static void move(bool by_calls, bool open)
{
	if (by_calls)
		(open ? perfgate_region_open : perfgate_region_close)();
	else if (open)
		perfgate_region_push("region");
	else
		perfgate_region_pop();
}

int main(int argc, char **argv)
{
	bool by_calls = argc > 1 && !strcmp(argv[1], "calls"), open = false;
	pthread_t thread;
	int wanted = 0;

	dprintf(STDOUT_FILENO, "ready\n");
	getchar();
	sem_init(&done, 0, 0);
	for (int i = 0; i < FOLLOWERS; i++) {
		sem_init(&turns[i], 0, 0);
		pthread_create(&thread, NULL, follow, &turns[i]);
	}
	for (int round = 0; round < ROUNDS; round++) {
		for (int moves = rand() % 4; moves; moves--)
			move(by_calls, open = !open);
		sem_post(&turns[rand() % FOLLOWERS]);
		sem_wait(&done);
		wanted += open;
	}
	printf("%d\n", wanted);
	return 0;
}

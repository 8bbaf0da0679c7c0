// SPDX-License-Identifier: MIT
/*
 * latency SCENE [N]: regions whose calls have known lengths and causes.
 *
 *   lengths     calls of 1, 2, ... 100 times N microseconds
 *   waits       one call that waits for a lock, for a pipe and asleep
 *   function, lock, neighbour
 *               N requests, of which each hundredth is slow for that reason
 *   empty       N calls with nothing in them
 *   paths       N different names inside one region, each with a mark
 *   loop        100 calls, each of which is N rounds of two instructions
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>

#include <perfgate/region.h>

#include "timing.h"
#include "work.h"

#define MILLISECOND 1000000L
#define APART __attribute__((noipa))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t asked, ready;
static int ends[2];
static long number;

/* libc keeps no frame pointers, so its caller drops out of a call chain. Let that be one of these. */
static APART void nap(long nanoseconds)
{
	syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = nanoseconds }, NULL);
	__asm__ volatile("");
}

static APART void lock_and_unlock(void)
{
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	__asm__ volatile("");
}

static APART void read_byte(void)
{
	char byte;

	if (syscall(SYS_read, ends[0], &byte, 1) != 1)
		err(1, "read");
}

static void run_until(double end)
{
	while (now() < end)
		;
}

static void lengths(void)
{
	/* The first reading of the clock has page faults. */
	run_until(0);
	for (long i = 0; i < 100; i++) {
		PERFGATE_REGION("call");

		run_until(now() + (i * 37 % 100 + 1) * number * 1000);
	}
}

static APART void wait_for_lock(void)
{
	lock_and_unlock();
	__asm__ volatile("");
}

static APART void wait_for_pipe(void)
{
	read_byte();
	__asm__ volatile("");
}

static APART void sleep_often(void)
{
	for (int i = 0; i < 60; i++)
		nap(MILLISECOND);
}

static void *keep_waiting(void *unused)
{
	pthread_mutex_lock(&lock);
	sem_post(&ready);
	nap(600 * MILLISECOND);
	pthread_mutex_unlock(&lock);
	nap(300 * MILLISECOND);
	if (write(ends[1], "", 1) != 1)
		err(1, "write");
	return unused;
}

static void start_other(void *(*body)(void *))
{
	pthread_t other;

	if (pipe(ends) || pthread_create(&other, NULL, body, NULL))
		errx(1, "cannot start a thread");
}

static void waits(void)
{
	prctl(PR_SET_TIMERSLACK, 1);
	start_other(keep_waiting);
	sem_wait(&ready);
	perfgate_region_push("waiting");
	wait_for_lock();
	wait_for_pipe();
	sleep_often();
	perfgate_region_pop();
	nap(100 * MILLISECOND);
}

static APART void usual_work(void)
{
	spin(100000);
}

static APART void rebuild_index(void)
{
	spin(2000000);
}

static APART void update_table(void)
{
	lock_and_unlock();
	__asm__ volatile("");
}

static void *hold_lock(void *unused)
{
	while (!sem_wait(&asked)) {
		pthread_mutex_lock(&lock);
		sem_post(&ready);
		nap(5 * MILLISECOND);
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

/* It has a marker, so that it does not follow the server into its regions. */
static void *take_cpu(void *unused)
{
	perfgate_region_push("start");
	perfgate_region_pop();
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(1, "SCHED_FIFO");
	sem_post(&ready);
	while (!sem_wait(&asked))
		run_until(now() + 5 * MILLISECOND);
	return unused;
}

static void serve(const char *cause)
{
	/* So that no request waits for the program's own pages. */
	usual_work();
	update_table();
	rebuild_index();
	perfgate_region_push("start");
	perfgate_region_pop();
	for (long i = 1; i <= number; i++) {
		bool slow = !(i % 100);

		if (slow && !strcmp(cause, "lock") && (sem_post(&asked) || sem_wait(&ready)))
			err(1, "semaphore");
		perfgate_region_push("request");
		usual_work();
		perfgate_region_push("store");
		update_table();
		if (slow && !strcmp(cause, "function"))
			rebuild_index();
		perfgate_region_pop();
		if (slow && !strcmp(cause, "neighbour"))
			sem_post(&asked);
		perfgate_region_pop();
	}
}

static void serve_beside_neighbour(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(0, &one);
	sched_setaffinity(0, sizeof(one), &one);
	start_other(take_cpu);
	sem_wait(&ready);
	serve("neighbour");
}

static void empty(void)
{
	for (long i = 0; i < number; i++) {
		perfgate_region_push("empty");
		perfgate_region_pop();
	}
}

static void paths(void)
{
	PERFGATE_REGION("outer");
	char name[32];

	for (long i = 0; i < number; i++) {
		snprintf(name, sizeof(name), "%ld", i);
		perfgate_region_push(name);
		make_marks(1);
		perfgate_region_pop();
	}
}

static void loop(void)
{
	PERFGATE_REGION("outer");

	for (int i = 0; i < 100; i++) {
		PERFGATE_REGION("loop");

		count_down(number);
	}
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	number = argc > 2 ? atol(argv[2]) : 0;
	sem_init(&asked, 0, 0);
	sem_init(&ready, 0, 0);
	if (!strcmp(scene, "lock"))
		start_other(hold_lock);
	if (!strcmp(scene, "lengths"))
		lengths();
	else if (!strcmp(scene, "waits"))
		waits();
	else if (!strcmp(scene, "neighbour"))
		serve_beside_neighbour();
	else if (!strcmp(scene, "empty"))
		empty();
	else if (!strcmp(scene, "paths"))
		paths();
	else if (!strcmp(scene, "loop"))
		loop();
	else
		serve(scene);
	return 0;
}

// SPDX-License-Identifier: MIT
/*
 * Threads with no markers that work while regions are open.
 *
 *   loop     "login" hands 20 marks to a pool, which makes them while the loop is in "ping"; 5 times
 *   sibling  a second thread's "request" makes 10 marks, and the main thread's pool 30; 5 times
 *   team     an OpenMP team of four, made first, makes 25 marks each in "a", and 50 in "b"
 *   busy N   a thread makes N short regions while the main one spins; prints how often it blocked
 *   handle   as sibling, with a function in place of the region, which also starts a thread for 7 marks
 *   child    a process is forked in one function, and calls another after that has returned
 */
#include <perfgate/region.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "work.h"

#define ROUNDS 5

static sem_t go, done;
static atomic_int has_ended;

static void *serve(void *marks)
{
	sem_post(&done);
	while (!sem_wait(&go)) {
		make_marks((long)marks);
		sem_post(&done);
	}
	return NULL;
}

static void start_pool(long marks)
{
	pthread_t thread;

	pthread_create(&thread, NULL, serve, (void *)marks);
	sem_wait(&done);
}

static void use_pool(void)
{
	sem_post(&go);
	sem_wait(&done);
}

static void run_thread(void *(*routine)(void *), long argument)
{
	pthread_t thread;

	pthread_create(&thread, NULL, routine, (void *)argument);
	pthread_join(thread, NULL);
}

static void loop(void)
{
	start_pool(20);
	for (int i = 0; i < ROUNDS; i++) {
		perfgate_region_push("login");
		make_marks(2);
		perfgate_region_pop();
		perfgate_region_push("ping");
		make_marks(1);
		use_pool();
		perfgate_region_pop();
	}
	use_pool();
}

static void *request(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		PERFGATE_REGION("request");

		make_marks(10);
		use_pool();
	}
	use_pool();
	return unused;
}

static void *help(void *marks)
{
	make_marks((long)marks);
	return NULL;
}

__attribute__((noipa)) void handle(void)
{
	make_marks(10);
	use_pool();
	run_thread(help, 7);
}

__attribute__((noipa)) void work(void)
{
	make_marks(2);
}

/* The child never returns. Once its parent has, it makes 100 marks and calls work(). */
__attribute__((noipa)) void start_child(int channel[2])
{
	char byte = 0;

	if (!fork()) {
		make_marks(1);
		if (write(channel[1], &byte, 1) == 1 && read(channel[1], &byte, 1) == 1)
			make_marks(100);
		work();
		_exit(0);
	}
	if (read(channel[0], &byte, 1) != 1)
		_exit(1);
}

static void child(void)
{
	int channel[2];

	socketpair(AF_UNIX, SOCK_STREAM, 0, channel);
	start_child(channel);
	if (write(channel[0], "", 1) == 1)
		wait(NULL);
}

static void in_team(long marks)
{
#pragma omp parallel num_threads(4)
	make_marks(marks);
}

static void team(void)
{
	in_team(100);
	perfgate_region_push("a");
	in_team(25);
	perfgate_region_push("b");
	in_team(50);
	perfgate_region_pop();
	perfgate_region_pop();
	in_team(100);
}

static void *rush(void *count)
{
	struct rusage usage;

	for (long i = 0; i < (long)count; i++) {
		PERFGATE_REGION("short");

		count_down(2000);
	}
	getrusage(RUSAGE_THREAD, &usage);
	printf("%ld\n", usage.ru_nvcsw);
	has_ended = 1;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	sem_init(&go, 0, 0);
	sem_init(&done, 0, 0);
	if (!strcmp(argv[1], "loop")) {
		loop();
	} else if (!strcmp(argv[1], "sibling")) {
		start_pool(30);
		run_thread(request, 0);
	} else if (!strcmp(argv[1], "handle")) {
		start_pool(30);
		for (int i = 0; i < ROUNDS; i++)
			handle();
		use_pool();
	} else if (!strcmp(argv[1], "child")) {
		child();
	} else if (!strcmp(argv[1], "team")) {
		team();
	} else if (argc > 2) {
		pthread_create(&thread, NULL, rush, (void *)atol(argv[2]));
		while (!has_ended)
			;
		pthread_join(thread, NULL);
	}
}

// SPDX-License-Identifier: MIT
/*
 * A server whose region "main" lasts for its whole life. Each word is a step:
 *   qN   N quick requests           tMS  quick requests for so long
 *   cMS  a request that computes    sMS  one that sleeps     lMS  one that waits for a lock
 *   h    one that reads a line      a    a span that is open while a line is read
 *   v    the same, with the thread in it
 *   w    reads a line outside any request      k  kills itself in a request, after a line
 *   mN   maps and unmaps code N times          e    exits in a request, after a line
 *   bMS  starts a thread whose region "blocked" ends after so long
 *   fMS  forks in "spawn", and leaves that half way through the child's "job"
 *   nN   a chain of N threads, each started by the last, whose end reads a line, maps and computes
 *   rMS  a region "batch" of quick requests
 * Before it reads a line, it prints "waiting".
 */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <perfgate/region.h>

#include "timing.h"

#define APART __attribute__((noinline, noclone))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t is_held;

static APART void work(long rounds)
{
	while (rounds--)
		__asm__ volatile("");
}

static APART void crunch(long ms)
{
	for (double end = now() + ms * 1e6; now() < end;) {
		for (int i = 0; i < 100000; i++)
			__asm__ volatile("");
	}
}

static APART void nap(long ms)
{
	usleep(ms * 1000);
	work(0);
}

static void *hold_lock(void *ms)
{
	pthread_mutex_lock(&lock);
	pthread_barrier_wait(&is_held);
	pthread_barrier_wait(&is_held);
	usleep((long)ms * 1000);
	pthread_mutex_unlock(&lock);
	return NULL;
}

static APART void take_lock(void)
{
	pthread_barrier_wait(&is_held);
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
}

static APART void read_line(void)
{
	char byte;

	puts("waiting");
	fflush(stdout);
	while (read(0, &byte, 1) == 1 && byte != '\n')
		;
}

static APART void serve(char kind, long ms)
{
	PERFGATE_REGION("request");

	perfgate_region_push("parse");
	work(200);
	perfgate_region_pop();
	if (kind == 'c')
		crunch(ms);
	if (kind == 's')
		nap(ms);
	if (kind == 'l')
		take_lock();
	if (kind == 'h' || kind == 'k' || kind == 'e')
		read_line();
	if (kind == 'k')
		raise(SIGKILL);
	if (kind == 'e')
		exit(0);
}

static void map_code(long times)
{
	while (times--)
		munmap(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
}

static void *block(void *ms)
{
	PERFGATE_REGION("blocked");

	nap((long)ms);
	return NULL;
}

static void spawn_job(long ms)
{
	perfgate_region_push("spawn");
	if (!fork()) {
		perfgate_region_push("job");
		nap(ms);
		perfgate_region_pop();
		_exit(0);
	}
	nap(ms / 2);
	perfgate_region_pop();
	wait(NULL);
}

static void *pass_on(void *left)
{
	pthread_t next;

	pthread_detach(pthread_self());
	if (left) {
		pthread_create(&next, NULL, pass_on, (void *)((long)left - 1));
		return NULL;
	}
	read_line();
	map_code(12000);
	serve('c', 600);
	pthread_barrier_wait(&is_held);
	return NULL;
}

static void *begin_chain(void *length)
{
	prctl(PR_SET_NAME, "chained");
	return pass_on(length);
}

static void step(char kind, long number)
{
	struct perfgate_span span;
	pthread_t holder;

	if (kind == 'q') {
		while (number--)
			serve(kind, 0);
	} else if (kind == 't') {
		for (double end = now() + number * 1e6; now() < end; usleep(200))
			serve(kind, 0);
	} else if (kind == 'l') {
		pthread_create(&holder, NULL, hold_lock, (void *)number);
		pthread_barrier_wait(&is_held);
		serve(kind, 0);
		pthread_join(holder, NULL);
	} else if (kind == 'a' || kind == 'v') {
		perfgate_span_begin(&span, "query");
		if (kind == 'v')
			perfgate_span_enter(&span);
		read_line();
		if (kind == 'v')
			perfgate_span_leave(&span);
		perfgate_span_end(&span);
	} else if (kind == 'm') {
		map_code(number);
	} else if (kind == 'b') {
		pthread_create(&holder, NULL, block, (void *)number);
	} else if (kind == 'f') {
		spawn_job(number);
	} else if (kind == 'n') {
		pthread_create(&holder, NULL, begin_chain, (void *)number);
		pthread_barrier_wait(&is_held);
	} else if (kind == 'r') {
		PERFGATE_REGION("batch");

		step('t', number);
	} else if (kind == 'w') {
		read_line();
	} else {
		serve(kind, number);
	}
}

int main(int argc, char **argv)
{
	PERFGATE_REGION("main");

	pthread_barrier_init(&is_held, NULL, 2);
	for (int i = 1; i < argc; i++)
		step(argv[i][0], atol(argv[i] + 1));
	return 0;
}

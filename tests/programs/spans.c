// SPDX-License-Identifier: MIT
/*
 * Takes the steps that its arguments name. N is one of ten spans.
 *
 *   bN:NAME  begin    cN  carry    eN  enter    lN  leave    xN  end    nN:TEXT  note
 *   uN  unmap it      gN  fill it with random bytes          +NAME  push      -  pop
 *   mK  make K marks  sK  sleep K ms   w  print a line and wait for one   E  exec the rest
 *   r( ... )  in a PERFGATE_REGION named block
 *   p( ... )  on a thread made at the start, and wait    f( ... )  in a child, and wait
 *   *K( ... )  K times       oK  begin K further spans     OK  and end them in that order
 */
#include <perfgate/region.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/wait.h>

#include "work.h"

static struct perfgate_span *spans[10];
static sem_t go, done;
static char **job;

static char **run(char **word);

static char **skip(char **word)
{
	for (int depth = 1; depth; word++)
		depth += ((*word)[strlen(*word) - 1] == '(') - (**word == ')');
	return word;
}

static void *serve(void *unused)
{
	while (!sem_wait(&go)) {
		run(job);
		sem_post(&done);
	}
	return unused;
}

static void *map(size_t size)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		    -1, 0);
}

static void begin_many(long count, int ends)
{
	struct perfgate_span *many = map(count * sizeof(*many));

	for (long i = 0; i < count; i++)
		perfgate_span_begin(&many[i], "many");
	for (long i = 0; ends && i < count; i++) {
		perfgate_span_note(&many[i], "backlog");
		perfgate_span_end(&many[i]);
	}
}

static void step(const char *word, long number)
{
	struct perfgate_span *span = spans[number % 10];

	if (*word == 'b')
		perfgate_span_begin(span, word + 3);
	else if (*word == 'c')
		perfgate_span_carry(span);
	else if (*word == 'e')
		perfgate_span_enter(span);
	else if (*word == 'l')
		perfgate_span_leave(span);
	else if (*word == 'x')
		perfgate_span_end(span);
	else if (*word == 'n')
		perfgate_span_note(span, word + 3);
	else if (*word == 'u')
		munmap(span, sizeof(*span));
	else if (*word == '+')
		perfgate_region_push(word + 1);
	else if (*word == '-')
		perfgate_region_pop();
	else if (*word == 'm')
		make_marks(number);
	else if (*word == 's')
		usleep(1000 * number);
	else if (*word == 'o' || *word == 'O')
		begin_many(number, *word == 'O');
	else if (*word == 'w' && printf("%d\n", getpid()) && !fflush(stdout))
		getchar();
	for (size_t i = 0; *word == 'g' && i < sizeof(*span); i++)
		((unsigned char *)span)[i] = rand();
}

static char **run(char **word)
{
	while (*word && **word != ')') {
		const char *now = *word++;
		long number = labs(atol(now + 1));

		if (*now == 'E') {
			*--word = "spans";
			execv("/proc/self/exe", word);
		} else if (*now == 'p') {
			job = word;
			sem_post(&go);
			sem_wait(&done);
		} else if (*now == 'f' && !fork()) {
			_exit(!run(word));
		} else if (*now == 'f') {
			wait(NULL);
		} else if (*now == 'r') {
			PERFGATE_REGION("block");
			run(word);
		} else if (*now == '*') {
			while (number--)
				run(word);
		} else {
			step(now, number);
			continue;
		}
		word = skip(word);
	}
	return word;
}

int main(int argc, char **argv)
{
	pthread_t pool;

	for (int i = 0; i < 10; i++)
		spans[i] = map(sizeof(*spans[i]));
	sem_init(&go, 0, 0);
	sem_init(&done, 0, 0);
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "p(")) {
			pthread_create(&pool, NULL, serve, NULL);
			break;
		}
	}
	run(argv + 1);
}

// SPDX-License-Identifier: MIT
/*
 * A target with functions to probe. It takes the steps on its command line.
 *
 *   mN              N marks
 *   on, off         the two calls
 *   first( ... )    take the steps inside that function; likewise second(
 *   tail( ... )     inside tail(), which jumps to second()
 *   tight( ... )    inside tight(), which calls second() with no frame of its own, then marks once
 *   thread( ... )   in a new thread, and wait for it; likewise child( for a process
 *   pool( ... )     in four threads at once
 *   try( ... )      until a `jump`, which leaves by longjmp
 *   recurse:N       N levels of recurse(), each of which marks on the way in and on the way out
 *   plugin:N        load libplain.so, and make N marks in its plain_work()
 *   fork            the child takes the remaining steps, and then the parent does
 *   exec            run this program again, with the remaining steps
 *   exit            end the process
 *   say, wait       print the process and thread ids; read a line from stdin
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include <perfgate/region.h>

#include "work.h"

#define PROBED __attribute__((noipa))
#define POOL 4

static jmp_buf escape;

static void *take_steps(void *first_step);

PROBED void first(char **steps)
{
	take_steps(steps);
	__asm__ volatile("");
}

PROBED void second(char **steps)
{
	take_steps(steps);
	__asm__ volatile("");
}

PROBED __attribute__((optimize("O2"))) void tail(char **steps)
{
	second(steps);
}

#ifdef __x86_64__
/* This leaves the stack misaligned, which only marks can bear. */
void tight(char **steps);
__asm__(".text; .globl tight; .type tight, @function; tight: call second; mov $110, %eax; syscall; ret");
#else
PROBED void tight(char **steps)
{
	second(steps);
	make_marks(1);
}
#endif

PROBED void recurse(long levels)
{
	make_marks(1);
	if (levels > 1)
		recurse(levels - 1);
	make_marks(1);
}

static void in_threads(char **steps, int count)
{
	pthread_t threads[POOL];

	for (int i = 0; i < count; i++) {
		if (pthread_create(&threads[i], NULL, take_steps, steps))
			errx(1, "cannot make a thread");
	}
	while (count--)
		pthread_join(threads[count], NULL);
}

/* Returns 0 in the child at once, and in the parent when the child has succeeded. */
static pid_t fork_and_wait(void)
{
	pid_t child = fork();
	int status;

	if (child && (waitpid(child, &status, 0) < 0 || status))
		errx(1, "the child failed");
	return child;
}

static void take_block(const char *word, char **steps)
{
	if (!strcmp(word, "first(")) {
		first(steps);
	} else if (!strcmp(word, "second(")) {
		second(steps);
	} else if (!strcmp(word, "tail(")) {
		tail(steps);
	} else if (!strcmp(word, "tight(")) {
		tight(steps);
	} else if (!strcmp(word, "thread(")) {
		in_threads(steps, 1);
	} else if (!strcmp(word, "pool(")) {
		in_threads(steps, POOL);
	} else if (!strcmp(word, "try(")) {
		if (!setjmp(escape))
			take_steps(steps);
	} else if (strcmp(word, "child(")) {
		errx(2, "unknown step: %s", word);
	} else if (!fork_and_wait()) {
		take_steps(steps);
		_exit(0);
	}
}

static void call_plugin(long marks)
{
	void *library = dlopen("libplain.so", RTLD_NOW);
	void (*work)(long count);

	if (!library)
		errx(1, "%s", dlerror());
	work = dlsym(library, "plain_work");
	work(marks);
}

static void take(char **step)
{
	long number = atol(*step + strcspn(*step, "0123456789"));
	char byte;

	if (**step == 'm') {
		make_marks(number);
	} else if (strstr(*step, "recurse:")) {
		recurse(number);
	} else if (strstr(*step, "plugin:")) {
		call_plugin(number);
	} else if (!strcmp(*step, "on")) {
		perfgate_region_open();
	} else if (!strcmp(*step, "off")) {
		perfgate_region_close();
	} else if (!strcmp(*step, "fork")) {
		fork_and_wait();
	} else if (!strcmp(*step, "exec")) {
		execv("/proc/self/exe", step);
		err(1, "exec");
	} else if (!strcmp(*step, "exit")) {
		exit(0);
	} else if (!strcmp(*step, "jump")) {
		longjmp(escape, 1);
	} else if (!strcmp(*step, "say")) {
		dprintf(STDOUT_FILENO, "%d %d\n", getpid(), gettid());
	} else if (!strcmp(*step, "wait")) {
		while (read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n')
			;
	} else {
		errx(2, "unknown step: %s", *step);
	}
}

/* Stops at the bracket that closes the block. */
static void *take_steps(void *first_step)
{
	int depth = 0;

	for (char **step = first_step; *step && depth >= 0; step++) {
		if (**step == ')')
			depth--;
		else if (strchr(*step, '(') && !depth++)
			take_block(*step, step + 1);
		else if (!depth)
			take(step);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	(void)argc;
	take_steps(argv + 1);
	return 0;
}

// SPDX-License-Identifier: MIT
/*
 * Takes the steps in its arguments, of which these hold others up to their ")". Each probe has a semaphore.
 *
 *   job( task(     between the two probes of that pair
 *   lost(          after job__start alone
 *   phases(        between the probes one and two; 5 marks then lie before three
 *   own( call(     in a region of our own, or in the function called()
 *   catch( child(  under setjmp, which "jump" returns to; in a child process
 *   clone(         in a child process that shares the memory, and has a stack of its own
 *   mN, wait       makes N marks; prints a line and reads one
 */
#define _SDT_HAS_SEMAPHORES 1
#include <sched.h>
#include <setjmp.h>
#include <stdio.h>
#include <sys/sdt.h>
#include <sys/wait.h>

#include <perfgate/region.h>

#include "../work.h"

#define SEMAPHORE(name) \
	__attribute__((section(".probes"))) volatile unsigned short shop_##name##_semaphore
#define PROBE(name)                             \
	do {                                    \
		if (shop_##name##_semaphore)    \
			STAP_PROBE(shop, name); \
	} while (0)

SEMAPHORE(job__start);
SEMAPHORE(job__done);
SEMAPHORE(task_begin);
SEMAPHORE(task_end);
SEMAPHORE(one);
SEMAPHORE(two);
SEMAPHORE(three);

static jmp_buf *handler;

static char **take_steps(char **word);

static char **skip_steps(char **word)
{
	for (int depth = 1; depth; word++)
		depth += !!strchr(*word, '(') - !strcmp(*word, ")");
	return word;
}

static __attribute__((noipa)) char **called(char **word)
{
	word = take_steps(word);
	__asm__ volatile("");
	return word;
}

static __attribute__((noipa)) void catch_jumps(char **word)
{
	jmp_buf here, *outer = handler;

	handler = &here;
	if (!setjmp(here))
		take_steps(word);
	handler = outer;
}

static int run_clone(void *word)
{
	take_steps(word);
	return 0;
}

static __attribute__((noipa)) void take_group(const char *kind, char **word)
{
	if (!strcmp(kind, "job(") || !strcmp(kind, "lost(")) {
		PROBE(job__start);
		take_steps(word);
		if (kind[0] == 'j')
			PROBE(job__done);
	} else if (!strcmp(kind, "task(")) {
		PROBE(task_begin);
		take_steps(word);
		PROBE(task_end);
	} else if (!strcmp(kind, "phases(")) {
		PROBE(one);
		take_steps(word);
		PROBE(two);
		make_marks(5);
		PROBE(three);
	} else if (!strcmp(kind, "own(")) {
		PERFGATE_REGION("own");

		take_steps(word);
	} else if (!strcmp(kind, "call(")) {
		called(word);
	} else if (!strcmp(kind, "catch(")) {
		catch_jumps(word);
	} else if (!strcmp(kind, "clone(")) {
		static _Alignas(16) char stack[1 << 16];

		waitpid(clone(run_clone, stack + sizeof(stack), CLONE_VM | SIGCHLD, word), NULL, 0);
	} else if (!fork()) {
		take_steps(word);
		_exit(0);
	} else {
		wait(NULL);
	}
}

static char **take_steps(char **word)
{
	while (*word && strcmp(*word, ")")) {
		const char *step = *word++;

		if (strchr(step, '(')) {
			take_group(step, word);
			word = skip_steps(word);
		} else if (!strcmp(step, "jump")) {
			longjmp(*handler, 1);
		} else if (!strcmp(step, "wait")) {
			printf("%d\n", shop_job__start_semaphore);
			fflush(stdout);
			getchar();
		} else {
			make_marks(atol(step + 1));
		}
	}
	return word;
}

int main(int argc, char **argv)
{
	(void)argc;
	take_steps(argv + 1);
	return 0;
}

// SPDX-License-Identifier: MIT
/*
 * A target whose threads and processes, the actors, take the steps on its command line strictly in
 * order. Actor 0 starts. When the steps run out, every process exits with status 0.
 *
 *   @N            the following steps are actor N's
 *   on, off       the two calls
 *   rawon, rawoff the same without libc's wrapper, and with garbage in the other arguments
 *   push:NAME     begin a named region
 *   pop           end it
 *   begin:N:NAME  begin span N of this process
 *   carry:N       make that a job
 *   enter:N, leave:N, done:N, note:N:TEXT   the span's other functions; done ends it
 *   flicker:N     enter and leave it for ever; an @N must come next
 *   mN            N marks; a mark is one getppid call
 *   thread:N      make actor N, a thread
 *   fork:N        make actor N, a process
 *   exec          run this program again, which ends the process's other actors
 *   exit, quit    end this thread, or its process; an @N must come next
 *   spin          from now on, stay in user mode while waiting for a turn
 *   burn:N        use N milliseconds of CPU time
 *   become:N      change to that user and group
 *   undumpable    keep this process's own user from profiling it
 *   sync          wait until perfgate has read its logs
 *   say           print the process and thread ids
 *   wait          read a line from stdin
 *   loop:N, end   repeat the steps between them; loops do not nest
 */
#include <err.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <perfgate/region.h>

#include "pace.h"
#include "work.h"

#define STAGE_FD 100
#define FINISHED (-1)
#define SPANS 64

/* Shared by all actors. Only the one whose turn it is writes. */
struct stage {
	atomic_int turn;
	int next;
	int loop_start;
	int loops_left;
	pid_t leaving;
	bool leaving_whole;
};

static struct stage *stage;
static char **words;
static struct perfgate_span spans[SPANS];

static void give_turn(int actor)
{
	stage->turn = actor;
	syscall(SYS_futex, &stage->turn, FUTEX_WAKE, INT_MAX);
}

static bool has_exited(pid_t tid, bool whole_process)
{
	char path[32], line[64];
	bool alive = false;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	file = fopen(path, "r");
	if (!file)
		return true;
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, "State:\t", 7))
			alive |= line[7] != 'Z';
		if (!strncmp(line, "Threads:\t", 9))
			alive |= whole_process && atoi(line + 9) > 1;
	}
	fclose(file);
	return !alive;
}

/* The first process ends last: before Linux 5.13, a read can count an exiting child twice. */
static void finish(void)
{
	while (wait(NULL) > 0)
		;
	_exit(0);
}

static void await_turn(int me, bool spins)
{
	int turn;

	while ((turn = stage->turn) != me) {
		if (turn == FINISHED)
			finish();
		if (!spins)
			syscall(SYS_futex, &stage->turn, FUTEX_WAIT, turn, NULL);
	}
	while (stage->leaving && !has_exited(stage->leaving, stage->leaving_whole))
		usleep(500);
	if (stage->leaving)
		let_perfgate_catch_up();
	stage->leaving = 0;
}

static void burn(long ms)
{
	clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		for (int i = 0; i < 1000000; i++)
			__asm__ volatile("");
}

static void exec_again(int me)
{
	char number[16];

	snprintf(number, sizeof(number), "%d", me);
	setenv("STEPS_ACTOR", number, 1);
	execvp(words[0], words);
	err(1, "exec");
}

static void leave(int call)
{
	stage->leaving_whole = call == SYS_exit_group;
	stage->leaving = stage->leaving_whole ? getpid() : gettid();
	give_turn(atoi(words[stage->next++] + 1));
	syscall(call, 0);
}

static void *act(void *actor);

/* Takes a step that has a number. Returns false if the word is not one. */
static bool take_numbered(const char *word)
{
	pthread_t thread;
	long n;

	if (sscanf(word, "@%ld", &n) == 1) {
		give_turn(n);
	} else if (sscanf(word, "m%ld", &n) == 1) {
		make_marks(n);
	} else if (sscanf(word, "thread:%ld", &n) == 1) {
		if (pthread_create(&thread, NULL, act, (void *)n))
			errx(1, "cannot make a thread");
	} else if (sscanf(word, "fork:%ld", &n) == 1) {
		if (!fork())
			act((void *)n);
	} else if (sscanf(word, "burn:%ld", &n) == 1) {
		burn(n);
	} else if (sscanf(word, "become:%ld", &n) == 1) {
		if (setgid(n) || setuid(n))
			err(1, "become");
	} else if (sscanf(word, "loop:%ld", &n) == 1) {
		stage->loop_start = stage->next;
		stage->loops_left = n;
	} else {
		return false;
	}
	return true;
}

static void flicker(struct perfgate_span *span)
{
	for (long round = 0;; round++) {
		perfgate_span_enter(span);
		if (round == 1000)
			give_turn(atoi(words[stage->next++] + 1));
		perfgate_span_leave(span);
	}
}

/* Returns false if the word is not about a span. */
static bool take_for_span(const char *word)
{
	const char *text = strrchr(word, ':');
	unsigned int n;
	char verb[8];

	if (sscanf(word, "%7[a-z]:%u", verb, &n) != 2 || n >= SPANS)
		return false;
	if (!strcmp(verb, "begin"))
		perfgate_span_begin(&spans[n], text + 1);
	else if (!strcmp(verb, "carry"))
		perfgate_span_carry(&spans[n]);
	else if (!strcmp(verb, "enter"))
		perfgate_span_enter(&spans[n]);
	else if (!strcmp(verb, "leave"))
		perfgate_span_leave(&spans[n]);
	else if (!strcmp(verb, "done"))
		perfgate_span_end(&spans[n]);
	else if (!strcmp(verb, "flicker"))
		flicker(&spans[n]);
	else if (!strcmp(verb, "note"))
		perfgate_span_note(&spans[n], text + 1);
	else
		return false;
	return true;
}

static void take(const char *word, int me)
{
	char byte;

	if (!strcmp(word, "on")) {
		prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0);
	} else if (!strcmp(word, "off")) {
		prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
	} else if (!strcmp(word, "rawon")) {
		syscall(SYS_prctl, PR_TASK_PERF_EVENTS_ENABLE, -1L, 0xdeadL, word, 42L);
	} else if (!strcmp(word, "rawoff")) {
		syscall(SYS_prctl, PR_TASK_PERF_EVENTS_DISABLE, word, -1L, 7L, 0xbeefL);
	} else if (!strncmp(word, "push:", strlen("push:"))) {
		perfgate_region_push(word + strlen("push:"));
	} else if (!strcmp(word, "pop")) {
		perfgate_region_pop();
	} else if (!strcmp(word, "exec")) {
		exec_again(me);
	} else if (!strcmp(word, "exit")) {
		leave(SYS_exit);
	} else if (!strcmp(word, "quit")) {
		leave(SYS_exit_group);
	} else if (!strcmp(word, "undumpable")) {
		prctl(PR_SET_DUMPABLE, 0);
	} else if (!strcmp(word, "sync")) {
		let_perfgate_catch_up();
	} else if (!strcmp(word, "say")) {
		dprintf(STDOUT_FILENO, "%d %d\n", getpid(), gettid());
	} else if (!strcmp(word, "wait")) {
		while (read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n')
			;
	} else if (!strcmp(word, "end")) {
		if (--stage->loops_left > 0)
			stage->next = stage->loop_start;
	} else if (!take_numbered(word) && !take_for_span(word)) {
		give_turn(FINISHED);
		errx(2, "unknown step: %s", word);
	}
}

static void *act(void *actor)
{
	int me = (long)actor;
	bool spins = false;

	for (;;) {
		const char *word;

		await_turn(me, spins);
		word = words[stage->next++];
		if (!word)
			give_turn(FINISHED);
		else if (!strcmp(word, "spin"))
			spins = true;
		else
			take(word, me);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	const char *actor = getenv("STEPS_ACTOR");

	(void)argc;
	words = argv;
	if (!actor &&
	    (dup2(memfd_create("stage", 0), STAGE_FD) < 0 || ftruncate(STAGE_FD, sizeof(*stage))))
		err(1, "memfd");
	stage = mmap(NULL, sizeof(*stage), PROT_READ | PROT_WRITE, MAP_SHARED, STAGE_FD, 0);
	if (stage == MAP_FAILED)
		err(1, "mmap");
	if (!actor) {
		stage->next = 1;
		prctl(PR_SET_CHILD_SUBREAPER, 1);
	}
	act((void *)(actor ? atol(actor) : 0));
}

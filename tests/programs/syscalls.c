// SPDX-License-Identifier: MIT
/*
 * Makes the system calls that it reads from stdin, one a line: a name, then its arguments. An
 * argument is a number, or @ and the hex bytes of a buffer. For each it prints the result, or the
 * negated errno, and the buffers as they are afterwards. The name peek reads a word of memory.
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_ARGUMENTS 6
#define MAX_BYTES 8192
#define PEEK (-1)
#define CALL(call) .name = #call, .number = SYS_##call

static const struct call {
	const char *name;
	long number;
} calls[] = {
	{ CALL(bpf) },	 { CALL(close) },   { CALL(dup) },	 { CALL(fcntl) },
	{ CALL(ioctl) }, { CALL(mmap) },    { CALL(munmap) },	 { CALL(openat) },
	{ CALL(prctl) }, { CALL(getppid) }, { CALL(setresuid) }, { CALL(perf_event_open) },
	{ CALL(read) },	 { CALL(write) },   { "peek", PEEK },	 { NULL, 0 },
};

static unsigned char buffers[MAX_ARGUMENTS][MAX_BYTES];

static long number_of(const char *name)
{
	for (const struct call *call = calls; call->name; call++) {
		if (!strcmp(call->name, name))
			return call->number;
	}
	errx(2, "unknown system call: %s", name);
}

static size_t decode(const char *hex, unsigned char *bytes)
{
	size_t size = 0;

	for (; hex[0] && hex[1] && size < MAX_BYTES; hex += 2)
		bytes[size++] = strtol((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	return size;
}

static void make_call(char *line)
{
	long number = number_of(strtok(line, "\n "));
	size_t sizes[MAX_ARGUMENTS] = { 0 };
	long args[MAX_ARGUMENTS] = { 0 };
	const char *word;
	long result;

	for (int i = 0; i < MAX_ARGUMENTS && (word = strtok(NULL, "\n ")); i++) {
		if (word[0] == '@')
			sizes[i] = decode(word + 1, buffers[i]);
		args[i] = sizes[i] ? (long)buffers[i] : strtoll(word, NULL, 0);
	}
	if (number == PEEK)
		result = *(volatile long *)args[0];
	else
		result = syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);
	printf("%ld", result == -1 ? -errno : result);
	for (int i = 0; i < MAX_ARGUMENTS; i++) {
		for (size_t at = 0; at < sizes[i]; at++)
			printf("%s%02x", at ? "" : " ", buffers[i][at]);
	}
	putchar('\n');
	fflush(stdout);
}

int main(void)
{
	char *line = NULL;
	size_t size;

	while (getline(&line, &size, stdin) > 1)
		make_call(line);
	free(line);
	return 0;
}

// SPDX-License-Identifier: MIT
/*
 * Writes over the memory that it shares with perfgate:
 *   scribble SEED    random bytes, once it has had regions, a span and a thread
 *   scribble rules   turns each of perfgate's rules round, and has those then
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <perfgate/region.h>

#include "../../userlib/recorder/arena.h"

static struct arena *find_arena(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	unsigned long address = 0;
	char line[256];

	while (maps && !address && fgets(line, sizeof(line), maps)) {
		if (strstr(line, "rw-s") && strstr(line, RECORDER_FILE))
			address = strtoul(line, NULL, 16);
	}
	if (!address)
		errx(1, "no memory is shared");
	fclose(maps);
	return (struct arena *)address;
}

/* It is long enough to deserve a record. */
static void *serve(void *unused)
{
	struct perfgate_span span;

	perfgate_span_begin(&span, "request");
	perfgate_span_note(&span, "note");
	perfgate_span_enter(&span);
	perfgate_region_push("job");
	usleep(2000);
	perfgate_region_pop();
	perfgate_span_leave(&span);
	perfgate_span_end(&span);
	return unused;
}

static void serve_twice(void)
{
	pthread_t thread;

	PERFGATE_REGION("outer");
	serve(NULL);
	if (pthread_create(&thread, NULL, serve, NULL) || pthread_join(thread, NULL))
		errx(1, "no thread");
}

static void turn_rules_round(struct arena *arena)
{
	arena->logs_calls ^= 1;
	arena->keeps_rows ^= 1;
	arena->starts_open ^= 1;
	arena->has_strict_paths ^= 1;
	serve_twice();
	usleep(100000);
}

static void write_at_random(struct arena *arena)
{
	size_t size;

	serve_twice();
	size = arena->used_bytes;
	for (int round = 0; round < 5; round++) {
		for (size_t i = 0; i < size / 10; i++)
			((char *)arena)[random() % size] = (char)random();
		usleep(15000);
	}
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "give a seed, or 'rules'");
	perfgate_region_push("first");
	perfgate_region_pop();
	srandom(strtoul(argv[1], NULL, 10));
	(strcmp(argv[1], "rules") ? write_at_random : turn_rules_round)(find_arena());
	_exit(0);
}

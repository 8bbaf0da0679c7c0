// SPDX-License-Identifier: MIT
/*
 * forest MARKS [STACKS]: makes that many marks, from so many different call stacks of 8 to 23 functions,
 * in 21 regions. The first stacks are the commonest, and one request in a hundred sleeps.
 */
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <perfgate/region.h>

#define MARKS_IN_A_REQUEST 50

typedef void step(uint32_t route, int depth);

static step *const steps[256];

static uint32_t next(uint32_t random)
{
	return random * 1664525 + 1013904223;
}

/* Near the root there are few ways to go, as in a real program. The barrier prevents a tail call. */
#define DEFINE(name)                                                                         \
	__attribute__((noipa)) static void name(uint32_t route, int depth)                   \
	{                                                                                    \
		if (depth < 7 + (int)(route % 16))                                           \
			steps[(depth * 37 + (route >> 24) % (1 + depth * depth / 8)) % 256]( \
				next(route) << 4 | route % 16, depth + 1);                   \
		else                                                                         \
			syscall(SYS_getppid);                                                \
		asm volatile("");                                                            \
	}
#define EACH(...) __VA_ARGS__
#define LIST(name) name,
#define VERBS(f, x) EACH(f(read_##x) f(check_##x) f(merge_##x) f(encode_##x))
#define KINDS(f, x) \
	EACH(VERBS(f, old_##x) VERBS(f, new_##x) VERBS(f, cached_##x) VERBS(f, remote_##x))
#define PARTS(f, x) \
	EACH(KINDS(f, x##_header) KINDS(f, x##_body) KINDS(f, x##_index) KINDS(f, x##_keys))
#define ALL(f) EACH(PARTS(f, table) PARTS(f, message) PARTS(f, page) PARTS(f, journal))

ALL(DEFINE)

static step *const steps[256] = { ALL(LIST) };

static void serve(long stacks)
{
	static const char *const stages[] = { "parse", "plan", "execute", "reply" };
	static const char *const tasks[] = { "scan", "join", "sort", "copy" };

	PERFGATE_REGION("request");

	for (int i = 0; i < MARKS_IN_A_REQUEST; i++) {
		uint32_t stack = random() % stacks * (random() % stacks) / stacks;
		uint32_t route = stack * 2654435761U;

		perfgate_region_push(stages[route / 16 % 7 % 4]);
		perfgate_region_push(tasks[route / 128 % 9 % 4]);
		steps[0](route, 0);
		perfgate_region_pop();
		perfgate_region_pop();
	}
	if (!(random() % 100))
		usleep(20000);
}

int main(int argc, char **argv)
{
	for (long left = atol(argv[1]); left > 0; left -= MARKS_IN_A_REQUEST)
		serve(argc > 2 ? atol(argv[2]) : 20000);
	return 0;
}

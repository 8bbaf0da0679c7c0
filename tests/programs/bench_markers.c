// SPDX-License-Identifier: MIT
/*
 * bench_markers program|block|library ROUNDS: prints the nanoseconds that a marker adds to a function, as
 * the mean of a push and a pop. That is the median over batches, which leaves out interrupts.
 * With span, it is the mean of a begin and an end, and with stay, of an enter and a leave.
 *
 * bench_markers bare|names|calls|control ROUNDS: prints those of a region of 1,000 instructions that is
 * marked in that way. That is the mean, with all that a profiler does meanwhile.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <unistd.h>

#include "timing.h"

#define NAMED(name) program_##name
#include "libbench_region.c"

#define BATCHES 31

static int control, ack;

static __attribute__((noipa)) double time_of(void (*function)(void), int rounds)
{
	double start = now();

	for (int i = 0; i < rounds; i++)
		function();
	return (now() - start) / rounds;
}

static void print_marker(void (*with)(void), void (*without)(void), int rounds)
{
	double batches[BATCHES];

	for (int batch = 0; batch < BATCHES; batch++)
		batches[batch] = (time_of(with, rounds) - time_of(without, rounds)) / 2;
	print_median(batches, BATCHES);
}

static struct perfgate_span span;

/* Two of a span's functions, so that the thread is left as it was. */
static __attribute__((noipa)) void begin_and_end(void)
{
	perfgate_span_begin(&span, "span");
	__asm__ volatile("" : : : "memory");
	perfgate_span_end(&span);
}

static __attribute__((noipa)) void enter_and_leave(void)
{
	perfgate_span_enter(&span);
	perfgate_span_leave(&span);
}

static __attribute__((noipa)) void nothing(void)
{
}

static inline __attribute__((always_inline)) void bare(void)
{
	__asm__ volatile(".rept 1000; nop; .endr" : : : "memory");
}

static void names(void)
{
	PERFGATE_REGION("region");

	bare();
}

static void calls(void)
{
	perfgate_region_open();
	bare();
	perfgate_region_close();
}

static void order(const char *text)
{
	char reply[8];

	if (write(control, text, strlen(text)) < 0 || read(ack, reply, sizeof(reply)) <= 0)
		err(1, "control");
}

static void orders(void)
{
	order("enable\n");
	bare();
	order("disable\n");
}

int main(int argc, char **argv)
{
	int rounds = argc == 3 ? atoi(argv[2]) : 0;
	void *library = dlopen("libbench_region.so", RTLD_NOW);

	if (!rounds || !library)
		errx(2, "usage: bench_markers WAY ROUNDS");
	if (!strcmp(argv[1], "program")) {
		print_marker(program_with_region, program_without, rounds);
	} else if (!strcmp(argv[1], "block")) {
		print_marker(program_with_block, program_without, rounds);
	} else if (!strcmp(argv[1], "span") || !strcmp(argv[1], "stay")) {
		print_marker(!strcmp(argv[1], "span") ? begin_and_end : enter_and_leave, nothing,
			     rounds);
	} else if (!strcmp(argv[1], "library")) {
		print_marker(dlsym(library, "library_with_region"),
			     dlsym(library, "library_without"), rounds);
	} else if (!strcmp(argv[1], "control")) {
		control = open("control", O_WRONLY);
		ack = open("ack", O_RDONLY);
		printf("%.1f\n", time_of(orders, rounds));
	} else {
		printf("%.1f\n", time_of(!strcmp(argv[1], "names") ? names :
					 !strcmp(argv[1], "calls") ? calls :
								     bare,
					 rounds));
	}
	return 0;
}

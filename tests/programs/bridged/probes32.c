// SPDX-License-Identifier: MIT
/* A 32-bit program with no C library. Its longjmp is only something to probe, and returns. */
#include <sys/sdt.h>

#define EXIT 1

static long call(long number)
{
	__asm__ volatile("int $0x80" : "+a"(number) : "b"(0) : "memory");
	return number;
}

__attribute__((noipa)) void longjmp(void *buffer, int value)
{
	(void)buffer;
	(void)value;
}

static __attribute__((noipa)) void lose_job(void *buffer)
{
	STAP_PROBE(shop, job__start);
	__asm__ volatile("" : : "D"(0));
	longjmp(buffer, 1);
	if (!buffer)
		STAP_PROBE(shop, job__done);
}

void _start(void)
{
	long buffer[8];

	lose_job(buffer);
	call(EXIT);
}

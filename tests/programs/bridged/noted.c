// SPDX-License-Identifier: MIT
/* Makes a call of the pair desk:ask for each argument, with a call of desk:look inside. Each lasts 1 ms. */
#include <stdio.h>
#include <sys/sdt.h>
#include <unistd.h>

const char *global_text;

/* On a page that nothing else reads. */
static const char untouched[1 << 18] = { [1 << 17] = 'f', 'a', 'r' };

static __attribute__((noipa)) void look(const char *text)
{
	STAP_PROBE1(desk, look__start, text);
	usleep(1000);
	STAP_PROBE(desk, look__done);
}

/* The first operand of ask__start is in memory, and look__start's is in a register. */
static __attribute__((noipa)) void ask(char *const *text)
{
	STAP_PROBE3(desk, ask__start, text[1], 7, global_text);
	__asm__ volatile("" : : : "memory");
	text[1][0] = '?';
	look(untouched + (1 << 17));
	STAP_PROBE(desk, ask__done);
}

int main(int argc, char **argv)
{
	for (int i = 0; i + 1 < argc; i++)
		ask(argv + i);
	return 0;
}

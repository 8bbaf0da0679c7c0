// SPDX-License-Identifier: MIT
/*
 * Functions that end in each way that compilers and people have. All are called eight times, with
 * 0 to 7, and each call is followed by marks that belong to none.
 */
#include <err.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "exits.h"
#include "work.h"

#define PROBED __attribute__((noipa))
#define CALLS 8

static volatile int sink;
static jmp_buf escape;
static void *builtin_escape[5];
int (*volatile callback)(int (*)(int)) = through_pointer;
const char *volatile text = "text";

static PROBED int marks(int count)
{
	make_marks(count);
	return count;
}

static PROBED __attribute__((cold)) int rarely(int count)
{
	return marks(count);
}

PROBED int tail_call(int i)
{
	return marks(i);
}

PROBED int tail_call_of_library(int i)
{
	if (absent)
		return absent();
	return i % 2 ? getppid() : 0;
}

PROBED size_t tail_call_of_ifunc(void)
{
	return strlen(text);
}

PROBED int tail_call_of_probed(int i)
{
	marks(1);
	return tail_call(i);
}

/* It has no frame, and only its table leads to its cold part. */
PROBED int table(int i)
{
	switch (i) {
	case 0:
		return sink + 3;
	case 1:
		return marks(1);
	case 2:
		return sink * 5;
	case 3:
		return rarely(10) + 1;
	case 4:
		return sink ^ 9;
	case 5:
		return sink - 7;
	case 6:
		return sink << 2;
	case 7:
		return sink / 3;
	}
	__builtin_unreachable();
}

PROBED int cold_part(int i)
{
	if (i == 3)
		return rarely(10) + sink;
	return i;
}

PROBED int computed_goto(int i)
{
	static const void *const labels[] = { &&even, &&odd };

	marks(1);
	goto *labels[i % 2];
even:
	return marks(1) + 1;
odd:
	return sink;
}

static PROBED int pong(int i)
{
	return ping(i - 1);
}

PROBED int ping(int i)
{
	return i ? pong(i) : marks(1);
}

PROBED int recursive(int i)
{
	if (i)
		sink = recursive(i - 1);
	return marks(1);
}

PROBED void jumps_out(int i)
{
	marks(1);
	if (i % 2)
		longjmp(escape, 1);
}

PROBED void jumps_within(int i)
{
	if (!setjmp(escape))
		jumps_out(i);
	marks(1);
}

PROBED void *return_address(void)
{
	return __builtin_return_address(0);
}

PROBED void never_returns(void)
{
	exit(marks(5) - 5);
}

PROBED int through_pointer(int (*function)(int))
{
	return function(0);
}

/* Like that, but all its callers can be found. */
static PROBED int dispatch(int (*function)(int), int i)
{
	return function(i);
}

PROBED void jumps_unseen(void)
{
	__builtin_longjmp(builtin_escape, 1);
}

static PROBED void catch_jump(int i)
{
	if (!setjmp(escape))
		jumps_out(i);
	else
		make_marks(1);
}

static PROBED void catch_unseen(void)
{
	if (!__builtin_setjmp(builtin_escape))
		jumps_unseen();
}

#define FUNCTION(name, code)                                                     \
	__asm__(".pushsection .text; .p2align 4; .globl " #name "; .type " #name \
		", %function; " #name ": " code "; .size " #name ", . - " #name "; .popsection")

FUNCTION(empty, "ret");

#ifdef __aarch64__
FUNCTION(conditional_tail_call, "tbnz w0, 0, tail_call; ret");
FUNCTION(loops_to_entry, "1: subs w0, w0, 1; b.pl 1b; ret");
FUNCTION(odd_instructions, "ldr w1, 1f; nop; ret; 1: .word 0");
FUNCTION(has_data, "ldr w0, 1f; nop; ret; 1: .word 0xd65f03c0");
FUNCTION(runs_on, "add w0, w0, 1");
FUNCTION(is_run_into, "b tail_call");
FUNCTION(unfit, ".inst 0xd65f0bff");
#define DATA 0xd65f03c0
#else
#ifdef __i386__
#define FIRST "%eax"
#define STACK "%esp"
#define TAIL_CALL "push %eax; call tail_call; pop %ecx; ret"
#define LOAD_DATA "call 2f; 2: pop %eax; mov 1f - 2b(%eax), %eax"
#else
#define FIRST "%edi"
#define STACK "%rsp"
#define TAIL_CALL "jmp tail_call"
#define LOAD_DATA "mov 1f(%rip), %eax"
#endif
FUNCTION(conditional_tail_call, "test $1, " FIRST "; jnz is_run_into; repz ret");
FUNCTION(loops_to_entry, "1: dec " FIRST "; jns 1b; ret");
FUNCTION(odd_instructions,
	 "lock orl $0, (" STACK "); rdsspd %ecx; test " FIRST ", " FIRST "; jns 1f;"
	 "vpternlogd $0xc3, 0xc3(" STACK "), %zmm1, %zmm2; kmovd %k1, %ecx; 1: ret");
FUNCTION(has_data, LOAD_DATA "; ret; 1: .long 0xc3c3c3c3");
FUNCTION(runs_on, "inc " FIRST);
FUNCTION(is_run_into, TAIL_CALL);
FUNCTION(unfit, "nop; .byte 0x0f, 0x04; ret");
#define DATA 0xc3c3c3c3
#endif

#define EACH(call)                                 \
	for (volatile int i = 0; i < CALLS; i++) { \
		call;                              \
		make_marks(3);                     \
	}

int main(int argc, char **argv)
{
	char *caller = return_address();

	if (argc > 1 && !strcmp(argv[1], "dispatch")) {
		EACH(dispatch(tail_call, i));
		EACH(dispatch(marks, 1));
		return 0;
	}
	if (argc > 1 && !strcmp(argv[1], "unseen")) {
		EACH(catch_unseen());
		return 0;
	}
	if (caller < __executable_start || caller > etext || has_data() != DATA)
		errx(1, "a probe has changed the program");
	EACH(empty());
	EACH(tail_call(i));
	EACH(tail_call_of_library(i));
	EACH(tail_call_of_ifunc());
	EACH(tail_call_of_probed(i));
	EACH(table(i));
	EACH(cold_part(i));
	EACH(computed_goto(i));
	EACH(ping(i));
	EACH(recursive(i));
	EACH(catch_jump(i));
	EACH(jumps_within(i));
	EACH(conditional_tail_call(i));
	EACH(loops_to_entry(50 * i));
	EACH(odd_instructions(i));
	EACH(runs_on(i));
	never_returns();
}

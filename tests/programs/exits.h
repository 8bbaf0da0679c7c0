/* SPDX-License-Identifier: MIT */
/* What exits.c has in assembly, gets from the linker, or uses before it is defined. */
#ifndef EXITS_H
#define EXITS_H

#ifdef __i386__
#define IN_REGISTER __attribute__((regparm(1)))
#else
#define IN_REGISTER
#endif

extern char __executable_start[], etext[];

IN_REGISTER void conditional_tail_call(int i);
IN_REGISTER void loops_to_entry(int i);
IN_REGISTER void odd_instructions(int i);
IN_REGISTER void runs_on(int i);
unsigned int has_data(void);
void empty(void);
#pragma weak absent
__attribute__((visibility("hidden"))) int absent(void);
int ping(int i);
int through_pointer(int (*function)(int));

#endif

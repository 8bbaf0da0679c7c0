/* SPDX-License-Identifier: MIT */
/* What the command and the library that it preloads into perf agree on. */
#ifndef USERLIB_IN_PERF_IN_PERF_H
#define USERLIB_IN_PERF_IN_PERF_H

#define IN_PERF_LIBRARY "in_perf.so"

/* The library acts only in a program that has this in its name. */
#define IN_PERF_PROGRAM "perf"

/* Variables: the library's entry in LD_PRELOAD, and one that is set if a program will read perf's numbers. */
#define IN_PERF_ENTRY "PERFGATE_IN_PERF"
#define IN_PERF_PLAIN_NUMBERS "PERFGATE_PLAIN_NUMBERS"

#endif

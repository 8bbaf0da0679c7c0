/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_JIT_H
#define TOOLS_REPORT_JIT_H

#include <stdbool.h>
#include <stdint.h>

#include "report/frames.h"

/* Reads the perf maps that a profile has kept. Returns true if they name callers only, as Python's do. */
bool jit_begin(const char *path);
void jit_end(void);

/* The function at an address that perf places in that file. NULL if perf's own name stands. */
const struct frame *jit_frame(int pid, uint64_t address, const char *file);

/* Whether jit_frame() has given it for a function in Python. */
bool jit_is_python(const struct frame *frame);

/* Whether it is the interpreter's own code, whose time belongs to the Python function around it. */
bool jit_is_interpreter(const struct frame *frame);

#endif

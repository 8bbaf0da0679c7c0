/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_COMPAT_COMPILER_H
#define PG_COMPAT_COMPILER_H

#include <linux/compiler.h>

/* Keeps a hardened kernel from zeroing a large variable whose every element is written before use. */
#ifndef __uninitialized
#if __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

#endif

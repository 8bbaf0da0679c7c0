/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_BUILD_ID_H
#define TOOLS_SIFT_BUILD_ID_H

#include "sift/bytes.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define VDSO_NAME "[vdso]"

/* As perf's header has it. The size is 0 if there is none. */
struct build_id {
	uint8_t bytes[20];
	uint8_t size, unused[3];
};

/* The name is a path, or one of the two above. */
struct build_id build_id_read(const char *name);

/* Ours, which is that of every native process. */
struct cursor vdso_image(void);

#endif

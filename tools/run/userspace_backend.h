/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_USERSPACE_BACKEND_H
#define TOOLS_RUN_USERSPACE_BACKEND_H

#include "run/backend.h"
#include "symbol/elf_file.h"

extern const struct backend userspace_backend;

/* Whether it can run these programs here, with their rights and their prctls. */
bool userspace_backend_suits(const struct elf_file *programs);

#endif

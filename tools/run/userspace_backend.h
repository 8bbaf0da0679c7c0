/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_USERSPACE_BACKEND_H
#define TOOLS_RUN_USERSPACE_BACKEND_H

#include "run/backend.h"

extern const struct backend userspace_backend;

#endif

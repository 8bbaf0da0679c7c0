/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_MODULE_BACKEND_H
#define TOOLS_RUN_MODULE_BACKEND_H

#include "run/backend.h"

extern const struct backend module_backend;

/* Why the module cannot be used, or NULL. */
const char *module_backend_obstacle(void);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_MODULE_BACKEND_H
#define TOOLS_RUN_MODULE_BACKEND_H

#include "run/backend.h"

extern const struct backend module_backend;

#endif

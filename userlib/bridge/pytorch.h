/* SPDX-License-Identifier: MIT */
#ifndef BRIDGE_PYTORCH_H
#define BRIDGE_PYTORCH_H

/* A copy of the name without the numbers that PyTorch gives each call, to free. NULL if it has none. */
char *pytorch_without_ids(const char *name);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef BRIDGE_KOKKOS_NAME_H
#define BRIDGE_KOKKOS_NAME_H

/* What a kernel is shown as: its label, or a readable form of its types. */
const char *kokkos_kernel_name(const char *name);

#endif

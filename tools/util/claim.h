/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_CLAIM_H
#define TOOLS_UTIL_CLAIM_H

/* Keeps other runs from that path until this process ends. Exits if one has it, and names the option. */
void claim_output(const char *path, const char *option);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_PAGE_H
#define TOOLS_DIFF_PAGE_H

/* The files of page/, which html.c embeds. */
extern const char comparison_style[] __attribute__((visibility("hidden")));
extern const char comparison_script[] __attribute__((visibility("hidden")));

#endif

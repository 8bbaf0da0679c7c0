/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_PAGE_H
#define TOOLS_REPORT_PAGE_H

/* The files of page/ as one text, which tools/rules.mk puts together and html.c embeds. */
extern const char page[] __attribute__((visibility("hidden")));

#endif

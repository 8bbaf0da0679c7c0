/* SPDX-License-Identifier: MIT */
/* What the library's files share. The prefix keeps these names apart in a static link. */
#ifndef PERFGATE_INTERNAL_H
#define PERFGATE_INTERNAL_H

#define PERFGATE_EXPORT __attribute__((visibility("default")))

/* Sets errno and the thread's message. Returns -1. */
int perfgate__fail(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* What an errno means for one operation. A list of them ends with a zero errno. */
struct perfgate__cause {
	int error;
	const char *text;
};

/* Fails with "cannot ACTION: CAUSE". The list may be NULL. */
int perfgate__explain(int error, const char *action, const struct perfgate__cause *causes);

int perfgate__load_module(void);

#endif

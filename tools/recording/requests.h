/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_REQUESTS_H
#define TOOLS_RECORDING_REQUESTS_H

#include <linux/seccomp.h>

/* Answers one system call that the filter has stopped. The standby can see the request. */
void requests_answer_call(int listener, struct seccomp_notif *request);

/* Answers the threads that wait in the recorder. */
void requests_answer_threads(void);

#endif

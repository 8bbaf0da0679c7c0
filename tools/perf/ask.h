/* SPDX-License-Identifier: MIT */
/* Each question runs perf once, so none belongs on the path of a plain run. */
#ifndef TOOLS_PERF_ASK_H
#define TOOLS_PERF_ASK_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include "util/words.h"

#define FIX_NO_PERF "Install perf (Debian: sudo apt install linux-perf), or set PERF to its path"
#define FIX_NO_PERF_BEHIND_SCRIPT \
	"Install it (sudo apt install linux-tools-$(uname -r)), or set PERF to any other, such as one in /usr/lib/linux-tools/"

/* $PERF, or the name to look for on PATH. */
const char *perf_path(void);

/* What perf stat did with some events. All are false if perf would not say. */
struct stat_trial {
	bool system_wide; /* without being told to */
	bool run_time; /* a metric uses duration_time or its kin */
	bool unparsed; /* some event, which may be one of its own defaults */
	bool unsupported; /* every event that it tried to open */
};

/* The words are the options that choose events. */
struct stat_trial ask_perf_to_count(const struct words *selection);

/* Whether it is Ubuntu's script, and that finds no perf for the running kernel. */
bool ask_perf_is_missing(void);

/* Whether it has no long option that begins as the word does. False too if it would not say. */
bool ask_perf_lacks_option(const char *subcommand, const char *word);

/* Whether perf record takes this option, with its value. */
bool ask_perf_accepts(const char *option);

/* The module must be loaded. */
bool ask_perf_sorts_groups(void);

/* Whether it works out the periods of an inherited :S event for each thread apart. */
bool ask_perf_tells_threads_apart(void);

/* Whether record -u means whole CPUs and a BPF filter, and not a list of the user's threads. */
bool ask_perf_filters_users(void);

/* This asks the kernel instead. Returns the errno for a dummy event on this task. */
int ask_kernel_for_event(struct perf_event_attr attr);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TRIGGER_TRIGGERS_H
#define TOOLS_TRIGGER_TRIGGERS_H

#include <perfgate.h>

#include "perf/target.h"
#include "util/words.h"

/* The values of --function, --usdt, --open-on and --close-on. */
struct trigger_options {
	struct words functions;
	struct words usdt;
	struct words open_on;
	struct words close_on;
	bool by_region; /* each function is a named region too */
};

struct inlined_function {
	const char *name;
	size_t places;
};

/* What is known of the triggers before the run. It lasts until triggers_remove(). */
struct trigger_notes {
	const char *late_trigger; /* one that fires before the task is about to leave the kernel */
	struct inlined_function *inlined;
	const struct words *matches; /* a line for each pattern of --function; may be NULL */
};

bool triggers_take_notes(const struct trigger_options *options);

/* Exits if they do, for a command that makes no profile. */
void triggers_refuse_notes(const struct trigger_options *options);

/* Looks them up, and exits if they cannot work. A process has one set of triggers. */
struct trigger_notes triggers_prepare(const struct trigger_options *options,
				      const struct target *target, bool for_counters);

/* Adds the names that the functions and pairs have as regions. */
void triggers_list_regions(struct words *names);

/* Gives the profiler's process the limit on descriptors that perfgate was started with. */
void triggers_restore_limit(void);

/* Adds them to the session. The profiler's process must exist, and not have started anything. */
void triggers_arm(struct perfgate_session *session, const struct target *target, pid_t profiler);

/* Leaves no probe behind. */
void triggers_remove(void);

#endif

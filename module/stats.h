/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_STATS_H
#define PG_STATS_H

#include <linux/atomic.h>
#include <linux/percpu.h>

#include "uapi/perfgate.h"

struct pg_event;
struct pg_session;
struct pg_task;

/* The fields here are those of struct perfgate_stats, which describes them. */
struct pg_cpu_stats {
	u64 calls;
	u64 regions;
	u64 samples_kept;
	u64 samples_dropped;
	u64 switch_ns;
	u64 awake_open_ns;
	u64 nested_regions;
	u64 abandoned_functions;
	u64 unheard_hits;
	u64 context_samples[PERFGATE_NR_CONTEXTS];
	u64 multiplexed_samples;
	u64 unscaled_samples;
};

struct pg_totals {
	u64 filtered_events;
	u64 switched_events;
	u64 trigger_events;
	u64 sideband_events;
	u64 ungated_cpu_wide;
	u64 ungated_bpf;
	u64 ungated_foreign;
	u64 ungated_limit;
	u64 ungated_group;
	u64 unfiltered_events;
	u64 unsplit_events;
	u64 untimed_cgroup_events;
};

struct pg_stats {
	struct pg_cpu_stats __percpu *cpu;
	bool idle_first_call;
	u64 before_first_call_ns;
	atomic64_t missed;
	u64 missed_before; /* by the whole module, when the session began */
	u64 missed_locks_before;

	/* Under session->mutex. The totals leave out the events that it still holds. */
	struct pg_totals totals;
	bool disarmed;

	unsigned long sources; /* see pairing.c */
	atomic64_t split_processes;

	/* Under pg_tasks_lock. */
	u64 old_tasks;
	u64 ended_open;

	/* Under session->lock. */
	bool seen_open;
	int open_tasks;
	u64 last_change_ns;
	u64 open_ns;
	u64 task_open_ns;
	u64 late_moves;
	u64 lost_regions;
	unsigned int nr_openers;
	bool more_openers;
	pid_t opener_tgids[PERFGATE_MAX_OPENERS];
	struct perfgate_opener openers[PERFGATE_MAX_OPENERS];
};

int pg_stats_init(struct pg_stats *stats);
void pg_stats_destroy(struct pg_stats *stats);

void pg_stats_first_call(struct pg_session *session, bool idle);
void pg_stats_name_opener(struct pg_session *session);
void pg_stats_count_open(struct pg_session *session, int tasks);
void pg_stats_count_switch(struct pg_session *session, u64 start);
unsigned int pg_stats_add_switched(struct pg_session *session, int events);
u64 pg_stats_calls(struct pg_session *session);
void pg_stats_tick(struct pg_session *session);

void pg_stats_miss(struct pg_session *session);
void pg_stats_lose_task(void);
void pg_stats_meet_stranger(struct pg_session *session);
void pg_stats_check_probes(struct pg_session *session);
u64 pg_stats_missed(struct pg_session *session);

#endif

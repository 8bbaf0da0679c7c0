/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_TASKS_H
#define TOOLS_RECORDING_TASKS_H

#include "recording/openmp.h"
#include "recording/rules.h"
#include "recording/ties.h"

#define NEVER UINT64_MAX

enum gate {
	GATE_UNSET,
	GATE_OPEN,
	GATE_CLOSED,
};

/* A gate's history. A sample is judged some time after it was taken. */
struct move {
	uint64_t time_ns;
	enum gate state;
};

struct process {
	size_t alive, holders;
	struct move *moves; /* in scope process */
	enum gate vote; /* the latest prctl in it */
	size_t open_threads; /* whose own latest prctl was an open */
	bool strayed; /* by census.c: a thread has closed what another had opened */
	uint32_t opener; /* by census.c: the latest thread to open */
	bool opened_by_hit; /* by census.c: that was a trigger, and not the program */
	uint64_t recorder_address; /* of its code, or 0 */
	uint64_t *spare_blocks; /* by blocks.c */
	struct start_routine *start_routines;
	bool has_path, has_others; /* by counting.c, as of its latest review */
	/* By counting.c: so many more wait, for the sake of other threads. */
	unsigned int exact_boundaries;
};

/* The times of samples, until the calls around them have ended. */
struct hits {
	uint64_t *times_ns; /* in order */
	size_t passed;
	uint64_t latest_ns; /* of those that are passed */
};

struct wait {
	struct spot spot;
	uint64_t end_ns, length_ns;
};

struct waits {
	uint64_t since_ns; /* of the present one; 0 while the thread runs */
	unsigned int kind;
	bool is_for_us;
	uint64_t queued_ns; /* the scheduler's sum at the last reading; the rest are since then */
	uint64_t preempted_ns, wakeups, long_blocks_ns;
	struct wait
		*undivided; /* long blocks in its calls, which may have ended in a wait for a CPU */
};

/* Since the task's counters were last read. */
struct running_time {
	uint64_t all_ns, among_others_ns;
	bool is_among_others; /* at the latest look */
};

/* Counters, and where their gains go. */
struct account {
	struct meter *meter;
	struct path *path;
	bool is_open;
};

/* A thread. It is kept after its exit for as long as anything can refer to it. Each part names its writer. */
struct task {
	/* tasks.c */
	uint32_t tid, pid;
	char comm[16];
	uint64_t born_ns, died_ns;
	bool is_abandoned; /* it outlived the run, and may still be running */
	struct process *process;
	struct task *maker;
	size_t holders; /* the tasks that it made, and itself until it is forgotten */
	struct tenancy *tenancies;
	struct move *moves; /* in scopes team and thread */
	enum gate call; /* its own latest prctl */
	uint64_t leads_ns; /* since when its path is its own */
	struct path *inherited; /* its path until it has a trail */
	struct path *sealed; /* the part of that which it cannot pop */
	struct trail *trail;
	struct ties ties; /* with strict paths, in place of the inherited one */
	bool is_worker; /* of an OpenMP team */
	bool is_unidentified; /* it may turn out to be one */
	/* If a thread that had marked has forked it: its exec, or NEVER. */
	uint64_t marked_until_ns;

	/* threads.c */
	struct path **snapshot; /* the levels of a maker whose boundaries perfgate passed */
	bool is_remote;

	/* blocks.c */
	uint64_t block; /* its address in the program, or 0 */
	uint32_t seen_state;

	/* sums.c: the call of (unnamed), from its open to its close */
	uint64_t opened_ns, inner_then_ns;

	/* labels.c */
	struct hits hits, unnamed_hits;
	struct log_entry *unnamed_calls;

	/* waits.c */
	struct waits waits;

	/* census.c */
	bool reopened; /* it has opened a gate that was open */
	bool is_running;
	uint64_t ran_ns;
	uint64_t sat_out_ns; /* of that, in its maker's present region */

	/* others.c */
	struct running_time running_time;

	/* counting.c */
	struct account account;
	int lacks_meter; /* the errno */
	bool has_followers;
	bool is_divided; /* its gains go by its running time, and not by its account */
	uint64_t missed_ns; /* before it had counters */
	bool ran_on; /* past its first system call, as far as an exec */
};

/* Those that have not exited; and those with them that have, and are not yet forgotten. */
extern struct task **live_tasks, **known_tasks;

/* The latest time whose events have been applied. */
extern uint64_t tasks_now_ns;

extern struct rules rules;

/* Whether any prctl has moved a gate. */
extern bool tasks_have_called;

/* The task that had this id at the time, or NULL. */
struct task *tasks_find(uint32_t tid, uint64_t time_ns);

/* The same for now, if it has not exited. */
struct task *tasks_find_live(uint32_t tid);

/* These happen now. A task with no maker begins a run. */
struct task *tasks_add(uint32_t tid, uint32_t pid, struct task *maker);
void tasks_take_id(struct task *task, uint32_t tid);
void tasks_exec(struct task *task);
void tasks_call(struct task *task, enum gate state);
void tasks_end(struct task *task);

/* Settles whether a new thread is an OpenMP worker, by the head of its robust list, which may be 0. */
void tasks_identify(struct task *task, uint64_t robust_list);

/* The same for those that have got so far, without their waiting. Returns whether it has found any. */
bool tasks_identify_new(void);

/* Comes before threads' logs are forgotten. */
void tasks_update_ties(void);

/* Frees what is needed only for times before this one. */
void tasks_forget(uint64_t time_ns);

/* The thread whose path the task has. */
struct task *task_leader(struct task *task, uint64_t time_ns);
struct spot task_own_spot(struct task *task, uint64_t time_ns);
struct path *task_path(struct task *task, uint64_t time_ns);

/* Whether it is a thread that has only the calls that it was started in. */
bool task_is_tied_thread(const struct task *task, uint64_t time_ns);
bool task_has_marked(const struct task *task, uint64_t time_ns);

/* Whether any thread of its process has a path; in scope all, of any process. */
bool task_shares_a_path(const struct task *task, uint64_t time_ns);

/* What prctls have made of the task's gate. */
enum gate task_state(const struct task *task, uint64_t time_ns);

/* Takes the task's path at that time. */
bool task_is_open(const struct task *task, const struct path *path, uint64_t time_ns);

bool threads_share_gate(void);
bool has_strict_paths(void);

#endif

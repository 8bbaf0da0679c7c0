// SPDX-License-Identifier: MIT
/* Each task's gate and path at any recent time, as docs/guide.md says that they are. */
#include <string.h>
#include <sys/param.h>

#include "recording/tasks.h"
#include "util/containers.h"

/* A thread that has no robust list by this age is none of glibc's. */
#define STARTING_NS 1000000000

/* A task's use of a thread id. The kernel uses ids again, and an exec can change one. */
struct tenancy {
	struct task *task;
	uint32_t tid;
	uint64_t since_ns;
	struct tenancy *older, *next_of_task;
};

struct task **live_tasks, **known_tasks;
uint64_t tasks_now_ns;
struct rules rules;
bool tasks_have_called;

struct task_entry {
	uint32_t key;
	struct tenancy *value;
};

static struct task_entry *tenants;
static struct task **unidentified;
static struct move *all_moves; /* in scope all */
static size_t open_votes;

bool threads_share_gate(void)
{
	return rules.scope == PERFGATE_SCOPE_PROCESS || rules.scope == PERFGATE_SCOPE_ALL;
}

bool has_strict_paths(void)
{
	return rules.flags & PERFGATE_CONFIG_STRICT_PATHS;
}

struct task *tasks_find(uint32_t tid, uint64_t time_ns)
{
	struct tenancy *tenancy = hmget(tenants, tid);

	while (tenancy && tenancy->older && tenancy->since_ns > time_ns)
		tenancy = tenancy->older;
	return tenancy ? tenancy->task : NULL;
}

struct task *tasks_find_live(uint32_t tid)
{
	struct task *task = tasks_find(tid, LATEST);

	return task && task->died_ns == NEVER && task->tid == tid ? task : NULL;
}

void tasks_take_id(struct task *task, uint32_t tid)
{
	struct tenancy *tenancy = allocated(malloc(sizeof(*tenancy)));

	*tenancy =
		(struct tenancy){ task, tid, tasks_now_ns, hmget(tenants, tid), task->tenancies };
	hmput(tenants, tid, tenancy);
	task->tenancies = tenancy;
	task->tid = task->ties.tid = tid;
}

static void give_up_ids(struct task *task)
{
	while (task->tenancies) {
		struct tenancy *own = task->tenancies, **link = &hmgetp(tenants, own->tid)->value;

		while (*link != own)
			link = &(*link)->older;
		*link = own->older;
		if (!hmget(tenants, own->tid))
			(void)hmdel(tenants, own->tid);
		task->tenancies = own->next_of_task;
		free(own);
	}
}

/* How many of the moves had been made by the time. */
static size_t moves_until(const struct move *moves, uint64_t time_ns)
{
	size_t low = 0, high = arrlenu(moves);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (moves[middle].time_ns > time_ns)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static enum gate state_at(const struct move *moves, uint64_t time_ns)
{
	size_t made = moves_until(moves, time_ns);

	return moves && made ? moves[made - 1].state : GATE_UNSET;
}

static void move(struct move **moves, enum gate state)
{
	if (state != state_at(*moves, LATEST))
		arrput(*moves, ((struct move){ tasks_now_ns, state }));
}

static void forget_moves(struct move *moves, uint64_t time_ns)
{
	size_t made = moves_until(moves, time_ns);

	if (made > 1)
		arrdeln(moves, 0, made - 1);
}

enum gate task_state(const struct task *task, uint64_t time_ns)
{
	enum gate state;

	if (rules.scope == PERFGATE_SCOPE_ALL)
		return state_at(all_moves, time_ns);
	if (rules.scope == PERFGATE_SCOPE_PROCESS)
		return state_at(task->process->moves, time_ns);
	while (!(state = state_at(task->moves, time_ns)) && task->maker &&
	       rules.scope == PERFGATE_SCOPE_TEAM)
		task = task->maker;
	return state;
}

struct task *task_leader(struct task *task, uint64_t time_ns)
{
	while (rules.scope == PERFGATE_SCOPE_TEAM && time_ns < task->leads_ns && task->maker &&
	       task->maker->process == task->process && (task->is_worker || !has_strict_paths()))
		task = task->maker;
	return task;
}

struct spot task_own_spot(struct task *task, uint64_t time_ns)
{
	bool is_tied;

	if (time_ns >= task->died_ns || time_ns < task->born_ns)
		return (struct spot){ empty_path, 0 };
	for (struct trail *trail = task->trail; trail; trail = trail->older) {
		uint64_t begun_ns = SHARED_LOAD(trail->thread->begun_ns);

		if (begun_ns && begun_ns <= time_ns)
			return ties_look_up(&task->ties, trail, time_ns);
	}
	/* A thread's first marker ends its ties, and a process's does not. */
	is_tied = task->ties.calls && (!task->leads_ns || time_ns < task->leads_ns);
	return (struct spot){ is_tied ? ties_path(&task->ties, time_ns) : task->inherited,
			      PLACE_INHERITED };
}

struct path *task_path(struct task *task, uint64_t time_ns)
{
	return task_own_spot(task_leader(task, time_ns), time_ns).path;
}

bool task_is_tied_thread(const struct task *task, uint64_t time_ns)
{
	return has_strict_paths() && time_ns < task->leads_ns;
}

bool task_has_marked(const struct task *task, uint64_t time_ns)
{
	for (const struct trail *trail = task->trail; trail; trail = trail->older) {
		uint64_t marked_ns = SHARED_LOAD(trail->thread->marked_ns);

		if (marked_ns && marked_ns <= time_ns &&
		    (!trail->is_past || time_ns < trail->past_ns))
			return true;
	}
	return time_ns < task->marked_until_ns;
}

bool task_shares_a_path(const struct task *task, uint64_t time_ns)
{
	for_each(other, known_tasks) {
		if ((rules.scope == PERFGATE_SCOPE_ALL || (*other)->process == task->process) &&
		    time_ns >= (*other)->leads_ns && task_own_spot(*other, time_ns).path->levels)
			return true;
	}
	return false;
}

bool task_is_open(const struct task *task, const struct path *path, uint64_t time_ns)
{
	enum gate state = tasks_have_called ? task_state(task, time_ns) : GATE_UNSET;

	if (rules.selected.count && !path->selected && path != unknown_path)
		return false;
	if (state || rules.start == PERFGATE_START_OPEN)
		return state != GATE_CLOSED;
	if (rules.flags & PERFGATE_CONFIG_IGNORE_NAMES)
		return false;
	return path->levels || (threads_share_gate() && task_shares_a_path(task, time_ns));
}

static void vote(struct process *process, enum gate state)
{
	open_votes += (state == GATE_OPEN) - (process->vote == GATE_OPEN);
	process->vote = state;
	if (rules.scope == PERFGATE_SCOPE_ALL && tasks_have_called)
		move(&all_moves, open_votes ? GATE_OPEN : GATE_CLOSED);
}

void tasks_call(struct task *task, enum gate state)
{
	tasks_have_called = true;
	task->process->open_threads += (state == GATE_OPEN) - (task->call == GATE_OPEN);
	task->call = state;
	vote(task->process, state);
	if (rules.scope == PERFGATE_SCOPE_PROCESS)
		move(&task->process->moves, state);
	else if (rules.scope != PERFGATE_SCOPE_ALL)
		move(&task->moves, state);
}

void tasks_identify(struct task *task, uint64_t robust_list)
{
	if (!task->is_unidentified)
		return;
	task->is_unidentified = false;
	task->is_worker = openmp_is_worker(&task->process->start_routines, task->tid, robust_list);
}

static void try_to_identify(struct task *task)
{
	uint64_t robust_list = task->is_unidentified ? openmp_robust_list(task->tid) : 0;

	if (robust_list || tasks_now_ns - task->born_ns > STARTING_NS || task->trail)
		tasks_identify(task, robust_list);
}

static void release(struct task *task);

bool tasks_identify_new(void)
{
	bool has_found = false;

	for (ptrdiff_t i = arrlen(unidentified); i--;) {
		struct task *task = unidentified[i];

		try_to_identify(task);
		if (task->is_unidentified)
			continue;
		has_found |= task->is_worker;
		arrdelswap(unidentified, i);
		release(task);
	}
	return has_found;
}

static void tie(struct task *task, struct task *maker)
{
	struct task *leader;

	try_to_identify(maker);
	leader = task_leader(maker, tasks_now_ns);
	if (task_is_tied_thread(leader, tasks_now_ns))
		ties_copy(&task->ties, &leader->ties);
	else if (leader->died_ns == NEVER)
		ties_begin(&task->ties, &leader->ties, leader->trail, tasks_now_ns);
	if (tasks_now_ns < maker->leads_ns)
		task->ties.sealed = arrlenu(task->ties.calls);
	if (task->process != maker->process)
		return;
	task->is_unidentified = true;
	task->holders++;
	arrput(unidentified, task);
}

/* A child process can pop the regions that its maker had pushed, and not those that it followed. */
static void start_process(struct task *task, struct task *maker)
{
	struct task *leader = task_leader(maker, tasks_now_ns);

	if (!has_strict_paths())
		task->inherited = task_own_spot(leader, tasks_now_ns).path;
	task->sealed = leader == maker && !has_strict_paths() ? maker->sealed : task->inherited;
	task->marked_until_ns = task_has_marked(maker, tasks_now_ns) ? NEVER : 0;
	task->process->recorder_address = maker->process->recorder_address;
	move(&task->process->moves, state_at(maker->process->moves, LATEST));
}

struct task *tasks_add(uint32_t tid, uint32_t pid, struct task *maker)
{
	struct task *task = allocated(malloc(sizeof(*task)));
	bool is_thread = maker && maker->pid == pid;

	*task = (struct task){ .pid = pid,
			       .born_ns = tasks_now_ns,
			       .died_ns = NEVER,
			       .process = is_thread ? maker->process :
						      allocated(calloc(1, sizeof(struct process))),
			       .maker = maker,
			       .holders = 1,
			       .leads_ns = is_thread ? NEVER : 0,
			       .inherited = empty_path,
			       .sealed = empty_path };
	task->process->alive++;
	task->process->holders++;
	tasks_take_id(task, tid);
	if (!arrlen(live_tasks)) {
		tasks_have_called = false;
		arrfree(all_moves);
	}
	arrput(live_tasks, task);
	arrput(known_tasks, task);
	if (!maker)
		return task;
	maker->holders++;
	memcpy(task->comm, maker->comm, sizeof(task->comm));
	if (rules.scope == PERFGATE_SCOPE_THREAD)
		move(&task->moves, state_at(maker->moves, LATEST));
	if (has_strict_paths())
		tie(task, maker);
	if (!is_thread)
		start_process(task, maker);
	return task;
}

/* It cannot pop its regions any more, and its calls go on. */
void tasks_exec(struct task *task)
{
	task->marked_until_ns = MIN(task->marked_until_ns, tasks_now_ns);
	task->is_unidentified = false;
	arrfree(task->process->start_routines);
	task->ties.sealed = arrlenu(task->ties.calls);
	task->sealed = task_own_spot(task, tasks_now_ns).path;
	task->leads_ns = task->leads_ns < tasks_now_ns ? task->leads_ns : tasks_now_ns;
	task->process->recorder_address = 0;
	if (task->trail && !task->trail->is_past) {
		task->trail->is_past = true;
		task->trail->past_ns = tasks_now_ns;
	}
}

void tasks_end(struct task *task)
{
	ptrdiff_t index = arrlen(live_tasks) - 1;

	while (live_tasks[index] != task)
		index--;
	arrdel(live_tasks, index);
	task->died_ns = tasks_now_ns;
	task->is_unidentified = false;
	for (ptrdiff_t i = 0; task->ties.has_children && i < arrlen(known_tasks); i++) {
		if (known_tasks[i]->ties.parent == &task->ties)
			ties_cut(&known_tasks[i]->ties, tasks_now_ns);
	}
	task->process->open_threads -= task->call == GATE_OPEN;
	if (!--task->process->alive)
		vote(task->process, GATE_UNSET);
}

static void release(struct task *task)
{
	while (task && !--task->holders) {
		struct task *maker = task->maker;

		if (!--task->process->holders) {
			arrfree(task->process->moves);
			arrfree(task->process->spare_blocks);
			arrfree(task->process->start_routines);
			free(task->process);
		}
		arrfree(task->moves);
		ties_free(&task->ties);
		free(task);
		task = maker;
	}
}

/*
 * A maker that is forgotten, and never called or marked, changes nothing for its followers. One that has
 * marked is needed by a child process until that has too.
 */
static void skip_idle_makers(struct task *task)
{
	struct task *maker;

	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the new maker has been given a holder. */
	while ((maker = task->maker) && !maker->tenancies && !maker->call && maker->maker &&
	       !task->is_worker &&
	       ((maker->process != task->process && task->trail) || maker->leads_ns == NEVER)) {
		task->maker = maker->maker;
		task->maker->holders++;
		release(maker);
	}
}

void tasks_update_ties(void)
{
	for_each(task, known_tasks) {
		ties_update(&(*task)->ties);
		if ((*task)->trail)
			ties_tell(&(*task)->ties, (*task)->trail->thread);
	}
}

void tasks_forget(uint64_t time_ns)
{
	ptrdiff_t kept = 0;

	forget_moves(all_moves, time_ns);
	for_each(each, known_tasks) {
		struct task *task = *each;

		forget_moves(task->moves, time_ns);
		forget_moves(task->process->moves, time_ns);
		skip_idle_makers(task);
		if (task->died_ns > time_ns) {
			known_tasks[kept++] = task;
		} else {
			give_up_ids(task);
			task->ties.parent = NULL;
			release(task);
		}
	}
	arrsetlen(known_tasks, kept);
}

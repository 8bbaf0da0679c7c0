// SPDX-License-Identifier: MIT
/* Makes the statistics of a session from the journal, so that the same warnings can be raised. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "userspace/accounts.h"
#include "util/capture.h"
#include "util/util.h"

#define FIELDS_BEFORE_USER_TIME 12

static bool was_open;
static uint64_t closed_at_ns;
/* For opens and for closes, a bit for the program's own and one for those of triggers. */
static unsigned int sources[2];

void accounts_pass_time(struct accounts *accounts, struct model *model, uint64_t until_ns)
{
	struct perfgate_stats *stats = &accounts->stats;
	uint64_t length_ns = until_ns > model->now_ns ? until_ns - model->now_ns : 0;

	model->now_ns += length_ns;
	stats->open_ns += accounts->is_on && model->tasks ? length_ns : 0;
	for (struct watch *watch = accounts->running; watch; watch = watch->next_running) {
		bool is_open = model_is_open(model, watch->task);

		stats->followed_ns += is_open ? length_ns : 0;
		if (accounts->switches && is_open != accounts->is_on)
			accounts->findings.astray_ns += length_ns;
	}
	stats->awake_open_ns = stats->task_open_ns = stats->followed_ns;
}

static uint64_t user_time_ns(uint32_t pid)
{
	char *path = formatted("/proc/%u/stat", pid), *text = capture_file(path, NULL);
	const char *field = text ? strrchr(text, ')') : NULL;
	uint64_t ticks;

	for (int i = 0; field && i < FIELDS_BEFORE_USER_TIME; i++)
		field = strchr(field + 1, ' ');
	ticks = field ? strtoull(field, NULL, 10) : 0;
	free(text);
	free(path);
	return ticks * (1000000000 / sysconf(_SC_CLK_TCK));
}

/* A close that changes nothing is the end of an outer region, or of one that another thread began. */
static void note_idle_close(struct accounts *accounts, const struct model *model,
			    struct watch *watch)
{
	const struct task *task = watch->task;

	if (watch->reopened && task->call == GATE_CLOSED)
		accounts->stats.nested_regions++;
	else if (task->call == GATE_OPEN && model->rules.scope == PERFGATE_SCOPE_PROCESS)
		accounts->stats.cut_off_ns += model->now_ns - closed_at_ns;
	watch->reopened = false;
}

static bool threads_share_gate(const struct model *model)
{
	return model->rules.scope == PERFGATE_SCOPE_PROCESS ||
	       model->rules.scope == PERFGATE_SCOPE_ALL;
}

/* A stray close alone may be a worker's way to stay out. With an open that has no close it is not. */
static void note_missed_close(struct accounts *accounts, const struct task *task)
{
	accounts->stats.split_processes += task->call == GATE_OPEN && task->process->strayed;
}

/* With one gate for all, astray_ns shows the same. */
static void note_pairing(struct accounts *accounts, const struct model *model,
			 const struct task *task, bool opens)
{
	if (accounts->switches || threads_share_gate(model))
		return;
	if (opens)
		note_missed_close(accounts, task);
	if (opens || task->call == GATE_OPEN || task->process->strayed)
		return;
	for (const struct task *other = model->tasks; other; other = other->next)
		task->process->strayed |= other->call == GATE_OPEN && other->pid == task->pid;
}

static void note_call(struct accounts *accounts, const struct model *model, struct watch *watch,
		      const struct journal_entry *entry)
{
	bool is_hit =
		(entry->flags & ENTRY_PROXY) && (model->rules.flags & PERFGATE_CONFIG_PROXY_CALLS);
	struct perfgate_stats *stats = &accounts->stats;
	enum gate state = model_state(model, watch->task);
	bool opens = entry->kind == ENTRY_OPEN;

	if (!stats->calls++ && !is_hit) {
		stats->before_first_call_ns = user_time_ns(watch->task->pid);
		if (opens == (model->rules.start == PERFGATE_START_OPEN))
			stats->state |= PERFGATE_STATE_IDLE_FIRST_CALL;
	}
	sources[opens] |= 1U << is_hit;
	stats->state |= sources[opens] == 3 ? PERFGATE_STATE_TWO_SOURCES : 0;
	note_pairing(accounts, model, watch->task, opens);
	watch->reopened |= opens && watch->task->call == GATE_OPEN && state == GATE_OPEN;
	if (!opens && state == GATE_OPEN)
		closed_at_ns = model->now_ns;
	else if (!opens)
		note_idle_close(accounts, model, watch);
}

static void set_running(struct accounts *accounts, struct watch *watch, bool is_running)
{
	if (watch->is_running)
		WATCH_UNLINK(accounts->running, watch, next_running);
	watch->is_running = is_running;
	if (is_running) {
		watch->next_running = accounts->running;
		accounts->running = watch;
	}
}

static bool leaves_region_open(const struct model *model, const struct task *task)
{
	if (threads_share_gate(model))
		return task->process->tasks == 1 && task->process->vote == GATE_OPEN;
	return task->call == GATE_OPEN;
}

void accounts_before(struct accounts *accounts, const struct model *model, struct watch *watch,
		     const struct journal_entry *entry)
{
	if (entry->kind >= ENTRY_RUNS || entry->kind == ENTRY_EXIT)
		set_running(accounts, watch, entry->kind == ENTRY_RUNS);
	if (entry->kind >= ENTRY_RUNS)
		return;
	was_open = model_is_open(model, watch->task);
	if ((entry->kind == ENTRY_OPEN || entry->kind == ENTRY_CLOSE) && model_obeys(model, entry))
		note_call(accounts, model, watch, entry);
	if (entry->kind != ENTRY_EXIT)
		return;
	accounts->stats.open_regions += leaves_region_open(model, watch->task);
	note_missed_close(accounts, watch->task);
}

static void note_opener(struct perfgate_openers *openers, const struct task *task)
{
	struct perfgate_opener *opener = openers->opener;

	while (opener < openers->opener + openers->count && opener->pid != task->pid)
		opener++;
	openers->more |= opener == openers->opener + PERFGATE_MAX_OPENERS;
	if (opener < openers->opener + openers->count || openers->more)
		return;
	opener->pid = task->pid;
	memcpy(opener->comm, task->comm, sizeof(opener->comm));
	openers->count++;
}

static void note_marker(struct accounts *accounts, const struct model *model,
			const struct task *task, const struct journal_entry *entry)
{
	struct perfgate_stats *stats = &accounts->stats;
	const struct path *path = model_path(model, task);

	stats->state |= PERFGATE_STATE_MET_NAMES;
	if (entry->kind == ENTRY_POP && (entry->flags & ENTRY_STRAY))
		stats->state |= PERFGATE_STATE_STRAY_POP;
	accounts->findings.lost_markers |= entry->kind == ENTRY_LOST;
	if (entry->kind != ENTRY_PUSH)
		return;
	stats->selected_seen |= path->selected;
	if (!model_is_open(model, task))
		return;
	stats->deep_paths = model->paths.deep;
	stats->crowded_paths = model->paths.crowded && model->call_ended;
	stats->cut_names += path->is_cut;
	stats->unreadable_names += equal(path->name, "(unreadable)");
	if (!model_state(model, task) && model->rules.start == PERFGATE_START_CLOSED)
		stats->state |= PERFGATE_STATE_OPENED_BY_NAMES;
}

/* As with the module, names make regions only where they switch events. */
void accounts_after(struct accounts *accounts, const struct model *model, struct watch *watch,
		    const struct journal_entry *entry)
{
	bool is_open = entry->kind < ENTRY_RUNS && model_is_open(model, watch->task);

	if (entry->kind >= ENTRY_PUSH && entry->kind <= ENTRY_FOUND)
		note_marker(accounts, model, watch->task, entry);
	if (!is_open)
		return;
	accounts->stats.state |= PERFGATE_STATE_OPENED;
	if (was_open ||
	    (entry->kind != ENTRY_OPEN && (entry->kind != ENTRY_PUSH || !accounts->switches)))
		return;
	accounts->stats.regions++;
	note_opener(&accounts->openers, watch->task);
}

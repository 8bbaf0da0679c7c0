// SPDX-License-Identifier: MIT
/* Opens the events that move the gate, wherever the profiler's target can hit them. */
#include <dirent.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "symbol/inlined.h"
#include "trigger/argument.h"
#include "trigger/keeper.h"
#include "trigger/pairs.h"
#include "trigger/tracefs.h"
#include "trigger/triggers.h"
#include "util/containers.h"
#include "util/shortage.h"
#include "util/util.h"

/* A process that never stops making threads would otherwise be scanned for ever. */
#define MOST_SCANS 8

/* The kernel's own, which have no names in user space. */
#define PID_MAX_LIMIT (1 << 22)
#define ENOTSUPP 524

struct trigger {
	struct tracepoint event;
	uint32_t role;
	const char *region; /* the name of its pair, or of its function if that is a region too */
	bool has_note;
};

static struct functions *functions;
static struct pairs pairs;
static struct trigger *triggers;
static struct trigger_notes notes;
static bool by_region;
static int *fds;
static struct rlimit given_limit;
static bool limit_is_raised;

static void add_trigger(char *name, uint64_t id, uint32_t role)
{
	arrput(triggers, ((struct trigger){ { name, id }, role, NULL, false }));
}

static void add_events(const char *list, uint32_t role)
{
	char *copy = formatted("%s", list);

	for (char *rest = copy; rest;) {
		struct tracepoint *found = tracefs_find(strsep(&rest, ","));

		for_each(each, found)
			add_trigger(each->name, each->id, role);
		arrfree(found);
	}
	free(copy);
}

/* For "syscalls:sys_exit_read" and the edge "exit", "_read". For raw_syscalls, "". */
static const char *system_call_of(const struct trigger *trigger, const char *edge)
{
	const char *name = trigger->event.name;

	if (starts_with(name, "raw_"))
		name += strlen("raw_");
	if (!starts_with(name, "syscalls:sys_"))
		return NULL;
	name += strlen("syscalls:sys_");
	return starts_with(name, edge) ? name + strlen(edge) : NULL;
}

static void check_pair(const struct trigger *opener, const struct trigger *closer, bool counts)
{
	const char *entered = system_call_of(opener, "enter");
	const char *left = system_call_of(closer, "exit");

	if (opener->event.id == closer->event.id)
		die("%s cannot both begin and end a region. Give --open-on and --close-on different events",
		    opener->event.name);
	if (counts && entered && left && (!left[0] || equal(entered, left)))
		die("counters start and stop only when a task leaves the kernel, so they would miss everything between %s and %s. Use perfgate record, which is exact there; with -c 1 it counts events",
		    opener->event.name, closer->event.name);
}

static void check_events(bool for_counters)
{
	for (size_t i = 0; i < arrlenu(triggers); i++) {
		const struct trigger *trigger = &triggers[i];

		if (!notes.late_trigger && !system_call_of(trigger, "exit") &&
		    !tracefs_is_uprobe(trigger->event.name))
			notes.late_trigger = trigger->event.name;
		for (size_t j = 0; trigger->role == PERFGATE_ROLE_OPEN && j < arrlenu(triggers);
		     j++) {
			if (triggers[j].role == PERFGATE_ROLE_CLOSE)
				check_pair(trigger, &triggers[j], for_counters);
		}
	}
}

/* Each library of the target takes one, and each trigger one for every thread. */
static void allow_many_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &given_limit))
		return;
	limit = (struct rlimit){ given_limit.rlim_max, given_limit.rlim_max };
	limit_is_raised = !setrlimit(RLIMIT_NOFILE, &limit);
}

void triggers_restore_limit(void)
{
	if (limit_is_raised)
		setrlimit(RLIMIT_NOFILE, &given_limit);
}

static void note_inlining(void)
{
	for (size_t i = 0; i < arrlenu(functions->entries); i++) {
		const char *name = functions->entries[i].given;
		size_t places;

		if (i && name == functions->entries[i - 1].given)
			continue;
		places = inlined_count(functions->entries, arrlenu(functions->entries), name);
		if (!places)
			continue;
		arrput(notes.inlined, ((struct inlined_function){ name, places }));
	}
}

/* The module makes a region's row on the way back to the program, when such a call would be over. */
static void refuse_empty_regions(void)
{
	for (size_t i = 0; i < arrlenu(functions->entries); i++) {
		const struct entry_point *entry = &functions->entries[i];

		if (exits_include(&functions->exits, entry))
			die("'%s' cannot be a region: the first of its instructions that takes a probe is its return. Give --function its caller, or count its calls with perf probe",
			    entry->given);
	}
}

bool triggers_take_notes(const struct trigger_options *options)
{
	for (size_t i = 0; i < options->usdt.count; i++) {
		if (pairs_has_note(options->usdt.list[i]))
			return true;
	}
	return false;
}

void triggers_refuse_notes(const struct trigger_options *options)
{
	if (triggers_take_notes(options))
		die("the notes of --usdt are shown with a profile's slowest calls. Use perfgate record, or leave out @arg");
}

static bool has_notes(void)
{
	for (size_t i = 0; i < arrlenu(pairs.list); i++) {
		if (pairs.list[i].note != NO_NOTE)
			return true;
	}
	return false;
}

static size_t count_function_regions(void)
{
	size_t count = 0;

	for (size_t i = 0; by_region && i < arrlenu(functions->entries); i++)
		count += !i || functions->entries[i].given != functions->entries[i - 1].given;
	return count;
}

struct trigger_notes triggers_prepare(const struct trigger_options *options,
				      const struct target *target, bool for_counters)
{
	if (!(options->functions.count + options->usdt.count + options->open_on.count +
	      options->close_on.count))
		return notes;
	if (target->kind == TARGET_USER)
		die("--function, --usdt, --open-on and --close-on cannot follow all the tasks of a user. Use -p or -a in place of -u");
	allow_many_descriptors();

	/* In this order, so that a running target cannot open a gate that nothing closes yet. */
	for (size_t i = 0; i < options->close_on.count; i++)
		add_events(options->close_on.list[i], PERFGATE_ROLE_CLOSE);
	for (size_t i = 0; i < options->open_on.count; i++)
		add_events(options->open_on.list[i], PERFGATE_ROLE_OPEN);
	check_events(for_counters);
	if (!options->functions.count && !options->usdt.count)
		return notes;
	by_region = options->by_region;
	tracefs_require_uprobes(options->functions.count ? "--function" : "--usdt");
	functions = functions_new(target);
	functions->are_regions = by_region;
	for (size_t i = 0; i < options->functions.count; i++)
		functions_add(functions, options->functions.list[i]);
	if (count_function_regions() > PERFGATE_MAX_FUNCTIONS)
		die("--function names %zu functions, and --by-region takes at most %d. Name fewer, or leave out --by-region",
		    count_function_regions(), PERFGATE_MAX_FUNCTIONS);
	notes.matches = &functions->notes;
	if (options->functions.count)
		functions_add_unwinding(functions);
	if (by_region)
		refuse_empty_regions();
	for (size_t i = 0; i < options->usdt.count; i++)
		pairs_add(&pairs, functions, options->usdt.list[i]);
	if (arrlenu(pairs.list) + count_function_regions() > PERFGATE_MAX_FUNCTIONS)
		die("--usdt and --function make more than %d regions. Name single pairs, as PROVIDER:NAME",
		    PERFGATE_MAX_FUNCTIONS);
	note_inlining();
	return notes;
}

static void list_region(struct words *names, const char *whole)
{
	char *name = allocated(strndup(whole, PERFGATE_MAX_NAME));

	if (!words_have(names, name))
		words_add(names, name);
	free(name);
}

void triggers_list_regions(struct words *names)
{
	for (size_t i = 0; functions && i < arrlenu(functions->entries); i++)
		list_region(names, functions->entries[i].given);
	for (size_t i = 0; i < arrlenu(pairs.list); i++)
		list_region(names, pairs.list[i].name);
}

static const char *advice_for(int error)
{
	switch (error) {
	case EACCES:
	case EPERM:
		return "Probes and tracepoints need root: use sudo";
	case EMFILE:
		return "Each probe or tracepoint takes a descriptor for each thread: raise the limit with ulimit -n";
	case ENOTSUPP:
	case EOPNOTSUPP:
		return "The kernel cannot probe that instruction or file system: choose another";
	default:
		return shortage_advice(error) ?: "Check that perf record can use it";
	}
}

/* Returns -1 if the task has exited, or the CPU is offline. */
static int open_event(struct perf_event_attr *attr, pid_t task, int cpu, const char *name)
{
	int fd;

	attr->size = sizeof(*attr);
	fd = syscall(SYS_perf_event_open, attr, task, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0 && errno == (cpu < 0 ? ESRCH : ENODEV))
		return -1;
	if (fd < 0)
		die("cannot open %s: %s. %s", name,
		    strerror(errno == ENOTSUPP ? EOPNOTSUPP : errno), advice_for(errno));
	arrput(fds, fd);
	return fd;
}

/*
 * The kernel trades the events of a task for those of its child if all are inherited, and a uprobe
 * stays tied to its first task, whose exit then disarms it. One that is not inherited prevents it.
 * The module does the same, but only once the trigger has been added.
 */
static void keep_events_in_place(pid_t task)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};

	open_event(&attr, task, -1, "a dummy event");
}

static int join(struct perfgate_session *session, int fd, const struct trigger *trigger)
{
	if (!trigger->region)
		return perfgate_session_add_trigger(session, fd, trigger->role);
	if (trigger->has_note)
		return perfgate_session_add_probe_with_note(session, fd, trigger->region,
							    ARGUMENT_OFFSET);
	if (trigger->role == PERFGATE_ROLE_ENTER)
		return perfgate_session_add_function(session, fd, trigger->region);
	return perfgate_session_add_probe(session, fd, trigger->role, trigger->region);
}

static void arm_one(struct perfgate_session *session, pid_t task, int cpu)
{
	if (cpu < 0)
		keep_events_in_place(task);
	for (size_t i = 0; i < arrlenu(triggers); i++) {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_TRACEPOINT,
			.config = triggers[i].event.id,
			.sample_period = 1,
			/* Otherwise a hit that carries a count is repeated that often. */
			.sample_type =
				PERF_SAMPLE_PERIOD | (triggers[i].has_note ? PERF_SAMPLE_RAW : 0),
			.inherit = cpu < 0,
		};
		int fd = open_event(&attr, task, cpu, triggers[i].event.name);

		if (fd >= 0 && join(session, fd, &triggers[i]))
			die("%s: %s", triggers[i].event.name, perfgate_last_error());
	}
}

/* Returns whether there was a thread that had not been armed yet. */
static bool arm_new_threads(struct perfgate_session *session, pid_t process, bool *armed)
{
	char *path = formatted("/proc/%d/task", process);
	DIR *threads = opendir(path);
	bool found = false;

	if (!threads && errno != ENOENT)
		die("cannot read %s: %s. %s", path, strerror(errno), advice_for(errno));
	free(path);
	if (!threads)
		return false;
	for (struct dirent *entry; (entry = readdir(threads));) {
		pid_t thread = atoi(entry->d_name);

		if (!thread || armed[thread])
			continue;
		armed[thread] = true;
		arm_one(session, thread, -1);
		found = true;
	}
	closedir(threads);
	return found;
}

/* A thread that appears meanwhile may have inherited the triggers. A second set does no harm. */
static void arm_process(struct perfgate_session *session, pid_t process)
{
	bool *armed = allocated(calloc(PID_MAX_LIMIT, sizeof(*armed)));

	for (int scan = 0; scan < MOST_SCANS; scan++) {
		if (!arm_new_threads(session, process, armed))
			break;
	}
	free(armed);
}

static struct trigger *add_probes(const char *what, enum probe_kind kind, unsigned int index,
				  const struct entry_point *entries, size_t count, int note)
{
	static const uint32_t roles[] = {
		[PROBE_ENTER] = PERFGATE_ROLE_ENTER, [PROBE_LEAVE] = PERFGATE_ROLE_EXIT,
		[PROBE_JUMP] = PERFGATE_ROLE_JUMP,   [PROBE_BEGIN] = PERFGATE_ROLE_BEGIN,
		[PROBE_END] = PERFGATE_ROLE_END,
	};

	add_trigger(formatted("%s", what), tracefs_add_probes(kind, index, entries, count, note),
		    roles[kind]);
	arrlast(triggers).has_note = note != NO_NOTE;
	return &arrlast(triggers);
}

static void require(struct perfgate_session *session, uint64_t feature, const char *what)
{
	struct perfgate_info info;

	if (perfgate_session_get_info(session, &info, sizeof(info)))
		die_of_library_error();
	if (!(info.features & feature))
		die("the loaded module is too old for %s. Upgrade it, and load it again", what);
}

/*
 * Exits come first, so that a running target cannot open a gate that nothing closes yet. The kernel
 * then also serves an entry before an exit at the same place.
 */
static void add_function_probes(void)
{
	const struct entry_point *end = functions->entries + arrlenu(functions->entries), *next;
	const struct places *exits = &functions->exits.places;
	unsigned int index = 0;

	if (arrlenu(exits->list))
		add_probes("the exit probe of --function", PROBE_LEAVE, 0, exits->list,
			   arrlenu(exits->list), NO_NOTE);
	for (const struct entry_point *first = functions->entries; first < end; first = next) {
		bool is_jumped_to = false;
		struct trigger *entry;

		for (next = first; next < end && (!by_region || next->given == first->given);
		     next++)
			is_jumped_to |= exits_lead_to(&functions->exits, next);
		entry = add_probes("the entry probe of --function", PROBE_ENTER, index++, first,
				   next - first, NO_NOTE);
		entry->region = by_region ? first->given : NULL;
		if (is_jumped_to)
			entry->role = PERFGATE_ROLE_REENTER;
	}
}

/*
 * Ends come first here too. But one place may end a region and begin the next, and of its events the
 * kernel serves last the one that was first opened anywhere. So each beginning is opened at once.
 */
static void add_pair_probes(void)
{
	if (arrlenu(pairs.list) && arrlenu(functions->jumps))
		add_probes("the probe on longjmp", PROBE_JUMP, 0, functions->jumps,
			   arrlenu(functions->jumps), NO_NOTE);
	for (unsigned int i = 0; i < arrlenu(pairs.list); i++) {
		const struct pair *pair = &pairs.list[i];
		struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .disabled = 1 };
		struct trigger *begin;

		add_probes("a closing probe of --usdt", PROBE_END, i + 1, pair->ends.list,
			   arrlenu(pair->ends.list), NO_NOTE)
			->region = pair->name;
		begin = add_probes("an opening probe of --usdt", PROBE_BEGIN, i + 1,
				   pair->begins.list, arrlenu(pair->begins.list), pair->note);
		begin->region = pair->name;
		attr.config = begin->event.id;
		open_event(&attr, 0, -1, begin->event.name);
	}
}

void triggers_arm(struct perfgate_session *session, const struct target *target, pid_t profiler)
{
	const char *ids = target->ids;

	if (!functions && !arrlenu(triggers))
		return;
	if (functions && arrlenu(functions->entries))
		require(session, PERFGATE_FEATURE_EXITS, "--function");
	if (has_notes())
		require(session, PERFGATE_FEATURE_SPANS, "the notes of --usdt");
	atexit(triggers_remove);
	keeper_start(profiler);
	if (functions) {
		add_function_probes();
		add_pair_probes();
	}

	if (target->kind == TARGET_LAUNCHED)
		arm_one(session, profiler, -1);
	for (int cpu = 0; target->kind == TARGET_MACHINE && cpu < sysconf(_SC_NPROCESSORS_CONF);
	     cpu++)
		arm_one(session, -1, cpu);
	for (pid_t id; ids && (id = target_next_id(&ids));) {
		if (target->kind == TARGET_PROCESSES)
			arm_process(session, id);
		else
			arm_one(session, id, -1);
	}
}

void triggers_remove(void)
{
	keeper_stop();
	while (arrlen(fds))
		close(arrpop(fds));
	tracefs_remove_probes();
	while (arrlen(triggers))
		free(arrpop(triggers).event.name);
	pairs_free(&pairs);
	functions_free(functions);
	functions = NULL;
	arrfree(notes.inlined);
	notes = (struct trigger_notes){ 0 };
}

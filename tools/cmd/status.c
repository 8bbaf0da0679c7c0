// SPDX-License-Identifier: MIT
/* perfgate status: the module, and the sessions that the caller may see. */
#include "cmd/commands.h"
#include "run/options.h"
#include "run/stats.h"
#include "util/util.h"

#define NO_LOCK_ACQUIRE "this kernel inlines its spinlock functions, so they cannot be probed"

static const struct {
	unsigned long long bit;
	const char *name;
} features[] = {
	{ PERFGATE_FEATURE_FILTER, "filter" },
	{ PERFGATE_FEATURE_SWITCH, "switch" },
	{ PERFGATE_FEATURE_ADOPT, "adopt" },
	{ PERFGATE_FEATURE_TRIGGERS, "triggers" },
	{ PERFGATE_FEATURE_SAMPLING, "sampling" },
	{ PERFGATE_FEATURE_LOCK_ACQUIRE, "lock-acquire" },
	{ PERFGATE_FEATURE_SOURCES, "sources" },
	{ PERFGATE_FEATURE_NAMES, "names" },
	{ PERFGATE_FEATURE_TALLIES, "tallies" },
	{ PERFGATE_FEATURE_PAIRS, "pairs" },
	{ PERFGATE_FEATURE_WAKERS, "wakers" },
};

/* Steps from the session in stats to the next. */
static bool next_session(struct perfgate_session *own, struct perfgate_stats *stats)
{
	int found = perfgate_session_get_next(own, stats->id, stats, sizeof(*stats));

	if (found < 0)
		die_of_library_error();
	return found;
}

static void print_session(const struct perfgate_stats *stats)
{
	printf("%7llu %7u %6u %-7s %-6s %6u %7llu %9llu %9llu %9llu %10.1f ",
	       (unsigned long long)stats->id, stats->pid, stats->uid, scope_name(stats->scope),
	       start_name(stats->start), stats->events, stats_ungated(stats),
	       (unsigned long long)stats->regions, (unsigned long long)stats->samples_kept,
	       (unsigned long long)stats->samples_dropped, milliseconds(stats->open_ns));
	print_name(stdout, stats->comm, sizeof(stats->comm));
	putchar('\n');
}

static void print_text(struct perfgate_session *own, const struct perfgate_info *info, bool armed)
{
	struct perfgate_stats stats = { 0 };

	printf("module:   %.*s, ABI %u, probes %s\nfeatures:", (int)sizeof(info->version),
	       info->version, info->abi_version, armed ? "armed" : "disarmed");
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		if (info->features & features[i].bit)
			printf(" %s", features[i].name);
	}
	if (!(info->features & PERFGATE_FEATURE_LOCK_ACQUIRE))
		printf("\nabsent:   lock-acquire, because %s", NO_LOCK_ACQUIRE);
	printf("\nlimits:   %u sessions and %u events for each user\n", info->max_sessions,
	       info->max_events);
	printf("tasks:    %llu, in %llu bytes\n\n", (unsigned long long)info->tasks,
	       (unsigned long long)info->task_bytes);

	if (!next_session(own, &stats)) {
		puts("no sessions");
		return;
	}
	puts("SESSION     PID    UID SCOPE   START  EVENTS UNGATED   REGIONS      KEPT   DROPPED    OPEN_MS COMMAND");
	do {
		print_session(&stats);
	} while (next_session(own, &stats));
}

static void add_module(json_t *status, const struct perfgate_info *info, bool armed)
{
	json_t *module = put_member(status, "module", json_object()), *present, *absent;

	put_member(module, "version", text_field_json(info->version, sizeof(info->version)));
	put_member(module, "abi_version", count_json(info->abi_version));
	put_member(module, "disarmed", json_boolean(!armed));
	present = put_member(module, "features", json_array());
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		if (info->features & features[i].bit)
			put_element(present, text_json(features[i].name));
	}
	absent = put_member(module, "absent_features", json_object());
	if (!(info->features & PERFGATE_FEATURE_LOCK_ACQUIRE))
		put_member(absent, "lock-acquire", text_json(NO_LOCK_ACQUIRE));
	put_member(module, "max_sessions", count_json(info->max_sessions));
	put_member(module, "max_events", count_json(info->max_events));
	put_member(module, "tasks", count_json(info->tasks));
	put_member(module, "task_bytes", count_json(info->task_bytes));
}

static void print_json(struct perfgate_session *own, const struct perfgate_info *info, bool armed)
{
	json_t *status = json_object(), *sessions;
	struct perfgate_stats stats = { 0 };

	put_member(status, "version", text_json(perfgate_version()));
	add_module(status, info, armed);
	sessions = put_member(status, "sessions", json_array());
	while (next_session(own, &stats)) {
		json_t *session = put_element(sessions, json_object());

		put_member(session, "id", count_json(stats.id));
		put_member(session, "pid", count_json(stats.pid));
		put_member(session, "uid", count_json(stats.uid));
		put_member(session, "comm", text_field_json(stats.comm, sizeof(stats.comm)));
		put_member(session, "events", count_json(stats.events));
		stats_add_json(session, &stats);
	}
	print_and_free_json(stdout, status);
}

static int run(char **args)
{
	struct perfgate_session *own;
	struct perfgate_stats stats;
	struct perfgate_info info;
	bool json = command_has_flag(args, "--json"), armed;

	if (!command_check_flags(&command_status, args, (const char *[]){ "--json", NULL }))
		return STATUS_WANTS_HELP;
	own = perfgate_session_open();
	if (!own || perfgate_session_get_info(own, &info, sizeof(info)) ||
	    perfgate_session_get_stats(own, &stats, sizeof(stats)))
		die_of_library_error();
	armed = !(stats.state & PERFGATE_STATE_DISARMED);
	if (json)
		print_json(own, &info, armed);
	else
		print_text(own, &info, armed);
	perfgate_session_close(own);
	return finish_stdout();
}

const struct command command_status = {
	.name = "status",
	.summary = "show the kernel module and the runs that use it",
	.usage = "[--json]",
	.help = "Shows the module's version, features and limits, and each of your runs that is\n"
		"using it. Root sees everyone's.\n"
		"\n"
		"    perfgate status\n"
		"\n"
		"Options:\n"
		"  --json    print it as JSON\n",
	.run = run,
};

// SPDX-License-Identifier: MIT
/* perfgate status: the module, and the sessions that the caller may see. */
#include "commands.h"
#include "options.h"
#include "stats.h"
#include "util.h"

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

static void add_module(struct json *json, const struct perfgate_info *info, bool armed)
{
	json_open(json, "module", '{');
	json_field(json, "version", info->version, sizeof(info->version));
	json_number(json, "abi_version", info->abi_version);
	json_bool(json, "disarmed", !armed);
	json_open(json, "features", '[');
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		if (info->features & features[i].bit)
			json_string(json, NULL, features[i].name);
	}
	json_close(json, ']');
	json_open(json, "absent_features", '{');
	if (!(info->features & PERFGATE_FEATURE_LOCK_ACQUIRE))
		json_string(json, "lock-acquire", NO_LOCK_ACQUIRE);
	json_close(json, '}');
	json_number(json, "max_sessions", info->max_sessions);
	json_number(json, "max_events", info->max_events);
	json_number(json, "tasks", info->tasks);
	json_number(json, "task_bytes", info->task_bytes);
	json_close(json, '}');
}

static void print_json(struct perfgate_session *own, const struct perfgate_info *info, bool armed)
{
	struct perfgate_stats stats = { 0 };
	struct json json = { .file = stdout };

	json_open(&json, NULL, '{');
	json_string(&json, "version", perfgate_version());
	add_module(&json, info, armed);
	json_open(&json, "sessions", '[');
	while (next_session(own, &stats)) {
		json_open(&json, NULL, '{');
		json_number(&json, "id", stats.id);
		json_number(&json, "pid", stats.pid);
		json_number(&json, "uid", stats.uid);
		json_field(&json, "comm", stats.comm, sizeof(stats.comm));
		json_number(&json, "events", stats.events);
		stats_json(&json, &stats);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}

int command_status(char **args)
{
	struct perfgate_session *own;
	struct perfgate_stats stats;
	struct perfgate_info info;
	bool json = command_has_flag(args, "--json"), armed;

	command_check_flags("status", args, (const char *[]){ "--json", NULL });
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

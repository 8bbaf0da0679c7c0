// SPDX-License-Identifier: MIT
/*
 * Learns what perf will do by having it try, on a program that does nothing. Its version is no
 * guide: distributions backport, and RHEL's perf bears the version of its old kernel.
 */
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "perf/ask.h"
#include "util/capture.h"
#include "util/util.h"

#define WORDS(...) ((char *[]){ __VA_ARGS__, NULL })

const char *perf_path(void)
{
	const char *chosen = getenv("PERF");

	return chosen && chosen[0] ? chosen : "perf";
}

/* Returns all that perf printed. Either of the last two arguments may be NULL. */
static char *try_perf(char **args, char **more_args, bool *succeeded)
{
	struct words command = { 0 };
	char *output;
	int error;

	words_add(&command, perf_path());
	words_add_until(&command, args, NULL);
	words_add_until(&command, more_args, NULL);
	words_add_until(&command, WORDS("--", "/bin/sh", "-c", ":"), NULL);
	output = capture_output(command.list, true, &error);
	words_free(&command);
	if (succeeded)
		*succeeded = !error;
	return output;
}

static bool has_line(const char *output, const char *pattern)
{
	regex_t regex;
	bool found;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB))
		die("out of memory");
	found = !regexec(&regex, output, 0, NULL, 0);
	regfree(&regex);
	return found;
}

static bool perf_prints(char **args, const char *pattern)
{
	char *output = try_perf(args, NULL, NULL);
	bool found = has_line(output, pattern);

	free(output);
	return found;
}

struct stat_trial ask_perf_to_count(const struct words *selection)
{
	char *output = try_perf(WORDS("stat", "-vv"), selection->list, NULL);
	struct stat_trial trial = {
		.system_wide = has_line(output, "counter stats for 'system wide'"),
		.run_time = has_line(output, "^found event .*(duration|user|system)_time"),
		.unparsed = has_line(output, "^event syntax error"),
		.unsupported = has_line(output, "<not supported>") &&
			       !has_line(output, "^sys_perf_event_open: .* = [0-9]+$"),
	};

	free(output);
	return trial;
}

bool ask_perf_is_missing(void)
{
	return perf_prints(WORDS("--version"), "perf not found for kernel");
}

bool ask_perf_lacks_option(const char *subcommand, const char *word)
{
	const char *name = word + strlen(starts_with(word, "--no-") ? "--no-" : "--");
	char *wanted = formatted("-%.*s", (int)strcspn(name, "="), name);
	char *known = try_perf(WORDS((char *)subcommand, "--list-opts"), NULL, NULL);
	bool lacks = strstr(known, "--event ") && !strstr(known, wanted);

	free(known);
	free(wanted);
	return lacks;
}

bool ask_perf_accepts(const char *option)
{
	bool accepted;

	free(try_perf(WORDS("record", "--dry-run", "-e", "dummy:u", (char *)option), NULL,
		      &accepted));
	return accepted;
}

/* Type 4 is the processor's PMU, and needs no such PMU to be parsed. */
bool ask_perf_sorts_groups(void)
{
	return perf_prints(WORDS("record", "--dry-run", "-e", "{4:1,perfgate/event=3/}"),
			   "regrouped");
}

/* A perf that cannot tell them apart does not let threads inherit a group that reads. */
bool ask_perf_tells_threads_apart(void)
{
	return perf_prints(WORDS("record", "-vv", "-o", "/dev/null", "-BN", "--no-bpf-event", "-e",
				 "{dummy,dummy}:uS"),
			   "^ +inherit +1$");
}

/* perf accepts -G, here with no cgroup in its list, only if it is to watch whole CPUs. */
bool ask_perf_filters_users(void)
{
	bool accepted;

	free(try_perf(WORDS("record", "--dry-run", "-e", "dummy", "-G", ",", "-u", "0"), NULL,
		      &accepted));
	return accepted;
}

int ask_kernel_for_event(struct perf_event_attr attr)
{
	long fd;

	attr.type = PERF_TYPE_SOFTWARE;
	attr.size = sizeof(attr);
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.disabled = 1;
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return errno;
	close((int)fd);
	return 0;
}

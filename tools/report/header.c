// SPDX-License-Identifier: MIT
/* What perf's own header says of a run. */
#include <stdlib.h>
#include <string.h>

#include "perf/ask.h"
#include "report/header.h"
#include "util/capture.h"
#include "util/json.h"
#include "util/util.h"

/* The caller frees it. */
static char *value_of(const char *header, const char *label)
{
	char *start = formatted("\n# %s : ", label);
	const char *found = strstr(header, start);

	found = found ? found + strlen(start) : NULL;
	free(start);
	return found ? allocated(strndup(found, strcspn(found, "\n"))) : NULL;
}

static json_t *machine_json(const char *header)
{
	static const char *const keys[][2] = { { "host", "hostname" },
					       { "kernel", "os release" },
					       { "arch", "arch" },
					       { "cpu", "cpudesc" },
					       { "cpus", "nrcpus online" } };
	json_t *machine = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		char *value = value_of(header, keys[i][1]);

		if (value)
			put_member(machine, keys[i][0],
				   equal(keys[i][0], "cpus") ?
					   count_json(strtoul(value, NULL, 10)) :
					   text_json(value));
		free(value);
	}
	return machine;
}

void header_describe_run(struct profile *profile)
{
	char *input, *header, *line;
	json_t *command;
	int error;

	if (profile->run || equal(profile->path, "-"))
		return;
	input = formatted("--input=%s", profile->path);
	header = capture_output((char *[]){ (char *)perf_path(), "script", input, "--force",
					    "--header-only", NULL },
				false, &error);
	profile->run = json_object();
	put_member(profile->run, "machine", machine_json(header));
	command = put_member(profile->run, "command", json_array());
	line = value_of(header, "cmdline");
	for (char *rest = line, *word; (word = strsep(&rest, " "));) {
		if (*word)
			put_element(command, text_json(word));
	}
	free(line);
	free(header);
	free(input);
}

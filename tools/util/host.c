// SPDX-License-Identifier: MIT
/* The machine that this runs on. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/capture.h"
#include "util/host.h"
#include "util/util.h"

static void print_field(FILE *out, const char *cpuinfo, const char *key, bool with_key)
{
	for (const char *line = cpuinfo; *line; line += strspn(line, "\n")) {
		const char *end = strchrnul(line, '\n');

		if (starts_with(line, key)) {
			const char *value = line + strlen(key);

			value += strspn(value, " \t");
			if (starts_with(value, ": ")) {
				fprintf(out, "%s%s%s", ftell(out) ? ", " : "", with_key ? key : "",
					with_key ? " " : "");
				print_name(out, value + 2, end - value - 2);
				return;
			}
		}
		line = end;
	}
}

char *host_cpu_model(void)
{
	static const char *const numbers[] = { "cpu family",  "model",		 "stepping",
					       "microcode",   "CPU implementer", "CPU part",
					       "CPU variant", "CPU revision" };
	char *cpuinfo = capture_file("/proc/cpuinfo", NULL), *model = NULL;
	size_t size;
	FILE *out = allocated(open_memstream(&model, &size));

	if (cpuinfo) {
		print_field(out, cpuinfo, "model name", false);
		for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
			print_field(out, cpuinfo, numbers[i], true);
	}
	if (!ftell(out))
		fputs("unknown", out);
	if (cpuinfo && strstr(cpuinfo, " hypervisor"))
		fputs(", in a virtual machine", out);
	fclose(out);
	free(cpuinfo);
	return allocated(model);
}

json_t *host_json(void)
{
	json_t *machine = json_object();
	char *model = host_cpu_model();
	struct utsname names;

	uname(&names);
	put_member(machine, "host", text_json(names.nodename));
	put_member(machine, "kernel", text_json(names.release));
	put_member(machine, "arch", text_json(names.machine));
	put_member(machine, "cpu", text_json(model));
	put_member(machine, "cpus", count_json(sysconf(_SC_NPROCESSORS_ONLN)));
	free(model);
	return machine;
}

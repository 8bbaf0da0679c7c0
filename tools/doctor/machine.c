// SPDX-License-Identifier: MIT
/* What perfgate doctor --hardware says of the machine: its PMUs. */
#include <glob.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "doctor/check.h"
#include "doctor/machine.h"

#define PMUS "/sys/bus/event_source/devices/"

static struct pmu read_pmu(const char *name)
{
	char *type = doctor_read(NULL, PMUS "%s/type", name);
	char *cpus = doctor_read(NULL, PMUS "%s/cpus", name);
	/* As in perf. An uncore PMU lists its CPUs in a file named cpumask. */
	struct pmu pmu = { .core = type && (cpus || equal(name, "cpu")) };

	snprintf(pmu.name, sizeof(pmu.name), "%s", name);
	if (type)
		pmu.type = strtoul(type, NULL, 10);
	if (cpus)
		snprintf(pmu.cpus, sizeof(pmu.cpus), "%.*s", (int)strcspn(cpus, "\n"), cpus);
	free(type);
	free(cpus);
	return pmu;
}

struct pmu *machine_pmus(size_t *count)
{
	struct pmu *pmus;
	glob_t found;

	*count = 0;
	if (glob(PMUS "*", 0, NULL, &found))
		return NULL;
	pmus = allocated(calloc(found.gl_pathc, sizeof(*pmus)));
	for (size_t i = 0; i < found.gl_pathc; i++)
		pmus[(*count)++] = read_pmu(found.gl_pathv[i] + strlen(PMUS));
	globfree(&found);
	return pmus;
}

/* The list is like "0-3,8". */
static bool lists(const char *list, long cpu)
{
	while (*list) {
		char *end;
		long first = strtol(list, &end, 10);
		long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		if (first <= cpu && cpu <= last)
			return true;
		list = *end == ',' ? end + 1 : "";
	}
	return false;
}

int pmu_pick_cpu(const struct pmu *pmu)
{
	bool any = equal(pmu->name, "cpu");
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return -1;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed) && (any || lists(pmu->cpus, cpu)))
			return cpu;
	}
	return -1;
}

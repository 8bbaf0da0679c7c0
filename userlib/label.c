// SPDX-License-Identifier: MIT
/* Finds the path at the end of a sample's raw data, which may come from any file. */
#include <errno.h>
#include <string.h>

#include <perfgate.h>

#include "internal.h"

static const char *fail(int error, const char *message)
{
	perfgate__fail(error, "%s", message);
	return NULL;
}

PERFGATE_EXPORT const char *perfgate_label_find(const void *raw, size_t raw_size,
						struct perfgate_label *label)
{
	static const char none[] =
		"the sample has no label. Record with PERFGATE_SAMPLING_LABEL and PERF_SAMPLE_RAW";
	const char *end;

	if (raw_size < sizeof(*label))
		return fail(ENODATA, none);
	end = (const char *)raw + raw_size - sizeof(*label);
	memcpy(label, end, sizeof(*label));
	if (label->magic != PERFGATE_LABEL_MAGIC)
		return fail(ENODATA, none);
	if (label->version > PERFGATE_LABEL_VERSION)
		return fail(EPROTO,
			    "the sample's label is from a newer perfgate. Upgrade this one");
	if (label->names_size > raw_size - sizeof(*label) || (label->names_size && end[-1]))
		return fail(ENODATA, none);
	return end - label->names_size;
}

PERFGATE_EXPORT int perfgate_label_find_call(const void *raw, size_t raw_size,
					     struct perfgate_call *call)
{
	struct perfgate_label label;
	const char *names = perfgate_label_find(raw, raw_size, &label);

	if (!names)
		return -1;
	if (!(label.flags & PERFGATE_LABEL_TIMED) ||
	    (size_t)(names - (const char *)raw) < sizeof(*call))
		return perfgate__fail(
			ENODATA,
			"the sample's label has no call. Record with PERFGATE_TALLIES_RECORDS");
	memcpy(call, names - sizeof(*call), sizeof(*call));
	return 0;
}

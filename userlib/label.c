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

/* What may come before the names, the nearest first. */
static const struct {
	unsigned int flag;
	size_t size;
} parts[] = {
	{ PERFGATE_LABEL_TIMED, sizeof(struct perfgate_call) },
	{ PERFGATE_LABEL_SPAN, sizeof(struct perfgate_span_call) },
	{ PERFGATE_LABEL_NOTE, sizeof(struct perfgate_note) },
};

static int find_part(const void *raw, size_t raw_size, unsigned int flag, void *part,
		     const char *absence)
{
	struct perfgate_label label;
	const char *names = perfgate_label_find(raw, raw_size, &label);
	size_t index = 0, before = 0;

	if (!names)
		return -1;
	for (; parts[index].flag != flag; index++)
		before += label.flags & parts[index].flag ? parts[index].size : 0;
	before += parts[index].size;
	if (!(label.flags & flag) || (size_t)(names - (const char *)raw) < before)
		return perfgate__fail(ENODATA, "the sample's label has no %s", absence);
	memcpy(part, names - before, parts[index].size);
	return 0;
}

PERFGATE_EXPORT int perfgate_label_find_call(const void *raw, size_t raw_size,
					     struct perfgate_call *call)
{
	return find_part(raw, raw_size, PERFGATE_LABEL_TIMED, call,
			 "call. Record with PERFGATE_TALLIES_RECORDS");
}

PERFGATE_EXPORT int perfgate_label_find_span(const void *raw, size_t raw_size,
					     struct perfgate_span_call *span)
{
	return find_part(raw, raw_size, PERFGATE_LABEL_SPAN, span, "span");
}

PERFGATE_EXPORT int perfgate_label_find_note(const void *raw, size_t raw_size,
					     struct perfgate_note *note)
{
	int result = find_part(raw, raw_size, PERFGATE_LABEL_NOTE, note, "note");

	note->text[result ? 0 : PERFGATE_MAX_NAME] = '\0';
	return result;
}

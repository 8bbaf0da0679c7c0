// SPDX-License-Identifier: MIT
/* The form of a report's JSON, so that its readers need not doubt each value. */
#include <perfgate.h>

#include "report/shape.h"
#include "util/util.h"

enum type {
	AMOUNT, /* a number from 0 */
	TEXT,
	BOOLEAN,
	RECORD, /* an object with the fields in inner */
	LIST, /* of inner */
	MAP, /* an object with any keys, and values of inner */
};

#define REQUIRED (1U << 0)
#define NULLABLE (1U << 1)
#define PATH (1U << 2) /* the list has a path's length */
#define LARGEST 0x1p64

struct field {
	const char *key;
	enum type type;
	unsigned int flags;
	const struct field *inner;
};

#define OF(...) ((const struct field[]){ { "", __VA_ARGS__ } })

/* clang-format off */
static const struct field figure[] = {
	{ "total", .type = AMOUNT, REQUIRED | NULLABLE },
	{ "self", .type = AMOUNT, REQUIRED | NULLABLE },
	{ "overhead", .type = AMOUNT },
	{ "running_percent", .type = AMOUNT },
	{ "spread_percent", .type = AMOUNT },
	{ "min", .type = AMOUNT },
	{ "p50", .type = AMOUNT },
	{ "p90", .type = AMOUNT },
	{ "p99", .type = AMOUNT },
	{ "max", .type = AMOUNT },
	{ 0 },
};

static const struct field function[] = {
	{ "name", .type = TEXT, REQUIRED },
	{ "signature", .type = TEXT },
	{ "file", .type = TEXT, REQUIRED },
	{ "samples", .type = AMOUNT, REQUIRED },
	{ "period", .type = AMOUNT, REQUIRED },
	{ 0 },
};

static const struct field line[] = {
	{ "source", .type = TEXT, REQUIRED | NULLABLE },
	{ "line", .type = AMOUNT, REQUIRED | NULLABLE },
	{ "function", .type = TEXT, REQUIRED },
	{ "inlined_in", .type = TEXT },
	{ "file", .type = TEXT, REQUIRED },
	{ "samples", .type = AMOUNT, REQUIRED },
	{ "period", .type = AMOUNT, REQUIRED },
	{ 0 },
};

static const struct field wait[] = {
	{ "kind", .type = TEXT, REQUIRED },
	{ "ns", .type = AMOUNT, REQUIRED },
	{ "count", .type = AMOUNT, REQUIRED },
	{ "stack", .type = LIST, REQUIRED, OF(.type = TEXT) },
	{ 0 },
};

static const struct field call[] = {
	{ "duration_ns", .type = AMOUNT, REQUIRED },
	{ "tid", .type = AMOUNT, REQUIRED },
	{ "start_ns", .type = AMOUNT, REQUIRED },
	{ 0 },
};

static const struct field row[] = {
	{ "path", .type = LIST, REQUIRED | PATH, OF(.type = TEXT) },
	{ "tid", .type = AMOUNT },
	{ "comm", .type = TEXT },
	{ "calls", .type = AMOUNT },
	{ "unfinished", .type = AMOUNT },
	{ "high_overhead", .type = BOOLEAN },
	{ "marked", .type = LIST, 0, OF(.type = TEXT) },
	{ "time_ns", .type = RECORD, 0, figure },
	{ "wait_ns", .type = MAP, 0, OF(.type = AMOUNT, NULLABLE) },
	{ "counters", .type = MAP, 0, OF(.type = RECORD, 0, figure) },
	{ "ratios", .type = MAP, 0, OF(.type = AMOUNT) },
	{ "samples", .type = MAP, 0, OF(.type = RECORD, 0, figure) },
	{ "period", .type = MAP, 0, OF(.type = RECORD, 0, figure) },
	{ "functions", .type = MAP, 0, OF(.type = LIST, 0, OF(.type = RECORD, 0, function)) },
	{ "lines", .type = MAP, 0, OF(.type = LIST, 0, OF(.type = RECORD, 0, line)) },
	{ "waits", .type = LIST, 0, OF(.type = RECORD, 0, wait) },
	{ "worst", .type = LIST, 0, OF(.type = RECORD, 0, call) },
	{ "histogram", .type = LIST, 0, OF(.type = LIST, 0, OF(.type = AMOUNT)) },
	{ 0 },
};

static const struct field event[] = {
	{ "samples", .type = AMOUNT, REQUIRED },
	{ "period", .type = AMOUNT, REQUIRED },
	{ "functions", .type = LIST, REQUIRED, OF(.type = RECORD, 0, function) },
	{ "lines", .type = LIST, 0, OF(.type = RECORD, 0, line) },
	{ 0 },
};

static const struct field warning[] = {
	{ "id", .type = TEXT, REQUIRED },
	{ "message", .type = TEXT, REQUIRED },
	{ 0 },
};

static const struct field machine[] = {
	{ "host", .type = TEXT },
	{ "kernel", .type = TEXT },
	{ "arch", .type = TEXT },
	{ "cpu", .type = TEXT },
	{ "cpus", .type = AMOUNT },
	{ 0 },
};

static const struct field whole[] = {
	{ "invocation", .type = LIST, 0, OF(.type = TEXT) },
	{ "command", .type = LIST, 0, OF(.type = TEXT) },
	{ "selected", .type = LIST, 0, OF(.type = TEXT) },
	{ "started", .type = TEXT },
	{ "machine", .type = RECORD, 0, machine },
	{ "exit_status", .type = AMOUNT, NULLABLE },
	{ "signal", .type = AMOUNT, NULLABLE },
	{ "open_ns", .type = AMOUNT },
	{ "samples_kept", .type = AMOUNT, NULLABLE },
	{ "samples_dropped", .type = AMOUNT, NULLABLE },
	{ "outside_share", .type = AMOUNT },
	{ "stack_advice", .type = TEXT },
	{ "runs", .type = AMOUNT },
	{ "events", .type = MAP, 0, OF(.type = RECORD, 0, event) },
	{ "by_region", .type = LIST, 0, OF(.type = RECORD, 0, row) },
	{ "warnings", .type = LIST, REQUIRED, OF(.type = RECORD, 0, warning) },
	{ "run", .type = RECORD, 0, whole },
	{ 0 },
};
/* clang-format on */

static bool has_type(const json_t *value, const struct field *field)
{
	size_t length = json_array_size(value);

	switch (field->type) {
	case AMOUNT:
		return json_is_number(value) && json_number_value(value) >= 0 &&
		       json_number_value(value) <= LARGEST;
	case TEXT:
		return json_is_string(value);
	case BOOLEAN:
		return json_is_boolean(value);
	case LIST:
		return field->flags & PATH ? length && length <= PERFGATE_MAX_LEVELS :
					     json_is_array(value);
	default:
		return json_is_object(value);
	}
}

/* key is the nearest one that has a name. */
static const char *find_fault(json_t *value, const struct field *field, const char *key)
{
	const char *fault = NULL, *name;
	json_t *inner;

	if (!value)
		return field->flags & REQUIRED ? key : NULL;
	if (!has_type(value, field))
		return json_is_null(value) && (field->flags & NULLABLE) ? NULL : key;
	for (size_t i = 0; !fault && i < json_array_size(value); i++)
		fault = find_fault(json_array_get(value, i), field->inner, key);
	for (const struct field *part = field->inner; !fault && field->type == RECORD && part->key;
	     part++)
		fault = find_fault(json_object_get(value, part->key), part, part->key);
	if (field->type != MAP)
		return fault;
	json_object_foreach(value, name, inner)
		fault = fault ?: find_fault(inner, field->inner, key);
	return fault;
}

const char *shape_find_fault(json_t *report)
{
	return find_fault(report, OF(.type = RECORD, 0, whole), "");
}

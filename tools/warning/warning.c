// SPDX-License-Identifier: MIT
#include "util/containers.h"
#include "util/escape.h"
#include "util/json.h"
#include "warning/table.h"
#include "warning/warning.h"

/* True of an unknown id. */
static bool spoils(const char *id)
{
	const struct warning_kind *kind = warning_kind(id);

	/* Release 0.1 had these two, and stored runs still do. */
	if (equal(id, "no-counters") || equal(id, "return-probe"))
		return false;
	return !kind || kind->effect == SPOILS;
}

void warning_add(struct warning **list, const char *id, const char *message)
{
	struct warning warning = { formatted("%s", id), formatted("%s", message), 1, spoils(id) };

	arrput(*list, warning);
}

/* The caller frees it. */
static char *filled_in(const char *message, unsigned long long count, const struct details *details)
{
	size_t size;
	char *text;
	FILE *out = allocated(open_memstream(&text, &size));

	for (; *message; message += *message == '{' ? strlen("{n}") : 1) {
		if (*message != '{')
			fputc(*message, out);
		else if (message[1] == 'n')
			fprintf(out, "%llu", count);
		else if (message[1] == 's')
			fputs(plural(count), out);
		else
			fputs(details->text[message[1] - '1'] ?: "", out);
	}
	if (fclose(out))
		die("out of memory");
	return text;
}

void warning_raise_with(struct warning **list, const char *id, uint64_t count,
			const struct details *details)
{
	const struct warning_kind *kind = warning_kind(id);
	char *message;

	if (!kind)
		die("the warning '%s' has no message. Please report this as a bug", id);
	message = filled_in(kind->message, count, details);
	warning_add(list, id, message);
	arrlast(*list).count = count;
	free(message);
}

bool warnings_have(const struct warning *list, const char *id)
{
	for_each(warning, list) {
		if (equal(warning->id, id))
			return true;
	}
	return false;
}

void warnings_load(struct warning **list, const json_t *stored)
{
	for (size_t i = 0; i < json_array_size(stored); i++) {
		const json_t *warning = json_array_get(stored, i);

		if (!warnings_have(*list, text_member(warning, "id")))
			warning_add(list, text_member(warning, "id"),
				    text_member(warning, "message"));
	}
}

json_t *warnings_json(const struct warning *list)
{
	json_t *array = json_array();

	for_each(warning, list)
		put_element(array, warning_json(warning->id, warning->message));
	return array;
}

/* A stored message may hold anything. The backslashes of names that have been escaped stay as they are. */
void warnings_print(const struct warning *list)
{
	for_each(warning, list) {
		char *message = printable(warning->message);

		say("warning: %s", message);
		free(message);
	}
}

void warnings_free(struct warning *list)
{
	for_each(warning, list) {
		free(warning->id);
		free(warning->message);
	}
	arrfree(list);
}

// SPDX-License-Identifier: MIT
/* Takes apart the value of perf's -e option. Text that perf rejects may be cut anywhere. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "perf/events.h"
#include "util/util.h"

#define MODIFIERS "ukhpPGHSDIWebRX"

struct text text_of(const char *string)
{
	return (struct text){ string, strlen(string) };
}

bool text_is(struct text text, const char *string)
{
	return text.length == strlen(string) && !strncasecmp(text.start, string, text.length);
}

static const char *end_of(struct text text)
{
	return text.start + text.length;
}

static struct text trimmed(const char *start, const char *end)
{
	while (start < end && *start == ' ')
		start++;
	while (start < end && end[-1] == ' ')
		end--;
	return (struct text){ start, end - start };
}

/* The first such character outside quotes, braces and the terms between slashes, or the end. */
static const char *find(struct text text, char wanted)
{
	bool quoted = false, in_terms = false;
	const char *c;
	int depth = 0;

	for (c = text.start; c < end_of(text); c++) {
		if (*c == '\'')
			quoted = !quoted;
		/* A digit follows the slash in a breakpoint's length: mem:0x1000/8:w. */
		if (quoted || (*c == '/' && !in_terms && isdigit((unsigned char)c[1])))
			continue;
		if (*c == wanted && !depth && !in_terms)
			break;
		if (*c == '{' || *c == '}')
			depth += *c == '{' ? 1 : -1;
		else if (*c == '/')
			in_terms = !in_terms;
	}
	return c;
}

/* Takes the first entry off a list of events or of terms. It is empty at the list's end. */
static struct text take(struct text *list)
{
	struct text entry = { list->start, 0 };

	while (list->length && !entry.length) {
		const char *comma = find(*list, ',');

		entry = trimmed(list->start, comma);
		*list = trimmed(comma + (comma < end_of(*list)), end_of(*list));
	}
	return entry;
}

static bool could_be_modifiers(struct text text)
{
	return text.length && strspn(text.start, MODIFIERS) >= text.length;
}

/* The text after its last colon, or else all of it. */
static struct text last_field(struct text text)
{
	const char *colon = memrchr(text.start, ':', text.length);

	return colon ? trimmed(colon + 1, end_of(text)) : text;
}

static bool tracepoint_exists(struct text name)
{
	const char *colon = find(name, ':');
	struct text rest = last_field(name);
	char *path = formatted("/sys/kernel/tracing/events/%.*s/%.*s/id", (int)(colon - name.start),
			       name.start, (int)rest.length, rest.start);
	bool exists = !access(path, F_OK);

	free(path);
	return exists;
}

static void split_off_modifiers(struct event *event)
{
	struct text field = last_field(event->name);
	const char *colon = memrchr(event->name.start, ':', event->name.length);

	if (!colon || !could_be_modifiers(field))
		return;
	/* The syntax cannot tell cycles:pub from probe_app:pub. */
	if (colon == find(event->name, ':') && tracepoint_exists(event->name))
		return;
	event->modifiers = field;
	event->name = trimmed(event->name.start, colon);
}

/* What lies between the opening character and the last closing one; modifiers follow that. */
static struct text split_at(struct event *event, const char *open, char closing)
{
	const char *end = end_of(event->text);
	const char *close = memrchr(open + 1, closing, end - open - 1);

	event->name = trimmed(event->text.start, open);
	if (close)
		event->modifiers = last_field(trimmed(close + 1, end));
	return trimmed(open + 1, close ?: end);
}

static bool has_tracepoint_name(struct text name)
{
	const char *colon = find(name, ':');

	/* Breakpoints and type:config have a colon too. */
	return colon + 1 < end_of(name) && !text_is(trimmed(name.start, colon), "mem") &&
	       strspn(name.start, "0123456789abcdefABCDEFx:") < name.length;
}

bool event_next(struct text *list, struct event *event)
{
	struct text text = take(list), none = { end_of(text), 0 };
	const char *brace = find(text, '{'), *slash = find(text, '/');

	*event = (struct event){ EVENT_NAMED, text, text, none, none, none };
	if (brace < end_of(text)) {
		event->kind = EVENT_GROUP;
		event->members = split_at(event, brace, '}');
		return true;
	}
	if (slash < end_of(text))
		event->terms = split_at(event, slash, '/');
	else
		split_off_modifiers(event);
	if (has_tracepoint_name(event->name))
		event->kind = EVENT_TRACEPOINT;
	return text.length;
}

bool event_has_modifier(const struct event *event, char modifier)
{
	return memchr(event->modifiers.start, modifier, event->modifiers.length);
}

bool event_term(const struct event *event, const char *name, struct text *value)
{
	for (struct text terms = event->terms, term; (term = take(&terms)).length;) {
		const char *equals = find(term, '=');
		struct text rest = trimmed(equals + (equals < end_of(term)), end_of(term));

		if (!text_is(trimmed(term.start, equals), name))
			continue;
		if (rest.length >= 2 && *rest.start == '\'')
			rest = trimmed(rest.start + 1, end_of(rest) - 1);
		if (value)
			*value = rest;
		return true;
	}
	return false;
}

bool event_is(const struct event *event, const char *name)
{
	struct text value;

	return event->kind == EVENT_NAMED &&
	       (text_is(event->name, name) || event_term(event, name, NULL) ||
		(event_term(event, "event", &value) && text_is(value, name)));
}

/* Prints from *done to the end of the name, if that needs another spelling. */
static void respell(FILE *out, const char **done, const struct event *event)
{
	struct text field = last_field(event->name);

	if (event->kind != EVENT_TRACEPOINT || !could_be_modifiers(field) ||
	    !tracepoint_exists(event->name))
		return;
	/* A pattern for this name alone. perf sees a pattern only where there is a * or a ?. */
	fprintf(out, "%.*s[%c?]", (int)(field.start - *done), *done, *field.start);
	*done = field.start + 1;
}

char *events_respelt(const char *list)
{
	struct text rest = text_of(list);
	struct event event, member;
	size_t size;
	char *text;
	FILE *out = allocated(open_memstream(&text, &size));

	while (event_next(&rest, &event)) {
		respell(out, &list, &event);
		while (event_next(&event.members, &member))
			respell(out, &list, &member);
	}
	fputs(list, out);
	if (fclose(out))
		die("out of memory");
	return text;
}

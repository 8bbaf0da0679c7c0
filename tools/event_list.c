// SPDX-License-Identifier: MIT
/* Takes apart the value of perf's -e option. Text that perf rejects may be cut anywhere. */
#include <ctype.h>
#include <string.h>

#include "event_list.h"

/* A comma belongs to the event if it is in braces, in quotes, or among terms between slashes. */
static size_t first_length(struct text list)
{
	bool quoted = false, in_terms = false;
	int depth = 0;
	size_t i;

	for (i = 0; i < list.length; i++) {
		char c = list.start[i];

		if (c == '\'')
			quoted = !quoted;
		else if (quoted)
			continue;
		else if (c == '{' || c == '}')
			depth += c == '{' ? 1 : -1;
		/* A digit follows the slash in a breakpoint's length: mem:0x1000/8:w. */
		else if (c == '/' && (in_terms || !isdigit((unsigned char)list.start[i + 1])))
			in_terms = !in_terms;
		else if (c == ',' && !depth && !in_terms)
			break;
	}
	return i;
}

bool event_list_next(struct text *list, struct text *event)
{
	while (list->length && strchr(", ", *list->start)) {
		list->start++;
		list->length--;
	}
	*event = (struct text){ list->start, first_length(*list) };
	list->start += event->length;
	list->length -= event->length;
	while (event->length && event->start[event->length - 1] == ' ')
		event->length--;
	return event->length;
}

bool event_is_group(struct text event)
{
	const char *open = memchr(event.start, '{', event.length);

	return open && memchr(open, '}', event.start + event.length - open);
}

struct text event_group_members(struct text group)
{
	const char *first = (const char *)memchr(group.start, '{', group.length) + 1;
	const char *close = memrchr(group.start, '}', group.length);

	return (struct text){ first, close - first };
}

bool event_is_dummy(struct text event)
{
	size_t length = strlen("dummy");

	return event.length >= length && !strncmp(event.start, "dummy", length) &&
	       (event.length == length || strchr(":/", event.start[length]));
}

static struct text modifiers_of(struct text event)
{
	size_t start = event.length;

	while (start && strchr(EVENT_MODIFIERS, event.start[start - 1]))
		start--;
	if (!start || !strchr(":/", event.start[start - 1]))
		start = event.length;
	return (struct text){ event.start + start, event.length - start };
}

bool event_has_modifiers(struct text event)
{
	return modifiers_of(event).length;
}

bool event_reads(struct text event)
{
	struct text modifiers = modifiers_of(event);

	return memchr(modifiers.start, 'S', modifiers.length);
}

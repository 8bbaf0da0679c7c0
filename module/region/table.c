// SPDX-License-Identifier: GPL-2.0-only
/*
 * The names that a profiler has given its session: the selected regions, and those of functions.
 * Added under session->mutex, and never removed. Read in NMI.
 */
#include <linux/slab.h>

#include "region/table.h"

static struct pg_name_table *table_of(struct pg_session *session)
{
	lockdep_assert_held(&session->mutex);
	if (session->names)
		return session->names;
	/* Pairs with pg_table_function(). */
	smp_store_release(&session->names, kzalloc(sizeof(*session->names), GFP_KERNEL_ACCOUNT));
	return session->names;
}

static struct pg_name *copy_name(const char *text)
{
	size_t length = strlen(text);
	struct pg_name *name = kzalloc(struct_size(name, text, length + 1), GFP_KERNEL_ACCOUNT);

	if (name) {
		name->length = length;
		memcpy(name->text, text, length);
	}
	return name;
}

/* Call while the session has no watch and no event, and then count it in the settings. */
int pg_table_add_selected(struct pg_session *session, const char *text)
{
	struct pg_name_table *table = table_of(session);
	unsigned int index = session->settings.nr_selected;

	if (index == PERFGATE_MAX_SELECTED)
		return -ENOSPC;
	if (table)
		table->selected[index] = copy_name(text);
	return table && table->selected[index] ? 0 : -ENOMEM;
}

/* Returns the name's number, or an error. */
int pg_table_add_function(struct pg_session *session, const char *text)
{
	struct pg_name_table *table = table_of(session);
	unsigned int number;

	if (!table)
		return -ENOMEM;
	for (number = 1; number <= table->nr_functions; number++) {
		if (!strcmp(table->functions[number]->text, text))
			return number;
	}
	if (number > PERFGATE_MAX_FUNCTIONS)
		return -ENOSPC;
	/* Pairs with pg_table_function(). */
	smp_store_release(&table->functions[number], copy_name(text));
	if (!table->functions[number])
		return -ENOMEM;
	WRITE_ONCE(table->nr_functions, number);
	return number;
}

void pg_table_name_trigger(struct pg_event *trigger, u8 function, u32 note_offset)
{
	WRITE_ONCE(trigger->note_offset, note_offset);
	WRITE_ONCE(trigger->function, function);
}

/* NULL for a number that has no name. */
const struct pg_name *pg_table_function(struct pg_session *session, u8 function)
{
	struct pg_name_table *table = READ_ONCE(session->names);

	return table ? READ_ONCE(table->functions[function]) : NULL;
}

/* Whether one of @size bytes of names, each with its NUL, is selected. Notes those that are. */
bool pg_table_selects(struct pg_session *session, const char *names, size_t size)
{
	const char *end = names + size;
	bool found = false;
	size_t length;
	int i;

	for (; names < end; names += length + 1) {
		length = strlen(names);
		for (i = 0; i < session->settings.nr_selected; i++) {
			const struct pg_name *name = session->names->selected[i];

			if (name->length != length || memcmp(name->text, names, length))
				continue;
			if (!test_bit(i, &session->selected_seen))
				set_bit(i, &session->selected_seen);
			found = true;
		}
	}
	return found;
}

// SPDX-License-Identifier: MIT
/* The journal as it follows perf's own data: the rules in JSON, and then the entries. */
#include <stdlib.h>
#include <string.h>

#include "model/stored.h"
#include "util/escape.h"
#include "util/json.h"
#include "util/output.h"
#include "util/trailer.h"
#include "util/util.h"

#define FORMAT 1
#define RULES "{s:i, s:i, s:i, s:i, s:b, s:o}"

FILE *journal_begin(const struct rules *rules, bool timed)
{
	json_t *names = json_array(), *head;
	FILE *journal = temporary_file();

	for (size_t i = 0; i < rules->selected.count; i++) {
		char *digits = in_hexadecimal(rules->selected.list[i]);

		put_element(names, text_json(digits));
		free(digits);
	}
	head = allocated(json_pack(RULES, "format", FORMAT, "scope", rules->scope, "start",
				   rules->start, "flags", rules->flags, "timed", timed, "selected",
				   names));
	json_dumpf(head, journal, JSON_COMPACT);
	json_decref(head);
	return journal;
}

void journal_write(FILE *journal, const struct journal_entry *entry)
{
	if (entry->kind < ENTRY_RUNS)
		fwrite_unlocked(entry, ENTRY_HEAD + entry->size, 1, journal);
}

bool journal_store(FILE *journal, const char *path)
{
	journal_write(journal, &(struct journal_entry){ UINT64_MAX, .kind = ENTRY_END });
	return trailer_add_file(path, TRAILER_JOURNAL, journal);
}

FILE *journal_open(const char *path, struct rules *rules, bool *timed)
{
	json_t *head, *names, *name;
	FILE *journal = trailer_open(path, TRAILER_JOURNAL, FORMAT, &head);
	int format, is_timed;
	size_t i;

	if (!journal)
		return NULL;
	if (json_unpack(head, RULES, "format", &format, "scope", &rules->scope, "start",
			&rules->start, "flags", &rules->flags, "timed", &is_timed, "selected",
			&names) ||
	    json_array_size(names) > PERFGATE_MAX_SELECTED)
		trailer_die_of_damage(path, TRAILER_JOURNAL);
	json_array_foreach(names, i, name) {
		char *text = allocated(strdup(json_string_value(name) ?: ""));

		from_hexadecimal(text);
		words_add(&rules->selected, text);
		free(text);
	}
	*timed = is_timed;
	json_decref(head);
	return journal;
}

void journal_read(FILE *journal, const char *path, struct journal_entry *entry)
{
	if (!fread_unlocked(entry, ENTRY_HEAD, 1, journal) || entry->kind >= ENTRY_RUNS ||
	    entry->size > sizeof(entry->data) ||
	    (entry->kind == ENTRY_END) != (entry->time_ns == UINT64_MAX) ||
	    (entry->kind == ENTRY_FORK && entry->size != sizeof(struct birth)) ||
	    fread_unlocked(entry->data, 1, entry->size, journal) != entry->size)
		trailer_die_of_damage(path, TRAILER_JOURNAL);
}

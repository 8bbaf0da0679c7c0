/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_MODEL_STORED_H
#define TOOLS_MODEL_STORED_H

#include <stdio.h>

#include "model/model.h"

/* Returns a temporary file for the entries. timed says that the calls' durations are stored too. */
FILE *journal_begin(const struct rules *rules, bool timed);
void journal_write(FILE *journal, const struct journal_entry *entry);

/* Puts it at the end of a perf.data. Returns false, with errno, and the file as it was. */
bool journal_store(FILE *journal, const char *path);

/* Returns NULL if the perf.data has none. Both exit if it is damaged. */
FILE *journal_open(const char *path, struct rules *rules, bool *timed);
void journal_read(FILE *journal, const char *path, struct journal_entry *entry);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_TABLE_H
#define TOOLS_SIFT_TABLE_H

#include <stddef.h>
#include <stdint.h>

/* Values by number. One that is all zeros is empty. */
struct table {
	void *root;
};

/* A value begins as so many zeros, and stays where it is until the table is cleared. */
void *table_at(struct table *table, uint64_t key, size_t size);
void table_each(const struct table *table, void (*action)(void *value));
void table_clear(struct table *table);

#endif

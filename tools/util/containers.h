/* SPDX-License-Identifier: MIT */
/* Growing arrays (arrput, arrlen) and hash tables (hmput, hmget), from stb_ds. A NULL one is empty. */
#ifndef TOOLS_UTIL_CONTAINERS_H
#define TOOLS_UTIL_CONTAINERS_H

#include <stdlib.h>
#include <string.h>

#include "util/util.h"

#define STBDS_REALLOC(context, memory, size) ((void)(context), allocated(realloc(memory, size)))
#define STBDS_FREE(context, memory) ((void)(context), free(memory))
#include <stb/stb_ds.h>

#define TABLE_OF(key_type, value_type) \
	struct {                       \
		key_type key;          \
		value_type value;      \
	} *

/* item points at each element in turn. The array may not grow meanwhile. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares item. */
#define for_each(item, array)                                                                 \
	for (__typeof__(&*(array)) item = (array); (array) && item < (array) + arrlen(array); \
	     item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* As arrins(), which compares a signed with an unsigned length. */
#define arrinsert(array, place, item)                                       \
	({                                                                  \
		arrput(array, item);                                        \
		memmove(&(array)[(place) + 1], &(array)[place],             \
			(arrlenu(array) - 1 - (place)) * sizeof(*(array))); \
		(array)[place] = (item);                                    \
	})

/* The entry with that key, or NULL. Unlike hmgetp_null(), these take a const table, and make none. */
#define hmfind(table, wanted)                                    \
	({                                                       \
		__typeof__(&*(table)) searched = (table);        \
		searched ? hmgetp_null(searched, wanted) : NULL; \
	})

#define shfind(table, wanted)                                    \
	({                                                       \
		__typeof__(&*(table)) searched = (table);        \
		searched ? shgetp_null(searched, wanted) : NULL; \
	})

#endif

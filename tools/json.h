/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_JSON_H
#define TOOLS_JSON_H

#include <stdbool.h>
#include <stdio.h>

struct json {
	FILE *file;
	int depth;
	bool has_members; /* the innermost open object or array */
};

/* The key is NULL for the outermost value, and inside an array. A bracket is one of {}[]. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_number(struct json *json, const char *key, unsigned long long value);
void json_string(struct json *json, const char *key, const char *text);

/* For a field of the given size, which need not hold a NUL. */
void json_field(struct json *json, const char *key, const char *text, size_t size);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_JSON_H
#define TOOLS_UTIL_JSON_H

#include <stdio.h>

#include <jansson.h>

/* The key "format" of a report. It moves only if a reader of the older form would go wrong. */
#define JSON_FORMAT 1

/* A byte that is not valid UTF-8 becomes U+FFFD, and NULL becomes null. */
json_t *text_json(const char *text);

/* For a field of the given size, which need not hold a NUL. */
json_t *text_field_json(const char *text, size_t size);

json_t *count_json(unsigned long long count);

/* An integer if it is whole. */
json_t *number_json(double number);

json_t *warning_json(const char *id, const char *message);

/* The container takes the value over. Both return it, so that it can be filled. */
json_t *put_member(json_t *object, const char *key, json_t *value);
json_t *put_element(json_t *array, json_t *value);

/* For a key that can be any bytes. */
json_t *put_named(json_t *object, const char *name, json_t *value);

/* Takes a list that NULL ends. */
json_t *words_json(char *const *words);

/* NULL, or NAN, unless the object has such a member. */
const char *text_member(const json_t *object, const char *key);
double number_member(const json_t *object, const char *key);

/* A failure to write is left in ferror(). */
void print_and_free_json(FILE *file, json_t *value);

/* Prints an object whose last member is a list too long to hold in memory, with an element on each line. */
struct json_stream {
	FILE *file;
	size_t count;
};

/* Both take their value over. The object must have a member. */
struct json_stream json_stream_begin(FILE *file, json_t *object, const char *key);
void json_stream_put(struct json_stream *stream, json_t *element);
void json_stream_end(struct json_stream *stream);

#endif

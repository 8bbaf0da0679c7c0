// SPDX-License-Identifier: MIT
/* What Jansson leaves to its caller: text that is not UTF-8, and failures. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/json.h"
#include "util/util.h"

#define LONGEST_CHARACTER 4
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* The length of the character that begins the text, or 0 if Jansson would refuse it. */
static size_t character_length(const char *text, size_t size)
{
	for (size_t length = 1; length <= size && length <= LONGEST_CHARACTER; length++) {
		json_t *string = json_stringn(text, length);

		if (string) {
			json_decref(string);
			return length;
		}
	}
	return 0;
}

json_t *text_field_json(const char *text, size_t size)
{
	const char *end = text + strnlen(text, size);
	char *valid;
	FILE *out = allocated(open_memstream(&valid, &size));
	json_t *string;

	while (text < end) {
		size_t length = character_length(text, end - text);

		if (length)
			fwrite(text, 1, length, out);
		else
			fputs(REPLACEMENT_CHARACTER, out);
		text += length ?: 1;
	}
	if (fclose(out))
		die("out of memory");
	string = allocated(json_string(valid));
	free(valid);
	return string;
}

json_t *text_json(const char *text)
{
	return text ? json_string(text) ?: text_field_json(text, strlen(text)) : json_null();
}

json_t *count_json(unsigned long long count)
{
	return json_integer((json_int_t)count);
}

json_t *number_json(double number)
{
	return number == rint(number) && fabs(number) < 0x1p63 ? json_integer(llrint(number)) :
								 json_real(number);
}

json_t *put_member(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value))
		die("out of memory");
	return value;
}

json_t *put_named(json_t *object, const char *name, json_t *value)
{
	json_t *key = text_json(name);

	put_member(object, json_string_value(key), value);
	json_decref(key);
	return value;
}

json_t *put_element(json_t *array, json_t *value)
{
	if (json_array_append_new(array, value))
		die("out of memory");
	return value;
}

json_t *warning_json(const char *id, const char *message)
{
	json_t *warning = json_object();

	put_member(warning, "id", text_json(id));
	put_member(warning, "message", text_json(message));
	return warning;
}

json_t *words_json(char *const *words)
{
	json_t *list = json_array();

	for (; words && *words; words++)
		put_element(list, text_json(*words));
	return list;
}

const char *text_member(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

double number_member(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

/* Jansson would write each token by itself. */
static void dump_and_free(FILE *file, json_t *value, size_t flags)
{
	char *text = allocated(json_dumps(value, flags));

	json_decref(value);
	fputs(text, file);
	free(text);
}

void print_and_free_json(FILE *file, json_t *value)
{
	dump_and_free(file, value, JSON_INDENT(2));
	fputc('\n', file);
}

struct json_stream json_stream_begin(FILE *file, json_t *object, const char *key)
{
	char *members = allocated(json_dumps(object, JSON_INDENT(2) | JSON_EMBED));

	fprintf(file, "{%.*s,\n  \"%s\": [", (int)strlen(members) - 1, members, key);
	free(members);
	json_decref(object);
	return (struct json_stream){ .file = file };
}

void json_stream_put(struct json_stream *stream, json_t *element)
{
	fputs(stream->count++ ? ",\n    " : "\n    ", stream->file);
	dump_and_free(stream->file, element, JSON_COMPACT);
}

void json_stream_end(struct json_stream *stream)
{
	fputs(stream->count ? "\n  ]\n}\n" : "]\n}\n", stream->file);
}

// SPDX-License-Identifier: MIT
/* Writes JSON that is valid whatever bytes its strings hold. */
#include <string.h>

#include "json.h"

static void new_line(struct json *json)
{
	fprintf(json->file, "\n%*s", 2 * json->depth, "");
}

static void begin_value(struct json *json, const char *key)
{
	if (json->has_members)
		fputc(',', json->file);
	if (json->depth)
		new_line(json);
	if (key)
		fprintf(json->file, "\"%s\": ", key);
	json->has_members = true;
}

void json_open(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	fputc(bracket, json->file);
	json->depth++;
	json->has_members = false;
}

void json_close(struct json *json, char bracket)
{
	json->depth--;
	if (json->has_members)
		new_line(json);
	fputc(bracket, json->file);
	if (!json->depth)
		fputc('\n', json->file);
	json->has_members = true;
}

void json_null(struct json *json, const char *key)
{
	begin_value(json, key);
	fputs("null", json->file);
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs(value ? "true" : "false", json->file);
}

void json_number(struct json *json, const char *key, unsigned long long value)
{
	begin_value(json, key);
	fprintf(json->file, "%llu", value);
}

/* The length of the UTF-8 character that begins the text, or 0 if it is malformed. */
static size_t character_length(const unsigned char *text, size_t size)
{
	static const unsigned int lowest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	unsigned int code;
	size_t length;

	if (text[0] < 0x80)
		return 1;
	if (text[0] < 0xc0 || text[0] >= 0xf8)
		return 0;
	length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
	code = text[0] & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if (i >= size || (text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < lowest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

void json_field(struct json *json, const char *key, const char *text, size_t size)
{
	const unsigned char *next = (const unsigned char *)text;
	const unsigned char *end = next + strnlen(text, size);

	begin_value(json, key);
	fputc('"', json->file);
	while (next < end) {
		size_t length = character_length(next, end - next);

		if (!length)
			fputs("\\ufffd", json->file);
		else if (*next < ' ')
			fprintf(json->file, "\\u%04x", *next);
		else if (*next == '"' || *next == '\\')
			fprintf(json->file, "\\%c", *next);
		else
			fwrite(next, 1, length, json->file);
		next += length ? length : 1;
	}
	fputc('"', json->file);
}

void json_string(struct json *json, const char *key, const char *text)
{
	json_field(json, key, text, strlen(text));
}

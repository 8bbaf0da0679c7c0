// SPDX-License-Identifier: MIT
/* The header and the records of a perf.data that has been written. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "sift/reader.h"
#include "util/escape.h"
#include "util/util.h"

struct reader {
	const char *path;
	struct perf_header *header;
	record_taker *take;
	void *context;
	bool has_records;
	ZSTD_DCtx *stream;
	struct bytes unpacked; /* the start of a record */
};

static void require(const struct reader *reader, bool is_sound)
{
	if (!is_sound)
		die("'%s' is damaged, or from a machine with another byte order. Record it again",
		    escaped(reader->path, ""));
}

static struct cursor part_of(const struct reader *reader, struct cursor file, struct section part)
{
	const char *start;

	cursor_take(&file, part.offset, 1);
	start = cursor_take(&file, part.size, 1);
	require(reader, !file.overrun);
	return cursor_of(start, part.size);
}

static struct section take_section(struct cursor *cursor)
{
	uint64_t offset = cursor_u64(cursor);

	return (struct section){ offset, cursor_u64(cursor) };
}

/* Both go to the header in the form that a stream has. */
static void read_attrs(struct reader *reader, struct cursor file, const struct file_header *top)
{
	struct cursor attrs = part_of(reader, file, top->attrs);
	size_t size = top->attr_size - sizeof(struct section);
	struct bytes body = { 0 };

	while (attrs.at < attrs.end) {
		const char *attr = cursor_take(&attrs, size, 1);
		struct cursor ids = part_of(reader, file, take_section(&attrs));

		require(reader, !attrs.overrun);
		body.size = 0;
		bytes_add(&body, attr, size);
		bytes_add(&body, ids.at, ids.end - ids.at);
		require(reader,
			perf_header_take_attr(reader->header, cursor_of(body.data, body.size)));
	}
	bytes_free(&body);
}

static void read_features(struct reader *reader, struct cursor file, const struct file_header *top)
{
	struct cursor table = { part_of(reader, file, top->data).end, file.end, false };
	struct bytes body = { 0 };

	for (size_t i = 1; i < NR_FEATURES; i++) {
		struct cursor data;

		if (!(top->features[i / 64] >> i % 64 & 1))
			continue;
		data = part_of(reader, file, take_section(&table));
		body.size = 0;
		bytes_add_u64(&body, i);
		bytes_add(&body, data.at, data.end - data.at);
		require(reader, !table.overrun);
		perf_header_take_feature(reader->header, cursor_of(body.data, body.size));
	}
	bytes_free(&body);
}

static size_t take_records(struct reader *reader, struct cursor records, bool is_packed);

static void unpack(struct reader *reader, struct cursor body)
{
	static char piece[1 << 17];
	ZSTD_inBuffer from = { body.at, body.end - body.at, 0 };
	ZSTD_outBuffer to = { piece, sizeof(piece), 0 };
	struct bytes *unpacked = &reader->unpacked;

	reader->stream = reader->stream ?: allocated(ZSTD_createDCtx());
	do {
		to.pos = 0;
		require(reader, !ZSTD_isError(ZSTD_decompressStream(reader->stream, &to, &from)));
		bytes_add(unpacked, piece, to.pos);
		bytes_drop_front(
			unpacked,
			take_records(reader, cursor_of(unpacked->data, unpacked->size), true));
	} while (from.pos < from.size || to.pos == to.size);
}

static void take_record(struct reader *reader, struct cursor record, bool is_packed)
{
	struct perf_event_header head = record_head(record);
	struct cursor body = record_body(record);
	uint64_t size;

	switch (head.type) {
	case RECORD_ATTR:
		require(reader,
			!reader->has_records && perf_header_take_attr(reader->header, body));
		break;
	case RECORD_FEATURE:
		require(reader,
			reader->has_records || perf_header_take_feature(reader->header, body));
		break;
	case RECORD_TRACING_DATA:
		perf_header_set_feature(reader->header, FEATURE_TRACING_DATA, record.at + head.size,
					record.end - record.at - head.size);
		break;
	case RECORD_AUXTRACE:
		die("'%s' has a hardware trace, which cannot be cut into samples. Use perf's own --time",
		    escaped(reader->path, ""));
	case RECORD_COMPRESSED:
	case RECORD_PADDED_COMPRESSED:
		size = head.type == RECORD_COMPRESSED ? (uint64_t)(body.end - body.at) :
							cursor_u64(&body);
		require(reader, !is_packed);
		unpack(reader, part_of(reader, body, (struct section){ 0, size }));
		break;
	default:
		reader->has_records = true;
		require(reader, reader->header->events && reader->take(reader->context, record));
	}
}

/* Returns the size of those that were whole. */
static size_t take_records(struct reader *reader, struct cursor records, bool is_packed)
{
	const char *start = records.at;

	for (;;) {
		struct cursor peek = records;
		struct perf_event_header head;
		size_t size;

		if (!cursor_take(&peek, 1, sizeof(head)))
			break;
		head = record_head(records);
		require(reader, head.size >= sizeof(head));
		size = head.size +
		       (size_t)(head.type == RECORD_TRACING_DATA ? cursor_u32(&peek) : 0);
		if (peek.overrun || size > (size_t)(records.end - records.at))
			break;
		take_record(reader, cursor_of(records.at, size), is_packed);
		records.at += size;
	}
	return records.at - start;
}

/* Returns the records. */
static struct cursor read_header(struct reader *reader, struct cursor file)
{
	struct cursor rest = file;
	struct file_header top;

	require(reader, cursor_u64(&rest) == PERF_MAGIC);
	if (cursor_u64(&rest) == sizeof(struct stream_header))
		return rest;
	memcpy(&top, part_of(reader, file, (struct section){ 0, sizeof(top) }).at, sizeof(top));
	read_attrs(reader, file, &top);
	read_features(reader, file, &top);
	return part_of(reader, file, top.data);
}

/* Takes the path over. Returns false if there is no such file, unless it is the one with the header. */
static bool read_file(struct reader *reader, char *path, bool has_header)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	struct cursor file;
	void *memory = NULL;

	if (fd < 0 && errno == ENOENT && !has_header) {
		free(path);
		return false;
	}
	if (fd < 0 || fstat(fd, &status))
		die("cannot read '%s': %m", escaped(path, ""));
	if (status.st_size)
		memory = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (memory == MAP_FAILED)
		die("cannot map '%s': %m", escaped(path, ""));
	file = cursor_of(memory ?: "", status.st_size);
	take_records(reader, has_header ? read_header(reader, file) : file, false);
	ZSTD_freeDCtx(reader->stream);
	reader->stream = NULL;
	reader->unpacked.size = 0;
	if (memory)
		munmap(memory, status.st_size);
	close(fd);
	free(path);
	return true;
}

void read_profile(const char *path, struct perf_header *header, record_taker *take, void *context)
{
	struct reader reader = { path, header, take, .context = context };
	struct stat status;
	bool is_folder = !stat(path, &status) && S_ISDIR(status.st_mode);

	read_file(&reader, formatted("%s%s", path, is_folder ? "/data" : ""), true);
	for (int i = 0; is_folder && read_file(&reader, formatted("%s/data.%d", path, i), false);)
		i++;
	require(&reader, reader.has_records);
	bytes_free(&reader.unpacked);
}

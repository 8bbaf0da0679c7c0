// SPDX-License-Identifier: MIT
/* Writes a perf.data so that it is whole whenever the writing stops. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sift/compress.h"
#include "sift/writer.h"
#include "util/util.h"

#define AT_THE_END ((off_t)-1)

struct writer {
	int fd;
	bool is_stream;
	struct bytes front; /* all that comes before the data */
	bool has_front, changed[NR_FEATURES];
	struct bytes backlog;
	struct compressor *compressor; /* or NULL */
	struct file_header top;
	struct section features[NR_FEATURES]; /* one that is absent is at 0 */
	size_t last_feature; /* lies behind the table, if not 0 */
	struct bytes last_data;
	uint64_t size; /* written */
};

struct writer *writer_open(int fd, bool is_stream, const struct perf_header *header,
			   int compression)
{
	struct writer *writer = allocated(calloc(1, sizeof(*writer)));

	writer->fd = fd;
	writer->is_stream = is_stream;
	writer->compressor = compression ? compressor_new(compression) : NULL;
	if (is_stream)
		perf_header_for_stream(header, &writer->backlog);
	else
		perf_header_for_file(header, &writer->front, &writer->top, writer->features);
	writer->size = writer->front.size;
	return writer;
}

/* perf leaves its own records as they are. */
void writer_add(struct writer *writer, const void *record, size_t size)
{
	if (writer->compressor && record_head(cursor_of(record, size)).type < FIRST_PERF_RECORD) {
		compressor_add(writer->compressor, record, size, &writer->backlog);
		return;
	}
	if (writer->compressor)
		compressor_flush(writer->compressor, &writer->backlog);
	bytes_add(&writer->backlog, record, size);
}

void writer_update_feature(struct writer *writer, size_t feature, const void *data, size_t size)
{
	const struct section *section = &writer->features[feature];

	if (!section->offset || section->size != size ||
	    !memcmp(writer->front.data + section->offset, data, size))
		return;
	memcpy(writer->front.data + section->offset, data, size);
	writer->changed[feature] = true;
}

void writer_add_feature(struct writer *writer, size_t feature, const struct bytes *data)
{
	writer->last_feature = feature;
	bytes_add(&writer->last_data, data->data, data->size);
}

static bool put(int fd, const void *data, size_t size, off_t offset)
{
	for (size_t done = 0; done < size;) {
		const char *rest = (const char *)data + done;
		ssize_t count = offset == AT_THE_END ?
					write(fd, rest, size - done) :
					pwrite(fd, rest, size - done, offset + (off_t)done);

		if (count >= 0)
			done += count;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return false;
	}
	return true;
}

static bool put_front(struct writer *writer)
{
	size_t skipped = sizeof(writer->top);
	bool written = writer->has_front || put(writer->fd, writer->front.data + skipped,
						writer->front.size - skipped, (off_t)skipped);

	for (size_t i = 0; written && i < NR_FEATURES; i++) {
		const struct section *section = &writer->features[i];

		if (writer->changed[i])
			written = put(writer->fd, writer->front.data + section->offset,
				      section->size, (off_t)section->offset);
		writer->changed[i] = false;
	}
	writer->has_front = true;
	return written;
}

/* Ends the backlog with what follows the data, and returns the header that goes with that. */
static struct file_header add_table(struct writer *writer)
{
	struct file_header top = writer->top;
	struct section *last = &writer->features[writer->last_feature];
	size_t count = 0;

	top.data.size += writer->backlog.size;
	for (size_t i = 1; i < NR_FEATURES; i++) {
		if (writer->features[i].offset || i == writer->last_feature) {
			top.features[i / 64] |= 1ULL << i % 64;
			count++;
		}
	}
	*last = (struct section){ top.data.offset + top.data.size + count * sizeof(*last),
				  writer->last_data.size };
	for (size_t i = 1; i < NR_FEATURES; i++) {
		if (writer->features[i].offset)
			bytes_add(&writer->backlog, &writer->features[i], sizeof(*last));
	}
	bytes_add(&writer->backlog, writer->last_data.data, writer->last_data.size);
	return top;
}

/*
 * The new records go where the table of features is. What lies past it is written first, which is
 * also where a full disk shows. For the one small write over it, the header lists no features.
 */
static bool flush_file(struct writer *writer)
{
	struct file_header bare = writer->top, top = add_table(writer);
	const struct bytes *backlog = &writer->backlog;
	off_t start = (off_t)(bare.data.offset + bare.data.size);
	size_t over = writer->size - start;

	memset(bare.features, 0, sizeof(bare.features));
	if (!put_front(writer))
		return false;
	if (!put(writer->fd, backlog->data + over, backlog->size - over, (off_t)writer->size)) {
		int error = errno;

		if (!ftruncate(writer->fd, (off_t)writer->size) || errno == EINVAL)
			errno = error;
		return false;
	}
	if (!put(writer->fd, &bare, sizeof(bare), 0) ||
	    !put(writer->fd, backlog->data, over, start) || !put(writer->fd, &top, sizeof(top), 0))
		return false;
	writer->top = top;
	writer->size = start + backlog->size;
	return true;
}

bool writer_flush(struct writer *writer)
{
	struct bytes *backlog = &writer->backlog;
	bool written = true;

	if (writer->compressor) {
		struct compression compression;

		compressor_flush(writer->compressor, backlog);
		compression = compressor_describe(writer->compressor);
		writer_update_feature(writer, FEATURE_COMPRESSED, &compression,
				      sizeof(compression));
	}
	if (writer->is_stream) {
		written = put(writer->fd, backlog->data, backlog->size, AT_THE_END);
		writer->size += backlog->size;
	} else if (backlog->size || writer->last_feature) {
		written = flush_file(writer);
	}
	backlog->size = 0;
	return written;
}

uint64_t writer_size(const struct writer *writer)
{
	return writer->size + writer->backlog.size;
}

size_t writer_backlog(const struct writer *writer)
{
	return writer->backlog.size;
}

void writer_free(struct writer *writer)
{
	if (writer->compressor)
		compressor_free(writer->compressor);
	bytes_free(&writer->front);
	bytes_free(&writer->backlog);
	bytes_free(&writer->last_data);
	free(writer);
}

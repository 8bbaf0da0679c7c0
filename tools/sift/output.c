// SPDX-License-Identifier: MIT
/* The files of a run: their names and limits, and the rounds by which perf sorts their records. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sift/output.h"
#include "sift/writer.h"
#include "util/escape.h"
#include "util/util.h"

#define LARGEST_BACKLOG (1 << 20)
#define MEGABYTE (1024.0 * 1024.0)

struct output_file {
	int fd;
	struct writer *writer;
	uint64_t sample_times[2]; /* the first and the last */
	uint64_t newest_ns; /* of any record */
	uint64_t round_ns; /* the same, at the end of the last round */
	unsigned int perfs_rounds; /* since then */
};

struct output {
	const struct sift_options *options;
	const struct perf_header *header;
	struct output_file file;
	bool begun, failed, full;
	uint64_t samples, unflushed_samples, bytes;
};

static bool is_stream(const struct output *output)
{
	return equal(output->options->path, "-");
}

static void fail(struct output *output, const char *action, const char *path)
{
	int error = errno;
	char *shown = escaped(path, "");

	say("cannot %s '%s': %s. %s", action, shown, strerror(error),
	    error == ENOSPC || error == EDQUOT || error == EFBIG ?
		    "The profile ends here. Make room, or name another place with -o" :
		    "Name another place with -o");
	free(shown);
	output->failed = true;
}

static bool keep_older_profile(struct output *output)
{
	const char *path = output->options->path;
	char *old = formatted("%s.old", path);
	struct stat status;

	if (!stat(path, &status) && status.st_size && rename(path, old))
		fail(output, "move the older profile to", old);
	free(old);
	return !output->failed;
}

static void begin_file(struct output *output)
{
	const struct sift_options *options = output->options;
	int fd = options->out_fd;

	if (!is_stream(output)) {
		if (!keep_older_profile(output))
			return;
		/* Opening a FIFO for reading too does not wait. */
		fd = open(options->path, O_CREAT | O_RDWR | O_TRUNC | O_CLOEXEC, 0600);
		if (fd < 0) {
			fail(output, "create", options->path);
			return;
		}
	}
	output->file = (struct output_file){ fd, .writer = writer_open(fd, is_stream(output),
								       output->header) };
	output->begun = true;
}

struct output *output_open(const struct sift_options *options, const struct perf_header *header)
{
	struct output *output = allocated(calloc(1, sizeof(*output)));

	output->options = options;
	output->header = header;
	begin_file(output);
	return output;
}

static void flush(struct output *output)
{
	if (output->failed)
		return;
	if (writer_flush(output->file.writer))
		output->samples += output->unflushed_samples;
	else
		fail(output, "write", output->options->path);
	output->unflushed_samples = 0;
}

static void end_file(struct output *output)
{
	struct output_file *file = &output->file;

	if (!file->writer)
		return;
	writer_update_feature(file->writer, FEATURE_SAMPLE_TIME, file->sample_times);
	flush(output);
	output->bytes += writer_size(file->writer);
	writer_free(file->writer);
	file->writer = NULL;
	if (!is_stream(output) && close(file->fd) && !output->failed)
		fail(output, "write", output->options->path);
}

bool output_takes_more(const struct output *output)
{
	return !output->failed && !output->full;
}

static void add(struct output *output, const void *record, size_t size, uint64_t time_ns)
{
	const struct sift_options *options = output->options;
	struct output_file *file = &output->file;

	writer_add(file->writer, record, size);
	if (time_ns > file->newest_ns)
		file->newest_ns = time_ns;
	if (writer_backlog(file->writer) >= LARGEST_BACKLOG)
		flush(output);
	output->full = options->max_bytes && writer_size(file->writer) >= options->max_bytes;
	if (output->full && !options->quiet)
		fprintf(stderr,
			"[ perf record: perf size limit reached (%" PRIu64
			" KB), stopping session ]\n",
			writer_size(file->writer) >> 10);
}

void output_record(struct output *output, struct cursor record)
{
	struct cursor body = record;
	uint32_t type = cursor_u32(&body);

	cursor_u32(&body);
	if (output_takes_more(output))
		add(output, record.at, record.end - record.at,
		    type < FIRST_PERF_RECORD ? layout_time(output->header, body) : 0);
}

void output_sample(struct output *output, const struct bytes *record, uint64_t time_ns)
{
	uint64_t *times = output->file.sample_times;

	if (!output_takes_more(output))
		return;
	if (!times[0] || time_ns < times[0])
		times[0] = time_ns;
	if (time_ns > times[1])
		times[1] = time_ns;
	output->unflushed_samples++;
	add(output, record->data, record->size, time_ns);
}

void output_round(struct output *output)
{
	output->file.perfs_rounds++;
}

/*
 * At the end of a round, a reader takes all that is as old as the newest record of the round before.
 * Nothing older comes from the caller once it has passed that time, nor from perf after two rounds.
 */
void output_pass(struct output *output, uint64_t time_ns)
{
	static const struct perf_event_header end = { RECORD_FINISHED_ROUND, 0, sizeof(end) };
	struct output_file *file = &output->file;

	if (output_takes_more(output) && file->perfs_rounds >= 2 && time_ns >= file->round_ns &&
	    file->newest_ns > file->round_ns) {
		add(output, &end, sizeof(end), 0);
		file->round_ns = file->newest_ns;
		file->perfs_rounds = 0;
	}
	flush(output);
}

void output_switch(struct output *output)
{
	(void)output;
}

bool output_close(struct output *output, struct sift_totals *totals)
{
	const struct sift_options *options = output->options;
	bool whole;

	end_file(output);
	whole = !output->failed;
	totals->begun = output->begun;
	if (whole && !options->quiet) {
		fprintf(stderr, "[ perf record: Captured and wrote %.3f MB ",
			(double)output->bytes / MEGABYTE);
		print_escaped(stderr, options->path, "");
		if (output->samples)
			fprintf(stderr, " (%" PRIu64 " samples)", output->samples);
		fputs(" ]\n", stderr);
	}
	free(output);
	return whole;
}

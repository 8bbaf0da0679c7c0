// SPDX-License-Identifier: MIT
/* The files of a run: their names and limits, and the rounds by which perf sorts their records. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sift/cache.h"
#include "sift/history.h"
#include "sift/names.h"
#include "sift/output.h"
#include "sift/programs.h"
#include "sift/writer.h"
#include "util/escape.h"
#include "util/util.h"

#define LARGEST_BACKLOG (1 << 20)
#define MEGABYTE (1024.0 * 1024.0)

struct output_file {
	int fd;
	bool is_regular;
	uint64_t history_size; /* of the file, once that was in it */
	struct writer *writer;
	uint64_t sample_times[2]; /* the first and the last */
	uint64_t newest_ns; /* of any record */
	uint64_t round_ns; /* the same, at the end of the last round */
	unsigned int perfs_rounds; /* since then */
};

/*
 * perf empties one CPU's buffer after another's, so a sample can come a round before the fork or the map that
 * it needs. A file that is to end takes such records for one more round, while all else waits here.
 */
struct next_file {
	bool is_waiting;
	uint64_t passed_ns; /* when it began to */
	struct bytes records;
	uint64_t sample_times[2], newest_ns;
};

struct output {
	const struct sift_options *options;
	const struct perf_header *header;
	struct output_file file;
	struct next_file next;
	struct programs *programs;
	struct bytes history;
	struct words switched; /* the files that --switch-max-files is yet to remove */
	bool failed, full;
	bool switch_due, in_round;
	uint64_t passed_ns, next_switch_ns;
	uint64_t files, samples, bytes;
};

static bool switches(const struct sift_options *options)
{
	return options->switch_on_signal || options->switch_bytes || options->switch_ns;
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

static int open_file(struct output *output)
{
	const char *path = output->options->path;
	int fd;

	if (equal(path, "-"))
		return output->options->out_fd;
	if (!keep_older_profile(path)) {
		fail(output, "add .old to the name of", path);
		return -1;
	}
	fd = open(path, O_CREAT | O_WRONLY | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0)
		fail(output, "create", path);
	return fd;
}

static void begin_file(struct output *output)
{
	struct output_file *file = &output->file;
	struct stat status;
	bool is_stream;

	*file = (struct output_file){ .fd = open_file(output) };
	if (file->fd < 0)
		return;
	is_stream = equal(output->options->path, "-") || lseek(file->fd, 0, SEEK_CUR) < 0;
	file->is_regular = !is_stream && !fstat(file->fd, &status) && S_ISREG(status.st_mode);
	file->writer =
		writer_open(file->fd, is_stream, output->header, output->options->compression);
	output->files++;
}

struct output *output_open(const struct sift_options *options, const struct perf_header *header)
{
	struct output *output = allocated(calloc(1, sizeof(*output)));

	output->options = options;
	output->header = header;
	if (options->sink) {
		options->sink->open(options, header);
		return output;
	}
	output->programs = programs_new(options->all_build_ids);
	begin_file(output);
	return output;
}

static void flush(struct output *output)
{
	if (output->failed)
		return;
	writer_update_feature(output->file.writer, FEATURE_SAMPLE_TIME, output->file.sample_times,
			      sizeof(output->file.sample_times));
	if (!writer_flush(output->file.writer))
		fail(output, "write", output->options->path);
}

/* As with perf, a run that switches files spends no time on the cache. */
static void add_build_ids(struct output *output)
{
	const struct sift_options *options = output->options;
	struct bytes feature = { 0 };
	struct words names = { 0 };

	programs_identify(output->programs, &feature, &names);
	if (feature.size)
		writer_add_feature(output->file.writer, FEATURE_BUILD_ID, &feature);
	flush(output);
	if (!options->no_build_id_cache && !switches(options))
		cache_programs(&names);
	bytes_free(&feature);
	words_free(&names);
}

static void add_time_to_name(struct output *output)
{
	const struct sift_options *options = output->options;
	char *name = name_with_time(options->path), *shown = escaped(name, "");
	struct words *switched = &output->switched, rest = { 0 };

	if (rename(options->path, name)) {
		fail(output, "create", name);
	} else {
		if (!options->quiet)
			fprintf(stderr, "[ perf record: Dump %s ]\n", shown);
		if (options->max_files)
			words_add(switched, name);
	}
	if (switched->count > options->max_files) {
		unlink(switched->list[0]);
		words_add_until(&rest, switched->list + 1, NULL);
		words_free(switched);
		*switched = rest;
	}
	free(shown);
	free(name);
}

static void end_file(struct output *output)
{
	const struct sift_options *options = output->options;
	struct output_file *file = &output->file;

	if (!file->writer)
		return;
	flush(output);
	if (file->is_regular && !options->no_build_ids && !output->failed)
		add_build_ids(output);
	output->bytes += writer_size(file->writer);
	writer_free(file->writer);
	file->writer = NULL;
	if (!equal(options->path, "-") && close(file->fd) && !output->failed)
		fail(output, "write", options->path);
	if (file->is_regular && options->timestamp_filename)
		add_time_to_name(output);
}

uint64_t output_files(const struct output *output)
{
	return output->files + output->next.is_waiting;
}

bool output_takes_more(const struct output *output)
{
	return !output->failed && !output->full;
}

static void write_record(struct output_file *file, struct cursor record, uint64_t time_ns)
{
	writer_add(file->writer, record.at, record.end - record.at);
	file->newest_ns = MAX(file->newest_ns, time_ns);
}

static void check_size(struct output *output)
{
	const struct sift_options *options = output->options;
	struct output_file *file = &output->file;

	if (writer_backlog(file->writer) >= LARGEST_BACKLOG)
		flush(output);
	output->full = options->max_bytes && writer_size(file->writer) >= options->max_bytes;
	if (output->full && !options->quiet)
		fprintf(stderr,
			"[ perf record: perf size limit reached (%" PRIu64
			" KB), stopping session ]\n",
			writer_size(file->writer) >> 10);
}

static void add(struct output *output, struct cursor record, uint64_t time_ns)
{
	struct next_file *next = &output->next;

	if (next->is_waiting) {
		bytes_add(&next->records, record.at, record.end - record.at);
		next->newest_ns = MAX(next->newest_ns, time_ns);
	} else {
		write_record(&output->file, record, time_ns);
		check_size(output);
	}
}

static uint64_t time_of(const struct output *output, struct cursor record)
{
	return record_head(record).type < FIRST_PERF_RECORD ?
		       layout_time(output->header, record_body(record)) :
		       0;
}

void output_record(struct output *output, struct cursor record)
{
	bool is_history;
	uint64_t time_ns;

	if (output->options->sink) {
		output->options->sink->record(record);
		return;
	}
	programs_note_record(output->programs, record);
	is_history = switches(output->options) && history_note(&output->history, record);
	time_ns = time_of(output, record);
	output->in_round |= time_ns != 0;
	if (!output_takes_more(output))
		return;
	if (is_history && output->next.is_waiting)
		write_record(&output->file, record, time_ns);
	else
		add(output, record, time_ns);
}

void output_sample(struct output *output, const struct bytes *record,
		   const struct parsed_sample *sample)
{
	uint64_t *times =
		output->next.is_waiting ? output->next.sample_times : output->file.sample_times;
	uint64_t time_ns = sample->facts.time_ns;

	if (output->options->sink)
		output->options->sink->sample(cursor_of(record->data, record->size), sample);
	if (output->options->sink || !output_takes_more(output))
		return;
	if (!times[0] || time_ns < times[0])
		times[0] = time_ns;
	if (time_ns > times[1])
		times[1] = time_ns;
	output->samples += !sample->is_made_up;
	output->in_round |= !sample->is_made_up;
	programs_note_sample(output->programs, sample);
	add(output, cursor_of(record->data, record->size), time_ns);
}

static void begin_switch_if_due(struct output *output)
{
	if (!output->switch_due || output->in_round || output->next.is_waiting ||
	    !output_takes_more(output))
		return;
	output->switch_due = false;
	output->next = (struct next_file){ .is_waiting = true, .passed_ns = output->passed_ns };
}

static void fill_next_file(struct output *output)
{
	struct output_file *file = &output->file;
	const struct next_file *next = &output->next;
	struct cursor rest, record;

	/* A task's last samples can come a round after its exit, too. */
	history_prune(&output->history, output->header,
		      MIN(next->passed_ns, next->sample_times[0] ?: UINT64_MAX));
	rest = cursor_of(output->history.data, output->history.size);
	while (record_next(&rest, &record))
		write_record(file, record, time_of(output, record));
	flush(output);
	file->history_size = writer_size(file->writer);
	memcpy(file->sample_times, next->sample_times, sizeof(file->sample_times));
	rest = cursor_of(next->records.data, next->records.size);
	while (record_next(&rest, &record))
		write_record(file, record, next->newest_ns);
	flush(output);
	check_size(output);
}

static void finish_switch(struct output *output)
{
	if (!output->next.is_waiting)
		return;
	end_file(output);
	if (!output->failed)
		begin_file(output);
	if (!output->failed)
		fill_next_file(output);
	bytes_free(&output->next.records);
	output->next.is_waiting = false;
}

void output_round(struct output *output)
{
	struct output_file *file = &output->file;
	uint64_t limit = output->options->switch_bytes;

	file->perfs_rounds++;
	finish_switch(output);
	output->in_round = false;
	if (limit && output_takes_more(output) &&
	    writer_size(file->writer) - file->history_size >= limit)
		output->switch_due = true;
	begin_switch_if_due(output);
}

/*
 * At the end of a round, a reader takes all that is as old as the newest record of the round before.
 * Nothing older comes from the caller once it has passed that time, nor from perf after two rounds.
 */
void output_pass(struct output *output, uint64_t time_ns)
{
	static const struct perf_event_header end = { RECORD_FINISHED_ROUND, 0, sizeof(end) };
	uint64_t interval = output->options->switch_ns;
	struct output_file *file = &output->file;

	if (output->options->sink) {
		output->options->sink->pass(time_ns);
		return;
	}
	/* perf writes no round while the program is idle. */
	if (!output->in_round && time_ns > file->sample_times[1])
		finish_switch(output);
	if (output_takes_more(output) && !output->next.is_waiting && file->perfs_rounds >= 2 &&
	    time_ns >= file->round_ns && file->newest_ns > file->round_ns) {
		add(output, cursor_of(&end, sizeof(end)), 0);
		file->round_ns = file->newest_ns;
		file->perfs_rounds = 0;
	}
	flush(output);
	output->passed_ns = time_ns;
	if (interval && time_ns && time_ns >= output->next_switch_ns) {
		output->switch_due |= output->next_switch_ns != 0;
		output->next_switch_ns = time_ns + interval;
	}
	begin_switch_if_due(output);
}

void output_switch(struct output *output)
{
	output->switch_due |= switches(output->options);
	begin_switch_if_due(output);
}

bool output_close(struct output *output)
{
	const struct sift_options *options = output->options;
	bool whole;

	if (options->sink) {
		free(output);
		return true;
	}
	finish_switch(output);
	end_file(output);
	whole = !output->failed;
	if (whole && !options->quiet) {
		fprintf(stderr, "[ perf record: Captured and wrote %.3f MB ",
			(double)output->bytes / MEGABYTE);
		print_escaped(stderr, options->path, "");
		fputs(options->timestamp_filename ? ".<timestamp>" : "", stderr);
		if (output->samples)
			fprintf(stderr, " (%" PRIu64 " samples)", output->samples);
		fputs(" ]\n", stderr);
	}
	programs_free(output->programs);
	bytes_free(&output->history);
	words_free(&output->switched);
	free(output);
	return whole;
}

// SPDX-License-Identifier: MIT
/* One saved file. It gets its name only once it is whole. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "flight/save.h"
#include "flight/window.h"
#include "sift/cache.h"
#include "sift/names.h"
#include "util/containers.h"
#include "util/escape.h"
#include "util/json.h"

static bool is_whole(const struct save *save)
{
	return save->first->before_ns <= save->cause->start_ns &&
	       save->ring.from_ns <= save->cause->start_ns;
}

static void describe_call(json_t *saved, const struct save *save)
{
	const struct call *call = save->cause;
	const char *names[PERFGATE_MAX_LEVELS];
	size_t count = call->path->path ? row_path(call->path, names) : 0;
	json_t *path = put_member(saved, "path", json_array());

	for (size_t i = 0; i < count; i++)
		put_element(path, text_json(names[i]));
	put_member(saved, "tid", count_json(call->tid));
	put_member(saved, "start_ns", count_json(call->start_ns));
	put_member(saved, "duration_ns", count_json(call_length(call)));
	put_member(saved, "is_whole", json_boolean(is_whole(save)));
}

static json_t *describe(const struct flight_source *source, const struct save *save)
{
	json_t *saved = json_object(), *open;

	put_member(saved, "cause",
		   text_json(!save->cause	  ? "signal" :
			     save->cause->is_open ? "open" :
						    "slow"));
	put_member(saved, "threshold_ns", count_json(source->threshold_ns));
	put_member(saved, "from_ns", count_json(save->first->before_ns));
	put_member(saved, "to_ns", count_json(save->last->after_ns));
	if (save->cause)
		describe_call(saved, save);
	open = put_member(saved, "open", json_array());
	for_each(call, save->stalled) {
		json_t *entry = put_element(open, json_object());

		put_member(entry, "tid", count_json(call->tid));
		put_member(entry, "start_ns", count_json(call->start_ns));
	}
	return saved;
}

/* It is the first, unless it began before a slower one was saved. */
static size_t rank_of(const struct call *cause, const struct window *window)
{
	size_t rank = 1;

	for_each(call, window->calls)
		rank += call->path == cause->path && call_length(call) > call_length(cause);
	return rank;
}

static void announce(const struct save *save, const struct window *window, const char *name)
{
	const struct call *call = save->cause;
	char *file = escaped(name, ""), *path = call ? row_path_text(call->path) : NULL;
	char *time =
		time_text((double)(call ? call_length(call) : window->to_ns - window->from_ns));

	if (!call)
		say("saved the last %s: perfgate report %s", time, file);
	else if (save->cut_by && call->tid)
		say("%s was still open after %s, when %s; saved%s: perfgate report --call=%zu %s",
		    path, time, save->cut_by, is_whole(save) ? "" : " without its beginning",
		    rank_of(call, window), file);
	else if (!call->tid)
		say("a span of %s is still open after %s or more; saved: perfgate report --call=1 %s",
		    path, time, file);
	else
		say("%s %s %s; saved%s: perfgate report --call=%zu %s", path,
		    call->is_open ? "is still open after" : "took", time,
		    is_whole(save) ? "" : " without its beginning", rank_of(call, window), file);
	free(time);
	free(path);
	free(file);
}

static bool write_draft(const struct flight_source *source, const struct save *save,
			const struct window *window, const char *draft, struct words *programs)
{
	int fd = open(draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600), error;
	struct rows *rows;
	bool written;

	if (fd < 0)
		return false;
	written = window_write(window, fd, programs);
	error = errno;
	if (close(fd) && written)
		return false;
	errno = error;
	if (!written)
		return false;
	rows = readings_subtract(source->rows, save->first, save->last, save->open, window->calls);
	written = source->finish_file(draft, rows, describe(source, save));
	error = errno;
	rows_free(rows);
	errno = error;
	return written;
}

static void tell_of_failure(const char *name, int error)
{
	char *shown = escaped(name, "");

	say("cannot write '%s': %s. The program goes on, and no more is saved. %s, and send SIGUSR2 to try again",
	    shown, strerror(error),
	    error == ENOSPC || error == EDQUOT || error == EFBIG ? "Make room" :
								   "Check its folder");
	free(shown);
}

char *save_file(const struct flight_source *source, const struct save *save)
{
	const struct sift_options *options = save->ring.options;
	struct window window = { save->ring, save->first->before_ns,
				 .to_ns = save->last->after_ns };
	char *name = save->older ? formatted("%s", save->older) : name_with_time(options->path);
	char *draft = formatted("%s.%d.part", name, getpid());
	struct words programs = { 0 };

	window_gather(&window, save->stalled);
	if (write_draft(source, save, &window, draft, &programs) && !rename(draft, name)) {
		announce(save, &window, name);
		if (!options->no_build_id_cache)
			cache_programs(&programs);
	} else {
		tell_of_failure(name, errno);
		unlink(draft);
		free(name);
		name = NULL;
	}
	words_free(&programs);
	window_free(&window);
	free(draft);
	return name;
}

// SPDX-License-Identifier: MIT
/* Keeps the samples, waits and calls of a profile in temporary files, for walks over them. */
#include <errno.h>

#include "report/pieces.h"
#include "report/waits.h"
#include "rows/rows.h"
#include "util/containers.h"
#include "util/numbering.h"
#include "util/output.h"

#define PIECES_AT_ONCE 1024
#define MOST_PATHS ((size_t)8 * PERFGATE_MAX_PATHS)

struct path_key {
	const struct piece_path *outer;
	const char *name;
};

struct spool {
	FILE *file;
	size_t count;
};

static struct spool pieces, notes, wakers;
static struct numbering texts;
static const char *first_event;
static TABLE_OF(struct path_key, struct piece_path *) paths;
/* Where each inner span began. The spans that it begins in turn can outlive it. */
static TABLE_OF(uint64_t, struct perfgate_span_call) origins;

static _Noreturn void die_of_spool(void)
{
	die("cannot keep the samples in a temporary file: %s. Make room, or set TMPDIR",
	    strerror(errno));
}

static void spool_add(struct spool *spool, const void *item, size_t size)
{
	spool->file = spool->file ?: temporary_file();
	if (!fwrite(item, size, 1, spool->file))
		die_of_spool();
	spool->count++;
}

static void spool_read(const struct spool *spool, void *items, size_t size, size_t first,
		       size_t count)
{
	if (fseek(spool->file, (long)(first * size), SEEK_SET) ||
	    fread(items, size, count, spool->file) != count)
		die_of_spool();
}

static void spool_free(struct spool *spool)
{
	if (spool->file)
		fclose(spool->file);
	*spool = (struct spool){ 0 };
}

static const char *kept_text(const char *text)
{
	size_t number = number_of(&texts, text);

	return texts.texts.list[number];
}

static const struct piece_path *path_inside(const struct piece_path *outer, const char *name)
{
	struct path_key key = { outer, kept_text(name) };
	struct piece_path *path = hmget(paths, key);
	size_t level = outer ? outer->levels : 0;

	if (path || hmlenu(paths) >= MOST_PATHS)
		return path;
	path = allocated(malloc(sizeof(*path) + (level + 1) * sizeof(*path->names)));
	*path = (struct piece_path){ outer, level + 1 };
	for (size_t i = 0; i < level; i++)
		path->names[i] = outer->names[i];
	path->names[level] = key.name;
	hmput(paths, key, path);
	return path;
}

const struct piece_path *pieces_path(const char *const *names, size_t count)
{
	const struct piece_path *path = path_inside(NULL, count ? names[0] : UNNAMED_REGION);

	for (size_t level = 1; path && level < count; level++)
		path = path_inside(path, names[level]);
	return path;
}

static uint64_t keep_note(const char *text)
{
	struct perfgate_note note = { 0 };

	if (!*text)
		return 0;
	snprintf(note.text, sizeof(note.text), "%s", text);
	spool_add(&notes, &note, sizeof(note));
	return notes.count;
}

static const char *keep_stack(const struct sample *sample)
{
	char *stack = wait_stack(sample);
	const char *kept = kept_text(stack);

	free(stack);
	return kept;
}

void pieces_take(const struct sample *sample)
{
	struct piece piece = { sample->call, sample->span,    sample->flags,	       sample->pid,
			       sample->tid,  sample->time_ns, .period = sample->period };

	if (!(sample->flags & PERFGATE_LABEL_TIMED))
		return;
	piece.path = pieces_path((const char *const *)sample->path.list, sample->path.count);
	if (!piece.path)
		return;
	piece.comm = kept_text(sample->comm);
	piece.event = kept_text(sample->event);
	piece.wakers = wakers_kept(&sample->wakers);
	if (sample_is_call(sample)) {
		piece.note_number = keep_note(sample->note);
	} else if (!sample_is_wait(sample)) {
		piece.function = sample->frames[0];
		first_event = first_event ?: piece.event;
	} else if (sample->call.kind == PERFGATE_CALL_WAIT + PERFGATE_WAIT_BLOCKED) {
		piece.stack = keep_stack(sample);
	}
	if (sample_is_wait(sample) && sample->wakers.count) {
		spool_add(&wakers, &sample->wakers, sizeof(sample->wakers));
		piece.wakers_number = wakers.count;
	}
	if (piece.span.id && piece.span.levels > 1)
		hmput(origins, piece.span.id, piece.span);
	spool_add(&pieces, &piece, sizeof(piece));
}

const char *pieces_first_event(void)
{
	return first_event;
}

struct perfgate_span_call pieces_span_around(const struct perfgate_span_call *span)
{
	__typeof__(origins) known = hmfind(origins, span->outer_id);

	return known ? known->value :
		       (struct perfgate_span_call){ span->outer_id, .levels = span->outer_levels };
}

void pieces_read_backwards(void (*take)(const struct piece *piece, void *context), void *context)
{
	static struct piece chunk[PIECES_AT_ONCE];

	for (size_t left = pieces.count; left;) {
		size_t count = left < PIECES_AT_ONCE ? left : PIECES_AT_ONCE;

		left -= count;
		spool_read(&pieces, chunk, sizeof(*chunk), left, count);
		while (count--)
			take(&chunk[count], context);
	}
}

struct perfgate_note piece_note(const struct piece *piece)
{
	struct perfgate_note note = { 0 };

	if (piece->note_number)
		spool_read(&notes, &note, sizeof(note), piece->note_number - 1, 1);
	return note;
}

struct wakers piece_wakers(const struct piece *piece)
{
	struct wakers found = { 0 };

	if (piece->wakers_number)
		spool_read(&wakers, &found, sizeof(found), piece->wakers_number - 1, 1);
	return found;
}

void pieces_free(void)
{
	for (size_t i = 0; i < hmlenu(paths); i++)
		free(paths[i].value);
	hmfree(paths);
	hmfree(origins);
	numbering_free(&texts);
	spool_free(&pieces);
	spool_free(&notes);
	spool_free(&wakers);
	first_event = NULL;
}

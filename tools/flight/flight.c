// SPDX-License-Identifier: MIT
/*
 * The thread that decides when to save. A save has two steps. The rows are read, which closes its window.
 * Once the ring has all the records up to then, the file is written.
 */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/param.h>
#include <time.h>

#include "flight/flight.h"
#include "flight/progress.h"
#include "flight/save.h"
#include "flight/stacks.h"
#include "flight/stalls.h"
#include "flight/window.h"
#include "util/containers.h"

/* What a file has before its call, at least, and after it. */
#define BEFORE_NS (2 * SECOND)
#define AFTER_NS (100 * MILLISECOND)
/* So long past the threshold, an open call is saved; and its beginning is let go. */
#define HANG_NS (2 * SECOND)
#define HOLD_NS (30 * SECOND)
#define READING_NS SECOND
#define SHORTEST_LOOK_NS (10 * MILLISECOND)
#define LONGEST_LOOK_NS (100 * MILLISECOND)
/* With many threads or rows, looks and readings come less often, so that each takes this part of a CPU. */
#define REST_FACTOR 200
#define STACKS_AT_A_LOOK 16

static struct flight_source source;
static pthread_t thread;
static sem_t stop;
static bool is_signalled, is_interrupted;
static uint64_t began_ns; /* UINT64_MAX until perf has attached */

static struct ring_state ring;
static struct call *open; /* at the latest look */
static struct call *spans; /* at the latest reading */
static struct call *ended; /* slow ones that are in no file yet */
static uint64_t look_ns, next_reading_ns, due_ns, saved_ns;
static double turns_at_reading;
static unsigned int saves;
static bool has_failed, has_stopped;

/* The save whose window has been closed. */
static struct {
	uint64_t before_ns, after_ns; /* of its last reading; 0 if there is no such save */
	bool is_asked_for;
	struct call *open;
} closed;

static uint64_t cpu_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static void note_open(const struct open_call *call)
{
	arrput(open, ((struct call){ call_path(call->names, call->levels), call->pid, call->tid,
				     call->start_ns, .is_open = true, .wait_ns = call->wait_ns,
				     .wait_kind = call->wait_kind, .span = call->span,
				     .is_span = call->is_span }));
}

static bool is_stall(const struct call *call, uint64_t past_ns)
{
	return call_length(call) >= source.threshold_ns + past_ns &&
	       stalls_watch(&source, call->path);
}

static bool is_among(const struct call *seen, const struct call *calls)
{
	for_each(call, calls) {
		if (stalls_is_same(seen, call))
			return true;
	}
	return false;
}

/* A call whose thread is killed in it gets no record. Any other replaces this with its own. */
static void note_gone(const struct call *earlier, uint64_t now_ns)
{
	for_each(call, earlier) {
		if (has_stopped || call->is_span || call_length(call) < source.threshold_ns ||
		    !stalls_asked_for(&source, call->path) || is_among(call, open) ||
		    is_among(call, ended))
			continue;
		arrput(ended, *call);
		arrlast(ended).missed_ns = now_ns;
	}
}

/* A call seems to last until its stack has been taken. */
static void look_at_threads(bool takes_all_stacks)
{
	struct call *earlier = open;
	unsigned int stacks = 0;
	uint32_t watched = 0;
	uint64_t now_ns;

	open = NULL;
	source.visit_open_calls(takes_all_stacks ? 0 : look_ns / 2, note_open);
	now_ns = monotonic_ns();
	for_each(call, open) {
		uint64_t waited_ns = call->wait_ns ? minus(now_ns, call->wait_ns) : 0;

		watched = stalls_watch(&source, call->path) ? call->tid : watched;
		if (watched == call->tid && waited_ns >= look_ns / 2 &&
		    (takes_all_stacks || (waited_ns < SECOND && stacks < STACKS_AT_A_LOOK)))
			stacks += stacks_take(call);
	}
	now_ns = monotonic_ns() + 1;
	for_each(call, open)
		call->end_ns = MAX(now_ns, call->start_ns);
	note_gone(earlier, now_ns);
	arrfree(earlier);
}

/* Follows a look. */
static void read_rows(void)
{
	uint64_t before_ns = monotonic_ns(), cpu_ns = cpu_time_ns();

	source.read_rows();
	for_each(call, open) {
		struct row *row = call_row(source.rows, call->path);

		if (row && call->wait_ns && source.rows_lack_open_waits)
			row->now.sums.wait_ns[call->wait_kind] += minus(before_ns, call->wait_ns);
	}
	readings_add(source.rows, before_ns);
	arrfree(spans);
	stalls_add_spans(&source, before_ns, &spans);
	next_reading_ns = before_ns + MAX(READING_NS, REST_FACTOR * (cpu_time_ns() - cpu_ns));
	turns_at_reading = ring.turns;
}

/* Takes out the call as it was seen while it was open. */
static void drop_open(struct call **calls, const struct call *call)
{
	for (size_t i = arrlenu(*calls); i--;) {
		if ((*calls)[i].is_open && (*calls)[i].tid && stalls_is_same(&(*calls)[i], call))
			arrdel(*calls, i);
	}
}

static void look_at_ring(void)
{
	struct cursor rest, record;
	struct bytes records;
	struct call call;

	ring = ring_look(&records);
	rest = cursor_of(records.data, records.size);
	while (record_next(&rest, &record)) {
		if (has_stopped || !call_of_record(ring.header, record, &call) ||
		    !stalls_asked_for(&source, call.path))
			continue;
		drop_open(&ended, &call);
		arrput(ended, call);
	}
	bytes_free(&records);
}

/* A file leaves out the stalls of the one before, so that its own is the slowest. */
static const struct reading *first_reading(uint64_t start_ns)
{
	return readings_want(MAX(minus(start_ns, BEFORE_NS), saved_ns <= start_ns ? saved_ns : 0));
}

static bool is_new_hang(const struct call *call)
{
	return !has_stopped && is_stall(call, HANG_NS) && !stalls_find_hang(call);
}

/* Keeps what a file of those calls would need. Returns whether one of them has come to hang. */
static bool hold(const struct call *calls)
{
	bool found = false;

	for_each(call, calls) {
		struct hang *hang = stalls_find_hang(call);

		if (hang)
			hang->seen_ns = monotonic_ns();
		if (!call->is_open || (call_length(call) < source.threshold_ns + HOLD_NS &&
				       !has_stopped && stalls_watch(&source, call->path)))
			first_reading(hang && hang->file ? hang->earliest_ns : call->start_ns);
		found |= call->is_open && is_new_hang(call);
	}
	return found;
}

/* The call around it is slow too, and one file will do for both. */
static bool awaits_outer_call(const struct call *inner)
{
	for_each(call, open) {
		if (call->tid == inner->tid && call->start_ns <= inner->start_ns &&
		    !is_stall(call, HANG_NS) && stalls_watch(&source, call->path))
			return true;
	}
	return false;
}

static bool has_ended_stall(void)
{
	for_each(call, ended) {
		if (!awaits_outer_call(call))
			return true;
	}
	return false;
}

static bool has_stalled_visit(const struct row *path)
{
	for_each(call, open) {
		if (call->is_span && call->path == path && is_stall(call, 0))
			return true;
	}
	return false;
}

static void close_window(void)
{
	read_rows();
	closed.before_ns = readings_latest()->before_ns;
	closed.after_ns = readings_latest()->after_ns;
	closed.is_asked_for |= __atomic_exchange_n(&is_signalled, false, __ATOMIC_RELAXED);
	arrfree(closed.open);
	for_each(call, open)
		arrput(closed.open, *call);
	for_each(call, spans) {
		if (!has_stalled_visit(call->path))
			arrput(closed.open, *call);
	}
	due_ns = 0;
}

/* The triggers are set before perf starts, and a wait that began before then has no record. */
static bool began_unseen(const struct call *call)
{
	return source.attaches && !call->is_open && !stalls_find_hang(call) &&
	       call->start_ns < __atomic_load_n(&began_ns, __ATOMIC_RELAXED);
}

/* Takes out those that have ended in the window, and returns the stalls among them. */
static struct call *take_ended(bool is_last)
{
	struct call *stalls = NULL, *later = NULL, *loops = NULL;

	for_each(call, ended) {
		if (MAX(call->end_ns, call->missed_ns) > closed.before_ns) {
			arrput(later, *call);
		} else if (!stalls_watch(&source, call->path)) {
			arrput(loops, *call);
		} else if (began_unseen(call)) {
			progress_tell_of_early_call(&source, call);
			saved_ns = closed.after_ns;
		} else {
			arrput(stalls, *call);
		}
	}
	/* A region around the program's whole life ends with the run, and is news only if there is no file. */
	for_each(call, loops) {
		if (!is_last || (!saves && !stalls))
			progress_tell_of_loop(&source, call);
	}
	arrfree(loops);
	arrfree(ended);
	ended = later;
	return stalls;
}

/* Adds the open stalls, if the file is to be of them. Returns whether it is. */
static bool add_open_stalls(struct call **stalls, bool is_last)
{
	bool takes_them = closed.is_asked_for || (is_last && !has_stopped);

	for_each(call, closed.open)
		takes_them |= is_new_hang(call);
	for_each(call, closed.open) {
		if (takes_them && is_stall(call, 0) &&
		    (closed.is_asked_for || is_last || !stalls_find_hang(call)))
			arrput(*stalls, *call);
	}
	return takes_them;
}

/* Returns the open calls that get a record: inner ones too. */
static struct call *open_to_record(const struct call *stalls, bool takes_all)
{
	struct call *recorded = NULL;
	uint32_t stalled = 0;

	for_each(call, stalls) {
		if (call->missed_ns)
			arrput(recorded, *call);
	}
	for_each(call, closed.open) {
		if (takes_all && is_stall(call, 0))
			stalled = call->tid;
		/* Several threads can be in one span. */
		if (call->tid && call->tid == stalled &&
		    !(call->is_span && is_among(call, recorded)))
			arrput(recorded, *call);
	}
	return recorded;
}

/* A file is replaced only by one that has all of its stalls from their start, so this may move that back. */
static const char *file_to_replace(const struct call *stalls, uint64_t *start_ns)
{
	for_each(call, stalls) {
		const struct hang *hang = stalls_find_hang(call);
		uint64_t earliest_ns;

		if (!hang || !hang->file || (call->is_open && closed.is_asked_for))
			continue;
		earliest_ns = MIN(*start_ns, hang->earliest_ns);
		if (MAX(first_reading(earliest_ns)->before_ns, ring.from_ns) > earliest_ns)
			continue;
		*start_ns = earliest_ns;
		return hang->file;
	}
	return NULL;
}

static void note_saved(const struct save *save, const struct call *stalls, const char *name,
		       uint64_t start_ns)
{
	for_each(call, stalls) {
		if (call->is_open)
			stalls_add_hang(call, name);
	}
	if (name)
		stalls_note_file(name, start_ns);
	has_failed |= !name;
	saves += name && !equal(name, save->older);
	saved_ns = closed.after_ns;
	if (name && saves >= source.max_saves && !has_stopped)
		say("%u file%s saved, so only SIGUSR2 saves more. --max-saves raises that limit",
		    saves, saves == 1 ? " is" : "s are");
	has_stopped = !name || saves >= source.max_saves;
}

static const char *what_cut(const struct call *cause, bool is_last)
{
	if (!cause || !cause->is_open)
		return NULL;
	if (cause->missed_ns && !__atomic_load_n(&is_interrupted, __ATOMIC_RELAXED))
		return "its thread ended";
	return cause->missed_ns || is_last ? "the run ended" : NULL;
}

static void save_window(bool is_last)
{
	struct call *stalls = take_ended(is_last), *recorded;
	struct save save = { ring, .last = readings_want(closed.after_ns) };
	uint64_t start_ns = closed.before_ns;
	bool takes_open;
	char *name;

	/* A call that ends between a look and a reading would be there twice. */
	for_each(call, stalls)
		drop_open(&closed.open, call);
	takes_open = add_open_stalls(&stalls, is_last);
	for_each(call, stalls) {
		start_ns = MIN(start_ns, call->start_ns);
		if (!save.cause || call_length(call) > call_length(save.cause))
			save.cause = call;
	}
	save.older = file_to_replace(stalls, &start_ns);
	recorded = open_to_record(stalls, takes_open || save.older);
	save.first = stalls ? first_reading(start_ns) : readings_want(minus(start_ns, BEFORE_NS));
	save.cut_by = what_cut(save.cause, is_last);
	if (source.attaches)
		save.ring.from_ns = MAX(ring.from_ns, __atomic_load_n(&began_ns, __ATOMIC_RELAXED));
	save.open = closed.open;
	save.stalled = recorded;
	if (ring.header && (closed.is_asked_for || (stalls && !has_stopped))) {
		name = save_file(&source, &save);
		note_saved(&save, stalls, name, start_ns);
		free(name);
	}
	closed.after_ns = 0;
	closed.is_asked_for = false;
	arrfree(recorded);
	arrfree(stalls);
}

/* The record of a call's end comes after the call has left the open ones, so this goes by the ring's time. */
static void forget(void)
{
	uint64_t wanted_ns = minus(ring.to_ns, SECOND / 2), from_ns;

	if (closed.after_ns)
		return;
	from_ns = readings_forget(wanted_ns, ring.from_ns);
	ring_forget(from_ns);
	stacks_forget(from_ns);
	stalls_forget_hangs(wanted_ns);
}

/* Returns the time until the next step. */
static uint64_t step(void)
{
	uint64_t now_ns = monotonic_ns(), cpu_ns = cpu_time_ns();
	bool closes = !closed.after_ns && ((due_ns && now_ns >= due_ns) ||
					   __atomic_load_n(&is_signalled, __ATOMIC_RELAXED));
	bool has_hang;

	look_at_ring();
	look_at_threads(closes);
	cpu_ns = cpu_time_ns() - cpu_ns;
	if (closes)
		close_window();
	else if (now_ns >= next_reading_ns || ring.turns > turns_at_reading + 0.2)
		read_rows();
	has_hang = hold(open);
	has_hang |= hold(spans);
	hold(ended);
	if (closed.after_ns && ring.to_ns >= closed.after_ns)
		save_window(false);
	else if (!closed.after_ns && !due_ns && (has_hang || has_ended_stall()))
		due_ns = now_ns + AFTER_NS;
	forget();
	return MAX(look_ns, MIN(closes ? 0 : REST_FACTOR * cpu_ns, SECOND / 2));
}

static void *fly(void *unused)
{
	for (uint64_t next_ns = monotonic_ns() + look_ns;;) {
		struct timespec until = { (time_t)(next_ns / SECOND), (long)(next_ns % SECOND) };

		if (!sem_clockwait(&stop, CLOCK_MONOTONIC, &until))
			return unused;
		next_ns = step();
		next_ns += monotonic_ns();
	}
}

void flight_start(const struct flight_source *given)
{
	source = *given;
	began_ns = source.attaches ? UINT64_MAX : monotonic_ns();
	look_ns = MIN(MAX(source.threshold_ns / 2, SHORTEST_LOOK_NS), LONGEST_LOOK_NS);
	next_reading_ns = monotonic_ns() + READING_NS;
	readings_add(&(struct rows){ 0 }, monotonic_ns());
	sem_init(&stop, 0, 0);
	errno = pthread_create(&thread, NULL, fly, NULL);
	if (errno)
		die("cannot start a thread: %s. Check ulimit -u", strerror(errno));
}

void flight_save_now(void)
{
	__atomic_store_n(&is_signalled, true, __ATOMIC_RELAXED);
}

void flight_note_attached(void)
{
	if (__atomic_load_n(&began_ns, __ATOMIC_RELAXED) != UINT64_MAX)
		return;
	__atomic_store_n(&began_ns, monotonic_ns(), __ATOMIC_RELAXED);
	progress_tell_of_start(&source);
}

void flight_note_interrupt(void)
{
	__atomic_store_n(&is_interrupted, true, __ATOMIC_RELAXED);
}

void flight_stop(void)
{
	sem_post(&stop);
	pthread_join(thread, NULL);
}

bool flight_finish(void)
{
	look_at_ring();
	look_at_threads(true);
	close_window();
	save_window(true);
	for_each(call, closed.open) {
		if (!saves && !has_stopped && call_length(call) >= source.threshold_ns &&
		    !source.regions.count && !stalls_watch(&source, call->path))
			progress_tell_of_loop(&source, call);
	}
	if (ring.header && !source.is_quiet)
		progress_tell_of_end(&source, began_ns, saves, has_failed);
	return !has_failed;
}

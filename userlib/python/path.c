// SPDX-License-Identifier: MIT
/*
 * A thread holds each region and span that it is in, and so their names. It needs no GIL: a thread touches
 * only its own entries. Interpreters that run on one thread share those, as they share its path, but never
 * touch each other's objects. Dropping a reference can run any code, so the list is whole whenever one is.
 */
#include "internal.h"

#include <pthread.h>

#include "../reorder.h"

static __thread struct entries entries;
static pthread_key_t at_exit;
static int key_error;

static void free_list(void *unused)
{
	(void)unused;
	free(entries.list);
	entries = (struct entries){ 0 };
}

static void make_key(void)
{
	key_error = pthread_key_create(&at_exit, free_list);
}

/* Returns an errno. */
int path_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_key);
	return key_error;
}

static bool grow(struct entries *some)
{
	Py_ssize_t room = 2 * some->count + 2;
	struct entry *list = realloc(some->list, room * sizeof(*list));

	if (!list)
		return false;
	some->list = list;
	some->room = room;
	if (some == &entries)
		pthread_setspecific(at_exit, list);
	return true;
}

void entries_free(struct entries *saved)
{
	while (saved->count) {
		PyObject *object = saved->list[--saved->count].object;

		Py_XDECREF(object);
	}
	free(saved->list);
	*saved = (struct entries){ 0 };
}

static struct span *span_of(const struct entry *entry)
{
	return entry->kind == SPAN ? (struct span *)entry->object : NULL;
}

static bool has_ended(const struct span *span)
{
	return __atomic_load_n(&span->has_ended, __ATOMIC_RELAXED);
}

static bool has_slot(const struct entry *entry)
{
	return entry->kind != MARK && !entry->is_repeat;
}

static inline void enter(struct entry *entry)
{
	if (entry->kind == PLAIN) {
		entry->slot = path_depth();
		perfgate_region_push(((struct region *)entry->object)->text);
	} else if (has_slot(entry)) {
		perfgate_span_enter(&span_of(entry)->data);
	}
}

/* Returns false if another library's name was inside it. */
static inline bool leave(const struct entry *entry)
{
	if (entry->kind == PLAIN)
		return path_remove(((struct region *)entry->object)->text, entry->slot);
	if (has_slot(entry))
		perfgate_span_leave(&span_of(entry)->data);
	return true;
}

static inline bool push(struct entry entry)
{
	struct entries *own = &entries;

	if (own->count == own->room && !grow(own)) {
		PyErr_NoMemory();
		return false;
	}
	Py_XINCREF(entry.object);
	own->list[own->count] = entry;
	enter(&own->list[own->count++]);
	return true;
}

/* The caller gets the entry's reference. Returns false if it was not the innermost. */
static inline bool take_out(Py_ssize_t index)
{
	struct entries *own = &entries;
	bool is_in_way = has_slot(&own->list[index]), is_nested = true;

	for (Py_ssize_t i = own->count - 1; is_in_way && i > index; i--) {
		is_nested &= !has_slot(&own->list[i]);
		leave(&own->list[i]);
	}
	is_nested &= leave(&own->list[index]);
	own->count--;
	for (Py_ssize_t i = index; i < own->count; i++) {
		own->list[i] = own->list[i + 1];
		if (is_in_way)
			enter(&own->list[i]);
	}
	return is_nested;
}

static bool is_entered(const struct span *span)
{
	for (Py_ssize_t i = entries.count; i--;) {
		if (entries.list[i].object == &span->base && !entries.list[i].is_repeat)
			return true;
	}
	return false;
}

/* A note is cut between characters. */
PyObject *note_bytes(PyObject *text)
{
	PyObject *whole, *cut;
	Py_ssize_t size = PERFGATE_MAX_NAME_;

	if (!PyUnicode_Check(text))
		return PyErr_Format(PyExc_TypeError, "a note is a str, and this is of type %s",
				    Py_TYPE(text)->tp_name);
	whole = PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace");
	if (!whole || PyBytes_GET_SIZE(whole) <= size)
		return whole;
	while ((PyBytes_AS_STRING(whole)[size] & 0xc0) == 0x80)
		size--;
	cut = PyBytes_FromStringAndSize(PyBytes_AS_STRING(whole), size);
	Py_DECREF(whole);
	return cut;
}

/* With no region, it is a job. */
struct span *span_begin(struct module_state *state, struct region *region)
{
	struct span *span = PyObject_New(struct span, (PyTypeObject *)state->span_type);

	if (!span)
		return NULL;
	Py_XINCREF(region);
	span->region = region;
	span->generator = span->watch_key = NULL;
	span->context = PyThreadState_Get()->context;
	span->has_ended = false;
	if (region)
		perfgate_span_begin(&span->data, region->text);
	else
		perfgate_span_carry(&span->data);
	if (region && region->note)
		perfgate_span_note(&span->data, PyBytes_AS_STRING(region->note));
	return span;
}

/* The caller has a reference of its own. */
void span_end(struct span *span)
{
	for (Py_ssize_t i = entries.count; i--;) {
		if (entries.list[i].object == &span->base) {
			take_out(i);
			Py_DECREF(span);
		}
	}
	if (!__atomic_exchange_n(&span->has_ended, true, __ATOMIC_RELAXED))
		perfgate_span_end(&span->data);
}

static void span_free(PyObject *self)
{
	struct span *span = (struct span *)self;
	PyTypeObject *type = Py_TYPE(self);

	/* Its task or generator was abandoned. */
	if (span->region && !span->has_ended)
		perfgate_span_end(&span->data);
	Py_XDECREF(span->region);
	type->tp_free(self);
	Py_DECREF(type);
}

PyObject *refuse_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
	(void)args;
	(void)keywords;
	return PyErr_Format(PyExc_TypeError, "cannot create '%s' instances", type->tp_name);
}

static PyType_Slot span_slots[] = {
	{ Py_tp_new, refuse_new },
	{ Py_tp_dealloc, span_free },
	{ 0 },
};

PyType_Spec span_spec = {
	.name = "perfgate._markers.Span",
	.basicsize = sizeof(struct span),
	.flags = Py_TPFLAGS_DEFAULT,
	.slots = span_slots,
};

bool path_push_region(struct region *region, const void *generator)
{
	return push((struct entry){ .kind = PLAIN,
				    .object = &region->base,
				    .generator = generator,
				    .interpreter = region->state->interpreter });
}

bool path_push_span(struct module_state *state, struct span *span, bool is_borrowed)
{
	return push((struct entry){ .kind = SPAN,
				    .object = &span->base,
				    .is_borrowed = is_borrowed,
				    .interpreter = state->interpreter });
}

bool path_push_mark(struct module_state *state, const void *owner, const void *context,
		    bool takes_awaits, bool drives)
{
	return push((struct entry){ .kind = MARK,
				    .owner = owner,
				    .context = context,
				    .generator = running_generator(PyThreadState_Get()),
				    .takes_awaits = takes_awaits,
				    .drives = drives,
				    .interpreter = state->interpreter });
}

/*
 * Enters those of a tuple's spans that are still open. A job was caused by its call, however late it
 * runs, but a task may have gone on to serve others.
 */
bool path_borrow(struct module_state *state, PyObject *spans, bool is_job)
{
	Py_ssize_t count = spans && PyTuple_Check(spans) ? PyTuple_GET_SIZE(spans) : 0;

	for (Py_ssize_t i = 0; i < count; i++) {
		struct span *span = (struct span *)PyTuple_GET_ITEM(spans, i);

		if (Py_TYPE(span)->tp_dealloc != span_free)
			continue;
		if (((is_job && i == count - 1) || (!has_ended(span) && !is_entered(span))) &&
		    !path_push_span(state, span, true))
			return false;
	}
	return true;
}

bool path_restore_entries(struct entries *saved)
{
	while (saved->count) {
		struct entry entry = saved->list[saved->count - 1];
		struct span *span = span_of(&entry);

		entry.is_repeat = span && is_entered(span);
		if (!(span && has_ended(span)) && !push(entry))
			return false;
		saved->count--;
		Py_XDECREF(entry.object);
	}
	return true;
}

static void cut(struct module_state *state, Py_ssize_t depth, struct entries *saved, bool saves_all)
{
	struct entries *own = &entries;

	for (Py_ssize_t i = own->count; (i = Py_MIN(i, own->count) - 1) >= depth;) {
		struct entry entry = own->list[i];

		if (entry.interpreter != state->interpreter)
			continue;
		take_out(i);
		if (saved && (saves_all || (entry.kind != MARK && !entry.is_borrowed)) &&
		    (saved->count < saved->room || grow(saved)))
			saved->list[saved->count++] = entry;
		else
			Py_XDECREF(entry.object);
	}
}

static Py_ssize_t find_mark(const void *owner)
{
	Py_ssize_t index = entries.count;

	while (index-- && entries.list[index].owner != owner)
		;
	return index;
}

void path_cut_at_mark(struct module_state *state, const void *owner, struct entries *saved)
{
	Py_ssize_t index = find_mark(owner);

	if (index >= 0)
		cut(state, index, saved, false);
}

/* The outermost plain regions began before there were greenlets, and so are around them all. */
void path_cut_greenlet(struct module_state *state, struct entries *saved)
{
	Py_ssize_t depth = 0;

	while (depth < entries.count && entries.list[depth].kind == PLAIN)
		depth++;
	cut(state, depth, saved, true);
}

void path_drop_mark(const void *owner)
{
	Py_ssize_t index = find_mark(owner);

	if (index >= 0)
		take_out(index);
}

/* The innermost `with` on the region that this generator began, or with NULL any. */
const struct entry *path_find(const struct region *region, const void *generator)
{
	for (Py_ssize_t i = entries.count; i--;) {
		const struct entry *entry = &entries.list[i];
		const struct span *span;

		if (entry->object == &region->base && (!generator || entry->generator == generator))
			return entry;
		span = entry->interpreter == region->state->interpreter ? span_of(entry) : NULL;
		if (span && span->region == region && span->generator && !has_ended(span) &&
		    (!generator || span->generator == generator))
			return entry;
	}
	return NULL;
}

/* Returns false if it was not the innermost. */
bool path_drop(const struct entry *entry)
{
	PyObject *object = entry->object;
	bool is_nested = take_out(entry - entries.list);

	Py_DECREF(object);
	return is_nested;
}

const struct entry *path_last_mark(void)
{
	for (Py_ssize_t i = entries.count; i--;) {
		if (entries.list[i].kind == MARK)
			return &entries.list[i];
	}
	return NULL;
}

/* The innermost call that is an open span. */
struct span *path_last_span(struct module_state *state)
{
	for (Py_ssize_t i = entries.count; i--;) {
		struct span *span = span_of(&entries.list[i]);

		if (span && has_slot(&entries.list[i]) &&
		    entries.list[i].interpreter == state->interpreter && span->region &&
		    !has_ended(span))
			return span;
	}
	return NULL;
}

/* The same, if no library has pushed anything inside it. */
struct span *path_top_span(struct module_state *state)
{
	struct span *span = path_last_span(state);
	unsigned int depth = path_depth();

	if (span && depth && perfgate_block_->name[depth - 1] == perfgate_span_slot_(&span->data))
		return span;
	return NULL;
}

/* Recursion is no further call, but another task's use of the name is. */
bool path_folds(struct region *region)
{
	struct span *span = path_top_span(region->state);

	return span && span->context == PyThreadState_Get()->context &&
	       !strcmp(span->region->text, region->text);
}

/* A tuple of the thread's open spans, outermost first, and then the last, if any. */
PyObject *path_spans(struct module_state *state, struct span *last)
{
	struct span *found[PERFGATE_MARKER_PLAIN_SLOTS_];
	Py_ssize_t count = 0;
	PyObject *spans;

	if (last)
		found[count++] = last;
	for (Py_ssize_t i = entries.count; i-- && count < PERFGATE_MARKER_PLAIN_SLOTS_;) {
		struct span *span = span_of(&entries.list[i]);

		if (span && has_slot(&entries.list[i]) &&
		    entries.list[i].interpreter == state->interpreter && !has_ended(span))
			found[count++] = span;
	}
	/* Making the tuple can collect a generator, which then leaves its spans. */
	for (Py_ssize_t i = 0; i < count; i++)
		Py_INCREF(found[i]);
	spans = PyTuple_New(count);
	for (Py_ssize_t i = 0; i < count; i++) {
		if (spans)
			PyTuple_SET_ITEM(spans, count - 1 - i, &found[i]->base);
		else
			Py_DECREF(found[i]);
	}
	return spans;
}

/* The task's later steps, and the tasks and callbacks that it makes, will run in the present spans. */
bool path_publish(struct module_state *state)
{
	PyObject *spans = path_spans(state, NULL);
	PyObject *token = spans ? PyContextVar_Set(state->inherited, spans) : NULL;
	bool is_set = token;

	Py_XDECREF(spans);
	Py_XDECREF(token);
	return is_set;
}

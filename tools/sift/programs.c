// SPDX-License-Identifier: MIT
/* Which programs and libraries the kept samples have hit. It may count one too many, and never one too few. */
#include <stdlib.h>
#include <string.h>

#include "sift/build_id.h"
#include "sift/programs.h"
#include "util/containers.h"
#include "util/numbering.h"
#include "util/util.h"

#define PAGE_BITS 12
#define NR_PAGES (1 << 23)
#define MISC_MAP_HAS_ID (1 << 14)
#define MISC_ID_HAS_SIZE (1 << 15)

struct code {
	uint64_t start, size;
	size_t name;
	uint16_t misc;
	struct build_id id; /* if the kernel told it */
};

struct programs {
	bool all;
	struct numbering names;
	struct code *maps;
	uint8_t hit[NR_PAGES / 8]; /* by the low bits of a page's number, in whatever process */
};

struct programs *programs_new(bool all)
{
	struct programs *programs = allocated(calloc(1, sizeof(*programs)));

	programs->all = all;
	return programs;
}

void programs_note_record(struct programs *programs, struct cursor record)
{
	struct perf_event_header head = record_head(record);
	struct cursor body = record_body(record);
	struct code code = { .misc = head.misc };
	const char *name;

	if ((head.type != PERF_RECORD_MMAP && head.type != PERF_RECORD_MMAP2) ||
	    head.misc & PERF_RECORD_MISC_MMAP_DATA)
		return;
	cursor_u64(&body);
	code.start = cursor_u64(&body);
	code.size = cursor_u64(&body);
	cursor_u64(&body);
	if (head.type == PERF_RECORD_MMAP2) {
		uint8_t size = cursor_u32(&body);
		const char *id = cursor_take(&body, 1, sizeof(code.id.bytes));

		if (id && head.misc & MISC_MAP_HAS_ID && size <= sizeof(code.id.bytes))
			memcpy(code.id.bytes, id, code.id.size = size);
		cursor_u64(&body);
	}
	if (body.overrun || !memchr(body.at, '\0', body.end - body.at))
		return;
	name = starts_with(body.at, KERNEL_NAME) ? KERNEL_NAME : body.at;
	code.name = number_of(&programs->names, name);
	arrput(programs->maps, code);
}

static void mark(struct programs *programs, uint64_t address)
{
	uint64_t page = (address >> PAGE_BITS) % NR_PAGES;

	programs->hit[page / 8] |= 1 << page % 8;
}

void programs_note_sample(struct programs *programs, const struct parsed_sample *sample)
{
	struct cursor chain = sample->chain;

	/* Where a dump of the stack leads is known only once perf has unwound it. */
	programs->all |= sample->stack.at != sample->stack.end;
	mark(programs, sample->facts.ip);
	for (uint64_t left = cursor_u64(&chain); left; left--)
		mark(programs, cursor_u64(&chain));
}

static bool was_hit(const struct programs *programs, const struct code *code)
{
	for (uint64_t i = 0; !programs->all && i << PAGE_BITS < code->size && i < NR_PAGES; i++) {
		uint64_t page = ((code->start >> PAGE_BITS) + i) % NR_PAGES;

		if (programs->hit[page / 8] & 1 << page % 8)
			return true;
	}
	return programs->all;
}

static void add_id(struct bytes *feature, const char *name, const struct build_id *id,
		   uint16_t mode)
{
	size_t start = bytes_begin_record(feature, 0, mode | MISC_ID_HAS_SIZE);

	bytes_add_u32(feature, UINT32_MAX); /* the host, and no guest */
	bytes_add(feature, id, sizeof(*id));
	bytes_add(feature, name, strlen(name) + 1);
	bytes_end_record(feature, start);
}

static bool had_other_build(struct programs *programs, size_t name, const struct build_id *id)
{
	for_each(code, programs->maps) {
		if (code->name == name && code->id.size && memcmp(&code->id, id, sizeof(*id)) != 0)
			return true;
	}
	return false;
}

void programs_identify(struct programs *programs, struct bytes *feature, struct words *names)
{
	bool *done = allocated(calloc(programs->names.texts.count + 1, sizeof(*done)));

	for_each(code, programs->maps) {
		const char *name = programs->names.texts.list[code->name];
		struct build_id id;

		if (done[code->name] || !was_hit(programs, code))
			continue;
		done[code->name] = true;
		id = build_id_read(name);
		if (id.size)
			words_add(names, name);
		if (id.size && !had_other_build(programs, code->name, &id))
			add_id(feature, name, &id, code->misc & PERF_RECORD_MISC_CPUMODE_MASK);
	}
	free(done);
}

void programs_free(struct programs *programs)
{
	numbering_free(&programs->names);
	arrfree(programs->maps);
	free(programs);
}

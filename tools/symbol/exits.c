// SPDX-License-Identifier: MIT
/*
 * Follows a function's code to its returns. A probe on anything but the start of an instruction would
 * corrupt the program, so only bytes that control can reach are decoded. The exception is a function
 * with a jump table or landing pads, which is read from end to end.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/arm64.h"
#include "symbol/exits.h"
#include "symbol/extents.h"
#include "symbol/references.h"
#include "symbol/x86.h"
#include "util/containers.h"
#include "util/util.h"

#define HAS_DATA "a function that has data among its code"
#define FIX_CALLER "Give --function another, such as its caller"
#define FIX_TAIL_CALL \
	"Give --function its caller or the function that it jumps to, or rebuild with -fno-optimize-sibling-calls"

#define MOST_PADDING 64

/*
 * A C++ function that ends in a catch block tail-calls this, which destroys the exception through a
 * pointer. The call ends with the block instead.
 */
#define END_CATCH "__cxa_end_catch"

/* What is known of each byte of a file. */
enum {
	FOLLOWED = 1 << 0,
	JUMPED_TO = 1 << 1,
	SWEPT = 1 << 2, /* at the start of an extent */
	ENTRY = 1 << 3,
	EXIT = 1 << 4,
};

struct code {
	struct code *next;
	const struct elf_file *file;
	struct extents *extents;
	uint64_t end_catch; /* 0 if the file has none */
	uint8_t *marks; /* by offset */
};

struct lead {
	struct lead *next;
	struct code *code;
	uint64_t address;
};

struct search {
	struct exits *exits;
	const struct entry_point *entry;
	enum {
		CALLERS_UNTRIED,
		CALLERS_UNKNOWN,
		CALLERS_PROBED
	} callers;
	struct lead *leads; /* where it has yet to go */
	char *failure;
};

static struct code *code_of(struct exits *exits, const struct elf_file *file)
{
	struct code *code = exits->code;
	const struct symbol *end_catch;

	while (code && code->file != file)
		code = code->next;
	if (code)
		return code;
	end_catch = elf_file_symbol(file, END_CATCH);
	code = allocated(malloc(sizeof(*code)));
	*code = (struct code){ exits->code, file, extents_read(file),
			       end_catch && end_catch->is_function ? end_catch->address : 0,
			       allocated(calloc(file->status.st_size, 1)) };
	exits->code = code;
	return code;
}

/* Returns whether the mark is new. */
static bool mark(struct code *code, uint64_t address, uint8_t what)
{
	uint64_t offset;
	bool is_new;

	if (!elf_file_code_offset(code->file, address, &offset))
		return true;
	is_new = !(code->marks[offset] & what);
	code->marks[offset] |= what;
	return is_new;
}

static bool decode(const struct code *code, uint64_t address, struct instruction *instruction)
{
	if (code->file->header.e_machine == EM_AARCH64)
		return arm64_decode(code->file, address, instruction);
	return x86_decode(code->file, address, instruction);
}

static void fail(struct search *search, const struct code *code, uint64_t address, const char *what,
		 const char *fix)
{
	if (!search->failure)
		search->failure = formatted("at 0x%" PRIx64 " in '%s' it reaches %s. %s", address,
					    code->file->name, what, fix);
}

static bool decode_or_fail(struct search *search, const struct code *code, uint64_t address,
			   struct instruction *instruction)
{
	if (!decode(code, address, instruction))
		fail(search, code, address, "an instruction that perfgate cannot decode",
		     FIX_CALLER);
	return !search->failure;
}

static void add_lead(struct search *search, struct code *code, uint64_t address)
{
	struct lead *lead = allocated(malloc(sizeof(*lead)));

	*lead = (struct lead){ search->leads, code, address };
	search->leads = lead;
}

static void add_exit(struct exits *exits, struct code *code, uint64_t address, const char *symbol)
{
	struct entry_point place = { .file = code->file, .symbol = symbol, .address = address };
	struct places *places = &exits->places;

	if (!elf_file_code_offset(code->file, address, &place.offset) || !mark(code, address, EXIT))
		return;
	arrput(places->list, place);
}

static void jump(struct search *search, struct code *code, uint64_t address)
{
	/* To a weak function that is absent, which the program has checked for. */
	if (!address)
		return;
	mark(code, address, JUMPED_TO);
	if (address == code->end_catch)
		add_exit(search->exits, code, address, END_CATCH);
	else
		add_lead(search, code, address);
}

static bool goes_on(const struct instruction *instruction)
{
	return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_CALL ||
	       instruction->flow == FLOW_BRANCH;
}

/* Makes a lead of each stretch of code that the one before does not run into. */
static void sweep(struct search *search, struct code *code, const struct extent *extent)
{
	struct instruction instruction = { .flow = FLOW_STOP };
	uint64_t at = extent->start;

	if (!mark(code, at, SWEPT))
		return;
	for (; at < extent->end; at += instruction.length) {
		if (!goes_on(&instruction))
			add_lead(search, code, at);
		if (!decode_or_fail(search, code, at, &instruction))
			return;
	}
	if (at != extent->end)
		fail(search, code, extent->start, HAS_DATA, FIX_CALLER);
}

/* The first instruction that takes a probe, as long as those before it leave the stack alone. Or 0. */
static uint64_t find_place_for_probe(const struct code *code, uint64_t at)
{
	struct instruction instruction;

	for (; decode(code, at, &instruction); at += instruction.length) {
		if (!instruction.takes_no_probe)
			return at;
		if (instruction.flow != FLOW_NEXT || instruction.binds_next)
			break;
	}
	return 0;
}

/*
 * Returns false if the instruction around @reference leads to the function in another way than a call.
 * For a call, it sets *site to where that returns.
 */
static bool find_return_site(const struct code *code, uint64_t function, uint64_t reference,
			     uint64_t *site)
{
	const struct extent *extent = extents_find(code->extents, reference);
	struct instruction instruction = { 0 };
	uint64_t at;

	*site = 0;
	if (!extent)
		return true;
	for (at = extent->start; at <= reference; at += instruction.length) {
		if (!decode(code, at, &instruction))
			return false;
	}
	if (instruction.target != function)
		return instruction.loads != function;
	if (instruction.flow != FLOW_CALL)
		return extent->start == function;
	if (at >= extent->end)
		return true;
	*site = find_place_for_probe(code, at);
	/* In a caller with no frame, the probe would end the caller's own call too. */
	return *site && extents_has_frame(code->extents, at);
}

/*
 * If nothing but direct calls lead to the function, its end can be seen where those return, whatever it
 * tail-calls. That also spares the other users of a library's function, such as free(), a trap.
 */
static bool ends_in_callers(struct search *search)
{
	const struct entry_point *entry = search->entry;
	struct code *code = code_of(search->exits, entry->file);
	struct references found = { 0 };
	bool known;

	if (search->callers != CALLERS_UNTRIED)
		return search->callers == CALLERS_PROBED;
	known = references_find(entry->file, entry->address, &found);
	for (size_t i = 0; known && i < arrlenu(found.list); i++)
		known = find_return_site(code, entry->address, found.list[i], &found.list[i]);
	for (size_t i = 0; known && i < arrlenu(found.list); i++) {
		if (!found.list[i])
			continue;
		add_exit(search->exits, code, found.list[i], entry->symbol);
		search->callers = CALLERS_PROBED;
	}
	arrfree(found.list);
	if (search->callers == CALLERS_UNTRIED)
		search->callers = CALLERS_UNKNOWN;
	return search->callers == CALLERS_PROBED;
}

/* Which one its resolver picks is up to the CPU, so all count. One that makes calls may pick the vDSO. */
static void jump_to_ifunc(struct search *search, struct code *code, uint64_t resolver)
{
	const struct extent *extent = extents_find(code->extents, resolver);
	struct instruction instruction = { 0 };
	bool found = false;

	for (uint64_t at = resolver; extent && at < extent->end && instruction.flow != FLOW_CALL &&
				     decode_or_fail(search, code, at, &instruction);
	     at += instruction.length) {
		const struct extent *choice = extents_from(code->extents, instruction.loads);

		if (choice && choice->start == instruction.loads) {
			jump(search, code, choice->start);
			found = true;
		}
	}
	if (!found || instruction.flow == FLOW_CALL)
		fail(search, code, resolver,
		     "an IFUNC, by a tail call, and what that chooses is not known", FIX_TAIL_CALL);
}

/* To every definition, whichever the loader binds. Returns whether there is one. */
static bool jump_to_import(struct search *search, const struct elf_file *from,
			   const struct elf_file *list, const char *name)
{
	bool found = false;

	for (const struct elf_file *file = list; file; file = file->next) {
		for (size_t i = 0; i < file->symbol_count; i++) {
			const struct symbol *symbol = &file->symbols[i];

			if (!symbol->is_function || symbol->is_local ||
			    !equal(symbol->name, name) ||
			    file->header.e_machine != from->header.e_machine)
				continue;
			if (symbol->is_indirect)
				jump_to_ifunc(search, code_of(search->exits, file),
					      symbol->address);
			else
				jump(search, code_of(search->exits, file), symbol->address);
			found = true;
		}
	}
	return found;
}

static void jump_through_got(struct search *search, struct code *code, uint64_t address,
			     const struct got_entry *entry)
{
	bool found = false;
	char *what;

	if ((entry->name || entry->is_indirect) && ends_in_callers(search))
		return;
	if (entry->is_indirect)
		jump_to_ifunc(search, code, entry->address);
	else if (!entry->name)
		jump(search, code, entry->address);
	for (int i = 0; entry->name && i < MOST_FILE_LISTS; i++)
		found |= jump_to_import(search, code->file, *search->exits->files[i], entry->name);
	if (found || !entry->name)
		return;
	what = formatted("a tail call of '%s', which no known library has", entry->name);
	fail(search, code, address, what, FIX_TAIL_CALL);
	free(what);
}

/* Where an entry of a jump table leads; 0 past its end, if that is known. */
static uint64_t read_case(const struct code *code, const struct instruction *jump, uint64_t index)
{
	bool has_offsets = jump->flow == FLOW_SWITCH;
	size_t size = has_offsets || code->file->header.e_machine == EM_386 ? 4 : 8;
	uint64_t value = 0;

	if (!jump->table || (jump->entries && index >= jump->entries) ||
	    elf_file_read(code->file, PF_R, jump->table + index * size, &value, size) != size)
		return 0;
	return has_offsets ? jump->table + (int32_t)value : value;
}

/*
 * Returns whether a case lies inside the function. Others lie in its cold part, which nothing else may
 * lead to. It has only one, so a second is taken to be past the table's end.
 */
static bool read_table(const struct code *code, const struct extent *extent,
		       const struct instruction *jump, const struct extent **cold)
{
	bool inside = false;

	*cold = NULL;
	for (uint64_t i = 0;; i++) {
		uint64_t target = read_case(code, jump, i);
		const struct extent *each = extents_find(code->extents, target);

		if (!each || (each != extent && *cold && each != *cold))
			return inside;
		if (each != extent)
			*cold = each;
		inside |= each == extent && target != extent->start;
	}
}

/* A tail call is made with no frame. Without one, only a table tells a switch from it. */
static bool follow_switch(struct search *search, struct code *code, const struct extent *extent,
			  uint64_t address, const struct instruction *jump)
{
	const struct extent *cold;
	bool has_table = read_table(code, extent, jump, &cold);

	if (jump->follows_epilogue ||
	    !(has_table || jump->flow == FLOW_SWITCH || extents_has_frame(code->extents, address)))
		return false;
	if (extents_find(code->extents, jump->table) == extent)
		fail(search, code, extent->start, HAS_DATA, FIX_CALLER);
	sweep(search, code, extent);
	if (cold)
		sweep(search, code, cold);
	return true;
}

static void follow_indirect_jump(struct search *search, struct code *code,
				 const struct extent *extent, uint64_t address,
				 const struct instruction *jump)
{
	struct got_entry entry;

	if (jump->target && elf_file_got_entry(code->file, jump->target, &entry))
		jump_through_got(search, code, address, &entry);
	else if (!(extent && follow_switch(search, code, extent, address, jump)) &&
		 !ends_in_callers(search))
		fail(search, code, address,
		     "a tail call through a pointer, after which its return cannot be seen",
		     FIX_TAIL_CALL);
}

static void check_call(struct search *search, const struct code *code, const struct extent *extent,
		       uint64_t address, const struct instruction *call)
{
	if (!extent)
		fail(search, code, address, "code whose end no symbol or unwind table gives",
		     FIX_CALLER);
	/* i386 code calls the next instruction to learn its own address. */
	else if (call->target > extent->start && call->target < extent->end &&
		 call->target != address + call->length)
		fail(search, code, address,
		     "a call into the middle of a function, as in a retpoline", FIX_TAIL_CALL);
}

/* Hand-written code can run on into the next function. */
static void run_off_end(struct search *search, struct code *code, const struct extent *extent)
{
	const struct extent *next = extents_from(code->extents, extent->end);

	if (next && next->start - extent->end < MOST_PADDING)
		jump(search, code, next->start);
}

static void follow(struct search *search, struct code *code, uint64_t at)
{
	const struct extent *extent = extents_find(code->extents, at);
	struct instruction instruction;
	bool has_called = false;

	if (extent && extent->has_landing_pads)
		sweep(search, code, extent);
	while (mark(code, at, FOLLOWED) && decode_or_fail(search, code, at, &instruction)) {
		if (instruction.flow == FLOW_RETURN && instruction.takes_no_probe)
			fail(search, code, at,
			     "a return that the kernel cannot probe, such as retaa",
			     "Rebuild it with -mbranch-protection=none, or for -march=armv8-a");
		else if (instruction.flow == FLOW_RETURN)
			add_exit(search->exits, code, at, search->entry->symbol);
		else if (instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH)
			jump(search, code, instruction.target);
		else if (instruction.flow == FLOW_SWITCH || instruction.flow == FLOW_POINTER)
			follow_indirect_jump(search, code, extent, at, &instruction);
		else if (instruction.flow == FLOW_CALL)
			check_call(search, code, extent, at, &instruction);
		if (!goes_on(&instruction))
			return;
		/* At the end of a function, a call is one that does not return. */
		has_called |= instruction.flow == FLOW_CALL;
		at += instruction.length;
		if (extent && at >= extent->end) {
			if (!has_called)
				run_off_end(search, code, extent);
			return;
		}
	}
}

static void add_cold_parts(struct search *search, struct code *code, const char *name)
{
	for (size_t i = 0; i < code->file->symbol_count; i++) {
		const struct symbol *symbol = &code->file->symbols[i];

		if (symbol->is_function && starts_with(symbol->name, name) &&
		    starts_with(symbol->name + strlen(name), ".cold"))
			add_lead(search, code, symbol->address);
	}
}

/* A search that has stopped short must not keep the next from going the whole way. */
static void forget_ways(struct exits *exits)
{
	exits->may_lead_anywhere = true;
	for (struct code *code = exits->code; code; code = code->next) {
		for (off_t i = 0; i < code->file->status.st_size; i++) {
			if (code->marks[i])
				code->marks[i] &= ~(FOLLOWED | SWEPT);
		}
	}
}

char *exits_add_function(struct exits *exits, struct entry_point *entry)
{
	struct search search = { .exits = exits, .entry = entry };
	struct code *code = code_of(exits, entry->file);
	uint64_t place = find_place_for_probe(code, entry->address);

	if (!place || !elf_file_code_offset(entry->file, place, &entry->offset))
		return formatted("the kernel cannot probe its first instruction. " FIX_CALLER);
	mark(code, place, ENTRY);
	add_cold_parts(&search, code, entry->symbol);
	add_lead(&search, code, entry->address);
	while (search.leads) {
		struct lead lead = *search.leads;

		free(search.leads);
		search.leads = lead.next;
		if (!search.failure)
			follow(&search, lead.code, lead.address);
	}
	if (search.callers == CALLERS_PROBED)
		forget_ways(exits);
	return search.failure;
}

/* Such a function sets the stack pointer to that of the outer frame, and then jumps or returns. */
static void add_landings(struct exits *exits, struct code *code, uint64_t address, const char *name,
			 bool returns, bool in_callees)
{
	const struct extent *extent = extents_find(code->extents, address);
	struct instruction instruction;
	struct got_entry unused;

	if (!extent || extent->start != address)
		return;
	for (uint64_t at = address; at < extent->end && decode(code, at, &instruction);
	     at += instruction.length) {
		if (instruction.flow == FLOW_POINTER &&
		    elf_file_got_entry(code->file, instruction.target, &unused))
			return;
		if (!instruction.takes_no_probe && (instruction.flow == FLOW_POINTER ||
						    (instruction.flow == FLOW_RETURN && returns)))
			add_exit(exits, code, at, name);
		if (instruction.flow == FLOW_CALL && in_callees)
			add_landings(exits, code, instruction.target, name, false, false);
	}
}

void exits_add_unwinding(struct exits *exits, const struct elf_file *file)
{
	static const char *const unwinders[] = {
		"_Unwind_RaiseException",
		"_Unwind_Resume",
		"_Unwind_Resume_or_Rethrow",
		"_Unwind_ForcedUnwind",
		"__libunwind_Registers_x86_64_jumpto",
		"__libunwind_Registers_arm64_jumpto",
	};
	static const char *const jumps[] = { "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk" };

	for (size_t i = 0; i < file->symbol_count; i++) {
		const struct symbol *symbol = &file->symbols[i];
		const char *name = symbol->name;
		uint64_t place;

		if (!symbol->is_function)
			continue;
		for (size_t j = 0; j < ARRAY_SIZE(unwinders); j++) {
			if (equal(name, unwinders[j]))
				add_landings(exits, code_of(exits, file), symbol->address, name,
					     true, false);
		}
		/* glibc's leave the jump itself to a function that has no symbol. */
		for (size_t j = 0; j < ARRAY_SIZE(jumps); j++) {
			if (equal(name, jumps[j]))
				add_landings(exits, code_of(exits, file), symbol->address, name,
					     false, true);
		}
		/* A handler calls this first, whatever unwinder has led to it. */
		if (!equal(name, "__cxa_begin_catch"))
			continue;
		place = find_place_for_probe(code_of(exits, file), symbol->address);
		if (place && mark(code_of(exits, file), place, ENTRY))
			add_exit(exits, code_of(exits, file), place, name);
	}
}

bool exits_lead_to(struct exits *exits, const struct entry_point *entry)
{
	const uint8_t *marks = code_of(exits, entry->file)->marks;
	uint64_t at = entry->offset + 1;

	elf_file_code_offset(entry->file, entry->address, &at);
	while (at <= entry->offset && !(marks[at] & JUMPED_TO))
		at++;
	return at <= entry->offset || exits->may_lead_anywhere;
}

bool exits_include(struct exits *exits, const struct entry_point *entry)
{
	return code_of(exits, entry->file)->marks[entry->offset] & EXIT;
}

void exits_free(struct exits *exits)
{
	while (exits->code) {
		struct code *code = exits->code;

		exits->code = code->next;
		extents_free(code->extents);
		free(code->marks);
		free(code);
	}
	arrfree(exits->places.list);
}

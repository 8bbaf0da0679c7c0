// SPDX-License-Identifier: MIT
/* Reads the notes that describe a file's USDT probes, and pairs those by their names. */
#include <stdlib.h>
#include <string.h>

#include "symbol/usdt.h"
#include "util/containers.h"
#include "util/util.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3

enum {
	LOCATION,
	BASE,
	SEMAPHORE,
	ADDRESSES
};

static const char *const beginnings[] = { "start", "begin", "entry", "enter" };
static const char *const endings[] = { "done", "end", "return", "exit", "leave", "stop", "finish" };

static size_t padded(size_t size)
{
	return (size + 3) & ~(size_t)3;
}

/* A note has its addresses, the provider, the name, and then the arguments. */
static void add_site(struct usdt_sites *sites, const struct elf_file *file, const char *note,
		     size_t size, uint64_t base)
{
	size_t width = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	struct usdt_site site = { .place.file = file };
	uint64_t addresses[ADDRESSES] = { 0 }, shift;
	const char *end = note + size, *name;

	if (size < ADDRESSES * width)
		return;
	for (int i = 0; i < ADDRESSES; i++, note += width)
		memcpy(&addresses[i], note, width);
	name = memchr(note, '\0', end - note);
	if (!name || !memchr(name + 1, '\0', end - name - 1))
		return;
	/* A tool that moves a file's code leaves its notes as they were. */
	shift = base ? base - addresses[BASE] : 0;
	site.provider = note;
	site.place.symbol = name + 1;
	name += strlen(name + 1) + 2;
	site.place.arguments = memchr(name, '\0', end - name) ? name : "";
	site.place.address = addresses[LOCATION] + shift;
	/* The linker leaves the notes of code that it has thrown away. */
	if (!addresses[LOCATION] ||
	    !elf_file_code_offset(file, site.place.address, &site.place.offset) ||
	    (addresses[SEMAPHORE] &&
	     !elf_file_data_offset(file, addresses[SEMAPHORE] + shift, &site.place.semaphore)))
		return;
	arrput(sites->list, site);
}

void usdt_read(struct usdt_sites *sites, const struct elf_file *file)
{
	uint64_t unused, base = 0;
	const Elf_Data *data = elf_file_section(file, ".note.stapsdt", &unused);
	Elf32_Nhdr header;

	if (!data || file->header.e_ident[EI_DATA] != ELFDATA2LSB)
		return;
	elf_file_section(file, ".stapsdt.base", &base);
	for (size_t at = 0, body; at + sizeof(header) <= data->d_size;
	     at = body + padded(header.n_descsz)) {
		const char *bytes = data->d_buf;

		memcpy(&header, bytes + at, sizeof(header));
		body = at + sizeof(header) + padded(header.n_namesz);
		if (body + header.n_descsz > data->d_size)
			break;
		if (header.n_type == NOTE_TYPE && header.n_namesz == sizeof(NOTE_OWNER) &&
		    !memcmp(bytes + at + sizeof(header), NOTE_OWNER, sizeof(NOTE_OWNER)))
			add_site(sites, file, bytes + body, header.n_descsz, base);
	}
}

/* The length of what comes before the underscores and one of those words, or 0. */
static size_t stem_length(const char *name, const char *const *words, size_t count)
{
	const char *last = strrchr(name, '_');

	while (last && count && !equal(last + 1, words[count - 1]))
		count--;
	if (!last || !count)
		return 0;
	while (last > name && last[-1] == '_')
		last--;
	return last - name;
}

static const struct usdt_site *find_end(const struct usdt_sites *sites,
					const struct usdt_site *begin, size_t length)
{
	for (size_t word = 0; word < ARRAY_SIZE(endings); word++) {
		for (size_t i = 0; i < arrlenu(sites->list); i++) {
			const struct usdt_site *site = &sites->list[i];

			if (site->place.file == begin->place.file &&
			    !strncmp(site->place.symbol, begin->place.symbol, length) &&
			    stem_length(site->place.symbol, &endings[word], 1) == length &&
			    equal(site->provider, begin->provider))
				return site;
		}
	}
	return NULL;
}

static int compare_pairs(const void *a, const void *b)
{
	const struct usdt_pair *left = a, *right = b;

	return strcmp(left->begin->provider, right->begin->provider) ?:
		       strcmp(left->name, right->name);
}

static bool has_pair(const struct usdt_pairs *pairs, const struct usdt_site *end)
{
	size_t i = 0;

	while (i < arrlenu(pairs->list) && pairs->list[i].end != end)
		i++;
	return i < arrlenu(pairs->list);
}

struct usdt_pairs usdt_find_pairs(const struct usdt_sites *sites)
{
	struct usdt_pairs pairs = { 0 };

	for (size_t i = 0; i < arrlenu(sites->list); i++) {
		const struct usdt_site *begin = &sites->list[i];
		size_t length =
			stem_length(begin->place.symbol, beginnings, ARRAY_SIZE(beginnings));
		const struct usdt_site *end = length ? find_end(sites, begin, length) : NULL;

		if (!end || has_pair(&pairs, end))
			continue;
		arrput(pairs.list,
		       ((struct usdt_pair){ allocated(strndup(begin->place.symbol, length)), begin,
					    end }));
	}
	if (arrlenu(pairs.list))
		qsort(pairs.list, arrlenu(pairs.list), sizeof(*pairs.list), compare_pairs);
	return pairs;
}

void usdt_free_pairs(struct usdt_pairs *pairs)
{
	for_each(pair, pairs->list)
		free(pair->name);
	arrfree(pairs->list);
}

// SPDX-License-Identifier: MIT
/* The two functions of the C library that a compiler calls even where there is none. */
#include <stddef.h>

void *memset(void *memory, int value, size_t size);
void *memcpy(void *restrict target, const void *restrict source, size_t size);

void *memset(void *memory, int value, size_t size)
{
	typedef unsigned long __attribute__((may_alias, aligned(1))) word;
	char *next = memory;

	for (; size >= sizeof(word); size -= sizeof(word), next += sizeof(word))
		*(word *)next = (unsigned char)value * (~0UL / 0xff);
	while (size--)
		*next++ = (char)value;
	return memory;
}

void *memcpy(void *restrict target, const void *restrict source, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)target)[i] = ((const char *)source)[i];
	return target;
}

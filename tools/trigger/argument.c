// SPDX-License-Identifier: MIT
/* A USDT probe describes each argument as SIZE@OPERAND, in assembly. This says the same for tracefs. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "trigger/argument.h"
#include "util/util.h"

/* tracefs has one name for rax and eax, which is ax. NULL if it is no such register. */
static char *x86_register(const char *name)
{
	if (name[0] == 'r' && isdigit(name[1]))
		return formatted("%%%s", name);
	return strlen(name) == 3 && strchr("re", name[0]) && !equal(name + 1, "ip") ?
		       formatted("%%%s", name + 1) :
		       NULL;
}

static char *in_memory(long offset, char *base)
{
	char *text = base ? formatted("%+ld(%s)", offset, base) : NULL;

	free(base);
	return text;
}

/* Such as %rdi, -24(%rbp) or $4202500. */
static char *x86_operand(const char *operand)
{
	char name[4], end, *rest;
	long number = strtol(operand + (*operand == '$'), &rest, 0);

	if (*operand == '$')
		return rest > operand + 1 && *rest <= ' ' ? formatted("\\%ld", number) : NULL;
	if (sscanf(operand, "%%%3[a-z0-9]", name) == 1)
		return x86_register(name);
	if (sscanf(rest, "(%%%3[a-z0-9]%c", name, &end) == 2 && end == ')')
		return in_memory(number, x86_register(name));
	return NULL;
}

/* Such as x0, [x1] or [sp, 16]. */
static char *arm64_operand(const char *operand)
{
	char name[4], next, end;
	long offset;

	if (sscanf(operand, "x%2[0-9]", name) == 1)
		return formatted("%%x%s", name);
	if (sscanf(operand, "[%3[spx0-9]%c", name, &next) == 2 && next == ']')
		return in_memory(0, formatted("%%%s", name));
	if (sscanf(operand, "[%3[spx0-9], %li%c", name, &offset, &end) == 3 && end == ']')
		return in_memory(offset, formatted("%%%s", name));
	return NULL;
}

/* The probe also reads the string's first byte, since the module cannot bring its page in. */
char *argument_fetch(const struct entry_point *place, int number)
{
	bool is_wide = place->file->header.e_ident[EI_CLASS] == ELFCLASS64;
	const char *at = strchr(place->arguments, '@');
	char *operand, *text;
	int count = 0;

	for (; at && count < number; count++)
		at = strchr(at + 1, '@');
	if (!at)
		die("the USDT probe '%s' has no arg%d: it has %d argument%s, and the first is arg0",
		    place->symbol, number, count, count == 1 ? "" : "s");
	if (at == place->arguments || at[-1] != (is_wide ? '8' : '4'))
		die("arg%d of the USDT probe '%s' is not of a pointer's size, so it is no string. Choose another",
		    number, place->symbol);
	operand = place->file->header.e_machine == EM_AARCH64 ? arm64_operand(at + 1) :
								x86_operand(at + 1);
	if (!operand)
		die("arg%d of the USDT probe '%s' is neither in a register nor at an offset from one, so it cannot be a note. Leave out @arg%d",
		    number, place->symbol, number);
	text = formatted(" note=%s:%s first=+0(%s):u8", operand, is_wide ? "x64" : "b32@0/64",
			 operand);
	free(operand);
	return text;
}

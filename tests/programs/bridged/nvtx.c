// SPDX-License-Identifier: MIT
/*
 * The ways: a, w and e push in the default domain, with a string, a wide one or attributes; d and r push
 * in another, with attributes or a registered string; R has a wide one and a third domain; s starts.
 * With LEVELS in the environment, it prints what each push and pop returns.
 */
#include <locale.h>
#include <nvtx3/nvToolsExt.h>

#include "driver.h"

static nvtxDomainHandle_t library, other;
static nvtxStringHandle_t usual;
static nvtxRangeId_t started;
static int prints_levels;

static inline void note_level(int level)
{
	if (__builtin_expect(prints_levels, 0))
		printf("%d\n", level);
}

static const wchar_t *widened(const char *name)
{
	static wchar_t wide[512];

	setlocale(LC_CTYPE, "C.UTF-8");
	mbstowcs(wide, name, 511);
	setlocale(LC_CTYPE, "C");
	return wide;
}

static void push_with_attributes(char way, const char *name)
{
	nvtxEventAttributes_t event = { .version = NVTX_VERSION,
					.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
					.messageType = NVTX_MESSAGE_TYPE_REGISTERED };

	if (way == 'u') {
		event.message.registered = usual;
	} else if (way == 'r') {
		event.message.registered = nvtxDomainRegisterStringA(library, name);
	} else if (way == 'R') {
		event.message.registered = nvtxDomainRegisterStringW(other, widened(name));
	} else {
		event.messageType = name[0] ? NVTX_MESSAGE_TYPE_ASCII : NVTX_MESSAGE_UNKNOWN;
		event.message.ascii = name;
	}
	if (way == 'e')
		note_level(nvtxRangePushEx(&event));
	else
		note_level(nvtxDomainRangePushEx(way == 'R' ? other : library, &event));
}

static void begin(char way, const char *name)
{
	if (way == 'a')
		note_level(nvtxRangePushA(name));
	else if (way == 'w')
		note_level(nvtxRangePushW(widened(name)));
	else if (way == 's')
		started = nvtxRangeStartA(name);
	else
		push_with_attributes(way, name);
}

static void end(char way, const char *name)
{
	(void)name;
	if (way == 's')
		nvtxRangeEnd(started);
	else if (way == 'a' || way == 'w' || way == 'e')
		note_level(nvtxRangePop());
	else
		note_level(nvtxDomainRangePop(way == 'R' ? other : library));
}

int main(int argc, char **argv)
{
	(void)argc;
	library = nvtxDomainCreateA("library");
	other = nvtxDomainCreateW(L"other");
	usual = nvtxDomainRegisterStringA(library, "usual");
	nvtxRangePushA("first");
	nvtxRangePop();
	prints_levels = !!getenv("LEVELS");
	return take_steps(argv + 1);
}

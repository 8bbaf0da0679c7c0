// SPDX-License-Identifier: MIT
/*
 * A server whose handler throws on every fifth request. It says that it is ready, and serves 50
 * requests when its stdin ends.
 */
#include <cstdio>
#include <stdexcept>

#include "work.h"

#define PROBED extern "C" __attribute__((noipa))

template <int count> struct marks_at_end {
	~marks_at_end()
	{
		make_marks(count);
	}
};

PROBED void parse(int request)
{
	make_marks(1);
	if (request % 5 == 4)
		throw std::runtime_error("not found");
}

PROBED void handle(int request)
{
	marks_at_end<2> cleanup;

	parse(request);
}

/* Its destructor runs after the exception has left handle(), and before it is caught. */
PROBED void route(int request)
{
	marks_at_end<4> cleanup;

	handle(request);
}

PROBED void log_failure(int request)
{
	try {
		route(request);
	} catch (...) {
		make_marks(8);
		throw;
	}
}

PROBED void serve(int request)
{
	try {
		log_failure(request);
	} catch (const std::exception &) {
		make_marks(16);
	}
}

int main()
{
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	for (int request = 0; request < 50; request++) {
		serve(request);
		make_marks(1);
	}
	puts("ended normally");
}

// SPDX-License-Identifier: MIT
/*
 * lifetime [exit|errx|system]: 1000 marks in a constructor, 111 in main, and 20000 in destructors.
 * The argument says how main ends, or that it also runs a child that makes 5 marks.
 */
#include <cstdlib>
#include <err.h>
#include <string>

#include "work.h"

struct heavy {
	heavy(long marks)
	{
		make_marks(marks);
	}

	~heavy()
	{
		make_marks(10000);
	}
};

static heavy global(1000);

namespace solver
{
__attribute__((noipa)) void step(int marks)
{
	make_marks(marks);
}

__attribute__((noipa)) void step(double marks, int more)
{
	make_marks((long)marks + more);
}

template <typename number> __attribute__((noipa)) number reduce(number marks)
{
	make_marks(marks);
	return marks;
}

__attribute__((noipa)) void finish(const std::string &how)
{
	if (how == "exit")
		exit(0);
	if (how == "errx")
		errx(0, "done");
	if (how == "system" && system("nest m5"))
		exit(1);
}
} // namespace solver

int main(int argc, char **argv)
{
	/* Its destructor is registered after main has begun, so it is the first to run. */
	static heavy local(0);

	solver::step(1);
	solver::step(5.0, 5);
	solver::reduce(100L);
	solver::finish(argc > 1 ? argv[1] : "");
	return 0;
}

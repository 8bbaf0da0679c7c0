// SPDX-License-Identifier: MIT
/* Methods of a class template that has two instances. */
#include "work.h"

namespace store
{
template <typename item> struct shelf {
	__attribute__((noipa)) item put(item marks)
	{
		make_marks(marks);
		return marks;
	}

	__attribute__((noipa)) void take(int marks) const
	{
		make_marks(marks);
	}

	__attribute__((noipa)) void take(int marks, int more) const
	{
		make_marks(marks + more);
	}

	__attribute__((noipa)) void operator<<(long marks)
	{
		make_marks(marks);
	}

	/* The C library has this name too, and the program calls that one. */
	__attribute__((noipa)) void syscall()
	{
	}

	__attribute__((always_inline)) void tidy()
	{
		make_marks(3);
	}
};
} // namespace store

static void (store::shelf<int>::*volatile tidy)() = &store::shelf<int>::tidy;

int main()
{
	store::shelf<int> ints;
	store::shelf<long> longs;

	ints.put(1);
	longs.put(10);
	ints.take(100);
	ints.take(100, 100);
	ints << 40;
	ints.syscall();
	(ints.*tidy)();
	longs.tidy();
	return 0;
}

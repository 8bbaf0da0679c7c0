// SPDX-License-Identifier: MIT
/* One function is inlined in two places of three, and one wherever it is used. */
#include "work.h"

static __always_inline void partly(long marks)
{
	make_marks(marks);
}

static __always_inline void wholly(long marks)
{
	make_marks(marks);
}

static void (*volatile pointer)(long) = partly;

static __attribute__((noipa)) void caller(void)
{
	partly(20);
	wholly(1000);
	partly(300);
	pointer(4);
}

int main(void)
{
	make_marks(5000);
	caller();
	return 0;
}

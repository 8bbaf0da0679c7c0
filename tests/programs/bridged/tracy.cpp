// SPDX-License-Identifier: MIT
// Prints the nanoseconds of an empty zone of Tracy's, in the median batch. No server is attached.
#include <tracy/Tracy.hpp>

#include "../timing.h"

int main()
{
	const int rounds = 20000, count = 101;
	double batches[count];

	for (double &batch : batches) {
		double start = now();

		for (int i = 0; i < rounds; i++) {
			ZoneScopedN("zone");
		}
		batch = (now() - start) / rounds;
	}
	print_median(batches, count);
}

// SPDX-License-Identifier: MIT
/* Benchmarks that make a known number of marks in each iteration, and many outside the timed part. */
#include <benchmark/benchmark.h>

#include <perfgate/iterations.h>

#include "../timing.h"
#include "../work.h"

static void BM_plain(benchmark::State &state)
{
	make_marks(100);
	for (auto _ : state)
		make_marks(3);
	make_marks(100);
}
BENCHMARK(BM_plain);

static void BM_paused(benchmark::State &state)
{
	while (state.KeepRunning()) {
		make_marks(1);
		state.PauseTiming();
		make_marks(10);
		state.ResumeTiming();
		make_marks(4);
	}
}
BENCHMARK(BM_paused);

static void BM_sized(benchmark::State &state)
{
	while (state.KeepRunningBatch(4))
		make_marks(4 * state.range(0));
}
BENCHMARK(BM_sized)->Args({ 7, 2 });

static void odd_threads(benchmark::State &state)
{
	make_marks(100);
	for (auto _ : state)
		make_marks(2);
}
BENCHMARK(odd_threads)->Threads(3)->Iterations(10);

class odd_fixture : public benchmark::Fixture
{
};

BENCHMARK_DEFINE_F(odd_fixture, nested)(benchmark::State &state)
{
	for (auto _ : state) {
		PERFGATE_REGION("inner");

		state.PauseTiming();
		make_marks(10);
		state.ResumeTiming();
		make_marks(1);
	}
}
BENCHMARK_REGISTER_F(odd_fixture, nested)->Iterations(10);

static void failing(benchmark::State &state)
{
	for (auto _ : state) {
		make_marks(1);
		state.SkipWithError("on purpose");
		break;
	}
	make_marks(100);
}
BENCHMARK(failing);

static void by_hand(benchmark::State &state)
{
	make_marks(100);
	perfgate_region_push("by_hand");
	for (auto _ : state) {
		perfgate_region_pop_iterations("by_hand", 0);
		state.PauseTiming();
		make_marks(10);
		state.ResumeTiming();
		perfgate_region_push("by_hand");
		make_marks(6);
	}
	perfgate_region_pop_iterations("by_hand", state.iterations());
}
BENCHMARK(by_hand);

static void named(benchmark::State &state)
{
	for (auto _ : state)
		state.SetIterationTime(1);
}
BENCHMARK(named)->ArgName("n")->Arg(64)->Iterations(10);
BENCHMARK(named)->Arg(64)->Iterations(30)->UseRealTime();
BENCHMARK(named)->ArgNames({ "", "height" })->Args({ -1, 2 })->Args({ 3, 4 })->UseManualTime();
BENCHMARK(named)->Arg(8)->ThreadRange(1, 2)->Iterations(5)->MeasureProcessCPUTime()->UseRealTime();
BENCHMARK(named)->MinTime(0.001)->MinWarmUpTime(0.002)->Repetitions(2);
BENCHMARK(named)->Name("named/otherwise")->MeasureProcessCPUTime();

BENCHMARK(named)->Name(std::string("long").append(200, 'g'))->Iterations(2);
BENCHMARK(named)->Name(std::string("long").append(200, 'g'))->Iterations(3);

/* Prints the nanoseconds of a pause or a resumption. */
static void time_of_pauses(benchmark::State &state)
{
	double batches[31], *batch = batches;

	for (auto _ : state) {
		double start = now();

		for (int i = 0; i < 200; i++) {
			state.PauseTiming();
			state.ResumeTiming();
		}
		*batch++ = (now() - start) / 200 / 2;
	}
	printf("time ");
	print_median(batches, 31);
}
BENCHMARK(time_of_pauses)->Iterations(31);

int main(int argc, char **argv)
{
	benchmark::RegisterBenchmark("odd_lambda", [](benchmark::State &state) {
		for (auto _ : state)
			make_marks(5);
	})->Iterations(10);
	benchmark::Initialize(&argc, argv);
	benchmark::RunSpecifiedBenchmarks();
}

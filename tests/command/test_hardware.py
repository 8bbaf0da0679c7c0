# SPDX-License-Identifier: MIT
"""A real PMU, with overflow interrupts and multiplexing. Only the arm64 guest has one."""

import collections
import json

import pytest

from tests.marks import QUICK, counts, samples, script, tallied

pytestmark = pytest.mark.kernels("arm64")

SECOND = 500_000_000  # rounds; an instruction takes a guest nanosecond
# QEMU notices an overflow of instructions only at the next tick, so shorter periods lose samples.
PERIOD = 5_000_000
BOUNDARY = 120  # instructions in user mode, as docs/counting.md gives it
TWELVE = [f"armv8_pmuv3/inst_retired,name=e{number}/u" for number in range(12)]


def totals(guest, gate, *argv):
    """Each event's total, as perf report has it, and the ids of the warnings."""
    guest.run("perfgate", "record", "--gate-report=report", "--no-labels", *gate, *QUICK, *argv)
    sums = collections.Counter()
    for *_, period, event in map(str.split, script(guest, "period")):
        sums[event.rstrip(":")] += int(period)
    return sums, [warning["id"] for warning in json.loads(guest.read("report"))["warnings"]]


@pytest.mark.icount
def test_instructions_of_a_loop_are_right_to_within_the_calls_own(guest):
    result = guest.run("perfgate", "stat", "-x,", "-e", "instructions:u", "counted_loop", 1000000)
    assert 0 <= counts(result.stderr)["instructions:u"] - 2000000 < 100


@pytest.mark.icount
def test_instructions_of_each_region_are_right_to_within_a_constant_for_each_boundary(guest):
    def excess(rounds):
        rows = tallied(guest, "-e", "instructions:u", "latency", "loop", rounds)
        inner, outer = (rows[path]["counters"]["instructions:u"]["self"]
                        for path in ("outer>loop", "outer"))
        return inner - 100 * 2 * rounds, outer

    inside, outside = excess(1000)
    assert excess(1_000_000) == (inside, outside)
    assert 0 < inside <= 100 * BOUNDARY and 0 < outside <= 101 * BOUNDARY, (inside, outside)


@pytest.mark.icount
def test_multiplexed_instructions_are_scaled_for_each_region(guest):
    rows = tallied(guest, "-e", ",".join(TWELVE), "latency", "loop", 2_000_000)
    for figure in rows["outer>loop"]["counters"].values():
        assert figure["total"] == pytest.approx(400_000_000, rel=0.02)
        assert figure["running_percent"] < 100


@pytest.mark.icount
def test_cycles_have_no_sample_outside_the_region(guest):
    guest.run("perfgate", "record", *QUICK, "-e", "cycles", "counted_loop", 10000000)
    symbols = samples(guest, "sym")
    assert symbols["inside"] > 20 and symbols["outside"] == 0


@pytest.mark.icount
@pytest.mark.parametrize("options, hops", [(["-c", PERIOD], [1]), (["-F", "1000", "-a"], [])],
                         ids=["inherited with a period", "system-wide with a frequency"])
def test_twelve_multiplexed_events_extrapolate_to_the_true_total(guest, options, hops):
    sums, warnings = totals(guest, ["--extrapolate", "--start=closed"], *options,
                            "-e", ",".join(TWELVE), "counted_loop", SECOND, *hops)
    assert list(sums.values()) == pytest.approx([2 * SECOND] * 12, rel=0.05) and warnings == []


@pytest.mark.icount
def test_clock_in_a_multiplexed_group_is_not_weighted_for_the_time_that_it_excludes(guest):
    def user_time(others):
        events = ",".join([f"{{{TWELVE[0]},cpu-clock/period=200000/u}}", *others])
        sums, _ = totals(guest, ["--extrapolate"], "-c", PERIOD, "-e", events,
                         "dd", "if=/dev/zero", "of=/dev/null", "bs=4k", "count=200000")
        return sums["cpu-clock/period=200000/u"]

    assert user_time(TWELVE[1:]) == pytest.approx(user_time([]), rel=0.3)


@pytest.mark.icount
def test_multiplexed_run_without_extrapolate_gets_a_warning(guest):
    sums, warnings = totals(guest, [], "-c", PERIOD, "-e", ",".join(TWELVE),
                            "counted_loop", SECOND // 5)
    assert sum(sums.values()) < 0.6 * 12 * 2 * SECOND / 5 and warnings == ["multiplexed"]


@pytest.mark.icount
def test_overflow_interrupt_is_not_taken_for_the_context(guest):
    sums, _ = totals(guest, ["--split-contexts", "--start=closed"], "-c", "100000",
                     "-e", "cycles:u", "counted_loop", 10000000)
    assert sums == {"cycles:u.process": pytest.approx(20000000, rel=0.01)}


def test_thread_that_moves_across_cpus_is_not_inflated(guest):
    """Two CPUs rule out icount, and with it the counter of instructions."""
    sums, warnings = totals(guest, ["--extrapolate", "--start=closed"], "-c", "2000000",
                            "-e", "cycles", "counted_loop", SECOND // 5, 20)
    unscaled = 2000000 * samples(guest)["cycles"]
    assert unscaled > 0 and sums["cycles"] == pytest.approx(unscaled, rel=0.01) and warnings == []


@pytest.mark.icount
@pytest.mark.userspace
def test_marker_reads_hardware_counters_with_no_system_call_where_that_is_allowed(guest):
    def in_each_call(allowed):
        guest.sysctl("kernel.perf_user_access", allowed)
        row = tallied(guest, "-e", "instructions:u,instructions:k", "latency", "loop",
                      10_000)["outer>loop"]
        return [counter["total"] / row["calls"] for counter in row["counters"].values()]

    user, kernel = in_each_call(0)
    assert 20_000 < user < 21_000 and kernel > 1000
    user, kernel = in_each_call(1)
    assert 20_000 < user < 21_000 and kernel < 200

# SPDX-License-Identifier: MIT
"""Rows mark each time that is largely overhead, and have one column for each event."""

import json
import re

import pytest

from tests.marks import QUICK, report, steps, tallied

MICROSECOND = 1000
ON_BOTH_CORES = ("sh", "-c", "taskset 1 steps push:a m70 pop; taskset 2 steps push:a m5 pop")

hybrid = [pytest.mark.x86, pytest.mark.cpus(2), pytest.mark.kernels("6.1", "6.12", "7.x-perf")]


def on_hybrid(test):
    for mark in hybrid:
        test = mark(test)
    return test


def store_durations(host, cost, blocked_share):
    """Gives a profile one row: 100 calls, of which the last takes 1 ms and the rest 10 us."""
    host.run("perfgate", "record", "--durations", *QUICK, "-e", "page-faults:u",
             *steps("push:a pop"))
    data = host.read_bytes("perf.data")
    line = re.search(rb"\nperfgate durations (\d{12})\n", data)
    start = line.start() - int(line[1])
    stored = json.loads(data[start:line.start()])
    stored["costs"] = [[float(cost), float(cost), 0.0, blocked_share]] * 2
    total, blocked = 1990 * MICROSECOND, 150 * MICROSECOND
    stored["rows"] = [{"path": 1, "sums": [100, 0, total, total, 10 * MICROSECOND, blocked, 0],
                       "worst": [[1, 1000 * MICROSECOND, 1]] + [[1, 10 * MICROSECOND, 1]] * 4,
                       "histogram": [[295, 99], [509, 1]]}]
    text = json.dumps(stored).encode()
    host.write("perf.data", data[:start] + text + b"\nperfgate durations %012d\n" % len(text)
               + data[line.end():])


@pytest.mark.parametrize("cost, blocked_share, marked", [
    (500, 0, []),
    (500, 1, ["blocked"]),
    (1500, 0, ["min", "p50", "p90", "p99"]),
    (3000, 0, ["total", "self", "min", "p50", "p90", "p99", "running"]),
])
def test_each_time_is_marked_by_its_own_share_of_overhead(host, cost, blocked_share, marked):
    store_durations(host, cost, blocked_share)
    assert report(host)["by_region"][0]["marked"] == marked
    table = host.run("perfgate", "report").stdout
    headings = re.search(r"^ *region .*p50.*", table, re.M)[0].split()[2:]
    cells = re.findall(r"[\d.]+ [num]?s(!?)", re.search(r"^ *a +100 .*", table, re.M)[0])
    assert "blocked" in headings
    assert [name for name, mark in zip(headings, cells) if mark] == [
        name for name in marked if name in headings]


@pytest.mark.icount
@pytest.mark.kernels("6.12")
def test_percentiles_of_an_empty_region_are_marked_in_fields(guest):
    result = guest.run("perfgate", "stat", "--by-region", "-x,", "-e", "faults",
                       *steps("loop:50 push:empty pop end push:long burn:20 pop"))
    marks = {fields[0]: fields[8] for line in result.stderr.splitlines()
             if (fields := line.split(","))[2:3] == ["p50"]}
    assert marks == {"region:empty": "overhead", "region:long": ""}


def totals(row):
    return {name: counter["total"] for name, counter in row["counters"].items()}


@on_hybrid
def test_event_on_two_kinds_of_core_is_one_column_and_is_not_scaled(guest, standin):
    standin.core(hybrid=1, cycles_per_mark=3)
    row = tallied(guest, "-e", "cycles,instructions,cycles:u", *ON_BOTH_CORES)["a"]
    assert totals(row) == {"cycles": 225, "instructions": 225, "cycles:u": 225}
    assert not any("running_percent" in counter for counter in row["counters"].values())
    assert row["ratios"] == {"insn-per-cycle": 1}


@on_hybrid
@pytest.mark.parametrize("options", ["--no-merge -e cycles",
                                     "-e cpu_core/cycles/,cpu_atom/cycles/"])
def test_each_kind_of_core_has_its_column_on_request(guest, standin, options):
    standin.core(hybrid=1, cycles_per_mark=3)
    row = tallied(guest, "--no-scale", *options.split(), *ON_BOTH_CORES)["a"]
    assert totals(row) == {"cpu_core/cycles/": 210, "cpu_atom/cycles/": 15}

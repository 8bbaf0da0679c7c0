# SPDX-License-Identifier: MIT
"""A table of very many rows takes little memory, and loses no call at its limit."""

import os
import re

import pytest

PER_THREAD = ("--by-region", "--per-thread", "--null", "-o", "table")

PEAK = """
import os, sys
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(status, usage.ru_maxrss * 1024)
"""


def calls_by_thread(table):
    """For each thread's heading, the calls in each of its rows."""
    return {heading: [int(calls) for calls in re.findall(r"name\d+ +(\d+)", rows)]
            for heading, rows in re.findall(r"^ (\S.*)\n((?:   name.*\n)+)", table, re.M)}


@pytest.mark.lengthy
@pytest.mark.skipif(bool(os.environ.get("SANITIZE")), reason="ASan keeps freed memory")
def test_100_threads_with_1000_paths_each_take_under_300_mb(host):
    result = host.run("python3", "-c", PEAK, "perfgate", "stat", *PER_THREAD, "grid", 100, 1000)
    status, peak = map(int, result.stdout.split())
    assert list(calls_by_thread(host.read("table")).values()) == [[1] * 1000] * 100
    assert status == 0 and peak <= 300e6


@pytest.mark.lengthy
def test_threads_past_the_limit_share_rows_that_have_all_their_calls(host):
    host.run("perfgate", "stat", "--gate-report=report", *PER_THREAD, "grid", 136, 1000)
    threads = calls_by_thread(host.read("table"))
    others = threads.pop("(further threads)")
    # A thread that was preempted outside its regions has one more row, which is not shown.
    assert len(threads) in (131, 132)
    assert list(threads.values()) == [[1] * 1000] * len(threads)
    assert others == [136 - len(threads)] * 1000
    warnings = host.run("grep", "-A1", '"id"', "report").stdout
    assert re.findall(r'"id": "(.*)"', warnings) == ["many-threads"]

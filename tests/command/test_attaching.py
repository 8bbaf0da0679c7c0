# SPDX-License-Identifier: MIT
"""Calls that are under way as perf attaches. Nobody saw their waits, so those are left out."""

import json
import signal

import pytest

from tests.marks import MARK, QUICK, give_order, report, report_of, rows_in, spawn_disabled, steps

pytestmark = [pytest.mark.one_kernel, pytest.mark.icount]

ASLEEP_NS = 500_000_000
MARKS = 20_000


def go_on(program):
    program.write("\n")
    program.readline()


def row_after_a_sleep(guest, run, program):
    """Enables the run, lets the program sleep and then go on to its next stop, and ends the run."""
    give_order(guest, "enable")
    guest.run("sleep", f"{ASLEEP_NS / 1e9}")
    go_on(program)
    run.kill(signal.SIGINT)
    run.wait()
    return rows_in(report(guest))["a"]


@pytest.mark.parametrize("begins", ["before the attach", "before the enable"])
@pytest.mark.parametrize("call", ["+a {} -", "b0:a e0 {} l0 x0", "b0:a e0 {} x0 l0",
                                  "b0:a p( e0 {} l0 ) x0"],
                         ids=["region", "span", "ended inside", "ended by another thread"])
def test_early_call_is_unfinished_and_its_sleep_is_not_running(guest, begins, call):
    early = call.format(f"w m{MARKS}")
    program = guest.spawn("spans", *f"+z - w {early} {call.format('s20')} w".split())
    program.readline()
    if begins == "before the attach":
        go_on(program)
    run = spawn_disabled(guest, "record", "--waits", *QUICK, "-e", "cpu-clock", "-p", program.pid)
    give_order(guest, "ping")
    if begins == "before the enable":
        go_on(program)
    row = row_after_a_sleep(guest, run, program)
    assert (row["calls"], row["unfinished"]) == (2, 1)
    assert 20e6 <= row["time_ns"]["max"] < ASLEEP_NS
    running = row["time_ns"].get("running", row["time_ns"]["total"] - sum(row["wait_ns"].values()))
    assert 50 * MARKS < running < ASLEEP_NS / 2
    assert row["wait_ns"].get("suspended", 0) < ASLEEP_NS / 10
    # A region has the sleep only if its thread was preempted on the way there, so that it was seen.
    assert row["time_ns"]["total"] > ASLEEP_NS or call.startswith("+")


@pytest.mark.parametrize("tool", [("record", "--durations", *QUICK), ("stat", "--by-region")],
                         ids=lambda words: words[0])
def test_call_that_outlasts_the_run_has_all_of_its_time_and_waits(guest, tool):
    program = guest.spawn("spans", *"+a w *100000( s1 )".split())
    program.readline()
    program.write("\n")
    row = rows_in(report_of(guest, *tool, "-e", "cpu-clock", "-p", program.pid, "--",
                            "sleep", f"{ASLEEP_NS / 1e9}"))["a"]
    total = row["time_ns"]["total"]
    assert (row["calls"], row["unfinished"]) == (1, 1)
    assert total > 0.98 * ASLEEP_NS
    assert 0.8 * total < sum(row["wait_ns"].values()) < 1.05 * total


@pytest.mark.parametrize("words", ["+a c1 p( e1 w m20000 l1 w )",
                                   "b0:a e0 c1 p( e1 w m20000 l1 x0 w )"], ids=["region", "span"])
def test_samples_of_its_job_do_not_make_a_thread_that_still_sleeps_a_running_one(guest, words):
    program = guest.spawn("spans", "+z", "-", "w", *words.split())
    program.readline()
    run = spawn_disabled(guest, "record", "--waits", *QUICK, "-e", "cpu-clock", "-p", program.pid)
    give_order(guest, "ping")
    go_on(program)
    row = row_after_a_sleep(guest, run, program)
    assert row["samples"]["cpu-clock"]["self"] > 0
    assert row["time_ns"]["self"] - row["wait_ns"]["blocked"] < ASLEEP_NS / 10


def test_early_job_takes_no_self_time_from_the_call_around_it(guest):
    run = spawn_disabled(guest, "stat", "--by-region", "--gate-report=report", "-e", MARK,
                         "spans", *"+other c0 - +a e0 s500 w m100 l0 s100 -".split())
    run.readline()
    give_order(guest, "enable")
    run.write("\n")
    run.wait(check=True)
    assert rows_in(json.loads(guest.read("report")))["a"]["time_ns"]["self"] >= 100e6


@pytest.mark.parametrize("region, calls", [("", 2), ("+a -", 3)], ids=["spans", "and a region"])
def test_early_span_lends_no_suspended_time_to_one_that_is_open(guest, region, calls):
    program = guest.spawn("spans", *f"+z - b0:a w x0 {region} b1:a e1 s100 w".split())
    program.readline()
    run = spawn_disabled(guest, "record", "--durations", *QUICK, "-e", "cpu-clock",
                         "-p", program.pid)
    row = row_after_a_sleep(guest, run, program)
    assert (row["calls"], row["unfinished"]) == (calls, 2)
    assert row["wait_ns"]["suspended"] < 50e6 and row["wait_ns"]["blocked"] >= 99e6


def test_early_span_that_ends_from_inside_has_its_self_time_under_stat(guest):
    run = spawn_disabled(guest, "stat", "--by-region", "--gate-report=report", "-e", MARK,
                         "spans", *"b0:a e0 w m100 x0 l0".split())
    run.readline()
    give_order(guest, "enable")
    run.write("\n")
    run.wait(check=True)
    assert rows_in(json.loads(guest.read("report")))["a"]["time_ns"]["self"] > 0


def test_early_bracket_that_is_opened_again_is_unfinished(guest):
    run = spawn_disabled(guest, "record", "--durations", *QUICK, "-c1", "-e", MARK,
                         *steps("on say wait on off on off"))
    run.readline()
    give_order(guest, "enable")
    run.write("\n")
    run.wait(check=True)
    row = rows_in(report(guest))["(unnamed)"]
    assert (row["calls"], row["unfinished"]) == (2, 1)


def test_early_bracket_ends_at_its_close(guest):
    run = spawn_disabled(guest, "stat", "--by-region", "--gate-report=report", "-e", MARK,
                         *steps("push:a pop on say wait m1 off say wait"))
    run.readline()
    give_order(guest, "enable")
    run.write("\n")
    run.readline()
    guest.run("sleep", 2)
    run.write("\n")
    run.wait(check=True)
    row = rows_in(json.loads(guest.read("report")))["(unnamed)"]
    assert (row["calls"], row["unfinished"]) == (1, 1) and row["time_ns"]["total"] < 1e9

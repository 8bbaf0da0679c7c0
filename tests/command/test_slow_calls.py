# SPDX-License-Identifier: MIT
"""perfgate record --durations and --waits, and what perfgate report makes of them."""

import json
import re

import pytest

from tests.marks import MARK, QUICK, report, report_of, rows_in, samples, script, steps

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel]

CLOCK = ("-e", "cpu-clock", "-c", 100_000)


def record(guest, flag, *argv, gate=(), warned=(), **options):
    found = report_of(guest, "record", flag, *gate, *QUICK, *argv, **options)
    assert found["warned"] == list(warned), found["warnings"]
    return found


def slowest(guest, *argv):
    return guest.run("perfgate", "report", "--region=request", *argv or ["--slowest=1%"]).stdout


def first_line(text):
    return text.partition("function or wait, per call\n")[2].splitlines()[0]


@pytest.mark.needs_module
@pytest.mark.main_job
def test_file_has_every_call_and_a_record_only_for_the_sampled_and_the_longest(guest):
    job = steps("loop:500 push:a push:b pop pop end loop:3 push:a push:b m10 pop pop end")
    found = record(guest, "--durations", "-c", 1, "-e", MARK, *job)
    rows = rows_in(report(guest))
    assert {path: (row["calls"], row["samples"][MARK]["self"]) for path, row in rows.items()} == {
        "a": (503, 0), "a>b": (503, 30)}
    assert rows["a"]["time_ns"] == rows_in(found)["a"]["time_ns"]
    assert samples(guest) == {MARK: 30}
    # Others have one only if they were among the longest so far.
    assert 6 <= len(script(guest, calls=True)) < 150
    assert "Samples: 30" in guest.run("perf", "report", "-i", "perf.data", "--stdio").stdout


@pytest.mark.parametrize("step, goes_on", [("exec", True), ("fork:1 pop @1", False)])
def test_call_goes_on_after_exec_and_never_waits_longer_than_it_lasts(guest, step, goes_on):
    run = guest.spawn("perfgate", "record", "--durations", "--scope=team", *QUICK, "-e", MARK,
                      *steps(f"push:a {step} push:b say wait pop @0"))
    run.readline()
    guest.run("sleep", "1")
    run.write("\n")
    run.wait(check=True)
    rows = rows_in(report(guest))
    outer = rows["a"]["time_ns"]
    assert outer["total"] - outer["self"] == goes_on * rows["a>b"]["time_ns"]["total"]
    assert sum(rows["a"]["wait_ns"].values()) <= outer["total"]


@pytest.mark.needs_module
def test_file_does_not_grow_with_the_calls(guest):
    def size(calls):
        record(guest, "--durations", "-c", 1, "-e", MARK, "latency", "empty", calls)
        assert rows_in(report(guest))["empty"]["calls"] == calls
        return guest.read_bytes("perf.data").index(b'{"format"')

    # The longest calls so far have records, of about a hundred bytes.
    assert size(99_999) - size(10_000) < 99_999 - 10_000


@pytest.mark.needs_module
@pytest.mark.icount
@pytest.mark.kernel_symbols
@pytest.mark.kernels("6.1", "6.12", "5.10", "7.x-perf", "arm64", "debug")
def test_each_wait_has_its_length_and_its_stack(guest):
    record(guest, "--waits", "-e", "cpu-clock", "latency", "waits")
    row = rows_in(report(guest, "--top=100"))["waiting"]
    for caller, reason, count, length in [("wait_for_lock", "futex_wait", 1, 600e6),
                                          ("wait_for_pipe", "pipe_read", 1, 300e6),
                                          ("sleep_often", "do_nanosleep", 60, 60e6)]:
        [wait] = [wait for wait in row["waits"]
                  if wait["kind"] == "blocked" and caller in wait["stack"]]
        assert any(reason in function for function in wait["stack"])
        assert (wait["count"], wait["ns"]) == (count, pytest.approx(length, rel=0.05))
    assert sum(wait["ns"] for wait in row["waits"]) == sum(row["wait_ns"].values())


@pytest.mark.needs_module
@pytest.mark.cpus(2)
def test_idle_followers_wait_is_not_laid_at_the_region_that_wakes_it(guest):
    record(guest, "--waits", "-e", "cpu-clock", *steps("thread:1 burn:300 push:a @1 m1 @0 pop"),
           gate=["--start=open", "--scope=team"])
    row = rows_in(report(guest, "--top=100"))["a"]
    waited = sum(wait["ns"] for wait in row["waits"])
    assert waited == sum(row["wait_ns"].values()) <= row["time_ns"]["total"]


@pytest.mark.needs_module
@pytest.mark.icount
def test_user_gets_waits_with_the_programs_own_stacks_and_is_told_the_rest(guest):
    found = record(guest, "--waits", "-e", "cpu-clock", "latency", "waits", user=1000,
                   warned=["user-stacks-only"])
    assert "CAP_PERFMON" in found["warnings"][0]["message"]
    text = guest.run("perfgate", "report", user=1000).stdout
    assert re.search(r"ms +60  syscall < sleep_often < main", text)
    folded = guest.run("perfgate", "report", "--format=folded", "--no-inline", "-e", "blocked",
                       user=1000).stdout
    assert re.search(r"^region:waiting;.*;main;wait_for_pipe;syscall \d{9}$", folded, re.M)


@pytest.mark.needs_module
@pytest.mark.icount
@pytest.mark.parametrize("scene, cause", [
    ("function", "rebuild_index"), ("lock", "blocked in .* < update_table"),
    ("neighbour", "preempted")])
def test_first_line_of_the_slowest_calls_names_their_cause(guest, scene, cause):
    record(guest, "--waits", *CLOCK, "latency", scene, 1000)
    text = slowest(guest)
    assert text.startswith("request: 10 slow calls") and re.search(cause, first_line(text))
    found = json.loads(slowest(guest, "--slower-than=2ms", "--format=json"))
    assert (found["slow"]["calls"], found["typical"]["calls"], len(found["worst"])) == (10, 990, 5)
    assert found["causes"][0]["difference_ns"] == pytest.approx(
        found["slow"]["mean_ns"] - found["typical"]["mean_ns"], rel=0.05)
    if scene != "neighbour":
        assert found["inner_regions"][0]["name"] == "store"


@pytest.mark.needs_module
@pytest.mark.icount
def test_slow_calls_of_a_function_are_explained_in_time_by_a_counters_samples(guest, standin):
    if guest.kernel.arch == "amd64":
        standin.core()
    record(guest, "--durations", "-e", "cycles", "-c", 100_000, "latency", "function", 1000,
           gate=["--function=usual_work"])
    assert rows_in(report(guest))["request>usual_work"]["calls"] == 1000
    found = json.loads(slowest(guest, "--slowest=1%", "--format=json"))
    assert found["causes"][0]["name"] == "rebuild_index"
    assert found["causes"][0]["slow_ns"] == pytest.approx(4e6, rel=0.1)


@pytest.mark.needs_module
@pytest.mark.icount
def test_slow_calls_that_only_waited_point_to_waits_and_too_few_samples_are_said_to_be(guest):
    record(guest, "--durations", *CLOCK, "latency", "lock", 1000)
    assert "record with --waits" in first_line(slowest(guest))
    record(guest, "--durations", "-e", "cpu-clock", "-c", 50_000_000, "latency", "function", 1000)
    text = slowest(guest)
    assert "too few samples" in text and "function or wait" not in text and "worst calls" in text


def test_call_that_never_ended_is_said_to_be_left_out(guest):
    record(guest, "--durations", "-c", 1, "-e", MARK,
           *steps("loop:9 push:request pop end push:request burn:50 pop push:request m1"),
           warned=["unpopped-region"])
    assert "\n1 unfinished call is left out" in slowest(guest)

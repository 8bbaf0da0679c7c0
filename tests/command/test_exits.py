# SPDX-License-Identifier: MIT
"""--function sees a call end, however it ends, and changes nothing on the program's stack."""

import json

import pytest

from tests.command.test_triggers import probes, refusal
from tests.marks import (MARK, calls_and_marks, counted, counts, labelled, report_of, rows_in,
                         tallied)

pytestmark = pytest.mark.one_kernel

# The calls and the marks of each path in programs/exits.c.
SHAPES = {
    "return_address": (1, 0), "has_data": (1, 0),
    "tail_call_of_library": (8, 4), "tail_call_of_ifunc": (8, 0), "tail_call_of_probed": (8, 36),
    "table": (8, 11), "cold_part": (8, 10), "computed_goto": (8, 12), "ping": (8, 8),
    "recursive": (8, 36), "jumps_out": (8, 8), "jumps_within": (8, 8),
    "jumps_within>jumps_out": (8, 8), "conditional_tail_call": (8, 16), "loops_to_entry": (8, 0),
    "odd_instructions": (8, 0), "runs_on": (8, 36),
}
REQUESTS = {
    "serve": (50, 160), "serve>log_failure": (50, 280), "serve>log_failure>handle": (50, 100),
    "serve>log_failure>handle>parse": (50, 50),
}


def functions(paths):
    return [f"--function={name}" for name in dict.fromkeys(path.split(">")[-1] for path in paths)]


def rows(guest, paths, *program):
    return calls_and_marks(tallied(guest, *functions(paths), "-e", MARK, *program))


@pytest.mark.parametrize("program", ["exits", "exits_stripped", "exits_static", "exits_hardened"])
def test_each_call_ends_where_its_function_returns(guest, program):
    assert rows(guest, SHAPES, program) == SHAPES


@pytest.mark.x86
@pytest.mark.needs("gcc-i686-linux-gnu", "libc6-dev-i386-cross")
def test_calls_of_a_32_bit_program_end_too(guest):
    """Its system calls have no tracepoints, so it makes no marks."""
    assert rows(guest, SHAPES, "exits32") == {
        path: (calls, 0) for path, (calls, _) in SHAPES.items()}


def test_function_that_only_returns_moves_the_gate_but_is_no_region(guest):
    found = report_of(guest, "stat", "--function=empty", "-x,", "-e", MARK, "exits")
    assert (found["regions"], counts(found["stderr"])[MARK]) == (8, 0)
    assert "is its return" in refusal(guest, "--by-region", "--function=empty", "exits")


@pytest.mark.parametrize("name", ["table", "cold_part", "tail_call_of_library", "runs_on"])
def test_function_of_a_stripped_file_needs_no_other_functions_probes(guest, name):
    assert rows(guest, [name], "exits_stripped") == {name: SHAPES[name]}


@pytest.mark.kernels("usual", "5.10", "7.x-perf")
def test_gate_closes_after_each_call_and_stays_open_in_one_that_never_returns(guest):
    found = report_of(guest, "stat", *functions([*SHAPES, "never_returns"]), "-x,", "-e", MARK,
                      "exits")
    assert counts(found["stderr"])[MARK] == sum(marks for _, marks in SHAPES.values()) + 5
    assert (found["regions"], found["warned"]) == (14 * 8 + 3, [])


def test_function_that_is_tail_called_lies_inside_the_one_that_jumped(guest):
    assert rows(guest, ["tail_call_of_probed", "tail_call"], "exits") == {
        "tail_call": (8 + 4 + 8, 28 + 16 + 36), "tail_call_of_probed": (8, 8),
        "tail_call_of_probed>tail_call": (8, 28)}


def test_tail_call_through_a_pointer_ends_in_the_callers_if_all_are_known(guest):
    assert rows(guest, ["dispatch", "tail_call"], "exits", "dispatch") == {
        "dispatch": (16, 8), "dispatch>tail_call": (8, 28)}


@pytest.mark.parametrize("program", ["throws", "throws_static"])
def test_call_ends_when_an_exception_leaves_it(guest, program):
    assert rows(guest, REQUESTS, program) == REQUESTS
    assert counted(guest, program, gate=["--function=handle"]) == 150


def test_samples_after_an_exception_have_the_path_that_it_has_reached(guest):
    assert labelled(guest, "throws", gate=functions(REQUESTS)) == {
        path: marks for path, (_, marks) in REQUESTS.items()}


@pytest.mark.main_job
def test_running_server_that_throws_goes_on_and_its_calls_are_counted(guest):
    server = guest.spawn("throws")
    server.readline()
    # The workload runs once perf has attached, and lasts until its stdin is closed.
    perf = guest.spawn("perfgate", "stat", "--by-region", "--function=handle",
                       "--gate-report=report", "-e", MARK, "-p", server.pid, "nest", "say", "wait")
    perf.readline()
    server.close_stdin()
    assert server.wait(check=True).stdout.endswith("ended normally\n")
    perf.close_stdin()
    perf.wait(check=True)
    found = json.loads(guest.read("report"))
    assert calls_and_marks(rows_in(found)) == {"handle": (50, 150)}
    assert found["warnings"] == [] and probes(guest) == []


def test_exception_is_seen_in_a_program_that_another_profiler_starts(guest):
    result = guest.run("perfgate", "run", "--function=throws:handle", "perf", "stat", "-x,", "-e",
                       MARK, "throws")
    assert counts(result.stderr)[MARK] == 150 and "warning" not in result.stderr


def test_jump_that_no_probe_sees_is_reported(guest):
    found = report_of(guest, "stat", "--function=jumps_unseen", "-e", MARK, "exits", "unseen")
    assert (found["abandoned_functions"], found["warned"]) == (7, ["abandoned-function"])


def test_function_whose_end_cannot_be_seen_is_refused_before_the_program_runs(guest):
    message = refusal(guest, "--function=through_pointer", "exits")
    assert "tail call through a pointer" in message and "-fno-optimize-sibling-calls" in message
    message = refusal(guest, "--function=unfit", "exits")
    assert "cannot decode" in message or "cannot probe its first" in message
    assert "its own unwinder" in refusal(guest, "--function=handle", "throws_hidden")
    assert probes(guest) == []

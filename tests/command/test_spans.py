# SPDX-License-Identifier: MIT
"""A span is one call, whichever threads enter it. See programs/spans.c for the steps."""

import re

import pytest

from tests.marks import (MARK, QUICK, by_path, calls_and_marks, counted, labelled, report,
                         report_of, rows_in, tallied)
from tests.needs import X86_32
from tests.vm.local import Local

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel]

# Two requests take turns, and one hands a job to the pool and ends there.
TURNS = ("+loop b0:a b1:b - m100 e0 m1 l0 e1 m10 +inner m20 - l1 m100 "
         "p( e0 m2 b2:db e2 m4 l2 l0 x0 ) +idle e2 m8 l2 m5 - x2 e1 x1 m40 u1 l1")
TURNS_ROWS = {"loop": (1, 0), "loop>a": (1, 3), "loop>a>db": (1, 12), "loop>b": (1, 50),
              "loop>b>inner": (1, 20), "idle": (1, 5)}
JOB = " +get m1 c0 p( e0 m2 +part m4 - l0 ) - p( e0 m8 l0 ) +get -"
JOB_ROWS = {"get": (2, 11), "get>part": (1, 4)}


def spans(words, program="spans"):
    return [program, *words.split()]


def rows(guest, words, *argv, **options):
    found = calls_and_marks(tallied(guest, "-e", MARK, *argv, *spans(words), **options))
    return {path: row for path, row in found.items() if row != (0, 0)}


def marks_of(expected):
    return {path: marks for path, (_, marks) in expected.items() if marks}


@pytest.mark.main_job
def test_spans_and_jobs_have_their_calls_counts_and_samples_on_any_thread(guest):
    assert rows(guest, TURNS + JOB) == TURNS_ROWS | JOB_ROWS
    assert labelled(guest, *spans(TURNS + JOB)) == marks_of(TURNS_ROWS | JOB_ROWS)


def test_gate_and_chosen_region_follow_a_span(guest):
    assert counted(guest, *spans(TURNS)) == 90
    assert counted(guest, *spans(TURNS), gate=["--region=a"]) == 15


@X86_32
@pytest.mark.x86
def test_program_with_no_recorder_has_the_same_spans(guest):
    """In a guest a mark is a tracepoint, which 32-bit system calls do not reach."""
    found = calls_and_marks(tallied(guest, "-e", MARK, *spans(TURNS + JOB, "spans32")))
    for path, (calls, marks) in (TURNS_ROWS | JOB_ROWS).items():
        assert found[path] == (calls, marks if isinstance(guest, Local) else 0), path


def test_spans_are_harmless_with_no_profiler(guest):
    guest.run(*spans(TURNS + JOB + " x0 x0 l3 g4 e4 l4 x4 n4:text b5:a e5 u5 l5"))


def test_span_lasts_from_begin_to_end_and_is_suspended_while_no_thread_is_in_it(guest):
    row = tallied(guest, "-e", MARK, *spans("b0:a s30 e0 p( e0 s20 l0 ) l0 s10 x0"))["a"]
    assert (row["calls"], row["unfinished"]) == (1, 0)
    assert row["wait_ns"]["suspended"] >= 40e6
    assert row["time_ns"]["total"] - row["wait_ns"]["suspended"] >= 20e6


def test_open_spans_are_unfinished_and_take_no_memory_of_perfgates(guest):
    def open_at_once(count):
        return report_of(guest, "record", "--durations", *QUICK, "-e", "cpu-clock:u",
                         *spans(f"o{count} s5"))

    open_at_once(100_000)
    row = rows_in(report(guest))["many"]
    assert (row["calls"], row["unfinished"]) == (100_000, 100_000)
    assert row["time_ns"]["total"] >= 100_000 * 5e6
    assert len(guest.read_bytes("perf.data")) < 1_000_000


@pytest.mark.userspace
@pytest.mark.kernels("6.12")
def test_spans_that_no_thread_enters_say_why_they_have_no_counts(guest):
    assert rows(guest, "b0:a m5 x0", warned=["unentered-spans"]).keys() == {"a"}


def test_span_of_the_same_name_as_its_region_is_still_a_call(guest):
    assert rows(guest, "b0:a e0 b1:a l0 x0 e1 m3 l1 x1") == {"a": (2, 3)}


def test_child_and_next_program_stay_in_a_span_and_do_not_end_it(guest):
    steps = "+top b0:a - e0 f( m1 +in m2 - l0 x0 m100 ) m4 l0 x0 b1:b e1 E m8 +in m16 -"
    expected = {"top": (1, 0), "top>a": (1, 5), "top>a>in": (1, 2), "b": (1, 8), "b>in": (1, 16)}
    assert rows(guest, steps) == expected
    assert labelled(guest, *spans(steps)) == marks_of(expected)


@pytest.mark.parametrize("start, path", [("b0:a", "top>a"), ("c0", "top")], ids=["span", "job"])
def test_thread_that_ends_a_span_may_free_it_and_fork_before_it_leaves(guest, start, path):
    steps = f"+top {start} e0 x0 u0 f( +child m2 - ) m1 l0 -"
    assert labelled(guest, *spans(steps)) == {path: 1, f"{path}>child": 2}


def test_time_in_a_span_goes_on_across_an_exec(guest):
    row = tallied(guest, "-e", MARK, *spans("b0:a e0 s30 E s30"))["a"]
    assert row["time_ns"]["total"] - row["wait_ns"]["suspended"] >= 60e6


def test_backlog_of_ever_longer_spans_does_not_give_each_a_record(guest):
    guest.run("perfgate", "record", "--durations", *QUICK, "-e", "cpu-clock:u", *spans("O30000"))
    found = report(guest, "--slowest")
    assert [call["note"] for call in found["worst"]] == ["backlog"] * min(5, found["slow"]["calls"])
    assert guest.read_bytes("perf.data").count(b"backlog") < 10_000


@pytest.mark.parametrize("steps, own", [
    ("b0:a x0 x0", {"a": (1, 0)}),
    ("l0", {}),
    ("g0 e0 m2 l0 x0", {"(unreadable)": (0, 2)}),
    ("b0:a e0 +left m2 l0 x0", {"a": (1, 0), "a>left": (1, 2)}),
    ("b0:a +first e0 m2 - l0 x0", {"a": (1, 2), "first": (1, 0)}),
    ("b0:a r( e0 m2 ) l0 x0", {"a": (1, 2), "block": (1, 0)}),
], ids=["ended twice", "left unentered", "random bytes", "pop missing", "pop too early",
        "block ends first"])
def test_misused_span_gets_a_warning_and_harms_no_other_row(guest, steps, own):
    found = report_of(guest, "stat", "--by-region", "-e", MARK,
                      *spans(f"+outer m1 {steps} m4 - m100"))
    assert "misused-span" in found["warned"]
    inside = {path if path.startswith("(") else f"outer>{path}": row for path, row in own.items()}
    assert calls_and_marks(rows_in(found)) == {"outer": (1, 5), **inside}


def test_span_whose_path_has_no_room_counts_for_the_levels_that_fit(guest):
    names = [letter * 120 for letter in "abcdefg"]
    steps = f"{' '.join('+' + name for name in names)} b0:a {'- ' * 7} e0 m3 l0 x0"
    found = rows(guest, steps, warned=["deep-path"])
    assert (found[">".join(names[:6])], len(found)) == ((1, 3), 7)


def test_only_calls_that_a_report_can_show_leave_their_notes_in_the_file(guest):
    steps = "b0:a n0:" + "slow" * 40 + " s20 x0 *5( b0:a s10 x0 )"
    steps += " *300( b0:a n0:secret e0 m1 l0 x0 )"
    guest.run("perfgate", "record", "--durations", *QUICK, "-c", 1, "-e", MARK, *spans(steps))
    data = guest.read_bytes("perf.data")
    assert (b"slow" * 31 + b"slo\0") in data
    # The command line has it once or twice, and a call that was preempted for long may keep it.
    assert data.count(b"secret") < 30
    assert by_path(guest) == {"a": 300}


@pytest.mark.needs("g++")
def test_coroutines_keep_their_own_costs_across_awaits_and_threads(guest):
    assert calls_and_marks(tallied(guest, "-e", MARK, "coroutines")) == {
        "heavy": (1, 30), "heavy>query": (1, 3), "light": (1, 1), "light>query": (1, 3),
        "cancelled": (1, 0)}


@pytest.mark.needs("g++")
def test_plain_region_that_ends_out_of_order_is_named(guest):
    found = report_of(guest, "record", *QUICK, "-c", 1, "-e", MARK, "coroutines", "plain")
    assert found["warned"] == ["out-of-order"]
    assert re.search("'light'.*span", found["warnings"][0]["message"])


@pytest.mark.userspace
@pytest.mark.kernels("6.12")
def test_example_charges_the_pools_work_to_the_request_that_caused_it(guest):
    guest.run("perfgate", "record", *QUICK, "-e", "cpu-clock:u", "event_loop")
    found = rows_in(report(guest))
    assert (found["login"]["calls"], found["ping"]["calls"]) == (100, 1000)
    assert [path for path, row in found.items()
            if "hash_password" in str(row["functions"])] == ["login"]

# SPDX-License-Identifier: MIT
"""No region is charged with work that it did not cause, and that work stays in sight."""

import json
import os

import pytest

from tests import bridged
from tests.marks import (MARK, QUICK, by_path, calls_and_marks, counted, counts, labelled, report,
                         report_of, rows_in, sampled, steps)
from tests.model import Program
from tests.strict_model import OTHERS, marks_by_path

pytestmark = pytest.mark.one_kernel
both = pytest.mark.both_backends

OTHER, = OTHERS
FIRST, LAST = map(int, os.environ.get("SEEDS", "1-1").split("-"))


def rows(guest, *argv, may_warn=(), **options):
    """Whether a thread's few marks took long enough for a warning depends on the machine."""
    found = report_of(guest, "stat", "--by-region", "-e", MARK, *argv, **options)
    assert set(found["warned"]) <= {"other-threads", *may_warn}, found["warnings"]
    return {path: row for path, row in calls_and_marks(rows_in(found)).items() if any(row)}


def marks_of(expected):
    return {path: marks for path, (_, marks) in expected.items() if marks}


@both
@pytest.mark.main_job
@pytest.mark.cpus(2)
def test_pools_work_is_not_charged_to_the_request_that_the_loop_is_in(guest):
    expected = {"login": (5, 10), "ping": (5, 5), OTHER: (0, 100)}
    assert rows(guest, "pools", "loop") == expected
    assert labelled(guest, "pools", "loop", warned=["other-threads"]) == marks_of(expected)


@both
def test_pool_of_another_thread_is_shown_and_upsets_neither_slowest_nor_diff(guest):
    assert rows(guest, "pools", "sibling") == {"request": (5, 50), OTHER: (0, 150)}
    assert labelled(guest, "pools", "sibling", gate=["--durations"], warned=["other-threads"]) == {
        "request": 50, OTHER: 150}
    result = guest.run("perfgate", "report")
    assert OTHER in result.stdout and "perfgate_span_carry()" in result.stderr
    assert "request" in guest.run("perfgate", "report", "--slowest=40%").stdout
    assert OTHER in guest.run("perfgate", "diff", "perf.data", "perf.data").stdout


@both
def test_run_with_no_rows_or_labels_leaves_the_pool_out_and_says_how_much_it_was(guest):
    assert sampled(guest, "pools", "sibling", gate=["--gate-report=report"]) == 50
    warning, = json.loads(guest.read("report"))["warnings"]
    assert "150 samples" in warning["message"] and "left out" in warning["message"]
    found = report_of(guest, "stat", "-x,", "-e", MARK, *steps(
        "thread:1 push:a m1 @1 m2 burn:80 @0 pop @1 burn:100"))
    assert (counts(found["stderr"])[MARK], found["warned"]) == (1, ["other-threads"])
    assert 70e6 < found["other_threads_ns"] < 180e6


@both
def test_scope_team_by_name_has_a_pool_follow_its_creator(guest):
    assert rows(guest, "--scope=team", "pools", "loop") == {"login": (5, 10), "ping": (5, 105)}


@both
def test_thread_counts_for_the_calls_that_it_was_started_in_until_each_ends(guest):
    program = steps("push:a push:b thread:1 push:c @1 m1 thread:2 @0 pop pop push:b @1 m2 @2 m4 "
                    "@0 pop pop push:a @2 m8 @0 pop @1 m16")
    expected = {"a": (2, 6), "a>b": (2, 1), "a>b>c": (1, 0), OTHER: (0, 8)}
    assert rows(guest, *program) == expected
    assert labelled(guest, *program) == marks_of(expected)
    assert counted(guest, *program) == 7
    assert counted(guest, *program, gate=["--region=b"]) == 1
    chain = " ".join(f"thread:{n} @{n}" for n in range(1, 8))
    assert counted(guest, *steps(f"push:a {chain} m1 @0 pop @7 m2 @1 m4")) == 1


@both
def test_child_leaves_a_region_when_its_parent_does_and_keeps_its_own(guest):
    program = steps("push:a fork:1 @1 m1 push:b m2 pop push:c m4 @0 pop push:a @1 m8 pop m16 "
                    "push:b m32 pop pop @0 pop")
    expected = {"a": (2, 1), "a>b": (1, 2), "a>c": (0, 4), "c": (1, 8), "b": (1, 32)}
    assert rows(guest, *program) == expected
    assert labelled(guest, *program) == marks_of(expected)
    assert counted(guest, *program) == 47


@pytest.mark.userspace
@pytest.mark.needs("python3-dev")
def test_process_pool_made_in_one_region_does_not_work_for_it_later(guest):
    guest.write("pool.py", "import multiprocessing, perfgate\n"
                "task = perfgate.region('task')(lambda n: n)\n"
                "def job(n): return task(n)\n"
                "with perfgate.region('startup'):\n"
                "    pool = multiprocessing.get_context('fork').Pool(2)\n"
                "with pool, perfgate.region('map'):\n"
                "    pool.map(job, range(8))\n")
    guest.run("perfgate", "record", "--durations", *QUICK, "-e", "cpu-clock:u", "/usr/bin/python3",
              "pool.py", env={"PYTHONPATH": str(bridged.python_path())})
    assert {path: row["calls"] for path, row in rows_in(report(guest)).items()
            if row.get("calls")} == {"startup": 1, "map": 1, "task": 8}


@both
@pytest.mark.cpus(2)
@pytest.mark.parametrize("program, policy", [
    ("pools", "active"), ("pools", "passive"),
    pytest.param("pools_llvm", "active", marks=[pytest.mark.x86, pytest.mark.needs("libomp-dev")])])
def test_openmp_team_made_earlier_counts_for_its_masters_regions(guest, program, policy):
    env = {"OMP_WAIT_POLICY": policy}
    assert rows(guest, program, "team", env=env) == {"a": (1, 100), "a>b": (1, 200)}
    assert labelled(guest, program, "team", env=env) == {"a": 100, "a>b": 200}
    if policy == "passive":
        assert counted(guest, program, "team", gate=["--region=b"], env=env) == 200


def test_openmp_team_is_known_to_a_run_on_the_whole_system(guest):
    guest.run("perfgate", "record", "--by-region", *QUICK, "-c", 1, "-e", MARK, "-a",
              "pools", "team", env={"OMP_WAIT_POLICY": "passive"})
    assert by_path(guest) == {"a": 100, "a>b": 200}


@pytest.mark.userspace
@pytest.mark.kernels("6.12")
def test_openmp_team_of_a_static_program_is_known_without_the_module(guest):
    assert labelled(guest, "pools_static", "team") == {"a": 100, "a>b": 200}


@pytest.mark.x86
def test_function_is_a_region_for_its_own_threads_and_not_for_a_pool(guest):
    argv = ["--function=handle", "pools", "handle"]
    assert rows(guest, *argv, may_warn=["unfollowed-threads"]) == {
        "handle": (5, 85), OTHER: (0, 150)}
    assert labelled(guest, *argv[1:], gate=argv[:1], warned=["other-threads"],
                    may_warn=["unfollowed-threads"]) == {"handle": 85, OTHER: 150}
    assert counted(guest, *argv[1:], gate=argv[:1]) == 85
    argv = ["--function=start_child", "--function=work", "pools", "child"]
    assert rows(guest, *argv) == {"start_child": (1, 1), "work": (1, 2)}
    assert counted(guest, *argv[2:], gate=argv[:2]) == 3


@pytest.mark.main_job
@pytest.mark.cpus(2)
def test_running_programs_threads_count_only_for_calls_that_are_surely_still_open(guest):
    def attached(*tool):
        target = guest.spawn(*steps(
            "thread:1 push:a thread:2 pop push:a push:b pop thread:3 say wait "
            "@1 m1 @2 m2 @3 m4 @0 push:c pop @3 m8 @0 pop push:a @3 m16 @0 pop @3 m32"))
        pid = target.readline().split()[0]
        guest.run("perfgate", *tool, "--by-region", "--gate-report=report", "-e", MARK, "-p", pid,
                  "--", "sh", "-c", f"echo >/proc/{pid}/fd/0; until grep -qs Z /proc/{pid}/stat "
                  f"|| [ ! -e /proc/{pid} ]; do sleep 0.1; done", check=False)
        return json.loads(guest.read("report"))

    assert marks_of(calls_and_marks(rows_in(attached("stat")))) == {"a": 12, OTHER: 19}
    attached("record", *QUICK, "-c", 1)
    assert by_path(guest) == {"a": 12, OTHER: 19}


def test_markers_seldom_wait_for_the_sake_of_a_busy_thread_that_has_none(host):
    result = host.run("perfgate", "stat", "--by-region", "--gate-report=report",
                      "-e", "task-clock:u", "pools", "busy", 30_000)
    assert int(result.stdout) < 10_000
    assert rows_in(json.loads(host.read("report")))[OTHER]["counters"]["task-clock:u"]["self"] > 0


@pytest.mark.userspace
@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_random_program_has_exact_counts_and_labels(guest, seed):
    program = Program(seed * 10 + 7, length=200, names=True)
    for gate_by, start in [("names", "closed"), ("names,calls", "open")]:
        wanted = {">".join(path) or "(unnamed)": count for path, count in
                  marks_by_path(program.steps, start, gate_by != "names").items()}
        argv = [f"--gate-by={gate_by}", f"--start={start}", "--by-region"]
        found = report_of(guest, "stat", *argv, "-e", MARK, "steps", *program.steps)
        assert marks_of(calls_and_marks(rows_in(found))) == wanted, f"{start}; {program}"
        guest.run("perfgate", "record", *argv, *QUICK, "-c", 1, "-e", MARK, "steps", *program.steps)
        assert by_path(guest) == wanted, f"{start}; {program}"
    assert counted(guest, "steps", *program.steps, gate=["--gate-by=names"]) == sum(
        count for path, count in marks_by_path(program.steps, calls=False).items()
        if path != OTHERS), str(program)

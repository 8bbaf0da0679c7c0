# SPDX-License-Identifier: MIT
"""A region that is open when its program exits is named, and so is a target that dies."""

from signal import SIGABRT, SIGINT, SIGKILL

import pytest

from tests.marks import MARK, QUICK, report_of, steps
from tests.command.test_command_warnings import read_warnings

pytestmark = [pytest.mark.one_kernel]

STAT = ("stat", "-e", MARK)
RECORD = ("record", *QUICK, "-c", "1", "-e", MARK)
each_tool = pytest.mark.parametrize("tool", [STAT, RECORD], ids=["stat", "record"])


def warnings(guest, tool, *argv, gate=(), **options):
    report_of(guest, tool[0], *gate, *tool[1:], *argv, **options)
    return read_warnings(guest.read("report"))


def start(guest, tool, *argv):
    return guest.spawn("perfgate", tool[0], "--gate-report=report", *tool[1:], *argv)


def warnings_at_end(guest, profiler):
    profiler.wait()
    return read_warnings(guest.read("report"))


@pytest.mark.main_job
@each_tool
@pytest.mark.parametrize("gate", [(), ("--by-region",)], ids=["plain", "by region"])
def test_region_that_misses_its_pop_is_named(guest, tool, gate):
    found = warnings(guest, tool, *steps("push:step push:load m1 pop m10"), gate=gate)
    assert found.only("unpopped-region", "the region 'step' was still open")


@each_tool
def test_threads_that_open_the_gate_and_leave_the_close_to_main_are_counted(guest, tool):
    team = "thread:1 thread:2 on @1 on m1 @2 on m1 @0 off @1 m10 @0"
    assert warnings(guest, tool, *steps(team)).only("unclosed-region", "2 threads of 'steps'")
    assert "unclosed-region" not in warnings(guest, tool, *steps(team), gate=["--scope=process"])


def test_shared_gate_is_left_open_only_if_nobody_closes_it(guest):
    def warned(words):
        return "unclosed-region" in warnings(guest, STAT, *steps(words), gate=["--scope=process"])

    assert warned("thread:1 @1 on m1 @0")
    assert not warned("thread:1 @1 on m1 exit @0 off")


def test_ending_open_is_no_fault_with_an_open_start(guest):
    assert warnings(guest, STAT, *steps("m1 off m1 on m1"), gate=["--start=open"]) == {}


@pytest.mark.parametrize("words", ["push:a fork:1 @1 m1 quit @0 pop",
                                   "push:a push:b fork:1 @1 pop m1 quit @0 pop pop",
                                   "push:a thread:1 @1 m1 exit @0 pop",
                                   "on fork:1 @1 m1 quit @0 off",
                                   "push:a exec m1"])
def test_inherited_regions_are_not_a_childs_to_end(guest, words):
    assert warnings(guest, STAT, *steps(words)) == {}


def test_childs_own_region_is_named(guest):
    found = warnings(guest, STAT, *steps("push:a fork:1 @1 pop push:own m1 quit @0 pop"))
    assert found.only("unpopped-region", "'own'")


@each_tool
@pytest.mark.parametrize("region", ["on", "push:a"])
def test_program_that_is_killed_has_left_nothing_open(guest, tool, region):
    profiler = start(guest, tool, "sh", "-c", f"steps {region} m1 say wait; true")
    guest.run("sh", "-c", f"kill -KILL {profiler.readline().split()[0]}")
    assert warnings_at_end(guest, profiler) == {}


@each_tool
def test_program_that_exits_on_ctrl_c_has_left_nothing_open(guest, tool):
    script = "trap '' INT TERM; exec steps push:a m1 say wait"
    profiler = start(guest, tool, "sh", "-c", script)
    profiler.readline()
    profiler.kill(SIGINT, group=True)
    profiler.close_stdin()
    assert warnings_at_end(guest, profiler) == {}


def attach(guest, tool, words):
    """A target that waits, and a profiler whose own command shows that it has attached."""
    target = guest.spawn(*steps(f"say wait {words}"))
    target.readline()
    profiler = start(guest, tool, "-p", target.pid, "sh", "-c", "echo; read _; true")
    profiler.readline()
    target.write("\n")
    target.readline()
    return target, profiler


@each_tool
def test_detaching_in_a_region_leaves_nothing_open(guest, tool):
    _, profiler = attach(guest, tool, "push:a m1 say wait")
    profiler.close_stdin()
    assert warnings_at_end(guest, profiler) == {}


@each_tool
@pytest.mark.parametrize("sig", [SIGABRT, SIGKILL])
def test_target_that_dies_is_reported_with_its_signal(guest, tool, sig):
    target, profiler = attach(guest, tool, "thread:1 push:a m1 say wait")
    target.kill(sig)
    target.wait()
    profiler.close_stdin()
    assert warnings_at_end(guest, profiler).only(
        "dead-target", f"process {target.pid} was killed by signal {sig:d}")


def test_target_that_ends_well_is_not_reported(guest):
    target, profiler = attach(guest, STAT, "on m1 off say")
    target.wait(check=True)
    profiler.close_stdin()
    assert warnings_at_end(guest, profiler) == {}


@each_tool
def test_target_that_is_gone_gets_no_usage_text(guest, tool):
    target = guest.spawn("true")
    target.wait()
    result = guest.run("perfgate", *tool, "-p", target.pid, check=False)
    assert (result.returncode, result.stderr) == (
        125, f"perfgate: process {target.pid} is not running. Give -p the id of one that is\n")


def test_target_that_dies_while_perf_starts_has_the_last_line(guest):
    target = guest.spawn("sleep", "600")
    guest.write("perf", f"#!/bin/sh\nkill {target.pid}\n"
                f"while [ -e /proc/{target.pid} ]; do sleep 0.1; done\n"
                'exec /usr/bin/perf "$@"\n', mode=0o755)
    result = guest.run("perfgate", *STAT, "-p", target.pid, env={"PERF": "./perf"}, check=False)
    assert f"process {target.pid} ended before perf could" in result.stderr.splitlines()[-1]

# SPDX-License-Identifier: MIT
"""Ways of marking regions that go wrong: each gets the right count, or a warning with the fix."""

import errno
import json

import pytest

from tests import raw
from tests.command.test_command_warnings import STAT, warnings
from tests.command.test_triggers import REPORT, nest, reported
from tests.marks import MARK, counted, sampled, steps, with_module

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel]

# Under icount an instruction takes a nanosecond, so those runs last a few milliseconds.
both_ways = pytest.mark.parametrize("measure", [counted, sampled])

# Two steps of programs/steps.c, as triggers.
EVENTS = ("--open-on=syscalls:sys_exit_getpid", "--close-on=syscalls:sys_exit_read")


def outcome(guest, *argv, gate=(), measure=counted, **options):
    """The marks that were measured, and the ids of the warnings."""
    return measure(guest, *argv, gate=[*gate, REPORT], **options), list(reported(guest))


def moved_by_events(script):
    return steps(script.replace("on", "say").replace("off", "wait"))


@pytest.mark.needs_module
@pytest.mark.icount
@both_ways
def test_team_that_has_bracketed_its_own_work_is_missed_by_an_outer_region(guest, measure):
    assert outcome(guest, "openmp_styles", "each", "outer", "outer", measure=measure) == (
        6000, ["detached-threads"])


@pytest.mark.icount
@pytest.mark.parametrize("style", [with_module("each"), with_module("dynamic"), "outer"])
def test_team_that_keeps_to_one_style_has_no_warning(guest, style):
    assert outcome(guest, "openmp_styles", *[style] * 3) == (12000, [])


@pytest.mark.needs_module
@pytest.mark.icount
@pytest.mark.parametrize("make", ["thread", "fork"])
@pytest.mark.parametrize("source", ["calls", "events"])
@pytest.mark.parametrize("script, marks, name", [
    ("MAKE:1 @1 on m10 off @0 on @1 m3000 @0 off", 10, "detached-threads"),
    ("MAKE:1 MAKE:2 @1 on @2 m3000 @1 off @0", 0, "unfollowed-threads"),
    ("MAKE:1 MAKE:2 @1 on m10 @2 off @1 m20 @0", 30, "split-region"),
    ("MAKE:1 on m10 @1 off on @0 off @1 m20 @0", 30, "split-region"),
], ids=["detached", "sibling", "stray close", "swapped"])
def test_work_on_the_wrong_side_of_the_gate_is_reported(guest, make, source, script, marks, name):
    script = script.replace("MAKE", make)
    program, gate = (steps(script), []) if source == "calls" else (moved_by_events(script), EVENTS)
    assert outcome(guest, *program, gate=gate) == (marks, [name])


@pytest.mark.parametrize("script", [
    with_module("thread:1 @1 off @0 on @1 burn:20 @0 off"),
    with_module("thread:1 @1 on @0 burn:20 @1 off @0"),
    with_module("thread:1 thread:2 @2 burn:20 @1 on m1 off @2 burn:20 @0"),
    "off off on on off",
], ids=["worker stays out", "maker prepares", "busy between regions", "repeated calls"])
def test_what_a_program_means_to_leave_out_has_no_warning(guest, script):
    assert warnings(guest, "stat", *STAT, *steps(script)) == {}


@pytest.mark.needs_module
def test_region_after_many_short_ones_is_still_judged(guest):
    script = "thread:1 @1 loop:3000 on off end @0 burn:300 on @1 burn:900 @0 off"
    assert list(warnings(guest, "stat", *STAT, *steps(script))) == ["detached-threads"]


@pytest.mark.needs_module
@pytest.mark.cpus(2)
def test_system_wide_profile_judges_the_programs_that_call(guest):
    script = "thread:1 @1 on m10 off @0 on @1 m3000 burn:50 @0 off"
    assert outcome(guest, "-a", *steps(script), measure=sampled) == (10, ["detached-threads"])


@pytest.mark.needs_module
@pytest.mark.icount
def test_worker_that_has_been_in_the_function_misses_the_next_callers_region(guest):
    assert outcome(guest, *nest("first( thread( second( m1 ) m20000 ) )"),
                   gate=["--function=first", "--function=second"]) == (1, ["detached-threads"])


@pytest.mark.needs_module
@pytest.mark.cpus(2)
def test_forked_workers_that_a_marker_leaves_out_are_reported(guest):
    program = steps("fork:1 on @1 m10 burn:50 @0 off")
    assert outcome(guest, *program, gate=["--markers"]) == (0, ["unfollowed-threads"])
    assert outcome(guest, *program, gate=["--markers", "--scope=team"]) == (10, [])


@pytest.mark.needs_module
@pytest.mark.cpus(2)
def test_close_that_ends_another_threads_region_too_is_reported(guest):
    program = steps("thread:1 thread:2 @1 on @2 on off @1 m10 burn:50 off @0")
    assert outcome(guest, *program, gate=["--scope=process"]) == (0, ["overlapping-regions"])
    assert outcome(guest, *program) == (10, [])


@pytest.mark.x86
@pytest.mark.cpus(2)
@pytest.mark.in_guest
@pytest.mark.needs("golang-go")
def test_go_is_told_to_use_scope_process_in_every_run_that_is_wrong(guest):
    for _ in range(5):
        marks, _ = outcome(guest, "goroutine_pool")
        assert marks == 900 or any("--scope=process" in text for text in reported(guest).values())
    assert outcome(guest, "goroutine_pool", gate=["--scope=process"]) == (900, [])


@pytest.mark.parametrize("scope", raw.SCOPES)
def test_inner_close_that_ends_the_outer_region_is_reported(guest, scope):
    assert outcome(guest, *steps("on m100 on m10 off m100 off"), gate=[f"--scope={scope}"]) == (
        110, ["nested-regions"])


@pytest.mark.needs_module
@both_ways
def test_function_on_a_program_that_calls_is_reported_until_a_source_is_chosen(guest, measure):
    def run(*gate):
        return outcome(guest, *nest("first( m100 on m10 off m100 ) m1000"), measure=measure,
                       gate=["--function=first", *gate])

    assert run() == (110, ["two-sources"])
    assert run("--gate-by=triggers") == (210, [])
    assert run("--gate-by=calls") == (10, [])


def test_from_main_is_a_trigger_too(guest):
    program = steps("m100 on m10 off m100")
    assert outcome(guest, *program, gate=["--from-main"]) == (110, ["two-sources"])
    assert outcome(guest, *program, gate=["--from-main", "--gate-by=triggers"]) == (210, [])


@pytest.mark.needs_module
def test_trigger_that_opens_and_call_that_closes_do_not_fight(guest):
    assert outcome(guest, *steps("m1 say m10 off m100"), gate=EVENTS[:1]) == (10, [])


@pytest.mark.needs_module
@pytest.mark.parametrize("meter", [raw.Counter, raw.Sampler])
def test_worker_whose_calls_are_ignored_goes_on_following_its_makers_triggers(guest, meter):
    target = raw.Target(guest, "thread:1 @1 on thread:2 @2 off m1 @0 say @1 m20 off exit @2 m300 "
                               "@0 burn:0 @2 on m4000 @0")
    session = raw.Profiler(guest).session(flags=raw.IGNORE_CALLS)
    measuring = meter(session, target.pid)
    for name, role in [("clock_gettime", raw.ROLE_CLOSE), ("getpid", raw.ROLE_OPEN)]:
        session.add(session.profiler.event(target.pid, config=f"syscalls:sys_exit_{name}", period=1,
                                           inherit=0), role)
    target.finish()
    assert measuring.total() == 320


@pytest.mark.parametrize("scope, expected", [("team", 3), ("process", 2)])
def test_report_says_how_many_regions_were_left_open(guest, scope, expected):
    script = "thread:1 thread:2 fork:3 @1 on @2 on off on @3 on @0"
    counted(guest, *steps(script), gate=[f"--scope={scope}", REPORT])
    assert json.loads(guest.read("report"))["open_regions"] == expected


@pytest.mark.icount
def test_sleeping_followers_do_not_hide_that_regions_are_short(guest):
    guest.run("perfgate", "stat", REPORT, "-e", "task-clock", "bench_loop", "call", 10, 0, 8)
    assert reported(guest).only("short-regions", "more work")


@pytest.mark.needs_module
@pytest.mark.icount
def test_cost_of_the_probes_counts_towards_short_regions(guest):
    def run(marks):
        return warnings(guest, "stat", "--function=first", "-e", "task-clock",
                        *nest(f"first( m{marks} ) " * 100))

    assert run(38).only("short-regions", "probes")
    assert run(1000) == {}


@pytest.fixture
def in_cgroup(guest):
    """A command that makes 100 marks in regions, in the cgroup g, and sleeps in between."""
    # The kernel gives cgroups their perf controller only once some controller has been enabled.
    guest.write("/sys/fs/cgroup/cgroup.subtree_control", "+memory")
    guest.run("mkdir", "-p", "/sys/fs/cgroup/g")
    return ("sh", "-c", "echo $$ >/sys/fs/cgroup/g/cgroup.procs; "
            "for _ in 1 2 3 4; do steps m7 on m25 off m7; sleep 0.02; done")


@pytest.mark.needs_module
@pytest.mark.main_job
@pytest.mark.parametrize("option", ["-G", "--for-each-cgroup"])
def test_counters_on_a_cgroup_are_exact(guest, in_cgroup, option):
    result = guest.run("perfgate", "stat", REPORT, "-a", *STAT, option, "g", *in_cgroup)
    assert result.stderr.startswith(f"100,,{MARK},g,") and reported(guest) == {}


@pytest.mark.needs_module
def test_another_profilers_counters_on_a_cgroup_need_its_clock_kept_running(guest, in_cgroup):
    assert warnings(guest, "run", "--scope=all", "perf", "stat", "-a", *STAT, "-G", "g",
                    *in_cgroup).only("untimed-cgroup", "perfgate stat")


@pytest.mark.needs_module
def test_refused_event_is_not_counted_as_unfiltered(guest):
    session = raw.Profiler(guest).session()
    session.ioctl(raw.SET_SAMPLING, raw.words(0, 1, 0))
    leader = session.profiler.event(-1, cpu=0, period=1)
    session.profiler.event(-1, cpu=0, group=leader)
    with raw.fails_with(errno.EOPNOTSUPP):
        session.add(leader)
    status = json.loads(guest.run("perfgate", "status", "--json").stdout)
    assert [each["unfiltered_events"] for each in status["sessions"]] == [0]

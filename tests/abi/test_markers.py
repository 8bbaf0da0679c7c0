# SPDX-License-Identifier: MIT
"""Markers through the raw ABI: awkward programs, blocks that are abused, and privacy."""

import errno
import signal

import pytest

from tests import raw
from tests.marks import steps
from tests.raw import Counter, Labeller, Profiler, Sampler, Session, Target, fails_with, named

USER = 1000


def paths_of(guest, *argv, start=raw.CLOSED, **options):
    program = raw.held(guest, *argv, **options)
    meter = Labeller(Profiler(guest).session(start=start), program.pid, disabled=1,
                     enable_on_exec=1)
    program.write("\n")
    program.close_stdin()
    program.wait(check=True)
    return spelt(meter)


def spelt(meter):
    return {">".join(path): count for path, count in meter.paths().items()}


@pytest.mark.parametrize("case, paths", [
    ("buffer", {"job 1": 1, "job 2": 2, "job 3": 3}),
    ("untouched", {"first": 1, "untouched": 20, "straddling": 300}),
    ("recursion", {"top>descend>bottom": 5, "top>descend": 100, "top": 3}),
    ("spawn", {"parent": 301, "parent>child": 20}),
    ("unreadable", {"outer>(unreadable)": 1, "outer>(unreadable)>inner": 20, "outer": 300}),
])
def test_awkward_names_give_the_right_paths(guest, case, paths):
    assert paths_of(guest, "names", case) == paths


def test_marker_in_a_signal_handler_nests_in_whatever_it_interrupts(guest):
    paths = paths_of(guest, "names", "signal")
    assert paths.pop("main>after") == 7
    assert set(paths) <= {"main>handler", "main>loop>handler"} and sum(paths.values()) == 300


def test_program_library_and_plug_in_share_one_path(guest):
    assert paths_of(guest, "named_host") == {
        "first>program": 1, "first>program>library": 20, "first>program>library>plug-in": 300,
        "thread": 54, "last": 600}


@pytest.mark.parametrize("scope", ["team", "process"])
def test_memory_that_a_plug_in_or_a_thread_had_is_never_written(guest, scope):
    program = guest.spawn("named_host")
    program.readline()
    counter = Counter(Profiler(guest).session(raw.SCOPES[scope]), program.pid)
    program.close_stdin()
    program.wait(check=True)
    assert counter.total() == 650


@pytest.mark.parametrize("scope", raw.SCOPES)
def test_profiler_that_attaches_later_sees_the_paths_as_they_are(guest, scope):
    target = Target(guest, "push:serving push:b stop m1 pop m20 pop m300", held=False)
    profiler = Profiler(guest)
    labels = Labeller(profiler.session(raw.SCOPES[scope]), target.pid)
    counters = [Counter(profiler.session(raw.SCOPES[scope], regions=regions), target.pid)
                for regions in ("", "b")]
    target.finish()
    assert spelt(labels) == {"serving>b": 1, "serving": 20}
    assert [counter.total() for counter in counters] == [21, 1]


@pytest.mark.parametrize("meter", [Counter, Sampler])
def test_scope_process_is_exact_with_hundreds_of_threads_that_mark(guest, meter):
    program, session = raw.held(guest, "names", "crowd"), Profiler(guest).session(raw.PROCESS)
    meter = meter(session, program.pid)
    program.write("\n")
    program.wait(check=True)
    assert (meter.total(), session.stats().missed) == (20, 0)


def test_threads_that_come_and_go_share_one_block(guest):
    assert guest.run("names", "churn").stdout == "1\n"


def test_names_only_label_where_a_call_has_set_the_gate_or_they_are_ignored(guest):
    target, profiler = Target(guest, "push:a m1 off m20 on m300 pop m400"), Profiler(guest)
    meters = [Labeller(profiler.session(flags=flags), target.pid)
              for flags in (0, raw.IGNORE_NAMES, raw.IGNORE_CALLS)]
    target.finish()
    assert list(map(spelt, meters)) == [{"a": 301, "": 400}, {"a": 300, "": 400}, {"a": 321}]


@pytest.mark.parametrize("case, paths", [
    (["plain"], {"by hand": 1000}), (["unmapped"], {"by hand": 1000}), (["shared"], {"": 1000})],
    ids=["plain", "unmapped", "shared"])
def test_block_that_a_program_fills_itself(guest, case, paths):
    assert paths_of(guest, "bad_block", *case, start=raw.OPEN) == paths


@pytest.mark.kernel_symbols
def test_name_in_the_kernel_is_not_read(guest):
    address = guest.run("grep", "-m1", " [TtDdRr] ", "/proc/kallsyms").stdout.split()[0]
    assert int(address, 16) > 1 << 63
    assert paths_of(guest, "bad_block", "kernel", address) == {"(unreadable)": 1000}


def test_block_full_of_anything_loses_no_sample(guest):
    program, profiler = raw.held(guest, "bad_block", "random"), Profiler(guest)
    session = profiler.session(start=raw.OPEN)
    Labeller(session, program.pid)
    Counter(profiler.session(regions="a"), program.pid)
    program.write("\n")
    program.wait(check=True)
    assert session.stats().samples_kept == 1000


def test_user_learns_no_name_from_before_a_process_became_theirs(guest):
    program = guest.spawn("setpriv", "--clear-groups", "names", "drop", USER)
    program.readline()
    meters = [Labeller(Profiler(guest, user=user).session(), program.pid, exclude_kernel=1)
              for user in (0, USER)]
    program.close_stdin()
    program.wait(check=True)
    assert list(map(spelt, meters)) == [{"secret>own": 5}, {"(hidden)>own": 5}]


def test_markers_can_be_turned_off_for_a_seccomp_policy(guest):
    def status(**env):
        return guest.run("kill_on_prctl", "names", "buffer", env=env, check=False).returncode

    assert (status(), status(PERFGATE_MARKERS="off")) == (-signal.SIGSYS, 0)


@pytest.mark.parametrize("loaded", [True, False], ids=["module", "no module"])
def test_markers_leave_errno_alone(guest, loaded):
    if not loaded:
        guest.unload()
    assert guest.run("names", "errno").stderr == ""


def test_fork_of_a_program_that_marked_under_an_earlier_module_is_reported(guest):
    target = Target(guest, "push:a stop push:b pop pop fork:1 @1 stop push:c m20 pop")
    session = Profiler(guest).session(regions="a")
    Counter(session, target.pid)
    target.advance()
    session.profiler.process.close_stdin()
    session.profiler.process.wait(check=True)
    guest.load()
    target.advance()
    session = Profiler(guest).session(regions="c")
    Counter(session, target.tid)
    target.finish()
    assert session.stats().old_tasks == 1


def test_hook_takes_the_place_of_the_prctl(guest):
    assert guest.run("names", "hook").stdout == "2 at 1\n3 at 0\n"


def test_bad_names_are_refused(guest):
    profiler = Profiler(guest)
    session = Session(profiler)
    for command, argument in [(raw.SELECT_REGION, named("x" * 128)),
                              (raw.SELECT_REGION, named("x", fd=1)),
                              (raw.ADD_FUNCTION, named("x" * 128))]:
        with fails_with(errno.EINVAL):
            session.ioctl(command, argument)
    for number in range(32):
        session.ioctl(raw.SELECT_REGION, named(str(number)))
    with fails_with(errno.ENOSPC):
        session.ioctl(raw.SELECT_REGION, named("one more"))
    with fails_with(errno.EBUSY):
        profiler.session().ioctl(raw.SELECT_REGION, named("late"))
    program = guest.spawn(*steps("say wait push:31 m5 pop push:32 m60 pop"))
    program.readline()
    counter = Counter(session, program.pid)
    program.close_stdin()
    program.wait(check=True)
    assert counter.total() == 5

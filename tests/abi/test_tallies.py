# SPDX-License-Identifier: MIT
"""Sums for each path, through the raw ABI."""

import errno
import signal
import struct

import pytest

from tests import raw
from tests.marks import steps
from tests.raw import Counter, Profiler, Session, Tallier, Target, fails_with, words

USER = 1000


def sums_of(guest, script, **settings):
    target = Target(guest, script)
    meter = Tallier(Profiler(guest).session(**settings), target.pid)
    target.finish()
    return meter.sums()


def test_time_of_a_region_is_its_self_and_the_totals_inside(guest):
    sums = sums_of(guest, "loop:3 push:a push:b push:b m1 pop pop push:c pop pop end")
    assert sums.calls == {("a",): 3, ("a", "b"): 3, ("a", "c"): 3} and not sums.unfinished
    assert sums.total_ns["a",] == sums.self_ns.total()


def test_call_counts_only_if_the_gate_was_open_in_it(guest):
    sums = sums_of(guest, "off push:early m1 pop push:a m2 on m30 off m4 pop on m500 push:b m6 pop "
                          "off push:late pop")
    assert sums.calls == {("a",): 1, ("b",): 1, (): 1}
    assert sums.count == {("a",): 30, ("b",): 6, (): 500}


def test_follower_that_never_leaves_its_cpu_counts_for_each_path_in_turn(guest):
    sums = sums_of(guest, "push:a thread:1 @1 spin m1 @0 loop:50 push:b @1 m20 @0 pop @1 m3 @0 end",
                   start=raw.OPEN)
    assert sums.count == {("a",): 151, ("a", "b"): 1000}


def test_region_from_before_the_session_is_unfinished_and_has_its_followers_counts(guest):
    target = Target(guest, "push:a thread:1 @1 stop m20 @0 push:b m300 pop pop", held=False)
    meter = Tallier(Profiler(guest).session(), target.pid)
    meter.session.watch(target.tid)
    target.finish()
    sums = meter.sums()
    assert sums.count == {("a",): 20, ("a", "b"): 300}
    assert (sums.calls, sums.unfinished) == ({("a",): 1, ("a", "b"): 1}, {("a",): 1})


def test_program_that_is_killed_in_a_region_keeps_its_rows(guest):
    target = Target(guest, "push:a m1 pop push:a push:b m20 stop")
    meter = Tallier(Profiler(guest).session(), target.pid)
    target.advance()
    living = meter.sums()
    target.process.kill(signal.SIGKILL)
    target.process.wait()
    for sums in (living, meter.sums()):
        assert sums.count == {("a",): 1, ("a", "b"): 20}
        assert sums.calls == {("a",): 2, ("a", "b"): 1}
        assert sums.unfinished == {("a",): 1, ("a", "b"): 1}


@pytest.mark.parametrize("moves", ["calls", "names"])
def test_follower_that_slept_through_many_moves_wakes_to_the_last(guest, moves):
    program = guest.spawn("dozer", moves)
    program.readline()
    meter = Counter(Profiler(guest).session(), program.pid)
    program.close_stdin()
    assert program.wait(check=True).stdout.split()[-1] == str(meter.total())


def test_block_full_of_anything_loses_no_count(guest):
    program = raw.held(guest, "bad_block", "random")
    meter = Tallier(Profiler(guest).session(start=raw.OPEN), program.pid)
    program.write("\n")
    program.wait(check=True)
    assert meter.sums().count.total() == meter.total() == 1000


def test_user_learns_no_name_or_call_from_a_setuid_program(guest):
    guest.run("sh", "-c", 'mount -t tmpfs suid /mnt && install -m 4755 "$(command -v steps)" /mnt')
    try:
        program = raw.held(guest, "/mnt/steps", *steps("on push:secret m1 pop off")[1:], user=USER)
        session = Profiler(guest, user=USER).session()
        meter = Tallier(session, program.pid, exclude_kernel=1)
        program.write("\n")
        program.wait(check=True)
        assert not meter.sums().calls
        with fails_with(errno.ENOENT):
            session.ioctl(raw.GET_PATH, raw.PATH.pack(raw.PATH.size, 1, 0, 0, b""))
    finally:
        guest.run("umount", "-l", "/mnt")


@pytest.mark.one_kernel
def test_bad_requests_are_refused(guest):
    profiler = Profiler(guest)
    session = Session(profiler)
    for request in (words(16, 1, 0), words(0, 65, 0), words(0, 1, 1)):
        with fails_with(errno.EINVAL):
            session.ioctl(raw.SET_TALLIES, request)
    for command, size in [(raw.GET_COUNTER, 48), (raw.GET_PATH, raw.PATH.size),
                          (raw.NEXT_ROW, raw.ROW.size)]:
        with fails_with(errno.ENOENT):
            session.ioctl(command, struct.pack("<I", size).ljust(size, b"\0"))
    session.ioctl(raw.SET_TALLIES, words(0, 1, 0))
    with fails_with(errno.EFAULT):
        session.ioctl(raw.NEXT_ROW,
                      struct.pack("<IIQQ", raw.ROW.size, 0, 0, 8).ljust(raw.ROW.size, b"\0"))
    with fails_with(errno.EINVAL):
        profiler.event(0, kind=profiler.pmu(), config=raw.WAITS, period=1,
                       sample_type=raw.SAMPLE_READ, inherit=0)
    late = profiler.session()
    late.watch(Target(guest, "").pid)
    for busy in (session, late):
        with fails_with(errno.EBUSY):
            busy.ioctl(raw.SET_TALLIES, words(0, 1, 0))

# SPDX-License-Identifier: MIT
"""The ioctls of /dev/perfgate: what they accept, and that a refusal changes nothing."""

import errno
import struct

import pytest

from tests import raw
from tests.raw import Profiler, Session, Target, fails_with, words

REGION = "off m500 on m1000 off m700"
NEEDS_32_BITS = pytest.mark.needs("gcc-i686-linux-gnu", "libc6-dev-i386-cross")
BOTH_WIDTHS = ["syscalls", pytest.param("syscalls32", marks=[pytest.mark.x86, NEEDS_32_BITS])]


@pytest.mark.parametrize("program", BOTH_WIDTHS)
def test_descriptor_that_is_opted_in_counts_the_region(guest, program):
    profiler, target = Profiler(guest, program), Target(guest, REGION)
    session = profiler.session()
    weak, plain = session.watch(target.pid), profiler.event(target.pid)
    target.finish()
    assert (profiler.count(weak), profiler.count(plain)) == (1000, 2200)
    stats = session.stats()
    assert (stats.calls, stats.regions, stats.switched_events, stats.missed) == (3, 1, 1, 0)
    assert 0 < stats.open_ns == stats.task_open_ns


@pytest.mark.parametrize("program", BOTH_WIDTHS)
def test_adoption_takes_events_that_are_opened_afterwards(guest, program):
    profiler, target = Profiler(guest, program), Target(guest, REGION)
    earlier = profiler.event(target.pid)
    profiler.session().adopt()
    adopted = profiler.event(target.pid)
    target.finish()
    assert (profiler.count(earlier), profiler.count(adopted)) == (2200, 1000)


@pytest.mark.parametrize("situation", ["no module", "module", "adopting"])
def test_programs_own_events_obey_the_prctl_natively(guest, situation):
    program = Profiler(guest)
    if situation == "no module":
        guest.unload()
    elif situation == "adopting":
        program.session().adopt()
    own = program.event(0)
    for option, marks in [(0, 1), (raw.PR_DISABLE, 2), (raw.PR_ENABLE, 4)]:
        assert not option or program.call("prctl", option, -1, 2, 3, 4) == (0,)
        for _ in range(marks):
            program.call("getppid")
    assert program.count(own) == 1 + 4


def test_adoption_keeps_the_session_until_the_asker_exits(guest):
    profiler, target = Profiler(guest), Target(guest, REGION)
    session = profiler.session()
    session.adopt()
    session.close()
    event = profiler.event(target.pid)
    target.finish()
    assert profiler.count(event) == 1000
    profiler.process.close_stdin()
    profiler.process.wait(check=True)
    assert Session(Profiler(guest)).others() == []


def test_unconfigured_session_starts_open(guest):
    profiler, target = Profiler(guest), Target(guest, "m3 off m50 on m400")
    event = Session(profiler).watch(target.pid)
    target.finish()
    assert profiler.count(event) == 403


def test_info_reports_version_features_and_limits(guest):
    info = Session(Profiler(guest)).info()
    assert (info.size, info.abi_version, info.features & 15) == (72, 1, 15)
    assert (info.max_sessions, info.max_events) == (4096, 1048576)


def test_malformed_ioctls_are_refused_and_change_nothing(guest):
    profiler, target = Profiler(guest), Target(guest, REGION)
    session, event = Session(profiler), profiler.event(target.pid)
    good = {raw.CONFIGURE: (0, raw.THREAD, raw.CLOSED), raw.ADD_EVENT: (0, event, 0),
            raw.REMOVE_EVENT: (0, event, 0), raw.ADOPT: (0,)}
    for command in (0, 0xE8FF, 0xE9FF, 0x4010E901):
        with fails_with(errno.ENOTTY):
            session.ioctl(command, words(0, 0, 0))
    for command in range(raw.GET_INFO, raw.ADD_FUNCTION + 1):
        for argument, code in [(0, errno.EFAULT), (-4096, errno.EFAULT), (words(), errno.EINVAL),
                               (struct.pack("<I", 4097), errno.E2BIG)]:
            with fails_with(code):
                session.ioctl(command, argument)
    for command, values in good.items():
        for argument, code in [(words(*values[:-1]), errno.EINVAL),
                               (words(*values, 1), errno.E2BIG),
                               (words(1 << 30, *values[1:]), errno.EINVAL),
                               (words(*values[:-1], 99), errno.EINVAL)]:
            with fails_with(code):
                session.ioctl(command, argument)
    for config in [(0, 4, 0), (1, raw.TEAM, 0), (64, 0, 0), (32, raw.THREAD, 0),
                   (raw.PROXY_CALLS | raw.IGNORE_TRIGGERS, 0, 0)]:
        with fails_with(errno.EINVAL):
            session.ioctl(raw.CONFIGURE, words(*config))

    stats = session.stats()
    assert (stats.state, stats.scope, stats.start, stats.events) == (0, raw.TEAM, raw.OPEN, 0)
    target.finish()
    assert profiler.count(event) == 2200


def test_longer_struct_from_a_newer_program_works(guest):
    session = Session(Profiler(guest))
    session.ioctl(raw.CONFIGURE, words(0, raw.THREAD, raw.CLOSED, 0, 0))
    assert session.stats().scope == raw.THREAD
    reply = session.ioctl(raw.GET_INFO, struct.pack("<I", 512).ljust(512, b"\xff"))
    known = struct.unpack_from("<I", reply)[0]
    assert raw.INFO.size <= known < 512 and reply[known:] == bytes(512 - known)


def test_each_unfit_descriptor_has_its_own_errno(guest):
    profiler, target = Profiler(guest), Target(guest, REGION)
    session, other = profiler.session(), profiler.session(start=raw.OPEN)
    event = session.watch(target.pid)
    for fd, code in [(-1, errno.EBADF), (999, errno.EBADF), (0, errno.EBADFD),
                     (session.fd, errno.EBADFD), (event, errno.EEXIST),
                     (profiler.call("dup", event)[0], errno.EEXIST),
                     (profiler.event(0), errno.ELOOP),
                     (profiler.event(-1, cpu=0), errno.EOPNOTSUPP)]:
        with fails_with(code):
            session.add(fd)
    with fails_with(errno.EBUSY):
        other.add(event)
    with fails_with(errno.ENOENT):
        other.remove(event)
    with fails_with(errno.EBUSY):
        session.configure(raw.THREAD, raw.OPEN)
    target.finish()
    assert (profiler.count(event), session.stats().events, other.stats().events) == (1000, 1, 0)


def test_limits_are_for_each_user_and_a_group_is_refused_whole(guest):
    guest.load(max_sessions=2, max_events=2)
    profiler, target = Profiler(guest), Target(guest, REGION)
    first, second = profiler.session(), profiler.session()
    with fails_with(errno.EDQUOT):
        Session(profiler)
    Session(Profiler(guest, user=1000))

    first.watch(target.pid)
    leader = profiler.event(target.pid)
    sibling = profiler.event(target.pid, group=leader)
    with fails_with(errno.EDQUOT):
        second.add(leader)
    assert second.stats().events == 0
    second.adopt()
    adopted, too_many = profiler.event(target.pid), profiler.event(target.pid)
    target.finish()
    assert [profiler.count(fd) for fd in (leader, sibling, adopted, too_many)] == [
        2200, 2200, 1000, 2200]
    assert second.stats().ungated_limit == 1
    first.close()
    Session(profiler)


def test_one_user_has_at_most_64_sessions_on_a_task(guest):
    profiler, target = Profiler(guest), Target(guest, REGION, user=1000)
    events = [profiler.session().watch(target.pid) for _ in range(64)]
    with fails_with(errno.EDQUOT):
        profiler.session().watch(target.pid)
    Profiler(guest, user=1000).session().watch(target.pid, exclude_kernel=1)
    target.finish()
    assert set(map(profiler.count, events)) == {1000}


def test_user_sees_only_their_own_sessions(guest):
    profilers = {user: Profiler(guest, user=user) for user in (0, 1000, 1001)}
    for profiler in profilers.values():
        profiler.session()
    seen = {user: [other.uid for other in Session(profiler).others()]
            for user, profiler in profilers.items()}
    assert seen == {0: [0, 1000, 1001], 1000: [1000], 1001: [1001]}


def test_any_process_needs_privilege(guest):
    with fails_with(errno.EPERM):
        Profiler(guest, user=1000).session(raw.ALL, flags=1)

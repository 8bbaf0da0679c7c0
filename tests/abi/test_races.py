# SPDX-License-Identifier: MIT
"""Races, each made to happen by holding one side of it still. See modules/hold.c."""

import re

import pytest

from tests import raw
from tests.raw import Counter, Profiler, Tallier, Target, words

HOLD = "/sys/module/hold/parameters"

pytestmark = pytest.mark.one_kernel


class Racer(Profiler):
    """Has a profiler's descriptors, and makes calls without waiting for them."""

    def __init__(self, profiler):
        self.guest = profiler.guest
        self.process = self.guest.spawn("borrow", profiler.pid, "syscalls")
        self.pid = self.process.pid
        super().call("getppid")

    def call(self, name, *args):
        self.answers = self._answers()
        text = (f"@{arg.hex()}" if isinstance(arg, bytes) else str(arg) for arg in args)
        self.process.write(f"{name} {' '.join(text)}\n")
        return (None,)

    def _answers(self):
        return re.search(r"syscw: (\d+)", self.guest.read(f"/proc/{self.pid}/io"))[1]

    def run_as_far_as_it_can(self):
        assert raw.eventually(lambda: self._answers() != self.answers or
                              "(disk sleep)" in self.guest.read(f"/proc/{self.pid}/status"))

    def result(self):
        result = int(self.process.readline().split()[0])
        assert result >= 0
        return result


class Hold:
    def __init__(self, guest):
        self.guest = guest
        self.released = None

    def at(self, racer, *functions):
        self.guest.run("insmod", self.guest.test_module("hold"), f"pid={racer.pid}",
                       f"functions={','.join(functions)}")
        self.released = 0

    def await_arrival(self):
        assert raw.eventually(lambda: int(self.guest.read(f"{HOLD}/reached")) > self.released)

    def release(self):
        self.released += 1
        self.guest.write(f"{HOLD}/released", str(self.released))


@pytest.fixture
def hold(guest):
    holder = Hold(guest)
    yield holder
    if holder.released is not None and not guest.closed:
        guest.run("rmmod", "hold")


def test_refresh_that_is_under_way_as_its_event_joins_obeys_the_gate(guest, hold):
    profiler, target = Profiler(guest), Target(guest, "m1 on m20 off m300 on m4")
    session = profiler.session()
    event = profiler.event(target.pid, period=1, disabled=1, inherit=0)
    refresher, joiner = Racer(profiler), Racer(profiler)
    hold.at(refresher, "event_function_call")
    refresher.ioctl(event, raw.PERF_REFRESH, 1000)
    hold.await_arrival()
    joiner.ioctl(session.fd, raw.ADD_EVENT, words(0, event, raw.ROLE_WEAK))
    joiner.run_as_far_as_it_can()
    hold.release()
    assert refresher.result() == joiner.result() == 0
    target.finish()
    assert profiler.count(event) == 24


def test_refresh_spends_nothing_behind_a_closed_gate_before_its_event_is_switched(guest, hold):
    profiler, target = Profiler(guest), Target(guest, "m5 stop m5 on m2 off m5 on m20")
    event = profiler.session().watch(target.pid, period=1, disabled=1, inherit=0)
    ring, refresher = profiler.map_ring(event), Racer(profiler)
    hold.at(refresher, "pg_switch_follow_migration")
    refresher.ioctl(event, raw.PERF_REFRESH, 3)
    hold.await_arrival()
    target.advance()
    hold.release()
    refresher.result()
    target.finish()
    assert profiler.samples_in(ring) == 3


@pytest.mark.x86  # arm64 gives a task no breakpoint in the kernel.
@pytest.mark.kernel_symbols
@pytest.mark.parametrize("disabled, order, expected", [
    (0, raw.PERF_DISABLE, 0), (1, raw.PERF_ENABLE, 20), (1, raw.PERF_REFRESH, 7)],
    ids=["disable", "enable", "refresh"])
def test_late_review_of_a_changed_breakpoint_leaves_the_last_word_to_a_later_ioctl(
        guest, hold, disabled, order, expected):
    profiler, target = Profiler(guest), Target(guest, "m1 on m20 off m300")
    address = int(guest.run("grep", "-m1", " __x64_sys_getppid$", "/proc/kallsyms").stdout[:16], 16)
    attributes = {"kind": raw.BREAKPOINT, "config": 0, "bp_type": 4, "config1": address,
                  "config2": 8, "inherit": 0, "period": 1, "sample_type": raw.SAMPLE_READ}
    event = profiler.session().watch(target.pid, **attributes)
    changer = Racer(profiler)
    hold.at(changer, "pg_switch_follow_modify")
    changer.ioctl(event, raw.PERF_MODIFY, profiler.attr(**attributes, disabled=disabled))
    hold.await_arrival()
    profiler.ioctl(event, order, expected if order == raw.PERF_REFRESH else 0)
    hold.release()
    changer.result()
    target.finish()
    assert profiler.count(event) == expected


def test_sibling_whose_leader_has_just_left_does_not_bring_it_back(guest, hold):
    profiler, target = Profiler(guest), Target(guest, "m1 on m20 off m300")
    session = profiler.session()
    leader = session.watch(target.pid, read_format=raw.FORMAT_GROUP)
    remover, opener = Racer(profiler), Racer(profiler)
    hold.at(remover, "pg_group_leave")
    remover.ioctl(session.fd, raw.REMOVE_EVENT, words(0, leader, 0))
    hold.await_arrival()
    opener.event(target.pid, group=leader)
    opener.run_as_far_as_it_can()
    hold.release()
    remover.result()
    opener.result()
    target.finish()
    assert profiler.group_counts(leader) == [321, 321]


@pytest.mark.cpus(1)  # Only threads that take turns on a CPU can have their contexts swapped.
def test_thread_that_is_made_during_a_join_keeps_its_own_counts(guest, hold):
    profiler = Profiler(guest)
    target = Target(guest, "thread:1 @1 @0 stop push:a @1 push:b "
                    "loop:10 @0 m1 @1 m20 end pop @0 pop stop")
    session, joiner = profiler.session(start=raw.OPEN), []

    def join_slowly(event):
        joiner.append(Racer(profiler))
        hold.at(joiner[0], "pg_enrol_join", "pg_switch_attach")
        joiner[0].ioctl(session.fd, raw.ADD_EVENT, words(0, event, raw.ROLE_WEAK))
        return event

    session.add = join_slowly
    tallier = Tallier(session, target.pid)
    for _ in range(2):
        hold.await_arrival()
        target.advance()
        hold.release()
    joiner[0].result()
    target.finish()
    assert tallier.sums().count == {("a",): 10, ("b",): 200}


@pytest.mark.parametrize("meter, scope, start", [
    (Counter, raw.TEAM, raw.CLOSED), (Counter, raw.PROCESS, raw.CLOSED),
    (Counter, raw.ALL, raw.CLOSED), (Tallier, raw.TEAM, raw.OPEN)],
    ids=["team", "process", "all", "rows"])
def test_push_that_is_under_way_at_a_late_attach_is_noticed(guest, meter, scope, start):
    target = guest.spawn("stalled_push")
    target.readline()
    counter = meter(Profiler(guest).session(scope, start), target.pid)
    target.close_stdin()
    target.wait(check=True)
    if meter is Tallier:
        assert counter.sums().count == {("late",): 20, (): 300}
    else:
        assert counter.total() == 20

# SPDX-License-Identifier: MIT
"""A CPU that goes offline ends its CPU-wide events, or hands them to another."""

import pytest

from tests import raw
from tests.raw import Profiler, Target
from tests.standin import CONFIG_ALL_MARKS


@pytest.mark.parametrize("ending", ["region", "session"])
def test_counter_of_an_unplugged_cpu_gains_no_time_for_perf_to_scale_by(guest, ending):
    profiler, target = Profiler(guest), Target(guest, "on off stop on off")
    session = profiler.session(raw.ALL, flags=1)
    event = session.watch(-1, cpu=1, read_format=raw.FORMAT_TIMES)
    target.advance()
    enabled, running = profiler.times(event)
    raw.replug(guest, 1)
    # A CPU's clock for perf runs only while it has an event, such as the NMI watchdog's.
    profiler.event(-1, cpu=1)
    if ending == "session":
        session.close()
    target.finish()
    assert profiler.times(event) == (enabled, running)
    assert running > 0


def test_sibling_of_an_unplugged_cpu_joins_alone_once_its_leader_is_freed(guest):
    profiler = Profiler(guest)
    leader = profiler.event(-1, cpu=1)
    sibling = profiler.event(-1, cpu=1, group=leader)
    raw.replug(guest, 1)
    profiler.close(leader)
    # Unloading waits for RCU's callbacks, one of which frees the leader.
    guest.load()
    session = profiler.session(raw.ALL)
    session.add(sibling)
    assert session.stats().events == 1


def watch_uncore(session, standin):
    return session.watch(-1, cpu=1, kind=standin.uncore(), config=CONFIG_ALL_MARKS)


def test_counter_that_moves_to_another_cpu_is_reported_and_stopped_again(guest, standin):
    profiler, target = Profiler(guest), Target(guest, "on m1 off m20 stop m300 on m4000 off m5")
    session = profiler.session(raw.ALL, flags=1)
    event = watch_uncore(session, standin)
    target.advance()
    raw.replug(guest, 1)
    assert session.stats().missed == 1
    target.finish()
    assert (profiler.count(event), session.stats().missed) == (4001, 1)


def test_counter_that_moves_inside_a_region_loses_nothing_and_still_closes(guest, standin):
    profiler, target = Profiler(guest), Target(guest, "m1 on m20 stop m300 off m4000")
    event = watch_uncore(profiler.session(raw.ALL, flags=1), standin)
    target.advance()
    raw.replug(guest, 1)
    target.finish()
    assert profiler.count(event) == 320


def test_move_is_reported_though_the_counter_leaves_its_session_at_once(guest, standin):
    session = Profiler(guest).session(raw.ALL)
    event = watch_uncore(session, standin)
    raw.replug(guest, 1)
    session.remove(event)
    assert session.stats().missed == 1

# SPDX-License-Identifier: MIT
"""Spans through the raw ABI: who hears them, their times and records, their abuse, and privacy."""

import errno
import struct

import pytest

from tests import raw
from tests.raw import Counter, Labeller, Profiler, Tallier, Target, fails_with, words

USER = 1000
END = 2
PRCTLS = "syscalls:sys_enter_prctl"
UP_TO_MISUSED = struct.Struct("<712xQ")


class Recorder(Tallier):
    """Keeps rows, and has timed labels for marks and for the ends of calls."""

    def __init__(self, session, pid, **options):
        self.session, self.profiler = session, session.profiler
        session.ioctl(raw.SET_TALLIES, words(raw.RECORDS, 0, 0))
        self.rings = Labeller(session, pid, **options).rings
        for cpu in range(self.profiler.guest.cpus):
            self.rings.append(self.profiler.map_ring(session.watch(
                pid, cpu=cpu, kind=self.profiler.pmu(), config=raw.CALLS, period=1,
                sample_type=raw.SAMPLE_RAW, **options)))

    def labels(self):
        return [label for ring in self.rings for label in self.profiler.labels_in(ring)]

    def ends(self):
        return [label for label in self.labels() if label.kind == END]


def test_span_makes_system_calls_only_while_a_session_has_a_use_for_its_path(guest):
    def prctls_of_a_span():
        before = profiler.count(prctls)
        target.advance()
        return profiler.count(prctls) - before

    target = Target(guest, "push:first pop " + "stop begin:0:a enter:0 m1 leave:0 done:0 " * 6
                    + "stop", held=False)
    profiler, made = Profiler(guest), []
    prctls = profiler.event(target.pid, config=PRCTLS)
    for meter, pid in [(raw.Sampler, target.pid), (Labeller, target.pid), (Labeller, -1)]:
        session = profiler.session()
        attached = meter(session, pid)
        made.append(prctls_of_a_span())
        assert meter is raw.Sampler or attached.paths() == {("a",): 1}
        session.close()
        made.append(prctls_of_a_span())
    assert made == [0, 0, 2, 0, 2, 0]
    assert raw.Session(profiler).info().features & raw.FEATURE_SPANS


def test_span_from_before_the_session_is_unfinished_and_has_only_its_name(guest):
    target = Target(guest, "begin:0:a push:top begin:1:b pop enter:0 stop m1 leave:0 "
                           "enter:1 m20 push:c m300 pop leave:1 done:0 done:1", held=False)
    rows = Tallier(Profiler(guest).session(), target.pid)
    labels = Labeller(Profiler(guest).session(), target.pid)
    target.finish()
    sums, unknown = rows.sums(), ("(unknown)", "b")
    assert sums.count == labels.paths() == {("a",): 1, unknown: 20, (*unknown, "c"): 300}
    assert sums.unfinished == sums.spans == {("a",): 1, unknown: 1}


@pytest.mark.one_kernel
def test_span_lasts_as_long_as_its_self_its_inner_calls_and_its_suspension(guest):
    target = Target(guest, "begin:0:a push:loop loop:3 enter:0 push:b pop leave:0 end pop "
                           "thread:1 @1 enter:0 leave:0 done:0")
    meter = Tallier(Profiler(guest).session(), target.pid)
    target.finish()
    sums = meter.sums()
    assert sums.calls == {("a",): 1, ("a", "b"): 3, ("loop",): 1} and not sums.open_spans
    assert sums.total_ns["a",] == (sums.self_ns["a",] + sums.total_ns["a", "b"]
                                   + sums.suspended_ns["a",])
    assert sums.self_ns["loop",] + sums.total_ns["a", "b"] < sums.total_ns["loop",]


@pytest.mark.one_kernel
def test_time_stops_for_a_thread_that_outlasts_its_span_and_for_a_process_that_is_gone(guest):
    target = Target(guest, "begin:0:a begin:1:open thread:1 @1 enter:0 @0 done:0 stop "
                           "@1 m5 leave:0 @0 stop")
    meter = Tallier(Profiler(guest).session(), target.pid)
    target.advance()
    ended = meter.sums()
    target.advance()
    left = meter.sums()
    target.finish()
    assert 0 < ended.self_ns["a",] == left.self_ns["a",] < left.total_ns["a",]
    assert (ended.blocked_ns["a",], left.count) == (left.blocked_ns["a",], {("a",): 5})
    assert left.open_spans == meter.sums().open_spans == {("open",): 1}
    assert ended.open_ns["open",] < left.open_ns["open",]
    assert left.open_ns["open",] < meter.sums().open_ns["open",] == meter.sums().open_ns["open",]


@pytest.mark.one_kernel
def test_sample_in_a_span_brings_records_of_it_and_of_the_calls_around_it(guest):
    """Five longer calls of each path come first, so that these need not be among the worst."""
    nest = "push:top begin:0:a enter:0 begin:1:b leave:0 {} done:1 done:0 pop "
    target = Target(guest, f"thread:1 loop:5 {nest.format('burn:20')} end "
                           + nest.format("@1 enter:1 m1 leave:1 @0"))
    meter = Recorder(Profiler(guest).session(), target.pid)
    target.finish()
    (sample,) = (label for label in meter.labels() if label.kind != END)
    ends = {label.span.id: label for label in meter.ends() if label.span}
    inner, outer = ends[sample.span.id], ends[sample.span.outer_id]
    assert (sample.path, inner.path, outer.path) == (("top", "a", "b"),) * 2 + (("top", "a"),)
    assert (sample.span.has_ended, inner.span.has_ended, inner.span.outer_levels) == (0, 1, 2)
    assert outer.span.origin_tid == target.pid != sample.tid
    assert [label.path for label in meter.ends() if not label.span
            and 0 <= outer.span.origin_ns - label.start_ns <= label.duration_ns] == [("top",)]


def test_abused_spans_harm_no_other_row_and_lose_no_sample(guest):
    program, profiler = raw.held(guest, "bad_spans"), Profiler(guest)
    rows = Tallier(profiler.session(start=raw.OPEN), program.pid)
    records = Recorder(profiler.session(start=raw.OPEN), program.pid)
    Counter(profiler.session(regions=["bad"]), program.pid)
    program.write("\n")
    program.wait(check=True)
    sums, stats = rows.sums(), records.session.stats()
    assert (sums.calls["good",], sums.count["good",], sums.count.total()) == (300, 300, 600)
    assert (stats.samples_kept, stats.missed) == (600, 0)
    assert sums.spans["bad",] > 20 and sums.count["(unreadable)",] > 20
    request = struct.pack("<I", UP_TO_MISUSED.size).ljust(UP_TO_MISUSED.size, b"\0")
    assert UP_TO_MISUSED.unpack(rows.session.ioctl(raw.GET_STATS, request))[0] > 20


def test_user_learns_no_note_from_a_process_that_they_could_not_profile(guest):
    call = "begin:0:{0} note:0:{0}-note enter:0 burn:2 leave:0 done:0 "
    target = Target(guest, call.format("open") + "undumpable " + call.format("shut") + "stop",
                    user=USER)
    meters = [Recorder(Profiler(guest, user=user).session(), target.pid, exclude_kernel=1)
              for user in (0, USER)]
    target.advance()
    with fails_with(errno.EACCES):
        meters[1].profiler.event(target.pid, exclude_kernel=1)
    target.finish()
    assert [sorted(label.note for label in meter.ends()) for meter in meters] == [
        ["open-note", "shut-note"], ["open-note"]]
    assert set(meters[1].sums().calls) == {("open",)}


@pytest.mark.one_kernel
def test_span_gets_no_name_from_before_its_process_changed_its_user(guest):
    target = Target(guest, f"push:secret become:{USER} exec stop push:own m1 begin:0:a enter:0 m20",
                    held=False)
    meter = Labeller(Profiler(guest).session(), target.pid)
    target.finish()
    assert meter.paths() == {("secret", "own"): 1, ("(hidden)", "own", "a"): 20}


@pytest.mark.cpus(2)
def test_exec_beside_a_thread_that_keeps_entering_a_span_leaves_a_whole_path(guest):
    name = "longer-than-the-stand-in"
    for _ in range(4):
        target = Target(guest, f"push:{name} exec begin:0:a thread:1 flicker:0 @1 exec stop m1",
                        held=False)
        meter = Labeller(Profiler(guest).session(raw.TEAM, raw.OPEN), target.pid)
        target.finish()
        (path,) = meter.paths()
        assert path in [(name,), ("a",), (name, "(unreadable)"), ("a", "(unreadable)"),
                        ("(unreadable)",)]

# SPDX-License-Identifier: MIT
"""Groups like Intel's topdown metrics, whose members share a register that each read resets."""

import errno
import struct

import pytest

from tests import raw
from tests.raw import Profiler, Target, words
from tests.standin import CONFIG_MARKS, TYPE_RAW

CONFIG_METRIC = 0x11
FIRST_COUNTS = struct.Struct("<" + "Q16x" * 4)
COUNTERS_FROM_END = 64 * 24 + 40


def counts_of_rows(session):
    rows, cursor = [], 0
    with raw.fails_with(errno.ENOENT):
        while True:
            request = struct.pack("<IIQ", raw.ROW.size, 0, cursor).ljust(raw.ROW.size, b"\0")
            row = session.ioctl(raw.NEXT_ROW, request)
            cursor = raw.unpack(raw.ROW, raw.ROW_FIELDS, row).cursor
            rows.append(FIRST_COUNTS.unpack_from(row, raw.ROW.size - COUNTERS_FROM_END))
    return sorted(filter(any, rows))


@pytest.mark.x86
@pytest.mark.one_kernel
def test_boundary_reads_a_topdown_group_once_however_many_metrics_it_has(guest, standin):
    def resets():
        return int(guest.read("/sys/module/standin_core/parameters/resets"))

    standin.core()
    profiler = Profiler(guest)
    target = Target(guest, "push:a push:b pop stop m1 push:b m20 pop m300 stop")
    session = profiler.session()
    session.ioctl(raw.SET_TALLIES, words(0, 4, 0))
    slots = profiler.event(target.pid, kind=TYPE_RAW, config=CONFIG_MARKS, config1=4)
    for weight in (3, 2, 1):
        profiler.event(target.pid, group=slots, kind=TYPE_RAW, config=CONFIG_METRIC, config1=weight)
    session.add(slots)
    target.advance()
    before = resets()
    target.advance()
    assert resets() - before == 2
    target.finish()
    assert counts_of_rows(session) == [(80, 60, 40, 20), (1204, 903, 602, 301)]

# SPDX-License-Identifier: MIT
"""What a wait costs when it is recorded, and what its waker adds."""

from tests.bench.rows import Row


def turn(mode, work_us=0):
    return ("bench_waits", mode, work_us)


def rows():
    plain = "a wait and its wakeup, no module"
    yield Row(plain, turn("unwatched"), module=False)
    yield Row("a wait and its wakeup, module loaded", turn("unwatched"), plain)
    yield Row("a wait and its wakeup, beside a session with durations", turn("bystander"), plain)
    for name, work_us in [("a recorded wait", 0), ("a recorded wait of 0.2 ms", 200)]:
        yield Row(name, turn("waits", work_us), plain)
        yield Row(f"{name}, with its waker" + "'s stack" * bool(work_us), turn("wakers", work_us),
                  name)


ROWS = list(rows())

# SPDX-License-Identifier: MIT
"""What a wait costs when it is recorded, and what its waker adds."""

from tests.bench.rows import Row


def turn(mode, work_us=0, *user):
    return ("bench_waits", mode, work_us, *user)


def rows():
    plain = "a wait and its wakeup, no module"
    yield Row(plain, turn("unwatched"), module=False)
    yield Row("a wait and its wakeup, module loaded", turn("unwatched"), plain)
    yield Row("a wait and its wakeup, beside a session with durations", turn("bystander"), plain)
    for name, *argv in [("a recorded wait", 0), ("a recorded wait of 0.2 ms", 200),
                        ("a recorded wait, user stacks only", 0, "u"),
                        ("a recorded wait of 0.2 ms, user stacks only", 200, "u")]:
        yield Row(name, turn("waits", *argv), plain)
        yield Row(f"{name}, with its waker", turn("wakers", *argv), name)


ROWS = list(rows())

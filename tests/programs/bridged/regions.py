# SPDX-License-Identifier: MIT
"""Uses the Python package in the way that its argument names. Marks are those of work.h."""

import ctypes
import sys

import perfgate
from marks import make_marks
from perfgate import region


@region("deep")
def recurse(depth):
    if depth:
        recurse(depth - 1)
    make_marks(1)


@region("lines")
def lines():
    with region("line"):
        make_marks(1)
        yield
        make_marks(2)


def nest():
    import threading

    def in_thread():
        with region("thread"):
            make_marks(7)

    make_marks(1000)
    for number in range(2):
        with region("request"):
            make_marks(1)
            with region(f"größe {number}"):
                make_marks(10)
            recurse(99)
    try:
        with region("fails"):
            make_marks(5)
            raise KeyError
    except KeyError:
        make_marks(1000)
    for _ in lines():
        make_marks(1000)
    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()


def tasks():
    import asyncio

    async def work(marks):
        with region("step"):
            make_marks(marks)
            await asyncio.sleep(0)
            make_marks(marks)

    async def bystander():
        make_marks(1000)

    async def main():
        await asyncio.gather(region("a")(work)(1), region("b")(work)(10), bystander())

    asyncio.run(main())


def gate():
    make_marks(1)
    perfgate.open()
    make_marks(10)
    perfgate.close()
    make_marks(100)


def mixed():
    import nvtx

    with region("python"):
        make_marks(1)
        with nvtx.annotate("nvtx", domain="library"):
            make_marks(2)
            ctypes.CDLL(sys.argv[2]).in_region(b"c", ctypes.c_long(4), None)
    make_marks(1000)


def time():
    """Prints the nanoseconds of a `with` on the argument, which is an expression."""
    import contextlib
    import statistics
    import timeit

    names = {"contextlib": contextlib, "perfgate": perfgate, "kept": region("parse"),
             "kept_null": contextlib.nullcontext()}
    times = timeit.repeat(f"with {sys.argv[2]}: pass", globals=names, repeat=31, number=200)
    print(statistics.median(times) / 200 * 1e9)


globals()[sys.argv[1]]()

# SPDX-License-Identifier: MIT
"""Prints the nanoseconds that a region adds to the operation that the argument names."""

import sys
import time
import types

from perfgate import region

COUNT, REPEATS = 100, 31
kept = region("work")


def timed(function):
    def once():
        start = time.perf_counter_ns()
        function()
        return time.perf_counter_ns() - start

    return min(once() for _ in range(REPEATS)) / COUNT


@types.coroutine
def pause():
    yield


async def forever():
    while True:
        await pause()


def block():
    def blocks():
        for _ in range(COUNT):
            with kept:
                pass

    return timed(blocks)


def step():
    def steps(coroutine):
        def run():
            for _ in range(COUNT):
                coroutine.send(None)

        return timed(run)

    return steps(kept(forever)()) - steps(forever())


def task_step():
    """The loop is not hooked until the first region."""
    import asyncio

    async def steps():
        times = []
        for _ in range(REPEATS):
            start = time.perf_counter_ns()
            for _ in range(COUNT):
                await pause()
            times.append(time.perf_counter_ns() - start)
        return min(times) / COUNT

    bare = asyncio.run(steps())
    return asyncio.run(kept(steps)()) - bare


def call():
    async def nothing():
        pass

    def calls(function):
        async def caller():
            for _ in range(COUNT):
                await function()

        return timed(lambda: list(caller().__await__()))

    return calls(kept(nothing)) - calls(nothing)


print(globals()[sys.argv[1]]())

# SPDX-License-Identifier: MIT
"""Uses the Python package with the part of the runtime that its argument names."""

import sys

from perfgate import region


def event_loop():
    import asyncio

    async def nothing():
        await asyncio.sleep(0)

    async def awaits():
        with region("awaits"):
            await nothing()

    with region("serve"):
        asyncio.run(nothing())
        asyncio.run(region("task")(nothing)())
    asyncio.run(awaits())


def threads():
    """They share regions, and hand each other generators that are suspended inside regions."""
    import queue
    import threading

    shared, handed, start = region("shared"), queue.SimpleQueue(), threading.Barrier(4)

    @region("steps")
    def steps(number):
        with region(f"größe {number % 2}"):
            yield

    def work():
        start.wait()
        for number in range(250):
            with shared:
                generator = steps(number)
                next(generator)
                handed.put(generator)
                list(handed.get())

    references = sys.getrefcount(shared)
    workers = [threading.Thread(target=work) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert sys.getrefcount(shared) == references
    print(getattr(sys, "_is_gil_enabled", lambda: True)())


def in_interpreter(code):
    if sys.version_info >= (3, 13):
        import _interpreters as interpreters
    else:
        import _xxsubinterpreters as interpreters

    interpreter = interpreters.create()
    failure = interpreters.run_string(interpreter, f"from perfgate import *\n{code}")
    interpreters.destroy(interpreter)
    assert not failure, failure


OWN_WARNING = """
import warnings
with region("inner"), warnings.catch_warnings(record=True) as caught:
    region("stray").__exit__()
assert [warning.category for warning in caught] == [RegionWarning]
"""


def interpreters():
    with region("outer"):
        in_interpreter(OWN_WARNING)
        in_interpreter(OWN_WARNING)


def left_open():
    """The region of an interpreter that is gone must not become an object of this one."""
    @region("own")
    def own():
        yield in_interpreter("region('foreign').__enter__()")

    list(own())


globals()[sys.argv[1]]()

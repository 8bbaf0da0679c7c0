# SPDX-License-Identifier: MIT
"""Suspends regions in the ways that the arguments name. Work for no region makes 100 marks."""

import asyncio
import concurrent.futures
import contextlib
import functools
import gc
import inspect
import multiprocessing
import os
import sys
import threading
import time

import perfgate
from marks import make_marks
from perfgate import region

run = asyncio.run


async def bystander():
    for _ in range(3):
        make_marks(100)
        await asyncio.sleep(0)


async def around_a_pause(marks):
    make_marks(marks)
    await asyncio.sleep(0)
    make_marks(marks)


def together(*coroutines):
    async def main():
        return await asyncio.gather(*coroutines, bystander())

    return run(main())


def blocks():
    shared = region("shared")

    async def work(name, marks):
        with region(name):
            await around_a_pause(marks)
            with shared:
                await around_a_pause(2 * marks)
        make_marks(100)

    together(work("a", 1), work("b", 5), work("a", 1))
    assert sys.getprofile() is None


def coroutines():
    @region("deep")
    async def recurse(depth):
        with region("deep"):
            await (recurse(depth - 1) if depth else around_a_pause(1))

    @region("plain")
    def plain():
        make_marks(1)

    @region("decorated")
    async def work(marks):
        with region("block"):
            await around_a_pause(marks)
            plain()
        await recurse(80)
        return marks

    assert inspect.iscoroutinefunction(work) and work.__name__ == "work"
    assert together(work(1), work(2)) == [1, 2, None]


def tasks():
    async def late(release):
        await release.wait()
        make_marks(100)

    @region("child")
    async def child():
        await around_a_pause(4)
        time.sleep(0.02)

    @region("parent")
    async def parent(release):
        await asyncio.create_task(around_a_pause(1))
        await asyncio.gather(around_a_pause(2), child())
        await asyncio.to_thread(make_marks, 8)
        await asyncio.get_running_loop().run_in_executor(None, region("job")(make_marks), 16)
        return asyncio.create_task(late(release))

    async def main():
        release = asyncio.Event()
        task = await parent(release)
        release.set()
        await task

    together(main())


def eager():
    async def child():
        with region("eager"):
            await around_a_pause(1)

    async def main():
        if sys.version_info >= (3, 12):
            asyncio.get_running_loop().set_task_factory(asyncio.eager_task_factory)
        with region("starter"):
            task = asyncio.create_task(child())
            make_marks(5)
            await task

    together(main())


def pools():
    release = threading.Event()
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        with region("submits"):
            pool.submit(release.wait)
            pool.submit(make_marks, count=3)
            carried = perfgate.carry(make_marks)
        with region("unrelated"):
            release.set()
            thread = threading.Thread(target=carried, args=(4,))
            thread.start()
            thread.join()
        pool.submit(make_marks, 100)


def generators():
    def inner():
        with region("inner"):
            make_marks(1)
            yield
            make_marks(1)

    def bare():
        with region("bare"):
            for _ in inner():
                make_marks(5)
                try:
                    yield
                except KeyError:
                    make_marks(10)
                    yield
        with region("no yield"):
            assert sys.getprofile() is None

    @region("echo")
    def echo():
        with region("waits"):
            make_marks((yield))
        return "done"

    generator = bare()
    next(generator)
    make_marks(100)
    assert sys.getprofile() is None
    generator.throw(KeyError())
    make_marks(100)
    list(generator)
    assert inspect.isgeneratorfunction(echo)
    generator = echo()
    next(generator)
    make_marks(100)
    try:
        generator.send(3)
    except StopIteration as stop:
        assert stop.value == "done"


def async_generators():
    closed = []

    async def items():
        try:
            for number in range(2):
                await asyncio.create_task(around_a_pause(1))
                assert (yield number) is None
        finally:
            await around_a_pause(5)
            closed.append(True)

    async def bare():
        with region("bare stream"):
            for _ in range(2):
                await around_a_pause(1)
                yield

    decorated = region("stream")(items)
    assert inspect.isasyncgenfunction(decorated)

    async def consume(generator):
        with region("consumer"):
            async for _ in generator:
                await asyncio.create_task(around_a_pause(10))

    async def leave_to_the_loop():
        generator = region("left")(items)()
        await generator.__anext__()
        return generator

    together(consume(decorated()), consume(bare()), leave_to_the_loop())
    assert closed == [True, True]


def managers():
    @contextlib.contextmanager
    def manager():
        with region("manager"):
            yield

    @contextlib.asynccontextmanager
    async def async_manager():
        with region("async manager"):
            yield

    class Wrapper:
        wrapped = region("wrapped")

        def __enter__(self):
            self.wrapped.__enter__()

        def __exit__(self, *error):
            self.wrapped.__exit__(*error)

    async def work():
        with manager():
            await around_a_pause(1)
        async with async_manager():
            await around_a_pause(2)
        with Wrapper():
            await around_a_pause(3)
        with contextlib.ExitStack() as stack:
            stack.enter_context(region("stacked"))
            await around_a_pause(4)

    with manager():
        make_marks(10)
    together(work(), work())


def decorators():
    def logged(function):
        @functools.wraps(function)
        def wrapper(*args):
            make_marks(1)
            return function(*args)
        return wrapper

    def careless(function):
        return lambda *args: function(*args)

    def generator():
        yield make_marks(2)
        make_marks(2)

    async def stream():
        yield await around_a_pause(2)

    async def use_streams():
        async for _ in region("over stream")(logged(stream))():
            make_marks(100)
        async with region("over async manager")(contextlib.asynccontextmanager(stream))():
            make_marks(100)
        task = asyncio.create_task(region("never started")(logged(around_a_pause))(100))
        task.cancel()

    together(region("over coroutine")(logged(around_a_pause))(2),
             region("over careless")(careless(around_a_pause))(2), use_streams())
    for _ in region("over generator")(logged(generator))():
        make_marks(100)
    with region("over manager")(contextlib.contextmanager(generator))():
        make_marks(100)
    region("over runner")(lambda: list(generator()))()


def failures():
    async def hangs(name):
        with region(name):
            try:
                await asyncio.Event().wait()
            finally:
                make_marks(1)

    @region("raises")
    async def raises():
        await around_a_pause(1)
        raise KeyError

    async def main():
        doomed = [asyncio.create_task(each) for each in (
            hangs("cancelled"), region("also cancelled")(hangs)("block"), raises())]
        await bystander()
        for task in doomed:
            task.cancel()
        errors = await asyncio.gather(*doomed, return_exceptions=True)
        assert list(map(type, errors)) == [asyncio.CancelledError] * 2 + [KeyError]

    run(main())
    make_marks(100)


def abandoned():
    shared = region("abandoned")

    def bare(cycle):
        with shared:
            make_marks(1)
            yield

    async def waits(cycle):
        with shared:
            await asyncio.Event().wait()

    async def main():
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)
        asyncio.create_task(waits(None))
        await asyncio.sleep(0)
        with shared:
            gc.collect()
            await around_a_pause(5)

    for function in (bare, region("dropped")(bare)):
        next(function(None))
        cycle = []
        cycle.append(function(cycle))
        next(cycle[0])
    del cycle
    make_marks(100)
    gc.collect()
    run(main())
    gc.collect()
    assert sys.getprofile() is None


def elsewhere():
    """A generator ends on another thread, and a coroutine runs with no event loop."""
    def bare():
        with region("handed over"):
            make_marks(1)
            yield
            make_marks(1)

    async def by_hand():
        with region("by hand"):
            await around_a_pause(1)

    generator, coroutine = bare(), by_hand()
    next(generator)
    coroutine.send(None)
    make_marks(100)
    thread = threading.Thread(target=list, args=(generator,))
    thread.start()
    thread.join()
    with contextlib.suppress(StopIteration):
        coroutine.send(None)
    assert sys.getprofile() is None


def recursion():
    """It would overflow the C stack if each call took some."""
    def bare():
        with region("around recursion"):
            for _ in range(3):
                yield make_marks(1)

    def recurse(depth):
        return depth and recurse(depth - 1)

    limit = sys.getrecursionlimit()
    for _ in bare():
        sys.setrecursionlimit(200_000)
        recurse(100_000 if sys.version_info >= (3, 11) else 100)
        make_marks(100)
    sys.setrecursionlimit(limit)


def fork():
    @region("forks")
    def steps():
        yield
        yield os.fork()

    child = list(steps())[1]
    if not child:
        make_marks(100)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


def process_pool():
    """Its worker is forked in the first region, and works during the second."""
    async def main(pool):
        for name, marks in [("forks the pool", 0), ("uses the pool", 100)]:
            with region(name):
                await asyncio.get_running_loop().run_in_executor(pool, make_marks, marks)
            await asyncio.sleep(0.1)

    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        run(main(pool))


def uvloop():
    import uvloop

    uvloop.install()


def greenlets():
    import gevent
    import greenlet

    @region("lines")
    def lines():
        gevent.sleep(0)
        yield make_marks(1)

    def work(name, marks):
        with region(name):
            make_marks(marks)
            gevent.sleep(0)
            list(lines())
            make_marks(marks)
        make_marks(100)

    def hangs():
        with region("killed"):
            gevent.sleep(100)

    async def shares_context():
        with region("query"):
            child = greenlet.greenlet(make_marks)
            child.gr_context = greenlet.getcurrent().gr_context
            child.switch(7)

    doomed = gevent.spawn(hangs)
    with region("main"):
        gevent.joinall([gevent.spawn(work, "g", 1), gevent.spawn(work, "h", 5),
                        gevent.spawn(perfgate.carry(make_marks), 3)])
    doomed.kill()
    run(shares_context())


def other_profiler():
    def bare():
        with region("left out"):
            yield make_marks(1)

    sys.setprofile(lambda *_: None)
    with region("consumer"):
        list(bare())


def untouched():
    assert inspect.isfunction(asyncio.Handle._run)
    assert not hasattr(concurrent.futures.ThreadPoolExecutor.submit, "__wrapped__")


for way in sys.argv[1:]:
    globals()[way]()

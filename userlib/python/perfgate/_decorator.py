# SPDX-License-Identifier: MIT
"""Wraps a function in one of its own kind, so that inspect and frameworks see no difference."""

import contextlib
import functools
import sys
import types
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any

from ._markers import Region, Steps

# As in enum steps_kind.
GENERATOR, COROUTINE, ASYNC_GENERATOR = range(3)

_ITERABLE_COROUTINE = 0x100
# Types are compared, since isinstance() would evaluate a lazy proxy.
_COROUTINE, _FUNCTION = types.CoroutineType, types.FunctionType
_MANAGER: type = getattr(contextlib, "_GeneratorContextManagerBase")


async def _await(awaitable: Any) -> Any:
    return await awaitable


def _yield_from(steps: Steps) -> Generator[Any, Any, Any]:
    return (yield from steps)


@types.coroutine
def _yield_from_awaitably(steps: Steps) -> Generator[Any, Any, Any]:
    return (yield from steps)


def _first_step(generator: Any) -> Any:
    """The event loop must close only the wrapper: it would close both at once, which fails."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(None, lambda generator: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)


def _async_generator(begin: Callable[[], Steps], function: Callable[..., Any]) -> Any:
    async def wrapper(*args: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        generator = function(*args, **keywords)
        step, steps = _first_step(generator), begin()
        try:
            while True:
                try:
                    # In a list, so that the wrapper need not keep the item while it is suspended.
                    item = [await steps.over(step, ASYNC_GENERATOR)]
                except StopAsyncIteration:
                    return
                try:
                    step = generator.asend((yield item.pop()))
                except BaseException as error:
                    step = generator.athrow(error)
        finally:
            del step
            steps.end()

    return wrapper


def _go_on(steps: Steps, result: Any) -> Any:
    """Keeps the call open for a result whose work is yet to come."""
    wrapper: Any
    if isinstance(result, types.CoroutineType):
        wrapper = _await(steps.over(result, COROUTINE))
    elif isinstance(result, types.GeneratorType):
        wrapper = (_yield_from_awaitably(steps.over(result, COROUTINE))
                   if result.gi_code.co_flags & _ITERABLE_COROUTINE else
                   _yield_from(steps.over(result, GENERATOR)))
    elif isinstance(result, types.AsyncGeneratorType):
        wrapper = _async_generator(lambda: steps, lambda: result)()
    else:
        steps.end()
        return result
    wrapper.__name__, wrapper.__qualname__ = result.__name__, result.__qualname__
    return wrapper


def _call_in_steps(region: Region, function: Callable[..., Any], args: Any, keywords: Any) -> Any:
    steps = region._begin()
    try:
        result = steps.call(function, *args, **keywords)
    except BaseException:
        steps.end()
        raise
    if not isinstance(result, _MANAGER) or not hasattr(result, "func"):
        return _go_on(steps, result)
    manager: Any = result
    manager.gen = _go_on(steps, manager.gen)
    # As a decorator, a manager makes a new generator for each use.
    manager.func = decorate(region, manager.func)
    return manager


def _hides_steps(function: Any, depth: int = 8) -> bool:
    """Whether a generator or a coroutine function is beneath other decorators."""
    import inspect

    if (inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function)
            or inspect.isasyncgenfunction(function)):
        return True
    if isinstance(function, functools.partial):
        inner = [function.func]
    elif hasattr(function, "__wrapped__"):
        inner = [function.__wrapped__]
    elif inspect.isfunction(function):
        inner = []
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):
                if type(cell.cell_contents) is _FUNCTION:
                    inner.append(cell.cell_contents)
        depth = min(depth, 3)
    else:
        inner = [each for each in [type(function).__call__] if inspect.isfunction(each)]
    return depth > 0 and any(_hides_steps(each, depth - 1) for each in inner)


def _plain(region: Region, function: Callable[..., Any]) -> Any:
    has_steps = _hides_steps(function)

    def wrapper(*args: Any, **keywords: Any) -> Any:
        nonlocal has_steps
        if has_steps:
            return _call_in_steps(region, function, args, keywords)
        with region:
            result = function(*args, **keywords)
        if type(result) is not _COROUTINE:
            return result
        # Nothing gave it away, so this first use counts twice.
        has_steps = True
        return _go_on(region._begin(), result)

    return wrapper


def decorate(region: Region, function: Callable[..., Any]) -> Any:
    # It takes longer to import than all the rest.
    import inspect

    def generator(*args: Any, **keywords: Any) -> Any:
        return (yield from region._begin().over(function(*args, **keywords), kind))

    async def coroutine(*args: Any, **keywords: Any) -> Any:
        target = function(*args, **keywords)
        if type(target) is not _COROUTINE:
            target = _await(target)
        return await region._begin().over(target, COROUTINE)

    if inspect.isclass(function) or not callable(function):
        raise TypeError(f"perfgate.region decorates functions, and {function!r} is none. "
                        "On a method, put it below @classmethod or @property")
    wrapper: Any
    if inspect.iscoroutinefunction(function):
        wrapper = coroutine
    elif inspect.isasyncgenfunction(function):
        wrapper = _async_generator(region._begin, function)
    elif inspect.isgeneratorfunction(function):
        flags = getattr(function, "__code__", generator.__code__).co_flags
        kind = COROUTINE if flags & _ITERABLE_COROUTINE else GENERATOR
        wrapper = types.coroutine(generator) if kind == COROUTINE else generator
    else:
        wrapper = _plain(region, function)
    return functools.wraps(function)(wrapper)

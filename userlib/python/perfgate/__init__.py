# SPDX-License-Identifier: MIT
"""Marks the parts of a program for perfgate. All of it is harmless with no profiler or module.

    with perfgate.region("parse"):
        ...

    @perfgate.region("request")
    async def answer(request): ...
"""

import functools
import types
from collections.abc import Callable, Generator
from typing import Any, TypeVar, cast

from . import _markers
from ._markers import RegionWarning, close, open

__all__ = ["RegionWarning", "close", "open", "region"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _in_steps(outermost: _markers.Region, steps: Any) -> Generator[Any, Any, Any]:
    """Runs a generator or a coroutine. Its regions leave the path whenever it is suspended."""
    regions: tuple[_markers.Region, ...] = (outermost,)
    advance, value = steps.send, None
    while True:
        depth = _markers.resume(regions)
        try:
            result = advance(value)
        except StopIteration as stop:
            return stop.value
        finally:
            regions = _markers.suspend(depth)
        try:
            advance, value = steps.send, (yield result)
        except BaseException as error:
            advance, value = steps.throw, error


@types.coroutine
def _await_in_steps(outermost: _markers.Region, steps: Any) -> Generator[Any, Any, Any]:
    return (yield from _in_steps(outermost, steps))


class region(_markers.Region):
    """A named region, as a context manager or a decorator. Threads may share one, and nest it.

    A coroutine or a generator that it decorates is in the region only while it runs, and so are the
    `with` blocks inside. Without that, a `with` block that awaits gives a RegionWarning.
    """

    __slots__ = ()

    def __call__(self, function: _Function) -> _Function:
        # It takes longer to import than all the rest.
        import inspect

        def plain(*args: Any, **keywords: Any) -> Any:
            with self:
                return function(*args, **keywords)

        def generator(*args: Any, **keywords: Any) -> Any:
            return (yield from _in_steps(self, function(*args, **keywords)))

        async def coroutine(*args: Any, **keywords: Any) -> Any:
            return await _await_in_steps(self, function(*args, **keywords))

        if inspect.isasyncgenfunction(function):
            raise TypeError("perfgate.region cannot decorate an asynchronous generator. "
                            "Decorate the coroutine that iterates over it")
        if inspect.isclass(function) or not callable(function):
            raise TypeError(f"perfgate.region decorates functions, and {function!r} is none. "
                            "On a method, put it below @classmethod or @property")
        wrapper: Any = (coroutine if inspect.iscoroutinefunction(function) else
                        generator if inspect.isgeneratorfunction(function) else plain)
        return cast(_Function, functools.wraps(function)(wrapper))

# SPDX-License-Identifier: MIT
"""Marks the parts of a program for perfgate. All of it is harmless with no profiler or module.

    with perfgate.region("parse"):
        ...

    @perfgate.region("request")
    async def answer(request): ...

perfgate.web has middleware that names each request by its route.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _decorator, _hooks, _markers
from ._hooks import carry
from ._markers import RegionWarning, close, note, open

__all__ = ["RegionWarning", "carry", "close", "note", "open", "region"]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_markers.set_hooks(_hooks)


class region(_markers.Region):
    """A named region, as a context manager or a decorator. Threads may share one, and nest it.

    Each use is one call, across awaits, yields and switches of greenlets. The tasks that it starts
    and the jobs that it gives to thread executors count for it. A note is shown with a slow call.
    """

    __slots__ = ()

    def __call__(self, function: _Function) -> _Function:
        return cast(_Function, _decorator.decorate(self, function))

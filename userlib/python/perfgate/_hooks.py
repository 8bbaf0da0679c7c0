# SPDX-License-Identifier: MIT
"""Hooks into event loops, pools and greenlets: only under a profiler, and only those imported."""

import functools
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, TypeVar, cast

from . import _markers

_Function = TypeVar("_Function", bound=Callable[..., Any])

# As in enum watch.
_NOT_NEEDED, _ALWAYS, _ONCE, _IMPOSSIBLE = range(4)

_COROUTINE = 0x80 | 0x100
_MAX_BLOCKS = 10_000

_hooked_loops: list[type] = []
# By the code's id and the offset. The code is kept, so that no other gets its id.
_blocks: dict[tuple[int, int], tuple[CodeType, int]] = {}


def carry(function: _Function) -> _Function:
    """Returns the function as a job: wherever it is called, it counts for the present regions."""
    spans = _markers.capture()
    if spans is None:
        return function
    return cast(_Function, functools.partial(_markers.run_job, spans, function))


def _hook_asyncio(loop: type) -> None:
    handle = sys.modules["asyncio.events"].Handle
    handle._run = _markers.wrap_handle_run(handle._run)
    _hooked_loops.append(loop)


def _hook_uvloop(loop: Any) -> None:
    """Its handles cannot be wrapped, but each step of a task is scheduled by this method."""
    original = loop.call_soon

    @functools.wraps(original)
    def call_soon(self: Any, callback: Any, *args: Any, context: Any = None) -> Any:
        return original(self, _markers.run_callback, callback, *args, context=context)

    loop.call_soon = call_soon
    _hooked_loops.append(loop)


def _hook_executor(executor: Any) -> None:
    original = executor.submit

    @functools.wraps(original)
    def submit(self: Any, function: Any, /, *args: Any, **keywords: Any) -> Any:
        # This subclass sends its jobs to other interpreters, where no span can go.
        module = sys.modules.get("concurrent.futures.interpreter")
        if not isinstance(self, getattr(module, "InterpreterPoolExecutor", ())):
            function = carry(function)
        return original(self, function, *args, **keywords)

    executor.submit = submit


def _hook_anyio(original: Any) -> None:
    """Starlette and FastAPI run plain functions in this pool."""
    @functools.wraps(original)
    async def run_sync(func: Any, *args: Any, **keywords: Any) -> Any:
        return await original(carry(func), *args, **keywords)

    setattr(sys.modules["anyio.to_thread"], "run_sync", run_sync)


_pending: dict[tuple[str, str], Callable[[Any], None]] = {
    ("asyncio", "BaseEventLoop"): _hook_asyncio,
    ("uvloop", "Loop"): _hook_uvloop,
    ("concurrent.futures", "ThreadPoolExecutor"): _hook_executor,
    ("anyio.to_thread", "run_sync"): _hook_anyio,
}


def install(has_profiler: bool) -> object:
    """Returns greenlet.getcurrent, if the program has that."""
    for module, name in list(_pending) if has_profiler else ():
        try:
            found = getattr(sys.modules.get(module), name, None)
        except RuntimeError:
            # The executor is imported on demand, which fails once the interpreter is shutting down.
            continue
        # Of two threads, one gets the hook.
        if found and (hook := _pending.pop((module, name), None)):
            hook(found)
    return getattr(sys.modules.get("greenlet"), "getcurrent", None)


def trace_greenlets() -> None:
    """For this thread."""
    def on_switch(event: str, greenlets: Any) -> None:
        origin, target = greenlets
        aside = switch(vars(target).pop("_perfgate_regions", None))
        if aside is not None and not origin.dead:
            vars(origin)["_perfgate_regions"] = aside
        if earlier:
            earlier(event, greenlets)

    switch = _markers.switch_greenlet
    earlier = sys.modules["greenlet"].gettrace()
    sys.modules["greenlet"].settrace(on_switch)


def _block_yields(code: CodeType, offset: int) -> bool:
    """Whether there is a yield or an await in the `with` statement that begins at the offset."""
    import dis

    bytecode = dis.Bytecode(code)
    yields = [each.offset for each in bytecode if each.opname in ("YIELD_VALUE", "YIELD_FROM")]
    start, first, *_ = (each for each in bytecode
                        if each.offset >= offset and each.opname != "EXTENDED_ARG")
    if start.opname == "SETUP_WITH":
        return any(start.offset < each < start.argval for each in yields)

    def handlers(places: set[int]) -> set[int]:
        return {entry.target for entry in getattr(bytecode, "exception_entries")
                if any(entry.start <= place < entry.end for place in places)}

    # An exception at a yield inside the block would reach the block's handler.
    reached = handlers(set(yields))
    while more := handlers(reached) - reached:
        reached |= more
    return handlers({first.offset}) <= reached


@functools.cache
def _monitoring_tool(monitoring: Any) -> Any:
    # The other ids are meant for debuggers, coverage, cProfile and optimizers.
    for tool in (4, 3):
        try:
            monitoring.use_tool_id(tool, "perfgate")
        except ValueError:
            continue
        events = monitoring.events
        monitoring.register_callback(tool, events.PY_YIELD, _markers.on_yield)
        monitoring.register_callback(tool, events.PY_RESUME, _markers.on_resume)
        monitoring.register_callback(tool, events.PY_THROW, _markers.on_resume)
        monitoring.set_events(tool, events.PY_THROW)
        return tool
    return None


def _prepare(code: CodeType, offset: int, is_at_with: bool) -> int:
    if is_at_with and not _block_yields(code, offset):
        return _NOT_NEEDED
    if monitoring := getattr(sys, "monitoring", None):
        tool = _monitoring_tool(monitoring)
        if tool is None:
            return _IMPOSSIBLE
        monitoring.set_local_events(tool, code,
                                    monitoring.events.PY_YIELD | monitoring.events.PY_RESUME)
    return _ALWAYS


def watch(frame: FrameType, is_at_with: bool) -> int:
    """Says how to follow a frame that is entering a region."""
    code = frame.f_code
    key = id(code), frame.f_lasti
    block = _blocks.get(key)
    if not block:
        if len(_blocks) >= _MAX_BLOCKS:
            _blocks.clear()
        block = _blocks[key] = code, _prepare(code, frame.f_lasti, is_at_with)
    # This step began before the loop was hooked, or is the first of an eager task.
    if (block[1] == _ALWAYS and code.co_flags & _COROUTINE and _hooked_loops
            and isinstance(sys.modules["asyncio"]._get_running_loop(), tuple(_hooked_loops))):
        return _ONCE
    return block[1]

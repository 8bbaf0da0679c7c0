# SPDX-License-Identifier: MIT
"""What a region adds to Python's coroutines, beside a `with` on one."""

from tests import bridged

OPERATIONS = {"step": "a coroutine's step", "task_step": "an asyncio task's step",
              "call": "a coroutine's call"}
RECORD = ("perfgate", "record", "--durations", "--gate-quiet", "-q", "--no-bpf-event",
          "-o", "perf.data", "-e", "cpu-clock/freq=10/u")


def costs():
    """The name, the command and the peer of each row."""
    program = ("env", f"PYTHONPATH={bridged.python_path()}", "python3", "-S",
               bridged.SOURCES / "step_costs.py")
    for when, profiler in [("no profiler", ()), ("recording", RECORD)]:
        block = f"Python's `with` on a kept region, {when} (`with`)"
        yield block, (*profiler, *program, "block"), ""
        for operation, name in OPERATIONS.items():
            yield f"Python: added to {name}, {when}", (*profiler, *program, operation), block

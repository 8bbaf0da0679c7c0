# SPDX-License-Identifier: MIT
"""What perfgate top itself costs with 1,000 busy paths: python3 -m tests.bench.top."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from tests.vm.host import BUILD, progress

PATHS = 1000
BEATS_A_SECOND = 100
WARM_UP_SECONDS = 5
SECONDS = 10


def helpers(mark: str) -> Iterator[Path]:
    """All processes of the run but the program. Some are not perfgate's children."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (mark.encode() in (process / "environ").read_bytes().split(b"\0")
                    and (process / "comm").read_text() != "metronome\n"):
                yield process
        except OSError:
            continue


def cpu_seconds(mark: str) -> float:
    return sum(int(thread.read_text().split()[0]) for process in helpers(mark)
               for thread in process.glob("task/*/schedstat")) / 1e9


def drain(terminal: int, seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        if select.select([terminal], [], [], left)[0]:
            os.read(terminal, 1 << 16)


def share_of_a_core(backend: str) -> float:
    ours, theirs = os.openpty()
    mark = f"BENCH_TOP={os.getpid()}"
    command = ["env", mark, "TERM=xterm", "LINES=50", "COLUMNS=120", f"{BUILD}/bin/perfgate", "top",
               f"--backend={backend}", f"{BUILD}/tests/metronome", str(BEATS_A_SECOND), f"@{PATHS}"]
    top = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    try:
        drain(ours, WARM_UP_SECONDS)
        before = cpu_seconds(mark)
        drain(ours, SECONDS)
        return (cpu_seconds(mark) - before) / SECONDS
    finally:
        top.send_signal(signal.SIGTERM)
        top.wait()
        os.close(ours)


def table() -> Iterator[str]:
    progress("Measuring perfgate top")
    yield from ["", f"| `top` with {PATHS:,} paths | share of a core |", "|---|--:|"]
    for backend in ["userspace"] + ["module"] * os.path.exists("/dev/perfgate"):
        yield f"| `--backend={backend}` | {share_of_a_core(backend):.2%} |"


if __name__ == "__main__":
    print(*table(), sep="\n")

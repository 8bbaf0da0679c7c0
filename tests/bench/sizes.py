# SPDX-License-Identifier: MIT
"""What very many rows and paths cost, on this machine and without the module."""

import os
import statistics
import subprocess
import tempfile

from tests.vm.host import BUILD, progress

PERFGATE = BUILD / "bin/perfgate"
GRID = BUILD / "tests/grid"
FORMATS = ("text", "json", "html")
RUNS = 5


def cost(scratch, *argv):
    """The CPU seconds of all its processes, and the most megabytes of any one process."""
    child = subprocess.Popen([PERFGATE, *map(str, argv)], cwd=scratch, stderr=subprocess.DEVNULL,
                             env={**os.environ, "PERFGATE_BACKEND": "userspace"})
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def table():
    progress("Measuring 100,000 rows and paths")
    yield from ["", "| | CPU seconds | beside the text | MB |", "|---|--:|--:|--:|"]
    with tempfile.TemporaryDirectory() as scratch:
        seconds, megabytes = cost(scratch, "stat", "--by-region", "--per-thread", "--null",
                                  "-o", "table", GRID, 100, 1000)
        yield f"| `stat`, 100 threads with 1,000 paths each | {seconds:.2f} | | {megabytes:.0f} |"
        cost(scratch, "record", "--durations", "-c", 1, "-e", "page-faults:u", GRID, 1, 100_000, 1)
        rounds = [{form: cost(scratch, "report", f"--format={form}", "-o", form)
                   for form in FORMATS} for _ in range(RUNS)]
    medians = {form: statistics.median(each[form][0] for each in rounds) for form in FORMATS}
    for form, seconds in medians.items():
        yield (f"| `report` of 100,000 paths, `{form}` | {seconds:.2f} "
               f"| {seconds / medians['text']:.2f} | {rounds[0][form][1]:.0f} |")

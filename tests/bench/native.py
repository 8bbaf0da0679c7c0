# SPDX-License-Identifier: MIT
"""What the recorder costs in real time on this machine, each figure beside its peer."""

import os
import resource
import shutil
import statistics
import subprocess
import tempfile

from tests import bridged
from tests.vm.host import BUILD, progress

RUNS = 5
SAMPLE = ("record", "-q", "--no-bpf-event", "-o", "perf.data", "-e", "cpu-clock:u")
PERF = ("perf", *SAMPLE)
RECORD = (BUILD / "bin/perfgate", *SAMPLE, "--backend=userspace")
STAT = (BUILD / "bin/perfgate", "stat", "--backend=userspace", "--by-region", "-e",
        "task-clock:u,context-switches:u,cpu-migrations:u,page-faults:u")
# Tracy's client announces itself to the network.
OFFLINE = ("unshare", "--map-root-user", "--net")


def loop(*argv):
    return (BUILD / "tests/bench_native", *argv)


def nanoseconds(argv):
    return float(subprocess.run(list(map(str, argv)), check=True, capture_output=True).stdout)


def cpu_milliseconds(argv):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    nanoseconds(argv)
    return (spent() - before) * 1000


def kilobytes(argv):
    nanoseconds(argv)
    return os.path.getsize("perf.data") / 1000


def comparisons():
    """Each has a name, a measure, perfgate's command, and its peers by name."""
    spins = round(1000 * 10_000 / nanoseconds(loop("region", 10_000, 10_000)))
    peers = {"two reads of its clock": loop("clock", 2_000_000)}
    if shutil.which("micromamba"):
        peers["Tracy's zone"] = (*OFFLINE, bridged.program("tracy"))
    yield "a timed region, ns", nanoseconds, (*RECORD, *loop("region", 2_000_000)), peers
    for name, operation in ("enter and leave", "stay"), ("begin and end", "span"):
        yield (f"a span's {name}, ns", nanoseconds, (*RECORD, *loop(operation, 2_000_000)),
               {"a timed region": (*RECORD, *loop("region", 2_000_000))})
    yield ("a region with 4 counters, ns", nanoseconds, (*STAT, *loop("region", 200_000)),
           {"two `read()` calls on their group": loop("reads", 200_000)})
    job = loop("region", 5_000_000, spins)
    yield ("five million regions of 1 us, ms of all processes' CPU", cpu_milliseconds,
           (*RECORD, *job), {"`perf record`": (*PERF, *job)})
    job = loop("thread", 5000)
    yield ("a thread that starts, marks and ends, ns", nanoseconds, (*RECORD, *job),
           {"`perf record`": (*PERF, *job)})
    yield ("the file of 200,000 regions of 5 us, kB", kilobytes,
           (*RECORD, *loop("region", 200_000, 5 * spins)),
           {"20,000 of 50 us": (*RECORD, *loop("region", 20_000, 50 * spins))})


def lines():
    """The commands take turns, so that a slow minute of the machine falls on all of them."""
    for name, measure, ours, peers in comparisons():
        rounds = [[measure(argv) for argv in (ours, *peers.values())] for _ in range(RUNS)]
        cost, *others = map(statistics.median, zip(*rounds))
        for peer, other in zip(peers, others):
            yield f"| {name} | {cost:,.0f} | {peer} | {other:,.0f} | {cost / other:.2f} |"


def table():
    progress("Timing the recorder on this machine")
    start = os.getcwd()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        try:
            return ["", "| | perfgate | beside | | ratio |", "|---|--:|---|--:|--:|", *lines()]
        finally:
            os.chdir(start)

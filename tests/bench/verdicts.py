# SPDX-License-Identifier: MIT
"""How well perfgate compare finds a planted change in Debian's libzstd, on a busy machine."""

import contextlib
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.vm.host import BUILD, SOURCE, call, progress

# The second is for a machine that other work keeps busy, and leaves out the trials on a quiet one.
LOADS = ("add-load", "already-busy")
PERFGATE = BUILD / "bin/perfgate"
RISE = 0.1
TRIALS = 10
RECORDED, RESAMPLES, RUNS = 50, 20, 20
METRICS = ("default", "time", "running", "p50", "min")
TIMER_SLACK_NS = 50_000


@contextlib.contextmanager
def busy(load):
    """Each CPU gets two neighbours, which also compete for its caches."""
    count = 2 * len(os.sched_getaffinity(0)) if load == "add-load" else 0
    with open("/dev/urandom", "rb") as noise:
        neighbours = [subprocess.Popen(["gzip"], stdin=noise, stdout=subprocess.DEVNULL)
                      for _ in range(count)]
    try:
        yield
    finally:
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.wait()


def record(file, command):
    """Returns the row of the region that changes."""
    call(PERFGATE, "stat", "--by-region", f"--gate-report={file}", "-n", "-o", "/dev/null",
         *command.split())
    [row] = [row for row in json.loads(file.read_text())["by_region"]
             if row["path"][-1] == "compress"]
    return row


def commands(folder):
    """Each change adds a tenth to the average call, at the machine's present speed."""
    def net(command):
        rows = [record(folder / "run.json", command) for _ in range(9)]
        return statistics.median((row["time_ns"]["total"] - row["wait_ns"]["preempted"])
                                 / row["calls"] for row in rows)

    program = str(folder / "pack")
    call("gcc", "-O2", "-g", "-I", BUILD / "include", SOURCE / "tests/bench/zstd_blocks.c",
         "-l:libzstd.a", "-o", program)
    base = net(program)
    turns = round(RISE * base * 1_000_000 / (net(f"{program} every 1000000") - base))
    return {"none": program, "every call": f"{program} every {turns}",
            "every tenth call": f"{program} tail {turns}",
            "a sleep in every tenth call":
                f"{program} wait {round(max(10 * RISE * base - TIMER_SLACK_NS, 1))}"}


def trial(old, new):
    start = time.monotonic()
    done = subprocess.run([PERFGATE, "compare", "--format=json", old, new], capture_output=True,
                          check=False)
    found = json.loads(done.stdout)
    [region] = [region for region in found["regions"] if region["path"][-1] == "compress"]
    return {"status": done.returncode, "seconds": time.monotonic() - start,
            "runs": found["new"]["runs"], "change": region["metrics"]["net"]["change_percent"],
            "named": [cause.get("name") for each in found["regions"] if each["regressed"]
                      for cause in each["causes"]][:1] == ["planted"]}


def trials_line(name, old, new):
    progress(f"Comparing {TRIALS} times: {name}")
    trials = [trial(old, new) for _ in range(TRIALS)]
    statuses = [each["status"] for each in trials]
    middle = {key: statistics.median(each[key] for each in trials)
              for key in ("change", "runs", "seconds")}
    return (f"| {name} | {middle['change']:+.1f}% | {statuses.count(0)} | {statuses.count(1)} "
            f"| {sum(each['named'] for each in trials)} | {statuses.count(2)} "
            f"| {middle['runs']:.0f} | {middle['seconds']:.0f} "
            f"| {max(each['seconds'] for each in trials):.0f} | {os.getloadavg()[0]:.1f} |")


def resampled(folder, change, generator):
    """The statuses of each metric. Pairs that were recorded together stay together."""
    statuses = {metric: [] for metric in METRICS}
    for _ in range(RESAMPLES):
        chosen = generator.sample(range(RECORDED), RUNS)
        for side, source in [("old", "baseline"), ("new", change)]:
            shutil.rmtree(folder / side, ignore_errors=True)
            (folder / side).mkdir()
            for number in chosen:
                (folder / side / str(number)).symlink_to(folder / f"{source} {number}")
        for metric in METRICS:
            statuses[metric].append(subprocess.run(
                [PERFGATE, "diff", "--fail-above=5%", folder / "old", folder / "new",
                 *[f"--metric={metric}"] * (metric != "default")],
                stdout=subprocess.DEVNULL, check=False).returncode)
    return statuses


def metrics_table(folder, changes):
    progress(f"Recording {RECORDED} runs of each change, and resampling them")
    generator = random.Random(1)
    builds = list({"baseline": changes["none"], **changes}.items())
    for number in range(RECORDED):
        for name, command in generator.sample(builds, len(builds)):
            record(folder / f"{name} {number}", command)
    yield (f"| change: pass, fail, no verdict in {RESAMPLES} draws of {RUNS} runs a side | "
           + " | ".join(METRICS) + " |")
    yield "|---|" + "--:|" * len(METRICS)
    for change in changes:
        cells = [", ".join(str(statuses.count(status)) for status in range(3))
                 for statuses in resampled(folder, change, generator).values()]
        yield f"| {change} | {' | '.join(cells)} |"


def tables(load):
    yield ""
    yield (f"| {TRIALS} trials of `compare` | change | pass | fail | function named | no verdict "
           "| runs a side | seconds | longest | load |")
    yield "|---|" + "--:|" * 9
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with busy(load):
            changes = commands(folder)
            old = changes["none"]
            yield trials_line("a planted change, busy", old, changes["every call"])
            yield trials_line("equal builds, busy", old, old)
        if load == "add-load":
            yield trials_line("equal builds, no load added", old, old)
        yield ""
        with busy(load):
            yield from metrics_table(folder, changes)

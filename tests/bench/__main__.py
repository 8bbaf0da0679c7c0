# SPDX-License-Identifier: MIT
"""Prints the table of costs: python3 -m tests.bench --help."""

import argparse
import contextlib
import os
import re
import statistics
import subprocess
import sys
import tempfile

from tests import raw
from tests.bench import native, reports, sizes, stalls, top, verdicts, waits
from tests.bench.rows import ROWS
from tests.vm import kernels, module
from tests.vm.guest import Guest
from tests.vm.host import BUILD, progress
from tests.vm.qemu import Config

# The tests' guests leave out work that a real machine does, and add checks that it does not.
LIKE_PRODUCTION = "mitigations=auto slub_debug=- rcupdate.rcu_expedited=0"


@contextlib.contextmanager
def booted(kernel, **settings):
    module.image(kernel)
    with contextlib.closing(Guest(Config(kernel, append=LIKE_PRODUCTION, **settings))) as guest:
        yield guest
        trouble = guest.check()
        if trouble:
            sys.exit(trouble)


def measure(row, run):
    """run(command) returns what the command printed."""
    return statistics.median(float(run(row.command).split()[-1]) for _ in range(row.runs))


def in_guest(guest, rows):
    def run(command):
        return guest.run(*command, env=env).stdout

    costs = {}
    env = {"BENCH_CPU_TIME": "1"} if guest.config.icount else {}
    guest.run("mkfifo", "control", "ack")
    guest.run("insmod", guest.test_module("lock_taker"))
    for loaded in (False, True):
        if loaded:
            guest.load()
        # The probe on close stays armed for a moment after a session, so those come last.
        for row in sorted(rows, key=lambda row: "perfgate" in row.command):
            if row.module == loaded:
                costs[row.name] = measure(row, run)
    return costs


def on_this_machine(rows):
    """Nothing is loaded or unloaded here, so every row is measured with the module."""
    def run(command):
        return subprocess.run(list(map(str, command)), cwd=scratch, env=env, check=True,
                              capture_output=True).stdout

    if not os.path.exists("/dev/perfgate"):
        sys.exit("bench: /dev/perfgate is missing. Load the module, or leave out HERE=1.")
    progress("Measuring this machine")
    env = {**os.environ, "PATH": f"{BUILD}/bin:{BUILD}/tests:{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("control", "ack"):
            os.mkfifo(f"{scratch}/{name}")
        return {row.name: measure(row, run)
                for row in rows if "no module" not in row.name and "lock" not in row.command}


def memory(guest):
    session = raw.Profiler(guest).session()
    lines = []

    def report(when):
        guest.run("sleep", "1")
        info = session.info()
        lines.append(f"| {when} | {info.tasks} | {info.task_bytes:,} "
                     f"| {info.task_bytes // info.tasks} |")

    report("idle")
    for kind, count, when in [("threads", 100_000, "after 100,000 short-lived threads"),
                              ("chain", 10_000, "at the end of a fork chain 10,000 deep")]:
        churn = raw.held(guest, "churn", kind, count, timeout=1800)
        session.watch(churn.pid, period=1)
        churn.write("\n")
        churn.readline()
        report(when)
        churn.close_stdin()
        churn.wait()
    heading = ["| the module's memory | tasks | bytes | bytes a task |", "|---|--:|--:|--:|"]
    return ["", *heading, *lines]


def report_costs(kernel):
    with booted(kernel, cpus=2) as guest:
        guest.hide_kernel_symbols(True)
        guest.load()
        return reports.table(guest)


def stall_costs(kernel):
    with booted(kernel, cpus=1, icount=True) as guest:
        guest.hide_kernel_symbols(True)
        guest.load()
        with_module = stalls.module_table(guest)
    return stalls.table() + with_module


def table(rows, unit, costs):
    yield f"| | {unit} | ratio | beside |"
    yield "|---|--:|--:|---|"
    for row in rows:
        if row.name not in costs:
            continue
        ratio = beside = ""
        if row.beside in costs:
            ratio = f"{costs[row.name] / costs[row.beside]:.2f}"
            beside = row.beside.split(" (")[-1].rstrip(")")
        yield f"| {row.name} | {costs[row.name]:,.0f} | {ratio} | {beside} |"


def main():
    parser = argparse.ArgumentParser(prog="python3 -m tests.bench", description=__doc__)
    parser.add_argument("--kernel", default=kernels.DEFAULT)
    parser.add_argument("--here", action="store_true", help="measure this machine, in nanoseconds")
    parser.add_argument("--only", metavar="REGEX", help="count instructions for these rows only")
    parser.add_argument("--reports", action="store_true", help="time perfgate report, and no more")
    parser.add_argument("--native", action="store_true", help="time the recorder, and no more")
    parser.add_argument("--verdicts", choices=verdicts.LOADS,
                        help="try perfgate compare on this machine, and no more")
    parser.add_argument("--sizes", action="store_true", help="measure 100,000 rows, and no more")
    parser.add_argument("--stalls", action="store_true", help="time the flight recorder alone")
    args = parser.parse_args()
    if args.verdicts:
        for line in verdicts.tables(args.verdicts):
            print(line, flush=True)
        return
    rows = [row for row in ROWS + waits.ROWS if re.search(args.only or "", row.name)]
    if args.here:
        print(*table(rows, "nanoseconds", on_this_machine(rows)), sep="\n")
        return

    if args.native:
        print(*native.table(), sep="\n")
        return

    if args.sizes:
        print(*sizes.table(), sep="\n")
        return

    kernel = kernels.find(args.kernel)
    if args.stalls:
        print(*stall_costs(kernel), sep="\n")
        return

    if args.reports:
        print(*report_costs(kernel), sep="\n")
        return

    footer = []
    progress(f"Counting instructions on Linux {kernel.release}")
    with booted(kernel, cpus=1, icount=True) as guest:
        instructions = in_guest(guest, rows)
    if not args.only:
        with booted(kernel, cpus=2) as guest:
            guest.load()
            progress("Measuring memory, which takes a few minutes")
            footer = memory(guest)
        footer += native.table()
        footer += stall_costs(kernel)
        footer += sizes.table()
        footer += top.table()
        footer += report_costs(kernel)
        footer += verdicts.tables("add-load")
    print(*table(rows, "guest instructions", instructions), *footer, sep="\n")


main()

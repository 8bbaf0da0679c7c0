# SPDX-License-Identifier: MIT
"""Counts marks under perf. A mark is one getppid call, so every expected number is exact."""

import collections
import json
import re
import tempfile
from pathlib import Path

import pytest

from tests.host_report import fetch
from tests.strict_model import OTHERS
from tests.vm.guest import Guest
from tests.vm.host import BUILD, call

MARK = "syscalls:sys_enter_getppid"

# perf record's thread for BPF events takes up to a second to notice the end of a run.
QUICK = ("--no-bpf-event", "-o", "perf.data")


def with_module(*values):
    """A case of a parametrized test that is not for the backend without it."""
    return pytest.param(*values, marks=pytest.mark.needs_module)


def steps(words):
    """The command that takes these steps; see programs/steps.c."""
    return ["steps", *words.split()]


def spawn_disabled(guest, tool, *argv):
    """Its events wait for give_order()."""
    guest.run("mkfifo", "control", "ack")
    return guest.spawn("perfgate", tool, "-D", "-1", "--control=fifo:control,ack", *argv)


def give_order(guest, word):
    """To a perf that has --control=fifo:control,ack. Returns once it has obeyed."""
    guest.write("control", f"{word}\n")
    guest.run("head", "-c", "5", "ack")


def report_of(guest, tool, *argv, **options):
    """The gate's report of a run. Its "warned" lists the warnings' ids; "stderr" is perf's."""
    result = guest.run("perfgate", tool, "--gate-report=report", *argv, **options)
    report = json.loads(guest.read("report"))
    return {**report, "warned": [item["id"] for item in report["warnings"]],
            "stderr": result.stderr}


def counts(text):
    """Each event's total in the output of `perf stat -x,`. One that never ran counts as 0."""
    totals = collections.Counter()
    text = re.sub(r".*region:.*", "", text)
    for value, event in re.findall(r"(?:^|,)([\d.]+|<not counted>),\w*,([^,]+),\d+,", text, re.M):
        totals[event] += 0 if value.startswith("<") else round(float(value))
    return dict(totals)


def read_profile(guest, *argv):
    """Runs a command on perf.data that names no function. The host does that ten times as fast."""
    if not isinstance(guest, Guest) or guest.kernel.own_perf:
        return guest.run(*argv).stdout
    with tempfile.TemporaryDirectory() as folder:
        fetch(guest, "perf.data", Path(folder))
        return call(*argv, cwd=folder)


def script(guest, fields="", chains=False, calls=False):
    """The text of each sample in perf.data: its thread, time and event, and any further fields.

    Before 6.1.193, perf record saves a sample twice if it arrives just as perf empties the buffer.
    """
    argv = ("perf", "script", "-f", "-i", "perf.data", "--ns",
            "--no-inline" if chains else "--hide-call-graph",
            "-F", f"tid,time,event,{fields}".rstrip(","))
    text = read_profile(guest, *argv) if fields in ("", "period") else guest.run(*argv).stdout
    found = dict.fromkeys(filter(None, map(str.strip, text.split("\n\n" if chains else "\n"))))
    # Which calls have a record depends on their durations.
    return [sample for sample in found if calls == (" gate-calls:" in sample)]


def samples(guest, field="event"):
    """How many samples in perf.data have each event, or with "sym" each symbol."""
    lines = script(guest, "ip,sym" if field == "sym" else "")
    return collections.Counter(line.split()[-1].rstrip(":") for line in lines)


def counted(guest, *argv, gate=(), tool="perfgate", event=(MARK,), **options):
    """The marks that `perfgate stat` counts. argv is perf's further options, then the command."""
    result = guest.run(tool, "stat", *gate, "-x,", "-e", *event, *argv, **options)
    return counts(result.stderr)[event[0]]


def sampled(guest, *argv, gate=(), tool="perfgate", event=(MARK,), **options):
    """The marks that `perfgate record` keeps, with no labels unless the gate's options ask."""
    plain = ["--no-labels"] if tool == "perfgate" else []
    guest.run(tool, "record", *plain, *gate, *QUICK, "-c", "1", "-e", *event, *argv, **options)
    return samples(guest)[event[0]]


def report(guest, *argv, **options):
    """What perfgate report makes of perf.data."""
    return json.loads(guest.run("perfgate", "report", "--format=json", *argv, **options).stdout)


def by_path(guest, *argv, event=MARK, **options):
    """The samples that each path has to itself, with paths spelt a>b."""
    found = report(guest, *argv, **options) if argv or options else json.loads(
        read_profile(guest, BUILD / "bin/perfgate", "report", "--format=json"))
    return {">".join(row["path"]): row["samples"][event]["self"]
            for row in found["by_region"] if row["samples"][event]["self"]}


def labelled(guest, *argv, gate=(), warned=(), may_warn=(), **options):
    """The marks of each path under `record --by-region`, which must give just those warnings."""
    found = report_of(guest, "record", "--by-region", *gate, *QUICK, "-c", "1", "-e", MARK, *argv,
                      **options)
    certain = [name for name in found["warned"] if name not in may_warn]
    assert certain == list(warned), found["warnings"]
    return by_path(guest)


def is_chance(row):
    """Any thread that happens to wake beside a region gives the other threads a row of zeros."""
    figures = [*row.get("counters", {}).values(), *row.get("samples", {}).values()]
    return tuple(row["path"]) == OTHERS and not any(figure["total"] for figure in figures)


def rows_in(found):
    """The rows of a report, with paths spelt a>b."""
    return {">".join(row["path"]): row for row in found["by_region"] if not is_chance(row)}


def tallied(guest, *argv, warned=(), **options):
    """The rows of `stat --by-region`, which must give just those warnings."""
    found = report_of(guest, "stat", "--by-region", *argv, **options)
    assert found["warned"] == list(warned), found["warnings"]
    return rows_in(found)


def calls_and_marks(rows):
    return {path: (row["calls"], row["counters"][MARK]["self"]) for path, row in rows.items()}

# SPDX-License-Identifier: MIT
"""Counts marks under perf. A mark is one getppid call, so every expected number is exact."""

import collections
import re

MARK = "syscalls:sys_enter_getppid"

# perf record's thread for BPF events takes up to a second to notice the end of a run.
QUICK = ("--no-bpf-event", "-o", "perf.data")


def steps(script):
    """The command that takes these steps; see programs/steps.c."""
    return ["steps", *script.split()]


def counts(text):
    """Each event's total in the output of `perf stat -x,`. One that never ran counts as 0."""
    totals = collections.Counter()
    for value, event in re.findall(r"(?:^|,)([\d.]+|<not counted>),\w*,([^,]+),\d+,", text, re.M):
        totals[event] += 0 if value.startswith("<") else round(float(value))
    return dict(totals)


def samples(guest, field="event", data="perf.data"):
    """How many samples in a profile have each value of a `perf script` field."""
    fields = "ip,sym" if field == "sym" else field
    lines = guest.run("perf", "script", "-i", data, "-G", "-F", fields).stdout.splitlines()
    return collections.Counter(line.split()[-1].rstrip(":") for line in lines if line.strip())


def counted(guest, *argv, gate=(), tool="perfgate", event=(MARK,), **options):
    """The marks that `perfgate stat` counts. argv is perf's further options, then the command."""
    result = guest.run(tool, "stat", *gate, "-x,", "-e", *event, *argv, **options)
    return counts(result.stderr)[event[0]]


def sampled(guest, *argv, gate=(), tool="perfgate", event=(MARK,), **options):
    """The marks that `perfgate record` keeps."""
    guest.run(tool, "record", *gate, *QUICK, "-c", "1", "-e", *event, *argv, **options)
    return samples(guest)[event[0]]

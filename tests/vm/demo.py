# SPDX-License-Identifier: MIT
"""`make demo`: profiles under plain perf and under perfgate, here or in a throwaway guest."""

import os
import shlex
import shutil
import sys

from .here import Here
from .host import BUILD, SetupError

# An emulated CPU has no hardware counters.
EVENT = ("-e", "cpu-clock")
REPORT_LINES = 10


def parse_command(text):
    """Split the user's command line as a shell would, but expand nothing. It may be empty."""
    try:
        command = shlex.split(text)
    except ValueError as error:
        raise SetupError(f"cannot split CMD into words: {error}") from None
    if command and not shutil.which(command[0]):
        raise SetupError(f"{command[0]} is not a program that can be run from {os.getcwd()}")
    return command


def _record(guest, tool, command, event=EVENT):
    output = ("-o", guest.cwd / "perf.data") if "record" in tool else ()
    print(f"\n$ {shlex.join([*tool, *event, '--', *command])}", flush=True)
    if isinstance(guest, Here):
        return guest.show(*tool, *event, *output, "--", *command)
    env = {**os.environ, "PATH": f"{BUILD}/bin:{os.environ['PATH']}"}
    process = guest.spawn(*tool, *event, *output, "--", *command,
                          cwd=os.getcwd(), env=env, tty=True, timeout=None)
    process.close_stdin()
    return process.stream(sys.stdout.buffer, sys.stdout.buffer)


def _profile(guest, profiler, command):
    status = _record(guest, [profiler, "record"], command)
    print("$ perf report", flush=True)
    report = guest.run("perf", "report", "-i", "perf.data", "--stdio", "--quiet",
                       "--show-nr-samples", "--sort", "dso,sym", check=False, timeout=None)
    lines = [line.rstrip() for line in report.stdout.splitlines() if line.strip()]
    print("\n".join(lines[:REPORT_LINES]) or report.stderr.strip() or "(no samples)", flush=True)
    return status


def _profile_by_region(guest, command, top):
    status = _record(guest, ["perfgate", "record"], command)
    print(f"$ perfgate report --top={top}", flush=True)
    report = guest.run("perfgate", "report", f"--top={top}", check=False, timeout=None)
    print(report.stdout + report.stderr, end="", flush=True)
    return status


def show(guest, command):
    """Returns the program's exit status, from the first run in which it failed."""
    if command:
        statuses = [_profile(guest, "perf", command),
                    _profile_by_region(guest, command, REPORT_LINES)]
    else:
        print("\nA server with named regions (examples/server.c):")
        statuses = [_profile_by_region(guest, [str(BUILD / "examples/server")], 2)]
        statuses += [_record(guest, ["perfgate", "stat", "--by-region"],
                             [str(BUILD / "examples/server")])]
        print("\nA program that brackets its second phase with prctl (examples/phases.c):")
        statuses += [_profile(guest, profiler, [str(BUILD / "examples/phases")])
                     for profiler in ("perf", "perfgate")]
    return next(filter(None, statuses), 0)

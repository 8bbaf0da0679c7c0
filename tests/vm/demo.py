# SPDX-License-Identifier: MIT
"""`make demo`: one program's profile under plain perf and under perfgate, in a throwaway guest."""

import os
import shlex
import shutil
import sys

from .host import BUILD, SetupError

# An emulated CPU has no hardware counters.
EVENT = ("-e", "cpu-clock")
REPORT_LINES = 10


def parse_command(text):
    """Split the user's command line as a shell would, but expand nothing."""
    try:
        command = shlex.split(text) or [str(BUILD / "examples/phases")]
    except ValueError as error:
        raise SetupError(f"cannot split CMD into words: {error}") from None
    if not shutil.which(command[0]):
        raise SetupError(f"{command[0]} is not a program that can be run from {os.getcwd()}")
    return command


def _profile(guest, profiler, command):
    data = guest.cwd / f"{profiler}.data"
    print(f"\n$ {shlex.join([profiler, 'record', *EVENT, '--', *command])}", flush=True)
    env = {**os.environ, "PATH": f"{BUILD}/bin:{os.environ['PATH']}"}
    process = guest.spawn(profiler, "record", *EVENT, "-o", data, "--", *command,
                          cwd=os.getcwd(), env=env, tty=True, timeout=None)
    process.close_stdin()
    status = process.stream(sys.stdout.buffer, sys.stdout.buffer)

    print("$ perf report", flush=True)
    report = guest.run("perf", "report", "-i", data, "--stdio", "--quiet", "--show-nr-samples",
                       "--sort", "dso,sym", check=False, timeout=None)
    lines = [line.rstrip() for line in report.stdout.splitlines() if line.strip()]
    print("\n".join(lines[:REPORT_LINES]) or report.stderr.strip() or "(no samples)", flush=True)
    return status


def show(guest, command):
    """Returns the program's exit status, from the first run in which it failed."""
    statuses = [_profile(guest, profiler, command) for profiler in ("perf", "perfgate")]
    return next(filter(None, statuses), 0)

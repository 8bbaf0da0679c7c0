# SPDX-License-Identifier: MIT
"""The host's side of things: where files live, locks, and running build tools."""

import contextlib
import fcntl
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = (SOURCE / (os.environ.get("BUILD") or "build")).resolve()
CACHE = Path(os.environ.get("PERFGATE_CACHE")
             or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "perfgate"
             ).resolve()


class SetupError(Exception):
    """Something that a guest needs could not be fetched or built."""


def progress(message):
    print(f"==> {message}", file=sys.stderr, flush=True)


def call(*argv, show=False, **options):
    """Run a tool and return its output. With show, the output goes to stderr as it comes."""
    argv = [str(word) for word in argv]
    if show:
        options.update(stdout=2)
    else:
        options.update(capture_output=True)
    if "input" not in options:
        options.update(stdin=subprocess.DEVNULL)
    try:
        done = subprocess.run(argv, text=True, **options)
    except FileNotFoundError:
        raise SetupError(f"{argv[0]} is not installed: run scripts/setup") from None
    if done.returncode:
        raise SetupError(f"{shlex.join(argv)} failed with status {done.returncode}\n"
                         f"{done.stdout or ''}{done.stderr or ''}".rstrip())
    return done.stdout


def make(*args, env=None, show=False):
    """Run make on every CPU. A calling make's variables, such as BUILD, are not meant for it."""
    ours = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    call("make", "--no-print-directory", f"-j{len(os.sched_getaffinity(0))}", *args,
         env={**ours, **(env or {})}, show=show)


@contextlib.contextmanager
def locked(path):
    """Keep other processes that lock the same path waiting."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path.with_name(f".{path.name}.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name, fill):
    """Return a directory of the cache. On first use, fill(directory) makes its contents."""
    directory = CACHE / name
    complete = directory / ".complete"
    if not complete.exists():
        with locked(directory):
            if not complete.exists():
                shutil.rmtree(directory, ignore_errors=True)
                directory.mkdir()
                fill(directory)
                complete.touch()
    return directory

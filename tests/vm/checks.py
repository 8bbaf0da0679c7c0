# SPDX-License-Identifier: MIT
"""Drives the checkers: lockdep, kmemleak and KCSAN in the kernel, and ASan in user space."""

import os
import re
import time

KMEMLEAK = "/sys/kernel/debug/kmemleak"

# kmemleak ignores younger objects (MSECS_MIN_AGE).
LEAK_AGE = 5

ASAN_LOGS = "/run/asan"


def start(guest):
    if os.environ.get("SANITIZE"):
        guest.run("mkdir", "-m", "1777", ASAN_LOGS)
        guest.env["ASAN_OPTIONS"] = f"{os.environ['ASAN_OPTIONS']}:log_path={ASAN_LOGS}/log"
    if "kcsan" in guest.kernel.fragments:
        guest.write("/sys/kernel/debug/kcsan", "on")


def asan_problems(guest):
    """Reports go to files, since a test may expect the program to fail anyway."""
    if "ASAN_OPTIONS" not in guest.env:
        return []
    report = guest.run("find", ASAN_LOGS, "-type", "f", "-exec", "cat", "{}", ";", "-delete").stdout
    return [report] if report else []


def lockdep_problems(guest):
    """Lockdep turns itself off at its first report, even one at boot or one that was excused."""
    if guest.kernel.fragments and not re.search(r"debug_locks: +1",
                                                guest.read("/proc/lockdep_stats")):
        return ["lockdep has turned itself off"]
    return []


def leaks(guest):
    """kmemleak's report of the objects that nothing points to. Each is reported once."""
    if not guest.kernel.fragments:
        return ""
    time.sleep(LEAK_AGE)
    # An object counts as lost once two scans have found the same contents in it.
    for _ in range(2):
        guest.write(KMEMLEAK, "scan")
    report = guest.read(KMEMLEAK)
    if report and guest.has_module:
        # The module usually returns to the same address, which gives the backtraces their names.
        guest.load()
        report = guest.read(KMEMLEAK)
        guest.unload()
    guest.write(KMEMLEAK, "clear")
    return report


def without_foreign_races(messages):
    """Drop KCSAN's reports of races in which neither access is a module's."""
    kept, foreign = [], False
    for text in messages:
        if text.startswith("BUG: KCSAN:") and not re.search(r"\[\w+\]", text):
            foreign = True
            del kept[-1:]  # The rule that opened the report.
        elif not foreign:
            kept.append(text)
        elif text.startswith("====="):
            foreign = False
    return kept

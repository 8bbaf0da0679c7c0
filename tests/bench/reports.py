# SPDX-License-Identifier: MIT
"""What each format of perfgate report costs beside perf script. Only recording is in a guest."""

import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.browser import Browser
from tests.host_report import fetch
from tests.marks import MARK, QUICK
from tests.vm.host import BUILD, progress

SIZES = (100_000, 1_000_000)
FORMATS = {"text": [], "lines": ["--lines"],
           **{form: [f"--format={form}"]
              for form in ("json", "folded", "pprof", "html", "firefox", "perf")}}
TARGETS = {"text": 0.5, "lines": 2}  # beside perf script, for the largest size
PLAIN = "`perf script`"
RUNS = 3

# Waits until the first frame is painted.
DRAWN = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"


def own_peak(pid):
    """perf maps the whole file, so the usage that wait() gives for both would hide perfgate's."""
    with open(f"/proc/{pid}/status", encoding="ascii") as status:
        return next((int(line.split()[1]) for line in status if line.startswith("VmHWM")), 0)


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost(argv):
    """The CPU seconds, with those of its perf, and the most kilobytes of the process itself."""
    start, kilobytes = children_seconds(), 0
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            kilobytes = max(kilobytes, own_peak(child.pid))
            time.sleep(0.005)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, argv)
    return children_seconds() - start, kilobytes


def format_lines(file, samples):
    """The commands take turns, so that a slow minute of the machine falls on all of them."""
    commands = {PLAIN: ["perf", "script", "-i", file]}
    for form, options in FORMATS.items():
        commands[form] = [BUILD / "bin/perfgate", "report", file, *options, "-o", f"{file}.{form}"]
    rounds = [{name: cost(argv) for name, argv in commands.items()} for _ in range(RUNS)]
    seconds = {name: statistics.median(each[name][0] for each in rounds) for name in commands}
    yield f"| {samples:,} | {PLAIN} | {seconds[PLAIN]:.2f} | | | |"
    for form in FORMATS:
        kilobytes = max(each[form][1] for each in rounds)
        ratio = seconds[form] / seconds[PLAIN]
        target = TARGETS.get(form) if samples == max(SIZES) else None
        verdict = f"{target}: {'met' if ratio <= target else 'MISSED'}" if target else ""
        yield (f"| {samples:,} | {form} | {seconds[form]:.2f} | {ratio:.2f} | {verdict} "
               f"| {kilobytes / 1000:.0f} |")


def page_line(page, samples):
    browser = Browser()
    try:
        browser.open(page)
        drawn = browser.driver.execute_async_script(DRAWN)
    finally:
        browser.close()
    return (f"The page for {samples:,} samples has {os.path.getsize(page) / 1e6:.1f} MB, "
            f"and is drawn in {drawn / 1000:.2f} s.")


def table(guest):
    lines = ["| samples | report | CPU seconds | beside `perf script` | target | memory, MB |",
             "|--:|---|--:|--:|---|--:|"]
    pages = []
    for samples in SIZES:
        progress(f"Recording {samples:,} samples, and reading them in each format")
        guest.run("perfgate", "record", "--durations", *QUICK, "-g", "--user-callchains", "-m",
                  4096, "-c", 1, "-e", MARK, "forest", samples, timeout=3600)
        with tempfile.TemporaryDirectory() as scratch:
            file = fetch(guest, "perf.data", Path(scratch))
            lines += format_lines(file, samples)
            pages.append(page_line(Path(f"{file}.html"), samples))
    return ["", *lines, "", *pages]

# SPDX-License-Identifier: MIT
"""Which tests run on which kernels, and the table of how they did."""

import collections

from . import kernels

OUTCOMES = ("passed", "failed", "error", "skipped", "xfailed", "xpassed")
# The oldest, the usual, and the newest with its own perf.
FOR_USERSPACE = ("5.10", "6.12", "7.x-perf")


def backend_of(item):
    return item.callspec.params.get("backend") if hasattr(item, "callspec") else None


def is_light(test, kernel):
    """Whether a test is about user space alone, and so can do with one CPU and a used module.

    That halves the emulator's work. A kernel that is built to find races is spared nothing.
    """
    has = {marker.name for marker in test.iter_markers()}
    only = test.get_closest_marker("kernels")
    return bool(has & {"one_kernel", "userspace"} and "main_job" not in has
                and not (only and only.args != (kernels.DEFAULT,)) and not kernel.fragments)


def is_of_the_command(test):
    return test.path.parent.name == "command"


def shares_module(test, kernel):
    """Whether a test can take over the module from the one before it."""
    return is_light(test, kernel) or (is_of_the_command(test) and not kernel.fragments)


def suits_the_host(test):
    """Whether this machine can stand in for the default guest, when there is no module."""
    has = {marker.name for marker in test.iter_markers()}
    only = test.get_closest_marker("kernels")
    return not (has & {"in_guest", "icount", "kernel_symbols"} or "standin" in test.fixturenames
                or (only and kernels.find(kernels.DEFAULT) not in kernels.named(only.args)))


class Selection:
    def __init__(self, config):
        self.full = kernels.select(config.getoption("kernel"))
        self.main_job = kernels.named(config.getoption("main_job"))
        self.is_default = not kernels.named(config.getoption("kernel"))
        # By default the other usual kernel has just the main job.
        if self.is_default:
            self.main_job = [*self.full, *self.main_job]
            self.full = [kernels.find(kernels.DEFAULT)]
        self.for_userspace = [
            kernel for kernel in [*self.full, *self.main_job]
            if kernel.name in FOR_USERSPACE or (kernel in self.full and not self.is_default)]
        # Only arm64 has a PMU, so its tests are part of an ordinary run.
        by_name = [kernels.find("arm64")] if self.is_default else []
        self.kernels = list(dict.fromkeys([*self.full, *self.main_job, *by_name]))

    def is_busy(self, config):
        """Whether a guest has more tests than one worker should get."""
        return config.kernel in self.full and config.cpus <= 2 and not config.icount

    def may_take_turns(self, test, kernel):
        """Whether a test can do without CPUs that run at the same time."""
        return not kernel.fragments and (
            kernel not in self.full
            or (is_of_the_command(test) and not test.get_closest_marker("cpus")))

    def wants(self, item, kernel):
        """Whether to run a test on a kernel. That is None for a test without a guest."""
        if item.get_closest_marker("x86"):
            if all(each.arch != "amd64" for each in ([kernel] if kernel else self.full)):
                return False
        userspace = backend_of(item) == "userspace"
        if userspace and item.get_closest_marker("needs_module"):
            return False
        if userspace and not kernel:
            return suits_the_host(item)
        if userspace and self.is_default and not item.get_closest_marker("main_job"):
            if kernel in self.full and suits_the_host(item):
                return False
            if kernel not in self.full and not item.get_closest_marker("userspace"):
                return False
        if userspace and kernel.arch == "amd64" and kernel not in (*self.full, *self.for_userspace):
            return False
        only = item.get_closest_marker("kernels")
        if only:
            return bool(set(kernels.named(only.args)) & set([kernel] if kernel else self.kernels))
        if not kernel:
            return True
        if item.get_closest_marker("userspace"):
            return kernel in self.for_userspace
        if item.get_closest_marker("main_job"):
            return kernel in self.full or kernel in self.main_job
        return kernel in self.full


def table(selection, stats):
    """Lines of text, from the statistics of pytest's terminal reporter."""
    counts = collections.defaultdict(collections.Counter)
    for outcome in OUTCOMES:
        for report in stats.get(outcome, ()):
            counts[getattr(report, "kernel", None)][outcome] += 1
    rows = [("kernel", "release", *OUTCOMES)]
    for kernel in [*selection.kernels, None]:
        count = counts[kernel and kernel.name]
        # Asking for the release of a kernel that never booted would try to fetch it again.
        release = kernel.release if kernel and count["passed"] else ""
        if kernel or count:
            rows.append((kernel.name if kernel else "no guest", release,
                         *(count[outcome] for outcome in OUTCOMES)))
    return [f"{name:10}{release:26}" + "".join(f"{cell:>9}" for cell in cells)
            for name, release, *cells in rows]

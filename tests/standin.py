# SPDX-License-Identifier: MIT
"""Stand-ins for x86 hardware counters: the fixture `standin`. See modules/standin_*.c."""

import os

import pytest

from tests import raw

COUNTERS = 4
TYPE_HARDWARE, TYPE_RAW = 0, 4
CONFIG_MARKS, CONFIG_ALL_MARKS = 0x10, 1

# On x86 a hardware event with a period of 1 can be BTS. With this weight as its period, an event
# is an ordinary one and still takes a sample at each mark.
WEIGHT = 100_000
NMI_MARKS = f"cpu/marks,weight={WEIGHT},period={WEIGHT},name=nmi_marks/"
ALL_MARKS = "uncore_standin/all_marks/"


class StandIn:
    def __init__(self, guest):
        self.guest = guest
        self.loaded = []
        self.can_be_core = guest.kernel.arch == "amd64" and os.environ.get("KVM") != "1"

    def core(self, **parameters):
        """Adds the PMU cpu, with four counters, for cycles, instructions and perf's default event.

        They count nanoseconds, and a timer of the HPET raises their NMI, so it can land anywhere.
        Precise events write batches of 16 past the overflow handler, where Intel's driver would
        use large PEBS. cpu/marks/ counts getppid calls, each of which waits for its own NMI.
        cpu/event=0x11/ is like a topdown metric. modules/standin_core.c has more.

        ibs=1: never batch, like AMD's IBS.
        hybrid=1: cpu_core on the first half of the CPUs, and cpu_atom on the rest.
        cycles_per_mark=N: count N for each getppid call, in place of nanoseconds.
        """
        if not self.can_be_core:
            pytest.skip("the stand-in for a core PMU needs an emulated x86 CPU")
        self._load("standin_core", parameters)

    def uncore(self):
        """Adds the PMU of ALL_MARKS, with the last CPU in its cpumask. Returns its type."""
        self._load("standin_uncore", {})
        return int(self.guest.read("/sys/bus/event_source/devices/uncore_standin/type"))

    def handled(self):
        """How many samples have gone to an overflow handler, all of them in NMI."""
        return int(self.guest.read("/sys/module/standin_core/parameters/handled"))

    def bypassed(self):
        """How many have been written past it, in batches."""
        return int(self.guest.read("/sys/module/standin_core/parameters/bypassed"))

    def _load(self, name, parameters):
        self.guest.run("insmod", self.guest.test_module(name),
                       *(f"{key}={value}" for key, value in parameters.items()))
        self.loaded.append(name)

    def unload(self):
        """Call with no process left: up to Linux 6.1, a task points to a PMU that it has used."""
        for name in self.loaded:
            assert raw.eventually(
                lambda: self.guest.read(f"/sys/module/{name}/refcnt").strip() == "0")
            self.guest.run("rmmod", name)


@pytest.fixture
def standin(guest):
    hardware = StandIn(guest)
    yield hardware
    if not guest.closed:
        hardware.unload()

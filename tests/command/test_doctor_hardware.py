# SPDX-License-Identifier: MIT
"""perfgate doctor --hardware, on arm64's emulated PMU and on the stand-ins for x86's."""

import json
import re

import pytest

from tests.command.test_doctor import Report, run_doctor

INSTRUCTIONS = 400_000_000
METHODS = [("instructions:u", "counted"), ("cycles:u", "counted"),
           ("cycles:u", "frequency"), ("cycles:u", "period"),
           ("cycles:uppp", "frequency"), ("cycles:uppp", "period")]


def measure(guest, **machine):
    result = run_doctor(guest, "--json", "--hardware", **machine)
    return Report(result), json.loads(result.stdout)["hardware"]


def assert_right(rows):
    """Under icount, a cycle is an instruction."""
    assert [(row["event"], row["method"], row["status"]) for row in rows] == [
        (*method, "ok") for method in METHODS], rows
    assert rows[0]["expected"] == INSTRUCTIONS
    assert [row["got"] for row in rows[:2]] == pytest.approx([INSTRUCTIONS] * 2, rel=0.01)
    assert [row["got"] for row in rows[2:]] == pytest.approx([INSTRUCTIONS] * 4, rel=0.05)
    assert [row["outside"] for row in rows] == [None, None, 0, 0, 0, 0]


@pytest.mark.kernels("6.12")
def test_a_machine_without_counters_is_told_so(guest):
    result = run_doctor(guest, "--hardware")
    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(r"^warning hardware +this machine shows no hardware counters.*\n +fix: .*"
                     r"cpu-clock", result.stdout, re.M)
    assert re.search(rf"^CPU +Intel.*Nehalem.*, model 26, .*virtual machine\n"
                     rf"kernel +{re.escape(guest.kernel.release)} .*\nPMUs .* software .*\n\Z",
                     result.stdout, re.M), result.stdout


@pytest.mark.kernels("arm64")
@pytest.mark.icount
def test_the_loop_is_right_on_an_arm_pmu(guest):
    report, hardware = measure(guest)
    assert_right(hardware["measurements"])
    assert (report.failed, report.warned) == ([], [])
    assert "CPU part 0xd07" in hardware["cpu"]


@pytest.mark.kernels("6.12")
@pytest.mark.icount
def test_a_precise_event_with_a_period_is_right_though_its_samples_come_in_batches(guest, standin):
    standin.core()
    report, hardware = measure(guest)
    assert_right(hardware["measurements"])
    assert [row["gated_by"] for row in hardware["measurements"]] == [
        "switch", "switch", "filter", "filter", "filter", "switch"]
    assert standin.bypassed() > 0 and (report.failed, report.warned) == ([], [])


@pytest.mark.kernels("6.12")
def test_each_kind_of_core_is_measured_on_a_cpu_of_its_own(guest, standin):
    """The stand-in's counts are times, in which the other CPU has its turns too."""
    standin.core(hybrid=1)
    _, hardware = measure(guest)
    assert [(pmu["name"], pmu["cpus"]) for pmu in hardware["pmus"] if pmu["core"]] == [
        ("cpu_atom", "1"), ("cpu_core", "0")]
    rows = hardware["measurements"]
    assert [(row["pmu"], row["cpu"], row["event"], row["method"]) for row in rows] == [
        (*pmu, *method) for pmu in (("cpu_atom", 1), ("cpu_core", 0)) for method in METHODS]
    assert all(row["got"] and not row["outside"] for row in rows), rows


@pytest.mark.kernels("6.12")
@pytest.mark.icount
def test_a_gate_that_does_not_close_shows_in_every_row(guest, standin):
    standin.core()
    guest.run("insmod", guest.test_module("deafen"), "function=__x64_sys_prctl", "option=31")
    try:
        result = run_doctor(guest, "--hardware")
    finally:
        guest.run("rmmod", "deafen")
    assert result.returncode == 1
    assert re.search(r"^failed +hardware +6 of 6 measurements went wrong", result.stdout, re.M)
    rows = [line.split() for line in re.findall(r"^failed +cpu +(.*)", result.stdout, re.M)]
    assert [tuple(row[:2]) for row in rows] == METHODS, result.stdout
    # The loops before and after the region are a quarter of it each.
    assert [int(row[4]) / int(row[3]) for row in rows[:2]] == pytest.approx([1.5] * 2, rel=0.01)
    assert [int(row[6]) / int(row[5]) for row in rows[2:]] == pytest.approx([0.5] * 4, rel=0.2)


@pytest.mark.kernels("6.12")
def test_counters_that_stand_still_are_not_blamed_on_the_gate(guest, standin):
    standin.core(cycles_per_mark=1)
    report, hardware = measure(guest)
    assert (report.failed, report.warned) == ([], ["hardware"])
    assert [(row["status"], row["message"]) for row in hardware["measurements"]] == [
        *[("warning", "the counter stands still, even without perfgate")] * 2,
        *[("skipped", "needs a count of cycles")] * 4]

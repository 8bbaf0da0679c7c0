# SPDX-License-Identifier: MIT
"""What x86 hardware does, on stand-ins: samples in NMI, batches, hybrid CPUs and uncore."""

import collections
import json

import pytest

from tests.marks import QUICK, counts, samples, script, steps
from tests.standin import ALL_MARKS, COUNTERS, NMI_MARKS, WEIGHT

pytestmark = pytest.mark.x86

# A batch holds 16 samples, so these regions begin and end inside batches.
JOB = steps("m5 on m30 thread:1 @1 m21 @0 off m100 on m19 off m7")
IN_REGIONS, IN_ALL = 70, 182
ON_EACH_CPU = ["sh", "-c", "taskset 1 steps m3 on m70 off; taskset 2 steps on m5 off m9"]

task_or_system = pytest.mark.parametrize("where", [[], ["-a"]], ids=["task", "system"])


def record(guest, gate, *argv, warnings=()):
    """Returns the gate's report, which must have just these warnings."""
    guest.run("perfgate", "record", "--gate-report=report", "--start=closed", "--no-labels", *gate,
              *QUICK, *argv)
    report = json.loads(guest.read("report"))
    assert [warning["id"] for warning in report["warnings"]] == list(warnings)
    return report


def totals(guest):
    """Each event's total, as perf report has it."""
    sums = collections.Counter()
    for *_, period, event in map(str.split, script(guest, "period")):
        sums[event.rstrip(":")] += int(period)
    return sums


@task_or_system
def test_samples_from_nmi_are_exactly_those_of_the_regions(guest, standin, where):
    standin.core()
    report = record(guest, [], *where, "-e", NMI_MARKS, *JOB)
    assert samples(guest) == {"nmi_marks": IN_REGIONS}
    assert report["samples_kept"] + report["samples_dropped"] == standin.handled() == IN_ALL


@task_or_system
def test_default_event_has_no_sample_outside_the_region(guest, standin, where):
    standin.core()
    report = record(guest, [], *where, "counted_loop", 30000000)
    symbols = samples(guest, "sym")
    assert symbols["inside"] > 0 == symbols["outside"]
    assert report["samples_kept"] + report["samples_dropped"] == standin.handled()


@pytest.mark.parametrize("where", [[], ["--scope=all", "-a"]], ids=["task", "system"])
def test_counters_hold_exactly_the_regions(guest, standin, where):
    standin.core(cycles_per_mark=3)
    result = guest.run("perfgate", "stat", *where, "-x,", "-e", "{cycles,instructions},cpu/marks/",
                       *JOB)
    assert counts(result.stderr) == {"cycles": 3 * IN_REGIONS, "instructions": 3 * IN_REGIONS,
                                     "cpu/marks/": IN_REGIONS}


@pytest.mark.kernels("6.12", "debug")
@pytest.mark.kernel_symbols
@pytest.mark.cpus(2)
def test_nmi_is_not_taken_for_the_context_and_sees_into_hard_interrupts(guest, standin):
    """It needs real time: by its instructions, the timer's interrupt is too short for a sample."""
    standin.core()
    report = record(guest, ["--split-contexts", "--start=open"], "-g", "-c", 500000,
                    "-e", "cycles", "ping", "-q", "-f", "-c", 2000, "127.0.0.1")
    sections = collections.defaultdict(set)
    for sample in script(guest, "ip,sym", chains=True):
        header, *frames = sample.splitlines()
        for frame in frames:
            sections[frame.split()[-1]].add(header.split()[-1].rstrip(":"))
    assert sections["hrtimer_interrupt"] == {"cycles.hardirq"}
    assert sections["net_rx_action"] - {"cycles.hardirq"} == {"cycles.softirq"}
    assert "cycles.process" in sections["__sys_sendto"] and report["context_samples"]["nmi"] == 0


@pytest.mark.parametrize("contexts, kept", [("process", IN_REGIONS), ("hardirq,nmi", 0)])
def test_context_of_a_sample_from_nmi_is_the_one_below(guest, standin, contexts, kept):
    standin.core()
    report = record(guest, [f"--context={contexts}"], "-e", NMI_MARKS, *JOB)
    assert (report["samples_kept"], report["context_samples"]["process"]) == (kept, IN_REGIONS)


def crowd_of_events(modifier=""):
    return ",".join(f"cpu/instructions,name=e{number}/{modifier}" for number in range(2 * COUNTERS))


@pytest.mark.kernels("6.12", "debug")
@pytest.mark.icount
@pytest.mark.parametrize("options, modifier", [
    (["-c", 1000000], ""), (["-F", 1000, "-a"], ""), (["-c", 1000000], "pp")],
    ids=["period", "system-wide with a frequency", "precise with a period"])
def test_multiplexed_events_extrapolate_to_the_true_total(guest, standin, options, modifier):
    standin.core()
    record(guest, ["--extrapolate"], *options, "-e", crowd_of_events(modifier),
           "counted_loop", 250_000_000)
    assert list(totals(guest).values()) == pytest.approx([500_000_000] * 2 * COUNTERS, rel=0.1)


def test_multiplexed_run_without_extrapolate_gets_a_warning(guest, standin):
    standin.core()
    record(guest, [], "-c", 1000000, "-e", crowd_of_events(), "counted_loop", 30000000,
           warnings=["multiplexed"])


@pytest.mark.parametrize("ibs", [0, 1], ids=["intel", "amd"])
def test_default_event_with_a_period_is_filtered_system_wide(guest, standin, ibs):
    standin.core(ibs=ibs, cycles_per_mark=100000)
    report = record(guest, [], "-a", "-c", 100000, *JOB)
    assert sum(samples(guest).values()) == report["samples_kept"] == IN_REGIONS
    assert (standin.handled(), standin.bypassed()) == (IN_ALL, 0)
    assert "precise_ip: 3" in guest.run("perf", "evlist", "-v", "-i", "perf.data").stdout


@pytest.mark.parametrize("ibs", [0, 1], ids=["intel", "amd"])
def test_default_event_with_a_period_is_split_by_context(guest, standin, ibs):
    standin.core(ibs=ibs, cycles_per_mark=100000)
    record(guest, ["--split-contexts"], "-c", 100000, *JOB)
    assert samples(guest) == {"process": IN_REGIONS}


def run_perf_record(guest, *argv):
    """perf's options stay as they are, so its precise events batch. Returns the gate's report."""
    guest.run("perfgate", "run", "--gate-report=report", "--start=closed", "--",
              "perf", "record", *QUICK, "-e", NMI_MARKS + "pp", *argv)
    return json.loads(guest.read("report"))


def test_batching_event_on_a_task_is_gated_exactly(guest, standin):
    standin.core()
    run_perf_record(guest, *JOB)
    assert samples(guest) == {"nmi_marks": IN_REGIONS} and standin.bypassed() > IN_REGIONS / 2


def test_batching_event_on_a_cpu_is_reported_as_ungated(guest, standin):
    standin.core()
    report = run_perf_record(guest, "-a", *JOB)
    assert "ungated-cpu-wide" in [warning["id"] for warning in report["warnings"]]
    assert samples(guest) == {"nmi_marks": IN_ALL}


@pytest.mark.parametrize("ibs, options", [(1, []), (0, ["-g"])], ids=["amd", "intel with chains"])
def test_precise_event_that_does_not_batch_is_filtered(guest, standin, ibs, options):
    standin.core(ibs=ibs)
    report = run_perf_record(guest, "-a", *options, *JOB)
    assert samples(guest) == {"nmi_marks": IN_REGIONS} and not report["warnings"]


def marks_of(pmu):
    return f"cpu_{pmu}/marks,weight={WEIGHT},period={WEIGHT},name={pmu}/"


# Before Linux 5.13 there were no hybrid x86 PMUs.
hybrid_kernels = pytest.mark.kernels("6.1", "6.12", "7.x-perf", "debug")


@hybrid_kernels
@task_or_system
def test_each_half_of_a_hybrid_keeps_its_own_sections(guest, standin, where):
    standin.core(hybrid=1)
    record(guest, ["--split-contexts"], *where, "-e", f"{marks_of('core')},{marks_of('atom')}",
           *ON_EACH_CPU)
    assert samples(guest) == {"core.process": 70, "atom.process": 5}


@hybrid_kernels
def test_event_that_perf_opens_on_both_halves_of_a_hybrid_is_split_on_both(guest, standin):
    standin.core(hybrid=1, cycles_per_mark=WEIGHT)
    record(guest, ["--split-contexts"], "-c", WEIGHT, "-e", "cycles,instructions", *ON_EACH_CPU)
    assert samples(guest) == {"cycles.process": 75, "instructions.process": 75}


@hybrid_kernels
def test_counters_of_a_hybrid_hold_exactly_the_regions(guest, standin):
    standin.core(hybrid=1)
    result = guest.run("perfgate", "stat", "--start=closed", "-x,",
                       "-e", "cpu_core/marks,name=core/,cpu_atom/marks,name=atom/", "--no-scale",
                       *ON_EACH_CPU)
    assert counts(result.stderr) == {"core": 70, "atom": 5}


@pytest.mark.kernels("7.x-perf")
def test_event_that_is_not_open_on_a_cpu_gives_its_sections_to_no_other(guest):
    record(guest, ["--split-contexts"], "-e", "cpu-clock,task-clock/cpu=0/",
           "taskset", 2, *steps("on burn:100 off"))
    assert {name.split(".")[0] for name in samples(guest)} == {"cpu-clock"}


@pytest.mark.parametrize("options", [["--scope=all", "-a"], ["-a"], []],
                         ids=["scope all", "-a", "no option"])
def test_uncore_counter_holds_exactly_the_regions(guest, standin, options):
    standin.uncore()
    result = guest.run("perfgate", "stat", "--gate-report=report", *options, "-x,", "-e", ALL_MARKS,
                       *JOB)
    assert counts(result.stderr) == {ALL_MARKS: IN_REGIONS}
    assert not json.loads(guest.read("report"))["warnings"]

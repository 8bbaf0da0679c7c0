# SPDX-License-Identifier: MIT
"""What perf makes of its command line, which is often more than the words say."""

import re
import subprocess

import pytest

from tests.marks import MARK, QUICK, counts, report_of, samples, steps
from tests.standin import ALL_MARKS, WEIGHT
from tests.vm.host import BUILD

pytestmark = pytest.mark.one_kernel

REGION = steps("m30 on m100 off m70")
both_perfs = pytest.mark.kernels("6.12", "7.x-perf")


def stat(guest, *argv, **options):
    return report_of(guest, "stat", *argv, **options)


@both_perfs
@pytest.mark.parametrize("tool", ["record", "stat"])
def test_each_option_in_perfs_help_takes_the_next_word_just_if_it_does_in_perf(guest, tool):
    result = guest.run("perf", tool, "--help-all", check=False)
    takes_word = {option: bool(value)
                  for letter, name, value in re.findall(r"^ {4}(?:(-\w), | {4})(--[\w-]+)( <)?",
                                                        result.stdout + result.stderr, re.M)
                  for option in (letter, name) if option}
    assert takes_word["-e"] and not takes_word["--all-cpus"] and len(takes_word) > 70

    def takes_word_in_perfgate(option):
        """The first wrong gate option is refused, and another option's value is none."""
        argv = [BUILD / "bin/perfgate", tool, "-v", option, "--gate-quiet=1", "--descendants=1"]
        error = subprocess.run(argv, capture_output=True, text=True).stderr
        return re.search(r"(--\S+) takes no value", error)[1] == "--descendants"

    assert {option: takes_word_in_perfgate(option) for option in takes_word} == takes_word


@both_perfs
def test_times_that_perf_measures_by_itself_are_reported(guest):
    spellings = ["duration_time", f"{MARK},user_time", "{cs,system_time:u}"]
    if guest.kernel.own_perf:
        spellings += ["tool/duration_time/", "cs,tool/config=2/", "cs,DURATION_TIME"]
    assert {events: stat(guest, "-e", events, *REGION)["warned"] for events in spellings} == (
        dict.fromkeys(spellings, ["ungated-time"]))
    assert stat(guest, *REGION)["warned"] == []
    assert stat(guest, "--start=open", "-e", "cs,duration_time", "true")["warned"] == []


@pytest.mark.kernels("7.x-perf")
def test_a_metric_is_reported_just_if_it_uses_such_a_time(guest):
    assert stat(guest, "-M", "CPUs_utilized", *REGION)["warned"] == ["ungated-time"]
    assert stat(guest, "-M", "cs_per_second", *REGION)["warned"] == []


@pytest.mark.kernels("6.12")
def test_no_events_is_reported_only_if_perf_had_some_to_open(guest):
    assert stat(guest, "-n", *REGION)["warned"] == []
    unsupported = stat(guest, "-e", "cycles", *REGION)
    assert "<not supported>" in unsupported["stderr"] and unsupported["warned"] == []
    guest.write("wrapper", '#!/bin/sh\nperf "$@"\nexit\n', mode=0o755)
    assert stat(guest, "-e", "cycles,cs", *REGION, env={"PERF": "./wrapper"})["warned"] == [
        "no-events"]


@pytest.mark.kernels("6.12")
def test_plain_runs_start_perf_once(guest, standin):
    standin.core()
    standin.uncore()
    guest.write("perf", '#!/bin/sh\necho "$1" >>runs\nexec /usr/bin/perf "$@"\n', mode=0o755)
    for argv in (["stat"], ["stat", "-e", "cycles,cs"], ["stat", "-e", MARK], ["record", *QUICK]):
        guest.run("perfgate", *argv, "true", env={"PERF": "./perf"})
    assert guest.read("runs").split() == ["stat", "stat", "stat", "record"]


@both_perfs
def test_a_probe_whose_name_looks_like_modifiers_is_counted_and_sampled(guest):
    control = "/sys/kernel/tracing/kprobe_events"
    guest.run("sh", "-c", f"echo p:probe_app/pub __x64_sys_getppid >>{control}")
    try:
        report = stat(guest, "-x,", "-ecs,{probe_app:pub}", *REGION)
        assert (counts(report["stderr"])["probe_app:pub"], report["warned"]) == (100, [])
        report_of(guest, "record", "--split-contexts", *QUICK, "-e", "probe_app:pub", *REGION)
        assert samples(guest) == {"probe_app:pub.process": 130}
    finally:
        guest.run("sh", "-c", f"echo -:probe_app/pub >>{control}")


@both_perfs
@pytest.mark.cpus(2)
def test_uncore_events_alone_are_counted_in_scope_all(guest, standin):
    standin.uncore()
    for event in (ALL_MARKS, "all_marks"):
        report = stat(guest, "-x,", "-e", event, *REGION)
        assert (list(counts(report["stderr"]).values()), report["scope"], report["warned"]) == (
            [100], "all", [])
    assert stat(guest, "-e", "minor-faults", *REGION)["scope"] == "team"


@both_perfs
def test_a_users_tasks_are_recorded_in_scope_all_just_if_perf_watches_whole_cpus(guest):
    # Debian's perf is built without the BPF filter, so only the trial can really run.
    guest.write("perf", '#!/bin/sh\n[ "$2" != --dry-run ] || exec /usr/bin/perf "$@"\n', mode=0o755)
    options = {"env": {"PERF": "./perf"}, "check": False}
    scope = report_of(guest, "record", "-u", "1000", "true", **options)["scope"]
    split = guest.run("perfgate", "record", "--split-contexts", "-u", "1000", "true", **options)
    assert (scope, "in place of -u" in split.stderr) == (
        ("all", True) if guest.kernel.own_perf else ("team", False))


@both_perfs
@pytest.mark.parametrize("gate, options", [
    ([], ["-a"]), ([], ["--per-thread"]), (["--context=process"], []), (["--split-contexts"], []),
    (["--extrapolate"], []),
], ids=lambda words: "".join(words))
@pytest.mark.cpus(2)
def test_default_event_with_a_count_is_filtered_on_intel(guest, standin, gate, options):
    standin.core(cycles_per_mark=WEIGHT)
    report = report_of(guest, "record", "--start=closed", "--no-labels", *gate, *QUICK, *options,
                       "-c", WEIGHT, *REGION)
    assert (report["samples_kept"], report["switched_events"], report["warned"]) == (100, 0, [])
    assert (sum(samples(guest).values()), standin.bypassed()) == (100, 0)


@both_perfs
def test_an_event_whose_name_hides_a_period_keeps_its_symbols_and_is_extrapolated(guest, standin):
    standin.core()
    # perf treats the terms in sysfs as it does those in its own tables of Intel's events.
    events = "/sys/bus/event_source/devices/cpu/events"
    guest.run("mkdir", "events")
    guest.write("events/l3_miss", f"event=0x10,weight={WEIGHT},period={WEIGHT}\n")
    guest.run("mount", "--bind", "events", events)
    try:
        report = report_of(guest, "record", "--no-labels", *QUICK, "-e", "cpu/l3_miss/pp", *REGION)
        assert (report["samples_kept"], report["warned"]) == (100, [])
        assert "[unknown]" not in samples(guest, "sym")
        report = report_of(guest, "record", "--extrapolate", *QUICK, "-e", "cpu/l3_miss/", *REGION)
        assert (report["samples_kept"], report["warned"]) == (130, [])
    finally:
        guest.run("umount", events)

# SPDX-License-Identifier: MIT
"""Samples by the context that they interrupted, and the times that --timings records."""

import collections
import errno
import re

import pytest

from tests import raw
from tests.marks import MARK, QUICK, report_of, samples, script, steps
from tests.raw import Profiler, Target, fails_with, words
from tests.standin import NMI_MARKS, WEIGHT

RECEIVE = "net:netif_receive_skb"
TIMER = "timer:hrtimer_expire_entry"
FLOOD = ("ping", "-q", "-f", "-c", "1000", "127.0.0.1")


def record(guest, gate, *argv, **options):
    """Returns the gate's report."""
    return report_of(guest, "record", *gate, *QUICK, *argv, **options)


def chains_by_section(guest):
    sections = collections.defaultdict(list)
    for sample in script(guest, "ip,sym", chains=True):
        header, *frames = sample.splitlines()
        sections[header.split()[-1].rstrip(":")].append({frame.split()[-1] for frame in frames})
    return sections


@pytest.mark.x86
@pytest.mark.kernel_symbols
@pytest.mark.one_kernel
@pytest.mark.cpus(2)
def test_receive_path_appears_only_under_softirq_with_its_call_chains(guest):
    report = record(guest, ["--split-contexts"], "-g", "-F", "1000", "-e", "cpu-clock", *FLOOD)
    sections = chains_by_section(guest)
    assert [name for name, chains in sections.items()
            if any("net_rx_action" in chain for chain in chains)] == ["cpu-clock.softirq"]
    assert {name: len(chains) for name, chains in sections.items()} == {
        f"cpu-clock.{context}": count for context, count in report["context_samples"].items()
        if count}
    assert sum(map(len, sections.values())) == report["samples_kept"] and not report["warnings"]


@pytest.mark.x86
@pytest.mark.parametrize("where", [[], ["-a"]], ids=["task", "system"])
def test_several_events_each_get_their_own_sections(guest, where):
    record(guest, ["--split-contexts"], *where, "-e", f"{RECEIVE},{MARK}",
           "-e", "irq_vectors:local_timer_entry", "sh", "-c", f"steps m70; exec {' '.join(FLOOD)}")
    sections = samples(guest)
    assert sections.pop("irq_vectors:local_timer_entry.hardirq") > 0
    if where:
        sections.pop("irq_vectors:local_timer_entry", None)  # From before its sink was enabled.
    assert sections.pop(f"{MARK}.process") in (70, 71)  # Some shells ask for their parent.
    assert list(sections) == [f"{RECEIVE}.softirq"]
    # A task's events miss the few packets that are left to ksoftirqd.
    assert sections[f"{RECEIVE}.softirq"] == 2000 or not where


def test_child_keeps_its_user_call_chain_and_regions_still_apply(guest):
    report = record(guest, ["--split-contexts", "--start=closed"], "--call-graph=dwarf,2048",
                    "-e", MARK, "--filter", "common_pid != 1", "sh", "-c", "plugin_host 5; exit")
    (section, chains), = chains_by_section(guest).items()
    assert section == f"{MARK}.process" and len(chains) == report["regions"] * 5 == 5
    assert all("main" in chain for chain in chains)


@pytest.mark.parametrize("contexts, marks", [("process", 70), ("softirq,hardirq", 0)])
def test_context_keeps_only_those_samples_of_a_program_that_makes_no_call(guest, contexts, marks):
    record(guest, [f"--context={contexts}"], "-e", f"{{{MARK},{TIMER}}}", *steps("m70 burn:50"))
    kept = samples(guest)
    assert kept[MARK] == marks and bool(kept[TIMER]) == (not marks)


def test_closing_line_gives_the_shares_and_report_shows_the_section(guest):
    result = guest.run("perfgate", "record", "--split-contexts", *QUICK, "-e",
                       MARK if guest.kernel.own_perf else f"{{{MARK}}}",
                       *steps("m70"), tty=True)
    assert "process 100.0%, softirq 0.0%, hardirq 0.0%, nmi 0.0%" in result.stderr
    report = guest.run("perf", "report", "-i", "perf.data", "--stdio", "--no-group", "-s", "comm")
    assert re.findall(r"Samples: (\d+) +of event '(.*)'", report.stdout) == [
        ("70", f"{MARK}.process")]


def test_unprivileged_user_sees_no_kernel_address(guest):
    """Without call chains, which newer kernels refuse such a user unless they omit the kernel."""
    def modes(user):
        record(guest, ["--split-contexts"], "-e", "cpu-clock", "plugin_host", "20000", user=user)
        return {"kernel" if int(sample.split()[-1], 16) >> 48 == 0xFFFF else "user"
                for sample in script(guest, "ip")}

    assert modes(1000) == {"user"}
    assert modes(0) == {"user", "kernel"}


@pytest.mark.parametrize("exclude_kernel, expected", [(0, [0, 3]), (1, [3, 0])])
def test_sink_that_may_not_see_the_kernel_gets_no_sample_from_it(guest, exclude_kernel, expected):
    profiler, target = Profiler(guest), Target(guest, "fork:1 fork:2 fork:3")
    session = profiler.session(start=raw.OPEN)
    session.ioctl(raw.SET_SAMPLING, words(raw.SPLIT, 0, 0))
    source = {"config": "sched:sched_process_fork"}
    sink = {"kind": profiler.pmu(), "config": raw.SINK, "exclude_kernel": exclude_kernel}
    rings = [[profiler.map_ring(session.watch(target.pid, cpu=cpu, period=1, **options))
              for cpu in range(guest.cpus)] for options in (source, sink)]
    target.finish()
    assert [sum(map(profiler.samples_in, event)) for event in rings] == expected


def test_samples_reach_the_sink_of_their_own_session_and_target_only(guest):
    targets = [Target(guest, "m70", user=1000), Target(guest, "m5", user=1000)]
    root, user = Profiler(guest), Profiler(guest, user=1000)

    def sinks(session, pid, with_source):
        profiler, rings = session.profiler, []
        for cpu in range(guest.cpus):
            if with_source:
                session.watch(pid, cpu=cpu, period=1)
            rings.append(profiler.map_ring(session.watch(
                pid, cpu=cpu, kind=profiler.pmu(), config=raw.SINK, period=1,
                exclude_kernel=profiler is user)))
        return lambda: sum(map(profiler.samples_in, rings))

    sessions = [profiler.session(start=raw.OPEN) for profiler in (root, user)]
    for session in sessions:
        session.ioctl(raw.SET_SAMPLING, words(raw.SPLIT, 0, 0))
    totals = [sinks(sessions[0], targets[0].pid, True), sinks(sessions[0], targets[1].pid, False),
              sinks(sessions[1], targets[0].pid, False)]
    for target in targets:
        target.finish()
    assert [total() for total in totals] == [70, 0, 0]


@pytest.mark.parametrize("strangers, missed", [(255, 0), (256, 70)])
def test_search_for_a_sink_is_bounded_and_says_when_it_gave_up(guest, strangers, missed):
    profiler, target = Profiler(guest), Target(guest, "m70")
    session, sink = profiler.session(start=raw.OPEN), {"kind": profiler.pmu(), "config": raw.SINK}
    session.ioctl(raw.SET_SAMPLING, words(raw.SPLIT, 0, 0))
    session.watch(target.pid, period=1)
    session.watch(target.pid, period=1, **sink)
    for _ in range(strangers):
        profiler.event(target.pid, period=1, **sink)
    target.finish()
    assert session.stats().missed == missed


def test_bad_settings_for_sampling_are_refused(guest):
    session = Profiler(guest).session()
    for values in [(8, 0, 0), (0, 16, 0), (0, 0, 1)]:
        with fails_with(errno.EINVAL):
            session.ioctl(raw.SET_SAMPLING, words(*values))
    session.watch(Target(guest, "").pid)
    with fails_with(errno.EBUSY):
        session.ioctl(raw.SET_SAMPLING, words(raw.SPLIT, 0, 0))


@pytest.mark.parametrize("argv, message", [
    ("record --context=irq true", "Use process, softirq, hardirq or nmi"),
    ("stat --extrapolate true", "Use them with perfgate record"),
    ("run --split-contexts perf record true", "Use perfgate record"),
    ("record --split-contexts -e sched:* true", "without wildcards"),
    ("record --extrapolate -e a,b -G c,d true", "one cgroup"),
    ("record --timings --extrapolate true", "one or the other"),
    ("record --timings -e {a,b} true", "Use --extrapolate"),
])
def test_what_cannot_work_is_refused_with_its_fix(guest, argv, message):
    result = guest.run("perfgate", *argv.split(), check=False)
    assert result.returncode == 125 and message in result.stderr


def test_event_that_cannot_be_filtered_by_context_is_reported(guest):
    report = record(guest, ["--context=process"], "-i", "-e", "{cpu-clock,faults}:S", "true")
    assert report["warned"] == ["unfiltered"]


@pytest.mark.kernels("6.12")
def test_samples_without_a_period_are_reported_as_unscaled(guest, standin):
    standin.core()
    options = ("-e", NMI_MARKS, *steps("m70"))
    report = record(guest, ["--extrapolate"], "--no-period", *options)
    assert (report["warned"], report["unscaled_samples"]) == (["unscaled"], 70)
    assert record(guest, ["--extrapolate"], *options)["warned"] == []


@pytest.mark.kernels("7.x-perf")
def test_hybrid_cores_keep_their_labels_and_an_event_left_without_sinks_is_reported(guest, standin):
    standin.core(hybrid=1, cycles_per_mark=WEIGHT)
    events = ("-e", f"cycles/period={WEIGHT},name=a/,instructions/period={2 * WEIGHT},name=b/")
    report = record(guest, ["--split-contexts"], *events,
                    "taskset", "1", *steps("m60"))
    assert (samples(guest), report["warned"]) == ({"a.process": 60, "b.process": 30}, [])
    report = record(guest, ["--split-contexts"], *events, "taskset", "2", *steps("m20"))
    assert (samples(guest), report["warned"]) == ({"a.process": 20, "b.process": 10}, [])
    # Without CPUs to tell them apart, the sinks serve only the second of the two kinds of core.
    assert record(guest, ["--split-contexts"], "--per-thread", *events, "true")["warned"] == [
        "unsplit"]


def timed_samples(guest):
    """The number of samples that carry both times, by the id of the event that took them."""
    dump = guest.run("perf", "report", "-i", "perf.data", "-D").stdout
    taken = [record for record in dump.split("\n\n") if "PERF_RECORD_SAMPLE" in record]
    assert all(re.search(r"time enabled \w+\n.*time running", record) for record in taken)
    return len(taken)


@pytest.mark.parametrize("where", ["-a", "--no-inherit"])
def test_timings_come_with_each_sample_and_every_member_of_a_group_samples(guest, where):
    def taken(group):
        report = record(guest, ["--timings"], where, "--synth=no", "-e", group, *steps("m70"))
        assert not report["warnings"]
        return timed_samples(guest)

    assert taken("{page-faults,minor-faults}") > 0
    events = guest.run("perf", "evlist", "-v", "-i", "perf.data").stdout.splitlines()
    assert ["sample_freq" in event for event in events if "-faults" in event] == [True, True]
    if not guest.kernel.own_perf:
        assert taken(f"{{{MARK},syscalls:sys_exit_getppid}}") == 140


def perf_that_claims(guest, version):
    """The environment for a perf whose version says nothing of what it does."""
    guest.write("perf", f'#!/bin/sh\n[ "$1" = --version ] && exec echo perf version {version}\n'
                'exec /usr/bin/perf "$@"\n', mode=0o755)
    return {"PERF": "./perf"}


@pytest.mark.kernels("6.12", "7.x-perf")
def test_split_of_a_group_is_refused_just_if_perf_would_reorder_it(guest):
    sorts = guest.kernel.own_perf
    result = guest.run("perfgate", "record", "--split-contexts", *QUICK, "-e", "{cs,faults}",
                       "true", env=perf_that_claims(guest, "5.14" if sorts else "9.9"), check=False)
    assert (result.returncode, "without braces" in result.stderr) == (125 * sorts, sorts)


@pytest.mark.kernels("6.12", "7.x-perf")
def test_timings_across_threads_are_reported_just_if_perf_would_mix_them(guest):
    mixes = not guest.kernel.own_perf
    report = record(guest, ["--timings"], "-e", MARK, *steps("thread:1 m30 @1 m40"),
                    env=perf_that_claims(guest, "9.9" if mixes else "5.14"))
    assert report["warned"] == ["timings-across-threads"] * mixes


def test_timings_of_inherited_events_work_or_point_to_extrapolate(guest):
    result = guest.run("perfgate", "record", "--timings", *QUICK, "-e", MARK,
                       *steps("thread:1 m30 @1 m40"), check=False)
    if guest.kernel.version < (6, 12):
        assert result.returncode == 125 and "--extrapolate" in result.stderr
    else:
        assert (result.returncode, timed_samples(guest)) == (0, 70), result.stderr

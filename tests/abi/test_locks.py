# SPDX-License-Identifier: MIT
"""The event lock-acquire."""

import errno
import json
import os
import re

import pytest

from tests import raw
from tests.marks import QUICK, counts, script, steps
from tests.raw import Profiler, Target, fails_with

TAKE = "/sys/module/lock_taker/parameters/take"
IN_PROCESS = 1
MANY = 20000

x86 = pytest.mark.x86


@pytest.fixture
def taker(guest):
    guest.run("insmod", guest.test_module("lock_taker"))
    yield
    guest.run("rmmod", "lock_taker")


def lock_event(profiler, pid, **options):
    return profiler.event(pid, kind=profiler.pmu(), config=raw.LOCK_ACQUIRE, **options)


def take(batches=1):
    """Shell that takes the lock MANY times a batch. Each keeps its CPU, so must be short."""
    return "; ".join([f"echo plain {MANY} -1 > {TAKE}"] * batches)


def armed_probes(guest):
    return re.findall(r"_raw_spin_\w+", guest.read("/sys/kernel/debug/kprobes/list"))


@x86
def test_each_form_of_locking_raises_the_count_by_exactly_its_number(guest, taker):
    profiler = Profiler(guest)
    events = [lock_event(profiler, 0, config1=IN_PROCESS),
              lock_event(profiler, -1, cpu=0, config1=IN_PROCESS)]
    guest.run("taskset", "-p", "1", profiler.pid)
    parameter = profiler.open(TAKE, os.O_WRONLY)
    # On PREEMPT_RT, disabling softirqs can sleep, which the test's module does not allow.
    forms = ["plain", "irq", "irqsave", "trylock", "failed_trylock"] + (
        [] if guest.kernel.name.endswith("rt") else ["bh", "trylock_bh"])

    def rise(order):
        profiler.call("write", parameter, order, len(order))
        return int(guest.read(TAKE.replace("/take", "/rise")))

    # The very end of an interrupt counts as the process, and can take a lock too.
    for form in forms:
        for event in events:
            least = min(rise(f"{form} 1000 {event}".encode()) for _ in range(5))
            assert (form, least) == (form, 1000)
    profiler.close(parameter)


@x86
def test_several_events_agree_and_those_of_each_cpu_add_up(guest):
    profiler, target = Profiler(guest), Target(guest, "exec thread:1 loop:99 @1 @0 end stop")
    events = [lock_event(profiler, target.pid, cpu=cpu, disabled=1, enable_on_exec=1,
                         config1=IN_PROCESS) for cpu in (-1, -1, *range(guest.cpus))]
    target.advance()

    def agree():
        first, second, *by_cpu = map(profiler.count, events)
        return first == second == sum(by_cpu) > 200

    assert raw.eventually(agree)


@x86
def test_system_wide_count_is_the_sum_of_the_cpus(guest, taker):
    result = guest.run(
        "perf", "stat", "-x,", "-a", "-e", "lock-acquire", "-o", "whole",
        "perf", "stat", "-x,", "-a", "-A", "-e", "perfgate/lock-acquire/", "sh", "-c",
        f"taskset 1 sh -c '{take(5)}'; taskset 2 sh -c '{take(10)}'")
    by_cpu = [int(line.split(",")[1]) for line in result.stderr.splitlines()]
    assert by_cpu[0] >= 5 * MANY and by_cpu[1] >= 10 * MANY
    assert sum(by_cpu) <= counts(guest.read("whole"))["lock-acquire"] < sum(by_cpu) + 5 * MANY


@x86
@pytest.mark.parametrize("start, regions", [("closed", 0), ("open", 1)])
def test_count_takes_in_children_and_obeys_the_gate(guest, taker, start, regions):
    result = guest.run("perfgate", "stat", f"--start={start}", "-x,", "-e", "lock-acquire",
                       "sh", "-c", f"({take()})")
    total = counts(result.stderr)["lock-acquire"]
    assert total // MANY == regions and bool(total) == bool(regions)


@x86
@pytest.mark.kernel_symbols
def test_samples_show_who_takes_the_locks(guest, taker):
    guest.run("perf", "record", *QUICK, "-g", "-c", "100", "-e",
              "perfgate/lock-acquire,contexts=1/", "sh", "-c", take())
    taken = sum(" param_attr_store" in chain for chain in script(guest, "ip,sym", chains=True))
    # The few locks that the same write takes besides can fill one more period.
    assert taken - MANY // 100 in (0, 1)


@x86
def test_sampling_every_acquisition_with_a_wakeup_for_each_does_not_hang(guest):
    result = guest.run("perf", "record", *QUICK, "--no-buffering", "-a", "-c", "1", "--synth=no",
                       "-e", "lock-acquire", *steps("m1"))
    assert "Captured and wrote" in result.stderr


@x86
@pytest.mark.parametrize("sample_type, skips", [(0, False), (raw.SAMPLE_READ, True)])
def test_group_is_not_read_while_perf_is_scheduling_it(guest, sample_type, skips):
    """A clock that samples starts its timer then, which takes a lock."""
    profiler, target = Profiler(guest), Target(guest, "stop")
    session = profiler.session()
    leader = lock_event(profiler, target.pid, period=1, inherit=0, config1=IN_PROCESS,
                        sample_type=sample_type, read_format=raw.FORMAT_GROUP)
    profiler.event(target.pid, group=leader, kind=raw.SOFTWARE, config=raw.CPU_CLOCK, inherit=0,
                   period=10**10)
    ring = profiler.map_ring(leader)
    target.advance()
    target.finish()
    samples = profiler.samples_in(ring) // (4 if skips else 1)
    skipped = profiler.group_counts(leader)[0] - samples
    assert samples and bool(skipped) == skips and skipped <= session.missed_locks()


@x86
@pytest.mark.parametrize("sample_type, skips", [(0, False), (raw.SAMPLE_READ, True)])
def test_sink_does_not_read_its_group_while_perf_is_scheduling_it(guest, sample_type, skips):
    profiler, target = Profiler(guest), Target(guest, "stop")
    session = profiler.session(start=raw.OPEN)
    session.ioctl(raw.SET_SAMPLING, raw.words(raw.SPLIT, 0, 0))
    source = session.add(lock_event(profiler, target.pid, period=1, inherit=0, config1=IN_PROCESS))
    sink = session.watch(target.pid, kind=profiler.pmu(), config=raw.SINK, period=1, inherit=0,
                         sample_type=sample_type, read_format=raw.FORMAT_GROUP)
    profiler.event(target.pid, group=sink, kind=raw.SOFTWARE, config=raw.CPU_CLOCK, inherit=0,
                   period=10**10)
    ring = profiler.map_ring(sink)
    target.advance()
    target.finish()
    samples = profiler.samples_in(ring) // (4 if skips else 1)
    skipped = session.stats().missed
    assert samples and bool(skipped) == skips and samples + skipped <= profiler.count(source)


@x86
def test_probes_are_armed_only_while_an_event_is_open(guest):
    profiler = Profiler(guest)
    assert armed_probes(guest) == []
    first, second = lock_event(profiler, 0), lock_event(profiler, 0)
    profiler.close(first)
    assert len(armed_probes(guest)) >= 6
    profiler.close(second)
    assert armed_probes(guest) == []


@x86
def test_event_needs_privilege_and_the_kernel(guest):
    with fails_with(errno.EACCES):
        lock_event(Profiler(guest, user=1000), 0, exclude_kernel=1)
    with fails_with(errno.EINVAL):
        lock_event(Profiler(guest), 0, exclude_kernel=1)
    assert "perfgate/lock-acquire/" in guest.run("perf", "list", "--no-desc", "pmu").stdout


def test_task_that_once_had_an_event_of_the_pmu_outlives_the_module(guest):
    profiler = Profiler(guest)
    target = Target(guest, "thread:1 loop:50 @1 m1 @0 end")
    profiler.close(profiler.event(target.pid, kind=profiler.pmu(), config=raw.SINK))
    marks = profiler.event(target.pid)
    guest.unload()
    target.finish()
    assert profiler.count(marks) == 50


@pytest.mark.kernels("arm64")
def test_kernel_that_inlines_its_locks_has_no_event_and_status_says_why(guest):
    assert "lock-acquire" not in guest.run("ls", "/sys/devices/perfgate/events").stdout
    status = json.loads(guest.run("perfgate", "status", "--json").stdout)
    assert "inlines" in status["module"]["absent_features"]["lock-acquire"]
    with fails_with(errno.EOPNOTSUPP):
        lock_event(Profiler(guest), 0)

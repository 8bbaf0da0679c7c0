# SPDX-License-Identifier: MIT
"""A weak event through its life: the profiler's wish, groups, closing, and the way back out."""

import errno
import fcntl
import itertools
import os
import struct

import pytest

from tests import raw
from tests.raw import Profiler, Session, Target, fails_with
from tests.standin import CONFIG_MARKS, COUNTERS, TYPE_RAW


def test_neither_the_profiler_nor_the_program_overrides_the_other(guest):
    profiler = Profiler(guest)
    target = Target(guest, "on m1 stop m2 off m4 stop m8 stop m16 on m32 stop off on m64")
    event = profiler.session().watch(target.pid, disabled=1)
    for command in (raw.PERF_ENABLE, raw.PERF_DISABLE, raw.PERF_ENABLE, raw.PERF_DISABLE):
        target.advance()
        profiler.ioctl(event, command)
    target.finish()
    assert profiler.count(event) == 2 + 32


def test_profilers_enable_reaches_open_threads_only(guest):
    profiler = Profiler(guest)
    target = Target(guest, "thread:1 thread:2 @1 on @2 off @0 stop m1 @1 m20 @2 m300")
    event = profiler.session().watch(target.pid, disabled=1)
    target.advance()
    profiler.ioctl(event, raw.PERF_ENABLE)
    target.finish()
    assert profiler.count(event) == 20


def test_profilers_own_prctl_is_its_wish_too(guest):
    profiler = Profiler(guest)
    target = Target(guest, "thread:1 stop on m1 off stop m20 on @1 m300 @0 stop off on m4000")
    event = profiler.session().watch(target.pid)
    for option in (raw.PR_DISABLE, raw.PR_ENABLE, raw.PR_DISABLE):
        target.advance()
        profiler.call("prctl", option)
    target.finish()
    assert profiler.count(event) == 300


@pytest.mark.x86  # arm64 gives a task no breakpoint in the kernel.
@pytest.mark.kernel_symbols
@pytest.mark.parametrize("disabled, expected", [(1, 0), (0, 20)])
def test_modified_breakpoint_is_wished_as_its_new_attributes_say(guest, disabled, expected):
    profiler, target = Profiler(guest), Target(guest, "m1 on m20 off m300")
    symbols = guest.read("/proc/kallsyms").splitlines()
    (address,) = (int(line.split()[0], 16) for line in symbols
                  if line.endswith(" __x64_sys_getppid"))
    attributes = {"kind": raw.BREAKPOINT, "config": 0, "bp_type": 4, "config1": address,
                  "config2": 8, "inherit": 0}
    event = profiler.session().watch(target.pid, **attributes)
    profiler.ioctl(event, raw.PERF_MODIFY, profiler.attr(**attributes, disabled=disabled))
    target.finish()
    assert profiler.count(event) == expected


def test_enable_on_exec_is_a_wish_for_the_task_that_execs(guest):
    profiler = Profiler(guest)
    target = Target(guest, "on m1 fork:1 @1 m2 off exec m4 on m8 fork:2 @2 m16 @0 off on m32")
    event = profiler.session().watch(target.pid, disabled=1, enable_on_exec=1)
    target.finish()
    assert profiler.count(event) == 8 + 16


def test_refresh_runs_for_its_number_of_samples_inside_regions(guest):
    profiler, target = Profiler(guest), Target(guest, "m5 on m2 off m5 on m1 off on m20")
    event = profiler.session().watch(target.pid, period=1, disabled=1, inherit=0)
    profiler.ioctl(event, raw.PERF_REFRESH, 3)
    target.finish()
    assert profiler.count(event) == 3


@pytest.mark.x86
def test_enable_behind_a_closed_gate_revives_a_pinned_event_that_found_no_counter(guest, standin):
    standin.core()
    profiler, target = Profiler(guest), Target(guest, "on m1 off stop on m20 off m300")
    marks = {"kind": TYPE_RAW, "config": CONFIG_MARKS, "pinned": 1, "inherit": 0}
    rivals = [profiler.event(target.pid, **marks) for _ in range(COUNTERS)]
    event = profiler.session().watch(target.pid, **marks)
    target.advance()
    assert profiler.call("read", event, bytes(8), 8)[0] == 0
    profiler.close(rivals[0])
    profiler.ioctl(event, raw.PERF_ENABLE)
    target.finish()
    assert profiler.count(event) == 20


def test_event_that_already_has_copies_joins_with_each_in_its_own_state(guest):
    profiler = Profiler(guest)
    target = Target(guest, "thread:1 fork:2 @1 on @0 stop m1 @1 m20 @2 m300 on m4000")
    counter, sampler = profiler.event(target.pid), profiler.event(target.pid, period=1)
    target.advance()
    session = profiler.session()
    session.add(counter)
    session.add(sampler)
    target.finish()
    assert (profiler.count(counter), session.stats().samples_kept) == (4020, 4020)


@pytest.mark.parametrize("how", ["remove", "close the session"])
def test_event_is_ordinary_again_once_it_leaves(guest, how):
    profiler = Profiler(guest)
    target = Target(guest, "thread:1 m1 stop m20 @1 m300 off m4000 on off m1")
    session = profiler.session()
    enabled, disabled = session.watch(target.pid), session.watch(target.pid, disabled=1)
    target.advance()
    if how == "remove":
        session.remove(enabled)
        session.remove(disabled)
    else:
        session.close()
    target.finish()
    assert (profiler.count(enabled), profiler.count(disabled)) == (4321, 0)


def attach_bpf(profiler, event):
    """Attaches a program that lets every sample through."""
    code = struct.pack("<BBhiBBhi", 0xB7, 0, 0, 1, 0x95, 0, 0, 0) + b"GPL\0"
    profiler.guest.write("code", code)
    address = profiler.call("mmap", 0, 4096, 1, 2, profiler.open("code"), 0)[0]
    attr = struct.pack("<IIQQ", 7, 2, address, address + 16)
    profiler.ioctl(event, raw.PERF_SET_BPF, profiler.call("bpf", 5, attr, len(attr))[0])


def test_sampled_copies_outlive_the_module(guest):
    profiler, target = Profiler(guest), Target(guest, "thread:1 stop m9 burn:30 @1 m9 burn:30")
    session = profiler.session()
    marks = session.watch(target.pid, period=1)
    clock = session.watch(target.pid, kind=raw.SOFTWARE, config=raw.CPU_CLOCK, period=500000)
    attach_bpf(profiler, clock)
    target.advance()
    session.close()
    guest.unload()
    target.finish()
    assert profiler.count(marks) == 18 and profiler.count(clock) > 0


@pytest.mark.parametrize("addition", ["bpf", "sigio"])
def test_sampling_event_that_gains_side_effects_is_switched(guest, addition):
    profiler, target = Profiler(guest), Target(guest, "burn:20")
    session = profiler.session()
    clock = session.watch(target.pid, kind=raw.SOFTWARE, config=raw.CPU_CLOCK, period=500000,
                          disabled=1)
    if addition == "bpf":
        attach_bpf(profiler, clock)
    else:
        profiler.call("fcntl", clock, fcntl.F_SETFL, os.O_ASYNC)
    profiler.ioctl(clock, raw.PERF_ENABLE)
    target.finish()
    assert (profiler.count(clock), session.stats().switched_events) == (0, 1)


def test_group_joins_and_leaves_whole_by_any_member(guest):
    profiler, target = Profiler(guest), Target(guest, "m1 on m20 off m300 stop m4000")
    session = profiler.session()
    leader = profiler.event(target.pid, read_format=raw.FORMAT_GROUP)
    sibling = session.watch(target.pid, group=leader)
    late = profiler.event(target.pid, group=leader)
    with fails_with(errno.EEXIST):
        session.add(late)
    with fails_with(errno.EBUSY):
        profiler.session().add(leader)
    target.advance()
    assert profiler.group_counts(leader) == [20, 20, 20]
    session.remove(sibling)
    target.finish()
    assert profiler.group_counts(leader) == [4020, 4020, 4020]


def test_group_cannot_join_without_a_descriptor_for_each_member(guest):
    profiler, target = Profiler(guest), Target(guest, "")
    leader = profiler.event(target.pid, inherit=0)
    sibling = profiler.event(target.pid, group=leader, inherit=0)
    profiler.call("mmap", 0, 4096, 1, 1, sibling, 0)
    profiler.close(sibling)
    with fails_with(errno.ENXIO):
        profiler.session().add(leader)


def test_sampling_group_is_switched_once_it_gains_a_counter(guest):
    profiler, target = Profiler(guest), Target(guest, "m1 on m20 off m300")
    leader = profiler.session().watch(target.pid, period=1)
    counter = profiler.event(target.pid, group=leader)
    target.finish()
    assert profiler.count(counter) == 20


def test_siblings_are_gated_under_a_leader_that_is_a_dummy_or_goes_away(guest):
    profiler, target = Profiler(guest), Target(guest, "m1 on m20 off exec m300 on m4000")
    session = profiler.session()
    leaders = [session.watch(target.pid, kind=raw.SOFTWARE, config=raw.DUMMY),
               session.watch(target.pid, remove_on_exec=guest.kernel.version >= (5, 13)),
               session.watch(target.pid)]
    siblings = [profiler.event(target.pid, group=leader) for leader in leaders]
    profiler.close(leaders[-1])
    target.finish()
    assert [profiler.count(fd) for fd in siblings] == [4020, 4020, 4020]


def test_sibling_is_gated_in_every_task_that_inherits_its_leader(guest):
    if guest.kernel.version < (5, 13):
        pytest.skip("inherit_thread came with Linux 5.13")
    profiler, target = Profiler(guest), Target(guest, "fork:1 @1 on exec off @0")
    leader = profiler.event(target.pid, kind=raw.SOFTWARE, config=raw.DUMMY)
    faults = profiler.event(target.pid, group=leader, kind=raw.SOFTWARE, config=raw.PAGE_FAULTS,
                            inherit_thread=1)
    session = profiler.session()
    session.add(leader)
    target.finish()
    assert session.stats().regions == 1 and profiler.count(faults) > 0


def test_sibling_is_gated_in_processes_that_inherit_it_once_its_leader_is_gone(guest):
    if guest.kernel.version < (5, 13):
        pytest.skip("inherit_thread came with Linux 5.13")
    profiler, target = Profiler(guest), Target(guest, "exec fork:1 @1 m1 on m20 off m300 @0")
    leaders = [profiler.event(target.pid, inherit_thread=1, remove_on_exec=on_exec)
               for on_exec in (0, 1)]
    siblings = [profiler.event(target.pid, group=leader) for leader in leaders]
    session = profiler.session()
    for leader in leaders:
        session.add(leader)
    profiler.close(leaders[0])
    target.finish()
    assert [profiler.count(fd) for fd in siblings] == [20, 20]


@pytest.mark.x86
def test_closing_a_descriptor_frees_its_counter_at_once(guest):
    """x86 has four breakpoints, so a fifth opens only if an earlier one is really gone."""
    profiler, target = Profiler(guest), Target(guest, "")
    session = profiler.session()
    session.adopt()
    for _ in range(20):
        profiler.close(profiler.event(target.pid, kind=raw.BREAKPOINT, config=0,
                                      bp_type=2, config1=0x10000, config2=8))
    assert session.stats().events == 0


def test_event_whose_last_reference_is_a_mapping_ends_too(guest):
    profiler, target = Profiler(guest), Target(guest, "")
    event = profiler.session().watch(target.pid, inherit=0)
    address = profiler.call("mmap", 0, 4096, 1, 1, event, 0)[0]
    profiler.close(event)
    observer = Session(profiler)
    assert observer.others()[0].events == 1
    profiler.call("munmap", address, 4096)
    assert raw.eventually(lambda: observer.others()[0].events == 0)


def test_descriptors_close_in_any_order(guest):
    profiler = Profiler(guest)
    keep_tracepoint_on = profiler.event(0)
    for order in itertools.permutations(range(4)):
        target = Target(guest, "thread:1 on m1 stop off on m1")
        session = profiler.session()
        leader = session.watch(target.pid)
        fds = [session.fd, leader, profiler.event(target.pid, group=leader),
               session.watch(target.pid, period=1)]
        target.advance()
        for index in order:
            profiler.close(fds[index])
        target.finish()
    profiler.close(keep_tracepoint_on)
    guest.unload()
    assert "perfgate" not in guest.read("/proc/modules")


def test_wakeup_obeys_the_gate_of_the_task_that_is_woken(guest):
    profiler = Profiler(guest)
    target = Target(guest, "thread:1 @1 on stop loop:50 @0 burn:1 @1 end", held=False)
    session = profiler.session(raw.THREAD)
    for cpu in range(guest.cpus):
        session.watch(target.tid, cpu=cpu, config="sched:sched_waking", period=1)
    target.finish()
    stats = session.stats()
    assert stats.samples_kept > 0 == stats.samples_dropped


@pytest.mark.parametrize("switch", ["/sys/kernel/debug/kprobes/enabled",
                                    "/proc/sys/kernel/ftrace_enabled"])
def test_disarmed_probes_are_reported(guest, switch):
    if "ftrace" in switch and (guest.kernel.version >= (7, 3) or guest.kernel.name == "arm64"):
        pytest.skip("the sysctl does not reach this kernel's kprobes")
    session = Profiler(guest).session()
    assert not session.stats().state & raw.DISARMED
    guest.write(switch, "0")
    try:
        assert session.stats().state & raw.DISARMED
    finally:
        guest.write(switch, "1")
    assert session.stats().state & raw.DISARMED


def test_sibling_that_ran_under_its_leader_is_no_trial(guest):
    profiler, target = Profiler(guest), Target(guest, "")
    session = profiler.session()
    session.adopt()
    leader = profiler.event(target.pid, disabled=1)
    sibling = profiler.event(target.pid, group=leader)
    profiler.ioctl(leader, raw.PERF_ENABLE)
    for fd in (leader, sibling):
        profiler.close(fd)
    assert session.stats().switched_events == 2


def test_adopted_cpu_wide_counter_is_reported_unless_it_is_a_trial(guest):
    profiler = Profiler(guest)
    session = profiler.session()
    session.adopt()
    profiler.close(profiler.event(-1, cpu=0, kind=raw.SOFTWARE, config=raw.CPU_CLOCK))
    assert session.stats().ungated_cpu_wide == 0
    used = profiler.event(-1, cpu=0, kind=raw.SOFTWARE, config=raw.CPU_CLOCK, disabled=1)
    profiler.ioctl(used, raw.PERF_ENABLE)
    profiler.close(used)
    assert session.stats().ungated_cpu_wide == 1

# SPDX-License-Identifier: MIT
"""Events that are given a role through the raw ABI move the gate of the task that hits them."""

import errno

import pytest

from tests import raw
from tests.raw import ROLE_CLOSE, ROLE_ENTER, ROLE_LEAVE, ROLE_OPEN, Counter, Sampler, fails_with

KPROBES = "/sys/kernel/tracing/kprobe_events"
FUNCTIONS = ("first", "second", "tail", "tight", "recurse")

# Two steps of programs/steps.c, each with a system call that no other step makes.
OPENER, CLOSER = "syscalls:sys_exit_getpid", "syscalls:sys_exit_clock_gettime"


def hitting(guest, script):
    return raw.Target(guest, script.replace("OPEN", "say").replace("CLOSE", "burn:0"))


def add_tracepoints(session, pid, opener=OPENER, closer=CLOSER, **options):
    return [session.add(session.profiler.event(pid, config=name, period=1, **options), role)
            for name, role in [(closer, ROLE_CLOSE), (opener, ROLE_OPEN)]]


def measure_functions(guest, script):
    """The marks inside nest's functions in each scope, on which a counter and a sampler agree."""
    raw.define_uprobes(guest, "nest", enter=FUNCTIONS, leave=FUNCTIONS)
    profiler = raw.Profiler(guest)
    target = guest.spawn("nest", "say", "wait", *script.split())
    target.readline()
    meters = {}
    for scope in raw.SCOPES:
        session = profiler.session(raw.SCOPES[scope])
        meters[scope] = [kind(session, target.pid) for kind in (Counter, Sampler)]
        for name, role in [("nest:leave", ROLE_LEAVE), ("nest:enter", ROLE_ENTER)]:
            session.add(profiler.event(target.pid, config=name, period=1), role)
    target.close_stdin()
    target.wait(check=True)
    totals = {scope: {meter.total() for meter in each} for scope, each in meters.items()}
    assert all(len(each) == 1 for each in totals.values()), totals
    return tuple(each.pop() for each in totals.values())


@pytest.mark.parametrize("script, team_thread_process_all", [
    ("m1 OPEN m10 OPEN m100 CLOSE m1000", (110, 110, 110, 110)),
    ("thread:1 fork:2 OPEN m1 @1 m10 @2 m100 @0 CLOSE @1 m1000 @2 m1000 @0", (111, 1, 11, 111)),
    ("thread:1 @1 OPEN m1 @0 m10 CLOSE @1 m100 CLOSE @0", (101, 101, 11, 11)),
    ("OPEN thread:1 fork:2 CLOSE m1 @1 m10 @2 m100 @0", (0, 110, 100, 0)),
    ("OPEN m1 off m10 on m100 CLOSE m1000", (101, 101, 101, 101)),
], ids=["alone", "followers", "own-hits", "made-while-open", "with-calls"])
def test_open_and_close_move_the_gate_as_calls_do(guest, script, team_thread_process_all):
    profiler, target = raw.Profiler(guest), hitting(guest, script)
    meters = []
    for scope in raw.SCOPES.values():
        session = profiler.session(scope)
        meters.append((Counter(session, target.pid), Sampler(session, target.pid)))
        add_tracepoints(session, target.pid)
    target.finish()
    counted, sampled = zip(*((one.total(), other.total()) for one, other in meters))
    assert counted == sampled == team_thread_process_all


def test_trigger_moves_only_its_own_session_and_only_until_it_is_removed(guest):
    profiler = raw.Profiler(guest)
    target = hitting(guest, "m1 OPEN m10 CLOSE m100")
    sessions = [profiler.session(), profiler.session(), profiler.session(start=raw.OPEN)]
    counters = [Counter(session, target.pid) for session in sessions]
    add_tracepoints(sessions[0], target.pid)
    target.finish()
    assert [counter.total() for counter in counters] == [10, 0, 111]
    assert [session.stats().trigger_events for session in sessions] == [2, 0, 0]

    other = hitting(guest, "OPEN m5")
    counter = Counter(sessions[0], other.pid)
    sessions[0].remove(add_tracepoints(sessions[0], other.pid)[1])
    other.finish()
    assert counter.total() == 0


def test_cpu_wide_trigger_is_heard_only_in_tasks_that_carry_a_weak_event(guest):
    profiler = raw.Profiler(guest)
    session = profiler.session()
    target, bystander = hitting(guest, "m1 OPEN m10 CLOSE m100"), hitting(guest, "OPEN m1")
    sampler = Sampler(session, target.pid)
    for cpu in range(guest.cpus):
        add_tracepoints(session, -1, cpu=cpu, inherit=0)
    bystander.finish()
    assert session.stats().regions == 0
    target.finish()
    assert (sampler.total(), session.stats().regions) == (10, 1)


def test_hit_in_an_exiting_thread_moves_neither_samples_nor_counters(guest):
    """On every kernel, exit_signals() returns after PF_EXITING and before the exit tracepoint."""
    if "exiting/thread" not in guest.read(KPROBES):
        guest.write(KPROBES, "r:exiting/thread exit_signals\n")
    profiler, target = raw.Profiler(guest), hitting(guest, "thread:1 @1 exit @0 stop m10")
    session = profiler.session(raw.PROCESS)
    meters = Counter(session, target.pid), Sampler(session, target.pid)
    for cpu in range(guest.cpus):
        session.add(profiler.event(-1, cpu, config="exiting:thread", period=1), ROLE_OPEN)
    target.advance()
    assert raw.eventually(lambda: "Threads:\t1\n" in guest.read(f"/proc/{target.pid}/status"))
    target.finish()
    assert [meter.total() for meter in meters] == [0, 0]


def test_region_inside_one_system_call_is_sampled_and_reported_as_lost_to_counters(guest):
    profiler, target = raw.Profiler(guest), hitting(guest, "OPEN OPEN OPEN")
    session = profiler.session()
    Counter(session, target.pid)
    add_tracepoints(session, target.pid, "syscalls:sys_enter_getpid", OPENER)
    target.finish()
    stats = session.stats()
    assert (stats.regions, stats.late_moves, stats.lost_regions) == (3, 6, 3)


# The kernel logs each call past 64 levels, and warns if there are more than ten of those.
@pytest.mark.parametrize("script, team_thread_process_all", [
    ("m1 first( m10 second( m100 ) m10 ) m1 recurse:70 m1", (260, 260, 260, 260)),
    ("m1000 tight( m10 ) m1000 tail( m100 ) m1000", (111, 111, 111, 111)),
    ("first( m1 thread( m10 ) child( m100 ) ) thread( m1000 )", (111, 101, 111, 111)),
    ("first( thread( m1 second( m10 ) m100 ) m1000 )", (1011, 1010, 1111, 1111)),
    ("first( fork m1 ) m10 second( m100 )", (202, 202, 202, 212)),
    ("first( m1 exec m10 second( m100 ) m1000 )", (101, 101, 101, 101)),
    ("child( first( m1 exit ) ) m10 first( m100 ) m1000", (101, 101, 101, 101)),
    ("first( try( second( m1 jump ) ) m10 ) m100", (11, 11, 11, 11)),
], ids=["nested-70-deep", "no-frame", "made-inside", "thread-enters", "fork", "exec", "exit",
        "longjmp"])
def test_enter_and_leave_hold_the_gate_open_in_functions(guest, script, team_thread_process_all):
    assert measure_functions(guest, script) == team_thread_process_all


def test_probes_outlast_a_child_that_was_made_before_any_event_was_weak(guest):
    raw.define_uprobes(guest, "nest", enter=FUNCTIONS, leave=FUNCTIONS)
    profiler = raw.Profiler(guest)
    session = profiler.session()
    # On one CPU a parent hands over straight to its child, which is when events are swapped.
    target = guest.spawn("taskset", "1", "nest", *"""say wait
        child( child( say wait ) first( m10 ) ) first( m100 ) m1000""".split())
    target.readline()
    # As the command does. This protects the first generation alone.
    profiler.event(target.pid, kind=raw.SOFTWARE, config=raw.DUMMY, inherit=0)
    for name, role in [("nest:leave", ROLE_LEAVE), ("nest:enter", ROLE_ENTER)]:
        session.add(profiler.event(target.pid, config=name, period=1), role)
    target.write("\n")
    target.readline()
    sampler = Sampler(session, -1)
    target.close_stdin()
    target.wait(check=True)
    assert sampler.total() == 110


@pytest.mark.parametrize("depth, reported", [(50, False), (70, True)])
def test_search_among_makers_is_bounded_and_says_when_it_gave_up(guest, depth, reported):
    chain = " ".join(f"thread:{link} @{link}" for link in range(1, depth))
    session, target = raw.Profiler(guest).session(), hitting(guest, f"off OPEN {chain} m10")
    sampler = Sampler(session, target.pid)
    add_tracepoints(session, target.pid)
    target.finish()
    assert (sampler.total(), session.stats().missed > 0) == (0 if reported else 10, reported)


def test_unfit_events_are_refused_as_triggers(guest):
    profiler, target = raw.Profiler(guest), hitting(guest, "m1")
    session = profiler.session()
    leader = profiler.event(target.pid, period=1)
    sibling = profiler.event(target.pid, period=1, group=leader)
    fit = profiler.event(target.pid, period=1)
    for fd, role in [(profiler.event(target.pid), ROLE_OPEN),
                     (profiler.event(target.pid, period=2), ROLE_CLOSE),
                     (profiler.event(target.pid, kind=raw.SOFTWARE, config=2, period=1), ROLE_OPEN),
                     (leader, ROLE_OPEN), (sibling, ROLE_OPEN),
                     (fit, ROLE_ENTER), (fit, ROLE_LEAVE), (fit, raw.ROLE_EXIT),
                     (fit, raw.ROLE_REENTER)]:
        with fails_with(errno.EOPNOTSUPP):
            session.add(fd, role)
    for role in (raw.ROLE_BEGIN, raw.ROLE_END, raw.ROLE_REENTER + 1):
        with fails_with(errno.EINVAL):
            session.add(fit, role)
    assert session.stats().events == 0
    session.add(fit, ROLE_OPEN)
    with fails_with(errno.EEXIST):
        session.add(fit, ROLE_CLOSE)


def test_probes_of_a_pair_need_their_own_ioctl_and_a_uprobe(guest):
    raw.define_uprobes(guest, "nest", enter=FUNCTIONS, leave=FUNCTIONS)
    profiler = raw.Profiler(guest)
    target = guest.spawn("nest", *"say wait m1 first( m10 ) m100".split())
    target.readline()
    session = profiler.session()
    end, begin, other = (profiler.event(target.pid, config=name, period=1)
                         for name in ("nest:leave", "nest:enter", OPENER))
    for argument, code in [(raw.probe("x", begin, ROLE_ENTER), errno.EINVAL),
                           (raw.probe("x", begin, raw.ROLE_EXIT), errno.EINVAL),
                           (raw.probe("x", begin, raw.ROLE_BEGIN, pad=1), errno.EINVAL),
                           (raw.probe("x" * 128, begin, raw.ROLE_BEGIN), errno.EINVAL),
                           (raw.probe("x", other, raw.ROLE_BEGIN), errno.EOPNOTSUPP)]:
        with fails_with(code):
            session.ioctl(raw.ADD_PROBE, argument)
    tallier = raw.Tallier(session, target.pid)
    for fd, role in [(end, raw.ROLE_END), (begin, raw.ROLE_BEGIN)]:
        session.ioctl(raw.ADD_PROBE, raw.probe("x", fd, role))
    target.close_stdin()
    target.wait(check=True)
    assert (tallier.sums().calls, tallier.sums().count) == ({("x",): 1}, {("x",): 10})

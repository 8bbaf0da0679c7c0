# SPDX-License-Identifier: MIT
"""Races, random ioctls, failing allocations and stress. Harm to the kernel fails any of them."""

import contextlib
import errno
import itertools
import os
import random
import signal
import time

import pytest

from tests import raw
from tests.marks import MARK
from tests.model import Program
from tests.raw import Counter, Profiler, Sampler, Session, Tallier, Target

FUZZ_OPERATIONS = int(os.environ.get("FUZZ_OPERATIONS", "10000"))
FUZZ_SEED = int(os.environ.get("FUZZ_SEED", "1"))
STRESS_SECONDS = int(os.environ.get("STRESS_SECONDS", "60"))
REPLUGS = 30
WAKERS = 8  # A flag of tallies.
# Random sessions seldom have all that it takes to write a chain of wakers.
RECORD_WAKERS = """while :; do bench_waits wakers 200
    perfgate record --waits -q -e cpu-clock -o /dev/null held_up lock chain child neighbour
done >/dev/null 2>&1"""

# Among them, some that fire in interrupts and under the scheduler's locks.
TRACEPOINTS = (MARK, "syscalls:sys_exit_getppid", "sched:sched_switch", "sched:sched_waking",
               "timer:hrtimer_expire_entry", "kmem:kfree")
UPROBES = ("callers:leaf", "callers:enter", "callers:leave")


@pytest.mark.parametrize("scope", raw.SCOPES)
def test_profiler_racing_the_program_neither_leaks_nor_loses_a_mark(guest, scope):
    result = guest.run("racer", raw.SCOPES[scope], 3000, Profiler(guest).tracepoint(MARK))
    wanted, unwanted, count = map(int, result.stdout.split())
    assert count == wanted >= 300 and unwanted > 0


@pytest.mark.one_kernel
@pytest.mark.cpus(2)
def test_ten_times_the_job_is_exact_and_its_memory_is_charged_and_in_proportion(guest):
    def charged(threads):
        script = 'echo $$ >/sys/fs/cgroup/crowd/cgroup.procs && exec crowd "$@"'
        result = guest.run("sh", "-c", script, "sh", threads, mark, timeout=1200)
        return int(result.stdout.split()[0])

    guest.write("/sys/fs/cgroup/cgroup.subtree_control", "+memory")
    guest.run("mkdir", "-p", "/sys/fs/cgroup/crowd")
    mark = Profiler(guest).tracepoint(MARK)
    # A weak event takes 256 bytes, and a cgroup is charged in steps of 256 kB on each CPU.
    usual, large = charged(100), charged(1000)
    assert 10_000 * 256 < large < 10 * (usual + guest.cpus * 256 * 1024)


def start_callers(guest, count):
    """Returns the tracepoints' ids. They are kept in use, since turning one off takes long."""
    keeper = Profiler(guest)
    for name in TRACEPOINTS:
        keeper.event(0, config=name)
    for config in (2, 3, raw.DUMMY):
        keeper.event(0, kind=raw.SOFTWARE, config=config)
    raw.define_uprobes(guest, "callers", leaf=["probed_leaf"], enter=["probed_nest"],
                       leave=["probed_nest"])
    for name in UPROBES:
        keeper.event(-1, cpu=0, config=name)
    for _ in range(count):
        guest.spawn("callers")
    return list(map(keeper.tracepoint, TRACEPOINTS + UPROBES))


def start_fuzzer(guest, seed, operations, tracepoints, uncore=None):
    pmu = guest.read("/sys/bus/event_source/devices/perfgate/type").strip()
    return guest.spawn("fuzz", seed, operations, pmu, *tracepoints, env={"UNCORE": uncore},
                       timeout=600 + operations / 50)


def add_hardware(standin):
    """Returns the type of the uncore PMU."""
    if standin.can_be_core:
        standin.core()
    return standin.uncore()


def assert_still_exact(guest):
    program, profiler = Program(FUZZ_SEED), Profiler(guest)
    target = Target(guest, " ".join(program.steps))
    meters = [meter(profiler.session(), target.pid) for meter in (Counter, Sampler, Tallier)]
    target.finish()
    assert [*(meter.total() for meter in meters), meters[-1].sums().count.total()] == [
        program.expected["team", "closed"]] * 4


def test_random_ioctls_get_only_the_documented_errors(guest):
    guest.spawn("callers", "probes")
    fuzzer = start_fuzzer(guest, FUZZ_SEED, FUZZ_OPERATIONS, start_callers(guest, 1))
    added, refused, probes = map(int, fuzzer.wait(check=True).stdout.split())
    assert min(added, refused) > FUZZ_OPERATIONS / 200 and (probes > 0) == FUZZ_SEED % 2
    assert_still_exact(guest)


@pytest.mark.x86
def test_random_ioctls_survive_samples_in_nmi_and_in_batches(guest, standin):
    standin.core()
    fuzzer = start_fuzzer(guest, FUZZ_SEED, FUZZ_OPERATIONS, start_callers(guest, 1),
                          standin.uncore())
    fuzzer.wait(check=True)
    assert standin.handled() > 0
    assert_still_exact(guest)


@pytest.mark.cpus(4)
def test_random_ioctls_survive_cpus_that_come_and_go(guest, standin):
    tracepoints, uncore = start_callers(guest, 1), add_hardware(standin)
    fuzzers = [start_fuzzer(guest, FUZZ_SEED + i, 10**9, tracepoints, uncore) for i in range(2)]
    for turn in range(REPLUGS):
        raw.replug(guest, 1 + turn % (guest.cpus - 1))
    for fuzzer in fuzzers:
        fuzzer.kill(signal.SIGKILL)
        assert fuzzer.wait().returncode == -signal.SIGKILL
    assert_still_exact(guest)


def disturb(guest, dice):
    path = dice.choice([raw.cpu_switch(dice.randrange(1, guest.cpus))] * 2
                       + ["/sys/kernel/debug/kprobes/enabled"])
    with raw.turned_off(guest, path):
        time.sleep(dice.random())
    time.sleep(dice.random())


@pytest.mark.cpus(4)
def stress_of_everything_at_once_leaves_the_kernel_sound_and_counts_exact(guest, standin):
    """Not named as a test, so that only `make stress` runs it."""
    dice, seeds = random.Random(FUZZ_SEED), itertools.count(FUZZ_SEED * 1000)
    tracepoints, uncore = start_callers(guest, 2), add_hardware(standin)
    guest.spawn("callers", "probes")
    end = time.monotonic() + STRESS_SECONDS
    # On a slow machine it takes the fuzzers longer than a short run to reach the hardware.
    while time.monotonic() < end + (600 if standin.can_be_core and not standin.handled() else 0):
        fuzzers = [start_fuzzer(guest, next(seeds), 10**9, tracepoints, uncore) for _ in range(2)]
        wakers = guest.spawn("sh", "-c", RECORD_WAKERS)
        for _ in range(dice.randint(1, 4)):
            disturb(guest, dice)
            fuzzers.append(start_fuzzer(guest, next(seeds), 10**9, tracepoints, uncore))
            fuzzers[-3].kill(signal.SIGKILL)
        for fuzzer in [*fuzzers[-2:], wakers]:
            fuzzer.kill(signal.SIGKILL)
        # The first tries race with the ends of the sessions.
        assert raw.eventually(lambda: is_unloaded(guest), patience=300)
        assert {fuzzer.wait().returncode for fuzzer in fuzzers} == {-signal.SIGKILL}
        for _ in range(2):
            guest.load()
    assert not standin.can_be_core or standin.handled() > 0
    assert_still_exact(guest)


def is_unloaded(guest):
    with contextlib.suppress(BlockingIOError):
        guest.unload()
    return "perfgate" not in guest.read("/proc/modules")


class Faults:
    """Makes the nth allocation of a profiler's next system call fail."""

    def __init__(self, profiler):
        self.profiler = profiler
        self.fd = profiler.open("/proc/self/fail-nth")
        self.path = f"/proc/{profiler.pid}/fail-nth"

    def arm(self, nth):
        self.profiler.call("write", self.fd, str(nth).encode(), len(str(nth)))

    def attempt(self, nth, action):
        """Returns the result or None for ENOMEM, and whether the nth allocation was reached."""
        self.arm(nth)
        try:
            result = action()
        except OSError as error:
            assert error.errno == errno.ENOMEM
            result = None
        reached = self.profiler.guest.read(self.path).strip() == "0"
        self.arm(0)
        return result, reached


@pytest.fixture
def failslab(guest):
    """Settings of the fault injector, which are put back afterwards."""
    old = {}

    def change(name, value):
        path = f"/sys/kernel/debug/failslab/{name}"
        old.setdefault(path, guest.read(path))
        guest.write(path, str(value))

    change("verbose", 0)
    change("ignore-gfp-wait", "N")
    yield change
    for path, value in reversed(old.items()):
        guest.write(path, value)


@pytest.mark.kernels("debug")
@pytest.mark.parametrize("step, scope", [
    *itertools.product(["configure", "add", "adopt"], ["team", "all"]),
    *itertools.product(["open", "helper", "lock", "tallies"], ["team"])])
def test_each_allocation_that_fails_gives_an_error_or_a_report(guest, failslab, scope, step):
    profiler = Profiler(guest)
    faults, mark, pmu = Faults(profiler), profiler.tracepoint(MARK), profiler.pmu()
    profiler.event(0)
    # Arming lock-acquire makes hundreds of allocations, all of them the kernel's own.
    for nth in itertools.count(1, 23 if step == "lock" else 1):
        target, session = Target(guest, "m1 on m20 off m300"), Session(profiler)
        if step != "configure":
            session.configure(raw.SCOPES[scope], raw.CLOSED)
            session.ioctl(raw.SET_SAMPLING, raw.words(raw.SPLIT, 0, 0))
        leader = profiler.event(target.pid)
        sibling = profiler.event(target.pid, group=leader)
        if step in ("adopt", "helper"):
            session.adopt()
        result, reached = faults.attempt(nth, {
            "open": lambda: Session(profiler).fd,
            "configure": lambda: session.configure(raw.SCOPES[scope], raw.CLOSED) and -1,
            "add": lambda: session.add(leader),
            "tallies": lambda: session.ioctl(raw.SET_TALLIES, raw.words(WAKERS, 1, 0)) and -1,
            "adopt": lambda: profiler.event(target.pid, config=mark),
            "helper": lambda: profiler.event(target.pid, kind=pmu, config=raw.SCALE),
            "lock": lambda: profiler.event(target.pid, kind=pmu, config=raw.LOCK_ACQUIRE),
        }[step])
        target.finish()
        if step == "add":
            assert profiler.count(sibling) == (20 if result else 321)
        elif step == "adopt" and result:
            assert (profiler.count(result), session.stats().ungated_limit) in [(20, 0), (321, 1)]
        if step in ("adopt", "helper"):
            # Only an exit ends a request for adoption.
            profiler.process.close_stdin()
            profiler = Profiler(guest)
            faults = Faults(profiler)
        else:
            for fd in {session.fd, leader, sibling, result or -1} - {-1}:
                profiler.close(fd)
        if not reached:
            break
    assert nth > 1 and result


@pytest.mark.kernels("debug")
@pytest.mark.parametrize("cache", ["task", "process", "watch", "shared"])
def test_forks_that_find_no_memory_for_their_records_are_reported(guest, failslab, cache):
    profiler = Profiler(guest)
    session, target = profiler.session(raw.PROCESS), Target(guest, "loop:400 fork:1 @1 quit @0 end")
    Counter(session, target.pid)
    guest.write(f"/sys/kernel/slab/perfgate_{cache}/failslab", "1")
    for name, value in [("cache-filter", "Y"), ("times", -1), ("probability", 100)]:
        failslab(name, value)
    target.finish()
    assert session.stats().missed > 0

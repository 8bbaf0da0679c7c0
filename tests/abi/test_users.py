# SPDX-License-Identifier: MIT
"""An unprivileged user can profile their own programs, and gains nothing else."""

import errno
import json

import pytest

from tests import raw
from tests.marks import MARK, counts, samples, steps
from tests.raw import Counter, Profiler, Target, fails_with

USER, OTHER_USER = 1000, 1001


@pytest.mark.main_job
def test_user_profiles_a_region_under_paranoid_2(guest):
    result = guest.run("perfgate", "record", "-o", "perf.data", "-e", "cpu-clock",
                       "plugin_host", "1", user=USER)
    guest.run("chown", "root", "perf.data")
    symbols = samples(guest, "sym")
    assert symbols["library_work"] > 0 == symbols["own_work"] and "perfgate" not in result.stderr


def test_user_counts_a_region_under_paranoid_2(guest):
    profiler, target = Profiler(guest, user=USER), Target(guest, "m5 on m70 off m5", user=USER)
    event = profiler.session().watch(target.pid, exclude_kernel=1)
    target.finish()
    assert profiler.count(event) == 70


def test_adoption_grants_no_event_that_paranoid_denies(guest):
    """Root's session adopts a user's events. The module, not the kernel, fills their sinks."""
    profiler = Profiler(guest)
    # Its group stays root's, as the profiler's does.
    target = guest.spawn("setpriv", f"--reuid={USER}", *steps("say wait m5 on m70 off"))
    target.readline()
    pmu, mark = profiler.pmu(), profiler.tracepoint(MARK)
    in_kernel = profiler.tracepoint("raw_syscalls:sys_enter")
    session = profiler.session()
    session.ioctl(raw.SET_SAMPLING, raw.words(raw.SPLIT, 0, 0))
    session.adopt()

    def ring(**options):
        return profiler.map_ring(profiler.event(target.pid, period=1, inherit=0, **options))

    rings = {}
    for source in (mark, in_kernel):
        roots = ring(config=source)
        profiler.call("setresuid", USER, USER, 0)
        # The kernel would allow this one, which leaves the kernel out and yet counts its locks.
        with fails_with(errno.EACCES):
            profiler.event(target.pid, kind=pmu, config=raw.LOCK_ACQUIRE, exclude_kernel=1)
        rings[source] = roots, ring(kind=pmu, config=raw.SINK, exclude_kernel=1)
        profiler.call("setresuid", 0, 0, 0)
    target.close_stdin()
    target.wait(check=True)
    assert list(map(profiler.samples_in, rings[mark])) == [0, 70]
    # The marks, and the call that ends the region.
    assert list(map(profiler.samples_in, rings[in_kernel])) == [71, 0]


def test_user_neither_moves_nor_hears_the_gate_of_an_unrelated_program(guest):
    root, user = Profiler(guest), Profiler(guest, user=USER)
    target = Target(guest, "on m1 stop m20 off")
    counters = [Counter(root.session(scope), target.pid) for scope in raw.SCOPES.values()]
    listener = user.session(raw.ALL)
    target.advance()
    listener.adopt(flags=1)
    user.call("prctl", raw.PR_DISABLE)
    target.finish()
    assert [counter.total() for counter in counters] == [21] * 4
    assert listener.stats().calls == 1


@pytest.mark.parametrize("change", [[], ["--reuid=0"]], ids=["setuid", "as sudo does"])
def test_adoption_stops_at_a_change_of_user(guest, change):
    # The events of a program that a setuid perf starts would end at its exec.
    busy = guest.spawn("plugin_host", "0")
    guest.run("mkdir", "suid")
    guest.run("mount", "-t", "tmpfs", "-o", "suid", "none", "suid")
    try:
        guest.run("install", "-m", "4755", "/usr/bin/setpriv", "suid/")
        result = guest.run("perfgate", "run", "--gate-report=report", "--", "suid/setpriv",
                           *change, "perf", "stat", "-x,", "-e", "task-clock", "-p", busy.pid,
                           "sleep", "0.3", user=USER)
    finally:
        guest.run("umount", "suid")
    messages = {warning["id"]: warning["message"]
                for warning in json.loads(guest.read("report"))["warnings"]}
    assert "sudo perfgate" in messages["ungated-foreign"]
    assert sum(counts(result.stderr).values()) > 0

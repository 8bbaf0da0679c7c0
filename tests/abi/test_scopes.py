# SPDX-License-Identifier: MIT
"""Whom a call affects: followers, running programs, and the whole system."""

import json
import signal

import pytest

from tests import raw
from tests.marks import (MARK, QUICK, counted, counts, give_order, sampled, samples, spawn_disabled,
                         steps)
from tests.raw import Counter, Profiler, Sampler, Target

both_ways = pytest.mark.parametrize("measure", [counted, sampled])
both_meters = pytest.mark.parametrize("meter", [Counter, Sampler])


def measure_script(guest, meter, script, scope=raw.TEAM):
    target = Target(guest, script)
    measuring = meter(Profiler(guest).session(scope), target.pid)
    target.finish()
    return measuring.total()


@both_meters
def test_worker_follows_main_until_its_own_call(guest, meter):
    script = "thread:1 on @1 m1 @0 off @1 m20 on m300 @0 on off @1 m4000"
    assert measure_script(guest, meter, script) == 4301


@both_meters
def test_workers_forked_before_the_region_follow_it(guest, meter):
    script = "fork:1 @1 fork:2 m7 @0 on @1 m400 @2 m600 @0 off @1 m7 @2 m7"
    assert measure_script(guest, meter, script) == 1000


@both_meters
def test_follower_keeps_following_past_makers_that_have_gone(guest, meter):
    script = ("thread:1 @1 thread:2 exit @2 thread:3 exit @0 burn:100 on @3 m1 @0 off @3 m20 "
              "on thread:4 exit @0 burn:100 on off @4 m300")
    assert measure_script(guest, meter, script) == 301


@both_meters
@pytest.mark.parametrize("scope, expected", [("team", 200), ("process", 200), ("all", 200),
                                             ("thread", 1200)])
@pytest.mark.one_kernel
@pytest.mark.cpus(2)
def test_worker_spinning_on_another_cpu_stops_with_main_except_in_scope_thread(
        guest, meter, scope, expected):
    script = "on thread:1 @1 spin @0 spin loop:200 on @1 m1 @0 off @1 m5 @0 end"
    assert measure_script(guest, meter, script, raw.SCOPES[scope]) == expected


def test_scope_all_ignores_strangers_unless_any_process(guest):
    profiler = Profiler(guest)
    target, stranger = Target(guest, "m1 stop m20 stop m300"), Target(guest, "on stop")
    own, wide = (Counter(profiler.session(raw.ALL, flags=flags), target.pid) for flags in (0, 1))
    target.advance()
    stranger.advance()
    target.advance()
    stranger.finish()
    target.finish()
    assert (own.total(), wide.total()) == (0, 20)


def test_thread_older_than_the_module_follows_its_main_thread(guest):
    guest.unload()
    target = Target(guest, "thread:1 @1 thread:2 @0 stop @1 on @2 m1 @0 on @2 m20", held=False)
    tids = guest.run("ls", "-v", f"/proc/{target.pid}/task").stdout.split()
    guest.load()
    session = Profiler(guest).session()
    counter = Counter(session, int(tids[2]))
    target.finish()
    assert (counter.total(), session.stats().old_tasks) == (20, 1)


@pytest.mark.x86
def test_asking_for_adoption_gives_a_fresh_gate(guest):
    inner = ("perfgate", "stat", "-x,", "-e", MARK, *steps("m50 on m7"))
    result = guest.run("python3", "-Sc", "import ctypes, os, sys; ctypes.CDLL(None).prctl(32);"
                       "os.execvp(sys.argv[1], sys.argv[1:])", *inner)
    assert counts(result.stderr) == {MARK: 7}


def test_module_unloads_while_a_former_follower_sleeps(guest):
    profiler, target = Profiler(guest), Target(guest, "thread:1 @1 m1 @0 on stop @1 m20")
    session = profiler.session()
    counter = Counter(session, target.pid)
    target.advance()
    session.close()
    guest.unload()
    target.finish()
    assert counter.total() == 20


def attach(guest, command, *options):
    """Starts a profiler, and returns once its events are enabled."""
    output = ["-x,"] if command[0] == "stat" else ["-c", "1", *QUICK]
    perf = spawn_disabled(guest, *command, *output, "-e", MARK, *options)
    give_order(guest, "enable")
    return perf


def detach(guest, perf, command):
    perf.kill(signal.SIGINT)
    result = perf.wait()
    assert "perfgate:" not in result.stderr
    return (counts(result.stderr) if command == "stat" else samples(guest))[MARK]


@pytest.mark.parametrize("command", ["stat", "record"])
@pytest.mark.parametrize("option, expected", [("-p", 4020), ("-t", 20)])
def test_attaching_honours_calls_made_before(guest, command, option, expected):
    target = Target(guest, "thread:1 @1 on m9 stop m20 @0 m300 on m4000 off @1 off m9 stop",
                    held=False)
    perf = attach(guest, [command], option, target.pid if option == "-p" else target.tid)
    target.advance()
    assert detach(guest, perf, command) == expected


def test_system_wide_profile_shows_a_library_in_two_programs_and_nothing_else(guest):
    guest.run("cp", guest.run("which", "plugin_host").stdout.strip(), "other_host")
    library_path = {"LD_LIBRARY_PATH": guest.env["PATH"].split(":")[1]}
    guest.spawn("plugin_host", "0")
    perf = attach(guest, ["record", "--scope=thread", "--gate-report=report"], "-a",
                  "-e", "cpu-clock/period=4000000/u")
    guest.run("plugin_host", "400")
    guest.run("./other_host", "600", env=library_path)
    assert detach(guest, perf, "record") == 1000

    lines = guest.run("perf", "script", "-i", "perf.data", "-F", "comm,ip,sym").stdout.splitlines()
    seen = {(line.split()[0], line.split()[-1]) for line in lines}
    assert {comm for comm, _ in seen} == {"plugin_host", "other_host"}
    assert {("plugin_host", "library_work"), ("other_host", "library_work")} <= seen
    assert "own_work" not in {symbol for _, symbol in seen}
    report = json.loads(guest.read("report"))
    assert [opener["comm"] for opener in report["openers"]] == ["plugin_host", "other_host"]


def test_profile_of_one_cpu_keeps_open_tasks_on_it(guest):
    perf = attach(guest, ["record"], "-C", "1")
    for cpu, marks in [(0, 20), (1, 300)]:
        guest.run("taskset", "-c", cpu, *steps(f"m1 on m{marks} off m1"))
    assert detach(guest, perf, "record") == 300


def test_profile_of_a_cgroup_keeps_and_names_open_tasks_in_it(guest):
    # The kernel gives cgroups their perf controller only once some controller has been enabled.
    guest.write("/sys/fs/cgroup/cgroup.subtree_control", "+memory")
    guest.run("mkdir", "-p", "/sys/fs/cgroup/watched")
    member = Target(guest, "m1 on m300 off m1")
    guest.write("/sys/fs/cgroup/watched/cgroup.procs", str(member.pid))
    perf = attach(guest, ["record", "--gate-report=report"], "-a", "-G", "watched")
    guest.run(*steps("on m20 off"))
    member.finish()
    assert detach(guest, perf, "record") == 300
    assert [opener["pid"] for opener in json.loads(guest.read("report"))["openers"]] == [member.pid]


def test_system_wide_count_takes_everyone_while_the_program_is_open(guest):
    bystander = Target(guest, "m1 stop m20 stop on m300")
    perf = guest.spawn("perfgate", "stat", "-x,", "-a", "-e", MARK,
                       *steps("m7 say wait on m4000 say wait off m7 say wait"))
    for step in (bystander.advance, bystander.advance, bystander.finish):
        perf.readline()
        step()
        perf.write("\n")
    assert counts(perf.wait(check=True).stderr) == {MARK: 4020}


@both_ways
def test_target_in_other_pid_and_user_namespaces(guest, measure):
    assert measure(guest, "unshare", "--user", "--map-root-user", "--pid", "--fork",
                   *steps("thread:1 m500 on m400 @1 m600 @0 off m700")) == 1000


@pytest.mark.x86
@pytest.mark.needs("gcc-i686-linux-gnu", "libc6-dev-i386-cross")
@both_ways
def test_32_bit_target(guest, measure):
    """Its system calls have no tracepoints of their own; getppid is its number 64."""
    assert measure(guest, "steps32", *"thread:1 m500 on m400 @1 m600 @0 off m700".split(),
                   event=["raw_syscalls:sys_enter", "--filter", "id == 64"]) == 1000


@pytest.mark.parametrize("kind", ["threads", "chain"])
def test_memory_is_flat_while_tasks_come_and_go(guest, kind):
    """The benchmark does the same at a hundred times the size."""
    session = Profiler(guest).session()
    before = session.info().tasks
    shell = raw.held(guest, "churn", kind, 300)
    counter = Counter(session, shell.pid)
    shell.write("\n")
    assert shell.readline().strip() == "done"

    def is_flat():
        """Not at once: a task that has exited keeps its records until the kernel frees it."""
        info = session.info()
        return info.tasks < before + 20 and info.task_bytes <= 400 * info.tasks

    assert raw.eventually(is_flat) and counter.total() == 1

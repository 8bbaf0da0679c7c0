# SPDX-License-Identifier: MIT
"""--function, --open-on and --close-on give regions to programs that make no call."""

import signal

import pytest

from tests.command.test_command_warnings import STAT, read_warnings, warnings
from tests.marks import MARK, QUICK, counted, counts, sampled, samples, steps
from tests.raw import eventually
from tests.vm.host import BUILD

pytestmark = pytest.mark.one_kernel

NEST = BUILD / "tests/nest"
REPORT = "--gate-report=report"


def nest(script):
    return ["nest", *script.split()]


def reported(guest):
    return read_warnings(guest.read("report"))


def probes(guest):
    return [line for line in guest.read("/sys/kernel/tracing/uprobe_events").splitlines()
            if ":nest/" not in line and ":callers/" not in line]


def events(guest):
    return {line.split()[0] for line in probes(guest)}


def refusal(guest, *argv, tool="stat", **options):
    result = guest.run("perfgate", tool, *argv, check=False, **options)
    assert (result.returncode, result.stdout) == (125, ""), result.stderr
    return result.stderr


@pytest.mark.main_job
@pytest.mark.parametrize("measure", [counted, sampled])
def test_recursive_function_in_several_threads_forks_and_execs_is_exact(guest, measure):
    script = "m7 pool( m7 recurse:20 m7 recurse:5 ) child( recurse:3 exec m7 recurse:2 ) recurse:1"
    assert measure(guest, *nest(script), gate=["--function", "recurse", REPORT]) == 2 * (100 + 6)
    assert set(reported(guest)) <= {"other-threads"} and probes(guest) == []


@pytest.mark.parametrize("command", [["record", "--function=first"],
                                     ["run", "--function=nest:first", "perf", "record", "-a"]],
                         ids=["task", "system"])
@pytest.mark.cpus(2)
def test_probes_outlive_children_that_shared_a_cpu_with_their_parent(guest, command):
    script = "child( m1 ) first( m1 ) thread( m1 ) first( m1 ) " * 10
    guest.run("taskset", "1", "perfgate", *command, *QUICK, "-e", MARK, *nest(script))
    assert samples(guest)[MARK] == 20


def test_several_functions_in_a_static_program_and_under_two_names(guest):
    gate = ["--function=first", "--function=nest_static:second", "--function", "first", REPORT]
    script = "m1 first( m10 second( m10 ) m10 ) m1 second( m100 )"
    assert counted(guest, "nest_static", *script.split(), gate=gate) == 130
    assert reported(guest) == {}


def test_function_in_a_library_that_is_loaded_later_under_any_profiler(guest):
    result = guest.run("perfgate", "run", "--function=libplain:plain_work", "perf", "stat", *STAT,
                       *nest("m1 plugin:10 m100"), env={"LD_LIBRARY_PATH": BUILD / "tests"})
    assert counts(result.stderr)[MARK] == 10
    assert "warning" not in result.stderr


@pytest.mark.parametrize("option, marks", [("-p", 415), ("-t", 410)])
def test_function_in_a_running_process_or_thread(guest, option, marks):
    target = guest.spawn(*nest("plugin:1 thread( say wait m1 first( m10 ) pool( plugin:100 m1 ) ) "
                               "first( m5 )"))
    ids = dict(zip(["-p", "-t"], target.readline().split()))
    # The workload runs once perf has attached, and lasts until its stdin is closed.
    perf = guest.spawn("perfgate", "stat", "--function=first", "--function=plain_work", REPORT,
                       *STAT, option, ids[option], "--", *nest("say wait"))
    perf.readline()
    target.close_stdin()
    target.wait(check=True)
    perf.close_stdin()
    assert counts(perf.wait().stderr)[MARK] == marks
    assert reported(guest) == {} and probes(guest) == []


@pytest.mark.parametrize("measure", [counted, sampled])
@pytest.mark.cpus(2)
def test_function_across_the_system(guest, measure):
    script = "nest m1 'first(' m10 ')' m1; nest 'first(' m100 ')' m1"
    assert measure(guest, "-a", "sh", "-c", script,
                   gate=["--function", f"{NEST}:first", REPORT]) == 110
    assert reported(guest) == {}


@pytest.mark.x86
def test_deflate_under_python_is_compression_and_nothing_else(guest):
    script = ("import zlib; data = b' '.join(b'%d' % (i * i) for i in range(30000));"
              "zlib.decompress(zlib.compress(data, 9))")
    guest.run("perfgate", "record", "--function=deflate", REPORT, *QUICK, "-e", "cpu-clock:u",
              "/usr/bin/python3", "-ISc", script)
    lines = guest.run("perf", "script", "-i", "perf.data", "-F", "ip,sym,dso").stdout.splitlines()
    in_zlib = [line for line in lines if "/libz.so" in line]
    assert len(in_zlib) > 0.9 * len(lines) > 50 and reported(guest) == {}
    assert not [line for line in lines if "inflate" in line or "python" in line]


def test_cxx_names_work_mangled_or_not(guest):
    def run(*names):
        result = guest.run("perfgate", "stat", *(f"--function={name}" for name in names), *STAT,
                           "lifetime")
        assert "warning" not in result.stderr
        return counts(result.stderr)[MARK]

    assert run("_ZN6solver4stepEi", "solver::reduce") == 101
    assert run("lifetime:solver::step(double,int)") == 10


def test_unknown_and_ambiguous_names_list_candidates(guest):
    assert "\n  recurse\n" in refusal(guest, "--function=recures", "nest")
    assert "\n  solver::finish(" in refusal(guest, "--function=lifetime:finnish", "lifetime")
    listed = dict(line.strip().split("  ")[::-1] for line in
                  refusal(guest, "--function=solver::step", "lifetime").splitlines()[1:])
    assert set(listed) == {"solver::step(int)", "solver::step(double, int)"}
    assert counted(guest, "lifetime", gate=["--function", listed["solver::step(int)"]]) == 1


def test_functions_that_are_not_called_or_return_elsewhere_are_refused(guest):
    for name, cause in [("_start", "without a call"), ("libc:swapcontext", "another stack"),
                        ("memcpy", "IFUNC")]:
        assert cause in refusal(guest, f"--function={name}", "nest")


@pytest.mark.x86
@pytest.mark.needs("golang-go")
def test_go_is_refused(guest):
    for name in ("main.main", "goroutine:main.main"):
        assert "Go moves its stacks" in refusal(guest, f"--function={name}", "goroutine")


def test_triggers_say_that_they_need_root(guest):
    assert "needs root" in refusal(guest, "--function=first", "nest", user=1000)
    assert "need root" in refusal(guest, f"--open-on={MARK}", "nest", user=1000)


def test_bad_files_and_bad_options_get_clear_errors(guest):
    program = guest.read_bytes(NEST)
    guest.run("mkfifo", "fifo")
    for content, cause in [(b"#!/bin/sh\n", "not an ELF file"), (program[:30], "truncated"),
                           (program[:5000], "truncated"), (program[:-1], "truncated")]:
        guest.write("bad", content)
        assert cause in refusal(guest, "--function=./bad:first", "perf", tool="run")
    for option, cause in [("--function=./fifo:first", "not a regular file"),
                          ("--function=./absent:first", "No such file"),
                          ("--function=nest:", "FILE:SYMBOL"), ("--function=first", "FILE:first"),
                          ("--open-on=cycles", "GROUP:EVENT"), ("--open-on=../a:b", "GROUP:EVENT"),
                          ("--close-on=no:such", "perf list")]:
        assert cause in refusal(guest, option, "perf", tool="run")
    assert "both begin and end" in refusal(guest, f"--open-on={MARK}", f"--close-on={MARK}", "ls")
    assert "-p or -a" in refusal(guest, f"--open-on={MARK}", "-u", "root", tool="record")


def test_a_path_stays_text(guest):
    name = "./a 'b' \"c\":0x0 #\np:smuggled/probe sh:0x0"
    guest.run("install", "-D", NEST, name)
    perf = guest.spawn("perfgate", "stat", "--function", f"{name}:first", *STAT, name,
                       *"say wait m1 first( m10 )".split())
    perf.readline()
    assert events(guest) == {"p:perfgate/leave_0", "p:perfgate/enter_0"}
    perf.close_stdin()
    assert counts(perf.wait().stderr)[MARK] == 10 and probes(guest) == []


def test_next_run_clears_the_probes_of_a_killed_run_and_spares_those_of_a_live_one(guest):
    def start():
        perf = guest.spawn("perfgate", "stat", "--function=first", *STAT,
                           *nest("say wait first( m10 )"))
        perf.readline()
        return perf

    def only_the_live_ones_remain():
        guest.run("perfgate", "run", "true")
        return [name[-2:] for name in events(guest)] == ["_1"] * 2

    killed, live = start(), start()
    killed.kill(signal.SIGKILL, group=True)
    killed.wait()
    assert len(events(guest)) == 4
    assert eventually(only_the_live_ones_remain)
    live.close_stdin()
    assert counts(live.wait().stderr)[MARK] == 10 and probes(guest) == []


def children(guest, pid):
    pids = guest.read(f"/proc/{pid}/task/{pid}/children").split()
    return {guest.read(f"/proc/{each}/comm").strip(): each for each in pids}


@pytest.mark.parametrize("gate, marks", [
    (["--function=first"], 210),
    (["--open-on=syscalls:sys_exit_getpid", "--close-on=syscalls:sys_exit_wait4"], 200)],
    ids=["function", "events"])
def test_triggers_outlive_kill_9_of_perfgate_and_the_next_run_clears_them(guest, gate, marks):
    def a_run_clears_them():
        guest.run("perfgate", "run", "true")
        return probes(guest) == []

    perf = guest.spawn("perfgate", "stat", *gate, *STAT,
                       *nest("m1 first( say m100 wait m100 ) child( ) m1000 first( m10 )"))
    perf.readline()
    in_use = probes(guest)
    perf.kill(signal.SIGKILL)
    perf.wait_exit()
    guest.run("perfgate", "run", "true")
    assert probes(guest) == in_use
    perf.close_stdin()
    assert counts(perf.wait().stderr)[MARK] == marks
    assert eventually(a_run_clears_them)


def test_a_profiler_that_loses_its_triggers_prints_no_number(guest):
    perf = guest.spawn("perfgate", "stat", "--function=first", *STAT,
                       *nest("first( say wait ) m1000"))
    perf.readline()
    started = children(guest, perf.pid)
    guest.run("sh", "-c", 'kill -9 "$@"', "sh", started["trigger-keeper"], perf.pid)
    assert eventually(lambda: guest.run("grep", "-q", "^State:.[^Z]",
                                        f"/proc/{started['perf']}/status", check=False).returncode)
    perf.close_stdin()
    assert counts(perf.wait().stderr) == {}
    assert eventually(lambda: guest.run("perfgate", "run", "true") and probes(guest) == [])


@pytest.mark.kernels("6.12")
@pytest.mark.parametrize("option", ["--function=getppid", "--function=libplain:plain_work",
                                    "--open-on=syscalls:sys_exit_getp?d", "--from-main"])
def test_a_lack_of_descriptors_is_called_that(guest, option):
    guest.write("perf", "#!/bin/bash\nulimit -n\n", mode=0o755)
    for limit in range(4, 40):
        result = guest.run("prlimit", f"--nofile={limit}", "perfgate", "stat", option, "nest",
                           env={"PERF": "./perf", "LD_LIBRARY_PATH": BUILD / "tests"}, check=False)
        if result.returncode != 125:
            break
        assert "Too many open files" in result.stderr and "ulimit -n" in result.stderr, limit
    assert limit > 4 and result.stdout == f"{limit}\n"


@pytest.mark.kernels("6.12")
def test_the_profiler_keeps_its_limit_and_gets_no_descriptor_of_a_trigger(guest):
    low, probe = ("prlimit", "--nofile=8:100"), ("sh", "-c", "ulimit -n; ls /proc/self/fd")
    gated = guest.run(*low, "perfgate", "run", "--function=nest:first", *probe)
    assert gated.stdout == guest.run(*low, *probe).stdout


def test_open_on_and_close_on_keep_only_samples_from_inside_a_system_call(guest):
    guest.run("perfgate", "record", "--open-on", "syscalls:sys_enter_wait4", "--close-on",
              "syscalls:sys_exit_wait4", "--scope=thread", REPORT, *QUICK, "-e", MARK,
              "-e", "sched:sched_process_wait", "-e", "sched:sched_process_fork",
              "-e", "page-faults/period=1/u", *nest("m1 child( m1 ) m1 " * 5))
    assert samples(guest) == {"sched:sched_process_wait": 5} and reported(guest) == {}


def test_counters_are_exact_from_the_exit_of_a_system_call_and_otherwise_say_so(guest):
    def run(*gate):
        total = counted(guest, *steps("m1 say m10 burn:0 m100"), gate=[*gate, REPORT])
        return total, list(reported(guest))

    opener, closer = "--open-on=syscalls:sys_exit_getpid", "--close-on=syscalls:sys_exit_clock_get*"
    assert run(opener, closer) == (10, [])
    assert run(closer) == (11, [])
    assert run(opener.replace("exit", "enter"), closer) == (10, ["late-moves"])
    assert "perfgate record" in refusal(guest, "--open-on=syscalls:sys_enter_read",
                                        "--close-on=syscalls:sys_exit_read", "true")
    assert warnings(guest, "run", f"--open-on={MARK}", "--close-on=syscalls:sys_exit_getppid",
                    "perf", "stat", *STAT, *steps("m3")).only("lost-regions", "3 regions")


@pytest.mark.cpus(2)
def test_hits_on_an_idle_cpu_are_reported(guest):
    assert "unheard-hits" in warnings(guest, "record", "--open-on=sched:sched_switch", *QUICK,
                                      "--synth=no", "-e", MARK, "-a", "sleep", "0.1")

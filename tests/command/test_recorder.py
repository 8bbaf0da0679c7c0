# SPDX-License-Identifier: MIT
"""Without the module no marker waits and no call is lost, whatever the program or perfgate does."""

import json
import os
import signal
import time

import pytest

from tests.marks import (MARK, QUICK, by_path, calls_and_marks, counted, labelled, report,
                         report_of, rows_in, samples, steps, tallied)
from tests.vm.host import BUILD

pytestmark = pytest.mark.userspace

COUNT = ("-x,", "-e", MARK)
RECORD = (*QUICK, "-c", 1, "-e", MARK)


def recorded(guest, *argv, warned=(), **options):
    """The calls and the samples of each path, under record --durations."""
    found = report_of(guest, "record", "--durations", *RECORD, *argv, **options)
    assert found["warned"] == list(warned), found["warnings"]
    return calls_and_samples(guest)


def calls_and_samples(guest):
    return {path: (row.get("calls", 0), row["samples"][MARK]["self"])
            for path, row in rows_in(report(guest)).items()}


def refused(guest, call, *argv):
    """The report of perfgate stat under a policy that refuses a system call."""
    guest.run("refuse", call, "perfgate", "stat", "--gate-report=report", *argv)
    return json.loads(guest.read("report"))


def parent_of(guest, pid):
    return int(guest.read(f"/proc/{pid}/stat").rsplit(")")[-1].split()[1])


def kill(guest, name, *pids):
    guest.run("sh", "-c", f"kill -{name} {' '.join(map(str, pids))}")


@pytest.mark.kernels("6.12")
@pytest.mark.parametrize("program", ["rush", "rush_static"])
def test_burst_of_markers_loses_no_call_and_nothing_after_it(guest, program):
    assert recorded(guest, program, "flat", 1, 200_000) == {"token": (200_000, 0), "solve": (1, 5)}


@pytest.mark.lengthy
def test_ten_million_calls_on_four_threads_are_counted_while_perfgate_is_stopped(host):
    run = host.spawn("perfgate", "record", "--durations", "--gate-report=report", *QUICK,
                     "-e", "cpu-clock:u", "rush", "flat", 4, 10_000_000)
    perfgates = run.pid, parent_of(host, int(run.readline()))
    kill(host, "STOP", *perfgates)
    run.write("\n")
    time.sleep(2)
    assert run.readline() == "done\n"
    kill(host, "CONT", *perfgates)
    run.wait(check=True)
    found = report(host)
    assert {path: row["calls"] for path, row in rows_in(found).items()} == {
        "token": 40_000_000, "solve": 4}
    assert json.loads(host.read("report"))["warnings"] == []


@pytest.mark.parametrize("threads", [64, 1000])
def test_marker_never_blocks_however_many_threads_have_marked(host, threads):
    result = host.run("perfgate", "record", "--durations", *QUICK, "-e", "cpu-clock:u",
                      "rush", "idle", threads, 500_000)
    assert result.stdout == "blocked 0\n" and "warning" not in result.stderr
    assert {path: row["calls"] for path, row in rows_in(report(host)).items()} == {
        "init": threads, "token": 500_000, "solve": 1}


def test_marker_reads_its_counters_without_blocking(host):
    def blocked(calls):
        return int(host.run("perfgate", "stat", "--by-region", "-e", "page-faults:u,task-clock:u",
                            "rush", "idle", 3, calls).stdout.split()[1])

    assert blocked(20_000) < 10


@pytest.mark.kernels("6.12")
@pytest.mark.parametrize("kind, inner", [("t", "job"), ("f", "spawn>job")])
def test_each_short_thread_or_process_has_its_calls_samples_and_counts(guest, kind, inner):
    wanted = {"spawn": (50, 0), inner: (50, 150)}
    assert recorded(guest, "rush", "churn", kind, 50) == wanted
    assert calls_and_marks(tallied(guest, *COUNT, "rush", "churn", kind, 50)) == wanted


def test_file_grows_with_the_samples_and_not_with_the_calls(host):
    def size(calls):
        host.run("perfgate", "record", "--by-region", *QUICK, "-c", 1000, "-e", "page-faults:u",
                 "rush", "flat", 1, calls)
        return len(host.read_bytes("perf.data"))

    assert size(1_000_000) < 1.2 * size(1000)


def test_name_in_a_buffer_that_is_used_again_is_its_bytes(host):
    rows = tallied(host, "-n", "rush", "grid", 3, 500)
    assert {path: row["calls"] for path, row in rows.items()} == {
        f"name{number}": 3 for number in range(500)}


@pytest.mark.parametrize("events", [["-n"], ["-e", "page-faults:u"]], ids=["times", "counters"])
def test_signal_handlers_regions_are_all_counted_even_inside_a_marker(host, events):
    result = host.run("perfgate", "stat", "--by-region", "--gate-report=report", *events,
                      "rush", "ticks")
    found = json.loads(host.read("report"))
    calls = {name: sum(row["calls"] for row in found["by_region"] if row["path"][-1] == name)
             for name in ("work", "tick")}
    assert (list(calls.values()), found["warnings"]) == (list(map(int, result.stdout.split())), [])


@pytest.mark.kernels("6.12")
def test_handlers_regions_have_their_own_counts_once_one_has_interrupted_a_marker(guest):
    rows = tallied(guest, *COUNT, "rush", "ticks")
    ticks = [pair for path, pair in calls_and_marks(rows).items() if path.endswith("tick")]
    calls, marks = map(sum, zip(*ticks))
    assert calls - 5 <= marks <= calls


@pytest.mark.parametrize("events", [["-n"], ["-e", "page-faults:u"]], ids=["times", "counters"])
def test_calls_after_a_handler_has_jumped_out_of_a_marker_are_counted(host, events):
    host.run("perfgate", "stat", "--by-region", "--gate-report=report", *events, "rush", "jumps")
    rows = json.loads(host.read("report"))["by_region"]
    assert sum(row["calls"] for row in rows if row["path"][-1] == "job") == 101


@pytest.mark.kernels("6.12")
def test_forked_child_takes_no_region_from_the_dead_thread_that_had_its_stack(guest):
    guest.run("perfgate", "record", "--durations", *RECORD, "rush", "heir")
    assert by_path(guest) == {"job": 3}


def test_limit_on_file_sizes_is_named_unless_it_can_be_raised(host):
    def run(option):
        return host.run("bash", "-c", f"ulimit {option} 1000; perfgate stat -n rush churn t 1",
                        check=False)

    assert run("-Sf").returncode == 0
    assert (run("-f").returncode, "ulimit -f" in run("-f").stderr) == (125, True)


@pytest.mark.lengthy
def test_library_that_is_loaded_again_and_again_leaves_no_mapping(host):
    host.write("a.c", '#include <perfgate/region.h>\nvoid f(void) { PERFGATE_REGION("a"); }\n')
    host.run("cc", "-shared", "-fPIC", "-I", BUILD / "include", "a.c", "-o", "a.so")
    script = ("import ctypes, _ctypes\n"
              "for _ in range(20): _ctypes.dlclose(ctypes.CDLL('./a.so')._handle)\n"
              "print(sum('r-xp' in x and 'perfgate-rec' in x for x in open('/proc/self/maps')))")
    assert host.run("perfgate", "stat", "-n", "/usr/bin/python3", "-c", script).stdout == "1\n"


@pytest.mark.kernels("6.12")
def test_first_marker_in_a_sandbox_needs_only_prctl_and_mmap(guest):
    assert recorded(guest, "rush", "sandbox") == {"job": (1, 3)}


@pytest.mark.kernels("6.12")
def test_program_that_closes_every_descriptor_keeps_its_own_data_and_its_counts(guest):
    result = guest.run("perfgate", "stat", "--by-region", "--gate-report=report", *COUNT,
                       "rush", "closing")
    assert result.stdout == "intact\n"
    assert calls_and_marks(rows_in(json.loads(guest.read("report")))) == {
        "outer": (1, 0), "outer>job": (1, 3)}


def test_long_chain_of_execs_needs_no_more_of_perfgates_stack(host):
    host.run("sh", "-c", 'ulimit -s 256 && exec "$@"', "sh", "perfgate", "stat", "--by-region",
             "--gate-report=report", "-e", "page-faults:u",
             *steps("loop:700 push:a pop exec end burn:100"))
    assert rows_in(json.loads(host.read("report")))["a"]["calls"] == 700


@pytest.mark.parametrize("what", ["rules", *range(3)])
@pytest.mark.parametrize("tool", [["stat", "--by-region"], ["record", "--durations", *QUICK]],
                         ids=["stat", "record"])
def test_program_that_overwrites_the_shared_memory_cannot_crash_perfgate(host, tool, what):
    result = host.run("perfgate", *tool, "-e", "page-faults:u", "scribble", what, check=False,
                      timeout=60)
    assert result.returncode == 0, result.stderr


@pytest.mark.kernels("6.12")
def test_what_was_measured_before_a_crash_is_kept(guest):
    result = guest.run("perfgate", "record", "--durations", *RECORD, "rush", "crash", check=False)
    assert result.returncode == -signal.SIGSEGV
    assert calls_and_samples(guest) == {"job": (1, 3), "fatal": (1, 7)}


@pytest.mark.kernels("6.12")
@pytest.mark.parametrize("name", ["KILL", "HUP"])
def test_what_was_measured_before_perfgate_was_killed_is_kept_and_the_program_goes_on(guest, name):
    run = guest.spawn("perfgate", "record", "--durations", *RECORD,
                      *steps("m9 push:a m4 pop push:b m2 pop say wait push:c m5 pop on off say"))
    started = run.readline()
    finisher = parent_of(guest, parent_of(guest, started.split()[0]))
    guest.run("sleep", "0.3")
    kill(guest, name, run.pid)
    guest.run("sh", "-c",
              f"while grep -qs '^State:.[^Z]' /proc/{finisher}/status; do sleep 0.05; done")
    assert calls_and_samples(guest) == {"a": (1, 4), "b": (1, 2)}
    run.write("\n")
    assert run.readline() == started


@pytest.mark.kernels("6.12")
def test_stock_perf_sees_only_the_gated_samples_of_each_thread_even_in_a_cut_file(guest):
    guest.run("perfgate", "record", *RECORD, *steps("m50 thread:1 @1 on m10 @0 m5 @1 off m7"))
    assert samples(guest) == {MARK: 10}
    guest.run("perfgate", "record", "--by-region", *RECORD, *steps("m50 push:a m3 pop m50"))
    guest.write("perf.data", guest.read_bytes("perf.data")[:-1])
    assert (samples(guest), by_path(guest)) == ({MARK: 3}, {"a": 3})


@pytest.mark.cpus(2)
def test_threads_have_gates_and_rows_of_their_own(guest):
    assert counted(guest, *steps("thread:1 @1 on m10 @0 m5 @1 off")) == 10
    rows = tallied(guest, "--start=open", *COUNT,
                   *steps("thread:1 push:a thread:2 @1 push:b m3 @0 m2 @2 m20 @1 pop m100 @0 pop"))
    assert calls_and_marks(rows) == {"a": (1, 22), "b": (1, 3), "(unnamed)": (0, 100)}


@pytest.mark.kernels("6.12")
@pytest.mark.parametrize("call", ["seccomp", "process_vm_writev", "pidfd_getfd"])
def test_named_regions_work_where_a_container_refuses(guest, call):
    job = steps("m5 push:a thread:1 m20 @1 m2 push:b m3 pop @0 pop m7")
    found = refused(guest, call, "--by-region", *COUNT, *job)
    assert (calls_and_marks(rows_in(found)), found["warnings"]) == ({"a": (1, 22), "b": (1, 3)}, [])
    guest.run("refuse", call, "perfgate", "record", "--by-region", *RECORD, *job)
    assert by_path(guest) == {"a": 22, "b": 3}


@pytest.mark.kernels("6.12")
def test_prctls_that_nobody_can_hear_get_a_warning_with_the_fix(guest):
    [warning] = refused(guest, "seccomp", *COUNT, *steps("on m1 off"))["warnings"]
    assert warning["id"] == "unheard-calls"
    assert "allow the system call seccomp" in warning["message"]


def test_named_regions_work_under_another_seccomp_listener(host):
    """As WSL2 has one with mirrored networking."""
    host.run("perfgate", "stat", "--gate-quiet", "-n", "perfgate", "record", "--durations", *QUICK,
             "-e", "page-faults:u", *steps("push:a push:b pop pop"))
    found = report(host)
    assert ({path: row["calls"] for path, row in rows_in(found).items()}, found["warnings"]) == (
        {"a": 1, "a>b": 1}, [])


@pytest.mark.kernels("6.12")
def test_markers_with_no_recorder_are_heard_through_their_prctls(guest):
    job = ["env", "-u", "PERFGATE_RECORDER",
           *steps("push:a push:a m1 fork:1 @1 pop m2 push:b m4 pop pop m8 quit "
                  "@0 exec push:c m16 pop")]
    assert labelled(guest, *job) == {"a": 3, "a>b": 4, "a>c": 16}
    assert calls_and_marks(tallied(guest, *COUNT, *job)) == {
        "a": (1, 3), "a>b": (1, 4), "a>c": (1, 16)}
    warnings = refused(guest, "process_vm_writev", *COUNT, *job)["warnings"]
    assert "unreachable-markers" in [warning["id"] for warning in warnings]


@pytest.mark.in_guest
@pytest.mark.kernels("6.12")
def test_daemonised_child_keeps_its_regions_under_yama(guest):
    guest.sysctl("kernel.yama.ptrace_scope", 1)
    script = ("(setsid sh -c 'sleep 0.2; exec steps push:a m3 pop' &) | cat")
    assert labelled(guest, "sh", "-c", script) == {"a": 3}
    assert calls_and_marks(tallied(guest, *COUNT, "sh", "-c", script)) == {"a": (1, 3)}


def test_file_that_lacks_the_token_is_never_run(host):
    host.write("bait", b"b" * 32 + b"\xcc" * 70000)
    variable = "a" * 32 + os.fspath(host.cwd / "bait")
    assert host.run(*steps("push:a pop"), env={"PERFGATE_RECORDER": variable}).returncode == 0


@pytest.mark.lengthy
def test_script_that_sets_its_own_asan_options_runs(host):
    host.write("a.c", '#include <perfgate/region.h>\nint main(void) { PERFGATE_REGION("a"); }\n')
    host.run("cc", "-fsanitize=address", "-I", BUILD / "include", "a.c")
    rows = tallied(host, "-n", "sh", "-c", "ASAN_OPTIONS=detect_leaks=1 ./a.out")
    assert {path: row["calls"] for path, row in rows.items()} == {"a": 1}


def test_more_events_than_rows_can_hold_are_not_counted_and_the_reason_is_given(host):
    found = report_of(host, "stat", "-x,", "-e", ",".join(["page-faults:u"] * 65),
                      *steps("push:a pop"))
    assert found["warned"] == ["uncounted"] and found["stderr"].count("<not counted>") == 65


def test_block_ends_the_regions_that_were_left_open_inside_it(host):
    host.write("a.c", '#include <perfgate/region.h>\n'
                      'static void f(void) { PERFGATE_REGION("a"); perfgate_region_push("b"); }\n'
                      'int main(void) { f(); f(); }\n')
    host.run("cc", "-I", BUILD / "include", "a.c")
    assert {path: row["calls"] for path, row in tallied(host, "-n", "./a.out").items()} == {
        "a": 2, "a>b": 2}


@pytest.mark.parametrize("options", [[], ["--by-region"]])
def test_event_that_the_machine_lacks_is_shown_as_perf_shows_it(host, options):
    result = host.run("perfgate", "stat", *options, "-x,", "-e", "software/config=999/u",
                      *steps("push:a pop"))
    assert result.stderr.startswith("<not supported>,")


@pytest.mark.parametrize("events", ["duration_time,page-faults:u", "page-faults:u,user_time"])
def test_time_that_perf_measures_by_itself_has_no_column(host, events):
    rows = tallied(host, "-e", events, *steps("push:a pop"), warned=["ungated-time"])
    assert list(rows["a"]["counters"]) == ["page-faults:u"]


@pytest.mark.x86
@pytest.mark.icount
@pytest.mark.userspace
@pytest.mark.kernels("6.12")
def test_empty_region_lasts_no_longer_than_the_recorders_usual_steps(guest):
    """The rare steps, which make a histogram's bucket, take over 250 instructions."""
    guest.run("sh", "-c", "until grep -qx tsc /sys/devices/system/clocksource/*/current*; do "
              "sleep 1; done")
    guest.run("perfgate", "record", *QUICK, "-e", "page-faults:u", "bench_markers", "program", 20)
    assert rows_in(report(guest))["region"]["time_ns"]["p50"] < 200

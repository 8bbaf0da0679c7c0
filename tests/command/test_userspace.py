# SPDX-License-Identifier: MIT
"""What is particular to the backend that needs no module. Other tests run under both."""

import json

import pytest

from tests import raw
from tests.host_report import DATA, as_json, perfgate
from tests.marks import MARK, QUICK, counted, counts, labelled, report, report_of, rows_in, steps

userspace = pytest.mark.userspace
JOB = "m5 on m100 off m7"
COUNT = ("-x,", "-e", MARK)
RECORD = (*QUICK, "-c", 1, "-e", MARK)
AUTO = {"PERFGATE_BACKEND": None}


@userspace
def test_it_is_chosen_unless_the_module_is_demanded_and_says_so_only_if_that_mattered(guest):
    found = report_of(guest, "stat", *COUNT, *steps(JOB), env=AUTO)
    assert "perfgate" not in found["stderr"] and counts(found["stderr"]) == {MARK: 100}
    assert (found["backend"], found["regions"], found["warned"]) == ("userspace", 1, [])
    busy = ("perfgate", "stat", "-e", "cs:u", *steps("loop:500 on off end"))
    assert "each of the program's 1000 prctls waited" in guest.run(*busy, env=AUTO).stderr
    assert "prctls waited" not in guest.run(*busy).stderr
    refused = guest.run("perfgate", "stat", "--backend=module", "true", check=False)
    assert refused.returncode == 125 and "cannot load the module" in refused.stderr


@pytest.mark.one_kernel
def test_it_can_be_forced_beside_the_module(guest):
    for backend in ("module", "userspace"):
        found = report_of(guest, "stat", f"--backend={backend}", *COUNT, *steps(JOB))
        assert (found["backend"], counts(found["stderr"])) == (backend, {MARK: 100})


@userspace
@pytest.mark.kernels("6.12")
@pytest.mark.in_guest
def test_what_needs_the_module_is_refused_with_the_reason(guest):
    guest.run("install", "-m", "4755", "/usr/bin/true", "setuid")
    for words, reason in [
            ("stat -p 1", "attaching"), ("record -a true", "whole CPUs"), ("stat -a", "whole CPUs"),
            ("record --function main true", "no probe"),
            ("record --context=process true", "--context"), ("run true", "perfgate run"),
            ("stat -D 5 true", "-D or --control"), ("record --control=fd:3 true", "--control"),
            ("stat ./setuid", "no_new_privs"),
            ("stat --by-region -i true", "--no-inherit")]:
        result = guest.run("perfgate", *words.split(), check=False, env=AUTO)
        assert result.returncode == 125, words
        assert reason in result.stderr and "needs the module, and perfgate cannot" in result.stderr


@userspace
def test_container_is_told_what_to_allow(guest):
    result = guest.run("refuse", "perf_event_open", "perfgate", "stat", "touch", "ran", check=False)
    assert result.returncode == 125
    assert "--cap-add PERFMON" in result.stderr and "--cap-add SYS_ADMIN" in result.stderr
    assert guest.run("ls").stdout == ""


@userspace
@pytest.mark.in_guest
def test_only_a_user_gets_no_new_privs_and_the_program_gets_nothing_else(guest):
    script = "grep NoNewPrivs /proc/self/status; ls /proc/self/fd; env | grep -c PERFGATE_L; true"
    for user, flag in [(1000, "1"), (0, "0")]:
        result = guest.run("perfgate", "stat", "-e", "cs", "sh", "-c", script, user=user)
        assert result.stdout.split() == ["NoNewPrivs:", flag, "0", "1", "2", "3", "0"]
        assert "stats for 'sh -c " in result.stderr


@userspace
@pytest.mark.x86
@pytest.mark.in_guest
@pytest.mark.needs("gcc-i686-linux-gnu", "libc6-dev-i386-cross")
def test_static_32_bit_program_has_calls(guest):
    event = ["raw_syscalls:sys_enter", "--filter", "id == 64"]
    assert counted(guest, "steps32", *JOB.split(), event=event) == 100


@userspace
def test_symbols_of_a_program_that_starts_between_regions_resolve(guest):
    guest.run("perfgate", "record", *RECORD, *steps("on m1 off exec on m2 off"))
    [functions] = [event["functions"] for event in report(guest)["events"].values()]
    [function] = functions
    assert function["samples"] == 3 and function["name"] in ("syscall", "act")


@userspace
def test_program_is_found_and_started_as_execvp_would(guest):
    guest.run("mkdir", "first", "second")
    guest.write("first/job", "")
    guest.write("second/job", 'echo "$@"', mode=0o755)
    for path, status, output in [("first:second", 0, "a b\n"), ("first", 126, ""), ("no", 127, "")]:
        result = guest.run("perfgate", "stat", "--start=open", "-e", "cs", "job", "a", "b",
                           env={"PATH": f"{path}:{guest.env['PATH']}"}, check=False)
        assert (result.returncode, result.stdout) == (status, output)
        assert ("cannot run 'job'" in result.stderr) == bool(status)
        assert ("PATH" in result.stderr) == (status == 127)


@userspace
def test_profile_has_no_library_from_before_the_program(guest):
    """perf would unwind the program's own copy by the addresses of that one."""
    guest.run("perfgate", "record", *RECORD, *steps(JOB))
    maps = guest.run("perf", "script", "-f", "-i", "perf.data", "--show-mmap-events").stdout
    assert len([line for line in maps.splitlines() if "r-xp" in line and "/libc.so" in line]) == 1


def kill(guest, signal, pid):
    guest.run("sh", "-c", f"kill -{signal} {pid}")


def parent_of(guest, pid):
    return guest.read(f"/proc/{pid}/stat").split()[3]


def while_perfgate_is_stopped(guest, argv, first, meanwhile, last):
    run = guest.spawn("perfgate", argv[0], "--gate-report=report", *argv[1:],
                      *steps(f"{first} say wait {meanwhile} say wait sync {last}"))
    for signal in ("STOP", "CONT"):
        run.readline()
        kill(guest, signal, run.pid)
        run.write("\n")
    run.wait(check=True)
    return [warning["id"] for warning in json.loads(guest.read("report"))["warnings"]]


@userspace
@pytest.mark.kernels("6.12")
def test_lost_context_switches_get_a_warning(guest):
    assert while_perfgate_is_stopped(guest, ["stat", "--by-region", *COUNT], "on thread:1",
                                     "loop:30000 @1 @0 end", "off")[-1] == "lost-tasks"


def standbys(guest):
    """Of this test's runs alone: on the host, other tests have theirs at the same time."""
    ours = 'grep -lxzF "HOME=$HOME" /proc/[0-9]*/environ | sed s/environ/comm/ | xargs cat'
    return guest.run("sh", "-c", ours, check=False).stdout.split().count("gate-standby")


def standby_ends(guest):
    return raw.eventually(lambda: not standbys(guest), patience=10)


@userspace
@pytest.mark.parametrize("victim", ["perfgate", "perf"])
@pytest.mark.cpus(2)
def test_program_goes_on_if_either_is_killed_in_a_call(guest, victim):
    run = guest.spawn("perfgate", "stat", *COUNT, "insistent", "calls")
    program = run.readline().strip()
    pid = run.pid if victim == "perfgate" else parent_of(guest, program)
    kill(guest, "STOP", pid)
    kill(guest, "KILL", pid)
    run.wait_exit()
    run.close_stdin()
    assert run.readline().strip() == "done"
    assert ("counts are lost" in run.wait().stderr) == (victim == "perfgate")
    assert standby_ends(guest)


@userspace
@pytest.mark.kernels("6.12")
def test_wait_for_perfgate_at_the_end_of_a_call_is_not_running_time(guest):
    run = guest.spawn("perfgate", "record", "--durations", *RECORD, *steps("on say wait off"))
    supervisor = parent_of(guest, parent_of(guest, run.readline().split()[0]))
    kill(guest, "STOP", supervisor)
    run.write("\n")
    guest.run("sleep", "1")
    kill(guest, "CONT", supervisor)
    run.wait(check=True)
    row = rows_in(report(guest))["(unnamed)"]
    assert sum(row["wait_ns"].values()) > row["time_ns"]["total"] / 2


@userspace
@pytest.mark.kernels("6.12")
def test_profile_of_a_region_that_changes_threads_gets_a_warning(guest):
    assert labelled(guest, *steps("thread:1 on m10 @1 off @0 m20"),
                    warned=["split-region"]) == {"(unnamed)": 30}
    assert labelled(guest, *steps("thread:1 on m10 @1 off on @0 off @1 m20 @0"),
                    warned=["split-region"]) == {"(unnamed)": 30}
    assert labelled(guest, *steps("thread:1 on m10 @1 off @0 off m20")) == {"(unnamed)": 10}


@userspace
def test_daemon_outlives_the_run(guest):
    run = guest.spawn("perfgate", "stat", "--by-region", "-n", "insistent", "daemon")
    run.readline()
    run.wait_exit()
    guest.run("sleep", "0.2")
    assert standbys(guest) == 1
    run.close_stdin()
    assert run.readline().strip() == "done" and standby_ends(guest)


@userspace
@pytest.mark.kernels("6.12")
def test_rows_end_when_perf_stops_sampling(guest):
    job = " ".join(steps("push:early m1 pop say wait push:late m1 pop"))
    run = guest.spawn("perfgate", "record", "--durations", *RECORD, "sh", "-c",
                      f"trap '' INT TERM; exec {job}")
    run.readline()
    kill(guest, "INT", run.pid)
    guest.run("sleep", "1")
    run.close_stdin()
    run.wait()
    assert list(rows_in(report(guest))) == ["early"]


@userspace
@pytest.mark.x86
@pytest.mark.kernels("6.12")
@pytest.mark.needs("gcc-i686-linux-gnu", "libc6-dev-i386-cross")
def test_waits_of_a_32_bit_programs_markers_are_blocked_time_and_overhead(guest):
    guest.run("perfgate", "record", "--durations", *RECORD, "steps32",
              *"loop:200 push:a pop end".split())
    row = rows_in(report(guest))["a"]
    assert row["high_overhead"] and sum(row["wait_ns"].values()) > 0


@userspace
def test_perf_names_the_program_and_not_the_launcher(guest):
    result = guest.run("perfgate", "stat", "--start=open", "-e", "cs", "sh", "-c", "kill $$",
                       check=False)
    assert "sh: Terminated" in result.stderr and "launch" not in result.stderr


@userspace
@pytest.mark.cpus(2)
def test_signals_lose_no_marker(guest):
    found = report_of(guest, "stat", *COUNT, "insistent", "signals")
    assert (counts(found["stderr"]), found["regions"]) == ({MARK: 2000}, 2000)


@pytest.mark.both_backends
@pytest.mark.one_kernel
@pytest.mark.icount
def test_no_sample_of_5_us_regions_is_in_the_wrong_one(guest):
    guest.run("perfgate", "record", "--by-region", *QUICK, "-e", "cpu-clock", "-c", 97_001,
              "insistent", "short")
    found = {(path, item["name"]): item["samples"]
             for path, row in rows_in(report(guest, "--top=1000")).items()
             for item in row["functions"]["cpu-clock"] if item["name"].startswith("in_")}
    assert set(found) == {("first", "in_first"), ("second", "in_second")}
    assert min(found.values()) > 500


@userspace
@pytest.mark.in_guest
def test_marker_under_by_region_makes_no_system_call(guest):
    def calls(rounds):
        guest.run("perfgate", "record", "--by-region", *QUICK, "-e", "page-faults:u",
                  "perf", "stat", "-x,", "-o", "counts", "-e", "syscalls:sys_enter_prctl",
                  *steps(f"loop:{rounds} push:a pop end"))
        return int(guest.read("counts").splitlines()[-1].split(",")[0])

    assert calls(1) == calls(1000)


# perfgate record --durations -c 1 -e MARK, with a journal of format 1. It must always open.
STORED = DATA / "journal-1.data"


def test_stored_journal_opens_whole():
    assert {path: (row["calls"], row["samples"][MARK]["self"])
            for path, row in rows_in(as_json(STORED)).items()} == {
        "request": (10, 20), "request>parse": (1, 300), "reply": (1, 4)}
    slow = as_json(STORED, "--region=request", "--slowest=10%")
    assert (slow["slow"]["samples"], slow["typical"]["samples"]) == (302, 18)


@pytest.mark.parametrize("old, new, words", [
    (b'{"format":1,"scope"', b'{"format":2,"scope"', "Upgrade"),
    (b"\5parse", b"\xffparse", "damaged")], ids=["newer", "damaged"])
def test_journal_that_cannot_be_read_gives_no_report(tmp_path, old, new, words):
    (tmp_path / "perf.data").write_bytes(STORED.read_bytes().replace(old, new))
    result = perfgate("report", "-i", tmp_path / "perf.data")
    assert (result.returncode, result.stdout) == (125, "") and words in result.stderr

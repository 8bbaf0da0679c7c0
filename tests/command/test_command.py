# SPDX-License-Identifier: MIT
"""The command's options, what it passes to perf, and what it prints."""

import json
import os
import re
import subprocess

import pytest

from tests.marks import MARK, counted, counts, steps
from tests.vm.host import BUILD

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel]

REGION = steps("m300 off m500 on m1000 off m700")
STAT = ("-x,", "-e", MARK)
OUTPUT = ("--no-bpf-event", "-o", "perf.data")
TROUBLE = 125


def on_host(line):
    """For what ends before the device is opened."""
    return subprocess.run([BUILD / "bin/perfgate", *line.split()], capture_output=True, text=True,
                          env={**os.environ, "PERFGATE_BACKEND": "module"})


def plan(guest, line):
    """The report of a run in which `true` stands in for perf."""
    tool, *words = line.split()
    return json.loads(guest.run("perfgate", tool, "--gate-report=/dev/stdout", *words,
                                env={"PERF": "true"}).stdout)


def test_help_fits_a_screen_and_each_command_has_its_own_with_an_example():
    top = on_host("--help").stdout
    commands = re.findall(r"^  (\w+)  ", top, re.M)
    assert {"record", "doctor"} <= set(commands)
    assert len(top.splitlines()) <= 24 and max(map(len, top.splitlines())) <= 80
    for command in commands:
        own = on_host(f"help {command}").stdout
        assert own.startswith(f"Usage: perfgate {command} ")
        assert re.search(rf"^ +(sudo )?(perfgate {command}|perf record)", own, re.M), command
        assert command == "perf" or on_host(f"{command} --help").stdout == own
    assert on_host("record -g --scope=all --help").stdout == on_host("help record").stdout
    assert "--waits" in on_host("help record").stdout and "--waits" not in on_host(
        "help stat").stdout


@pytest.mark.parametrize("line, message", [
    ("", "no command given"),
    ("recrod true", "unknown command 'recrod'. Did you mean record?"),
    ("run --bogus true", "unknown option '--bogus'"),
    ("run --", "run needs a profiler"),
    ("status --jsno", "status does not take '--jsno'. Did you mean --json?"),
    ("stat --scope=world true", "Use --scope=team|thread|process|all"),
    ("stat --start", "--start needs a value"),
    ("stat --gate-report -a true", "--gate-report needs a value"),
    ("stat --descendants=no true", "--descendants takes no value"),
    ("stat --any-process true", "Add --scope=all"),
    ("--scope=thread stat true", "goes after the command"),
    ("record -g --scope world true", "--scope cannot be 'world'"),
    ("record -g --durtions true", "unknown option '--durtions'. Did you mean --durations?"),
    ("stat -e cs --by-reg true", "Did you mean --by-region?"),
    ("stat --regoin=a true", "Did you mean --region?"),
    ("run --descendents true", "Did you mean --descendants?"),
    ("report --slowset=1%", "Did you mean --slowest?"),
    ("stat --scope=team -a true", "Use --scope=all"),
    ("stat --bpf-counters true", "BPF counters cannot be limited"),
    ("stat -db 7", "BPF counters cannot be limited"),
    ("stat -e cs,cycles:ub true", "BPF counters cannot be limited"),
])
def test_a_bad_command_line_is_refused_with_its_fix(line, message):
    result = on_host(line)
    assert (result.returncode, result.stdout) == (TROUBLE, "")
    assert message in result.stderr


@pytest.mark.needs_module
def test_a_run_that_cannot_work_is_refused_before_the_program_starts(guest):
    def refusal(*gate, **options):
        result = guest.run(BUILD / "bin/perfgate", "stat", *gate, "/bin/echo", "ran", check=False,
                           **options)
        assert result.stdout == "" and result.stderr.count("\n") == 1
        return f"{result.returncode} {result.stderr}"

    assert re.match("127 .* install linux-perf", refusal(env={"PATH": "/nowhere"}))
    assert re.match("126 .* '/etc/passwd': Permission", refusal(env={"PERF": "/etc/passwd"}))
    assert re.match("125 .* report to 'no/file': No such", refusal("--gate-report=no/file"))
    assert re.match("125 .* CAP_PERFMON", refusal("--scope=all", "--any-process", user=1000))
    guest.unload()
    assert re.match("125 .* cannot load the module", refusal("--backend=module"))


@pytest.mark.userspace
def test_our_options_may_stand_anywhere_among_perfs_and_perf_gets_the_rest(guest):
    result = guest.run("perfgate", "stat", "-x,", "--start", "open", "--scale", "--pre", "--scope",
                       "-e", "cs", "--gate-report=report", "--scope=thread", "echo", "--scope=all",
                       env={"PERF": "true"})
    found = json.loads(guest.read("report"))
    assert (result.returncode, found["start"], found["scope"]) == (0, "open", "thread")
    assert [word for word in found["command"][2:] if "/" not in word] == [
        "-x,", "--scale", "--pre", "--scope", "-e", "cs", "echo", "--scope=all"]
    # These are perf's, though close to --start.
    guest.run("perfgate", "record", "--stat", "--dry-run")
    guest.run("perfgate", "record", "--sta", "--dry-run")


def test_perf_rejects_its_own_unknown_option_and_gives_its_own_help(guest):
    for option, text in (("--bogus", "unknown option `bogus'"), ("-h", "Usage: perf stat")):
        result = guest.run("perfgate", "stat", option, "true", check=False, tty=True)
        assert result.returncode == 129
        assert text in result.stderr and "perfgate:" not in result.stderr


@pytest.mark.needs_module
def test_stat_chooses_scope_all_just_when_perf_will_count_whole_cpus(guest):
    cpu_wide = ["-a true", "-da true", "-C0 true", "--all-c true", "--cpu 0 true", "-e cs",
                "-x , -a true", "--repeat 2 -a true", "rec -o x -a true", "-r 2 --"]
    per_task = ["true", "true -a", "-- true -a", "-x -a true", "-xa true", "--pre -a true", "-p 1",
                "-a -t1", "--cputype core true", "-a --no-all-cpus true", "record true", "report",
                "true --scope=all"]
    scopes = {line: plan(guest, f"stat {line}")["scope"] for line in cpu_wide + per_task}
    assert scopes == {**dict.fromkeys(cpu_wide, "all"), **dict.fromkeys(per_task, "team")}


@pytest.mark.needs_module
def test_record_adds_a_dummy_event_only_where_side_band_records_would_be_lost(guest):
    added = {
        "true": "",
        "-g -e cycles:pp -F 99 true": "",
        "-c 1 -e sched:sched_switch,probe:Sp_in true": "",
        "true -e {a,b}:S": "",
        "-e dummy -e {a,b}:S true": "",
        "-a -e {a,b}:S true": "",
        "-e {a,b}:S true": "-e dummy",
        "-z -ge{a,b}:uS true": "--buildid-mmap -e dummy",
        "--switch-output --ev=cycles:S --count 9 true": "--buildid-mmap -e dummy",
        "-e cpu/event=1,period=0/P -p 1": "-e dummy",
        "-e intel_pt//u true": "-e dummy",
        "-n true": "-e dummy -e cycles:P",
        "-c 1 -e branches:u true": "-e dummy",
        "-e cpu/event=1,period=0x1/ true": "-e dummy",
        "-e cycles --filter period>9 true": "-e dummy",
        "-e sched:sched_switch --filter prev_pid>9 true": "",
        "-e cpu/name='a,period=0',config=1/,mem_loads/period=10/ true": "",
    }

    def passed(line):
        return [word for word in plan(guest, f"record {line}")["command"][2:]
                if word != "--clockid=monotonic"]

    assert {line: passed(line) for line in added} == {
        line: f"{events} {line}".split() for line, events in added.items()}


@pytest.mark.needs_module
def test_the_default_event_is_still_recorded_behind_a_dummy(guest):
    guest.run("perfgate", "record", "-n", *OUTPUT, *steps("on off"), user=1000)
    dummy, event = guest.run("perf", "evlist", "-f", "-i", "perf.data").stdout.splitlines()
    assert dummy.startswith(("dummy", "gate-sideband"))
    assert event.startswith(("cycles", "cpu-clock", "task-clock"))


def test_the_closing_line_appears_on_a_terminal(guest):
    def last_line(*argv):
        return guest.run("perfgate", *argv, *REGION, tty=True).stderr.splitlines()[-1]

    assert re.fullmatch("perfgate: 1 region; 1000 samples kept, 1500 dropped",
                        last_line("record", "--no-labels", *OUTPUT, "-c", "1", "-e", MARK))
    assert re.fullmatch(r"perfgate: 1 region; open for [\d.]+ ms \(perf's elapsed .* whole run\)",
                        last_line("stat", *STAT))
    assert "perfgate" not in last_line("stat", "--gate-quiet", *STAT)


@pytest.mark.needs_module
def test_a_system_wide_run_names_its_scope_and_openers_on_a_terminal_only(guest):
    command = ("perfgate", "stat", "-a", *STAT, *steps("say m500 on m1000 off m700"))
    result = guest.run(*command, tty=True)
    lines = result.stderr.splitlines()
    assert lines[0].startswith("perfgate: using --scope=all")
    assert lines[-1].endswith(f"; opened by steps ({result.stdout.split()[0]})")
    assert re.fullmatch(f"1000,,{MARK},.*\n", guest.run(*command).stderr)


@pytest.mark.needs_module
def test_the_report_takes_the_place_of_stderr_and_is_json_for_any_bytes(guest):
    name = b'./q"\\\n\xff\xc3\xa9'
    guest.run("ln", "-s", BUILD / "tests/steps", name)
    result = guest.run("perfgate", "record", "--gate-report", "report", "-c", "1", "-e", MARK,
                       "--no-labels", "--no-bpf-event", "-o",
                       b"\xed\xa0\x80\xf0\x9f\x98\x80\xc0\xaf\xe2\x82",
                       name, "say", *REGION[1:], tty=True)
    assert "perfgate:" not in result.stderr
    report = json.loads(guest.read_bytes("report").decode())
    comm = 'q"\\\n\ufffd\xe9'
    assert report["command"][8:10] == ["\ufffd" * 3 + "\U0001f600" + "\ufffd" * 4, f"./{comm}"]
    expected = {"scope": "team", "start": "closed", "opened": True, "calls": 3, "regions": 1,
                "samples_kept": 1000, "samples_dropped": 1500, "exit_status": 0, "signal": None,
                "openers": [{"pid": int(result.stdout.split()[0]), "comm": comm}], "warnings": []}
    assert {key: report[key] for key in expected} == expected


@pytest.mark.needs_module
def test_a_report_that_cannot_be_written_fails_the_run(guest):
    result = guest.run("perfgate", "run", "--gate-report=/dev/full", "true", check=False)
    assert result.returncode == TROUBLE and "No space left" in result.stderr


def test_require_region_fails_only_a_run_that_had_none_and_did_not_fail_already(guest):
    def status(*command):
        return guest.run("perfgate", "stat", "--require-region", *STAT, *command,
                         check=False).returncode

    assert [status(*REGION), status("true"), status("sh", "-c", "exit 7")] == [0, 3, 7]


def test_start_open_measures_until_the_first_call(guest):
    assert counted(guest, *REGION, gate=["--start", "open"]) == 1300


def test_perf_is_gated_with_self_profiling_and_plain_without(guest):
    def count(*argv):
        return counts(guest.run("perfgate", "perf", *argv).stderr)[MARK]

    assert count("--no-pager", "stat", "-x,", "--self-profiling", "-e", MARK, *REGION) == 1300
    assert count("stat", "--self-profiling", "--start=closed", *STAT, *REGION) == 1000
    guest.unload()
    assert count("stat", *STAT, *REGION) == 2500
    for line in ("record -g prog --self-profiling", "report --stdio"):
        result = guest.run("perfgate", "perf", *line.split(), env={"PERF": "echo"})
        assert result.stdout == f"{line}\n"


@pytest.mark.needs_module
def test_status_lists_the_sessions_of_the_user_and_root_sees_all(guest):
    def sessions(user):
        status = json.loads(guest.run("perfgate", "status", "--json", user=user).stdout)
        assert status["module"]["abi_version"] == 1 and "adopt" in status["module"]["features"]
        return [(s["pid"], s["uid"], s["scope"], s["start"], s["regions"], s["events"])
                for s in status["sessions"]]

    assert guest.run("perfgate", "status").stdout.endswith("no sessions\n")
    first = guest.spawn("perfgate", "stat", "--scope=thread", "-e", "cs",
                        *steps("on off on say wait"), user=1000)
    first.readline()
    second = guest.spawn("perfgate", "run", "--start=open", "print_signals", user=1001)
    second.readline()

    assert sessions(1001) == [(second.pid, 1001, "team", "open", 0, 0)]
    assert sessions(0) == [(first.pid, 1000, "thread", "closed", 2, 1), *sessions(1001)]
    row = guest.run("perfgate", "status", user=1000).stdout.splitlines()[-1].split()
    assert row[1:8] + row[-1:] == f"{first.pid} 1000 thread closed 1 0 2 perfgate".split()

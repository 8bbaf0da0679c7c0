# SPDX-License-Identifier: MIT
"""record --save-slower-than. See programs/stalls.c for the steps.

The threshold is far above anything that a busy machine adds to a request of a microsecond.
"""

import re
import signal
from pathlib import Path

import pytest

from tests import redis
from tests.marks import report, rows_in
from tests.raw import eventually

RECORD = ("perfgate", "record", "--no-buildid-cache", "--save-slower-than=500ms")
SAVED = r"perfgate: (.*) (took|\w+ still open after) .*; saved: perfgate report --call=1 (\S+)\n"


def start(machine, steps, *options):
    return machine.spawn(*RECORD, *options, "stalls", *steps.split(), timeout=120)


def next_line(run):
    return run.readline(stderr=True)


def next_save(run, path="main > request", state="took"):
    line = next_line(run)
    found = re.fullmatch(SAVED, line)
    assert found and found.group(1, 2) == (path, state), line
    return found[3]


def files(machine):
    return [name for name in machine.run("ls").stdout.split() if name.startswith("perf.data")]


def the_call(machine, file):
    return machine.run("perfgate", "report", "--call=1", file).stdout


def first_cause(machine, file, region="request"):
    """A busy machine may add more time in the run queue than a call has of its own."""
    found = report(machine, "--slower-than=500ms", "--region", region, file)
    assert found["slow"]["calls"] == 1 and found["typical"]["calls"] > 0
    cause = next(cause for cause in found["causes"] if cause["kind"] != "preempted")
    return cause.get("name") or " < ".join(cause["stack"])


def children(pid):
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


@pytest.mark.lengthy
def test_of_a_million_calls_the_three_that_stall_are_saved_with_their_reasons(host):
    run = start(host, "q250000 c600 w q250000 s600 w q250000 l600 w q249997")
    saved = []
    for _ in range(3):
        saved.append(next_save(run))
        run.write("\n")
    result = run.wait(check=True)
    assert result.stdout == 3 * "waiting\n"
    assert re.search(r"watched 2000001 calls in .*s, and saved 3 files\n$", result.stderr)
    assert files(host) == saved
    for file, reason in zip(saved, ("crunch", "clock_nanosleep", "lock_wait")):
        assert reason in first_cause(host, file)
        assert reason in the_call(host, file)
        found = report(host, file)
        request = rows_in(found)["main>request"]
        assert found["run"]["saved"]["is_whole"]
        assert request["time_ns"]["max"] == found["run"]["saved"]["duration_ns"] >= 600e6
        assert request["calls"] <= 250_001
    assert "crunch" in host.run("perf", "report", "--stdio", "-i", saved[0]).stdout
    assert "crunch" not in host.run("perf", "script", "-i", saved[1]).stdout


@pytest.mark.lengthy
def test_run_with_no_stall_writes_no_file_though_its_outermost_region_is_long(host):
    result = start(host, "q1000000 t600").wait(check=True)
    assert files(host) == []
    assert re.match(r"perfgate: main took .*s, but it looks like a loop", result.stderr)


@pytest.mark.lengthy
def test_slow_region_that_is_taken_for_a_loop_is_told_of_at_once_and_only_once(host):
    run = start(host, "r600 w r600")
    assert re.match(r"perfgate: main > batch took .*s, but it looks like a loop", next_line(run))
    run.write("\n")
    assert "batch" not in run.wait(check=True).stderr


def test_loop_in_which_the_program_exits_is_not_said_to_be_quick(host):
    run = start(host, "t900 e", "--save-slower-than=500ms")
    run.write("\n")
    assert "main was open for" in run.wait(check=True).stderr


def test_last_line_tells_that_a_mistyped_region_had_no_calls(host):
    text = start(host, "q10", "--region=reqest").wait(check=True).stderr
    assert re.search("watched 0 calls in .* Check the names given to --region", text)


def test_region_chooses_the_calls_that_are_saved(host):
    result = start(host, "q10 s600", "--region=parse").wait(check=True)
    assert files(host) == []
    assert re.search("watched 11 calls in .*; no call took 500 ms or more", result.stderr)


def check_hang(machine, step, path, *options):
    run = start(machine, f"q1000 {step} w", *options)
    file = next_save(run, path, "is still open after")
    assert re.match(r".* was still open after .* blocked in \w*read < read_line",
                    the_call(machine, file))
    run.write("\n")
    assert next_save(run, path) == file
    assert report(machine, file)["run"]["saved"]["cause"] == "slow"
    run.write("\n")
    result = run.wait(check=True)
    assert result.stdout == 2 * "waiting\n"
    assert result.stderr.endswith("and saved 1 file\n") and "perf record" not in result.stderr
    assert files(machine) == [file]


@pytest.mark.lengthy
@pytest.mark.parametrize("step, path", [("h", "main > request"), ("v", "main > query")])
def test_call_that_hangs_is_saved_while_open_and_again_in_the_same_file_once_whole(host, step,
                                                                                   path):
    check_hang(host, step, path)


@pytest.mark.lengthy
def test_hangs_that_share_a_file_stay_in_it_as_each_ends(host):
    run = start(host, "q1000 b4000 h w", "--region=request", "--region=blocked")
    file = next_line(run).split()[-1]
    run.write("\n")
    assert next_save(run) == file
    assert "blocked" in host.run("perfgate", "report", "--call=1", "--region=blocked", file).stdout
    assert next_save(run, "blocked") == file
    run.write("\n")
    run.wait(check=True)
    assert files(host) == [file]
    for region in ("request", "blocked"):
        text = host.run("perfgate", "report", "--call=1", "--region", region, file).stdout
        assert re.match(r".* took [2-9]\.\d+ s: .* blocked in", text)


def test_call_of_a_child_whose_parent_leaves_the_outer_region_counts_once(host):
    start(host, "f700", "--region=job").wait(check=True)
    (file,) = files(host)
    found = report(host, file)
    assert found["run"]["saved"]["open"] == []
    assert sum(row["calls"] for path, row in rows_in(found).items() if path.endswith("job")) == 1


@pytest.mark.lengthy
def test_hang_of_such_a_child_has_its_wait(host):
    run = start(host, "f4000", "--region=job")
    file = next_save(run, "main > spawn > job", "is still open after")
    assert re.match(r".* blocked in .*nanosleep", the_call(host, file))
    assert next_save(run, "main > job") == file


@pytest.mark.lengthy
def test_thread_keeps_the_name_of_ancestors_that_are_forgotten(host):
    run = start(host, "n3000 w", "--max-size=256K", "--region=request")
    run.readline()
    host.run("sleep", "1.1")
    run.write("\n")
    run.close_stdin()
    run.wait(check=True)
    (file,) = files(host)
    text = host.run("perf", "script", "--show-task-events", "-G", "-i", file).stdout
    assert {line.split()[0] for line in text.splitlines() if "crunch" in line} == {"chained"}
    assert text.count("PERF_RECORD_FORK") < 1500


@pytest.mark.one_kernel
def test_module_tells_of_a_span_that_hangs_in_a_program_that_keeps_its_output(guest):
    check_hang(guest, "v", "main > query", "--no-buildid")


@pytest.mark.lengthy
def test_span_that_hangs_with_no_thread_in_it_is_saved_while_open(host):
    run = start(host, "q1000 a", "--save-slower-than=200ms", "--region=query")
    assert "a span of main > query is still open after" in next_line(run)
    (file,) = files(host)
    assert rows_in(report(host, file))["main>query"]["unfinished"] == 1


@pytest.mark.lengthy
def test_call_in_which_the_program_is_killed_is_saved(host):
    run = start(host, "q1000 k")
    run.readline()
    host.run("sleep", "1.2")
    run.write("\n")
    said = run.wait().stderr
    assert "the program died: Killed" in said
    assert re.search("request was still open after .*, when its thread ended; saved", said)
    text = host.run("perfgate", "report", *files(host)).stdout
    assert "1 call was still open" in text and "read < read_line" in text


@pytest.mark.lengthy
def test_interrupt_brings_the_file_of_a_hang_up_to_date(host):
    run = start(host, "q1000 h")
    file = next_save(run, state="is still open after")
    first_ns = report(host, file)["run"]["saved"]["duration_ns"]
    host.run("sleep", "0.6")
    run.kill(signal.SIGINT)
    assert "when the run ended; saved" in run.wait().stderr
    assert files(host) == [file]
    assert report(host, file)["run"]["saved"]["duration_ns"] > first_ns + 500e6
    assert re.match(r".* blocked in \w*read < read_line", the_call(host, file))


def test_sigusr2_saves_the_latest_calls_and_does_not_reach_the_program(host):
    run = start(host, "q1234 w", "-z")
    run.readline()
    run.kill(signal.SIGUSR2)
    file = re.fullmatch(r"perfgate: saved the last .*: perfgate report (\S+)\n", next_line(run))[1]
    assert rows_in(report(host, file))["main>request"]["calls"] == 1234
    run.write("\n")
    run.wait(check=True)
    assert files(host) == [file]


@pytest.mark.lengthy
def test_saving_ends_at_the_limit_of_files(host):
    run = start(host, "q10 s600 w s600", "--max-saves=1")
    file = next_save(run)
    assert "1 file is saved, so only SIGUSR2 saves more" in next_line(run)
    run.write("\n")
    assert re.fullmatch("perfgate: watched .*, and saved 1 file\n", run.wait(check=True).stderr)
    assert files(host) == [file]


@pytest.mark.lengthy
def test_size_of_a_file_is_bounded_whatever_the_program_samples_and_maps(host):
    run = start(host, "q10 m20000 w c800 m5000 w", "--max-size=256K", "--freq=2000",
                "--call-graph=dwarf,1024")
    run.readline()
    run.write("\n")
    assert "saved without its beginning" in next_line(run)
    run.close_stdin()
    run.wait(check=True)
    (file,) = files(host)
    assert (host.cwd / file).stat().st_size < 1 << 20


@pytest.mark.lengthy
def test_full_disk_stops_the_saving_and_not_the_program(host):
    run = start(host, "q10 w s600 w s600 w")
    run.readline()
    (recorder,) = children(run.pid)
    host.run("prlimit", f"--pid={recorder}", "--fsize=1000:")
    run.write("\n")
    assert "File too large. The program goes on, and no more is saved" in next_line(run)
    run.write("\n")
    assert [run.readline(), run.readline()] == 2 * ["waiting\n"]
    assert files(host) == []
    host.run("prlimit", f"--pid={recorder}", "--fsize=unlimited:")
    run.kill(signal.SIGUSR2)
    assert "saved" in next_line(run)
    run.write("\n")
    assert run.wait().returncode == 125
    assert len(files(host)) == 1


@pytest.mark.lengthy
def test_recording_goes_on_if_no_process_can_be_started_for_the_cache(host):
    (host.cwd / "full.c").write_text("""
        #include <errno.h>
        #include <unistd.h>
        #include <dlfcn.h>
        int posix_spawnp(void *a, void *b, void *c, void *d, void *e, void *f)
        {
            __typeof__(posix_spawnp) *real = dlsym(RTLD_NEXT, "posix_spawnp");
            return access("full", F_OK) ? real(a, b, c, d, e, f) : EAGAIN;
        }""")
    host.run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", "full.so", "full.c")
    run = host.spawn("env", f"LD_PRELOAD={host.cwd}/full.so", f"HOME={host.cwd}",
                     "ASAN_OPTIONS=verify_asan_link_order=0", "perfgate", "record",
                     "--save-slower-than=500ms", "stalls", "q10", "w", "c600", "w")
    run.readline()
    (host.cwd / "full").touch()
    run.write("\n")
    file = next_save(run)
    run.write("\n")
    run.wait(check=True)
    assert files(host) == [file]


@pytest.mark.parametrize("words, message", [
    ("record --save-slower-than=50", "Use a time from 1ms to 3600s"),
    ("record --save-slower-than=900us", "Use a time from 1ms to 3600s"),
    ("record --save-slower-than=1s --max-saves=0", "Use a number from 1"),
    ("record --max-saves=3", "limits the files of --save-slower-than"),
    ("record --save-slower-than=1s -o -", "Give -o the start of their names"),
    ("record --save-slower-than=1s -o none/stall", "cannot write 'none/stall'"),
    ("record --save-slower-than=1s --switch-output", "Leave out --switch-output"),
    ("record --save-slower-than=1s -a", "not whole CPUs"),
    ("stat --save-slower-than=1s", "perfgate record")])
def test_what_cannot_work_is_refused_before_the_program_starts(host, words, message):
    result = host.run("perfgate", *words.split(), "echo", "ran", check=False)
    assert (result.returncode, result.stdout) == (125, "")
    assert message in result.stderr


@pytest.mark.x86
@pytest.mark.one_kernel
def test_call_that_began_before_perf_had_attached_gets_no_cause(guest):
    """This perf starts once the program is in a request."""
    program = guest.spawn("stalls", "w", "h", "w")
    program.readline()
    guest.run("sh", "-c", 'printf %s "$0" >late; chmod +x late; mkfifo go', """#!/bin/sh
        case "$*" in *--control=fd*) echo perfgate: armed >&2; cat go >/dev/null;; esac
        exec perf "$@"
        """)
    run = guest.spawn("env", "PERF=./late", *RECORD, "--no-buildid", "--function=serve", "-p",
                      program.pid)
    while "armed" not in (line := next_line(run)):
        assert line, run.wait(check=False)
    program.write("\n")
    program.readline()
    guest.run("sh", "-c", "echo >go")
    assert "attached" in next_line(run)
    guest.run("sleep", "0.5")
    program.write("\n")
    program.readline()
    run.kill(signal.SIGINT)
    said = run.wait().stderr
    assert "watched" in said
    for line in re.findall(r".*(?:serve|request).*", said):
        assert re.search("cause is unknown|without its beginning", line), said


@pytest.mark.x86
@pytest.mark.one_kernel
def test_one_debug_sleep_in_redis_is_saved_and_explained_while_redis_answers(guest):
    def commands():
        text = guest.run(*client("redis-cli"), "info", "stats").stdout
        return int(re.search(r"total_commands_processed:(\d+)", text)[1])

    def serves_more():
        before = commands()
        return eventually(lambda: commands() > before + 100)

    server, client = redis.start(guest)
    load = guest.spawn(*client("redis-benchmark"), "-c", 2, "-t", "get", "-n", 10 ** 9, "--csv")
    run = guest.spawn("perfgate", "record", "--no-buildid", "--save-slower-than=1.5s",
                      "--function=call", "-p", server.pid)
    while "attached, and watching for calls of 1.50 s or more" not in (line := next_line(run)):
        assert line
    assert serves_more()
    assert guest.run(*client("redis-cli"), "debug", "sleep", "1.6").stdout == "OK\n"
    file = next_save(run, "call")
    assert serves_more()
    run.kill(signal.SIGINT)
    assert re.fullmatch(r"perfgate: watched \d+ calls in .*, and saved 1 file\n", run.wait().stderr)
    assert serves_more()
    load.kill(signal.SIGTERM)
    assert load.wait().stderr == ""
    assert files(guest) == [file]
    assert re.search("nanosleep.* < debugCommand", the_call(guest, file))

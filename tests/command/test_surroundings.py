# SPDX-License-Identifier: MIT
"""A run is right whatever the clock, the locale, job control, other runs and the kind of perf."""

import json
import shutil
from signal import SIGCONT, SIGSTOP

import pytest

from tests import raw
from tests.marks import MARK, QUICK, counts, report, samples, steps, tallied
from tests.vm.host import BUILD

FAULTS = ("-e", "page-faults:u")
REGION = steps("push:a burn:1 pop")

CHARMAP = "<code_set_name> TINY\n<escape_char> /\nCHARMAP\n{}END CHARMAP\n".format(
    "".join(f"<U{code:04X}> /x{code:02x}\n" for code in range(128)))
COMMA = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'

UBUNTUS_SCRIPT = '#!/bin/sh\necho "WARNING: perf not found for kernel 6.8.0-1" >&2\nexit 2\n'


@pytest.mark.parametrize("clock", ["1", "mono", "monotonic", "CLOCK_MONOTONIC", "clock_Mono"])
def test_every_spelling_of_the_monotonic_clock_is_taken(host, clock):
    host.run("perfgate", "record", "--durations", *QUICK, "-k", clock, *FAULTS, *REGION)
    assert [(row["path"], row["calls"]) for row in report(host)["by_region"]] == [(["a"], 1)]


@pytest.mark.parametrize("clock", ["4", "raw", "monotonic_raw"])
def test_another_clock_is_refused_without_the_module(host, clock):
    result = host.run("perfgate", "record", "--by-region", "-k", clock, *REGION, check=False)
    assert result.returncode == 125 and "needs the module" in result.stderr


@pytest.mark.one_kernel
@pytest.mark.parametrize("options", [["-k", "mono", "-e", "cpu-clock"], ["-c", 100_000],
                                     ["-k", "raw", "-c", 100_000]], ids=str)
def test_perf_is_given_one_clock_with_the_module(guest, options):
    guest.run("perfgate", "record", "--durations", *QUICK, *options, *REGION)
    assert [(row["path"], row["calls"]) for row in report(guest)["by_region"]] == [(["a"], 1)]


@pytest.fixture
def comma(host):
    """The variables of a locale with a decimal comma."""
    host.write("charmap", CHARMAP)
    host.write("source", COMMA)
    host.run("localedef", "-c", "-f", "./charmap", "-i", "./source", "./comma", check=False)
    # glibc's newlocale() leaks its copy of LOCPATH.
    return {"LOCPATH": host.cwd, "LC_ALL": "comma", "LSAN_OPTIONS": "detect_leaks=0"}


def test_output_for_programs_has_a_decimal_point_and_the_program_keeps_its_comma(host, comma):
    def stat(*options):
        result = host.run("perfgate", "stat", "--start=open", "-o", "out", *options,
                          "-e", "task-clock:u", "printf", "%.1f", 1, env=comma)
        assert result.stdout == "1,0"
        return [line for line in host.read("out").splitlines() if "task-clock" in line][0]

    assert json.loads(stat("-j"))["pcnt-running"] == 100
    assert stat("-x,").split(",")[1:5:3] == ["msec", "100.00"]
    assert "," in stat().split()[0]


@pytest.mark.parametrize("preload", [None, "", BUILD / "tests/libplain.so"], ids=str)
@pytest.mark.parametrize("tool", [["stat", "-x,"], ["record", *QUICK]], ids=lambda tool: tool[0])
def test_program_gets_nothing_of_what_is_preloaded_into_perf(host, tool, preload):
    def seen(*profiler):
        lines = host.run(*profiler, *FAULTS, "env", env={"LD_PRELOAD": preload}).stdout.splitlines()
        return sorted(line for line in lines if line.startswith(("LD_", "PERFGATE_", "LC_"))
                      and not line.startswith("PERFGATE_RECORDER="))

    assert seen("perfgate", *tool) == seen("perf", *tool)


def stop_and_continue(guest, profiler, whole_job):
    """The program has said its id, and waits for a line."""
    program = int(profiler.readline().split()[0])
    victim = -profiler.pid if whole_job else program
    guest.run("kill", f"-{SIGSTOP:d}", "--", victim)
    assert raw.eventually(lambda: "\nState:\tT" in guest.read(f"/proc/{program}/status"))
    guest.run("kill", f"-{SIGCONT:d}", "--", victim)
    profiler.close_stdin()
    return profiler.wait()


@pytest.mark.both_backends
@pytest.mark.kernels("6.12", "7.x-perf")
@pytest.mark.parametrize("whole_job", [False, True], ids=["program", "job"])
def test_sampling_goes_on_after_a_stop(guest, whole_job):
    profiler = guest.spawn("perfgate", "record", "--durations", *QUICK, "-c", 1, "-e", MARK, *steps(
        "push:early m10 pop say wait burn:300 push:late m20 pop"))
    assert stop_and_continue(guest, profiler, whole_job).returncode == 0
    assert {row["path"][0]: (row["calls"], row["samples"][MARK]["self"])
            for row in report(guest)["by_region"]} == {"early": (1, 10), "late": (1, 20)}


@pytest.mark.both_backends
@pytest.mark.kernels("6.12", "7.x-perf")
def test_intervals_go_on_after_a_stop(guest):
    profiler = guest.spawn("perfgate", "stat", "-x,", "-I", 100, "-e", MARK,
                           *steps("on m10 off say wait burn:300 on m20 off burn:300"))
    assert counts(stop_and_continue(guest, profiler, False).stderr) == {MARK: 30}


def test_perf_is_reached_from_a_folder_with_a_space_in_its_name(host, comma):
    for folder in ("bin", "lib/perfgate"):
        shutil.copytree(BUILD / folder, host.cwd / "a b" / folder)
    result = host.run("a b/bin/perfgate", "stat", "--start=open", "--gate-quiet", "-j", *FAULTS,
                      "true", env=comma)
    assert json.loads(result.stderr)["pcnt-running"] == 100


@pytest.mark.both_backends
@pytest.mark.one_kernel
def test_second_run_on_one_file_is_refused_and_the_first_is_whole(guest):
    def record(*options):
        return "perfgate", "record", "--durations", "--no-bpf-event", *options, "-c", 1, "-e", MARK

    first = guest.spawn(*record(), *steps("push:first m10 say wait m10 pop"))
    first.readline()
    second = guest.run(*record("-o", guest.cwd / "perf.data"), "echo", "ran", check=False)
    assert (second.returncode, second.stdout) == (125, "")
    assert "another run of perfgate is writing" in second.stderr
    guest.run(*record("-o", "other.data"), *REGION)
    first.close_stdin()
    first.wait(check=True)
    assert samples(guest)[MARK] == 20
    assert [row["path"] for row in report(guest)["by_region"]] == [["first"]]
    guest.run(*record(), *REGION)


@pytest.mark.parametrize("options, status", [(["-o", "out"], 125), (["--gate-report=out"], 125),
                                             (["-o", "out", "--append"], 0),
                                             (["-o", "/dev/null"], 0)], ids=str)
def test_two_counting_runs_share_only_what_neither_replaces(host, options, status):
    first = host.spawn("perfgate", "stat", *options, *FAULTS, *steps("on say wait off"))
    first.readline()
    assert host.run("perfgate", "stat", *options, *FAULTS, "true", check=False).returncode == status
    first.close_stdin()
    first.wait(check=True)


@pytest.mark.both_backends
@pytest.mark.kernels("7.x-perf")
def test_default_events_are_counted_where_perfs_own_need_a_missing_pmu(guest):
    ice_lake = {"PERF_CPUID": "GenuineIntel-6-6A-6"}
    assert "event syntax error" in guest.run("perf", "stat", "true", env=ice_lake,
                                             check=False).stderr
    assert list(tallied(guest, *REGION, env=ice_lake)["a"]["counters"]) == [
        "task-clock", "context-switches", "cpu-migrations", "page-faults"]
    guest.run("perfgate", "stat", "-d", *REGION, env=ice_lake)


@pytest.mark.parametrize("tool", ["record", "record --durations", "stat", "stat --by-region"])
def test_script_with_no_perf_behind_it_is_named_as_the_cause(host, tool):
    host.write("perf", UBUNTUS_SCRIPT, mode=0o755)
    result = host.run("perfgate", *tool.split(), "true", env={"PERF": "./perf"}, check=False)
    assert result.returncode == 127 and "warning:" not in result.stderr
    assert "finds no perf for this kernel" in result.stderr.splitlines()[-1]


def test_programs_own_status_of_2_is_not_blamed_on_perf(host):
    assert host.run("perfgate", "stat", "-n", "sh", "-c", "exit 2", check=False).returncode == 2


@pytest.mark.both_backends
@pytest.mark.one_kernel
@pytest.mark.main_job
def test_status_of_a_program_that_perf_stat_does_not_wait_for_is_kept(guest):
    """With -I it never waits. Otherwise it does not if the program ends before perf runs again."""
    result = guest.run("perfgate", "stat", "-I", 1000, "-e", "page-faults:u", "-o", "counts",
                       "sh", "-c", "sleep 0.1; exit 3", check=False)
    assert result.returncode == 3 and "page-faults:u" in guest.read("counts")


def test_profiler_that_is_not_executable_is_not_called_missing(host):
    host.write("perf", "")
    result = host.run("perfgate", "perf", "list", env={"PERF": "./perf"}, check=False)
    assert result.returncode == 126
    assert "chmod +x" in result.stderr and "Install" not in result.stderr

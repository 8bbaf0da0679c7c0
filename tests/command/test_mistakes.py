# SPDX-License-Identifier: MIT
"""A newcomer's slips cost no data, and get the advice that fits."""

import pytest

from tests.command.test_function_names import FAULTS, build, run
from tests.host_report import DATA, perfgate

RECORD = ("perfgate", "record", "--no-bpf-event", "-o", "perf.data", "-c", 1, "-e", FAULTS)
PRCTLS = """
#include <sys/prctl.h>
int main(void) { TOUCH(900); prctl(32); TOUCH(100); prctl(31); }
"""
INLINED = """
__attribute__((noinline)) void work(void) { TOUCH(100); }
static inline __attribute__((always_inline)) void perfgate_calls_(void) { work(); }
static inline __attribute__((always_inline)) void perfgate_works_(void) { TOUCH(50); }
int main(void) { PERFGATE_REGION("a"); perfgate_calls_(); perfgate_works_(); }
"""


@pytest.mark.both_backends
def test_program_that_cannot_run_costs_no_file(guest):
    files = ("k.data", "k.data.old", "k.json")
    for name in files:
        guest.write(name, name)
    guest.write("script", "#!/absent/sh\n", mode=0o755)
    for tool in ("record", "stat"):
        for program, status in [("./mistyped", 127), ("mistyped", 127), ("./script", 127),
                                ("./k.json", 126), ("/tmp", 126)]:
            result = guest.run("perfgate", tool, "--gate-report=k.json", "-o", "k.data", program,
                               check=False)
            assert tuple(map(guest.read, files)) == files
            assert result.returncode == status and f"cannot run '{program}'" in result.stderr


def test_program_may_be_made_by_perfs_pre(host):
    host.run("perfgate", "stat", "-n", "--pre", "cp /bin/true made", "./made")


@pytest.mark.lengthy
def test_any_python_with_no_regions_is_measured_whole_and_gets_a_plain_list(host):
    assert "the whole run is measured" in run(host, *RECORD, "python3", "-Sc", "pass").stderr
    text = run(host, "perfgate", "report").stdout
    assert "The whole run was measured." in text and "(unnamed)" not in text
    gated = run(host, *RECORD, "python3", "-Sc", "__import__('ctypes').CDLL(None).prctl(31)")
    assert "whole run" not in gated.stderr


def test_report_knows_that_no_region_was_opened(host):
    run(host, *RECORD, "true")
    said = run(host, "perfgate", "report").stderr
    assert "no region was opened" in said and "sample more often" not in said


def test_run_with_only_prctls_has_its_share_outside_and_no_notice(host):
    build(host, "app", PRCTLS)
    run(host, *RECORD, "./app")
    result = run(host, "perfgate", "report")
    assert "of the samples were outside regions" in result.stdout and result.stderr == ""
    samples = run(host, "perf", "script", "-i", "perf.data", "-F", "tid")
    assert len(samples.stdout.split()) in range(100, 105) and samples.stderr == ""


def test_stripped_program_gets_a_hint_about_symbols(host):
    build(host, "app", PRCTLS, "-s")
    run(host, *RECORD, "./app")
    assert "are in app, and have no symbol" in run(host, "perfgate", "report").stderr


def test_markers_own_inlined_functions_are_no_callers(host):
    build(host, "app", INLINED, "-g", "-fno-omit-frame-pointer")
    run(host, *RECORD, "-g", "./app")
    stacks = run(host, "perfgate", "report", "--format=folded").stdout
    assert ";main;work 10" in stacks and ";main;perfgate_works_ 5" in stacks


def test_name_of_the_output_is_never_taken_for_text_by_mistake(tmp_path):
    for name in ("x.htm", "x.HTML"):
        perfgate("report", DATA / "report-1.json", "-o", tmp_path / name)
        assert (tmp_path / name).read_text().lower().startswith("<!doctype html")
    for name in ("x.svg", "x.PNG"):
        result = perfgate("report", DATA / "run-1.data", "-o", tmp_path / name)
        assert result.returncode and ".html" in result.stderr and not (tmp_path / name).exists()


@pytest.mark.parametrize("words, start", [
    ("record --slowest true", "--slowest is an option of perfgate report"),
    ("record --slower-than=1ms true", "--slower-than is an option of perfgate report"),
    ("record", "record needs a program"), ("stat", "stat needs a program")])
def test_command_line_is_answered_with_what_it_lacks(host, words, start):
    result = host.run("perfgate", *words.split(), check=False)
    assert result.returncode == 125 and result.stderr.startswith(f"perfgate: {start}")

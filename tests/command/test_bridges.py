# SPDX-License-Identifier: MIT
"""--markers makes named regions of other tools' markers, in programs on their real libraries."""

import json
import struct
from pathlib import Path

import pytest

from tests import bridged
from tests.command.test_counting import fields
from tests.command.test_triggers import refusal
from tests.marks import MARK, calls_and_marks, counted, labelled, report_of, rows_in, tallied

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel, pytest.mark.x86]

BENCHMARK = pytest.mark.needs("g++", "libbenchmark-dev")
LIKWID = pytest.mark.needs("likwid")
VERSIONS = [pytest.param("1.7", marks=BENCHMARK),
            pytest.param("1.9", marks=pytest.mark.needs("g++"))]
QUICKLY = "--benchmark_min_time=0.002"
DT_SYMBOLIC, DT_RELACOUNT = 16, 0x6FFFFFF9


@pytest.fixture
def program(conda_tool):
    return lambda name, steps="": [bridged.program(name, conda_tool), *steps.split()]


def rows(guest, argv, markers="--markers", **options):
    """The calls and marks of each path, without the range that nvtx.c always begins with."""
    found = calls_and_marks(tallied(guest, markers, "-e", MARK, *argv, **options))
    return {path: row for path, row in found.items() if path != "first"}


def rows_and_same_output(guest, argv, **options):
    result = guest.run("perfgate", "stat", "--by-region", "--markers", "--gate-report=report",
                       "-o", "/dev/null", "-e", MARK, *argv, **options)
    plain, found = guest.run(*argv, **options), json.loads(guest.read("report"))
    assert (result.stdout, result.stderr, found["warnings"]) == (plain.stdout, plain.stderr, [])
    return calls_and_marks(rows_in(found))


def test_nvtx_ranges_of_every_kind_share_one_path_with_our_own(guest, program):
    steps = ("m999 +aload m1 (own m2 +wgröße m3 -w ) +esolve m4 +dstep m5 +rinner m6 -r -d "
             "+Rwide m7 -R -e +d m8 -d -a +aload m10 *100 +aload m20 *101 -a m999")
    assert rows_and_same_output(guest, program("nvtx", steps)) == {
        "first": (1, 0), "load": (2, 31), "load>own": (1, 2), "load>own>größe": (1, 3),
        "load>solve": (1, 4), "load>solve>step": (1, 5), "load>solve>step>inner": (1, 6),
        "load>solve>wide": (1, 7), "load>(no name)": (1, 8)}


def test_ranges_label_samples_and_can_be_selected(guest, program):
    argv = program("nvtx", "m1 +aload m2 +dstep m4 -d -a +astep m8 -a")
    assert labelled(guest, *argv, gate=["--markers"]) == {"load": 2, "load>step": 4, "step": 8}
    assert counted(guest, *argv, gate=["--markers", "--region=step"]) == 12


@pytest.mark.userspace
@LIKWID
def test_markers_alone_gives_no_names_and_a_list_chooses(guest, program):
    nvtx, likwid = program("nvtx", "m1 +aload m2 -a"), program("likwid", "m1 +.load m2 -.load")
    assert counted(guest, *nvtx, gate=["--markers"]) == 0
    assert counted(guest, *nvtx, gate=["--markers=kokkos,nvtx"]) == 2
    assert counted(guest, *likwid, gate=["--markers=kokkos,nvtx"]) == 0
    assert counted(guest, *nvtx, gate=["--markers=likwid"]) == 0
    for bad in ("--markers=", "--markers=nvtx,cuda"):
        assert "kokkos, likwid, benchmark or control" in refusal(guest, bad, "true")


@pytest.mark.parametrize("name, steps", [
    ("nvtx", "+aa m1 +db m2 -a m4 -d m99"), ("nvtx", "+aa m1 (b m2 -a m4 ) m99"),
    pytest.param("likwid", "+.a m1 +.b m2 -.a m4 -.b m99", marks=LIKWID)],
    ids=["domains", "own", "likwid"])
def test_range_that_outlasts_the_one_around_it_goes_on_alone(guest, program, name, steps):
    assert rows(guest, program(name, steps), warned=["overlapping-ranges"]) == {
        "a": (1, 1), "a>b": (1, 2), "b": (1, 4)}


@pytest.mark.userspace
def test_ends_without_a_range_leave_the_path_alone(guest, program):
    steps = "(own -a m1 +aa thread -a m2 +sx m4 -a thread -s m8 ) m99"
    assert rows(guest, program("nvtx", steps), warned=["unpaired-range", "threadless-ranges"]) == {
        "own": (1, 9), "own>a": (1, 6)}


@pytest.mark.userspace
def test_more_ranges_than_are_kept_stay_in_step(guest, program):
    steps = "+ashort m2 *5000 +ashort *5000 -a m4 -a m99"
    assert rows(guest, program("nvtx", steps)) == {"short": (1, 6)}


@LIKWID
@pytest.mark.needs_module
def test_program_of_another_user_gives_its_warning_itself(guest, program):
    found = report_of(guest, "stat", "--by-region", "--markers", "-e", MARK, "setpriv",
                      "--reuid=1000", *program("likwid", "-.a -.a"))
    assert found["stderr"].count("ended on a thread that had not begun it") == 1


@pytest.mark.userspace
def test_users_own_tool_is_kept_or_its_replacement_is_announced(guest, program):
    env = {"NVTX_INJECTION64_PATH": "/theirs.so", "KOKKOS_PROFILE_LIBRARY": ""}
    found = report_of(guest, "stat", "--by-region", "--markers", "-e", MARK,
                      *program("nvtx"), env=env)
    assert found["warned"] == ["replaced-tool"]
    assert "NVTX_INJECTION64_PATH" in found["warnings"][0]["message"]
    kept = guest.run("perfgate", "stat", "--markers=itt,kokkos", "--start=open", "-o", "/dev/null",
                     "printenv", "NVTX_INJECTION64_PATH", env=env)
    assert (kept.stdout, kept.stderr) == ("/theirs.so\n", "")


def test_itt_tasks_nest_across_domains_and_pauses_still_move_the_gate(guest, program):
    steps = "m99 +ta m1 +db m2 +f m4 -f -d +u m8 -u -t +ta m16 -t m99"
    assert rows_and_same_output(guest, program("itt", steps)) == {
        "a": (2, 17), "a>b": (1, 2), "a>b>qsort": (1, 4), "a>usual": (1, 8)}
    paused = program("itt", "+p +ta m1 +ox -o -t -p +tb m2 -t")
    assert rows(guest, paused, warned=["threadless-ranges"]) == {"(unnamed)": (1, 0), "a": (1, 1)}
    assert rows(guest, paused, "--markers=itt", warned=["threadless-ranges"]) == {
        "a": (1, 1), "b": (1, 2)}


@pytest.mark.userspace
@pytest.mark.needs("libdnnl-dev")
def test_onednn_gives_a_row_to_its_primitive(guest, program):
    assert rows_and_same_output(guest, program("dnnl"), env={"OMP_NUM_THREADS": "1"}) == {
        "eltwise": (3, 0)}


@pytest.mark.needs("libomp-dev")
@pytest.mark.cpus(2)
def test_libomp_runs_as_before_and_its_team_follows(guest):
    assert sum(marks for _, marks in rows_and_same_output(guest, ["openmp_llvm"]).values()) == 1000


@pytest.mark.userspace
@pytest.mark.needs("g++", "libtrilinos-kokkos-dev")
def test_kokkos_kernels_lie_inside_its_regions(guest, program):
    steps = "m99 +rsolve m1 *2 +faxpy +ddot +cprefix -r m99"
    assert rows_and_same_output(guest, program("kokkos", steps)) == {
        "solve": (1, 1), "solve>axpy": (2, 14), "solve>dot": (1, 7), "solve>prefix": (1, 7)}
    assert rows(guest, program("kokkos", "+ra +s m1 -s -r"), warned=["threadless-ranges"]) == {
        "a": (1, 1)}


@pytest.mark.userspace
@LIKWID
def test_likwid_still_gets_its_calls_also_from_a_plug_in(guest, program):
    steps = "m99 +vouter m1 +vinner m2 -vinner -vouter m99"
    expected = {"outer": (1, 1), "outer>inner": (1, 2)}
    assert rows_and_same_output(guest, program("likwid", steps)) == expected
    host = ("import ctypes as c, sys; words = [word.encode() for word in sys.argv[1:]];"
            "c.CDLL(sys.argv[1]).main(0, (c.c_char_p * 99)(*words))")
    assert rows(guest, ["python3", "-Sc", host, *program("likwid.so", steps)]) == expected


@pytest.mark.userspace
@LIKWID
def test_names_are_whole_whatever_their_length_and_at_the_end_of_a_page(guest, program):
    stems = ["n" * length for length in (14, 15, 16, 126)]
    steps = " ".join(f"+.{stem}a +.{stem}b m1 -.{stem}a m2 -.{stem}b" for stem in stems)
    found = rows(guest, program("likwid", f"{steps} edge +.end m4 -.end"),
                 warned=["overlapping-ranges"])
    assert found == {"end": (1, 4), **{path: row for stem in stems for path, row in [
        (f"{stem}a", (1, 0)), (f"{stem}a>{stem}b", (1, 1)), (f"{stem}b", (1, 2))]}}


@LIKWID
@pytest.mark.needs_module
@pytest.mark.cpus(2)
def test_likwid_bench_has_a_call_for_each_thread(guest):
    assert rows(guest, ["likwid-bench", "-t", "copy", "-i", "2", "-w", "N:16kB:2"]) == {
        "bench": (2, 0)}


def per_iteration(found):
    return {path: marks / calls for path, (calls, marks) in found.items()}


@pytest.mark.userspace
@pytest.mark.parametrize("version", VERSIONS)
def test_three_benchmarks_give_three_rows_with_counts_per_iteration(guest, program, version):
    argv = [*program(f"benchmarks-{version}"), "--benchmark_filter=BM_", QUICKLY,
            "--benchmark_format=json"]
    result = guest.run("perfgate", "stat", "--by-region", "--markers", "--per-call", "-x,",
                       "-e", MARK, *argv)
    assert {line[0]: line[3] for line in fields(result.stderr)} == {
        "region:BM_plain": "3", "region:BM_paused": "5", "region:BM_sized/7/2": "7"}
    assert [run["name"] for run in json.loads(result.stdout)["benchmarks"]] == [
        "BM_plain", "BM_paused", "BM_sized/7/2"]
    assert "perfgate:" not in result.stderr
    assert {line[3] for line in fields(result.stderr, "p50")} == {""}


@pytest.mark.needs_module
@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.cpus(2)
def test_benchmarks_with_threads_fixtures_lambdas_and_errors(guest, program, version):
    argv = [*program(f"benchmarks-{version}"), "--benchmark_filter=odd_|failing"]
    assert rows(guest, argv, warned=["uncounted-iterations"]) == {
        "odd_threads/iterations:10/threads:3": (30, 60), "odd_lambda/iterations:10": (10, 50),
        "odd_fixture/nested/iterations:10": (10, 0), "inner": (10, 100), "failing": (1, 1),
        "odd_fixture/nested/iterations:10>inner": (20, 10)}


@pytest.mark.userspace
@BENCHMARK
def test_repeated_runs_give_the_mean_and_the_spread_of_iterations(guest, program):
    found = tallied(guest, "--markers", "-r", "2", "-e", MARK, *program("benchmarks-1.7"),
                    "--benchmark_filter=odd_lambda")
    assert calls_and_marks(found) == {"odd_lambda/iterations:10": (10, 50)}
    # The number of iterations is calibrated anew in each run.
    result = guest.run("perfgate", "stat", "--by-region", "--markers", "--per-call", "-r", "3",
                       "-x,", "-e", MARK, *program("benchmarks-1.7"), "--benchmark_filter=BM_plain",
                       QUICKLY)
    assert [(line[3], line[6]) for line in fields(result.stderr)] == [("3", "0")]


@pytest.mark.userspace
@BENCHMARK
def test_benchmark_that_the_bridge_does_not_see_is_marked_by_hand(guest, program):
    """Debian has no static library. Leaving the family out hides the shared one in the same way."""
    argv = [*program("benchmarks-1.7"), "--benchmark_filter=by_hand|BM_plain", QUICKLY]
    assert per_iteration(rows(guest, argv, "--markers=nvtx")) == {"by_hand": 6}


@pytest.mark.userspace
@BENCHMARK
def test_benchmark_whose_library_calls_itself_directly_is_counted_but_unnamed(guest, program):
    """As after linking with -Bsymbolic. Before 1.8, the name is then out of reach."""
    needless, symbolic = (struct.pack("<Q", tag) for tag in (DT_RELACOUNT, DT_SYMBOLIC))
    library = Path("/usr/lib/x86_64-linux-gnu/libbenchmark.so").read_bytes()
    guest.write("library", library.replace(needless, symbolic))
    argv = [*program("benchmarks-1.7"), "--benchmark_filter=BM_paused", QUICKLY]
    found = rows(guest, argv, env={"LD_PRELOAD": "./library"}, warned=["unnamed-benchmark"])
    assert per_iteration(found) == {"(benchmark)": 5}

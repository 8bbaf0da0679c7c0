# SPDX-License-Identifier: MIT
"""What bridges make of other tools' names, and what they give back to the program."""

import json
import re
import struct

import pytest

from tests import bridged
from tests.command.test_bridges import DT_RELACOUNT, DT_SYMBOLIC, LIKWID, VERSIONS
from tests.marks import report_of, rows_in, tallied

KOKKOS = pytest.mark.needs("g++", "libtrilinos-kokkos-dev")
HASH = re.compile(r" #[0-9a-f]{16}$")


@pytest.fixture
def program(conda_tool):
    return lambda name: bridged.program(name, conda_tool)


def calls(host, *argv, gate=()):
    """The calls of each path, without the range that nvtx.c always begins with."""
    found = tallied(host, "--markers", *gate, "-e", "page-faults:u", *argv)
    return {path: row["calls"] for path, row in found.items() if path != "first"}


def levels(host, program, steps):
    result = host.run("perfgate", "stat", "--by-region", "--markers", "-e", "page-faults:u",
                      program("nvtx"), *steps.split(), env={"LEVELS": "1"})
    return [int(word) for word in result.stdout.split()]


def test_nvtx_push_and_pop_return_the_level_within_the_domain_and_the_thread(host, program):
    steps = "(own +aa +wb +dc +ed +re -r thread +af -e -d -w -a -a )"
    assert levels(host, program, steps) == [0, 1, 0, 2, 1, 1, 0, 2, 0, 1, 0, -1]


def test_nvtx_levels_go_on_past_the_ranges_that_are_kept(host, program):
    assert levels(host, program, "*5000 +aa *5000 -a") == [*range(5000), *range(4999, -1, -1)]


def ranges(way, *names):
    return [step for name in names for step in (f"+{way}{name}", f"-{way}{name}")]


def test_pytorchs_numbers_are_left_out_and_its_sizes_stay(host, program):
    sizes, inputs = ", sizes = [[2, 3], []]", ", input_op_ids = [" + "(40,0), " * 30 + "(0,-1)]"
    others = ["a, b", "a, seq = x", "a, seq = 1 of 2", "a, op_id = "]
    assert calls(host, program("nvtx"), *ranges(
        "a", "aten::mm", "aten::mm, seq = 0", "aten::mm, op_id = 12", "aten::mm, stashed seq=3",
        "aten::mm, seq = 7, op_id = 13", f"aten::mm, op_id = 14{inputs}", f"aten::mm{sizes}",
        f"aten::mm, seq = 8, op_id = 15{sizes}{inputs}", "f<int, 2>, op_id = 16", *others)) == {
        "aten::mm": 6, f"aten::mm{sizes}": 2, "f<int, 2>": 1, **dict.fromkeys(others, 1)}


@pytest.mark.parametrize("name, ways", [
    ("nvtx", "awdrR"), ("itt", "t"), pytest.param("kokkos", "rf", marks=KOKKOS),
    pytest.param("likwid", ".", marks=LIKWID)])
def test_long_names_that_differ_anywhere_have_rows_of_their_own(host, program, name, ways):
    first, second = (f"begin{'ö' * 100}{middle}{'ö' * 100}end" for middle in "ab")
    whole, longer = "n" * 127, "n" * 128
    found = calls(host, program(name), *(step for way in ways for step in ranges(
        way, first, second, second, whole, longer, longer, longer) if not step.startswith("-f")))
    shortened = f"begin{'ö' * 30}...{'ö' * 18}end"
    assert sorted((HASH.sub("", path), count // len(ways)) for path, count in found.items()) == [
        (shortened, 1), (shortened, 2), (f"{'n' * 66}...{'n' * 40}", 3), (whole, 1)]


def test_long_name_is_shortened_alike_in_every_run_and_can_be_selected(host, program):
    shown = f"{'n' * 66}...{'n' * 40} #b95c5cedce646525"
    argv = [program("nvtx"), *ranges("a", "n" * 128, "n" * 129)]
    assert calls(host, *argv, gate=[f"--region={shown}"]) == {shown: 1}


@KOKKOS
def test_kokkos_kernels_with_no_label_are_named_by_their_types(host, program):
    labels = ["f", "Pi", "2D", "Stat", "3Dx", "N2O", "4step/x"]
    found = calls(host, program("kokkos"), "+u", *(f"+f{label}" for label in labels))
    potential = "molecular_dynamics::pair_styles::EmbeddedAtomPotential<...>"
    assert sorted((HASH.sub("", path), count) for path, count in found.items()) == sorted([
        ("Smooth", 1), ("Smooth/Twice", 2), ("run_unlabelled()::{lambda(int)#1}", 1),
        (f"{potential}::Density", 1), (f"{potential}::Force", 2), (f"{potential}::Force", 3),
        *((label, 1) for label in labels)])


def test_kokkos_finds_only_the_variable_that_it_does_not_warn_of(host):
    source = bridged.SOURCES / "kokkos_variables.c"
    host.run("cc", "-DEARLY", "-shared", "-fPIC", "-Wl,-z,now", "-o", "early.so", source)
    host.run("cc", "-o", "old", source, "./early.so")
    host.run("cc", "-DNEW", "-o", "new", source, "./early.so")

    def found(family, command, **options):
        return host.run("perfgate", "stat", "--start=open", f"--markers={family}", "-e",
                        "page-faults:u", "sh", "-c", command, **options).stdout.split()

    assert found("kokkos", "./old && ./new") == ["old", "new"]
    theirs = dict.fromkeys(["KOKKOS_PROFILE_LIBRARY", "KOKKOS_TOOLS_LIBS"], "theirs.so")
    assert found("nvtx", "./new", env=theirs) == ["old", "new"]


def rows_and_own_names(host, benchmarks, chosen, **options):
    found = report_of(host, "stat", "--by-region", "--markers", "-e", "page-faults:u", benchmarks,
                      f"--benchmark_filter={chosen}", "--benchmark_out=own.json",
                      "--benchmark_min_time=0.0001", **options)
    runs = json.loads(host.read("own.json"))["benchmarks"]
    rows = rows_in(found)
    rows.pop("(other threads)", None)
    return rows, {run["run_name"] for run in runs}


@pytest.mark.parametrize("version", VERSIONS)
def test_benchmarks_have_the_names_that_the_library_prints(host, program, version):
    rows, own = rows_and_own_names(host, program(f"benchmarks-{version}"), "^named")
    assert set(rows) == own and len(own) == 8
    assert [rows[name]["calls"] for name in (
        "named/n:64/iterations:10", "named/64/iterations:30/real_time")] == [10, 30]


@pytest.mark.parametrize("version", VERSIONS)
def test_benchmarks_with_long_names_keep_their_own_iterations(host, program, version):
    found = calls(host, program(f"benchmarks-{version}"), "--benchmark_filter=^long")
    assert sorted(found.values()) == [2, 3]


@pytest.mark.needs("g++")
def test_library_that_calls_itself_directly_names_all_but_benchmarks_that_are_alike(
        host, program, conda_tool):
    """As after linking with -Bsymbolic."""
    needless, symbolic = (struct.pack("<Q", tag) for tag in (DT_RELACOUNT, DT_SYMBOLIC))
    library = (conda_tool("benchmark") / "lib/libbenchmark.so").read_bytes()
    host.write("library", library.replace(needless, symbolic))
    rows, own = rows_and_own_names(host, program("benchmarks-1.9"), "^named", env={
        "LD_PRELOAD": "./library", "LD_LIBRARY_PATH": conda_tool("benchmark") / "lib"})
    assert set(rows) == {"(benchmark)", *(name for name in own if "64/" not in name)}

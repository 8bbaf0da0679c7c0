# SPDX-License-Identifier: MIT
"""--function finds what the user meant: in C++, in Rust and in debug files, inlined or not."""

import re
import subprocess

import pytest

from tests.command.test_triggers import REPORT, refusal, reported
from tests.marks import MARK, counted
from tests.vm.host import BUILD, SOURCE

pytestmark = pytest.mark.one_kernel

PROGRAMS = SOURCE / "tests/programs"


def marks(guest, program, *names, **options):
    gate = [REPORT, "--gate-quiet", *(f"--function={name}" for name in names)]
    return counted(guest, program, gate=gate, **options)


def host(directory, *argv):
    return subprocess.run(argv, cwd=directory, check=True, text=True, stdout=subprocess.PIPE).stdout


def put(guest, source, path):
    guest.write("new", source.read_bytes())
    guest.run("install", "-D", "new", path)


@pytest.mark.kernels("6.12", "arm64")
def test_an_inlined_function_gets_a_warning_with_the_number_of_places(guest):
    assert marks(guest, "inlining", "partly") == 4
    assert reported(guest).only("inlined", "'partly' is also inlined in 2 places")
    assert marks(guest, "inlining", "partly", "caller") == 1324 and reported(guest) == {}
    assert "inlined in 1 place." in refusal(guest, "--function=wholly", "inlining")


@pytest.mark.kernels("6.12")
@pytest.mark.parametrize("flags", ["-gdwarf-4", "-g -flto", "-g -gz -no-pie"])
def test_inlining_is_seen_in_other_forms_of_dwarf(guest, tmp_path, flags):
    host(tmp_path, "gcc", "-O2", *flags.split(), "-o", "app", PROGRAMS / "inlining.c")
    put(guest, tmp_path / "app", "app")
    assert marks(guest, "./app", "partly") == 4 and reported(guest).only("inlined", "2 places")


@pytest.mark.kernels("6.12")
def test_a_pattern_stands_for_each_function_that_it_matches_and_says_which(guest):
    assert marks(guest, "templates", "store::*::pu?", "shelf::operator<<") == 51
    result = guest.run("perfgate", "stat", "--by-region", "--function=[cp]a*[ry]", "-e", MARK,
                       "inlining")
    assert "'[cp]a*[ry]' matches 2 functions: caller, partly\n" in result.stderr
    assert re.search(r"^ *caller ", result.stderr, re.M)
    assert marks(guest, "inlining", "[cp]a*[ry]") == 1324
    result = guest.run("perfgate", "stat", "--function=*art*", "-e", MARK, "inlining")
    assert re.search("matches 1 function: partly. .* left out: _start", result.stderr)
    assert "matches 'nothing*'" in refusal(guest, "--function=nothing*", "inlining")


@pytest.mark.kernels("6.12")
def test_a_class_templates_method_needs_no_arguments(guest):
    assert marks(guest, "templates", "store::shelf::put", "shelf::operator<<") == 51
    assert marks(guest, "templates", "store::shelf<long>::put", "take(int) const") == 110
    assert "inlined" not in reported(guest)
    assert marks(guest, "templates", "store::shelf::tidy") == 3
    assert "in 1 place," in reported(guest)["inlined"]
    assert marks(guest, "templates", "store::shelf<int>::tidy") == 3
    assert "inlined" not in reported(guest)
    assert refusal(guest, "--function=shelf::take", "templates").count("shelf<int>::take(") == 2
    assert ":\n  store::shelf<" in refusal(guest, "--function=shop::shelf::putt", "templates")


@pytest.mark.kernels("6.12")
def test_a_name_that_the_program_imports_is_the_librarys_and_no_method(guest):
    assert marks(guest, "templates", "syscall") == 357


@pytest.mark.kernels("6.12")
@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]], ids=["legacy", "v0"])
@pytest.mark.needs("rustc")
def test_rust_names_work_in_both_manglings(guest, tmp_path, mangling):
    host(tmp_path, "rustc", "-Cprefer-dynamic", "-Crpath", *mangling, PROGRAMS / "traits.rs")
    put(guest, tmp_path / "traits", "traits")
    for names, expected in [
            (["advance", "traits::Walker::turn", "traits::Pack::fill", "traits::generic"], 139),
            (["traits::Walker::advance", "<(u8, u8) as traits::Rest>::pause_for"], 17),
            (["<traits::Walker as traits::Walk>::advance", "Walker::pause_for"], 33),
            (["Walk::advance", "<Walker as Rest>::pause_for", "<traits::Walker>::turn"], 35)]:
        assert marks(guest, "./traits", *names) == expected, names
    assert refusal(guest, "--function=pause_for", "./traits").count("Rest>::pause_for\n") == 2
    assert (":\n  <traits::Walker as traits::Walk>::advance\n"
            in refusal(guest, "--function=./traits:Walker::advnace", "./traits"))


@pytest.mark.kernels("6.12")
@pytest.mark.parametrize("way", ["debuglink", "build-id", "debuginfod"])
def test_symbols_and_inlining_come_from_a_separate_debug_file(guest, tmp_path, way):
    # A build id of its own keeps this file from being found by another case.
    build_id = way.ljust(20).encode().hex()
    host(tmp_path, "gcc", "-O2", "-g", f"-Wl,--build-id=0x{build_id}", "-o", "app",
         PROGRAMS / "inlining.c")
    host(tmp_path, "objcopy", "--only-keep-debug", "app", "app.dbg")
    host(tmp_path, "objcopy", "--strip-all",
         *["--add-gnu-debuglink=app.dbg"] * (way == "debuglink"), "app")
    path = {"debuglink": "bin/.debug/app.dbg",
            "build-id": f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug",
            "debuginfod": f"server/buildid/{build_id}/debuginfo"}[way]
    env = {"DEBUGINFOD_URLS": f"file://{guest.cwd}/server",
           "DEBUGINFOD_CACHE_PATH": f"{guest.cwd}/cache"} if way == "debuginfod" else {}
    put(guest, tmp_path / "app", "bin/app")
    assert "no debug file" in refusal(guest, "--function=bin/app:partly", "bin/app")
    if way != "debuginfod":
        put(guest, BUILD / "tests/inlining", path)
        assert "no debug file" in refusal(guest, "--function=bin/app:partly", "bin/app")
    put(guest, tmp_path / "app.dbg", path)
    assert marks(guest, "bin/app", "partly", env=env) == 4
    assert reported(guest).only("inlined", "2 places")
    guest.run("rm", path)

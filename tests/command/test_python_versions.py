# SPDX-License-Identifier: MIT
"""The Python package on the oldest and newest CPython, with and without the GIL, and on ours."""

import shutil
import subprocess
import sys

import pytest

from tests import bridged
from tests.conftest import on_this_machine
from tests.marks import MARK, report_of, rows_in
from tests.python_ways import WAYS, figures, rows_of_ways
from tests.vm import watchpoint
from tests.vm.host import BUILD, SOURCE, call

RUNTIMES = bridged.SOURCES / "runtimes.py"
SUSPENDED = bridged.SOURCES / "suspended.py"
VERSIONS = {"3.9": "python=3.9", "3.14": "python=3.14=*_cp314", "3.14t": "python=3.14=*_cp314t"}


def compiler(python, output, *sources):
    headers = call(python, "-c", "import sysconfig; print(sysconfig.get_path('include'))").strip()
    return ["cc", "-O0", "-shared", "-fPIC", "-I", BUILD / "include", "-isystem", headers,
            "-o", output, *sources]


@pytest.fixture(scope="module", params=[
    pytest.param(name, marks=[pytest.mark.xdist_group(f"python-{name}"),
                              *[pytest.mark.needs("python3-dev")] * (name == "own")])
    for name in ("own", *VERSIONS)])
def version(request):
    """Each has one worker, so that its extension is built once."""
    return request.param


@pytest.fixture(scope="module")
def python(version, conda_tool, tmp_path_factory):
    """The command that runs a part of runtimes.py."""
    program = sys.executable if version == "own" else conda_tool(VERSIONS[version]) / "bin/python"
    site = tmp_path_factory.mktemp("site")
    site.chmod(0o755)
    package = shutil.copytree(SOURCE / "userlib/python/perfgate", site / "perfgate")
    call(*compiler(program, package / "_markers.so", *SOURCE.glob("userlib/python/*.c")),
         "-Wall", "-Wextra", "-Werror")
    return ["env", f"PYTHONPATH={site}", program, "-S", "-X", "dev", RUNTIMES]


def calls(host, *argv):
    found = report_of(host, "stat", "--by-region", "-e", "page-faults:u", *argv)
    return {path: row["calls"] for path, row in rows_in(found).items() if row["calls"]}


def test_event_loop_can_run_in_a_region(host, python):
    assert host.run(*python, "event_loop").stderr == ""
    assert calls(host, *python, "event_loop") == {"serve": 1, "serve>task": 1, "awaits": 1}


@pytest.fixture(scope="module")
def suspended(python, request):
    """The report of a run of suspended.py."""
    with on_this_machine(watchpoint.Watched, request) as here:
        return report_of(here, "stat", "--by-region", "-e", MARK, *python[:-1], SUSPENDED, *WAYS)


def test_each_use_of_a_region_is_one_call_with_only_its_own_work(suspended):
    assert figures(suspended) == rows_of_ways(WAYS)
    assert suspended["warned"] == []
    assert suspended["stderr"].lstrip().startswith("Performance counter stats")


def test_outer_region_is_not_suspended_while_a_job_or_a_task_runs_in_an_inner_one(suspended):
    rows = rows_in(suspended)

    def occupied(path):
        return rows[path]["time_ns"]["total"] - rows[path]["wait_ns"]["suspended"]

    assert occupied("parent") >= occupied("parent>child") + rows["parent>job"]["time_ns"]["total"]
    assert occupied("parent>child") >= 20e6


def test_with_no_profiler_it_all_runs_and_nothing_is_patched(host, python):
    assert host.run(*python[:-1], SUSPENDED, *WAYS, "untouched").stderr == ""


def test_threads_share_regions_and_the_gil_stays_as_it_was(host, python, version):
    result = host.run(*python, "threads")
    assert (result.stdout, result.stderr) == (f"{version != '3.14t'}\n", "")
    assert calls(host, *python, "threads") == {
        "shared": 1000, "shared>steps": 1000, "shared>steps>größe 0": 500,
        "shared>steps>größe 1": 500}


def test_subinterpreters_share_the_threads_path_and_no_objects(host, python):
    assert calls(host, *python, "interpreters") == {"outer": 1, "outer>inner": 2}
    assert host.run(*python, "left_open").stderr == ""


@pytest.mark.needs("python3-dev")
def test_function_that_python_does_not_declare_fails_the_build(tmp_path):
    source = tmp_path / "markers.c"
    source.write_text(f'#include "{SOURCE}/userlib/python/markers.c"\n'
                      "int moved(void) { return PyMoved(); }\n")
    built = subprocess.run([*compiler(sys.executable, tmp_path / "out", source), "-fsyntax-only"],
                           capture_output=True, text=True)
    assert built.returncode and "implicit-function-declaration" in built.stderr

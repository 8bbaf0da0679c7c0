# SPDX-License-Identifier: MIT
"""The Python package on the oldest and newest CPython, with and without the GIL, and on ours."""

import shutil
import subprocess
import sys

import pytest

from tests import bridged
from tests.marks import report_of, rows_in
from tests.vm.host import BUILD, SOURCE, call

RUNTIMES = bridged.SOURCES / "runtimes.py"
VERSIONS = {"3.9": "python=3.9", "3.14": "python=3.14=*_cp314", "3.14t": "python=3.14=*_cp314t"}


def compiler(python, source, output):
    headers = call(python, "-c", "import sysconfig; print(sysconfig.get_path('include'))").strip()
    return ["cc", "-O1", "-shared", "-fPIC", "-I", BUILD / "include", "-isystem", headers,
            "-o", output, source]


@pytest.fixture(scope="module",
                params=[pytest.param("own", marks=pytest.mark.needs("python3-dev")), *VERSIONS])
def version(request):
    return request.param


@pytest.fixture(scope="module")
def python(version, conda_tool, tmp_path_factory):
    """The command that runs a part of runtimes.py."""
    program = sys.executable if version == "own" else conda_tool(VERSIONS[version]) / "bin/python"
    site = tmp_path_factory.mktemp("site")
    site.chmod(0o755)
    package = shutil.copytree(SOURCE / "userlib/python/perfgate", site / "perfgate")
    call(*compiler(program, SOURCE / "userlib/python/markers.c", package / "_markers.so"),
         "-Wall", "-Wextra", "-Werror")
    return ["env", f"PYTHONPATH={site}", program, "-S", "-X", "dev", RUNTIMES]


def calls(host, *argv):
    found = report_of(host, "stat", "--by-region", "-e", "page-faults:u", *argv)
    return {path: row["calls"] for path, row in rows_in(found).items()}


def test_event_loop_in_a_region_is_fine_and_an_await_in_one_warns(host, python):
    stderr = host.run(*python, "event_loop").stderr
    assert stderr.count("Warning") == 1 and "'awaits' was open across an await" in stderr
    assert calls(host, *python, "event_loop") == {"serve": 1, "serve>task": 2, "awaits": 1}


def test_threads_share_regions_and_the_gil_stays_as_it_was(host, python, version):
    result = host.run(*python, "threads")
    assert (result.stdout, result.stderr) == (f"{version != '3.14t'}\n", "")
    assert calls(host, *python, "threads") == {
        "shared": 1000, "shared>steps": 2000, "shared>steps>größe 0": 1000,
        "shared>steps>größe 1": 1000}


def test_subinterpreters_share_the_threads_path_and_no_objects(host, python):
    assert calls(host, *python, "interpreters") == {"outer": 1, "outer>inner": 2}
    assert host.run(*python, "left_open").stderr == ""


@pytest.mark.needs("python3-dev")
def test_function_that_python_does_not_declare_fails_the_build(tmp_path):
    source = tmp_path / "markers.c"
    source.write_text(f'#include "{SOURCE}/userlib/python/markers.c"\n'
                      "int moved(void) { return PyMoved(); }\n")
    built = subprocess.run([*compiler(sys.executable, source, tmp_path / "out"), "-fsyntax-only"],
                           capture_output=True, text=True)
    assert built.returncode and "implicit-function-declaration" in built.stderr

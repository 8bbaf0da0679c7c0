# SPDX-License-Identifier: MIT
"""The Python package and the Rust crate."""

import shutil
import subprocess
import sys

import pytest

from tests import bridged
from tests.marks import MARK, calls_and_marks, counted, labelled, report_of, rows_in, tallied
from tests.vm.host import BUILD, SOURCE, call

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel, pytest.mark.x86]

VERSION = (SOURCE / "VERSION").read_text().strip()
PYTHON = pytest.mark.needs("python3-dev")
RUST = pytest.mark.needs(*bridged.RUST)


def rows(guest, *argv, gate=()):
    return calls_and_marks(tallied(guest, *gate, "-e", MARK, *argv))


def on_host(script):
    """Runs Python where there is no module, and returns its stderr."""
    return subprocess.run([sys.executable, "-c", f"from perfgate import *\n{script}"], text=True,
                          env={"PYTHONPATH": bridged.python_path()}, capture_output=True).stderr


@PYTHON
@pytest.mark.needs_module
@pytest.mark.cpus(2)
def test_python_blocks_decorators_generators_and_threads_have_their_paths(guest):
    assert rows(guest, *bridged.python("nest")) == {
        "request": (2, 2), "request>größe 0": (1, 10), "request>größe 1": (1, 10),
        "request>deep": (2, 200), "fails": (1, 5), "lines": (1, 0), "lines>line": (1, 3),
        "thread": (1, 7)}
    assert counted(guest, *bridged.python("gate")) == 10


@pytest.mark.userspace
@PYTHON
def test_decorated_coroutines_keep_their_regions_from_other_tasks(guest):
    found = report_of(guest, "stat", "--by-region", "-e", MARK, *bridged.python("tasks"))
    assert calls_and_marks(rows_in(found)) == {"a": (1, 0), "a>step": (1, 2), "b": (1, 0),
                                               "b>step": (1, 20)}
    assert found["warned"] == [] and "Warning" not in found["stderr"]


@pytest.mark.userspace
@PYTHON
def test_python_nvtx_and_our_header_make_one_path(guest, conda_tool):
    site, = conda_tool("nvtx").glob("lib/python*/site-packages")
    argv = bridged.python("mixed", BUILD / "tests/libnamed.so", site=site)
    assert rows(guest, *argv, gate=["--markers"]) == {
        "python": (1, 1), "python>nvtx": (1, 2), "python>nvtx>c": (1, 4)}


AWAITS = """
import asyncio
async def work():
    with region("x"):
        {}
with region("around the loop"):
    asyncio.run(work())
"""


@PYTHON
@pytest.mark.parametrize("script, expected", [
    (AWAITS.format("await asyncio.sleep(0)"), ""),
    (AWAITS.format("pass"), ""),
    ("a, b = region('a'), region('b'); a.__enter__(); b.__enter__(); a.__exit__()",
     "RegionWarning: the region 'a' does not nest"),
    ("region('a').__exit__()", "was not entered on this thread"),
    ("region(b'a')", "TypeError: a region takes one str"),
    ("@region\ndef f(): pass", "TypeError: a region takes one str"),
    ("region('a\\0')", "ValueError"), ("region('a')(int)", "decorates functions"),
    ("region('a', note=1)", "TypeError: a note is a str")],
    ids="await no-await overlap stray bytes no-name nul class note".split())
def test_python_says_what_would_give_a_wrong_path(script, expected):
    stderr = on_host(script)
    assert expected in stderr and bool(stderr) == bool(expected)


@pytest.mark.needs("python3-dev", "python3-pip", "python3-setuptools", "python3-wheel")
def test_pip_installs_a_typed_package_that_needs_nothing_else(tmp_path):
    for part in ("userlib", "VERSION"):
        (shutil.copytree if part == "userlib" else shutil.copy)(SOURCE / part, tmp_path / part)
    site = tmp_path / "site"
    call(sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation",
         "--target", site, tmp_path / "userlib/python")
    script = "import perfgate\nwith perfgate.region('a'): print(perfgate.__file__)"
    assert call(sys.executable, "-Sc", script, cwd=site) == f"{site}/perfgate/__init__.py\n"
    extension, = site.glob("perfgate/*.so")
    assert "libperfgate" not in call("readelf", "-d", extension)
    assert all((site / name).exists() for name in (
        "perfgate/py.typed", "perfgate/_markers.pyi", f"perfgate-{VERSION}.dist-info"))


@RUST
def test_rust_guards_nest_fold_and_unwind(guest):
    expected = {"request": (2, 2), "request>table 7": (2, 20), "request>deep": (2, 200),
                "fails": (1, 5)}
    assert rows(guest, bridged.rust_program(), "nest") == expected
    assert labelled(guest, bridged.rust_program(), "nest") == {
        path: marks for path, (_, marks) in expected.items()}
    assert counted(guest, bridged.rust_program(), "gate") == 10


@pytest.mark.userspace
@RUST
def test_rust_futures_keep_their_regions_and_guards_out_of_order_warn(guest):
    assert rows(guest, bridged.rust_program(), "tasks") == {"a": (1, 2), "b": (1, 20)}
    found = report_of(guest, "stat", "--by-region", "-e", MARK, bridged.rust_program(), "overlap")
    assert calls_and_marks(rows_in(found)) == {"a": (1, 0), "a>b": (1, 1), "b": (1, 10)}
    assert "Drop guards in reverse order" in found["stderr"]


@RUST
def test_crate_has_no_dependencies_and_its_examples_hold_without_the_module():
    assert bridged.cargo("tree").split()[:2] == ["perfgate", f"v{VERSION}"]
    assert len(bridged.cargo("tree").splitlines()) == 1
    assert "3 passed; 0 failed" in bridged.cargo("test", "--doc")

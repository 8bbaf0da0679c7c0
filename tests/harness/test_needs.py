# SPDX-License-Identifier: MIT
"""A run installs what its tests name, skips nothing in CI, and sees each warning raised."""

import os
import subprocess
import sys

import pytest

from tests.raised import warning_ids
from tests.vm.host import SOURCE

NEEDY = """
import pytest

@pytest.mark.needs("no-such-package")
def test_heavy(): pass

@pytest.mark.needs("another")
@pytest.mark.kernels("arm64")
def test_far(guest): pass
"""

# One is raised and expected, one only raised, and one only named.
WARNED = """
def test_warned(host):
    host.run("perfgate", "stat", "--gate-report=report", "-e", "cs:u", "steps", "pop")
    assert "stray-pop" in host.read("report") and "long-name" not in host.read("report")
"""


def run(directory, tests, *args, ci=""):
    (directory / "test_inner.py").write_text(tests)
    return subprocess.run([sys.executable, "-m", "pytest", "-p", "tests.conftest", "-ra", *args],
                          cwd=directory, env={**os.environ, "PYTHONPATH": str(SOURCE), "CI": ci},
                          stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("name, packages, kernels", [
    ("heavy", "no-such-package", ""), ("far", "another arm64", "arm64")])
def test_only_what_the_chosen_tests_need_is_listed(tmp_path, name, packages, kernels):
    run(tmp_path, NEEDY, "--collect-only", "--list-needs=.", "-k", f"test_{name}")
    assert [(tmp_path / file).read_text() for file in ("packages", "kernels")] == [
        packages, kernels]


@pytest.mark.needs("dpkg")
@pytest.mark.parametrize("ci, status", [("", 0), ("true", 1)])
def test_a_missing_package_is_named_and_fails_in_ci_alone(tmp_path, ci, status):
    result = run(tmp_path, NEEDY, "-k", "test_heavy", ci=ci)
    assert result.returncode == status and "scripts/setup no-such-package" in result.stdout


def test_a_warning_counts_as_tested_only_if_it_is_raised_and_expected(host, tmp_path):
    result = run(tmp_path, WARNED, "--every-warning")
    missing = result.stdout.partition("no test saw these warnings raised:")[2].splitlines()[0]
    assert result.returncode == 1 and set(missing.split()) == warning_ids() - {"stray-pop"}

# SPDX-License-Identifier: MIT
"""The Debian packages that tests name with the marker `needs`, and those of their kernels."""

import functools
import os
import shutil

import pytest

from tests.vm.host import call

X86_32 = pytest.mark.needs("gcc-i686-linux-gnu", "libc6-dev-i386-cross")
FOR_EACH_ABI = ["gcc", pytest.param("i686-linux-gnu-gcc", marks=X86_32),
                pytest.param("aarch64-linux-gnu-gcc", marks=pytest.mark.needs(
                    "gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross"))]


def give_up(reason):
    """CI skips nothing for want of a tool."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def of_test(item):
    return {package for marker in item.iter_markers("needs") for package in marker.args}


def of_kernel(kernel):
    """Jobs of scripts/packages.txt."""
    return {"arm64"} if kernel.arch == "arm64" else {"kernel"} if kernel.fragments else set()


@functools.cache
def installed():
    lines = call("dpkg-query", "--show", "--showformat", "${db:Status-Status} ${Package}\n")
    return {line.split()[1] for line in lines.splitlines() if line.startswith("installed ")}


def require(item):
    """Other distributions have other names, so there a test just tries."""
    if of_test(item) and shutil.which("dpkg-query"):
        if missing := of_test(item) - installed():
            give_up(f"packages are missing: run scripts/setup {' '.join(sorted(missing))}")

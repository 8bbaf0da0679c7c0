# SPDX-License-Identifier: MIT
"""What a guest runs in place of the host's programs: arm64 ones, or its kernel's own perf."""

import functools
import hashlib
import os

from . import roots
from .archive import BOOKWORM, open_archive
from .host import BUILD, SOURCE, cached, locked, make, progress

# linux-perf brings python3 and perl with it.
ARM64_PACKAGES = ("bash", "coreutils", "dash", "findutils", "grep", "kmod", "libdw-dev",
                  "libelf-dev", "libgomp1", "libjansson-dev", "libkmod-dev", "libprotobuf-c-dev",
                  "libseccomp-dev", "libstdc++6", "linux-perf", "mawk", "mount", "sed",
                  "util-linux", "libzstd-dev", "libiberty-dev", "libsmartcols-dev", "libstb-dev",
                  "libncurses-dev")


def root(kernel):
    """The files that a guest lays over the host's, if any."""
    def fetch(directory):
        progress(f"Fetching an arm64 user space into {directory}")
        with open_archive(BOOKWORM, "arm64") as archive:
            roots.unpack(archive, ARM64_PACKAGES, directory)

    key = hashlib.sha256(" ".join(ARM64_PACKAGES).encode()).hexdigest()[:12]
    return cached(f"root-arm64-{key}", fetch) if kernel.arch == "arm64" else None


def _cross_build(kernel):
    directory, sysroot, prefix = BUILD / kernel.arch, root(kernel), kernel.tool_prefix
    libraries = sysroot / "usr/lib" / prefix.rstrip("-")
    progress(f"Building the programs for {kernel.arch} in {directory}")
    with locked(directory):
        make("--silent", "-C", SOURCE, f"BUILD={os.path.relpath(directory, SOURCE)}", "CROSS=1",
             f"CC={prefix}gcc --sysroot={sysroot}", f"CXX={prefix}g++ --sysroot={sysroot}",
             f"AR={prefix}ar", "all", "examples", "test-programs",
             env={"PKG_CONFIG_SYSROOT_DIR": str(sysroot),
                  "PKG_CONFIG_LIBDIR": str(libraries / "pkgconfig")})
    return directory


def _own_perf(kernel):
    def fetch(directory):
        progress(f"Fetching the perf of Linux {kernel.release} into {directory}")
        with open_archive(kernel.suites) as archive:
            roots.unpack(archive, [archive.newest("linux-perf")], directory)
        roots.relocate(directory / "usr/bin", directory)

    return cached(f"perf-{kernel.files}", fetch) / "usr/bin/perf"


@functools.cache
def replacements(kernel):
    """Maps a path in the guest to what is mounted on it, so that tests need not know."""
    if kernel.arch == "arm64":
        return {BUILD: _cross_build(kernel)}
    return {"/usr/bin/perf": _own_perf(kernel)} if kernel.own_perf else {}

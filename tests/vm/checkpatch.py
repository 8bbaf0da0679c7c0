# SPDX-License-Identifier: MIT
"""The kernel's style checker, which Debian ships only inside the kernel's source."""

import tempfile
from pathlib import Path

from .archive import open_archive
from .host import cached, call, progress
from .kernels import BOOKWORM

PACKAGE = "linux-source-6.12"
FILES = ("checkpatch.pl", "const_structs.checkpatch", "spelling.txt")


def _fetch(directory):
    progress(f"Fetching checkpatch from Debian's {PACKAGE} into {directory}")
    with tempfile.TemporaryDirectory(dir=directory) as unpacked:
        with open_archive(BOOKWORM) as archive:
            archive.unpack([PACKAGE], unpacked)
        call("tar", "--extract", "--file", Path(unpacked) / f"usr/src/{PACKAGE}.tar.xz",
             "--directory", directory, "--strip-components=2", "--occurrence",
             *(f"{PACKAGE}/scripts/{name}" for name in FILES))


def script():
    return cached("checkpatch", _fetch) / FILES[0]

# SPDX-License-Identifier: MIT
"""The kernel's style checker, which Debian ships only inside the kernel's source."""

from .host import cached, progress
from .source import PACKAGE, extract

FILES = ("checkpatch.pl", "const_structs.checkpatch", "spelling.txt")


def _fetch(directory):
    progress(f"Fetching checkpatch from Debian's {PACKAGE} into {directory}")
    extract(directory, "--strip-components=2", "--occurrence",
            *(f"{PACKAGE}/scripts/{name}" for name in FILES))


def script():
    return cached("checkpatch", _fetch) / FILES[0]

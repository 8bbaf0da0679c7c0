# SPDX-License-Identifier: MIT
"""Builds small kernels full of checks, which Debian does not ship, from Debian's source."""

import hashlib
import tempfile
from pathlib import Path

from .archive import BOOKWORM, open_archive
from .host import SetupError, cached, call, make, progress

PACKAGE = "linux-source-6.12"
CONFIGS = Path(__file__).with_name("configs")


def extract(directory, *tar_args):
    """Unpack the kernel's source, or the part that the arguments select."""
    with tempfile.TemporaryDirectory(dir=directory) as unpacked:
        with open_archive(BOOKWORM) as archive:
            archive.unpack([PACKAGE], unpacked)
        call("tar", "--extract", "--no-same-owner", "--directory", directory,
             "--file", Path(unpacked) / f"usr/src/{PACKAGE}.tar.xz", *tar_args)


def _fetch(directory):
    progress(f"Fetching Debian's {PACKAGE} into {directory}")
    # The registers of AMD's graphics cards are a third of the tree.
    extract(directory, "--strip-components=1", "--exclude=asic_reg")


def _settings(text):
    return [line for line in text.splitlines() if line.startswith(("CONFIG_", "# CONFIG_"))]


def build(name, fragments):
    """The build directory of a kernel made from allnoconfig and some files of configs/."""
    wanted = _settings("".join((CONFIGS / f"{part}.config").read_text() for part in fragments))
    text = "".join(f"{line}\n" for line in sorted(wanted))

    def fill(directory):
        tree = ("--silent", "-C", cached(PACKAGE, _fetch), f"O={directory}")
        progress(f"Building the {name} kernel in {directory}: a quarter of an hour on two cores")
        (directory / "wanted.config").write_text(text)
        make(*tree, f"KCONFIG_ALLCONFIG={directory}/wanted.config", "allnoconfig")
        ignored = set(wanted) - set(_settings((directory / ".config").read_text()))
        if ignored:
            raise SetupError(f"Kconfig ignored these settings from {CONFIGS}, probably for want "
                             f"of a dependency: {', '.join(sorted(ignored))}")
        make(*tree, "bzImage", "modules", show=True)

    return cached(f"kernel-{name}-{hashlib.sha256(text.encode()).hexdigest()[:12]}", fill)

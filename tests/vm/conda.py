# SPDX-License-Identifier: MIT
"""Tools that Debian lacks come from conda-forge, where micromamba is installed."""

import re
import shutil
import sys

from .host import CACHE, cached, call, progress


# Of these, tests use only headers, or a module that runs in Debian's Python.
WITHOUT_DEPENDENCIES = {"cuda-nvtx-dev": "cuda-nvtx-dev",
                        "nvtx": "nvtx=*=py{}{}*".format(*sys.version_info)}


def prefix(*packages):
    """The directory in which packages are installed together, or None without micromamba."""
    def install(directory):
        alone = WITHOUT_DEPENDENCIES.get(" ".join(packages))
        progress(f"Fetching {' '.join(packages)} from conda-forge into {directory}")
        call("micromamba", "create", "--yes", "--root-prefix", CACHE / "micromamba",
             "--prefix", directory / "env", "--override-channels", "-c", "conda-forge",
             *([alone, "--no-deps"] if alone else packages))

    name = re.sub(r"[^\w.]+", "-", "-".join(["conda", *packages]))
    return cached(name, install) / "env" if shutil.which("micromamba") else None

# SPDX-License-Identifier: MIT
"""Tools that Debian lacks come from conda-forge, where micromamba is installed."""

import shutil
import sys

from .host import CACHE, cached, call, progress


# Of these, tests use only headers, or a module that runs in Debian's Python.
WITHOUT_DEPENDENCIES = {"cuda-nvtx-dev": "cuda-nvtx-dev",
                        "nvtx": "nvtx=*=py{}{}*".format(*sys.version_info)}


def prefix(package):
    """The directory in which a package is installed, or None without micromamba."""
    def install(directory):
        alone = WITHOUT_DEPENDENCIES.get(package)
        progress(f"Fetching {package} from conda-forge into {directory}")
        call("micromamba", "create", "--yes", "--root-prefix", CACHE / "micromamba",
             "--prefix", directory / "env", "--override-channels", "-c", "conda-forge",
             *([alone, "--no-deps"] if alone else [package]))

    return cached(f"conda-{package}", install) / "env" if shutil.which("micromamba") else None

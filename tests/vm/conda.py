# SPDX-License-Identifier: MIT
"""Tools that Debian lacks come from conda-forge, where micromamba is installed."""

import shutil

from .host import CACHE, cached, call, progress


def prefix(package):
    """The directory in which a package is installed, or None without micromamba."""
    def install(directory):
        progress(f"Fetching {package} from conda-forge into {directory}")
        call("micromamba", "create", "--yes", "--root-prefix", CACHE / "micromamba",
             "--prefix", directory / "env", "--override-channels", "-c", "conda-forge", package)

    return cached(f"conda-{package}", install) / "env" if shutil.which("micromamba") else None

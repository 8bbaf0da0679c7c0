# SPDX-License-Identifier: MIT
"""Builds the extension with the repository's own header, so it needs the whole repository."""

from pathlib import Path

from setuptools import Extension, setup  # type: ignore[import]

setup(
    version=Path("../../VERSION").read_text().strip(),
    ext_modules=[Extension("perfgate._markers", sorted(map(str, Path().glob("*.c"))),
                           include_dirs=["../include"],
                           depends=["internal.h", "../include/perfgate/region.h",
                                    "../reorder.h"])],
)

# SPDX-License-Identifier: MIT
"""This machine in the place of a guest, for `make demo`. It never uses the module."""

import os
import subprocess
import tempfile
from pathlib import Path

from .host import BUILD

ENVIRONMENT = {**os.environ, "PATH": f"{BUILD}/bin:{os.environ['PATH']}",
               "PERFGATE_BACKEND": "userspace"}


def obstacle():
    """Why this user cannot profile here, or None."""
    tried = subprocess.run(["perfgate", "record", "--gate-quiet", "-q", "-e", "cpu-clock", "-o",
                            os.devnull, "true"], env=ENVIRONMENT, capture_output=True, text=True,
                           stdin=subprocess.DEVNULL, check=False)
    return tried.returncode and (tried.stderr.strip().partition("\n")[0] or "perf failed")


class Here(tempfile.TemporaryDirectory):
    def __enter__(self):
        self.cwd = Path(super().__enter__())
        return self

    def show(self, *argv):
        status = subprocess.run(argv, env=ENVIRONMENT, stdin=subprocess.DEVNULL,
                                check=False).returncode
        return 128 - status if status < 0 else status

    def run(self, *argv, **_):
        return subprocess.run(argv, env=ENVIRONMENT, cwd=self.cwd, capture_output=True, text=True,
                              errors="replace", check=False)

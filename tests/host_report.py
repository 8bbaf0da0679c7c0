# SPDX-License-Identifier: MIT
"""The commands that need no module, run on the host, and the stored files that they read."""

import json
import subprocess

from tests import raised
from tests.vm.host import BUILD, SOURCE

DATA = SOURCE / "tests/data"


def perfgate(command, *argv, **options):
    """A checkout may belong to another user, hence --force."""
    result = subprocess.run([BUILD / "bin/perfgate", command, "--force", *map(str, argv)],
                            capture_output=True, text=True, check=False, **options)
    raised.note(result.stdout.encode())
    return result


def export(source, target, *argv):
    result = perfgate("report", "-i", source, "-o", target, *argv)
    assert result.returncode == 0, result.stderr
    return target


def as_json(source, *argv):
    return json.loads(perfgate("report", "-i", source, "--format=json", *argv).stdout)


def stored_warnings(found):
    """The ids of a report's warnings, except that a stored file's libc is not this machine's."""
    return [item["id"] for item in found["warnings"] if item["id"] != "changed-program"]


def fetch(guest, name, directory):
    (directory / name).write_bytes(guest.read_bytes(name))
    return directory / name

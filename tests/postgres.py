# SPDX-License-Identifier: MIT
"""Debian's PostgreSQL in a guest. It is only unpacked: installing it would start a server."""

import os
import tempfile
from pathlib import Path

from tests.raw import eventually
from tests.vm.archive import BOOKWORM, open_archive
from tests.vm.host import cached, call

PROGRAMS = "usr/lib/postgresql/15/bin"
# It refuses to run as root, and nobody else may be able to reach the cache.
OWNER = os.geteuid() or 65534


def _fetch(directory):
    """The database is made on the host, where that takes a second."""
    with tempfile.TemporaryDirectory() as scratch, open_archive(BOOKWORM) as archive:
        archive.unpack(["postgresql-15", "postgresql-client-15"], scratch)
        os.chown(scratch, OWNER, -1)
        call(Path(scratch, PROGRAMS, "initdb"), "--no-sync", "--no-locale", "--auth=trust",
             "--username=postgres", "--wal-segsize=1", "data", cwd=scratch, user=OWNER)
        call("cp", "-a", f"{scratch}/.", directory)


def start(guest):
    """Returns the server, and a function that spells a client's command for a shell."""
    def client(name):
        return f"PGHOST={root} PGUSER=postgres PGDATABASE=postgres {root / PROGRAMS / name}"

    root = Path("/run/postgres")
    guest.run("mount", "--bind", "--mkdir", cached(f"postgresql-15-{OWNER}", _fetch), root)
    server = guest.spawn(root / PROGRAMS / "postgres", "-D", root / "data", "-k", root, "-h", "",
                         "-F", "-B", 64, "-c", "autovacuum=off", "-c", "jit=off", user=OWNER)
    assert eventually(lambda: "ready" in guest.run("cat", root / "data/postmaster.pid",
                                                   check=False).stdout, patience=120)
    return server, client

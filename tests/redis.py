# SPDX-License-Identifier: MIT
"""Debian's redis in a guest. It is only unpacked: installing it would start a server."""

from pathlib import Path

from tests.raw import eventually
from tests.vm.archive import BOOKWORM, open_archive
from tests.vm.host import cached

PACKAGES = ["redis-server", "redis-tools", "libatomic1", "libjemalloc2", "liblzf1", "libssl3"]


def _fetch(directory):
    with open_archive(BOOKWORM) as archive:
        archive.unpack(PACKAGES, directory)


def start(guest):
    """Returns the server, and a function that spells a client's command."""
    def command(name):
        return "env", f"LD_LIBRARY_PATH={root}/usr/lib/x86_64-linux-gnu", root / "usr/bin" / name

    def client(name):
        return *command(name), "-s", "redis.socket"

    root = Path(cached("redis", _fetch))
    server = guest.spawn(*command("redis-server"), "--port", 0, "--unixsocket", "redis.socket",
                         "--save", "", "--enable-debug-command", "yes", "--loglevel", "warning")
    assert eventually(lambda: "PONG" in guest.run(*client("redis-cli"), "ping", check=False).stdout,
                      patience=120)
    return server, client

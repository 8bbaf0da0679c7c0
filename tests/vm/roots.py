# SPDX-License-Identifier: MIT
"""Programs of another Debian release or architecture, made usable without root or a chroot."""

import os
import re

from .host import call

MERGED = ("bin", "sbin", "lib", "lib64")


def unpack(archive, packages, root):
    """Unpack packages and all that they depend on, with a merged /usr like the host's."""
    for name in MERGED:
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    archive.unpack(archive.closure(packages), root)
    for link in root.glob("usr/**/*"):
        if link.is_symlink() and link.readlink().is_absolute():
            target = root / link.readlink().relative_to("/")
            if os.path.lexists(target):
                link.unlink()
                link.symlink_to(os.path.relpath(target, link.parent))


def _has_loader(path):
    if path.is_symlink() or not path.is_file() or not os.access(path, os.X_OK):
        return False
    with open(path, "rb") as file:
        start = file.read(4096)
    return start.startswith(b"\x7fELF") and b"/lib64/ld-linux-x86-64.so.2" in start


def relocate(directory, root):
    """Make the x86 programs under a directory use the loader and the libraries in a root.

    Unlike a wrapper script, this also serves programs that they start by path, and leaves each
    process its own name and environment.
    """
    libraries = root / "usr/lib/x86_64-linux-gnu"
    for path in directory.rglob("*"):
        if not re.search(r"\.so\b", path.name) and _has_loader(path):
            # Only the older kind of search path also applies to the libraries' own needs.
            call("patchelf", "--force-rpath", "--set-rpath", libraries, path)
            call("patchelf", "--set-interpreter", libraries / "ld-linux-x86-64.so.2", path)

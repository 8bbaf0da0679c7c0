# SPDX-License-Identifier: MIT
"""Builds perfgate.ko for a guest kernel.

Kbuild writes objects beside their sources, so each kernel gets a tree of links to build in.
"""

import functools
import os
import shutil

from .host import BUILD, SOURCE, call, locked

SOURCES = ("Kbuild", "VERSION", "uapi/**/*", "module/**/*")

# What `make module` leaves in the source tree, built for some other kernel.
GENERATED = ("*.o", "*.ko", "*.mod", "*.mod.c", ".*", "features.h")


def _link_sources(tree):
    wanted = {tree / path.relative_to(SOURCE): path
              for pattern in SOURCES for path in SOURCE.glob(pattern)
              if path.is_file() and not any(map(path.match, GENERATED))}
    for link in list(tree.rglob("*")):
        if link.is_symlink() and wanted.get(link) != link.readlink():
            link.unlink()
    for link, path in wanted.items():
        if not link.is_symlink():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)


def _tree(kernel):
    return BUILD / "module" / kernel.name


def build(kernel, make_args=(), show=False):
    """Bring the module up to date, and return its path."""
    tree = _tree(kernel)
    stamp = tree / "kdir"
    # A calling make's variables, such as BUILD or CFLAGS, are not meant for Kbuild.
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    with locked(tree):
        if not stamp.exists() or stamp.read_text() != str(kernel.kdir):
            shutil.rmtree(tree, ignore_errors=True)
            tree.mkdir()
            stamp.write_text(str(kernel.kdir))
        _link_sources(tree)
        # BTF for the module would need pahole and the kernel's vmlinux.
        call("make", "--no-print-directory", f"-j{os.cpu_count()}", "-C", kernel.kdir, f"M={tree}",
             "CONFIG_DEBUG_INFO_BTF_MODULES=", *make_args, "modules", env=env, show=show)
    return tree / "perfgate.ko"


@functools.cache
def image(kernel):
    """The module's contents, without the debug information that would slow every load."""
    module = build(kernel)
    stripped = module.with_name("stripped.ko")
    with locked(_tree(kernel)):
        call("strip", "--strip-debug", "-o", stripped, module)
        return stripped.read_bytes()

# SPDX-License-Identifier: MIT
"""Builds perfgate.ko, and the modules in tests/modules, for a guest kernel.

Kbuild writes objects beside their sources, so each kernel gets a tree of links to build in.
"""

import functools
import hashlib
import shutil

from .host import BUILD, SOURCE, cached, call, locked, make

SOURCES = ("Kbuild", "VERSION", "uapi/**/*", "module/**/*")

# What `make module` leaves in the source tree, built for some other kernel.
GENERATED = ("*.o", "*.ko", "*.mod", "*.mod.c", ".*", "features.h")

# With W=1 for all, the linter's build serves the tests too. Debug information slows each build,
# and BTF would need pahole and the kernel's vmlinux.
FLAGS = ("W=1", "KCFLAGS=-g0", "CONFIG_DEBUG_INFO_BTF_MODULES=")


def _sources(name):
    if name == "perfgate":
        return SOURCE, SOURCES
    return SOURCE / "tests/modules", [f"{name}.c", "*.h"]


def _files(top, patterns):
    return [path for pattern in patterns for path in top.glob(pattern)
            if path.is_file() and not any(map(path.match, GENERATED))]


def _link_sources(tree, top, patterns):
    wanted = {tree / path.relative_to(top): path for path in _files(top, patterns)}
    for link in list(tree.rglob("*")):
        if link.is_symlink() and wanted.get(link) != link.readlink():
            link.unlink()
    for link, path in wanted.items():
        if not link.is_symlink():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)


def _tree(kernel, name):
    return BUILD / "module" / (kernel.files if name == "perfgate" else f"{kernel.files}-{name}")


def build(kernel, make_args=(), show=False, name="perfgate", afresh=False):
    """Bring a module up to date, and return its path."""
    tree = _tree(kernel, name)
    stamp = tree / "kdir"
    with locked(tree):
        if afresh or not stamp.exists() or stamp.read_text() != str(kernel.kdir):
            shutil.rmtree(tree, ignore_errors=True)
            tree.mkdir()
            stamp.write_text(str(kernel.kdir))
        _link_sources(tree, *_sources(name))
        if name != "perfgate":
            (tree / "Kbuild").write_text(f"obj-m := {name}.o\n")
        make("-C", kernel.kdir, f"M={tree}", *FLAGS, *make_args, "modules", env=kernel.build_env,
             show=show)
    return tree / f"{name}.ko"


def _digest(kernel, name):
    digest = hashlib.sha256(repr((kernel.kdir, kernel.kdir.stat().st_mtime, FLAGS)).encode())
    top, patterns = _sources(name)
    for path in sorted(_files(top, patterns)):
        digest.update(b"%s\0%s\0" % (bytes(path.relative_to(top)), path.read_bytes()))
    return digest.hexdigest()[:16]


@functools.cache
def image(kernel, name="perfgate"):
    """A module's contents, without the debug information that would slow every load.

    Checkouts and build directories that have the same sources share it.
    """
    def fill(directory):
        call(f"{kernel.tool_prefix}strip", "--strip-debug", "-o", directory / "module.ko",
             build(kernel, name=name))

    directory = cached(f"modules/{kernel.files}-{name}-{_digest(kernel, name)}", fill)
    return (directory / "module.ko").read_bytes()

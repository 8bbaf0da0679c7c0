# SPDX-License-Identifier: MIT
"""The kernels that guests can boot, and how they get from Debian's packages into the cache."""

import functools
import lzma
import re
import shutil
from dataclasses import dataclass

from .archive import open_archive
from .host import SetupError, cached, progress

BOOKWORM = ("bookworm", "bookworm-security")

# What a guest needs to reach its agent and its root. Some kernels have some of them built in.
BOOT_MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")


@dataclass(frozen=True)
class Kernel:
    name: str
    version: tuple
    suites: tuple
    flavour: str  # The meta-packages are linux-image-FLAVOUR and linux-headers-FLAVOUR.
    arch: str = "amd64"

    @functools.cached_property
    def directory(self):
        return cached(f"kernel-{self.name}", self._fetch)

    @property
    def image(self):
        return next(self.directory.glob("boot/vmlinuz-*"))

    @property
    def release(self):
        """What `uname -r` prints."""
        return self.image.name.removeprefix("vmlinuz-")

    @property
    def kdir(self):
        """The directory for `make -C`."""
        return self.directory / "usr/src" / f"linux-headers-{self.release}"

    @property
    def boot_modules(self):
        """A directory of modules whose names sort in the order to load them."""
        return self.directory / "boot/modules"

    def _fetch(self, directory):
        progress(f"Fetching Debian's Linux {self.name} into {directory}")
        with open_archive(self.suites, self.arch) as archive:
            image = archive.dependency(f"linux-image-{self.flavour}", r"linux-image-\d.*")
            headers = archive.dependency(f"linux-headers-{self.flavour}", r"linux-headers-\d.*")
            common = archive.dependency(headers, r"linux-headers-.*-common.*")
            kbuild = archive.dependency(headers, r"linux-kbuild-.*")
            archive.unpack([image, headers, common, kbuild], directory)
        _keep_boot_modules(directory)
        # The headers expect to be installed under /usr/src.
        makefile = directory / "usr/src" / headers / "Makefile"
        makefile.write_text(makefile.read_text().replace("/usr/src/", f"{directory}/usr/src/"))


def _keep_boot_modules(directory):
    """Move the modules that a guest needs to boot/modules, and drop the other 400 MB."""
    files = {path.name.split(".")[0].replace("-", "_"): path
             for path in directory.glob("**/lib/modules/*/kernel/**/*.ko*")}
    ordered = {}

    def add(name):
        if name in ordered or name not in files:
            return
        code = files[name].read_bytes()
        if files[name].suffix == ".xz":
            code = lzma.decompress(code)
        for needed in re.search(rb"\0depends=([^\0]*)", code)[1].decode().split(","):
            add(needed.replace("-", "_"))
        ordered[name] = code

    for name in BOOT_MODULES:
        add(name)
    (directory / "boot/modules").mkdir()
    for position, (name, code) in enumerate(ordered.items()):
        (directory / "boot/modules" / f"{position:02}-{name}.ko").write_bytes(code)
    for tree in list(directory.glob("**/lib/modules")):
        shutil.rmtree(tree)


KERNELS = {kernel.name: kernel for kernel in (
    Kernel("6.1", (6, 1), BOOKWORM, "amd64"),
    Kernel("6.12", (6, 12), BOOKWORM, "6.12-amd64"),
)}

DEFAULT = "6.12"


def find(name):
    if name not in KERNELS:
        raise SetupError(f"there is no kernel {name}: choose from {', '.join(KERNELS)}")
    return KERNELS[name]


def select(words):
    """The kernels named by words such as "6.1,6.12". No name at all selects every kernel."""
    names = dict.fromkeys(" ".join(words).replace(",", " ").split()) or KERNELS
    return [find(name) for name in names]

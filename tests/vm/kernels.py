# SPDX-License-Identifier: MIT
"""The kernels that guests can boot, and how they get from Debian's packages into the cache."""

import functools
import lzma
import os
import re
import shutil
from dataclasses import dataclass

from . import roots, source
from .archive import BOOKWORM, open_archive
from .host import SetupError, cached, progress

TRIXIE = ("trixie", "trixie-backports")

# What a guest needs to reach its agent and its root. Some kernels have some of them built in.
BOOT_MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")


@dataclass(frozen=True)
class Kernel:
    name: str
    version: tuple  # The oldest that the name can stand for.
    suites: tuple = BOOKWORM
    flavour: str = "amd64"  # The meta-packages are linux-image-FLAVOUR and linux-headers-FLAVOUR.
    arch: str = "amd64"
    own_perf: bool = False  # Its name is another kernel's and "-perf", and perf is its suite's.
    own_compiler: bool = True  # Otherwise the host's stands in for that of another release.
    fragments: tuple = ()  # The files of configs/ from which it is built, if it is.

    @property
    def files(self):
        """The name under which it is cached, and its module is built."""
        return self.name.removesuffix("-perf")

    @functools.cached_property
    def directory(self):
        return cached(f"kernel-{self.files}", self._fetch)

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
        """The modules that a guest needs, in the order to load them."""
        return sorted(self.directory.glob("boot/modules/*"))

    @property
    def tool_prefix(self):
        """What comes before "gcc" or "strip" in the name of a tool for its architecture."""
        return "aarch64-linux-gnu-" if self.arch == "arm64" else ""

    @property
    def build_env(self):
        """The variables with which Kbuild finds the compiler that built the kernel."""
        return {"PATH": f"{self.directory}/tools/usr/bin:{os.environ['PATH']}",
                "CROSS_COMPILE": self.tool_prefix}

    def _package(self, archive, kind):
        return archive.dependency(archive.newest(f"{kind}-{self.flavour}"), rf"{kind}-\d.*")

    def _fetch(self, directory):
        progress(f"Fetching Debian's Linux {self.files} into {directory}")
        with open_archive(self.suites, self.arch) as archive:
            image = self._package(archive, "linux-image")
            # Newer kernels split the image's package, and keep the image among the modules.
            parts = archive.dependencies(image, r"linux-(base|binary|modules)-\d.*")
            archive.unpack([image, *parts], directory)
        (directory / "boot").mkdir(exist_ok=True)
        for vmlinuz in list(directory.glob("usr/lib/modules/*/vmlinuz")):
            vmlinuz.rename(directory / "boot" / f"vmlinuz-{vmlinuz.parent.name}")
        _keep_boot_modules(directory)
        self._fetch_headers(directory)

    def _fetch_headers(self, directory):
        with open_archive(self.suites, self.arch) as archive:
            headers = self._package(archive, "linux-headers")
            common = archive.dependency(headers, r"linux-headers-.*-common.*")
            kbuild = archive.dependency(headers, r"linux-kbuild-.*")
            compiler = archive.dependency(headers, r"(linux-compiler-)?gcc-.*")
            archive.unpack([headers, common], directory)
        gcc = re.search(r"gcc-\d+", compiler)[0]
        if self.tool_prefix:
            compiler = f"{gcc}-aarch64-linux-gnu"
        # Kbuild's tools run on the host, whatever the kernel's architecture.
        with open_archive(self.suites) as archive:
            archive.unpack([kbuild], directory)
            if self.suites != BOOKWORM:
                roots.unpack(archive, [kbuild, compiler] if self.own_compiler else [kbuild],
                             directory / "tools")
                roots.relocate(directory, directory / "tools")
        if not self.own_compiler:
            (directory / "tools/usr/bin" / f"{self.tool_prefix}{gcc}").symlink_to(
                f"/usr/bin/{self.tool_prefix}gcc")
        # The headers expect to be installed under /usr/src.
        makefile = directory / "usr/src" / headers / "Makefile"
        makefile.write_text(makefile.read_text().replace("/usr/src/", f"{directory}/usr/src/"))


class Headers(Kernel):
    """A kernel that no guest boots, for which the module is only built."""

    @functools.cached_property
    def directory(self):
        return cached(f"headers-{self.files}", self._fetch)

    @property
    def release(self):
        return next(self.directory.glob("usr/src/*/Module.symvers")).parent.name.removeprefix(
            "linux-headers-")

    def _fetch(self, directory):
        progress(f"Fetching the headers of Debian's Linux {self.files} into {directory}")
        self._fetch_headers(directory)


class BuiltKernel(Kernel):
    """A kernel built from source. Its directory is its build directory."""

    @functools.cached_property
    def directory(self):
        return source.build(self.name, self.fragments)

    @property
    def image(self):
        return self.directory / "arch/x86/boot/bzImage"

    @property
    def release(self):
        return (self.directory / "include/config/kernel.release").read_text().strip()

    @property
    def kdir(self):
        return self.directory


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
    Kernel("5.10", (5, 10), ("bullseye",)),
    Kernel("6.1", (6, 1)),
    Kernel("6.12", (6, 12), flavour="6.12-amd64"),
    Kernel("6.12-rt", (6, 12), flavour="6.12-rt-amd64"),
    Kernel("7.x", (7, 3), TRIXIE),
    Kernel("7.x-perf", (7, 3), TRIXIE, own_perf=True),
    Kernel("arm64", (6, 12), flavour="6.12-arm64", arch="arm64"),
    BuiltKernel("debug", (6, 12), fragments=("checked", "kasan")),
    BuiltKernel("kcsan", (6, 12), fragments=("checked", "kcsan")),
)}

# The arm64 builds of the kernels above. That of 6.12 is the guest arm64.
HEADERS = {kernel.name: kernel for kernel in (
    # Its own cross compiler takes half a gigabyte.
    Headers("5.10-arm64", (5, 10), ("bullseye",), flavour="arm64", arch="arm64",
            own_compiler=False),
    Headers("6.1-arm64", (6, 1), flavour="arm64", arch="arm64"),
    Headers("6.12-rt-arm64", (6, 12), flavour="6.12-rt-arm64", arch="arm64"),
    Headers("7.x-arm64", (7, 3), TRIXIE, flavour="arm64", arch="arm64"),
)}

GROUPS = {
    "usual": ("6.1", "6.12"),
    "matrix": tuple(name for name, kernel in KERNELS.items() if not kernel.fragments),
}

DEFAULT = "6.12"


def find(name):
    if name not in KERNELS:
        raise SetupError(f"there is no kernel {name}: choose from {', '.join(KERNELS)}")
    return KERNELS[name]


def find_buildable(name):
    return HEADERS.get(name) or find(name)


def buildable(selected):
    """What the module is to be built for: each kernel once, and the same for arm64."""
    names = [kernel.files for kernel in selected]
    return list(dict.fromkeys(
        [*names, *(f"{name}-arm64" for name in names if f"{name}-arm64" in HEADERS)]))


def named(words):
    """The kernels named by words such as "6.1,6.12" or "matrix"."""
    names = " ".join(words).replace(",", " ").split()
    return list(dict.fromkeys(find(each) for name in names for each in GROUPS.get(name, [name])))


def select(words):
    """The same, but no name at all selects the usual kernels."""
    return named(words) or named(["usual"])

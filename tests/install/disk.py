# SPDX-License-Identifier: MIT
"""A disk with a small Debian 12 on it: systemd, dkms, perf, and a kernel with its headers."""

import hashlib
import re
import shutil

from tests.vm.archive import BOOKWORM, EXTRACT, KEYRING, mirror
from tests.vm.host import SOURCE, cached, call, progress

# The cloud kernels are small, and reach an NVMe disk without an initramfs.
FOR_THE_BUILD = (SOURCE / "scripts/packages.txt").read_text().split("\n[build]")[1].split("[")[0]
PACKAGES = ("systemd-sysv", "udev", "dkms", "procps", "ccache", "linux-image-cloud-amd64",
            "linux-headers-cloud-amd64", *re.findall(r"^\w\S*", FOR_THE_BUILD, re.M))
SECOND_KERNEL = ("linux-image-6.12-cloud-amd64", "linux-headers-6.12-cloud-amd64")
SECOND_KERNEL_DEBS = "/root/second-kernel"

SERVICE = """\
[Service]
ExecStart=/usr/local/sbin/agent
"""

CCACHE = """\
cache_dir = /var/cache/ccache
sloppiness = include_file_mtime,include_file_ctime,locale
"""

FETCH_SECOND_KERNEL = f"""
set -e
mkdir -p "$1{SECOND_KERNEL_DEBS}/partial"
APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install --yes --download-only \
    -o Dir::Cache::Archives="$1{SECOND_KERNEL_DEBS}" {' '.join(SECOND_KERNEL)}
"""

CUSTOMIZE = f"""
set -e
printf %s '{SERVICE}' >"$1/etc/systemd/system/agent.service"
chroot "$1" systemctl add-wants multi-user.target agent.service
chroot "$1" useradd --create-home --uid 1000 user
printf %s '{CCACHE}' >"$1/etc/ccache.conf"
mkdir -p "$1/var/cache/ccache" "$1/var/lib/dkms"
# Kernels name their compiler by its version, and dpkg's PATH has sbin first.
ln -s ../bin/ccache "$1/usr/sbin/gcc-12"
ln -s ../bin/ccache "$1/usr/sbin/x86_64-linux-gnu-gcc-12"
"""

MAKE_DISK = "mkdir root && tar -xf root.tar -C root && /sbin/mke2fs -q -t ext4 -d root disk 4G"

# Takes the root, and the build directory that dkms will use.
COMPILE = """
set -e
mount --rbind /dev "$1/dev"
mount --bind dkms "$1/var/lib/dkms"
mount --bind ccache "$1/var/cache/ccache"
for release in $(ls "$1/lib/modules"); do
    env -i PATH=/usr/sbin:/usr/bin chroot "$1" make -j"$(nproc)" -C "/lib/modules/$release/build" \
        KERNELRELEASE="$release" M="$2" CONFIG_DEBUG_INFO_BTF_MODULES=
done
"""


def build_module(image, source, scratch):
    """Builds a DKMS source tree for each kernel of a disk, and returns the last one's module.

    Under emulation each build would take a quarter of an hour. Here the disk's own compiler runs
    at full speed.
    """
    build = "/".join([*source.name.split("-", 1), "build"])
    shutil.copytree(source, scratch / "dkms" / build)
    (scratch / "ccache").mkdir()
    call("unshare", "--map-root-user", "--mount", "sh", "-c", COMPILE, "sh",
         image.with_name("root"), f"/var/lib/dkms/{build}", cwd=scratch)
    return scratch / "dkms" / build / "perfgate.ko"


def compiler_cache(image, source, scratch):
    """A tar file for the guest's /var/cache. It serves only the same commands on the same files."""
    build_module(image, source, scratch)
    call("tar", "-cf", "ccache.tar", "ccache", cwd=scratch)
    return scratch / "ccache.tar"


def pristine(second_kernel=False):
    """The path of the disk, which a guest must copy. Beside it, root/ has the kernels' headers."""
    hooks = [FETCH_SECOND_KERNEL] * second_kernel + [CUSTOMIZE]

    def fill(directory):
        progress(f"Installing Debian into {directory}")
        sources = [f"deb [signed-by={KEYRING}] {mirror(suite.endswith('-security'))} {suite} main"
                   for suite in BOOKWORM]
        call("env", "INITRD=No", "mmdebstrap", "--variant=apt", f"--include={','.join(PACKAGES)}",
             "--dpkgopt=force-unsafe-io", *(f"--customize-hook={hook}" for hook in hooks),
             BOOKWORM[0], directory / "root.tar", *sources, show=True)
        call("fakeroot", "sh", "-c", MAKE_DISK, cwd=directory)
        (directory / "root.tar").unlink()
        for deb in directory.glob(f"root{SECOND_KERNEL_DEBS}/linux-[hk]*.deb"):
            call("sh", "-c", EXTRACT, "sh", deb, directory / "root")

    key = hashlib.sha256(repr((PACKAGES, hooks)).encode()).hexdigest()[:12]
    return cached(f"disk-{key}", fill) / "disk"

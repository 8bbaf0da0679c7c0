# SPDX-License-Identifier: MIT
"""A disk with a small Debian 12 on it: systemd, dkms, perf, and a kernel with its headers."""

import hashlib

from tests.vm.archive import BOOKWORM, KEYRING, mirror
from tests.vm.host import cached, call, progress

# The cloud kernels are small, and reach an NVMe disk without an initramfs.
PACKAGES = ("systemd-sysv", "udev", "dkms", "gcc", "libc6-dev", "pkgconf", "libkmod-dev",
            "linux-perf", "linux-image-cloud-amd64", "linux-headers-cloud-amd64")
SECOND_KERNEL = ("linux-image-6.12-cloud-amd64", "linux-headers-6.12-cloud-amd64")
SECOND_KERNEL_DEBS = "/root/second-kernel"

SERVICE = """\
[Service]
ExecStart=/usr/local/sbin/agent
"""

CUSTOMIZE = f"""
set -e
mkdir -p "$1{SECOND_KERNEL_DEBS}/partial"
APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install --yes --download-only \
    -o Dir::Cache::Archives="$1{SECOND_KERNEL_DEBS}" {' '.join(SECOND_KERNEL)}
printf %s '{SERVICE}' >"$1/etc/systemd/system/agent.service"
chroot "$1" systemctl add-wants multi-user.target agent.service
chroot "$1" useradd --create-home --uid 1000 user
"""

MAKE_DISK = "mkdir root && tar -xf root.tar -C root && /sbin/mke2fs -q -t ext4 -d root disk 4G"


def pristine():
    """The path of the disk, which a guest must copy. Its agent is still missing."""
    def fill(directory):
        progress(f"Installing Debian into {directory}")
        sources = [f"deb [signed-by={KEYRING}] {mirror(suite.endswith('-security'))} {suite} main"
                   for suite in BOOKWORM]
        call("env", "INITRD=No", "mmdebstrap", "--variant=apt", f"--include={','.join(PACKAGES)}",
             "--dpkgopt=force-unsafe-io", f"--customize-hook={CUSTOMIZE}", BOOKWORM[0],
             directory / "root.tar", *sources, show=True)
        call("fakeroot", "sh", "-c", MAKE_DISK, cwd=directory)
        call("rm", "-rf", "root", "root.tar", cwd=directory)

    key = hashlib.sha256(repr((PACKAGES, CUSTOMIZE)).encode()).hexdigest()[:12]
    return cached(f"disk-{key}", fill) / "disk"

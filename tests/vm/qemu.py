# SPDX-License-Identifier: MIT
"""Finds a suitable QEMU, and starts it on a kernel."""

import contextlib
import functools
import os
import re
import shutil
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .archive import open_archive
from .host import BUILD, SetupError, cached, call, locked, progress
from .kernels import BOOKWORM, Kernel

HERE = Path(__file__).parent
EMULATOR = "qemu-system-x86_64"

# With a thread for each CPU, older versions crash a kernel that patches its text, as kprobes do.
PARALLEL_VERSION = 10

KERNEL_ARGS = (
    "console=ttyS0 loglevel=5 printk.devkmsg=on",
    # Stop at the first sign of damage. An NMI from the host makes a hung guest say where it is.
    "panic=-1 panic_on_warn=1 oops=panic softlockup_panic=1 unknown_nmi_panic",
    # Skip work that is slow under emulation, and checks that a busy host would trip.
    "mitigations=off nokaslr init_on_alloc=0 cryptomgr.notests audit=0",
    "tsc=reliable no_timer_check",
)

# Poison freed objects of the kinds that the module handles, so that a stale pointer crashes.
POISON = "slub_debug=FZP,kmalloc-*,perf_event,task_struct,filp,perfgate*"


@dataclass(frozen=True)
class Config:
    kernel: Kernel
    cpus: int = 2
    icount: bool = False  # One guest nanosecond is one instruction. Needs cpus=1.
    append: str = ""  # More kernel arguments.


def _version(command):
    return int(re.search(r"version (\d+)", call(*command, "--version"))[1])


def _fetch_backport(directory):
    progress(f"Fetching QEMU from Debian's backports into {directory}")
    with open_archive(["bookworm-backports"]) as archive:
        archive.unpack(["qemu-system-x86", "qemu-system-common", "qemu-system-data", "seabios"],
                       directory)


@functools.cache
def _find_emulator():
    """The command that starts QEMU, and whether it can give each CPU a thread."""
    if _version([EMULATOR]) >= PARALLEL_VERSION:
        return [EMULATOR], True
    try:
        usr = cached("qemu", _fetch_backport) / "usr"
        command = ["env", f"QEMU_MODULE_DIR={usr}/lib/x86_64-linux-gnu/qemu",
                   usr / "bin" / EMULATOR, "-L", usr / "share/qemu", "-L", usr / "share/seabios"]
        return command, _version(command) >= PARALLEL_VERSION
    except SetupError as error:
        progress(f"Using this machine's older QEMU, whose CPUs take turns, because {error}")
        return [EMULATOR], False


def _find_busybox():
    """Installing busybox-static would remove the busybox in the machine's own initramfs."""
    def fetch(directory):
        with open_archive(BOOKWORM) as archive:
            archive.unpack(["busybox-static"], directory)

    return cached("busybox", fetch) / "bin/busybox"


def prepare():
    """Fetch now what the first boot would."""
    _find_emulator()
    _find_busybox()


def _accelerator(config, parallel):
    # "max" would add features that are slow to emulate, such as five-level paging.
    emulated = ["-cpu", "Nehalem"]
    if config.icount:
        return [*emulated, "-accel", "tcg,thread=single", "-icount", "shift=0,sleep=off"]
    if os.environ.get("KVM") == "1":
        return ["-cpu", "host", "-accel", "kvm"]
    return [*emulated, "-accel", f"tcg,thread={'multi' if parallel else 'single'}"]


def _make_initramfs(kernel, scratch):
    busybox = _find_busybox()
    root = scratch / "initramfs"
    shutil.copytree(kernel.boot_modules, root / "modules")
    shutil.copy(busybox, root / "busybox")
    shutil.copy(HERE / "init", root)
    agent = BUILD / "vm/agent"
    with locked(agent):
        if not agent.exists() or agent.stat().st_mtime < (HERE / "agent.c").stat().st_mtime:
            call("gcc", "-static", "-O2", "-Wall", "-Wextra", "-D_GNU_SOURCE", "-o", agent,
                 HERE / "agent.c")
        shutil.copy(agent, root)
    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    call(busybox, "cpio", "-o", "-H", "newc", "-F", scratch / "initrd", cwd=root, input=names)
    return scratch / "initrd"


class Machine:
    """A running QEMU. Its port is a socket that leads to the guest's agent."""

    def __init__(self, config):
        command, parallel = _find_emulator()
        # Files without names leave nothing behind, however this process ends.
        self._console = tempfile.TemporaryFile("a+b")
        with tempfile.TemporaryDirectory() as scratch:
            initrd = open(_make_initramfs(config.kernel, Path(scratch)), "rb")
        self.port, port = socket.socketpair()
        self._monitor, monitor = socket.socketpair()
        # Poisoning takes the allocator off its fast path, which would distort measured costs.
        args = [*KERNEL_ARGS, "" if config.icount else POISON, config.append]
        with initrd, port, monitor:
            self._process = subprocess.Popen([
                "setpriv", "--pdeathsig", "KILL", *command, *_accelerator(config, parallel),
                "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
                "-smp", str(config.cpus), "-m", "2G", "-serial", "stdio",
                "-chardev", f"socket,id=monitor,fd={monitor.fileno()}", "-mon", "monitor",
                "-chardev", f"socket,id=agent,fd={port.fileno()}",
                "-device", "virtio-serial,max_ports=2", "-device", "virtserialport,chardev=agent",
                "-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,"
                           "multidevs=remap",
                "-kernel", config.kernel.image, "-initrd", f"/proc/self/fd/{initrd.fileno()}",
                "-append", " ".join(args),
            ], stdin=subprocess.DEVNULL, stdout=self._console, stderr=subprocess.STDOUT,
                pass_fds=[file.fileno() for file in (initrd, port, monitor)],
                start_new_session=True)

    def console(self):
        """All that the guest's console and QEMU itself have printed."""
        size = os.fstat(self._console.fileno()).st_size
        return os.pread(self._console.fileno(), size, 0).decode(errors="replace").replace("\r", "")

    def crash(self):
        """Make a guest that no longer answers panic, which prints a backtrace."""
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            self._monitor.sendall(b"nmi\n")
            self._process.wait(10)

    def close(self):
        self._process.kill()
        self._process.wait()
        for file in (self.port, self._monitor, self._console):
            file.close()
